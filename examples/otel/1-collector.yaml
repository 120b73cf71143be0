# A Collector beside each pod that asks for one. It takes OTLP, and spans from Jaeger
# clients on the agent's ports, adds the pod's identity, and sends them on as OTLP.
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata:
  name: main
spec:
  mode: sidecar
  config:
    receivers:
      otlp:
        protocols: {grpc: {}, http: {}}
      jaeger:
        protocols: {thrift_compact: {}, thrift_binary: {}}
    processors:
      resource:
        attributes:
          - {action: insert, key: k8s.namespace.name, value: "${env:POD_NAMESPACE}"}
          - {action: insert, key: k8s.node.name, value: "${env:OTEL_RESOURCE_ATTRIBUTES_NODE_NAME}"}
          - {action: insert, key: k8s.pod.name, value: "${env:OTEL_RESOURCE_ATTRIBUTES_POD_NAME}"}
          - {action: insert, key: k8s.pod.uid, value: "${env:OTEL_RESOURCE_ATTRIBUTES_POD_UID}"}
    exporters:
      otlp_grpc:
        endpoint: jaeger-collector.observability.svc:4317
        tls: {insecure: true}
    extensions:
      health_check: {}
    service:
      extensions: [health_check]
      pipelines:
        traces: {receivers: [otlp, jaeger], processors: [resource], exporters: [otlp_grpc]}
  env:
    - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
  # The app starts once this probe has passed.
  startupProbe: {periodSeconds: 1, failureThreshold: 60}
  resources:
    requests: {cpu: 10m, memory: 64Mi}
    limits: {memory: 256Mi}
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
    allowPrivilegeEscalation: false
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
