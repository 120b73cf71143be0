about: "A set is warned of a volume that it mounts and lacks, and a pod that lacks it too is refused."
upstream: unverified
steps:
  - create:
      apiVersion: apps.kruise.io/v1beta1
      kind: SidecarSet
      metadata: {name: "log-${ID}"}
      spec:
        selector: {matchLabels: {case: "${ID}"}}
        containers: [{name: shipper, image: "shipper:1", volumeMounts: [{name: data, mountPath: /data}]}]
    warns: 'data.*pods without it are refused'
  - admit: {apiVersion: v1, kind: Pod, metadata: {name: web, labels: {case: "${ID}"}}, spec: {containers: [{name: app, image: "app:1"}]}}
    denied: 'log-${ID}.*data.*no such volume'
