about: "A new resourcesPolicy resizes each pod to its own values, and a pod whose QoS class would change is left for recreation."
steps:
  - node: "n-${ID}"
  - create:
      apiVersion: apps.kruise.io/v1beta1
      kind: SidecarSet
      metadata: {name: "log-${ID}"}
      spec:
        selector: {matchLabels: {case: "${ID}"}}
        containers:
          - name: shipper
            image: "shipper:1"
            resourcesPolicy: {resourcesExpr: {requests: {cpu: cpu/10, memory: 64Mi}, limits: {cpu: cpu/10, memory: 64Mi}}}
  - create:
      apiVersion: v1
      kind: Pod
      metadata: {name: web, labels: {case: "${ID}"}, annotations: {resources.graft.dev/shipper: "{requests: {memory: 32Mi}}"}}
      spec: {nodeName: "n-${ID}", containers: [{name: app, image: "app:1", resources: {requests: {cpu: "2"}}}]}
  - create:
      apiVersion: v1
      kind: Pod
      metadata: {name: db, labels: {case: "${ID}"}}
      spec: {nodeName: "n-${ID}", containers: [{name: app, image: "app:1", resources: {limits: {cpu: "1", memory: 1Gi}}}]}
    match: {status: {qosClass: Guaranteed}}
  - expect: "sidecarset/log-${ID}"
    match: {status: {updatedReadyPods: 2}}
  - patch: "sidecarset/log-${ID}"
    type: json
    body: [{op: replace, path: /spec/containers/0/resourcesPolicy/resourcesExpr/requests, value: {cpu: cpu/20, memory: 48Mi}}]
    warns: "1 is resized in place, 1 must be recreated .*QoS class"
  - expect: pod/web
    match: {status: {containerStatuses: {$has: [{name: shipper, restartCount: 0, resources: {requests: {cpu: 100m, memory: 32Mi}}}]}}}
  - expect: "sidecarset/log-${ID}"
    match: {status: {updatedReadyPods: 1, notUpgradablePods: 1, conditions: {$has: [{reason: RecreationNeeded, message: {$regex: '/db.*Guaranteed to Burstable'}}]}}}
