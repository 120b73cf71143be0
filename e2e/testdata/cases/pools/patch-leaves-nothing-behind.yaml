about: "What a patch removes or replaces is wholly gone, no other pool sees the patch, and what it added goes with it."
upstream: unverified
steps:
  - create:
      apiVersion: apps.openyurt.io/v1beta1
      kind: NodePool
      metadata: {name: "north-${ID}", labels: {chain: "c${ID}"}}
  - create:
      apiVersion: apps.openyurt.io/v1beta1
      kind: NodePool
      metadata: {name: "south-${ID}", labels: {chain: "c${ID}"}}
  - create:
      apiVersion: apps.openyurt.io/v1beta1
      kind: YurtAppSet
      metadata: {name: till}
      spec:
        nodepoolSelector: {matchLabels: {chain: "c${ID}"}}
        workload:
          workloadTemplate:
            deploymentTemplate:
              metadata: {labels: {app: till}}
              spec:
                selector: {matchLabels: {app: till}}
                template:
                  metadata: {labels: {app: till}}
                  spec:
                    containers:
                      - {name: app, image: "till:1", env: [{name: A, value: a}, {name: B, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}
                    volumes: [{name: data, configMap: {name: prices}}]
  - expect: deployment
    labels: "apps.openyurt.io/pool-name=north-${ID}"
    count: 1
  - patch: yurtappset/till
    body:
      spec:
        workload:
          workloadTweaks:
            - pools: ["north-${ID}"]
              tweaks:
                patches:
                  - {operation: remove, path: /spec/template/spec/containers/0/env/0}
                  - {operation: replace, path: /spec/template/spec/volumes/0, value: {name: data, emptyDir: {}}}
                  - {operation: replace, path: /spec/replicas, value: 0}
                  - {operation: add, path: /spec/strategy/type, value: Recreate}
                  - {operation: add, path: /spec/template/metadata/annotations/ring, value: early}
                  - {operation: add, path: /spec/template/spec/containers/0/args/-, value: --early}
  - expect: deployment
    labels: "apps.openyurt.io/pool-name=north-${ID}"
    count: 1
    match:
      spec:
        replicas: 0
        strategy: {$exactly: {type: Recreate}}
        template:
          metadata: {annotations: {ring: early}}
          spec: {containers: [{args: [--early], env: [{name: B, value: null}]}], volumes: [{$exactly: {name: data, emptyDir: {}}}]}
  - expect: deployment
    labels: "apps.openyurt.io/pool-name=south-${ID}"
    count: 1
    match: {spec: {replicas: 1}}
  - patch: yurtappset/till
    body: {spec: {workload: {workloadTweaks: null}}}
  - expect: deployment
    labels: "apps.openyurt.io/pool-name=north-${ID}"
    count: 1
    match:
      spec:
        replicas: 1
        strategy: {type: RollingUpdate}
        template:
          metadata: {annotations: null}
          spec: {containers: [{args: null, env: [{name: A}, {name: B}]}], volumes: [{emptyDir: null}]}
