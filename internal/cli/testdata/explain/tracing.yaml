{apiVersion: v1, kind: Namespace, metadata: {name: default, annotations: {sidecar.jaegertracing.io/inject: main}}}
---
{apiVersion: jaegertracing.io/v1, kind: Jaeger, metadata: {name: main}}
---
apiVersion: v1
kind: List
items:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: by-namespace}
    spec: &spec
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: app, image: "app:1"}]}
  - {apiVersion: apps/v1, kind: Deployment, spec: *spec, metadata: {name: opted-out, annotations: {sidecar.jaegertracing.io/inject: "false"}}}
  - {apiVersion: apps/v1, kind: Deployment, spec: *spec, metadata: {name: no-instance, annotations: {sidecar.jaegertracing.io/inject: other}}}
  - {apiVersion: apps/v1, kind: StatefulSet, spec: *spec, metadata: {name: not-by-namespace}}
