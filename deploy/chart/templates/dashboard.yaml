{{- if .Values.monitoring.dashboard }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: graft-dashboard
  namespace: {{ quote .Release.Namespace }}
  labels:
    app.kubernetes.io/name: graft
    grafana_dashboard: "1"
data:
  graft.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
