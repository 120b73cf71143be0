# Tracing sidecars by annotation: see docs/tracing.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: graft-tracing
  labels:
    app.kubernetes.io/name: graft
rules:
  - apiGroups: [jaegertracing.io]
    resources: [jaegers]
    verbs: [get, list, watch]
  - apiGroups: [jaegertracing.io]
    resources: [jaegers/status]
    verbs: [patch]
  # Of ConfigMaps, Graft keeps only the key names that envFrom could turn into a tracing variable.
  - apiGroups: [""]
    resources: [namespaces, configmaps]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [get, list, watch, patch]
  # After `kubectl rollout undo`, the revision shows whether Graft added the agent.
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [list]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [graft-tracing]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: graft-tracing
  labels:
    app.kubernetes.io/name: graft
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: graft-tracing}
subjects:
  - {kind: ServiceAccount, namespace: graft-system, name: graft}
---
# Whoever writes a Jaeger's spec chooses a container for the workloads that use it, so they must
# be allowed to patch those. The API server checks this itself, whether or not Graft is up.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: graft-tracing-rights
  labels:
    app.kubernetes.io/name: graft
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups: [jaegertracing.io]
        apiVersions: ["*"]
        resources: [jaegers]
        operations: [CREATE, UPDATE]
        scope: "*"
  matchConditions:
    - name: changes-spec-or-scope
      expression: >-
        oldObject == null || dyn(object).?spec != dyn(oldObject).?spec ||
        dyn(object).metadata.?annotations[?'graft.dev/scope'] != dyn(oldObject).metadata.?annotations[?'graft.dev/scope']
  validations:
    - expression: authorizer.group('apps').resource('deployments').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      message: you must be allowed to patch deployments in this namespace, because a Jaeger decides what their sidecar runs
    - expression: >-
        dyn(object).metadata.?annotations[?'graft.dev/scope'].orValue('') == 'Namespace' ||
        authorizer.group('apps').resource('deployments').check('patch').allowed()
      reason: Forbidden
      message: >-
        you must be allowed to patch deployments in all namespaces, because this Jaeger serves all of them;
        the annotation graft.dev/scope=Namespace restricts it to its own
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: graft-tracing-rights
  labels:
    app.kubernetes.io/name: graft
spec:
  policyName: graft-tracing-rights
  validationActions: [Deny]
---
# Turns the feature on. The key agentImage sets the default agent image; no data
# is shipped, so that your value survives applying this file again.
apiVersion: v1
kind: ConfigMap
metadata:
  name: graft-feature-tracing
  namespace: graft-system
  labels:
    app.kubernetes.io/name: graft
    graft.dev/feature: tracing
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: graft-tracing
  annotations: {admissions.enforcer/disabled: "true"}
  labels:
    app.kubernetes.io/name: graft
webhooks:
  - name: tracing.graft.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: graft-system, name: graft}
    rules:
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [deployments, statefulsets, daemonsets]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [graft-system]}
    # A Namespace can select a Deployment. The other kinds need a mark of their own,
    # or an agent that `kubectl rollout undo` may have brought back.
    matchConditions:
      - name: may-have-a-sidecar
        expression: >-
          request.resource.resource == 'deployments'
          || 'sidecar.jaegertracing.io/inject' in object.metadata.?annotations.orValue({})
          || 'graft.dev/tracing' in object.metadata.?annotations.orValue({})
          || 'sidecar.jaegertracing.io/injected' in object.metadata.?labels.orValue({})
          || object.spec.template.spec.?containers.orValue([]).exists(c, c.name == 'jaeger-agent')
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    sideEffects: None
    timeoutSeconds: 5
  # Restricts a tenant's Jaeger to its own namespace, so that the policy above accepts it.
  - name: scope.tracing.graft.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: graft-system, name: graft}
    rules:
      - apiGroups: [jaegertracing.io]
        apiVersions: [v1]
        resources: [jaegers]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: changes-spec-or-scope
        expression: >-
          oldObject == null || object.?spec != oldObject.?spec ||
          object.metadata.?annotations[?'graft.dev/scope'] != oldObject.metadata.?annotations[?'graft.dev/scope']
      - name: writer-may-not-patch-all-deployments
        expression: "!authorizer.group('apps').resource('deployments').check('patch').allowed()"
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 5
---
# These two add to the built-in roles. The policy graft-tracing-rights makes writing safe.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: graft-tracing-view
  labels: {app.kubernetes.io/name: graft, rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules:
  - {apiGroups: [jaegertracing.io], resources: [jaegers], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: graft-tracing-edit
  labels: {app.kubernetes.io/name: graft, rbac.authorization.k8s.io/aggregate-to-edit: "true"}
rules:
  - {apiGroups: [jaegertracing.io], resources: [jaegers], verbs: [create, update, patch, delete, deletecollection]}
