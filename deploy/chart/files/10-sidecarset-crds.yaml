# The schema holds shapes only. Values are checked by Graft's webhook, which
# lists every fault at once and spares what is already stored.
# "webhook: null" clears the conversion webhook of a CRD that this file replaces. kubectl sends it
# every time and so prints "configured" even when nothing changes.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sidecarsets.apps.kruise.io
  labels:
    app.kubernetes.io/name: graft
spec:
  group: apps.kruise.io
  scope: Cluster
  names: {kind: SidecarSet, listKind: SidecarSetList, plural: sidecarsets, singular: sidecarset}
  conversion: {strategy: None, webhook: null}
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns: &columns
        - {name: MATCHED, type: integer, jsonPath: .status.matchedPods, description: Pods that run the set's sidecars.}
        - {name: UPDATED, type: integer, jsonPath: .status.updatedPods, description: Matched pods on the latest revision.}
        - {name: READY, type: integer, jsonPath: .status.readyPods, description: Matched pods that are ready.}
        - {name: MISSING, type: integer, jsonPath: .status.missingPods, description: Selected pods that lack the sidecars.}
        - {name: STATUS, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason', description: What the rollout is doing.}
        - {name: AGE, type: date, jsonPath: .metadata.creationTimestamp}
      schema: &schema
        openAPIV3Schema:
          description: A SidecarSet injects sidecars into the new pods that it selects, and upgrades them in place.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              description: Which pods get which sidecars, and how changes reach them.
              type: object
              properties:
                selector:
                  description: Selects pods by label. It may be left out if namespaceSelector or namespace is given.
                  type: object
                  x-kubernetes-map-type: atomic
                  properties: &selector
                    matchLabels:
                      description: Labels that must all be there, with these values.
                      type: object
                      additionalProperties: {type: string}
                    matchExpressions:
                      description: Requirements that must all hold.
                      type: array
                      items:
                        type: object
                        properties:
                          key: {description: The label's key., type: string}
                          operator: {description: "In, NotIn, Exists or DoesNotExist.", type: string}
                          values: {description: The values for In and NotIn., type: array, items: {type: string}}
                namespaceSelector:
                  description: Limits the set to namespaces with these labels. Without it, all are selected.
                  type: object
                  x-kubernetes-map-type: atomic
                  properties: *selector
                namespace:
                  description: Limits the set to one namespace, by writing namespaceSelector. This is v1alpha1's spelling.
                  type: string
                containers:
                  description: Sidecars to add to the pod's containers. Each takes every field of a pod's container.
                  type: array
                  items: &container
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      name: {description: The container's name. It replaces a container of that name in the pod., type: string}
                      image: {description: The image. A new one is upgraded in place., type: string}
                      podInjectPolicy:
                        description: BeforeAppContainer (the default for containers) or AfterAppContainer (for init containers).
                        type: string
                      upgradeStrategy:
                        description: How a new image reaches a running pod.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          upgradeType:
                            description: ColdUpgrade (default) restarts the sidecar. HotUpgrade injects twins that hand over to each other.
                            type: string
                          hotUpgradeEmptyImage: {description: The image that the idle twin runs., type: string}
                      shareVolumePolicy:
                        description: Gives the sidecar the mounts of the pod's own containers.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties: &share
                          type: {description: enabled or disabled (default)., type: string}
                      shareVolumeDevicePolicy:
                        description: Gives the sidecar the block devices of the pod's own containers.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties: *share
                      transferEnv:
                        description: Variables to copy from the pod's containers. Missing ones are skipped.
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            sourceContainerName: {description: The container to copy from., type: string}
                            sourceContainerNameFrom:
                              description: Reads that name from the pod, with a fieldRef to metadata.labels['KEY'] or metadata.annotations['KEY'].
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            envName: {description: A variable to copy., type: string}
                            envNames: {description: More variables to copy., type: array, items: {type: string}}
                      resourcesPolicy:
                        description: Computes the sidecar's resources from the pod's containers, in place of resources.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          targetContainersMode: {description: "How the targets' resources are combined: sum or max.", type: string}
                          targetContainersNameRegex: {description: "Picks the targets by name, unanchored. The default is .*", type: string}
                          resourcesExpr:
                            description: Expressions such as max(cpu*50%, 100m) or memory/4 + 64Mi.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              limits:
                                description: Computed from the targets' limits. If a target has none, neither has the sidecar.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                properties: &expressions
                                  cpu: {description: An expression over the variable cpu., type: string}
                                  memory: {description: An expression over the variable memory., type: string}
                              requests:
                                description: Computed from the targets' requests. A missing one counts as 0.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                properties: *expressions
                initContainers:
                  description: Init containers to add, sorted by name. One with restartPolicy Always is a native sidecar.
                  type: array
                  items: *container
                volumes:
                  description: Volumes for the sidecars, as in a pod. Only those in use are added, and the pod's own of the same name wins.
                  type: array
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                imagePullSecrets:
                  description: Secrets to add to the pod's imagePullSecrets. They must exist in the pod's namespace.
                  type: array
                  items:
                    type: object
                    properties:
                      name: {description: The Secret's name., type: string}
                patchPodMetadata:
                  description: Annotations to write on the pod. The ConfigMap kruise-configuration must allow their keys.
                  type: array
                  items:
                    type: object
                    properties:
                      annotations: {description: Keys and their values., type: object, additionalProperties: {type: string}}
                      patchPolicy:
                        description: "What to do if the pod has the key: Retain (default), Overwrite or MergePatchJson."
                        type: string
                customVersion:
                  description: Your name for the current revision, for pins. It is kept equal to the label apps.kruise.io/sidecarset-custom-version.
                  type: string
                revisionHistoryLimit:
                  description: How many revisions to keep, besides those in use. The default is 10.
                  type: integer
                  format: int32
                injectionStrategy:
                  description: Governs new pods.
                  type: object
                  properties:
                    paused: {description: Stops injection. Upgrades of running pods go on., type: boolean}
                    revision:
                      description: Pins the revision that new pods get.
                      type: object
                      properties:
                        revisionName: {description: The name of one of the set's ControllerRevisions., type: string}
                        customVersion: {description: Picks the set's newest revision with this version., type: string}
                        policy:
                          description: >-
                            Left out, pods that match updateStrategy.selector get the latest revision and all others the pin.
                            Always pins every pod. Partial follows updateStrategy's selector or percentage partition.
                          type: string
                updateStrategy:
                  description: Governs how a change reaches running pods.
                  type: object
                  properties:
                    type: {description: RollingUpdate (default) or NotUpdate., type: string}
                    paused: {description: Stops upgrades., type: boolean}
                    selector:
                      description: Limits upgrades to matching pods, the canaries.
                      type: object
                      x-kubernetes-map-type: atomic
                      properties: *selector
                    partition:
                      description: How many pods, or what percentage, stay on older revisions. The default is 0.
                      x-kubernetes-int-or-string: true
                    maxUnavailable:
                      description: How many pods, or what percentage, may be unready because of the upgrade. The default is 1.
                      x-kubernetes-int-or-string: true
                    minReadySeconds:
                      description: How long an upgraded pod must stay ready, with no sidecar restart, before it stops counting against maxUnavailable. The default is 0.
                      type: integer
                      format: int32
                    ignorePodDisruptionBudgets:
                      description: Lets in-place upgrades go past PodDisruptionBudgets. Evictions obey them regardless.
                      type: boolean
                    podUpdatePolicy:
                      description: >-
                        InPlaceOnly (default) never removes a pod. InPlaceIfPossible evicts the pods that
                        cannot be changed in place or lack the sidecars, if a controller will replace them.
                      type: string
                    priorityStrategy:
                      description: Which pods go first. Give one of the two lists.
                      type: object
                      properties:
                        weightPriority:
                          description: Pods with the highest sum of weights go first.
                          type: array
                          items:
                            type: object
                            properties:
                              weight: {description: From 0 to 100., type: integer, format: int32}
                              matchSelector:
                                description: The pods that get this weight.
                                type: object
                                x-kubernetes-map-type: atomic
                                properties: *selector
                        orderPriority:
                          description: Pods go by the number that ends a label's value, highest first.
                          type: array
                          items:
                            type: object
                            properties:
                              orderedKey: {description: The label's key., type: string}
                    scatterStrategy:
                      description: Spreads the pods with these labels evenly through the upgrade.
                      type: array
                      items:
                        type: object
                        properties:
                          key: {description: The label's key., type: string}
                          value: {description: "Its value, or * for each value.", type: string}
            status:
              description: Where the set's pods stand.
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                observedGeneration: {description: The generation that this status describes., type: integer, format: int64}
                matchedPods: {description: Selected pods that run the set's sidecars., type: integer, format: int32}
                updatedPods: {description: Matched pods on the latest revision., type: integer, format: int32}
                readyPods: {description: Matched pods that are ready., type: integer, format: int32}
                updatedReadyPods: {description: Matched pods that are both updated and ready., type: integer, format: int32}
                missingPods: {description: Selected pods that lack the sidecars until they are recreated., type: integer, format: int32}
                notUpgradablePods: {description: Matched pods that must be recreated because the change cannot be made in place., type: integer, format: int32}
                latestRevision: {description: The ControllerRevision that records the set as it is., type: string}
                collisionCount: {description: How often a revision's name was taken by other data., type: integer, format: int32}
                resizeRestartsFrom: {description: The first generation whose resizes may restart a sidecar., type: integer, format: int64}
                refusedPods:
                  description: The first 20 pods whose writes are refused.
                  type: array
                  items:
                    type: object
                    properties:
                      namespace: {description: The pod's namespace., type: string}
                      name: {description: The pod's name., type: string}
                      message: {description: The API server's answer., type: string}
                evictions:
                  description: The evicted pods whose replacement is not well yet, or did not get the latest revision.
                  type: array
                  items:
                    type: object
                    properties:
                      namespace: {description: The evicted pod's namespace., type: string}
                      name: {description: Its name., type: string}
                      uid: {description: Its UID., type: string}
                      labels: {description: Its labels., type: object, additionalProperties: {type: string}}
                      time: {description: When it was evicted., type: string, format: date-time}
                      generation: {description: The set's generation then., type: integer, format: int64}
                      charged: {description: Whether the eviction counts against maxUnavailable., type: boolean}
                      wasReady: {description: Whether the replacement has to turn Ready., type: boolean}
                      owner:
                        description: The pod's controller.
                        type: object
                        properties:
                          apiVersion: {description: Its API version., type: string}
                          kind: {description: Its kind., type: string}
                          name: {description: Its name., type: string}
                          uid: {description: Its UID., type: string}
                      ownerPods: {description: How many pods the controller had., type: integer, format: int32}
                      newestPodAt: {description: "When the newest of them was created, in Unix seconds.", type: integer, format: int64}
                      replacement: {description: "The UID of the new pod, once it exists.", type: string}
                conditions:
                  description: What the rollout is doing, and what holds it up.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {description: What the condition is about., type: string}
                      status: {description: "True, False or Unknown.", type: string}
                      reason: {description: The cause in one word., type: string}
                      message: {description: The cause in a sentence., type: string}
                      observedGeneration: {description: The generation that it describes., type: integer, format: int64}
                      lastTransitionTime: {description: When status last changed., type: string, format: date-time}
    - name: v1alpha1
      served: true
      storage: false
      subresources: {status: {}}
      additionalPrinterColumns: *columns
      schema: *schema
