# For each alert, series that fire it and series that come close and do not, in
# promtool's notation with a sample a minute. They are judged at 70 minutes.
# Zeros are written 0+0x70, because YAML reads the short form as hexadecimal.
GraftDown:
  firing: {'up{job="graft", pod="a"}': 0+0x70, 'up{job="other"}': 1x70}
  quiet: {'up{job="graft", pod="a"}': 0+0x70, 'up{job="graft", pod="b"}': 1x70}
  labels: {severity: critical}
  summary: No replica of Graft can be scraped.

GraftUnreachable:
  firing: {'graft_webhook_reachable{job="graft", pod="a"}': 0+0x70}
  quiet: {'graft_webhook_reachable{job="graft", pod="a"}': 1x68 0 0}
  labels: {severity: critical}
  summary: The API server cannot reach Graft.

GraftAdmissionErrors:
  firing:
    graft_admissions_total{job="graft", kind="Pod", outcome="error"}: 0+5x70
    graft_admissions_total{job="graft", kind="Pod", outcome="patched"}: 0+95x70
  quiet:
    graft_admissions_total{job="graft", kind="Pod", outcome="error"}: 0+1x70
    graft_admissions_total{job="graft", kind="Pod", outcome="denied"}: 0+200x70
    graft_admissions_total{job="graft", kind="SidecarSet", outcome="error"}: 3x70
  labels: {severity: critical, kind: Pod}
  summary: Graft fails on 5% of Pod admissions.

GraftSlowAdmissions:
  firing:
    graft_admission_duration_seconds_bucket{job="graft", kind="Pod", le="0.1"}: 0+98x70
    graft_admission_duration_seconds_bucket{job="graft", kind="Pod", le="0.25"}: 0+100x70
    graft_admission_duration_seconds_bucket{job="graft", kind="Pod", le="+Inf"}: 0+100x70
  quiet:
    graft_admission_duration_seconds_bucket{job="graft", kind="Pod", le="0.1"}: 0+995x70
    graft_admission_duration_seconds_bucket{job="graft", kind="Pod", le="0.25"}: 0+1000x70
    graft_admission_duration_seconds_bucket{job="graft", kind="Pod", le="+Inf"}: 0+1000x70
    graft_admission_duration_seconds_bucket{job="graft", kind="YurtAppSet", le="0.25"}: 0+0x70
    graft_admission_duration_seconds_bucket{job="graft", kind="YurtAppSet", le="+Inf"}: 0+1x70
  labels: {severity: warning, kind: Pod}
  summary: Over 1% of Pod admissions take more than 100 ms.

GraftCacheStale:
  firing:
    graft_cache_age_seconds{job="graft", pod="a", resource="namespaces"}: 0+0x60 60+60x9
    graft_cache_age_seconds{job="graft", pod="b", resource="namespaces"}: 2x70
  quiet: {'graft_cache_age_seconds{job="graft", pod="a", resource="namespaces"}': 0+0x67 60 120 180}
  labels: {severity: warning, pod: a}
  summary: Replica a admits by rules that may be out of date.

GraftCacheNotSynced:
  firing: {'graft_cache_synced{job="graft", pod="a", resource="pods"}': 0+0x70}
  quiet: {'graft_cache_synced{job="graft", pod="a", resource="pods"}': 1x68 0 0}
  labels: {severity: warning, pod: a, resource: pods}
  summary: Replica a has not been able to list pods.

GraftCertificateExpiring:
  firing: {'graft_certificate_expiry_timestamp_seconds{job="graft", pod="a"}': 518400x70} # 6 days
  quiet:
    graft_certificate_expiry_timestamp_seconds{job="graft", pod="a"}: 691200x70 # 8 days
    graft_certificate_expiry_timestamp_seconds{job="graft", pod="starting"}: 0+0x70
  labels: {severity: warning, pod: a}
  summary: The certificate of replica a expires within a week.

GraftAuthorityExpiring:
  firing: {'graft_ca_expiry_timestamp_seconds{job="graft", pod="a"}': 2505600x70} # 29 days
  quiet:
    graft_ca_expiry_timestamp_seconds{job="graft", pod="a"}: 2678400x70 # 31 days
    graft_ca_expiry_timestamp_seconds{job="graft", pod="starting"}: 0+0x70
  labels: {severity: warning}
  summary: Graft's certificate authority expires within 30 days.

GraftNoLeader:
  firing: {'graft_leader{job="graft", pod="a"}': 1x60 0+0x9, 'graft_leader{job="graft", pod="b"}': 0+0x70}
  quiet: {'graft_leader{job="graft", pod="a"}': 1x60 0+0x9, 'graft_leader{job="graft", pod="b"}': 0+0x61 1x8}
  labels: {severity: critical}
  summary: No replica of Graft leads.

GraftUpstreamWebhook:
  firing:
    graft_upstream_webhooks{job="graft", pod="a", upstream="OpenKruise"}: 3x70
    graft_upstream_webhooks{job="graft", pod="b", upstream="OpenKruise"}: 3x70
    graft_upstream_webhooks{job="graft", pod="a", upstream="OpenYurt"}: 0+0x70
  quiet: {'graft_upstream_webhooks{job="graft", pod="a", upstream="OpenKruise"}': 0+0x68 3 3} # in mid-switch
  labels: {severity: warning, upstream: OpenKruise}
  summary: A webhook of OpenKruise still acts on the same objects as Graft.

GraftFailingOpen:
  firing: {'graft_webhooks_switched_open{job="graft"}': 4x70}
  quiet: {'graft_webhooks_switched_open{job="graft"}': 0+0x30 4x39}
  labels: {severity: warning}
  summary: Graft's webhooks are still switched to fail open.

GraftSidecarRolloutStalled:
  firing: # across a change of leader
    graft_sidecarset_rollout_stalled{job="graft", pod="a", sidecarset="mesh"}: 1x65 stale
    graft_sidecarset_rollout_stalled{job="graft", pod="b", sidecarset="mesh"}: _x66 1x4
  quiet: {'graft_sidecarset_rollout_stalled{job="graft", pod="a", sidecarset="mesh"}': 0+0x65 1x4}
  labels: {severity: warning, sidecarset: mesh}
  summary: The rollout of SidecarSet mesh has stalled.

GraftDaemonSetRolloutStalled:
  firing: {'graft_daemonset_rollout_stalled{job="graft", namespace="edge", daemonset="agent"}': 1x70}
  quiet: {'graft_daemonset_rollout_stalled{job="graft", namespace="edge", daemonset="agent"}': 1x60 0+0x9}
  labels: {severity: warning, namespace: edge, daemonset: agent}
  summary: The rollout of DaemonSet edge/agent has stalled.

GraftSidecarPodsHeld:
  firing: {'graft_sidecarset_held_pods{job="graft", sidecarset="mesh", reason="disruption_budget"}': 2x70}
  quiet: {'graft_sidecarset_held_pods{job="graft", sidecarset="mesh", reason="node"}': 2x70}
  labels: {severity: warning, sidecarset: mesh, reason: disruption_budget}
  summary: "SidecarSet mesh cannot upgrade 2 pods: disruption_budget."

GraftPodsNeedRecreation:
  firing: {'graft_sidecarset_pods{job="graft", sidecarset="mesh", state="to_recreate"}': 3x70}
  quiet: {'graft_sidecarset_pods{job="graft", sidecarset="mesh", state="to_recreate"}': 0+0x20 3x49} # for under an hour
  labels: {severity: warning, sidecarset: mesh}
  summary: 3 pods must be recreated to get the latest revision of SidecarSet mesh.

GraftPodsLackSidecar:
  firing: {'graft_sidecarset_missing_pods{job="graft", sidecarset="mesh"}': 3x70}
  quiet: {'graft_sidecarset_missing_pods{job="graft", sidecarset="mesh"}': 0+0x50 3x19} # a new set
  labels: {severity: warning, sidecarset: mesh}
  summary: SidecarSet mesh selects 3 pods that lack its sidecars.

GraftWorkloadsLackTracing:
  firing: {'graft_tracing_workloads{job="graft", state="missing"}': 2x70}
  quiet:
    graft_tracing_workloads{job="graft", state="missing"}: 0+0x70
    graft_tracing_workloads{job="graft", state="injected"}: 9x70
  labels: {severity: warning}
  summary: 2 workloads ask for a tracing sidecar and have none of Graft's.

GraftPodsLackCollector:
  firing: {'graft_otel_pods{job="graft", namespace="shop", name="main", state="missing"}': 2x70}
  quiet:
    graft_otel_pods{job="graft", namespace="shop", name="main", state="missing"}: 0+0x70
    graft_otel_pods{job="graft", namespace="shop", name="main", state="outdated"}: 9x70
    graft_otel_unserved_pods{job="graft", namespace="shop"}: 0+0x50 3x19 # a new workload
  labels: {severity: warning, namespace: shop}
  summary: 2 pods ask for an OpenTelemetry Collector and have none.

GraftPoolWorkloadsFailing:
  firing: {'graft_pool_workloads{job="graft", kind="YurtAppSet", namespace="shops", name="till", state="failed"}': 2x70}
  quiet:
    graft_pool_workloads{job="graft", kind="YurtAppSet", namespace="shops", name="till", state="failed"}: 0+0x70
    graft_pool_workloads{job="graft", kind="YurtAppSet", namespace="shops", name="till", state="wanted"}: 2x70
  labels: {severity: warning, kind: YurtAppSet, namespace: shops, name: till}
  summary: YurtAppSet shops/till cannot write the workloads of 2 pools.

GraftPodStateUnusable:
  firing: {'graft_podstate_objects{job="graft", reason="Duplicate"}': 2x70}
  quiet: {'graft_podstate_objects{job="graft", reason="Recording"}': 2x70}
  labels: {severity: warning, reason: Duplicate}
  summary: "2 PersistentPodStates are not keeping their records: Duplicate."
