apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: graft-sidecarset
  labels:
    app.kubernetes.io/name: graft
rules:
  - {apiGroups: [apps.kruise.io], resources: [sidecarsets], verbs: [list, watch]}
  - {apiGroups: [apps.kruise.io], resources: [sidecarsets/status], verbs: [patch]}
  # For blockOwnerDeletion on revisions, where the OwnerReferencesPermissionEnforcement plugin is on.
  - {apiGroups: [apps.kruise.io], resources: [sidecarsets/finalizers], verbs: [update]}
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, patch]}
  - {apiGroups: [""], resources: [pods/status, pods/resize], verbs: [patch]}
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  # These are used only for sets with podUpdatePolicy: InPlaceIfPossible. Graft reads
  # the owner of an evicted pod to learn whether a replacement is still to come.
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [apps], resources: [replicasets, statefulsets, daemonsets], verbs: [get]}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [graft-sidecarset]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: graft-sidecarset
  labels:
    app.kubernetes.io/name: graft
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: graft-sidecarset}
subjects:
  - {kind: ServiceAccount, namespace: graft-system, name: graft}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: graft-sidecarset
  namespace: graft-system
  labels:
    app.kubernetes.io/name: graft
rules:
  - {apiGroups: [apps], resources: [controllerrevisions], verbs: [get, list, watch, create, update, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: graft-sidecarset
  namespace: graft-system
  labels:
    app.kubernetes.io/name: graft
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: graft-sidecarset}
subjects:
  - {kind: ServiceAccount, namespace: graft-system, name: graft}
---
# These annotations say that a rollout is restarting a pod, which uses up the set's maxUnavailable for
# all namespaces. So only the set's controller may write them. The API server checks this itself, whether
# or not Graft is up. It need not check a new pod, because a step names the UID of the pod that it is for.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: graft-sidecarset-marks
  labels:
    app.kubernetes.io/name: graft
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods, pods/status]
        operations: [UPDATE]
        scope: Namespaced
  matchConditions:
    # Graft infers a step from the other two annotations, where OpenKruise has upgraded a pod.
    - name: changes-the-marks-of-an-upgrade
      expression: >-
        ['graft.dev/sidecar-steps', 'kruise.io/sidecarset-inplace-update-state'].exists(key,
        object.metadata.?annotations[?key].hasValue()) &&
        ['graft.dev/sidecar-steps', 'kruise.io/sidecarset-inplace-update-state', 'kruise.io/sidecarset-hash'].exists(key,
        object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
  validations:
    - expression: authorizer.group('apps.kruise.io').resource('sidecarsets').subresource('status').check('patch').allowed()
      reason: Forbidden
      message: >-
        leave the annotations graft.dev/sidecar-steps, kruise.io/sidecarset-inplace-update-state and kruise.io/sidecarset-hash
        as they are; they steer a SidecarSet's rollout, so you must be allowed to patch sidecarsets/status to change them
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: graft-sidecarset-marks
  labels:
    app.kubernetes.io/name: graft
spec:
  policyName: graft-sidecarset-marks
  validationActions: [Deny]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: graft-feature-sidecarset
  namespace: graft-system
  labels:
    app.kubernetes.io/name: graft
    graft.dev/feature: sidecarset
---
# Writes a set's defaults and hashes. Both versions are named, so that Graft sees which one was used.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: graft-sidecarset
  annotations: {admissions.enforcer/disabled: "true"}
  labels:
    app.kubernetes.io/name: graft
    graft.dev/fail-closed: "true"
webhooks:
  - name: sidecarset.graft.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: graft-system, name: graft}
    rules:
      - apiGroups: [apps.kruise.io]
        apiVersions: [v1alpha1, v1beta1]
        resources: [sidecarsets]
        operations: [CREATE, UPDATE]
        scope: Cluster
    matchConditions:
      # Removing a finalizer is an update, and a delete must complete without Graft.
      - name: not-finishing-a-delete
        expression: >-
          oldObject == null || !has(oldObject.metadata.deletionTimestamp) || object.?spec != oldObject.?spec ||
          object.metadata.?labels != oldObject.metadata.?labels || object.metadata.?annotations != oldObject.metadata.?annotations
    sideEffects: None
    timeoutSeconds: 5
---
# Refuses a set that would break pods or stall its rollout.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: graft-sidecarset
  annotations: {admissions.enforcer/disabled: "true"}
  labels:
    app.kubernetes.io/name: graft
    graft.dev/fail-closed: "true"
webhooks:
  - name: sidecarset.graft.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: graft-system, name: graft}
    rules:
      - apiGroups: [apps.kruise.io]
        apiVersions: [v1alpha1, v1beta1]
        resources: [sidecarsets]
        operations: [CREATE, UPDATE]
        scope: Cluster
    matchConditions:
      # Removing a finalizer is an update, and a delete must complete without Graft.
      - name: not-finishing-a-delete
        expression: >-
          oldObject == null || !has(oldObject.metadata.deletionTimestamp) || object.?spec != oldObject.?spec ||
          object.metadata.?labels != oldObject.metadata.?labels || object.metadata.?annotations != oldObject.metadata.?annotations
    sideEffects: None
    timeoutSeconds: 5
