about: "If pods get the set's label only after they are created, a replacement lacks the sidecar too, and is not evicted in turn."
steps:
  - node: "n-${ID}"
  - create:
      apiVersion: apps.kruise.io/v1beta1
      kind: SidecarSet
      metadata: {name: "log-${ID}"}
      spec:
        selector: {matchLabels: {case: "${ID}"}}
        containers: [{name: shipper, image: "shipper:1"}]
        updateStrategy: {podUpdatePolicy: InPlaceIfPossible}
  - create:
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: db}
      spec:
        selector: {matchLabels: {app: db}}
        template:
          metadata: {labels: {app: db}}
          spec: {nodeName: "n-${ID}", containers: [{name: app, image: "app:1"}]}
  - expect: pod/db-0
    match: {status: {conditions: {$has: [{type: Ready, status: "True"}]}}}
    save: {FIRST: metadata.uid}
  - patch: pod/db-0
    body: {metadata: {labels: {case: "${ID}"}}}
  - expect: pod/db-0
    match: {metadata: {uid: {$not: "${FIRST}"}}, status: {conditions: {$has: [{type: Ready, status: "True"}]}}}
    save: {SECOND: metadata.uid}
  - patch: pod/db-0
    body: {metadata: {labels: {case: "${ID}"}}}
  - expect: "sidecarset/log-${ID}"
    match: {status: {missingPods: 1, evictions: [{replacement: "${SECOND}", charged: null}]}}
  - expect: pod/db-0
    match: {metadata: {uid: "${SECOND}", deletionTimestamp: null}}
    stays: 3
  - graft: [explain, pod/db-0, -n, "${NS}"]
    match: {output: {$regex: '(?s)not\s+evicted\s+because\s+the\s+last\s+replacement'}}
