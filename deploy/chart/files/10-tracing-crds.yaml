# Leave this file out if the cluster keeps jaeger-operator's own CRD.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: jaegers.jaegertracing.io
  labels:
    app.kubernetes.io/name: graft
spec:
  group: jaegertracing.io
  scope: Namespaced
  names: {kind: Jaeger, listKind: JaegerList, plural: jaegers, singular: jaeger}
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Status, type: string, jsonPath: .status.phase}
        - {name: Agent image, type: string, jsonPath: .spec.agent.image}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: >-
            A Jaeger back end that tracing sidecars report to. Graft reads the fields
            described here, keeps all others as they are, and deploys no back end.
          type: object
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              description: How the sidecars of this instance are made. May be left out.
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                resources:
                  description: Limits and requests for each resource that agent.resources does not set.
                  type: object
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                agent:
                  description: The container jaeger-agent.
                  type: object
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    image:
                      description: >-
                        The agent's image. The default is agentImage in the ConfigMap
                        graft-system/graft-feature-tracing, else jaegertracing/jaeger-agent:1.62.0.
                      type: string
                    options:
                      description: >-
                        The agent's flags. Nested keys are joined with dots, and a list repeats
                        its flag. reporter.grpc.host-port sets the collector's address.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    resources:
                      description: The agent's limits and requests.
                      type: object
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    sidecarSecurityContext:
                      description: The agent container's securityContext.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    volumeMounts:
                      description: The agent's mounts, of the volumes below or of the pod's own.
                      type: array
                      items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                    volumes:
                      description: Volumes to add to the pod. One of the pod's own with the same name wins.
                      type: array
                      items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                    imagePullSecrets:
                      description: Pull secrets to add to the pod.
                      type: array
                      items: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              description: >-
                Whether sidecars can be made from this instance, as phase (Running or Failed) and as the
                conditions Ready and Stalled. Graft leaves alone a status that has a version, which is jaeger-operator's.
              type: object
              x-kubernetes-preserve-unknown-fields: true
