about: The verbs that write and read, and a pod from its start to its removal.
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: "1"}}
    save: {UID: metadata.uid}
  - patch: configmap/settings
    type: json
    body: [{op: replace, path: /data/a, value: "2"}]
    match: {metadata: {uid: "${UID}"}}
  - kubectl: [get, configmap, settings, -o, "jsonpath={.data.a}"]
    match: {output: "2"}
  - graft: [version]
    match: {output: {$regex: '\S'}}
  - graft: [no-such-command]
    denied: no-such-command
  - admit: {apiVersion: v1, kind: ConfigMap, metadata: {name: dry}, extra: 1}
    warns: unknown field
  - expect: configmap/dry
    count: 0
  - create: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
    denied: already exists

  - node: "n-${ID}"
    labels: {zone: a}
  - create:
      apiVersion: v1
      kind: Pod
      metadata: {name: web, labels: {app: web}}
      spec:
        nodeSelector: {zone: a}
        readinessGates: [{conditionType: Gate}]
        initContainers: [{name: setup, image: "setup:1"}]
        containers: [{name: app, image: "app:1"}]
  - expect: pod/web
    timeout: 90
    match:
      status:
        phase: Running
        conditions: {$has: [{type: ContainersReady, status: "True"}, {type: Ready, status: "False"}]}
        initContainerStatuses: [{state: {terminated: {exitCode: 0}}}]
    save: {IMAGE: status.containerStatuses.0.imageID}
  - patch: pod/web
    subresource: status
    type: strategic
    body: {status: {conditions: [{type: Gate, status: "True"}]}}
  - expect: pod
    labels: app in (web)
    match: {status: {conditions: {$has: [{type: Ready, status: "True"}]}}}
  - kubectl: [set, image, pod/web, "app=broken:2"]
  - expect: pod/web
    match: {status: {containerStatuses: [{ready: false, restartCount: 1, imageID: {$not: "${IMAGE}"}}]}}
  - kubectl: [set, image, pod/web, "app=app:3"]
  - expect: pod/web
    match: {status: {conditions: {$has: [{type: Ready, status: "True"}]}}}

  - node: "n-${ID}"
    ready: false
  - expect: pod/web
    match: {status: {conditions: {$has: [{type: Ready, status: "False"}]}}}
  - delete: pod
    labels: app=web
  - expect: pod/web
    stays: 1
  - node: "n-${ID}"
  - expect: pod
    count: 0
