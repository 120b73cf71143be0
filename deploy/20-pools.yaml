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
  # For the annotation graft.dev/pool-workloads.
  - apiGroups: [apps.openyurt.io]
    resources: [yurtappsets, yurtappdaemons]
    verbs: [patch]
  # For blockOwnerDeletion, where the OwnerReferencesPermissionEnforcement plugin is on.
  - apiGroups: [apps.openyurt.io]
    resources: [yurtappsets/finalizers, yurtappdaemons/finalizers]
    verbs: [update]
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: [get, list, watch, create, patch, delete]
  # To ask whether the writer of a new app may edit the workloads that it would adopt.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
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
# Workloads are created, edited and deleted with a controller's rights, so whoever causes that
# must have the same right. The API server checks this itself, whether or not Graft is up.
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
        operations: [CREATE, UPDATE, DELETE]
        scope: "*"
  variables:
    - name: overrider
      expression: request.resource.resource == 'yurtappoverriders'
    # The spec before and after an update. A create or a delete has only one.
    - name: specs
      expression: "[dyn(oldObject), dyn(object)].filter(o, o != null).map(o, o.?spec.orValue({}))"
    - name: templates
      expression: >-
        variables.specs.map(s, s.?workloadTemplate.orValue({})) + variables.specs.map(s, s.?workload.?workloadTemplate.orValue({}))
    - name: deployments
      expression: variables.overrider || variables.templates.exists(t, has(t.deploymentTemplate))
    - name: statefulsets
      expression: variables.overrider || variables.templates.exists(t, has(t.statefulSetTemplate))
    - name: pools
      expression: variables.specs.map(s, s.?pools.orValue([]) + s.?topology.?pools.orValue([]).map(p, p.name))
    # A new selector may both add and drop pools. So may a changed list that is too long to compare.
    - name: reselects
      expression: >-
        variables.specs[0].?nodepoolSelector != variables.specs[1].?nodepoolSelector ||
        variables.pools[0] != variables.pools[1] && size(variables.pools[0]) * size(variables.pools[1]) > 250000
    - name: relists
      expression: variables.pools[0] != variables.pools[1]
    # The garbage collector deletes an object whose owner is gone.
    - name: gainsOwner
      expression: >-
        request.operation == 'UPDATE' &&
        dyn(object).metadata.?ownerReferences.orValue([]).exists(o, !(o in dyn(oldObject).metadata.?ownerReferences.orValue([])))
    - name: creates
      expression: >-
        !variables.overrider && (request.operation == 'CREATE' || request.operation == 'UPDATE' &&
        (variables.reselects || variables.relists && !sets.contains(variables.pools[0], variables.pools[1])))
    - name: deletes
      expression: >-
        !variables.overrider && (request.operation == 'DELETE' || variables.gainsOwner || request.operation == 'UPDATE' &&
        (variables.reselects || variables.relists && !sets.contains(variables.pools[1], variables.pools[0])))
    # Every write of an overrider edits workloads, but the namespace controller must be able to delete one.
    - name: edits
      expression: >-
        request.operation == 'UPDATE' ?
        (dyn(object).?spec != dyn(oldObject).?spec || dyn(object).?entries != dyn(oldObject).?entries ||
        dyn(object).?subject != dyn(oldObject).?subject || variables.overrider && variables.gainsOwner) :
        variables.overrider && !has(namespaceObject.metadata.deletionTimestamp)
  validations:
    - expression: >-
        !(variables.creates && variables.deployments) ||
        authorizer.group('apps').resource('deployments').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      message: you must be allowed to create deployments in this namespace, because this object decides what they run
    - expression: >-
        !(variables.creates && variables.statefulsets) ||
        authorizer.group('apps').resource('statefulsets').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      message: you must be allowed to create statefulsets in this namespace, because this object decides what they run
    - expression: >-
        !(variables.edits && variables.deployments) ||
        authorizer.group('apps').resource('deployments').namespace(request.namespace).check('patch').allowed() ||
        authorizer.group('apps').resource('deployments').namespace(request.namespace).check('update').allowed()
      reason: Forbidden
      message: you must be allowed to patch deployments in this namespace, because this change edits them
    - expression: >-
        !(variables.edits && variables.statefulsets) ||
        authorizer.group('apps').resource('statefulsets').namespace(request.namespace).check('patch').allowed() ||
        authorizer.group('apps').resource('statefulsets').namespace(request.namespace).check('update').allowed()
      reason: Forbidden
      message: you must be allowed to patch statefulsets in this namespace, because this change edits them
    - expression: >-
        !(variables.deletes && variables.deployments) ||
        authorizer.group('apps').resource('deployments').namespace(request.namespace).check('delete').allowed()
      reason: Forbidden
      message: you must be allowed to delete deployments in this namespace, because this change can delete them
    - expression: >-
        !(variables.deletes && variables.statefulsets) ||
        authorizer.group('apps').resource('statefulsets').namespace(request.namespace).check('delete').allowed()
      reason: Forbidden
      message: you must be allowed to delete statefulsets in this namespace, because this change can delete them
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
  annotations: {admissions.enforcer/disabled: "true"}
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
  annotations: {admissions.enforcer/disabled: "true"}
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
---
# These two add to the built-in roles. The policy graft-pools-rights makes writing safe.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: graft-pools-view
  labels: {app.kubernetes.io/name: graft, rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules:
  - {apiGroups: [apps.openyurt.io], resources: [yurtappsets, yurtappdaemons, yurtappoverriders], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: graft-pools-edit
  labels: {app.kubernetes.io/name: graft, rbac.authorization.k8s.io/aggregate-to-edit: "true"}
rules:
  - {apiGroups: [apps.openyurt.io], resources: [yurtappsets, yurtappdaemons, yurtappoverriders], verbs: [create, update, patch, delete, deletecollection]}
