# The kinds of the pools feature. Beside OpenYurt's controllers, keep its CRDs and leave this file out.
# Deleting these CRDs deletes every pool workload.
# "webhook: null" clears the conversion webhook of a CRD that this file replaces. kubectl sends it
# every time and so prints "configured" even when nothing changes.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodepools.apps.openyurt.io
  labels: {app.kubernetes.io/name: graft}
spec:
  group: apps.openyurt.io
  scope: Cluster
  names: {kind: NodePool, listKind: NodePoolList, plural: nodepools, singular: nodepool, shortNames: [np], categories: [all]}
  conversion: {strategy: None, webhook: null}
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns: &columns
        - {name: Type, type: string, jsonPath: .spec.type}
        - {name: ReadyNodes, type: integer, jsonPath: .status.readyNodeNum}
        - {name: NotReadyNodes, type: integer, jsonPath: .status.unreadyNodeNum}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema: &schema
        openAPIV3Schema:
          type: object
          description: A group of nodes, namely those labelled apps.openyurt.io/nodepool with this pool's name.
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              properties:
                type: {type: string, description: Edge (the default) or Cloud. It cannot be changed.}
                hostNetwork:
                  type: boolean
                  description: Labels the members nodepool.openyurt.io/hostnetwork=true. Not for Cloud pools. It cannot be changed.
                labels:
                  type: object
                  description: Copied to the members. Pool selectors read metadata.labels, not these.
                  additionalProperties: {type: string}
                annotations:
                  type: object
                  description: Copied to the members.
                  additionalProperties: {type: string}
                taints:
                  type: array
                  description: Copied to the members, and tolerated by the pods of YurtAppDaemons.
                  items:
                    type: object
                    required: [key, effect]
                    properties:
                      key: {type: string}
                      value: {type: string}
                      effect: {type: string}
                      timeAdded: {type: string, format: date-time}
                selector: {type: object, description: Kept but not used., x-kubernetes-preserve-unknown-fields: true}
                enableLeaderElection: {type: boolean, description: Kept but not used.}
                interConnectivity: {type: boolean, description: Kept but not used.}
                leaderElectionStrategy: {type: string, description: Kept but not used.}
                leaderNodeLabelSelector: {type: object, description: Kept but not used., additionalProperties: {type: string}}
                leaderReplicas: {type: integer, format: int32, description: Kept but not used.}
                poolScopeMetadata:
                  type: array
                  description: Kept but not used.
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                nodes: {type: array, description: The members' names in order., items: {type: string}}
                readyNodeNum: {type: integer, format: int32}
                unreadyNodeNum: {type: integer, format: int32}
    - {name: v1alpha1, served: true, storage: false, subresources: {status: {}}, additionalPrinterColumns: *columns, schema: *schema}
    - {name: v1beta2, served: true, storage: false, subresources: {status: {}}, additionalPrinterColumns: *columns, schema: *schema}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: yurtappsets.apps.openyurt.io
  labels: {app.kubernetes.io/name: graft}
spec:
  group: apps.openyurt.io
  scope: Namespaced
  names: {kind: YurtAppSet, listKind: YurtAppSetList, plural: yurtappsets, singular: yurtappset, shortNames: [yas], categories: [all]}
  conversion: {strategy: None, webhook: null}
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Total, type: integer, jsonPath: .status.totalWorkloads}
        - {name: Ready, type: integer, jsonPath: .status.readyWorkloads}
        - {name: Updated, type: integer, jsonPath: .status.updatedWorkloads}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema: &schema
        openAPIV3Schema:
          type: object
          description: Runs one Deployment or StatefulSet in each of a set of node pools.
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              description: Either workload, pools and nodepoolSelector (v1beta1), or selector, workloadTemplate and topology (v1alpha1).
              properties:
                revisionHistoryLimit: {type: integer, format: int32, description: Defaults to 10. Graft keeps no revisions of a template.}
                pools: {type: array, description: NodePools by name. One that does not exist is skipped until it does., items: {type: string}}
                nodepoolSelector: &selector
                  type: object
                  description: A label selector. For pools, an empty one selects all and an absent one none.
                  properties:
                    matchLabels: {type: object, additionalProperties: {type: string}}
                    matchExpressions: &requirements
                      type: array
                      items:
                        type: object
                        required: [key, operator]
                        properties:
                          key: {type: string}
                          operator: {type: string}
                          values: {type: array, items: {type: string}}
                workload:
                  type: object
                  description: What runs in each pool. Required in v1beta1.
                  properties:
                    workloadTemplate: &templates
                      type: object
                      description: Exactly one template. Its kind and its selector cannot be changed.
                      properties:
                        deploymentTemplate: &template
                          type: object
                          required: [spec]
                          properties:
                            metadata: {description: The workload's labels and annotations., x-kubernetes-preserve-unknown-fields: true}
                            spec: {description: The workload's ordinary spec., x-kubernetes-preserve-unknown-fields: true}
                        statefulSetTemplate: *template
                    workloadTweaks:
                      type: array
                      description: Differences between pools. All matching tweaks' replicas and images apply first, then all their patches.
                      items:
                        type: object
                        required: [tweaks]
                        properties:
                          pools: {type: array, description: Pools by exact name. A tweak never adds a pool., items: {type: string}}
                          nodepoolSelector: *selector
                          tweaks:
                            type: object
                            properties:
                              replicas: {type: integer, format: int32}
                              containerImages:
                                type: array
                                description: Sets the image of the container or init container of that name.
                                items:
                                  type: object
                                  required: [name, targetImage]
                                  properties:
                                    name: {type: string}
                                    targetImage: {type: string}
                              patches:
                                type: array
                                description: JSON Patch operations on the whole workload.
                                items:
                                  type: object
                                  required: [operation, path]
                                  properties:
                                    operation: {type: string, enum: [add, remove, replace]}
                                    path: {type: string, description: A JSON pointer such as /spec/replicas. Index -1 is a list's last item.}
                                    value:
                                      description: "{{nodepool-name}} stands for the pool's name, at any depth."
                                      x-kubernetes-preserve-unknown-fields: true
                selector: *selector
                workloadTemplate: *templates
                topology:
                  type: object
                  description: The pools of a v1alpha1 YurtAppSet. They need no NodePool.
                  properties:
                    pools:
                      type: array
                      items:
                        type: object
                        required: [name]
                        properties:
                          name: {type: string, description: A DNS label that no other pool here has.}
                          replicas: {type: integer, format: int32, description: Required. The template's replicas are not used.}
                          nodeSelectorTerm:
                            type: object
                            description: Its matchExpressions join every required node affinity term. It cannot be changed.
                            properties:
                              matchExpressions: *requirements
                              matchFields: *requirements
                          tolerations:
                            type: array
                            description: Appended to the pod's. They cannot be changed.
                            items:
                              type: object
                              properties:
                                key: {type: string}
                                operator: {type: string}
                                value: {type: string}
                                effect: {type: string}
                                tolerationSeconds: {type: integer, format: int64}
                          patch:
                            type: object
                            description: A strategic merge patch on the whole workload. It beats replicas.
                            x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                observedGeneration: {type: integer, format: int64}
                currentRevision: {type: string, description: Names the template and its tweaks.}
                collisionCount: {type: integer, format: int32}
                conditions: &records
                  type: array
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                totalWorkloads: {type: integer, format: int32}
                readyWorkloads: {type: integer, format: int32, description: Workloads whose wanted pods are all ready.}
                updatedWorkloads: {type: integer, format: int32, description: Workloads whose pods all run the current render.}
                replicas: {type: integer, format: int32}
                readyReplicas: {type: integer, format: int32}
                poolReplicas: {type: object, additionalProperties: {type: integer, format: int32}}
                templateType: {type: string}
                overriderRef: {type: string}
                workloadSummary: *records
    - name: v1alpha1
      served: true
      storage: false
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Ready, type: integer, jsonPath: .status.readyReplicas}
        - {name: WorkloadTemplate, type: string, jsonPath: .status.templateType}
        - {name: OverriderRef, type: string, jsonPath: .status.overriderRef}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema: *schema
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: yurtappdaemons.apps.openyurt.io
  labels: {app.kubernetes.io/name: graft}
spec:
  group: apps.openyurt.io
  scope: Namespaced
  names: {kind: YurtAppDaemon, listKind: YurtAppDaemonList, plural: yurtappdaemons, singular: yurtappdaemon, shortNames: [yad], categories: [all]}
  conversion: {strategy: None, webhook: null}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: WorkloadTemplate, type: string, jsonPath: .status.templateType}
        - {name: OverriderRef, type: string, jsonPath: .status.overriderRef}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: Runs one Deployment or StatefulSet in each NodePool that it selects, tolerating that pool's taints.
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [selector, nodepoolSelector]
              properties:
                revisionHistoryLimit: {type: integer, format: int32, description: Defaults to 10. Graft keeps no revisions of a template.}
                selector:
                  type: object
                  description: Matches the labels of the template and of its pods. It cannot be empty or changed.
                  properties: &selector
                    matchLabels: {type: object, additionalProperties: {type: string}}
                    matchExpressions:
                      type: array
                      items:
                        type: object
                        required: [key, operator]
                        properties:
                          key: {type: string}
                          operator: {type: string}
                          values: {type: array, items: {type: string}}
                nodepoolSelector:
                  type: object
                  description: Selects NodePools by their metadata.labels. An empty one selects all.
                  properties: *selector
                workloadTemplate:
                  type: object
                  description: Exactly one template. Its kind cannot be changed.
                  properties:
                    deploymentTemplate: &template
                      type: object
                      required: [spec]
                      properties:
                        metadata: {description: The workload's labels and annotations., x-kubernetes-preserve-unknown-fields: true}
                        spec: {description: The workload's ordinary spec., x-kubernetes-preserve-unknown-fields: true}
                    statefulSetTemplate: *template
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                observedGeneration: {type: integer, format: int64}
                currentRevision: {type: string, description: Names the template.}
                collisionCount: {type: integer, format: int32}
                conditions: &records
                  type: array
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                templateType: {type: string}
                overriderRef: {type: string}
                nodepools: {type: array, items: {type: string}}
                workloadSummary: *records
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: yurtappoverriders.apps.openyurt.io
  labels: {app.kubernetes.io/name: graft}
spec:
  group: apps.openyurt.io
  scope: Namespaced
  names: {kind: YurtAppOverrider, listKind: YurtAppOverriderList, plural: yurtappoverriders, singular: yurtappoverrider, shortNames: [yao]}
  conversion: {strategy: None, webhook: null}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Subject, type: string, jsonPath: .subject.kind}
        - {name: Name, type: string, jsonPath: .subject.name}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: Changes the workloads of one YurtAppSet or YurtAppDaemon, pool by pool. It has no spec and no status.
          required: [subject, entries]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            subject:
              type: object
              description: Whose workloads to change, in this namespace. It need not exist yet, and cannot be changed.
              required: [name]
              properties:
                apiVersion: {type: string, description: Not used; a subject is found by kind and name.}
                kind: {type: string, description: YurtAppSet or YurtAppDaemon.}
                name: {type: string}
            entries:
              type: array
              description: Applied from first to last, each with its items and then its patches.
              items:
                type: object
                required: [pools]
                properties:
                  pools:
                    type: array
                    description: A pool's name, * for all pools, or -NAME to leave one out.
                    items: {type: string}
                  items:
                    type: array
                    items:
                      type: object
                      properties:
                        replicas: {type: integer, format: int32}
                        image:
                          type: object
                          description: Sets the image of the container or init container of that name.
                          required: [containerName, imageClaim]
                          properties:
                            containerName: {type: string}
                            imageClaim: {type: string}
                  patches:
                    type: array
                    description: JSON Patch operations on the whole workload.
                    items:
                      type: object
                      required: [operation, path]
                      properties:
                        operation: {type: string, enum: [add, remove, replace]}
                        path: {type: string, description: A JSON pointer such as /spec/replicas. Index -1 is a list's last item.}
                        value:
                          description: "{{nodepool}} stands for the pool's name, at any depth."
                          x-kubernetes-preserve-unknown-fields: true
