about: A pod that looks like a pre-pull's but can run something gets its sidecars.
upstream: unverified
steps:
  - create:
      apiVersion: apps.kruise.io/v1beta1
      kind: SidecarSet
      metadata: {name: "log-${ID}"}
      spec:
        namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${NS}"}}
        containers: [{name: shipper, image: "shipper:1"}]
  - admit:
      apiVersion: v1
      kind: Pod
      metadata: &metadata
        name: image-pre-pull-agent
        labels: {job-name: image-pre-pull-agent}
        ownerReferences: [{apiVersion: batch/v1, kind: Job, name: image-pre-pull-agent, uid: "1", controller: true}]
      spec: {containers: [{name: prepull-main, image: "agent:2", command: ["true"]}]}
    match: {spec: {containers: {$has: [{name: shipper}]}}}
  - admit:
      apiVersion: v1
      kind: Pod
      metadata: *metadata
      spec: {containers: [{name: prepull-main, image: "agent:2", command: [/app], env: [{name: PATH, value: /dev/null}]}]}
    match: {spec: {containers: {$has: [{name: shipper}]}}}
