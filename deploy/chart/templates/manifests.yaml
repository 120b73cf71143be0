{{- /*
The chart has no manifests of its own. It reads those of deploy/, which `make chart`
copies to files/, and applies the values to each object. Helm does not take them
for templates, so the {{nodepool-name}} in a CRD's description stays text.
*/}}
{{- $paths := list }}
{{- range $path, $_ := .Files.Glob "files/0*.yaml" }}
  {{- $paths = append $paths $path }}
{{- end }}
{{- range $name, $feature := .Values.features }}
  {{- if and $feature.enabled $feature.crds }}
    {{- $paths = append $paths (printf "files/10-%s-crds.yaml" $name) }}
  {{- end }}
  {{- if $feature.enabled }}
    {{- $paths = append $paths (printf "files/20-%s.yaml" $name) }}
  {{- end }}
{{- end }}
{{- if .Values.certManager.enabled }}
  {{- $paths = append $paths "files/certificates.yaml" }}
{{- end }}
{{- if .Values.monitoring.enabled }}
  {{- $paths = concat $paths (list "files/podmonitor.yaml" "files/alerts.yaml") }}
{{- end }}

{{- range $paths }}
  {{- range regexSplit "(?m)^---\\s*$" ($.Files.Get .) -1 }}
    {{- /* The namespace is replaced in JSON, where a name such as 123 stays a string. */}}
    {{- $object := fromYaml . | toJson | replace "graft-system" $.Release.Namespace | fromJson }}
    {{- $args := dict "object" $object "values" $.Values "files" $.Files }}
    {{- if and $object (not (include "graft.omitted" $args)) }}
      {{- $_ := include "graft.configure" $args }}
---
{{ toYaml $object }}
    {{- end }}
  {{- end }}
{{- end }}
