# The rights of the core. Each feature's file brings that feature's own.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: graft
  namespace: graft-system
  labels:
    app.kubernetes.io/name: graft
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: graft
  labels:
    app.kubernetes.io/name: graft
rules:
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  # To find Graft's own webhooks, and any upstream one that overlaps them.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [list, watch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [graft-pods]
    verbs: [patch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [graft-guard, graft-probe]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: graft
  labels:
    app.kubernetes.io/name: graft
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: graft}
subjects:
  - {kind: ServiceAccount, name: graft, namespace: graft-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: graft
  namespace: graft-system
  labels:
    app.kubernetes.io/name: graft
rules:
  # A create can be limited to a name if it comes from a server-side apply.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [graft-ca]
    verbs: [get, list, watch, create, patch]
  # To see whether replicas of an older release are still serving.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  # The markers that turn features on, and the features' settings.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, watch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [graft]
    verbs: [get, update]
  # RBAC cannot limit a plain create to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: graft
  namespace: graft-system
  labels:
    app.kubernetes.io/name: graft
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: graft}
subjects:
  - {kind: ServiceAccount, name: graft, namespace: graft-system}
