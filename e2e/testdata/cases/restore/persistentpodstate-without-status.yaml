about: A backup that drops status and owner references brings the records back, and they steer restored pods and new ones.
upstream: unverified
steps:
  - node: a-${ID}
    labels: {pool: "${ID}", topology.kubernetes.io/zone: east}
  - create: &db
      apiVersion: apps/v1
      kind: StatefulSet
      metadata:
        name: db
        annotations:
          kruise.io/auto-generate-persistent-pod-state: "true"
          kruise.io/required-persistent-topology: topology.kubernetes.io/zone
      spec:
        replicas: 1
        serviceName: db
        selector: {matchLabels: {app: db}}
        template:
          metadata: {labels: {app: db}}
          spec:
            nodeSelector: {pool: "${ID}"}
            containers: [{name: main, image: "db:1"}]
  - expect: persistentpodstate/db
    match: {metadata: {annotations: {graft.dev/pod-states: {$not: null}}}}
    save: {ANNOTATIONS: metadata.annotations, SPEC: spec}
  - delete: statefulset/db
    apiVersion: apps/v1
  - {expect: persistentpodstate, count: 0}
  - {expect: pod, count: 0}
  # The recorded zone has no room, so no Ready pod can make the record again.
  - node: a-${ID}
    taints: [{key: maintenance, effect: NoSchedule}]
  - node: b-${ID}
    labels: {pool: "${ID}", topology.kubernetes.io/zone: west}
  - create:
      apiVersion: apps.kruise.io/v1beta1
      kind: PersistentPodState
      metadata: {name: db, annotations: "${ANNOTATIONS}"}
      spec: "${SPEC}"
  - admit:
      apiVersion: v1
      kind: Pod
      metadata: {name: db-0, labels: {app: db, statefulset.kubernetes.io/pod-name: db-0}}
      spec: {containers: [{name: main, image: "db:1"}]}
    match: {spec: {nodeSelector: {topology.kubernetes.io/zone: east}}}
  - create: *db
    save: {UID: metadata.uid}
  - expect: pod/db-0
    match: {spec: {nodeSelector: {topology.kubernetes.io/zone: east}}}
  - expect: persistentpodstate/db
    match:
      metadata: {ownerReferences: [{uid: "${UID}"}]}
      status: {workloadUID: "${UID}", podStates: {db-0: {nodeName: "a-${ID}"}}}
