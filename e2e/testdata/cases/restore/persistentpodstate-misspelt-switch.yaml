about: A switch that says "True" is reported, and deletes neither the generated object nor its records.
upstream: unverified
steps:
  - node: a-${ID}
    labels: {pool: "${ID}", topology.kubernetes.io/zone: east}
  - create:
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
    match: {status: {podStates: {db-0: {nodeName: "a-${ID}"}}}}
    save: {UID: metadata.uid}
  - patch: statefulset/db
    apiVersion: apps/v1
    body: {metadata: {annotations: {kruise.io/auto-generate-persistent-pod-state: "True"}}}
  - expect: event
    apiVersion: v1
    where: {reason: InvalidAnnotation, message: {$regex: '"True"'}}
  - expect: persistentpodstate/db
    match: {metadata: {uid: "${UID}"}, status: {podStates: {db-0: {nodeName: "a-${ID}"}}}}
