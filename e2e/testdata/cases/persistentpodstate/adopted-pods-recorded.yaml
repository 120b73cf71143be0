about: Pods that a new StatefulSet adopts after an orphaning delete keep their records.
upstream: unverified
steps:
  - node: a-${ID}
    labels: {pool: "${ID}", topology.kubernetes.io/zone: east}
  - create:
      apiVersion: apps.kruise.io/v1beta1
      kind: PersistentPodState
      metadata: {name: db-state}
      spec:
        targetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}
        requiredPersistentTopology: {keys: [topology.kubernetes.io/zone]}
  - create:
      apiVersion: apps/v1
      kind: StatefulSet
      metadata:
        name: db
      spec:
        replicas: 1
        serviceName: db
        selector: {matchLabels: {app: db}}
        template:
          metadata: {labels: {app: db}}
          spec:
            nodeSelector: {pool: "${ID}"}
            containers: [{name: main, image: "db:1"}]
  - expect: persistentpodstate/db-state
    match: {status: {podStates: {db-0: {nodeName: "a-${ID}"}}}}
  - expect: pod/db-0
    save: {POD: metadata.uid}
  - kubectl: [delete, statefulset.apps/db, --cascade=orphan]
  - expect: persistentpodstate/db-state
    match: {status: {conditions: [{reason: WorkloadNotFound}], podStates: {db-0: {nodeName: "a-${ID}"}}}}
  - create:
      apiVersion: apps/v1
      kind: StatefulSet
      metadata:
        name: db
      spec:
        replicas: 1
        serviceName: db
        selector: {matchLabels: {app: db}}
        template:
          metadata: {labels: {app: db}}
          spec:
            nodeSelector: {pool: "${ID}"}
            containers: [{name: main, image: "db:1"}]
    save: {UID: metadata.uid}
  - expect: persistentpodstate/db-state
    match: {status: {workloadUID: "${UID}", podStates: {db-0: {nodeName: "a-${ID}"}}}}
  - expect: pod/db-0
    match: {metadata: {uid: "${POD}"}}
