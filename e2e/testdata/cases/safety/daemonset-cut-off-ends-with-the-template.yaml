about: A node that was cut off is reported, and gives up its place in the budget when the template changes.
upstream: unverified
steps:
  - {node: "a-${ID}", labels: {pool: "${ID}"}}
  - {node: "b-${ID}", labels: {pool: "${ID}"}}
  - create:
      apiVersion: apps/v1
      kind: DaemonSet
      metadata:
        name: agent
        annotations: {apps.openyurt.io/update-strategy: AdvancedRollingUpdate, apps.openyurt.io/max-unavailable: "1"}
      spec:
        updateStrategy: {type: OnDelete}
        selector: {matchLabels: {app: agent}}
        template:
          metadata: {labels: {app: agent}}
          spec:
            nodeSelector: {pool: "${ID}"}
            containers: [{name: main, image: "agent:1"}]
  - expect: pod
    where: {status: {conditions: {$has: [{type: Ready, status: "True"}]}}}
    count: 2
  - patch: daemonset/agent
    apiVersion: apps/v1
    type: json
    body: [{op: replace, path: /spec/template/spec/containers/0/image, value: "agent:broken"}]
  - expect: pod
    where: {spec: {containers: [{image: "agent:broken"}]}, status: {phase: Running}}
    count: 1
    save: {HIT: spec.nodeName}
  - {node: "${HIT}", ready: false}
  - expect: event
    apiVersion: v1
    where: {reason: RolloutProgress, message: {$regex: "0 of 2 nodes updated; waiting for ${HIT} .went offline before"}}
  - patch: daemonset/agent
    apiVersion: apps/v1
    type: json
    body: [{op: replace, path: /spec/template/spec/containers/0/image, value: "agent:3"}]
  - expect: pod
    where: {spec: {containers: [{image: "agent:3"}]}, status: {conditions: {$has: [{type: Ready, status: "True"}]}}}
    count: 1
