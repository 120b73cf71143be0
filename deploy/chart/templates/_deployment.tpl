{{/* graft.deployment applies the values to Graft's Deployment, in place. */}}
{{- define "graft.deployment" }}
  {{- $values := .values }}
  {{- $spec := .object.spec }}
  {{- $pod := $spec.template.spec }}
  {{- $container := first $pod.containers }}
  {{- $_ := set $spec "replicas" $values.replicas }}

  {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "priorityClassName" }}
    {{- with get $values $key }}
      {{- $_ := set $pod $key . }}
    {{- end }}
  {{- end }}

  {{- with $values.image }}
    {{- $_ := set $container "image" (printf "%s:%s" .repository .tag) }}
    {{- if .digest }}
      {{- $_ := set $container "image" (printf "%s@%s" .repository .digest) }}
    {{- end }}
    {{- $_ := set $container "imagePullPolicy" .pullPolicy }}
  {{- end }}

  {{- $_ := set $container "resources" (default dict $values.resources) }}
  {{- range $container.env }}
    {{- if eq .name "GOMEMLIMIT" }}
      {{- $_ := set . "value" (include "graft.goMemLimit" (dig "limits" "memory" "" $container.resources)) }}
    {{- end }}
  {{- end }}

  {{- if $values.hostNetwork }}
    {{- $_ := set $pod "hostNetwork" true }}
    {{- /* A new replica cannot share a node with an old one, and there may be no spare node. */}}
    {{- if gt (int $values.replicas) 1 }}
      {{- $_ := set $spec.strategy.rollingUpdate "maxUnavailable" 1 }}
    {{- end }}
  {{- end }}
  {{- if eq (int $values.ports.https) (int $values.ports.ops) }}
    {{- fail "ports.https and ports.ops must differ" }}
  {{- end }}
  {{- range $container.ports }}
    {{- $_ := set . "containerPort" (get $values.ports .name) }}
  {{- end }}

  {{- $args := list
      (printf "--listen=:%d" (int $values.ports.https))
      (printf "--ops-listen=:%d" (int $values.ports.ops))
      (print "--log-level=" $values.log.level)
      (print "--log-format=" $values.log.format) }}
  {{- $args = without $args "--listen=:8443" "--ops-listen=:8080" "--log-level=info" "--log-format=text" }}
  {{- if $values.certManager.enabled }}
    {{- $patch := (.files.Get "files/deployment.patch" | fromYaml).spec.template.spec }}
    {{- $args = concat $args (first $patch.containers).args }}
    {{- $_ := set $container "volumeMounts" (concat $container.volumeMounts (first $patch.containers).volumeMounts) }}
    {{- $_ := set $pod "volumes" (concat $pod.volumes $patch.volumes) }}
  {{- end }}
  {{- if $args }}
    {{- $_ := set $container "args" $args }}
  {{- end }}
{{- end }}

{{/* graft.goMemLimit prints 45/64 of a memory limit, so 180MiB for 256Mi, or "off" for no limit. */}}
{{- define "graft.goMemLimit" }}
  {{- if . }}
    {{- $mebibytes := get (dict "Mi" 1 "Gi" 1024 "M" 0.9537 "G" 953.7) (regexFind "[A-Za-z]+" .) }}
    {{- printf "%dMiB" (div (mulf (regexFind "[0-9.]+" .) $mebibytes 45) 64) }}
  {{- else }}
    {{- print "off" }}
  {{- end }}
{{- end }}
