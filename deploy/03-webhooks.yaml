# Applying a manifest resets every field that it holds. So the fields that Graft
# or an operator writes are left out: each webhook's caBundle and path, and the
# guard's rules, matchConditions and failurePolicy.
#
# The annotation admissions.enforcer/disabled keeps AKS from rewriting a webhook's namespaceSelector.

# Mutates new pods. It fails open and has no condition, so a new rule works at once.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: graft-pods
  annotations: {admissions.enforcer/disabled: "true"}
  labels:
    app.kubernetes.io/name: graft
webhooks:
  - name: pods.graft.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: graft-system, name: graft}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
        scope: Namespaced
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, graft-system]}
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
---
# Fails closed, but only for a pod that a rule selects and that the webhook above
# did not reach. Graft writes the conditions as the rules change.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: graft-guard
  annotations: {admissions.enforcer/disabled: "true"}
  labels:
    app.kubernetes.io/name: graft
    graft.dev/fail-closed: "true"
webhooks:
  - name: guard.graft.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: graft-system, name: graft}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, graft-system]}
        - {key: control-plane, operator: NotIn, values: [openkruise]}
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
---
# The leader sends a dry run through this, to check that the API server can reach Graft.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: graft-probe
  annotations: {admissions.enforcer/disabled: "true"}
  labels:
    app.kubernetes.io/name: graft
webhooks:
  - name: probe.graft.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: graft-system, name: graft}
    rules:
      - apiGroups: [coordination.k8s.io]
        apiVersions: [v1]
        resources: [leases]
        operations: [CREATE]
        scope: Namespaced
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, kube-node-lease]}
    objectSelector:
      matchLabels:
        graft.dev/probe: "true"
    sideEffects: None
    timeoutSeconds: 5
