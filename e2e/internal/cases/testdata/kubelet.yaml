about: The API server accepts the statuses of pods that start slowly, are resized and finish.
steps:
  - node: "n-${ID}"
    cpu: 1
  - create:
      apiVersion: v1
      kind: Pod
      metadata: {name: job}
      spec:
        nodeName: "n-${ID}"
        restartPolicy: Never
        initContainers: [{name: sidecar, image: "sidecar:1", restartPolicy: Always}]
        containers: [{name: app, image: "app-exits-1s:1"}]
  - create:
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec:
        nodeName: "n-${ID}"
        containers: [{name: app, image: "app-slow-1s:1", resources: {requests: {cpu: 100m}}}]
  - expect: pod/job
    match: {status: {phase: Succeeded, initContainerStatuses: [{state: {terminated: {exitCode: 0}}}]}}
  - expect: pod/web
    match: {status: {containerStatuses: [{ready: true, resources: {requests: {cpu: 100m}}}]}}

  - patch: pod/web
    subresource: resize
    type: strategic
    body: {spec: {containers: [{name: app, resources: {requests: {cpu: "2"}}}]}}
  - expect: pod/web
    match:
      status:
        conditions: {$has: [{type: PodResizePending, status: "True", reason: Infeasible}]}
        containerStatuses: [{resources: {requests: {cpu: 100m}}}]
  - patch: pod/web
    subresource: resize
    type: strategic
    body: {spec: {containers: [{name: app, resources: {requests: {cpu: 200m}}}]}}
  - expect: pod/web
    match:
      status:
        conditions: {$lacks: [{type: PodResizePending}]}
        containerStatuses: [{restartCount: 0, resources: {requests: {cpu: 200m}}, allocatedResources: {cpu: 200m}}]
