about: A pre-pull fits beside the running pod under a quota and a LimitRange, and has the pull secrets of the ServiceAccount and of the sidecars.
upstream: unverified
steps:
  - {node: "a-${ID}", labels: {pool: "${ID}"}}
  - create: {apiVersion: v1, kind: ServiceAccount, metadata: {name: agent}, imagePullSecrets: [{name: registry}]}
  - create: {apiVersion: v1, kind: ResourceQuota, metadata: {name: tight}, spec: {hard: {requests.cpu: 900m, limits.memory: 1Gi}}}
  - expect: resourcequota/tight
    match: {status: {used: {requests.cpu: "0"}}}
  - create: {apiVersion: v1, kind: LimitRange, metadata: {name: floor}, spec: {limits: [{type: Pod, min: {cpu: 100m}}]}}
  - create:
      apiVersion: apps.kruise.io/v1beta1
      kind: SidecarSet
      metadata: {name: "log-${ID}"}
      spec:
        selector: {matchLabels: {case: "${ID}"}}
        imagePullSecrets: [{name: logs}]
        containers: [{name: shipper, image: "shipper:1", resources: {limits: {cpu: 100m, memory: 64Mi}}}]
  - create:
      apiVersion: apps/v1
      kind: DaemonSet
      metadata:
        name: agent
        annotations: {apps.openyurt.io/update-strategy: OTA}
      spec:
        updateStrategy: {type: OnDelete}
        selector: {matchLabels: {case: "${ID}"}}
        template:
          metadata: {labels: {case: "${ID}"}}
          spec:
            nodeSelector: {pool: "${ID}"}
            serviceAccountName: agent
            containers: [{name: main, image: "agent:1", resources: {limits: {cpu: 500m, memory: 600Mi}}}]
  - expect: pod
    where: {status: {conditions: {$has: [{type: Ready, status: "True"}]}}}
    count: 1
    save: {POD: metadata.name}
  - patch: daemonset/agent
    apiVersion: apps/v1
    type: json
    body: [{op: replace, path: /spec/template/spec/containers/0/image, value: "agent:2"}]
  - expect: controllerrevision
    where: {revision: 2}
    save: {HASH: [metadata, labels, controller-revision-hash]}
  - expect: pod/${POD}
    match: {status: {conditions: {$has: [{type: PodNeedUpgrade, status: "True"}]}}}
  - patch: pod/${POD}
    subresource: status
    type: strategic
    body: {status: {conditions: [{type: PodImageReady, status: "False", message: "controllerrevision: ${HASH}"}]}}
  - expect: pod/${POD}
    match: {status: {conditions: {$has: [{type: PodImageReady, status: "True"}]}}}
  - expect: pod
    labels: job-name
    match: {spec: {imagePullSecrets: [{name: registry}, {name: logs}], containers: [{image: "agent:2"}, {image: "shipper:1"}]}}
