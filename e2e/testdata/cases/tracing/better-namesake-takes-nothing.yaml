about: When an instance is deleted, its sidecars go, and move to a namesake only if a person asks for that.
upstream: unverified
steps:
  - create: {apiVersion: v1, kind: Namespace, metadata: {name: 'b-${ID}'}}
  - create:
      apiVersion: jaegertracing.io/v1
      kind: Jaeger
      metadata: {name: main, namespace: 'b-${ID}'}
  - create: {apiVersion: v1, kind: Namespace, metadata: {name: 'a-${ID}'}}
  - create:
      apiVersion: jaegertracing.io/v1
      kind: Jaeger
      metadata: {name: main, namespace: 'a-${ID}'}
  - create:
      apiVersion: jaegertracing.io/v1
      kind: Jaeger
      metadata: {name: main}
  - create:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web, annotations: {sidecar.jaegertracing.io/inject: main}}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {containers: [{name: app, image: 'app:1'}]}
    match: {spec: {template: {spec: {containers: [{name: app}, {name: jaeger-agent, args: {$has: ['--reporter.grpc.host-port=dns:///main-collector-headless.${NS}.svc:14250']}}]}}}}
  - delete: jaeger/main
  - expect: deployment/web
    match: {spec: {template: {spec: {containers: [{name: app, env: null}]}}}}
  - patch: deployment/web
    body: {metadata: {annotations: {sidecar.jaegertracing.io/inject: 'false'}}}
    match: {metadata: {annotations: {graft.dev/tracing-lost: null}}}
  - patch: deployment/web
    body: {metadata: {annotations: {sidecar.jaegertracing.io/inject: main}}}
    warns: 'ambiguous \(a-${ID}/main, b-${ID}/main\)'
    match: {spec: {template: {spec: {containers: [{name: app}]}}}}
  - delete: jaeger/main
    namespace: 'a-${ID}'
  - expect: deployment/web
    match: {spec: {template: {spec: {containers: [{name: app}, {name: jaeger-agent, args: {$has: ['--reporter.grpc.host-port=dns:///main-collector-headless.b-${ID}.svc:14250']}}]}}}}
