about: "A new set may pin its own version; a relabel that orphans the pin is refused; a pinned revision that is deleted is put back."
upstream: unverified
steps:
  - create:
      apiVersion: apps.kruise.io/v1beta1
      kind: SidecarSet
      metadata: {name: "log-${ID}"}
      spec:
        selector: {matchLabels: {case: "${ID}"}}
        customVersion: r1
        injectionStrategy: {revision: {customVersion: r1}}
        containers: [{name: shipper, image: "shipper:1"}]
    match: {spec: {injectionStrategy: {revision: {policy: null}}}}
  - expect: "sidecarset/log-${ID}"
    match: {status: {observedGeneration: 1}}
    save: {OLD: status.latestRevision}
  - patch: "sidecarset/log-${ID}"
    body: {spec: {customVersion: r2}}
    denied: "spec.customVersion.*relabel"
  - patch: "sidecarset/log-${ID}"
    body: {spec: {customVersion: r2, containers: [{name: shipper, image: "shipper:2"}]}}
  - expect: "sidecarset/log-${ID}"
    match: {status: {observedGeneration: 2}}
  - admit: &pod {apiVersion: v1, kind: Pod, metadata: {name: web, labels: {case: "${ID}"}}, spec: {containers: [{name: app, image: "app:1"}]}}
    match: {spec: {containers: [{image: "shipper:1"}, {name: app}]}}
  - delete: "controllerrevision/${OLD}"
    namespace: "${SYSTEM}"
  - admit: *pod
    match: {spec: {containers: [{image: "shipper:1"}, {name: app}]}}
  - expect: "controllerrevision/${OLD}"
    namespace: "${SYSTEM}"
    match: {revision: 1, metadata: {ownerReferences: [{name: "log-${ID}"}]}, data: {spec: {containers: [{image: "shipper:1"}]}}}
  - expect: event
    namespace: default
    where: {reason: PinRestored, type: Warning, involvedObject: {name: "log-${ID}"}}
    count: 1
  # A set that comes before its revision refuses the pods that the pin holds.
  - create:
      apiVersion: apps.kruise.io/v1beta1
      kind: SidecarSet
      metadata: {name: "early-${ID}"}
      spec:
        selector: {matchLabels: {early: "${ID}"}}
        injectionStrategy: {revision: {revisionName: late}}
        containers: [{name: proxy, image: "proxy:2"}]
    warns: "late.*not there yet"
  - admit: {apiVersion: v1, kind: Pod, metadata: {name: web, labels: {early: "${ID}"}}, spec: {containers: [{name: app, image: "app:1"}]}}
    denied: "early-${ID}.*late.*restore it"
  - expect: event
    namespace: default
    where: {reason: PinLost, type: Warning, involvedObject: {name: "early-${ID}"}}
    count: 1
