about: Undoing a DaemonSet's rollout brings back neither an old agent nor one that was removed, and a user's own agent stays.
upstream: unverified
steps:
  - create:
      apiVersion: jaegertracing.io/v1
      kind: Jaeger
      metadata: {name: main}
      spec: {agent: {image: 'agent:1', volumes: [{name: first, emptyDir: {}}]}}
  - create:
      apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: logs, annotations: {sidecar.jaegertracing.io/inject: main}}
      spec:
        selector: {matchLabels: {app: logs}}
        template: {metadata: {labels: {app: logs}}, spec: {containers: [{name: app, image: 'logs:1'}]}}
  - expect: controllerrevision
    where: {revision: 1, data: {spec: {template: {spec: {containers: [{name: app}, {image: 'agent:1'}]}}}}}
  - patch: jaeger/main
    body: {spec: {agent: {image: 'agent:2', volumes: null}}}
  - expect: controllerrevision
    count: 2
  - kubectl: [rollout, undo, daemonset/logs, --to-revision=1]
  - expect: daemonset/logs
    match: {spec: {template: {spec: {volumes: null, containers: [{name: app}, {image: 'agent:2'}]}}}}
  - patch: daemonset/logs
    body: {metadata: {annotations: {sidecar.jaegertracing.io/inject: null}}}
  - expect: controllerrevision
    count: 3
  - kubectl: [rollout, undo, daemonset/logs, --to-revision=1]
  - expect: daemonset/logs
    match: {metadata: {annotations: {graft.dev/tracing: null}}, spec: {template: {spec: {volumes: null, containers: [{name: app, env: null}]}}}}
  - patch: daemonset/logs
    type: json
    body: [{op: add, path: /spec/template/spec/containers/-, value: {name: jaeger-agent, image: 'agent:1'}}]
    match: {spec: {template: {spec: {containers: [{name: app}, {name: jaeger-agent}]}}}}
