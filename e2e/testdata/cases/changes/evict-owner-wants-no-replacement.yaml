about: "An eviction whose replacement never comes keeps its place in the budget, until the controller is gone or wants fewer pods."
steps:
  - node: "n-${ID}"
    labels: {case: "${ID}"}
  - create:
      apiVersion: apps/v1
      kind: ReplicaSet
      metadata: {name: web}
      spec:
        replicas: 2
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {case: "${ID}", app: web}}
          spec: {nodeName: "n-${ID}", containers: [{name: app, image: "app:1"}]}
  - create:
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: db}
      spec:
        selector: {matchLabels: {app: db}}
        template:
          metadata: {labels: {case: "${ID}", app: db, ring: first}}
          spec: {nodeName: "n-${ID}", containers: [{name: app, image: "app:1"}]}
  - create:
      apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: agent}
      spec:
        selector: {matchLabels: {app: agent}}
        template:
          metadata: {labels: {case: "${ID}", app: agent, ring: first}}
          spec: {nodeSelector: {case: "${ID}"}, containers: [{name: app, image: "app:1"}]}
  - expect: pod
    where: {status: {conditions: {$has: [{type: Ready, status: "True"}]}}}
    count: 4
  - create: {apiVersion: v1, kind: ResourceQuota, metadata: {name: full}, spec: {hard: {pods: "0"}}}
  - admit: {apiVersion: v1, kind: Pod, metadata: {name: probe}, spec: {containers: [{name: app, image: "app:1"}]}}
    denied: exceeded quota
    timeout: 30
  - create:
      apiVersion: apps.kruise.io/v1beta1
      kind: SidecarSet
      metadata: {name: "log-${ID}"}
      spec:
        selector: {matchLabels: {case: "${ID}"}}
        containers: [{name: shipper, image: "shipper:1"}]
        updateStrategy:
          podUpdatePolicy: InPlaceIfPossible
          maxUnavailable: 3
          priorityStrategy: {weightPriority: [{weight: 50, matchSelector: {matchLabels: {ring: first}}}]}
  - expect: pod
    count: 1
    stays: 7
  - expect: "sidecarset/log-${ID}"
    match: {status: {conditions: {$has: [{type: Ready, status: "False", message: {$regex: 'agent.*and 2 more.*has not replaced it'}}]}}}
  - patch: "sidecarset/log-${ID}"
    body: {spec: {updateStrategy: {podUpdatePolicy: InPlaceOnly}}}
  - expect: "sidecarset/log-${ID}"
    match: {status: {observedGeneration: 2, evictions: [{charged: true}, {charged: true}, {charged: true}]}}
  - patch: replicaset/web
    body: {spec: {replicas: 1}}
  - delete: statefulset/db
  - patch: daemonset/agent
    body: {spec: {template: {spec: {nodeSelector: {case: none}}}}}
  - expect: "sidecarset/log-${ID}"
    match: {status: {evictions: null, conditions: {$has: [{type: Ready, status: "True"}]}}}
    timeout: 40
