# One workload per node pool. See docs/pools.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: graft-pools
  labels: {app.kubernetes.io/name: graft}
rules:
  - apiGroups: [apps.openyurt.io]
    resources: [nodepools, yurtappsets, yurtappdaemons]
    verbs: [get, list, watch]
  - apiGroups: [apps.openyurt.io]
    resources: [yurtappoverriders]
    verbs: [list, watch]
  - apiGroups: [apps.openyurt.io]
    resources: [nodepools/status, yurtappsets/status, yurtappdaemons/status]
    verbs: [patch]
  # For blockOwnerDeletion, where the OwnerReferencesPermissionEnforcement plugin is on.
  - apiGroups: [apps.openyurt.io]
    resources: [yurtappsets/finalizers, yurtappdaemons/finalizers]
    verbs: [update]
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch, patch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [graft-pools]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: graft-pools
  labels: {app.kubernetes.io/name: graft}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: graft-pools}
subjects: [{kind: ServiceAccount, name: graft, namespace: graft-system}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: graft-feature-pools
  namespace: graft-system
  labels: {app.kubernetes.io/name: graft, graft.dev/feature: pools}
---
# Graft makes workloads with its own rights, so whoever decides what they run must be
# allowed to create them. The API server checks this itself, whether or not Graft is up.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: graft-pools-rights
  labels: {app.kubernetes.io/name: graft}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups: [apps.openyurt.io]
        apiVersions: ["*"]
        resources: [yurtappsets, yurtappdaemons, yurtappoverriders]
        operations: [CREATE, UPDATE]
        scope: "*"
  matchConditions:
    - name: more-than-metadata
      expression: >-
        oldObject == null || dyn(object).?spec != dyn(oldObject).?spec ||
        dyn(object).?entries != dyn(oldObject).?entries || dyn(object).?subject != dyn(oldObject).?subject
  variables:
    - name: overrider
      expression: request.resource.resource == 'yurtappoverriders'
    - name: templates
      expression: >-
        [dyn(object).?spec.?workloadTemplate.orValue({}), dyn(object).?spec.?workload.?workloadTemplate.orValue({})]
  validations:
    - expression: >-
        !(variables.overrider || variables.templates.exists(t, has(t.deploymentTemplate))) ||
        authorizer.group('apps').resource('deployments').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      message: you must be allowed to create deployments in this namespace, because this object decides what they run
    - expression: >-
        !(variables.overrider || variables.templates.exists(t, has(t.statefulSetTemplate))) ||
        authorizer.group('apps').resource('statefulsets').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      message: you must be allowed to create statefulsets in this namespace, because this object decides what they run
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: graft-pools-rights
  labels: {app.kubernetes.io/name: graft}
spec:
  policyName: graft-pools-rights
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: graft-pools
  labels: {app.kubernetes.io/name: graft, graft.dev/fail-closed: "true"}
webhooks:
  - name: defaults.pools.graft.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: graft-system, name: graft}
    sideEffects: None
    timeoutSeconds: 5
    rules:
      - apiGroups: [apps.openyurt.io]
        apiVersions: [v1alpha1, v1beta1, v1beta2]
        resources: [nodepools, yurtappsets, yurtappdaemons]
        operations: [CREATE, UPDATE]
        scope: "*"
    matchConditions:
      # Finalizers and owners must come off while Graft is down, or a delete would never complete.
      - name: not-finishing-a-delete
        expression: >-
          request.operation != 'UPDATE' ||
          (!has(oldObject.metadata.deletionTimestamp) &&
          size(object.metadata.?ownerReferences.orValue([])) >= size(oldObject.metadata.?ownerReferences.orValue([]))) ||
          object.?spec != oldObject.?spec || object.?entries != oldObject.?entries || object.?subject != oldObject.?subject
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: graft-pools
  labels: {app.kubernetes.io/name: graft, graft.dev/fail-closed: "true"}
webhooks:
  - name: pools.graft.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: graft-system, name: graft}
    sideEffects: None
    timeoutSeconds: 5
    rules:
      - apiGroups: [apps.openyurt.io]
        apiVersions: [v1alpha1, v1beta1, v1beta2]
        resources: [nodepools, yurtappsets, yurtappdaemons, yurtappoverriders]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: [apps.openyurt.io]
        apiVersions: [v1alpha1, v1beta1, v1beta2]
        resources: [nodepools]
        operations: [DELETE]
        scope: "*"
    matchConditions:
      # Finalizers and owners must come off while Graft is down, or a delete would never complete.
      - name: not-finishing-a-delete
        expression: >-
          request.operation != 'UPDATE' ||
          (!has(oldObject.metadata.deletionTimestamp) &&
          size(object.metadata.?ownerReferences.orValue([])) >= size(oldObject.metadata.?ownerReferences.orValue([]))) ||
          object.?spec != oldObject.?spec || object.?entries != oldObject.?entries || object.?subject != oldObject.?subject
