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
  # Of ConfigMaps, Graft keeps only the key names that envFrom could turn into a tracing variable.
  - apiGroups: [""]
    resources: [namespaces, configmaps]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [get, list, watch, patch]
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
  labels:
    app.kubernetes.io/name: graft
webhooks:
  - name: tracing.graft.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: graft-system, name: graft, path: /mutate}
    rules:
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [deployments, statefulsets, daemonsets]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [graft-system]}
    # A Namespace can select a Deployment; the other kinds need a mark of their own.
    matchConditions:
      - name: may-have-a-sidecar
        expression: >-
          request.resource.resource == 'deployments'
          || 'sidecar.jaegertracing.io/inject' in object.metadata.?annotations.orValue({})
          || 'graft.dev/tracing' in object.metadata.?annotations.orValue({})
          || 'sidecar.jaegertracing.io/injected' in object.metadata.?labels.orValue({})
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    sideEffects: None
    timeoutSeconds: 5
