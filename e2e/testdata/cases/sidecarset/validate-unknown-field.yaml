about: "A misspelt container field is refused. Any other unknown one draws a warning, stays in the set, and moves no hash."
upstream: unverified
steps:
  - admit:
      apiVersion: apps.kruise.io/v1beta1
      kind: SidecarSet
      metadata: {name: "log-${ID}"}
      spec:
        selector: {matchLabels: {case: "${ID}"}}
        containers: [{name: shipper, image: "shipper:1", volumeMounts: [{name: data, mountPath: /data, readonly: true}]}]
    denied: 'volumeMounts\[0\].readonly.*did you mean .*(?-i:readOnly)'
  - create:
      apiVersion: apps.kruise.io/v1beta1
      kind: SidecarSet
      metadata: {name: "log-${ID}"}
      spec: {selector: {matchLabels: {case: "${ID}"}}, containers: [{name: shipper, image: "shipper:1", launch: [run]}]}
    warns: 'spec.containers\[0\].launch: unknown field'
    match:
      spec: {containers: [{launch: [run]}]}
      metadata: {annotations: {kruise.io/sidecarset-hash: "5dzf5z7cz8dzw499485w542v4v49db9ffb52w845568xb9d4vdc5f54zdzbfx74z"}}
  - admit: {apiVersion: v1, kind: Pod, metadata: {name: web, labels: {case: "${ID}"}}, spec: {containers: [{name: app, image: "app:1"}]}}
    match: {spec: {containers: [{name: shipper, command: null}, {name: app}]}}
