# Leave this file out if the cluster keeps the OpenTelemetry Operator's own CRD.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: opentelemetrycollectors.opentelemetry.io
  labels:
    app.kubernetes.io/name: graft
spec:
  group: opentelemetry.io
  scope: Namespaced
  names:
    kind: OpenTelemetryCollector
    listKind: OpenTelemetryCollectorList
    plural: opentelemetrycollectors
    singular: opentelemetrycollector
    shortNames: [otelcol, otelcols]
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns: &columns
        - {name: Mode, type: string, jsonPath: .spec.mode}
        - {name: Image, type: string, jsonPath: .spec.image}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema: &schema
        openAPIV3Schema:
          description: >-
            An OpenTelemetry Collector. With mode sidecar, Graft adds it to the pods that have the annotation
            sidecar.opentelemetry.io/inject. Graft keeps the fields that are not described here, and deploys no collector of another mode.
          type: object
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              description: The container otc-container, and what comes with it.
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                mode:
                  description: Graft acts only on sidecar. Absent means deployment. It cannot change to or from sidecar.
                  type: string
                  enum: [sidecar, deployment, daemonset, statefulset]
                config:
                  description: >-
                    The Collector's configuration, as an object or as a string of YAML, of up to 120 KiB.
                    It needs receivers, exporters and service.pipelines.
                  x-kubernetes-preserve-unknown-fields: true
                image:
                  description: >-
                    The default is collectorImage in the ConfigMap graft-system/graft-feature-otel,
                    else otel/opentelemetry-collector:0.158.0.
                  type: string
                imagePullPolicy:
                  description: The container's imagePullPolicy.
                  type: string
                command:
                  description: The container's command.
                  type: array
                  items: {type: string}
                args:
                  description: Flags, each passed as --KEY=VALUE.
                  type: object
                  additionalProperties: {type: string}
                env:
                  description: Variables. They come first, and replace Graft's defaults of the same name.
                  type: array
                  items: &object {type: object, x-kubernetes-preserve-unknown-fields: true}
                envFrom:
                  description: The container's envFrom, from the pod's namespace.
                  type: array
                  items: *object
                ports:
                  description: Ports beside those that the config opens, each with name, port, protocol and hostPort.
                  type: array
                  items: *object
                resources:
                  description: The container's requests and limits.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                securityContext:
                  description: The container's securityContext.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                lifecycle:
                  description: The container's lifecycle.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                livenessProbe: &probe
                  description: The probe's timings and thresholds. There are probes only if the extension health_check is in use.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                readinessProbe: *probe
                startupProbe: *probe
                volumeMounts:
                  description: The container's mounts, of the volumes below or of the pod's own.
                  type: array
                  items: *object
                volumes:
                  description: Volumes to add to the pod. One of the pod's own with the same name wins.
                  type: array
                  items: *object
                configmaps:
                  description: ConfigMaps of the pod's namespace, each with name and mountpath. They appear at /var/conf/MOUNTPATH/configmap-NAME.
                  type: array
                  items: *object
                initContainers:
                  description: Init containers to run before the collector. One of the pod's own with the same name wins.
                  type: array
                  items: *object
            status:
              description: The OpenTelemetry Operator's. Graft does not write it.
              type: object
              x-kubernetes-preserve-unknown-fields: true
    - name: v1alpha1
      served: true
      storage: false
      deprecated: true
      subresources:
        status: {}
      additionalPrinterColumns: *columns
      schema: *schema
