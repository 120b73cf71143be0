apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: persistentpodstates.apps.kruise.io
  labels:
    app.kubernetes.io/name: graft
spec:
  group: apps.kruise.io
  scope: Namespaced
  names:
    kind: PersistentPodState
    listKind: PersistentPodStateList
    plural: persistentpodstates
    singular: persistentpodstate
  conversion:
    strategy: None
    webhook: null # clears that of OpenKruise's CRD, which this one replaces
  versions:
    - name: v1alpha1
      served: true
      storage: false
      subresources:
        status: {}
      additionalPrinterColumns: &columns
        - {name: Workload, type: string, jsonPath: .spec.targetRef.name}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Reason, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      # Ranges and choices are checked by the webhook, which lets a stored value stay.
      schema: &schema
        openAPIV3Schema:
          type: object
          description: Remembers where each pod of a StatefulSet ran, and steers the next pod of that name back there.
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              description: What to remember, and for which workload. Needs a required or a preferred topology.
              required: [targetRef]
              properties:
                targetRef:
                  type: object
                  description: The workload, in the same namespace. It need not exist yet. Cannot be changed.
                  required: [apiVersion, kind, name]
                  properties:
                    apiVersion: {type: string, description: 'Such as apps/v1. Only the group identifies the workload.'}
                    kind: {type: string, description: 'StatefulSet, or a kind listed in the ConfigMap kruise-configuration.'}
                    name: {type: string, description: The name of the workload.}
                requiredPersistentTopology:
                  type: object
                  description: Node labels whose recorded values the next pod must find again. They go into its nodeSelector.
                  properties: &keys
                    keys:
                      type: array
                      description: Node label keys, as v1beta1 spells the field. Kept equal to nodeTopologyKeys.
                      items: {type: string}
                    nodeTopologyKeys:
                      type: array
                      description: Node label keys, as v1alpha1 spells the field. Kept equal to keys.
                      items: {type: string}
                preferredPersistentTopology:
                  type: array
                  description: Each entry becomes one preferred node affinity term of the next pod.
                  items:
                    type: object
                    required: [weight, preference]
                    properties:
                      weight: {type: integer, format: int32, description: 'The weight of the term, from 1 to 100.'}
                      preference:
                        type: object
                        description: Node labels whose recorded values the term asks for.
                        properties: *keys
                persistentPodAnnotations:
                  type: array
                  description: >-
                    Pod annotations to record. They are put on the next pod if this object is
                    annotated graft.dev/restore-annotations: "true".
                  items:
                    type: object
                    required: [key]
                    properties:
                      key: {type: string, description: The key of the annotation.}
                persistentPodStateRetentionPolicy:
                  type: string
                  description: >-
                    WhenScaled (the default) forgets a pod that is scaled away.
                    WhenDeleted keeps every record until the workload is deleted with its pods.
            status:
              type: object
              description: The records. Graft keeps a copy for backups in the annotation graft.dev/pod-states.
              properties:
                observedGeneration: {type: integer, format: int64, description: The generation last reconciled.}
                workloadUID:
                  type: string
                  description: The workload whose pods were last recorded. The records end when it is deleted with its pods.
                podStates:
                  type: object
                  description: One record for each pod name. Remove one to free a pod that is not Ready.
                  additionalProperties:
                    type: object
                    properties:
                      nodeName: {type: string, description: The node on which the pod was last Ready.}
                      nodeTopologyLabels:
                        type: object
                        description: That node's values of the required and preferred keys.
                        additionalProperties: {type: string}
                      annotations:
                        type: object
                        description: The pod's values of the listed annotations.
                        additionalProperties: {type: string}
                conditions:
                  type: array
                  description: Ready is True while pods are being recorded. Otherwise its message says why not.
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string}
                      lastTransitionTime: {type: string, format: date-time}
    - name: v1beta1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns: *columns
      schema: *schema
