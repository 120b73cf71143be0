# Makes `kubectl delete -f deploy/` lose nothing. Deleting a CRD deletes every object
# of its kind, and Graft's namespace holds the sidecars' revisions, so this policy
# refuses both. docs/operation.md says how to purge them on purpose.
#
# The finalizers keep the policy in force after that command, for the next time it
# is run. These two objects have no app.kubernetes.io/name label, so that deleting
# by that label does not wait for the finalizers.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: graft-keep-data
  annotations:
    helm.sh/resource-policy: keep
  finalizers: [graft.dev/keep-data]
spec:
  matchConstraints:
    objectSelector:
      matchLabels:
        app.kubernetes.io/name: graft
    matchPolicy: Equivalent
    namespaceSelector: {}
    resourceRules:
      - {apiGroups: [apiextensions.k8s.io], apiVersions: ["*"], resources: [customresourcedefinitions], operations: [DELETE], scope: "*"}
      - {apiGroups: [""], apiVersions: [v1], resources: [namespaces], operations: [DELETE], scope: "*"}
  validations:
    - expression: >-
        oldObject.metadata.?annotations[?'graft.dev/purge'].orValue('') == 'true' ||
        request.resource.resource == 'namespaces' && !('graft.dev/system' in oldObject.metadata.labels)
      reason: Forbidden
      message: >-
        it is kept, because deleting it would delete users' objects. An uninstall may leave it.
        To delete it anyway, annotate it with graft.dev/purge=true
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: graft-keep-data
  annotations:
    helm.sh/resource-policy: keep
  finalizers: [graft.dev/keep-data]
spec:
  policyName: graft-keep-data
  validationActions: [Deny]
