{{/* graft.omitted prints a reason if the chart leaves .object out. */}}
{{- define "graft.omitted" }}
  {{- $kind := .object.kind }}
  {{- if eq $kind "Namespace" }}
    Helm creates the release's namespace.
  {{- else if and (eq $kind "PriorityClass") .values.priorityClassName }}
    The user has a class.
  {{- else if and .values.certManager.issuerRef (has $kind (list "Issuer" "Certificate")) (ne .object.metadata.name "graft-tls") }}
    The user has an issuer.
  {{- end }}
{{- end }}

{{/* graft.configure applies the values to .object, in place. */}}
{{- define "graft.configure" }}
  {{- $object := .object }}
  {{- if eq $object.kind "Deployment" }}
    {{- include "graft.deployment" . }}
  {{- else if eq $object.kind "CustomResourceDefinition" }}
    {{- /* Deleting a CRD deletes every object of its kind. */}}
    {{- include "graft.keep" $object }}
    {{- /* "webhook: null" is for kubectl's three-way merge, and conflicts under server-side apply. */}}
    {{- $_ := unset (default dict $object.spec.conversion) "webhook" }}
  {{- else if and .values.failOpen (dig "metadata" "labels" "graft.dev/fail-closed" "" $object) }}
    {{- range $object.webhooks }}
      {{- $_ := set . "failurePolicy" "Ignore" }}
    {{- end }}
  {{- else if and (eq $object.kind "Certificate") .values.certManager.issuerRef }}
    {{- $_ := set $object.spec "issuerRef" .values.certManager.issuerRef }}
  {{- else if has $object.kind (list "PodMonitor" "PrometheusRule") }}
    {{- $_ := merge $object.metadata.labels (default dict .values.monitoring.labels) }}
  {{- end }}
{{- end }}

{{/* graft.keep makes `helm uninstall` leave an object in the cluster. */}}
{{- define "graft.keep" }}
  {{- $_ := merge .metadata (dict "annotations" (dict "helm.sh/resource-policy" "keep")) }}
{{- end }}
