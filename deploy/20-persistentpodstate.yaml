apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: graft-persistentpodstate
  labels:
    app.kubernetes.io/name: graft
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  # get: the cache does not keep pods' annotations.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  # get: a scale-down is confirmed before a record is dropped.
  - apiGroups: [apps, apps.kruise.io]
    resources: [statefulsets]
    verbs: [get, list, watch]
  # get: large objects are not cached. create, patch, delete: generated objects, and the copy of the records.
  - apiGroups: [apps.kruise.io]
    resources: [persistentpodstates]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps.kruise.io]
    resources: [persistentpodstates/status]
    verbs: [patch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [graft-persistentpodstate]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: graft-persistentpodstate
  labels:
    app.kubernetes.io/name: graft
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: graft-persistentpodstate}
subjects:
  - {kind: ServiceAccount, namespace: graft-system, name: graft}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: graft-feature-persistentpodstate
  namespace: graft-system
  labels:
    app.kubernetes.io/name: graft
    graft.dev/feature: persistentpodstate
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: graft-persistentpodstate
  annotations: {admissions.enforcer/disabled: "true"}
  labels:
    app.kubernetes.io/name: graft
    graft.dev/fail-closed: "true"
webhooks:
  - name: mutate.persistentpodstate.graft.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: graft-system, name: graft}
    sideEffects: None
    timeoutSeconds: 5
    rules:
      - apiGroups: [apps.kruise.io]
        apiVersions: [v1alpha1, v1beta1]
        resources: [persistentpodstates]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    # Deletes must complete while Graft is down. Some take an update: to remove
    # a finalizer, or the owner of a generated object.
    matchConditions:
      - name: not-garbage-collection
        expression: >-
          oldObject == null || object.?spec != oldObject.?spec ||
          !has(oldObject.metadata.deletionTimestamp) &&
          size(object.metadata.?ownerReferences.orValue([])) >= size(oldObject.metadata.?ownerReferences.orValue([]))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: graft-persistentpodstate
  annotations: {admissions.enforcer/disabled: "true"}
  labels:
    app.kubernetes.io/name: graft
    graft.dev/fail-closed: "true"
webhooks:
  - name: validate.persistentpodstate.graft.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: graft-system, name: graft}
    sideEffects: None
    timeoutSeconds: 5
    rules:
      - apiGroups: [apps.kruise.io]
        apiVersions: [v1alpha1, v1beta1]
        resources: [persistentpodstates]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    # Deletes must complete while Graft is down. Some take an update: to remove
    # a finalizer, or the owner of a generated object.
    matchConditions:
      - name: not-garbage-collection
        expression: >-
          oldObject == null || object.?spec != oldObject.?spec ||
          !has(oldObject.metadata.deletionTimestamp) &&
          size(object.metadata.?ownerReferences.orValue([])) >= size(oldObject.metadata.?ownerReferences.orValue([]))
---
# These two add to the built-in roles. An editor can already get a PersistentPodState by annotating a StatefulSet.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: graft-persistentpodstate-view
  labels: {app.kubernetes.io/name: graft, rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules:
  - {apiGroups: [apps.kruise.io], resources: [persistentpodstates], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: graft-persistentpodstate-edit
  labels: {app.kubernetes.io/name: graft, rbac.authorization.k8s.io/aggregate-to-edit: "true"}
rules:
  - {apiGroups: [apps.kruise.io], resources: [persistentpodstates], verbs: [create, update, patch, delete, deletecollection]}
