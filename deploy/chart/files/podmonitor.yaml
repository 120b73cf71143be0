# Needs the Prometheus Operator. See docs/monitoring.md.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: graft
  namespace: graft-system
  labels:
    app.kubernetes.io/name: graft
spec:
  # The alerts and the dashboard select job="graft".
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: graft
  podMetricsEndpoints:
    - port: ops
      path: /metrics
      interval: 30s
      # Where a metric has a namespace, it is its object's and not Graft's.
      honorLabels: true
