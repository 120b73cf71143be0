# With these values the chart installs what `kubectl apply -f deploy/` does.

image:
  repository: graft
  tag: dev
  # A digest, such as sha256:1f0e..., wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
# For example [{name: registry-login}].
imagePullSecrets: []

replicas: 2

# A feature that is off has no rights, watches or webhooks. Turn `crds` off where
# another system, such as OpenKruise or OpenYurt, owns the feature's CRDs.
features:
  sidecarset: {enabled: true, crds: true}
  persistentpodstate: {enabled: true, crds: true}
  pools: {enabled: true, crds: true}
  daemonset: {enabled: true}
  tracing: {enabled: true, crds: true}
  otel: {enabled: true, crds: true}

# GOMEMLIMIT is set to 70% of the memory limit.
resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 256Mi}

nodeSelector: {kubernetes.io/os: linux}
tolerations: []
affinity: {}
# These replace the default, which spreads the replicas over nodes.
topologySpreadConstraints: []
# With no name, the chart creates the PriorityClass "graft" and uses it.
priorityClassName: ""

# For clusters whose API server cannot reach pod addresses. Each replica then
# needs a node of its own, on which these ports are free.
hostNetwork: false
ports: {https: 8443, ops: 8080}

log:
  # debug, info, warn or error
  level: info
  # text or json
  format: text

# While Graft is down, let pods start without their sidecars. By default they are refused.
failOpen: false

certManager:
  # Have cert-manager issue the serving certificate. By default Graft issues its own.
  enabled: false
  # Your own issuer, such as {kind: ClusterIssuer, name: internal}. With none, the chart makes one.
  issuerRef: {}

monitoring:
  # A PodMonitor and the alerts. They need the Prometheus Operator.
  enabled: false
  # Labels by which your Prometheus selects those two.
  labels: {}
  # A ConfigMap with the dashboard, labelled for Grafana's sidecar.
  dashboard: false
