apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: graft-daemonset
  labels:
    app.kubernetes.io/name: graft
rules:
  # get: the DaemonSet is read again before a pod is deleted.
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, delete]
  # The conditions of the OTA strategy.
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  # Image pre-pull.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [limitranges]
    verbs: [list]
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [get]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [graft-daemonset]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: graft-daemonset
  labels:
    app.kubernetes.io/name: graft
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: graft-daemonset}
subjects:
  - {kind: ServiceAccount, namespace: graft-system, name: graft}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: graft-feature-daemonset
  namespace: graft-system
  labels:
    app.kubernetes.io/name: graft
    graft.dev/feature: daemonset
---
# This webhook only warns. It never refuses a DaemonSet.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: graft-daemonset
  annotations: {admissions.enforcer/disabled: "true"}
  labels:
    app.kubernetes.io/name: graft
webhooks:
  - name: warn.daemonset.graft.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: graft-system, name: graft}
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 5
    rules:
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [daemonsets]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: annotated
        expression: >-
          ['apps.openyurt.io/update-strategy', 'apps.openyurt.io/max-unavailable']
          .exists(key, key in object.metadata.?annotations.orValue({}))
