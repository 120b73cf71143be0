about: A quantity with a huge exponent makes its instance invalid, and holds up no other.
upstream: unverified
steps:
  - create:
      apiVersion: jaegertracing.io/v1
      kind: Jaeger
      metadata: {name: slow}
      spec: {agent: {resources: {limits: {cpu: '1e-999999999'}}}}
  - create: {apiVersion: jaegertracing.io/v1, kind: Jaeger, metadata: {name: main}}
  - expect: event
    where: {reason: InstanceInvalid, message: {$regex: 'spec.agent.resources.limits.cpu: must be a quantity'}}
  - admit:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web, annotations: {sidecar.jaegertracing.io/inject: main}}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: 'app:1'}]}}
    match: {spec: {template: {spec: {containers: [{name: app}, {name: jaeger-agent}]}}}}
