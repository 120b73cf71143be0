about: "A pod that OpenKruise left on a bad image uses the budget, although it carries no mark of Graft's and is outdated again."
steps:
  - node: "n-${ID}"
  - create:
      apiVersion: apps.kruise.io/v1beta1
      kind: SidecarSet
      metadata: {name: "log-${ID}"}
      spec:
        selector: {matchLabels: {case: "${ID}"}}
        containers: [{name: shipper, image: "shipper:1"}]
        updateStrategy: {selector: {matchLabels: {ring: next}}}
  - create:
      apiVersion: v1
      kind: Pod
      metadata: {name: hit, labels: {case: "${ID}"}}
      spec: {nodeName: "n-${ID}", containers: [{name: app, image: "app:1"}]}
  - create:
      apiVersion: v1
      kind: Pod
      metadata: {name: next, labels: {case: "${ID}", ring: next}}
      spec: {nodeName: "n-${ID}", containers: [{name: app, image: "app:1"}]}
  - expect: "sidecarset/log-${ID}"
    match: {status: {updatedReadyPods: 2}}
  - patch: pod/hit
    type: strategic
    body:
      metadata:
        annotations:
          kruise.io/sidecarset-hash: '{"log-${ID}":{"updateTimestamp":"2025-03-01T10:00:00Z","hash":"bad","sidecarSetName":"log-${ID}","sidecarList":["shipper"]}}'
          kruise.io/sidecarset-inplace-update-state: '{"log-${ID}":{"revision":"bad","updateTimestamp":"2025-03-01T10:00:00Z","lastContainerStatuses":{"shipper":{"imageID":"before"}}}}'
      spec: {containers: [{name: shipper, image: "broken:2"}]}
  - expect: "sidecarset/log-${ID}"
    match: {status: {updatedPods: 1, readyPods: 1}}
  - patch: "sidecarset/log-${ID}"
    type: json
    body: [{op: replace, path: /spec/containers/0/image, value: "shipper:3"}]
  - expect: "sidecarset/log-${ID}"
    match: {status: {observedGeneration: 2, conditions: {$has: [{type: Ready, status: "False", message: {$regex: 'waiting for pod .*/hit'}}]}}}
  - expect: pod/next
    match: {spec: {containers: {$has: [{image: "shipper:1"}]}}}
    stays: 2
  - patch: pod/hit
    body: {metadata: {labels: {ring: next}}}
  - expect: "sidecarset/log-${ID}"
    match: {status: {updatedReadyPods: 2, conditions: {$has: [{type: Ready, status: "True"}]}}}
