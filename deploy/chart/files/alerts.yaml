# Needs the Prometheus Operator. Without it, the spec is a rule file as it stands.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: graft
  namespace: graft-system
  labels:
    app.kubernetes.io/name: graft
spec:
  groups:
    - name: graft-server
      rules:
        - alert: GraftDown
          expr: absent(up{job="graft"} == 1)
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: No replica of Graft can be scraped.
            description: While Graft is down, pods that a rule selects are refused. Run `kubectl -n graft-system describe pods`.

        - alert: GraftUnreachable
          expr: max(graft_webhook_reachable{job="graft"}) == 0
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: The API server cannot reach Graft.
            description: Graft is running, but pods that a rule selects are refused and workloads miss their changes. Check firewalls and NetworkPolicies for its HTTPS port.

        - alert: GraftAdmissionErrors
          expr: |
            sum by (kind) (rate(graft_admissions_total{job="graft", outcome="error"}[5m]))
              / sum by (kind) (rate(graft_admissions_total{job="graft"}[5m])) > 0.01
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: Graft fails on {{ $value | humanizePercentage }} of {{ $labels.kind }} admissions.
            description: These are Graft's own faults, not refusals. Its log gives the cause of each.

        # Graft's own kinds are left out: checking one may wait for the API server, and delays no pod.
        - alert: GraftSlowAdmissions
          expr: |
            histogram_quantile(0.99, sum by (kind, le) (
              rate(graft_admission_duration_seconds_bucket{job="graft", kind=~"Pod|Deployment|StatefulSet|DaemonSet"}[5m])
            )) > 0.1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Over 1% of {{ $labels.kind }} admissions take more than 100 ms.
            description: Look for a starved CPU, memory near its limit, or a cache that lags.

        - alert: GraftCacheStale
          expr: max by (pod) (graft_cache_age_seconds{job="graft"}) > 120
          for: 2m
          labels: {severity: warning}
          annotations:
            summary: Replica {{ $labels.pod }} admits by rules that may be out of date.
            description: It has lost a watch or the API server. Its log names the resource and the error.

        - alert: GraftCacheNotSynced
          expr: min by (pod, resource) (graft_cache_synced{job="graft"}) == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: Replica {{ $labels.pod }} has not been able to list {{ $labels.resource }}.
            description: The features that need them are waiting. Check the feature's ClusterRole, and the CRD's conversion.

        - alert: GraftCertificateExpiring
          expr: min by (pod) (graft_certificate_expiry_timestamp_seconds{job="graft"} > 0) - time() < 7 * 86400
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: The certificate of replica {{ $labels.pod }} expires within a week.
            description: After that the API server cannot call it. Renew a certificate that you supply; for Graft's own, read its log.

        - alert: GraftAuthorityExpiring
          expr: min(graft_ca_expiry_timestamp_seconds{job="graft"} > 0) - time() < 30 * 86400
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Graft's certificate authority expires within 30 days.
            description: It should have been rotated long ago. Check that Graft may write the Secret graft-ca.

        - alert: GraftNoLeader
          expr: max(graft_leader{job="graft"}) == 0
          for: 3m
          labels: {severity: critical}
          annotations:
            summary: No replica of Graft leads.
            description: Pods are admitted, but rollouts, pool workloads and status stand still. Run `kubectl -n graft-system describe lease graft`.

        - alert: GraftUpstreamWebhook
          expr: max by (upstream) (graft_upstream_webhooks{job="graft"}) > 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: A webhook of {{ $labels.upstream }} still acts on the same objects as Graft.
            description: The two may undo each other's work. `kubectl get events -A --field-selector reason=UpstreamWebhook` names it.

        - alert: GraftFailingOpen
          expr: max(graft_webhooks_switched_open{job="graft"}) > 0
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: Graft's webhooks are still switched to fail open.
            description: In an outage, pods would start without their sidecars. Set failurePolicy back to Fail.

    # The leader reports these. Dropping its name keeps an alert the same across a change of leader.
    - name: graft-objects
      rules:
        - alert: GraftSidecarRolloutStalled
          expr: max by (sidecarset) (graft_sidecarset_rollout_stalled{job="graft"}) == 1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: The rollout of SidecarSet {{ $labels.sidecarset }} has stalled.
            description: The set's Stalled condition names the pod or the refused write.

        - alert: GraftSidecarPodsHeld
          expr: max by (sidecarset, reason) (graft_sidecarset_held_pods{job="graft", reason=~"disruption_budget|refusal"}) > 0
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: "SidecarSet {{ $labels.sidecarset }} cannot upgrade {{ $value }} pods: {{ $labels.reason }}."
            description: The set's Ready condition names a pod and what holds it. `graft status` on the set lists them all.

        - alert: GraftPodsNeedRecreation
          expr: max by (sidecarset) (graft_sidecarset_pods{job="graft", state="to_recreate"}) > 0
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: "{{ $value }} pods must be recreated to get the latest revision of SidecarSet {{ $labels.sidecarset }}."
            description: Restart their workloads, or set the set's updateStrategy.podUpdatePolicy to InPlaceIfPossible.

        - alert: GraftDaemonSetRolloutStalled
          expr: max by (namespace, daemonset) (graft_daemonset_rollout_stalled{job="graft"}) == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: The rollout of DaemonSet {{ $labels.namespace }}/{{ $labels.daemonset }} has stalled.
            description: Run `graft explain` on it to see which nodes it waits for.

        - alert: GraftPodsLackSidecar
          expr: max by (sidecarset) (graft_sidecarset_missing_pods{job="graft"}) > 0
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: SidecarSet {{ $labels.sidecarset }} selects {{ $value }} pods that lack its sidecars.
            description: They are older than the set, were relabelled, or started while Graft failed open. Only a new pod can get a sidecar.

        - alert: GraftWorkloadsLackTracing
          expr: max(graft_tracing_workloads{job="graft", state="missing"}) > 0
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value }} workloads ask for a tracing sidecar and have none of Graft's."
            description: Their Events, or `graft explain`, say why. Often the Jaeger instance is missing or ambiguous.

        - alert: GraftPodsLackCollector
          expr: max by (namespace) (graft_otel_pods{job="graft", state="missing"} or graft_otel_unserved_pods{job="graft"}) > 0
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value }} pods ask for an OpenTelemetry Collector and have none."
            description: >-
              They choose an instance in this namespace, and are older than it or cannot hold its collector. Or they are in
              this namespace, and their annotation leads to no valid instance. `graft explain` on a pod says which.

        - alert: GraftPoolWorkloadsFailing
          expr: max by (kind, namespace, name) (graft_pool_workloads{job="graft", state="failed"}) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} cannot write the workloads of {{ $value }} pools."
            description: Those workloads stay as they were. Its conditions and Events give the cause.

        - alert: GraftPodStateUnusable
          expr: max by (reason) (graft_podstate_objects{job="graft", reason=~"Duplicate|Unreadable|KindUnavailable|UnsupportedKind|TooLarge|WriteFailed"}) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value }} PersistentPodStates are not keeping their records: {{ $labels.reason }}."
            description: Their pods may not return to their places. Run `kubectl get persistentpodstates -A`.
