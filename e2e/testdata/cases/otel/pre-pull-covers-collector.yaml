about: A pre-pull fetches the image of the collector that the replacement pod will get, and gets no collector itself.
steps:
  - {node: "a-${ID}", labels: {pool: "${ID}"}}
  - create:
      apiVersion: apps/v1
      kind: DaemonSet
      metadata:
        name: agent
        annotations: {apps.openyurt.io/update-strategy: OTA}
      spec:
        updateStrategy: {type: OnDelete}
        selector: {matchLabels: {app: agent}}
        template:
          metadata: {labels: {app: agent}}
          spec:
            nodeSelector: {pool: "${ID}"}
            containers: [{name: main, image: "agent:1"}]
  - expect: pod
    count: 1
  - create:
      apiVersion: opentelemetry.io/v1beta1
      kind: OpenTelemetryCollector
      metadata: {name: main}
      spec:
        mode: sidecar
        image: "collector:1"
        config:
          receivers: {otlp: {protocols: {grpc: {}}}}
          exporters: {debug: {}}
          service: {pipelines: {traces: {receivers: [otlp], exporters: [debug]}}}
  - patch: namespace/${NS}
    body: {metadata: {annotations: {sidecar.opentelemetry.io/inject: "true"}}}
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
  - expect: pod
    labels: job-name
    match: {spec: {initContainers: null, containers: {$has: [{image: "agent:2"}, {image: "collector:1"}]}}}
