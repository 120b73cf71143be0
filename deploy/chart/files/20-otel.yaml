# The OpenTelemetry Collector as a sidecar, by annotation: see docs/otel.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: graft-otel
  labels:
    app.kubernetes.io/name: graft
rules:
  # get: a large instance is read when a pod needs it, and not kept in memory.
  - apiGroups: [opentelemetry.io]
    resources: [opentelemetrycollectors]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [namespaces, pods]
    verbs: [list, watch]
  # To find a pod's Deployment.
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [get]
  # Only for instances that are annotated graft.dev/rollout: Restart.
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [get, patch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [graft-otel]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: graft-otel
  labels:
    app.kubernetes.io/name: graft
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: graft-otel}
subjects:
  - {kind: ServiceAccount, namespace: graft-system, name: graft}
---
# Whoever writes a sidecar instance chooses a container for the pods that use it, and can restart their
# workloads. So they must be allowed to patch those. The API server checks this itself, whether or not Graft is up.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: graft-otel-rights
  labels:
    app.kubernetes.io/name: graft
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups: [opentelemetry.io]
        apiVersions: ["*"]
        resources: [opentelemetrycollectors]
        operations: [CREATE, UPDATE]
        scope: "*"
  matchConditions:
    - name: is-or-was-a-sidecar
      expression: dyn(object).?spec.?mode.orValue('') == 'sidecar' || oldObject != null && dyn(oldObject).?spec.?mode.orValue('') == 'sidecar'
    - name: changes-spec-scope-or-rollout
      expression: >-
        oldObject == null || dyn(object).?spec != dyn(oldObject).?spec || ['graft.dev/scope', 'graft.dev/rollout'].exists(key,
        dyn(object).metadata.?annotations[?key] != dyn(oldObject).metadata.?annotations[?key])
  validations:
    - expression: authorizer.group('apps').resource('deployments').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      message: you must be allowed to patch deployments in this namespace, because a sidecar instance decides what their pods run
    - expression: >-
        dyn(object).metadata.?annotations[?'graft.dev/scope'].orValue('') == 'Namespace' ||
        authorizer.group('apps').resource('deployments').check('patch').allowed()
      reason: Forbidden
      message: >-
        you must be allowed to patch deployments in all namespaces, because this instance serves all of them;
        the annotation graft.dev/scope=Namespace restricts it to its own
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: graft-otel-rights
  labels:
    app.kubernetes.io/name: graft
spec:
  policyName: graft-otel-rights
  validationActions: [Deny]
---
# Turns the feature on. The key collectorImage sets the default image; no data
# is shipped, so that your value survives applying this file again.
apiVersion: v1
kind: ConfigMap
metadata:
  name: graft-feature-otel
  namespace: graft-system
  labels:
    app.kubernetes.io/name: graft
    graft.dev/feature: otel
---
# Restricts a tenant's instance to its own namespace, so that the policy above accepts it.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: graft-otel
  annotations: {admissions.enforcer/disabled: "true"}
  labels:
    app.kubernetes.io/name: graft
webhooks:
  - name: scope.otel.graft.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: graft-system, name: graft}
    rules:
      - apiGroups: [opentelemetry.io]
        apiVersions: [v1alpha1, v1beta1]
        resources: [opentelemetrycollectors]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: is-a-sidecar
        expression: object.?spec.?mode.orValue('') == 'sidecar'
      - name: changes-spec-scope-or-rollout
        expression: >-
          oldObject == null || object.?spec != oldObject.?spec || ['graft.dev/scope', 'graft.dev/rollout'].exists(key,
          object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
      - name: writer-may-not-patch-all-deployments
        expression: "!authorizer.group('apps').resource('deployments').check('patch').allowed()"
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 5
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: graft-otel
  annotations: {admissions.enforcer/disabled: "true"}
  labels:
    app.kubernetes.io/name: graft
    graft.dev/fail-closed: "true"
webhooks:
  - name: validate.otel.graft.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: graft-system, name: graft}
    rules:
      - apiGroups: [opentelemetry.io]
        apiVersions: [v1alpha1, v1beta1]
        resources: [opentelemetrycollectors]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    # Instances of other modes, and the removal of a finalizer, do not depend on Graft.
    matchConditions:
      - name: is-or-was-a-sidecar
        expression: object.?spec.?mode.orValue('') == 'sidecar' || oldObject != null && oldObject.?spec.?mode.orValue('') == 'sidecar'
      - name: changes-spec-or-rollout
        expression: >-
          oldObject == null || object.?spec != oldObject.?spec ||
          object.metadata.?annotations[?'graft.dev/rollout'] != oldObject.metadata.?annotations[?'graft.dev/rollout']
    sideEffects: None
    timeoutSeconds: 5
---
# These two add to the built-in roles. The policy graft-otel-rights makes writing a sidecar instance safe.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: graft-otel-view
  labels: {app.kubernetes.io/name: graft, rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules:
  - {apiGroups: [opentelemetry.io], resources: [opentelemetrycollectors], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: graft-otel-edit
  labels: {app.kubernetes.io/name: graft, rbac.authorization.k8s.io/aggregate-to-edit: "true"}
rules:
  - {apiGroups: [opentelemetry.io], resources: [opentelemetrycollectors], verbs: [create, update, patch, delete, deletecollection]}
