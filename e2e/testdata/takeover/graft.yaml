# Stored by Graft at e01061e7f39598f9371671e2f974ef3f93229064. Written by TestUpgradeFromTheRelease; do not edit.
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-30T04:29:49Z"
  labels:
    kubernetes.io/metadata.name: shop
  name: shop
  resourceVersion: "343"
  uid: 2decb55e-d394-48c3-93b8-40e5117cb1b7
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodepool.openyurt.io/previous-attributes: '{"labels":{"region":"east"}}'
  creationTimestamp: "2026-12-30T04:29:48Z"
  labels:
    apps.openyurt.io/nodepool: east
    kubernetes.io/hostname: east
    kubernetes.io/os: linux
    region: east
    topology.kubernetes.io/zone: east
  name: east
  resourceVersion: "371"
  uid: 058188e3-c8db-4e60-aa9f-50dd4a129c17
spec: {}
status:
  allocatable:
    cpu: "64"
    memory: 256Gi
    pods: "250"
  capacity:
    cpu: "64"
    memory: 256Gi
    pods: "250"
  conditions:
  - lastHeartbeatTime: null
    lastTransitionTime: "2026-12-30T04:29:48Z"
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: ""
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: ""
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
  creationTimestamp: "2026-12-30T04:29:49Z"
  labels:
    apps.openyurt.io/nodepool: west
    kubernetes.io/hostname: west
    kubernetes.io/os: linux
    topology.kubernetes.io/zone: west
  name: west
  resourceVersion: "340"
  uid: cb9c8f49-574b-4d3c-a922-c2bc6549cc85
spec: {}
status:
  allocatable:
    cpu: "64"
    memory: 256Gi
    pods: "250"
  capacity:
    cpu: "64"
    memory: 256Gi
    pods: "250"
  conditions:
  - lastHeartbeatTime: null
    lastTransitionTime: "2026-12-30T04:29:49Z"
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: ""
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: ""
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata:
  annotations:
    kruise.io/sidecarset-hash: 5c642272v779cwdcb2ww749842bbvwv28c8w98689z72f94w24z29dx6dz8wzx64
    kruise.io/sidecarset-hash-without-image: ff4fv52427wdd27bd7cz65z5552bw5fdd7wx82w26z97d5v4fd2w894b99vv4864
  creationTimestamp: "2026-12-30T04:29:51Z"
  generation: 2
  labels:
    apps.kruise.io/sidecarset-custom-version: next
  name: audit
  resourceVersion: "581"
  uid: f3133f0c-f3c6-4673-be62-1eabc69ca311
spec:
  containers:
  - image: audit:2
    imagePullPolicy: IfNotPresent
    name: audit
    podInjectPolicy: BeforeAppContainer
    resources: {}
    shareVolumePolicy:
      type: disabled
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    upgradeStrategy:
      upgradeType: ColdUpgrade
  customVersion: next
  injectionStrategy:
    revision:
      customVersion: stable
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: checkout
  updateStrategy:
    maxUnavailable: 1
    partition: 0
    paused: true
    type: RollingUpdate
status:
  collisionCount: 0
  conditions:
  - lastTransitionTime: "2026-12-30T04:30:00Z"
    message: 0 of 1 pod updated; updateStrategy.paused is true
    observedGeneration: 2
    reason: Paused
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-30T04:29:51Z"
    message: ""
    observedGeneration: 2
    reason: Paused
    status: "False"
    type: Stalled
  latestRevision: audit-78449bf8
  matchedPods: 1
  missingPods: 0
  notUpgradablePods: 0
  observedGeneration: 2
  readyPods: 1
  updatedPods: 0
---
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata:
  annotations:
    kruise.io/sidecarset-hash: f7f9225f8wf7fb282fvvc864xwf6bv66869298824724xf2bwz244b94x5xc62zb
    kruise.io/sidecarset-hash-without-image: 4424wfff8b57d47vb7684zc4bb5478vxwwdcz7dd2xdwbf4d4446424d4w29cwd5
  creationTimestamp: "2026-12-30T04:29:50Z"
  generation: 3
  name: log
  resourceVersion: "611"
  uid: 7a6ddf74-7baa-4b1d-b8bc-96ca0f4e8848
spec:
  containers:
  - image: log:2
    imagePullPolicy: IfNotPresent
    name: log
    podInjectPolicy: BeforeAppContainer
    resources: {}
    shareVolumePolicy:
      type: disabled
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    upgradeStrategy:
      upgradeType: ColdUpgrade
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: web
  updateStrategy:
    maxUnavailable: 1
    partition: 0
    type: RollingUpdate
status:
  collisionCount: 0
  conditions:
  - lastTransitionTime: "2026-12-30T04:30:02Z"
    message: '3 of 4 pods updated; waiting for pod shop/web-79b8b98774-r5nqf: the
      kubelet has not started container "log" with image "log:2"'
    observedGeneration: 3
    reason: Progressing
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-30T04:29:50Z"
    message: ""
    observedGeneration: 3
    reason: Progressing
    status: "False"
    type: Stalled
  latestRevision: log-6ddd9575bb
  matchedPods: 4
  missingPods: 0
  notUpgradablePods: 0
  observedGeneration: 3
  readyPods: 3
  updatedPods: 3
  updatedReadyPods: 2
---
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata:
  annotations:
    kruise.io/sidecarset-hash: x956fbvb67bbvfc4w47x52fxwxf68v566c7c4bzbc8978c7v44dcvz5xb6b47727
    kruise.io/sidecarset-hash-without-image: 5w77f844v4d4vv4dbxdbvdzfw5d26w2x7wzx5wz7c874d6545vb8b4zf8df5zb8w
  creationTimestamp: "2026-12-30T04:29:50Z"
  generation: 2
  name: proxy
  resourceVersion: "608"
  uid: 7c99c3e5-b434-48a2-ad7a-92a48b272dc0
spec:
  containers:
  - image: proxy:2
    imagePullPolicy: IfNotPresent
    name: proxy
    podInjectPolicy: BeforeAppContainer
    resources: {}
    shareVolumePolicy:
      type: disabled
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    upgradeStrategy:
      hotUpgradeEmptyImage: empty:1
      upgradeType: HotUpgrade
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      mesh: "on"
  updateStrategy:
    maxUnavailable: 1
    partition: 0
    type: RollingUpdate
status:
  collisionCount: 0
  conditions:
  - lastTransitionTime: "2026-12-30T04:30:02Z"
    message: '1 of 1 pod updated; waiting for pod shop/checkout-6b557f8985-wpwvs:
      the kubelet has not started container "proxy-2" with image "proxy:2"'
    observedGeneration: 2
    reason: Progressing
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-30T04:29:50Z"
    message: ""
    observedGeneration: 2
    reason: Progressing
    status: "False"
    type: Stalled
  latestRevision: proxy-6d758779db
  matchedPods: 1
  missingPods: 0
  notUpgradablePods: 0
  observedGeneration: 2
  readyPods: 0
  updatedPods: 1
---
apiVersion: jaegertracing.io/v1
kind: Jaeger
metadata:
  creationTimestamp: "2026-12-30T04:29:51Z"
  generation: 1
  name: main
  namespace: shop
  resourceVersion: "366"
  uid: cf259ed2-4813-4281-948a-b64f39e5b817
spec:
  agent:
    resources:
      limits:
        memory: 128Mi
---
apiVersion: apps.openyurt.io/v1beta2
kind: NodePool
metadata:
  creationTimestamp: "2026-12-30T04:29:51Z"
  generation: 1
  labels:
    nodepool.openyurt.io/type: edge
    site: depot
  name: east
  resourceVersion: "372"
  uid: 11724dfa-81e2-4398-ad87-98b92e486c4a
spec:
  labels:
    region: east
  type: Edge
status:
  nodes:
  - east
  readyNodeNum: 1
  unreadyNodeNum: 0
---
apiVersion: apps.openyurt.io/v1beta2
kind: NodePool
metadata:
  creationTimestamp: "2026-12-30T04:29:52Z"
  generation: 1
  labels:
    nodepool.openyurt.io/type: edge
    site: depot
  name: west
  resourceVersion: "375"
  uid: 597a2fa5-54fc-4960-9d1f-96d81bbe7b29
spec:
  type: Edge
status:
  nodes:
  - west
  readyNodeNum: 1
  unreadyNodeNum: 0
---
apiVersion: apps.openyurt.io/v1beta1
kind: YurtAppSet
metadata:
  creationTimestamp: "2026-12-30T04:29:52Z"
  generation: 1
  name: ledger
  namespace: shop
  resourceVersion: "529"
  uid: a8b02144-0958-4b7a-8e8f-a7a5236bdcdf
spec:
  pools:
  - east
  - west
  revisionHistoryLimit: 10
  workload:
    workloadTemplate:
      statefulSetTemplate:
        spec:
          selector:
            matchLabels:
              app: ledger
          serviceName: ledger
          template:
            metadata:
              labels:
                app: ledger
            spec:
              containers:
              - image: ledger:1
                name: app
    workloadTweaks:
    - pools:
      - west
      tweaks:
        containerImages:
        - name: app
          targetImage: ledger:2
status:
  collisionCount: 0
  conditions:
  - lastTransitionTime: "2026-12-30T04:29:53Z"
    status: "True"
    type: AppDispatched
  - lastTransitionTime: "2026-12-30T04:29:58Z"
    reason: AllWorkloadsReady
    status: "True"
    type: AppReady
  - lastTransitionTime: "2026-12-30T04:29:53Z"
    message: 'NodePools named or selected: 2'
    reason: FindPools
    status: "True"
    type: PoolFound
  currentRevision: ledger-6kkhtie5
  observedGeneration: 1
  readyWorkloads: 2
  totalWorkloads: 2
  updatedWorkloads: 2
---
apiVersion: apps.openyurt.io/v1alpha1
kind: YurtAppDaemon
metadata:
  creationTimestamp: "2026-12-30T04:29:52Z"
  generation: 1
  name: scanner
  namespace: shop
  resourceVersion: "556"
  uid: 1654b076-2e66-4580-bf76-8d24fa48464d
spec:
  nodepoolSelector:
    matchLabels:
      site: depot
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: scanner
  workloadTemplate:
    deploymentTemplate:
      metadata:
        labels:
          app: scanner
      spec:
        selector:
          matchLabels:
            app: scanner
        template:
          metadata:
            labels:
              app: scanner
          spec:
            containers:
            - image: scanner:1
              imagePullPolicy: Always
              name: app
status:
  collisionCount: 0
  conditions:
  - lastTransitionTime: "2026-12-30T04:29:52Z"
    status: "True"
    type: WorkLoadProvisioned
  - lastTransitionTime: "2026-12-30T04:29:52Z"
    status: "True"
    type: WorkLoadUpdated
  currentRevision: scanner-jy3qcrfc
  nodepools:
  - east
  - west
  observedGeneration: 1
  overriderRef: scanner
  templateType: Deployment
  workloadSummary:
  - availableCondition: "True"
    readyReplicas: 2
    replicas: 2
    workloadName: scanner-east-ekthxoh4
  - availableCondition: "True"
    readyReplicas: 1
    replicas: 1
    workloadName: scanner-west-lglwxfbe
---
apiVersion: apps.openyurt.io/v1alpha1
entries:
- items:
  - image:
      containerName: app
      imageClaim: scanner:2
  - replicas: 2
  pools:
  - east
kind: YurtAppOverrider
metadata:
  creationTimestamp: "2026-12-30T04:29:52Z"
  generation: 1
  name: scanner
  namespace: shop
  resourceVersion: "376"
  uid: c4889aba-2df7-4ed4-9aa5-466c0064c063
subject:
  kind: YurtAppDaemon
  name: scanner
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "1"
    graft.dev/tracing: '{"instance":"shop/main","env":{"app":{"JAEGER_PROPAGATION":"jaeger,b3,w3c","JAEGER_SERVICE_NAME":"checkout.shop"}},"annotations":["prometheus.io/port","prometheus.io/scrape"]}'
    prometheus.io/port: "14271"
    prometheus.io/scrape: "true"
    sidecar.jaegertracing.io/inject: "true"
  creationTimestamp: "2026-12-30T04:29:53Z"
  generation: 1
  labels:
    sidecar.jaegertracing.io/injected: main
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:sidecar.jaegertracing.io/inject: {}
      f:spec:
        f:progressDeadlineSeconds: {}
        f:replicas: {}
        f:revisionHistoryLimit: {}
        f:selector: {}
        f:strategy:
          f:rollingUpdate:
            .: {}
            f:maxSurge: {}
            f:maxUnavailable: {}
          f:type: {}
        f:template:
          f:metadata:
            f:labels:
              .: {}
              f:app: {}
              f:mesh: {}
          f:spec:
            f:containers:
              k:{"name":"app"}:
                .: {}
                f:image: {}
                f:imagePullPolicy: {}
                f:name: {}
                f:resources: {}
                f:terminationMessagePath: {}
                f:terminationMessagePolicy: {}
            f:dnsPolicy: {}
            f:restartPolicy: {}
            f:schedulerName: {}
            f:securityContext: {}
            f:terminationGracePeriodSeconds: {}
    manager: e2e
    operation: Update
    time: "2026-12-30T04:29:52Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:deployment.kubernetes.io/revision: {}
      f:status:
        f:availableReplicas: {}
        f:conditions:
          .: {}
          k:{"type":"Available"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Progressing"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:readyReplicas: {}
        f:replicas: {}
        f:updatedReplicas: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-30T04:29:59Z"
  name: checkout
  namespace: shop
  resourceVersion: "553"
  uid: 21d97389-5635-492c-ab07-9721472156fd
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: checkout
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: checkout
        mesh: "on"
    spec:
      containers:
      - env:
        - name: JAEGER_SERVICE_NAME
          value: checkout.shop
        - name: JAEGER_PROPAGATION
          value: jaeger,b3,w3c
        image: checkout:1
        imagePullPolicy: IfNotPresent
        name: app
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      - args:
        - --agent.tags=cluster=undefined,container.name=app,deployment.name=checkout,host.ip=${HOST_IP:},pod.name=${POD_NAME:},pod.namespace=shop
        - --reporter.grpc.host-port=dns:///main-collector-headless.shop.svc:14250
        env:
        - name: POD_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.name
        - name: HOST_IP
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: status.hostIP
        image: jaegertracing/jaeger-agent:1.62.0
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 5
          httpGet:
            path: /
            port: 14271
            scheme: HTTP
          initialDelaySeconds: 5
          periodSeconds: 15
          successThreshold: 1
          timeoutSeconds: 1
        name: jaeger-agent
        ports:
        - containerPort: 5775
          name: zk-compact-trft
          protocol: UDP
        - containerPort: 5778
          name: config-rest
          protocol: TCP
        - containerPort: 6831
          name: jg-compact-trft
          protocol: UDP
        - containerPort: 6832
          name: jg-binary-trft
          protocol: UDP
        - containerPort: 14271
          name: admin-http
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /
            port: 14271
            scheme: HTTP
          initialDelaySeconds: 1
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 1
        resources:
          limits:
            memory: 128Mi
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 1
  conditions:
  - lastTransitionTime: "2026-12-30T04:29:59Z"
    lastUpdateTime: "2026-12-30T04:29:59Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-30T04:29:53Z"
    lastUpdateTime: "2026-12-30T04:29:59Z"
    message: ReplicaSet "checkout-6b557f8985" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 1
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    apps.openyurt.io/ref-nodepool: east
    deployment.kubernetes.io/revision: "1"
    graft.dev/pool-render: '{"render":"th5v6sl2","pod":"itnulnj5","revision":"scanner-jy3qcrfc","podRevision":"scanner-jy3qcrfc","replicas":2,"fields":{"metadata":{"annotations":{"apps.openyurt.io/ref-nodepool":{}},"labels":{"app":{},"apps.openyurt.io/pool-name":{}}},"spec":{"template":{"metadata":{"labels":{"app":{},"apps.openyurt.io/pool-name":{}}},"spec":{"containers":{"app":{"image":{},"imagePullPolicy":{},"name":{}}},"nodeSelector":{"apps.openyurt.io/nodepool":{}}}}}}}'
  creationTimestamp: "2026-12-30T04:29:52Z"
  generation: 1
  labels:
    app: scanner
    apps.openyurt.io/controller-revision-hash: scanner-jy3qcrfc
    apps.openyurt.io/pool-name: east
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:apps.openyurt.io/ref-nodepool: {}
          f:graft.dev/pool-render: {}
        f:labels:
          .: {}
          f:app: {}
          f:apps.openyurt.io/controller-revision-hash: {}
          f:apps.openyurt.io/pool-name: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"1654b076-2e66-4580-bf76-8d24fa48464d"}: {}
      f:spec:
        f:progressDeadlineSeconds: {}
        f:replicas: {}
        f:revisionHistoryLimit: {}
        f:selector: {}
        f:strategy:
          f:rollingUpdate:
            .: {}
            f:maxSurge: {}
            f:maxUnavailable: {}
          f:type: {}
        f:template:
          f:metadata:
            f:labels:
              .: {}
              f:app: {}
              f:apps.openyurt.io/controller-revision-hash: {}
              f:apps.openyurt.io/pool-name: {}
          f:spec:
            f:containers:
              k:{"name":"app"}:
                .: {}
                f:image: {}
                f:imagePullPolicy: {}
                f:name: {}
                f:resources: {}
                f:terminationMessagePath: {}
                f:terminationMessagePolicy: {}
            f:dnsPolicy: {}
            f:nodeSelector: {}
            f:restartPolicy: {}
            f:schedulerName: {}
            f:securityContext: {}
            f:terminationGracePeriodSeconds: {}
    manager: graft
    operation: Update
    time: "2026-12-30T04:29:52Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:deployment.kubernetes.io/revision: {}
      f:status:
        f:availableReplicas: {}
        f:conditions:
          .: {}
          k:{"type":"Available"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Progressing"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:readyReplicas: {}
        f:replicas: {}
        f:updatedReplicas: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-30T04:29:59Z"
  name: scanner-east-ekthxoh4
  namespace: shop
  ownerReferences:
  - apiVersion: apps.openyurt.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: YurtAppDaemon
    name: scanner
    uid: 1654b076-2e66-4580-bf76-8d24fa48464d
  resourceVersion: "541"
  uid: 8fc53d81-f2a3-4b5e-aab8-3ef6ed449b11
spec:
  progressDeadlineSeconds: 600
  replicas: 2
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: scanner
      apps.openyurt.io/pool-name: east
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: scanner
        apps.openyurt.io/controller-revision-hash: scanner-jy3qcrfc
        apps.openyurt.io/pool-name: east
    spec:
      containers:
      - image: scanner:2
        imagePullPolicy: Always
        name: app
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      nodeSelector:
        apps.openyurt.io/nodepool: east
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 2
  conditions:
  - lastTransitionTime: "2026-12-30T04:29:58Z"
    lastUpdateTime: "2026-12-30T04:29:58Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-30T04:29:52Z"
    lastUpdateTime: "2026-12-30T04:29:58Z"
    message: ReplicaSet "scanner-east-ekthxoh4-6476886c4d" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 1
  readyReplicas: 2
  replicas: 2
  updatedReplicas: 2
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    apps.openyurt.io/ref-nodepool: west
    deployment.kubernetes.io/revision: "1"
    graft.dev/pool-render: '{"render":"ohvjzxe6","pod":"6bjg5ooi","revision":"scanner-jy3qcrfc","podRevision":"scanner-jy3qcrfc","replicas":1,"fields":{"metadata":{"annotations":{"apps.openyurt.io/ref-nodepool":{}},"labels":{"app":{},"apps.openyurt.io/pool-name":{}}},"spec":{"template":{"metadata":{"labels":{"app":{},"apps.openyurt.io/pool-name":{}}},"spec":{"containers":{"app":{"image":{},"imagePullPolicy":{},"name":{}}},"nodeSelector":{"apps.openyurt.io/nodepool":{}}}}}}}'
  creationTimestamp: "2026-12-30T04:29:52Z"
  generation: 1
  labels:
    app: scanner
    apps.openyurt.io/controller-revision-hash: scanner-jy3qcrfc
    apps.openyurt.io/pool-name: west
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:apps.openyurt.io/ref-nodepool: {}
          f:graft.dev/pool-render: {}
        f:labels:
          .: {}
          f:app: {}
          f:apps.openyurt.io/controller-revision-hash: {}
          f:apps.openyurt.io/pool-name: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"1654b076-2e66-4580-bf76-8d24fa48464d"}: {}
      f:spec:
        f:progressDeadlineSeconds: {}
        f:replicas: {}
        f:revisionHistoryLimit: {}
        f:selector: {}
        f:strategy:
          f:rollingUpdate:
            .: {}
            f:maxSurge: {}
            f:maxUnavailable: {}
          f:type: {}
        f:template:
          f:metadata:
            f:labels:
              .: {}
              f:app: {}
              f:apps.openyurt.io/controller-revision-hash: {}
              f:apps.openyurt.io/pool-name: {}
          f:spec:
            f:containers:
              k:{"name":"app"}:
                .: {}
                f:image: {}
                f:imagePullPolicy: {}
                f:name: {}
                f:resources: {}
                f:terminationMessagePath: {}
                f:terminationMessagePolicy: {}
            f:dnsPolicy: {}
            f:nodeSelector: {}
            f:restartPolicy: {}
            f:schedulerName: {}
            f:securityContext: {}
            f:terminationGracePeriodSeconds: {}
    manager: graft
    operation: Update
    time: "2026-12-30T04:29:52Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:deployment.kubernetes.io/revision: {}
      f:status:
        f:availableReplicas: {}
        f:conditions:
          .: {}
          k:{"type":"Available"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Progressing"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:readyReplicas: {}
        f:replicas: {}
        f:updatedReplicas: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-30T04:29:56Z"
  name: scanner-west-lglwxfbe
  namespace: shop
  ownerReferences:
  - apiVersion: apps.openyurt.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: YurtAppDaemon
    name: scanner
    uid: 1654b076-2e66-4580-bf76-8d24fa48464d
  resourceVersion: "485"
  uid: 70416b8d-6bba-42a4-bbd4-68e9e5db72c2
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: scanner
      apps.openyurt.io/pool-name: west
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: scanner
        apps.openyurt.io/controller-revision-hash: scanner-jy3qcrfc
        apps.openyurt.io/pool-name: west
    spec:
      containers:
      - image: scanner:1
        imagePullPolicy: Always
        name: app
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      nodeSelector:
        apps.openyurt.io/nodepool: west
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 1
  conditions:
  - lastTransitionTime: "2026-12-30T04:29:56Z"
    lastUpdateTime: "2026-12-30T04:29:56Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-30T04:29:52Z"
    lastUpdateTime: "2026-12-30T04:29:56Z"
    message: ReplicaSet "scanner-west-lglwxfbe-6ddd6849dc" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 1
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "1"
  creationTimestamp: "2026-12-30T04:29:52Z"
  generation: 1
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:progressDeadlineSeconds: {}
        f:replicas: {}
        f:revisionHistoryLimit: {}
        f:selector: {}
        f:strategy:
          f:rollingUpdate:
            .: {}
            f:maxSurge: {}
            f:maxUnavailable: {}
          f:type: {}
        f:template:
          f:metadata:
            f:labels:
              .: {}
              f:app: {}
          f:spec:
            f:containers:
              k:{"name":"app"}:
                .: {}
                f:image: {}
                f:imagePullPolicy: {}
                f:name: {}
                f:resources: {}
                f:terminationMessagePath: {}
                f:terminationMessagePolicy: {}
            f:dnsPolicy: {}
            f:restartPolicy: {}
            f:schedulerName: {}
            f:securityContext: {}
            f:terminationGracePeriodSeconds: {}
    manager: e2e
    operation: Update
    time: "2026-12-30T04:29:52Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:deployment.kubernetes.io/revision: {}
      f:status:
        f:availableReplicas: {}
        f:conditions:
          .: {}
          k:{"type":"Available"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Progressing"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:readyReplicas: {}
        f:replicas: {}
        f:updatedReplicas: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-30T04:29:59Z"
  name: web
  namespace: shop
  resourceVersion: "554"
  uid: 2a4cad79-c6ed-4885-b7c6-80d90a4e961c
spec:
  progressDeadlineSeconds: 600
  replicas: 4
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: web
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
      - image: web:1
        imagePullPolicy: IfNotPresent
        name: app
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 4
  conditions:
  - lastTransitionTime: "2026-12-30T04:29:58Z"
    lastUpdateTime: "2026-12-30T04:29:58Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-30T04:29:52Z"
    lastUpdateTime: "2026-12-30T04:29:59Z"
    message: ReplicaSet "web-79b8b98774" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 1
  readyReplicas: 4
  replicas: 4
  updatedReplicas: 4
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  creationTimestamp: "2026-12-30T04:29:53Z"
  generation: 2
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:persistentVolumeClaimRetentionPolicy:
          .: {}
          f:whenDeleted: {}
          f:whenScaled: {}
        f:podManagementPolicy: {}
        f:replicas: {}
        f:revisionHistoryLimit: {}
        f:selector: {}
        f:serviceName: {}
        f:template:
          f:metadata:
            f:annotations:
              .: {}
              f:example.com/role: {}
            f:labels:
              .: {}
              f:app: {}
          f:spec:
            f:containers:
              k:{"name":"app"}:
                .: {}
                f:image: {}
                f:imagePullPolicy: {}
                f:name: {}
                f:resources: {}
                f:terminationMessagePath: {}
                f:terminationMessagePolicy: {}
            f:dnsPolicy: {}
            f:restartPolicy: {}
            f:schedulerName: {}
            f:securityContext: {}
            f:terminationGracePeriodSeconds: {}
        f:updateStrategy:
          f:rollingUpdate:
            .: {}
            f:partition: {}
          f:type: {}
    manager: e2e
    operation: Update
    time: "2026-12-30T04:30:00Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:availableReplicas: {}
        f:collisionCount: {}
        f:currentReplicas: {}
        f:currentRevision: {}
        f:observedGeneration: {}
        f:readyReplicas: {}
        f:replicas: {}
        f:updateRevision: {}
        f:updatedReplicas: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-30T04:30:00Z"
  name: db
  namespace: shop
  resourceVersion: "573"
  uid: 87c2dbb5-ff6a-42d7-b772-5cde05644ff4
spec:
  persistentVolumeClaimRetentionPolicy:
    whenDeleted: Retain
    whenScaled: Retain
  podManagementPolicy: OrderedReady
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: db
  serviceName: db
  template:
    metadata:
      annotations:
        example.com/role: member
      labels:
        app: db
    spec:
      containers:
      - image: db:1
        imagePullPolicy: IfNotPresent
        name: app
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
  updateStrategy:
    rollingUpdate:
      partition: 0
    type: RollingUpdate
status:
  availableReplicas: 1
  collisionCount: 0
  currentReplicas: 1
  currentRevision: db-7f559fccc7
  observedGeneration: 2
  readyReplicas: 1
  replicas: 1
  updateRevision: db-7f559fccc7
  updatedReplicas: 1
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  annotations:
    apps.openyurt.io/ref-nodepool: east
    graft.dev/pool-render: '{"render":"tg2yc5xp","pod":"qexkajvy","revision":"ledger-6kkhtie5","podRevision":"ledger-6kkhtie5","replicas":1,"fields":{"metadata":{"annotations":{"apps.openyurt.io/ref-nodepool":{}},"labels":{"apps.openyurt.io/pool-name":{},"apps.openyurt.io/ref-yurtappset":{}}},"spec":{"serviceName":{},"template":{"metadata":{"labels":{"app":{},"apps.openyurt.io/pool-name":{}}},"spec":{"containers":{"app":{"image":{},"name":{}}},"nodeSelector":{"apps.openyurt.io/nodepool":{}}}}}}}'
  creationTimestamp: "2026-12-30T04:29:53Z"
  generation: 1
  labels:
    apps.openyurt.io/controller-revision-hash: ledger-6kkhtie5
    apps.openyurt.io/pool-name: east
    apps.openyurt.io/ref-yurtappset: ledger
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:apps.openyurt.io/ref-nodepool: {}
          f:graft.dev/pool-render: {}
        f:labels:
          .: {}
          f:apps.openyurt.io/controller-revision-hash: {}
          f:apps.openyurt.io/pool-name: {}
          f:apps.openyurt.io/ref-yurtappset: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"a8b02144-0958-4b7a-8e8f-a7a5236bdcdf"}: {}
      f:spec:
        f:persistentVolumeClaimRetentionPolicy:
          .: {}
          f:whenDeleted: {}
          f:whenScaled: {}
        f:podManagementPolicy: {}
        f:replicas: {}
        f:revisionHistoryLimit: {}
        f:selector: {}
        f:serviceName: {}
        f:template:
          f:metadata:
            f:labels:
              .: {}
              f:app: {}
              f:apps.openyurt.io/controller-revision-hash: {}
              f:apps.openyurt.io/pool-name: {}
          f:spec:
            f:containers:
              k:{"name":"app"}:
                .: {}
                f:image: {}
                f:imagePullPolicy: {}
                f:name: {}
                f:resources: {}
                f:terminationMessagePath: {}
                f:terminationMessagePolicy: {}
            f:dnsPolicy: {}
            f:nodeSelector: {}
            f:restartPolicy: {}
            f:schedulerName: {}
            f:securityContext: {}
            f:terminationGracePeriodSeconds: {}
        f:updateStrategy:
          f:rollingUpdate:
            .: {}
            f:partition: {}
          f:type: {}
    manager: graft
    operation: Update
    time: "2026-12-30T04:29:52Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:availableReplicas: {}
        f:collisionCount: {}
        f:currentReplicas: {}
        f:currentRevision: {}
        f:observedGeneration: {}
        f:readyReplicas: {}
        f:replicas: {}
        f:updateRevision: {}
        f:updatedReplicas: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-30T04:29:57Z"
  name: ledger-east-atk5pnza
  namespace: shop
  ownerReferences:
  - apiVersion: apps.openyurt.io/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: YurtAppSet
    name: ledger
    uid: a8b02144-0958-4b7a-8e8f-a7a5236bdcdf
  resourceVersion: "491"
  uid: c1da55e8-fab8-43e1-af37-6acf4c501397
spec:
  persistentVolumeClaimRetentionPolicy:
    whenDeleted: Retain
    whenScaled: Retain
  podManagementPolicy: OrderedReady
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: ledger
      apps.openyurt.io/pool-name: east
  serviceName: ledger
  template:
    metadata:
      labels:
        app: ledger
        apps.openyurt.io/controller-revision-hash: ledger-6kkhtie5
        apps.openyurt.io/pool-name: east
    spec:
      containers:
      - image: ledger:1
        imagePullPolicy: IfNotPresent
        name: app
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      nodeSelector:
        apps.openyurt.io/nodepool: east
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
  updateStrategy:
    rollingUpdate:
      partition: 0
    type: RollingUpdate
status:
  availableReplicas: 1
  collisionCount: 0
  currentReplicas: 1
  currentRevision: ledger-east-atk5pnza-6f44bd9449
  observedGeneration: 1
  readyReplicas: 1
  replicas: 1
  updateRevision: ledger-east-atk5pnza-6f44bd9449
  updatedReplicas: 1
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  annotations:
    apps.openyurt.io/ref-nodepool: west
    graft.dev/pool-render: '{"render":"fskiyxgf","pod":"bccpr247","revision":"ledger-6kkhtie5","podRevision":"ledger-6kkhtie5","replicas":1,"fields":{"metadata":{"annotations":{"apps.openyurt.io/ref-nodepool":{}},"labels":{"apps.openyurt.io/pool-name":{},"apps.openyurt.io/ref-yurtappset":{}}},"spec":{"serviceName":{},"template":{"metadata":{"labels":{"app":{},"apps.openyurt.io/pool-name":{}}},"spec":{"containers":{"app":{"image":{},"name":{}}},"nodeSelector":{"apps.openyurt.io/nodepool":{}}}}}}}'
  creationTimestamp: "2026-12-30T04:29:53Z"
  generation: 1
  labels:
    apps.openyurt.io/controller-revision-hash: ledger-6kkhtie5
    apps.openyurt.io/pool-name: west
    apps.openyurt.io/ref-yurtappset: ledger
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:apps.openyurt.io/ref-nodepool: {}
          f:graft.dev/pool-render: {}
        f:labels:
          .: {}
          f:apps.openyurt.io/controller-revision-hash: {}
          f:apps.openyurt.io/pool-name: {}
          f:apps.openyurt.io/ref-yurtappset: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"a8b02144-0958-4b7a-8e8f-a7a5236bdcdf"}: {}
      f:spec:
        f:persistentVolumeClaimRetentionPolicy:
          .: {}
          f:whenDeleted: {}
          f:whenScaled: {}
        f:podManagementPolicy: {}
        f:replicas: {}
        f:revisionHistoryLimit: {}
        f:selector: {}
        f:serviceName: {}
        f:template:
          f:metadata:
            f:labels:
              .: {}
              f:app: {}
              f:apps.openyurt.io/controller-revision-hash: {}
              f:apps.openyurt.io/pool-name: {}
          f:spec:
            f:containers:
              k:{"name":"app"}:
                .: {}
                f:image: {}
                f:imagePullPolicy: {}
                f:name: {}
                f:resources: {}
                f:terminationMessagePath: {}
                f:terminationMessagePolicy: {}
            f:dnsPolicy: {}
            f:nodeSelector: {}
            f:restartPolicy: {}
            f:schedulerName: {}
            f:securityContext: {}
            f:terminationGracePeriodSeconds: {}
        f:updateStrategy:
          f:rollingUpdate:
            .: {}
            f:partition: {}
          f:type: {}
    manager: graft
    operation: Update
    time: "2026-12-30T04:29:53Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:availableReplicas: {}
        f:collisionCount: {}
        f:currentReplicas: {}
        f:currentRevision: {}
        f:observedGeneration: {}
        f:readyReplicas: {}
        f:replicas: {}
        f:updateRevision: {}
        f:updatedReplicas: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-30T04:29:57Z"
  name: ledger-west-zr7cptih
  namespace: shop
  ownerReferences:
  - apiVersion: apps.openyurt.io/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: YurtAppSet
    name: ledger
    uid: a8b02144-0958-4b7a-8e8f-a7a5236bdcdf
  resourceVersion: "508"
  uid: 553b8900-80ed-452d-b328-7e006a4a0de0
spec:
  persistentVolumeClaimRetentionPolicy:
    whenDeleted: Retain
    whenScaled: Retain
  podManagementPolicy: OrderedReady
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: ledger
      apps.openyurt.io/pool-name: west
  serviceName: ledger
  template:
    metadata:
      labels:
        app: ledger
        apps.openyurt.io/controller-revision-hash: ledger-6kkhtie5
        apps.openyurt.io/pool-name: west
    spec:
      containers:
      - image: ledger:2
        imagePullPolicy: IfNotPresent
        name: app
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      nodeSelector:
        apps.openyurt.io/nodepool: west
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
  updateStrategy:
    rollingUpdate:
      partition: 0
    type: RollingUpdate
status:
  availableReplicas: 1
  collisionCount: 0
  currentReplicas: 1
  currentRevision: ledger-west-zr7cptih-745d6bf95b
  observedGeneration: 1
  readyReplicas: 1
  replicas: 1
  updateRevision: ledger-west-zr7cptih-745d6bf95b
  updatedReplicas: 1
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  annotations:
    graft.dev/tracing: '{"instance":"shop/main","env":{"app":{"JAEGER_PROPAGATION":"jaeger,b3,w3c","JAEGER_SERVICE_NAME":"queue.shop"}},"annotations":["prometheus.io/port","prometheus.io/scrape"]}'
    kruise.io/auto-generate-persistent-pod-state: "true"
    kruise.io/preferred-persistent-topology: kubernetes.io/hostname
    prometheus.io/port: "14271"
    prometheus.io/scrape: "true"
    sidecar.jaegertracing.io/inject: "true"
  creationTimestamp: "2026-12-30T04:29:53Z"
  generation: 1
  labels:
    sidecar.jaegertracing.io/injected: main
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kruise.io/auto-generate-persistent-pod-state: {}
          f:kruise.io/preferred-persistent-topology: {}
          f:sidecar.jaegertracing.io/inject: {}
      f:spec:
        f:persistentVolumeClaimRetentionPolicy:
          .: {}
          f:whenDeleted: {}
          f:whenScaled: {}
        f:podManagementPolicy: {}
        f:replicas: {}
        f:revisionHistoryLimit: {}
        f:selector: {}
        f:serviceName: {}
        f:template:
          f:metadata:
            f:labels:
              .: {}
              f:app: {}
          f:spec:
            f:containers:
              k:{"name":"app"}:
                .: {}
                f:image: {}
                f:imagePullPolicy: {}
                f:name: {}
                f:resources: {}
                f:terminationMessagePath: {}
                f:terminationMessagePolicy: {}
            f:dnsPolicy: {}
            f:restartPolicy: {}
            f:schedulerName: {}
            f:securityContext: {}
            f:terminationGracePeriodSeconds: {}
        f:updateStrategy:
          f:rollingUpdate:
            .: {}
            f:partition: {}
          f:type: {}
    manager: e2e
    operation: Update
    time: "2026-12-30T04:29:53Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:availableReplicas: {}
        f:collisionCount: {}
        f:currentReplicas: {}
        f:currentRevision: {}
        f:observedGeneration: {}
        f:readyReplicas: {}
        f:replicas: {}
        f:updateRevision: {}
        f:updatedReplicas: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-30T04:29:59Z"
  name: queue
  namespace: shop
  resourceVersion: "542"
  uid: 2e5b64ab-6981-460e-b4d2-0eb6dba2bcb3
spec:
  persistentVolumeClaimRetentionPolicy:
    whenDeleted: Retain
    whenScaled: Retain
  podManagementPolicy: OrderedReady
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: queue
  serviceName: queue
  template:
    metadata:
      labels:
        app: queue
    spec:
      containers:
      - env:
        - name: JAEGER_SERVICE_NAME
          value: queue.shop
        - name: JAEGER_PROPAGATION
          value: jaeger,b3,w3c
        image: queue:1
        imagePullPolicy: IfNotPresent
        name: app
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      - args:
        - --agent.tags=cluster=undefined,container.name=app,deployment.name=queue,host.ip=${HOST_IP:},pod.name=${POD_NAME:},pod.namespace=shop
        - --reporter.grpc.host-port=dns:///main-collector-headless.shop.svc:14250
        env:
        - name: POD_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.name
        - name: HOST_IP
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: status.hostIP
        image: jaegertracing/jaeger-agent:1.62.0
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 5
          httpGet:
            path: /
            port: 14271
            scheme: HTTP
          initialDelaySeconds: 5
          periodSeconds: 15
          successThreshold: 1
          timeoutSeconds: 1
        name: jaeger-agent
        ports:
        - containerPort: 5775
          name: zk-compact-trft
          protocol: UDP
        - containerPort: 5778
          name: config-rest
          protocol: TCP
        - containerPort: 6831
          name: jg-compact-trft
          protocol: UDP
        - containerPort: 6832
          name: jg-binary-trft
          protocol: UDP
        - containerPort: 14271
          name: admin-http
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /
            port: 14271
            scheme: HTTP
          initialDelaySeconds: 1
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 1
        resources:
          limits:
            memory: 128Mi
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
  updateStrategy:
    rollingUpdate:
      partition: 0
    type: RollingUpdate
status:
  availableReplicas: 1
  collisionCount: 0
  currentReplicas: 1
  currentRevision: queue-6f79fd8fd5
  observedGeneration: 1
  readyReplicas: 1
  replicas: 1
  updateRevision: queue-6f79fd8fd5
  updatedReplicas: 1
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    apps.openyurt.io/update-strategy: AdvancedRollingUpdate
    deprecated.daemonset.template.generation: "1"
  creationTimestamp: "2026-12-30T04:29:54Z"
  generation: 1
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:apps.openyurt.io/update-strategy: {}
          f:deprecated.daemonset.template.generation: {}
      f:spec:
        f:revisionHistoryLimit: {}
        f:selector: {}
        f:template:
          f:metadata:
            f:labels:
              .: {}
              f:app: {}
          f:spec:
            f:containers:
              k:{"name":"app"}:
                .: {}
                f:image: {}
                f:imagePullPolicy: {}
                f:name: {}
                f:resources: {}
                f:terminationMessagePath: {}
                f:terminationMessagePolicy: {}
            f:dnsPolicy: {}
            f:restartPolicy: {}
            f:schedulerName: {}
            f:securityContext: {}
            f:terminationGracePeriodSeconds: {}
        f:updateStrategy:
          f:type: {}
    manager: e2e
    operation: Update
    time: "2026-12-30T04:29:54Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:currentNumberScheduled: {}
        f:desiredNumberScheduled: {}
        f:numberAvailable: {}
        f:numberReady: {}
        f:observedGeneration: {}
        f:updatedNumberScheduled: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-30T04:29:59Z"
  name: agent
  namespace: shop
  resourceVersion: "557"
  uid: 818aeb52-2852-4012-b733-50468b1f45a3
spec:
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: agent
  template:
    metadata:
      labels:
        app: agent
    spec:
      containers:
      - image: agent:1
        imagePullPolicy: IfNotPresent
        name: app
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
  updateStrategy:
    type: OnDelete
status:
  currentNumberScheduled: 2
  desiredNumberScheduled: 2
  numberAvailable: 2
  numberMisscheduled: 0
  numberReady: 2
  observedGeneration: 1
  updatedNumberScheduled: 2
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    apps.openyurt.io/update-strategy: OTA
    deprecated.daemonset.template.generation: "2"
  creationTimestamp: "2026-12-30T04:29:56Z"
  generation: 2
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:apps.openyurt.io/update-strategy: {}
          f:deprecated.daemonset.template.generation: {}
      f:spec:
        f:revisionHistoryLimit: {}
        f:selector: {}
        f:template:
          f:metadata:
            f:labels:
              .: {}
              f:app: {}
          f:spec:
            f:containers:
              k:{"name":"app"}:
                .: {}
                f:image: {}
                f:imagePullPolicy: {}
                f:name: {}
                f:resources: {}
                f:terminationMessagePath: {}
                f:terminationMessagePolicy: {}
            f:dnsPolicy: {}
            f:restartPolicy: {}
            f:schedulerName: {}
            f:securityContext: {}
            f:terminationGracePeriodSeconds: {}
        f:updateStrategy:
          f:type: {}
    manager: e2e
    operation: Update
    time: "2026-12-30T04:30:00Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:currentNumberScheduled: {}
        f:desiredNumberScheduled: {}
        f:numberAvailable: {}
        f:numberReady: {}
        f:observedGeneration: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-30T04:30:00Z"
  name: kiosk
  namespace: shop
  resourceVersion: "575"
  uid: f657d8df-626c-4c20-9db1-0744e66baf7f
spec:
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: kiosk
  template:
    metadata:
      labels:
        app: kiosk
    spec:
      containers:
      - image: kiosk:2
        imagePullPolicy: IfNotPresent
        name: app
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
  updateStrategy:
    type: OnDelete
status:
  currentNumberScheduled: 2
  desiredNumberScheduled: 2
  numberAvailable: 2
  numberMisscheduled: 0
  numberReady: 2
  observedGeneration: 2
---
apiVersion: apps.kruise.io/v1beta1
kind: PersistentPodState
metadata:
  creationTimestamp: "2026-12-30T04:29:51Z"
  generation: 1
  name: db
  namespace: shop
  resourceVersion: "558"
  uid: beafd520-634d-4859-963d-04c0c5c12aed
spec:
  persistentPodAnnotations:
  - key: example.com/role
  persistentPodStateRetentionPolicy: WhenDeleted
  requiredPersistentTopology:
    keys:
    - topology.kubernetes.io/zone
    nodeTopologyKeys:
    - topology.kubernetes.io/zone
  targetRef:
    apiVersion: apps/v1
    kind: StatefulSet
    name: db
status:
  conditions:
  - lastTransitionTime: "2026-12-30T04:29:53Z"
    message: recording the pods of StatefulSet db
    reason: Recording
    status: "True"
    type: Ready
  observedGeneration: 1
  podStates:
    db-0:
      annotations:
        example.com/role: member
      nodeName: east
      nodeTopologyLabels:
        topology.kubernetes.io/zone: east
    db-1:
      annotations:
        example.com/role: member
      nodeName: west
      nodeTopologyLabels:
        topology.kubernetes.io/zone: west
  workloadUID: 87c2dbb5-ff6a-42d7-b772-5cde05644ff4
---
apiVersion: apps.kruise.io/v1beta1
kind: PersistentPodState
metadata:
  creationTimestamp: "2026-12-30T04:29:54Z"
  generation: 1
  name: queue
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    controller: true
    kind: StatefulSet
    name: queue
    uid: 2e5b64ab-6981-460e-b4d2-0eb6dba2bcb3
  resourceVersion: "514"
  uid: eea4c05a-d7e3-4a2e-9270-523b48808d44
spec:
  preferredPersistentTopology:
  - preference:
      keys:
      - kubernetes.io/hostname
      nodeTopologyKeys:
      - kubernetes.io/hostname
    weight: 100
  targetRef:
    apiVersion: apps/v1
    kind: StatefulSet
    name: queue
status:
  conditions:
  - lastTransitionTime: "2026-12-30T04:29:55Z"
    message: recording the pods of StatefulSet queue
    reason: Recording
    status: "True"
    type: Ready
  observedGeneration: 1
  podStates:
    queue-0:
      nodeName: west
      nodeTopologyLabels:
        kubernetes.io/hostname: west
  workloadUID: 2e5b64ab-6981-460e-b4d2-0eb6dba2bcb3
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  annotations:
    deployment.kubernetes.io/desired-replicas: "1"
    deployment.kubernetes.io/max-replicas: "2"
    deployment.kubernetes.io/revision: "1"
    graft.dev/tracing: '{"instance":"shop/main","env":{"app":{"JAEGER_PROPAGATION":"jaeger,b3,w3c","JAEGER_SERVICE_NAME":"checkout.shop"}},"annotations":["prometheus.io/port","prometheus.io/scrape"]}'
    prometheus.io/port: "14271"
    prometheus.io/scrape: "true"
    sidecar.jaegertracing.io/inject: "true"
  creationTimestamp: "2026-12-30T04:29:53Z"
  generation: 1
  labels:
    app: checkout
    mesh: "on"
    pod-template-hash: 6b557f8985
  name: checkout-6b557f8985
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: Deployment
    name: checkout
    uid: 21d97389-5635-492c-ab07-9721472156fd
  resourceVersion: "532"
  uid: 27e7830e-d73f-4824-b505-a443305ecfb3
spec:
  replicas: 1
  selector:
    matchLabels:
      app: checkout
      pod-template-hash: 6b557f8985
  template:
    metadata:
      labels:
        app: checkout
        mesh: "on"
        pod-template-hash: 6b557f8985
    spec:
      containers:
      - env:
        - name: JAEGER_SERVICE_NAME
          value: checkout.shop
        - name: JAEGER_PROPAGATION
          value: jaeger,b3,w3c
        image: checkout:1
        imagePullPolicy: IfNotPresent
        name: app
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      - args:
        - --agent.tags=cluster=undefined,container.name=app,deployment.name=checkout,host.ip=${HOST_IP:},pod.name=${POD_NAME:},pod.namespace=shop
        - --reporter.grpc.host-port=dns:///main-collector-headless.shop.svc:14250
        env:
        - name: POD_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.name
        - name: HOST_IP
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: status.hostIP
        image: jaegertracing/jaeger-agent:1.62.0
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 5
          httpGet:
            path: /
            port: 14271
            scheme: HTTP
          initialDelaySeconds: 5
          periodSeconds: 15
          successThreshold: 1
          timeoutSeconds: 1
        name: jaeger-agent
        ports:
        - containerPort: 5775
          name: zk-compact-trft
          protocol: UDP
        - containerPort: 5778
          name: config-rest
          protocol: TCP
        - containerPort: 6831
          name: jg-compact-trft
          protocol: UDP
        - containerPort: 6832
          name: jg-binary-trft
          protocol: UDP
        - containerPort: 14271
          name: admin-http
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /
            port: 14271
            scheme: HTTP
          initialDelaySeconds: 1
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 1
        resources:
          limits:
            memory: 128Mi
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 1
  fullyLabeledReplicas: 1
  observedGeneration: 1
  readyReplicas: 1
  replicas: 1
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  annotations:
    apps.openyurt.io/ref-nodepool: east
    deployment.kubernetes.io/desired-replicas: "2"
    deployment.kubernetes.io/max-replicas: "3"
    deployment.kubernetes.io/revision: "1"
    graft.dev/pool-render: '{"render":"th5v6sl2","pod":"itnulnj5","revision":"scanner-jy3qcrfc","podRevision":"scanner-jy3qcrfc","replicas":2,"fields":{"metadata":{"annotations":{"apps.openyurt.io/ref-nodepool":{}},"labels":{"app":{},"apps.openyurt.io/pool-name":{}}},"spec":{"template":{"metadata":{"labels":{"app":{},"apps.openyurt.io/pool-name":{}}},"spec":{"containers":{"app":{"image":{},"imagePullPolicy":{},"name":{}}},"nodeSelector":{"apps.openyurt.io/nodepool":{}}}}}}}'
  creationTimestamp: "2026-12-30T04:29:52Z"
  generation: 1
  labels:
    app: scanner
    apps.openyurt.io/controller-revision-hash: scanner-jy3qcrfc
    apps.openyurt.io/pool-name: east
    pod-template-hash: 6476886c4d
  name: scanner-east-ekthxoh4-6476886c4d
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: Deployment
    name: scanner-east-ekthxoh4
    uid: 8fc53d81-f2a3-4b5e-aab8-3ef6ed449b11
  resourceVersion: "517"
  uid: f1cbefa0-e623-4e7f-92ea-aa032b697302
spec:
  replicas: 2
  selector:
    matchLabels:
      app: scanner
      apps.openyurt.io/pool-name: east
      pod-template-hash: 6476886c4d
  template:
    metadata:
      labels:
        app: scanner
        apps.openyurt.io/controller-revision-hash: scanner-jy3qcrfc
        apps.openyurt.io/pool-name: east
        pod-template-hash: 6476886c4d
    spec:
      containers:
      - image: scanner:2
        imagePullPolicy: Always
        name: app
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      nodeSelector:
        apps.openyurt.io/nodepool: east
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 2
  fullyLabeledReplicas: 2
  observedGeneration: 1
  readyReplicas: 2
  replicas: 2
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  annotations:
    apps.openyurt.io/ref-nodepool: west
    deployment.kubernetes.io/desired-replicas: "1"
    deployment.kubernetes.io/max-replicas: "2"
    deployment.kubernetes.io/revision: "1"
    graft.dev/pool-render: '{"render":"ohvjzxe6","pod":"6bjg5ooi","revision":"scanner-jy3qcrfc","podRevision":"scanner-jy3qcrfc","replicas":1,"fields":{"metadata":{"annotations":{"apps.openyurt.io/ref-nodepool":{}},"labels":{"app":{},"apps.openyurt.io/pool-name":{}}},"spec":{"template":{"metadata":{"labels":{"app":{},"apps.openyurt.io/pool-name":{}}},"spec":{"containers":{"app":{"image":{},"imagePullPolicy":{},"name":{}}},"nodeSelector":{"apps.openyurt.io/nodepool":{}}}}}}}'
  creationTimestamp: "2026-12-30T04:29:52Z"
  generation: 1
  labels:
    app: scanner
    apps.openyurt.io/controller-revision-hash: scanner-jy3qcrfc
    apps.openyurt.io/pool-name: west
    pod-template-hash: 6ddd6849dc
  name: scanner-west-lglwxfbe-6ddd6849dc
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: Deployment
    name: scanner-west-lglwxfbe
    uid: 70416b8d-6bba-42a4-bbd4-68e9e5db72c2
  resourceVersion: "466"
  uid: 0db0b50f-4189-439f-b04c-4e704b53552e
spec:
  replicas: 1
  selector:
    matchLabels:
      app: scanner
      apps.openyurt.io/pool-name: west
      pod-template-hash: 6ddd6849dc
  template:
    metadata:
      labels:
        app: scanner
        apps.openyurt.io/controller-revision-hash: scanner-jy3qcrfc
        apps.openyurt.io/pool-name: west
        pod-template-hash: 6ddd6849dc
    spec:
      containers:
      - image: scanner:1
        imagePullPolicy: Always
        name: app
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      nodeSelector:
        apps.openyurt.io/nodepool: west
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 1
  fullyLabeledReplicas: 1
  observedGeneration: 1
  readyReplicas: 1
  replicas: 1
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  annotations:
    deployment.kubernetes.io/desired-replicas: "4"
    deployment.kubernetes.io/max-replicas: "5"
    deployment.kubernetes.io/revision: "1"
  creationTimestamp: "2026-12-30T04:29:52Z"
  generation: 1
  labels:
    app: web
    pod-template-hash: 79b8b98774
  name: web-79b8b98774
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: Deployment
    name: web
    uid: 2a4cad79-c6ed-4885-b7c6-80d90a4e961c
  resourceVersion: "534"
  uid: c6d6c5d8-6b4d-45dc-8300-497aed217058
spec:
  replicas: 4
  selector:
    matchLabels:
      app: web
      pod-template-hash: 79b8b98774
  template:
    metadata:
      labels:
        app: web
        pod-template-hash: 79b8b98774
    spec:
      containers:
      - image: web:1
        imagePullPolicy: IfNotPresent
        name: app
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 4
  fullyLabeledReplicas: 4
  observedGeneration: 1
  readyReplicas: 4
  replicas: 4
---
apiVersion: apps/v1
data:
  spec:
    $patch: replace
    containers:
    - image: audit:2
      imagePullPolicy: IfNotPresent
      name: audit
      podInjectPolicy: BeforeAppContainer
      resources: {}
      shareVolumePolicy:
        type: disabled
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      upgradeStrategy:
        upgradeType: ColdUpgrade
    imagePullSecrets: null
    initContainers: null
    patchPodMetadata: null
    volumes: null
kind: ControllerRevision
metadata:
  annotations:
    kruise.io/sidecarset-hash: 5c642272v779cwdcb2ww749842bbvwv28c8w98689z72f94w24z29dx6dz8wzx64
    kruise.io/sidecarset-hash-without-image: ff4fv52427wdd27bd7cz65z5552bw5fdd7wx82w26z97d5v4fd2w894b99vv4864
  creationTimestamp: "2026-12-30T04:30:00Z"
  labels:
    apps.kruise.io/sidecarset-custom-version: next
    controller.kubernetes.io/hash: 78449bf8
    kruise.io/sidecarset-name: audit
  name: audit-78449bf8
  namespace: graft-system
  ownerReferences:
  - apiVersion: apps.kruise.io/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: SidecarSet
    name: audit
    uid: f3133f0c-f3c6-4673-be62-1eabc69ca311
  resourceVersion: "579"
  uid: 9f9c0c4a-96b8-4225-b090-bc39d93649c9
revision: 2
---
apiVersion: apps/v1
data:
  spec:
    $patch: replace
    containers:
    - image: audit:1
      imagePullPolicy: IfNotPresent
      name: audit
      podInjectPolicy: BeforeAppContainer
      resources: {}
      shareVolumePolicy:
        type: disabled
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      upgradeStrategy:
        upgradeType: ColdUpgrade
    imagePullSecrets: null
    initContainers: null
    patchPodMetadata: null
    volumes: null
kind: ControllerRevision
metadata:
  annotations:
    kruise.io/sidecarset-hash: b944b828ddd49wz978fxz6dd5z5z7vvc442z6c694668d8zv4wbx77z25858496c
    kruise.io/sidecarset-hash-without-image: ff4fv52427wdd27bd7cz65z5552bw5fdd7wx82w26z97d5v4fd2w894b99vv4864
  creationTimestamp: "2026-12-30T04:29:51Z"
  labels:
    apps.kruise.io/sidecarset-custom-version: stable
    controller.kubernetes.io/hash: 79667c9f
    kruise.io/sidecarset-name: audit
  name: audit-79667c9f
  namespace: graft-system
  ownerReferences:
  - apiVersion: apps.kruise.io/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: SidecarSet
    name: audit
    uid: f3133f0c-f3c6-4673-be62-1eabc69ca311
  resourceVersion: "362"
  uid: aa387e80-b858-4dc6-98dd-f2ab443a9d8d
revision: 1
---
apiVersion: apps/v1
data:
  spec:
    $patch: replace
    containers:
    - image: log:2
      imagePullPolicy: IfNotPresent
      name: log
      podInjectPolicy: BeforeAppContainer
      resources: {}
      shareVolumePolicy:
        type: disabled
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      upgradeStrategy:
        upgradeType: ColdUpgrade
    imagePullSecrets: null
    initContainers: null
    patchPodMetadata: null
    volumes: null
kind: ControllerRevision
metadata:
  annotations:
    kruise.io/sidecarset-hash: f7f9225f8wf7fb282fvvc864xwf6bv66869298824724xf2bwz244b94x5xc62zb
    kruise.io/sidecarset-hash-without-image: 4424wfff8b57d47vb7684zc4bb5478vxwwdcz7dd2xdwbf4d4446424d4w29cwd5
  creationTimestamp: "2026-12-30T04:30:00Z"
  labels:
    controller.kubernetes.io/hash: 6ddd9575bb
    kruise.io/sidecarset-name: log
  name: log-6ddd9575bb
  namespace: graft-system
  ownerReferences:
  - apiVersion: apps.kruise.io/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: SidecarSet
    name: log
    uid: 7a6ddf74-7baa-4b1d-b8bc-96ca0f4e8848
  resourceVersion: "582"
  uid: e957c3f1-54ba-4e6c-a2f0-f1c7229133e9
revision: 2
---
apiVersion: apps/v1
data:
  spec:
    $patch: replace
    containers:
    - image: log:1
      imagePullPolicy: IfNotPresent
      name: log
      podInjectPolicy: BeforeAppContainer
      resources: {}
      shareVolumePolicy:
        type: disabled
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      upgradeStrategy:
        upgradeType: ColdUpgrade
    imagePullSecrets: null
    initContainers: null
    patchPodMetadata: null
    volumes: null
kind: ControllerRevision
metadata:
  annotations:
    kruise.io/sidecarset-hash: f4z74444x5c84fw5v789f59d7fwbdd47dwvbw4bv9vwx4fxv24x4b488v4d54wc4
    kruise.io/sidecarset-hash-without-image: 4424wfff8b57d47vb7684zc4bb5478vxwwdcz7dd2xdwbf4d4446424d4w29cwd5
  creationTimestamp: "2026-12-30T04:29:50Z"
  labels:
    controller.kubernetes.io/hash: 784fbc4767
    kruise.io/sidecarset-name: log
  name: log-784fbc4767
  namespace: graft-system
  ownerReferences:
  - apiVersion: apps.kruise.io/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: SidecarSet
    name: log
    uid: 7a6ddf74-7baa-4b1d-b8bc-96ca0f4e8848
  resourceVersion: "354"
  uid: 4c7fafc4-515d-4a71-9439-64941b01ba58
revision: 1
---
apiVersion: apps/v1
data:
  spec:
    $patch: replace
    containers:
    - image: proxy:1
      imagePullPolicy: IfNotPresent
      name: proxy
      podInjectPolicy: BeforeAppContainer
      resources: {}
      shareVolumePolicy:
        type: disabled
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      upgradeStrategy:
        hotUpgradeEmptyImage: empty:1
        upgradeType: HotUpgrade
    imagePullSecrets: null
    initContainers: null
    patchPodMetadata: null
    volumes: null
kind: ControllerRevision
metadata:
  annotations:
    kruise.io/sidecarset-hash: bdfcz6x484w7fc966454x5wd949d97b5764xdwdf989w6zdzvv56vcw4xb4v2cc8
    kruise.io/sidecarset-hash-without-image: 5w77f844v4d4vv4dbxdbvdzfw5d26w2x7wzx5wz7c874d6545vb8b4zf8df5zb8w
  creationTimestamp: "2026-12-30T04:29:50Z"
  labels:
    controller.kubernetes.io/hash: 578f8c8779
    kruise.io/sidecarset-name: proxy
  name: proxy-578f8c8779
  namespace: graft-system
  ownerReferences:
  - apiVersion: apps.kruise.io/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: SidecarSet
    name: proxy
    uid: 7c99c3e5-b434-48a2-ad7a-92a48b272dc0
  resourceVersion: "358"
  uid: afb23b14-7806-4395-b379-91f0374532bf
revision: 1
---
apiVersion: apps/v1
data:
  spec:
    $patch: replace
    containers:
    - image: proxy:2
      imagePullPolicy: IfNotPresent
      name: proxy
      podInjectPolicy: BeforeAppContainer
      resources: {}
      shareVolumePolicy:
        type: disabled
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      upgradeStrategy:
        hotUpgradeEmptyImage: empty:1
        upgradeType: HotUpgrade
    imagePullSecrets: null
    initContainers: null
    patchPodMetadata: null
    volumes: null
kind: ControllerRevision
metadata:
  annotations:
    kruise.io/sidecarset-hash: x956fbvb67bbvfc4w47x52fxwxf68v566c7c4bzbc8978c7v44dcvz5xb6b47727
    kruise.io/sidecarset-hash-without-image: 5w77f844v4d4vv4dbxdbvdzfw5d26w2x7wzx5wz7c874d6545vb8b4zf8df5zb8w
  creationTimestamp: "2026-12-30T04:30:02Z"
  labels:
    controller.kubernetes.io/hash: 6d758779db
    kruise.io/sidecarset-name: proxy
  name: proxy-6d758779db
  namespace: graft-system
  ownerReferences:
  - apiVersion: apps.kruise.io/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: SidecarSet
    name: proxy
    uid: 7c99c3e5-b434-48a2-ad7a-92a48b272dc0
  resourceVersion: "603"
  uid: b4f64e0c-3521-4005-a5ba-e054295adf8a
revision: 2
---
apiVersion: apps/v1
data:
  spec:
    template:
      $patch: replace
      metadata:
        labels:
          app: agent
      spec:
        containers:
        - image: agent:1
          imagePullPolicy: IfNotPresent
          name: app
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
kind: ControllerRevision
metadata:
  annotations:
    apps.openyurt.io/update-strategy: AdvancedRollingUpdate
    deprecated.daemonset.template.generation: "1"
  creationTimestamp: "2026-12-30T04:29:55Z"
  labels:
    app: agent
    controller-revision-hash: 6b559db674
  name: agent-6b559db674
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: DaemonSet
    name: agent
    uid: 818aeb52-2852-4012-b733-50468b1f45a3
  resourceVersion: "464"
  uid: 1066f357-dcd8-43fa-984f-42ced8f3d791
revision: 1
---
apiVersion: apps/v1
data:
  spec:
    template:
      $patch: replace
      metadata:
        annotations:
          example.com/role: member
        labels:
          app: db
      spec:
        containers:
        - image: db:1
          imagePullPolicy: IfNotPresent
          name: app
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
kind: ControllerRevision
metadata:
  creationTimestamp: "2026-12-30T04:29:53Z"
  labels:
    app: db
    controller.kubernetes.io/hash: 7f559fccc7
  name: db-7f559fccc7
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: StatefulSet
    name: db
    uid: 87c2dbb5-ff6a-42d7-b772-5cde05644ff4
  resourceVersion: "407"
  uid: fefcee58-f683-475a-90fa-4e0a1eb87a74
revision: 1
---
apiVersion: apps/v1
data:
  spec:
    template:
      $patch: replace
      metadata:
        labels:
          app: kiosk
      spec:
        containers:
        - image: kiosk:1
          imagePullPolicy: IfNotPresent
          name: app
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
kind: ControllerRevision
metadata:
  annotations:
    apps.openyurt.io/update-strategy: OTA
    deprecated.daemonset.template.generation: "1"
  creationTimestamp: "2026-12-30T04:29:57Z"
  labels:
    app: kiosk
    controller-revision-hash: 58f5468658
  name: kiosk-58f5468658
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: DaemonSet
    name: kiosk
    uid: f657d8df-626c-4c20-9db1-0744e66baf7f
  resourceVersion: "494"
  uid: 5ea2ab3c-3fb8-4c48-93fd-2bfecc5e18c1
revision: 1
---
apiVersion: apps/v1
data:
  spec:
    template:
      $patch: replace
      metadata:
        labels:
          app: kiosk
      spec:
        containers:
        - image: kiosk:2
          imagePullPolicy: IfNotPresent
          name: app
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
kind: ControllerRevision
metadata:
  annotations:
    apps.openyurt.io/update-strategy: OTA
    deprecated.daemonset.template.generation: "2"
  creationTimestamp: "2026-12-30T04:30:00Z"
  labels:
    app: kiosk
    controller-revision-hash: 5b747c9db5
  name: kiosk-5b747c9db5
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: DaemonSet
    name: kiosk
    uid: f657d8df-626c-4c20-9db1-0744e66baf7f
  resourceVersion: "574"
  uid: b2bf3a4d-039b-4898-a96e-bf9821ad5f75
revision: 2
---
apiVersion: apps/v1
data:
  spec:
    template:
      $patch: replace
      metadata:
        labels:
          app: ledger
          apps.openyurt.io/controller-revision-hash: ledger-6kkhtie5
          apps.openyurt.io/pool-name: east
      spec:
        containers:
        - image: ledger:1
          imagePullPolicy: IfNotPresent
          name: app
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        nodeSelector:
          apps.openyurt.io/nodepool: east
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
kind: ControllerRevision
metadata:
  annotations:
    apps.openyurt.io/ref-nodepool: east
    graft.dev/pool-render: '{"render":"tg2yc5xp","pod":"qexkajvy","revision":"ledger-6kkhtie5","podRevision":"ledger-6kkhtie5","replicas":1,"fields":{"metadata":{"annotations":{"apps.openyurt.io/ref-nodepool":{}},"labels":{"apps.openyurt.io/pool-name":{},"apps.openyurt.io/ref-yurtappset":{}}},"spec":{"serviceName":{},"template":{"metadata":{"labels":{"app":{},"apps.openyurt.io/pool-name":{}}},"spec":{"containers":{"app":{"image":{},"name":{}}},"nodeSelector":{"apps.openyurt.io/nodepool":{}}}}}}}'
  creationTimestamp: "2026-12-30T04:29:53Z"
  labels:
    app: ledger
    apps.openyurt.io/controller-revision-hash: ledger-6kkhtie5
    apps.openyurt.io/pool-name: east
    controller.kubernetes.io/hash: 6f44bd9449
  name: ledger-east-atk5pnza-6f44bd9449
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: StatefulSet
    name: ledger-east-atk5pnza
    uid: c1da55e8-fab8-43e1-af37-6acf4c501397
  resourceVersion: "397"
  uid: 0829dccb-db19-4c2b-a9cd-12122b1c4dba
revision: 1
---
apiVersion: apps/v1
data:
  spec:
    template:
      $patch: replace
      metadata:
        labels:
          app: ledger
          apps.openyurt.io/controller-revision-hash: ledger-6kkhtie5
          apps.openyurt.io/pool-name: west
      spec:
        containers:
        - image: ledger:2
          imagePullPolicy: IfNotPresent
          name: app
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        nodeSelector:
          apps.openyurt.io/nodepool: west
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
kind: ControllerRevision
metadata:
  annotations:
    apps.openyurt.io/ref-nodepool: west
    graft.dev/pool-render: '{"render":"fskiyxgf","pod":"bccpr247","revision":"ledger-6kkhtie5","podRevision":"ledger-6kkhtie5","replicas":1,"fields":{"metadata":{"annotations":{"apps.openyurt.io/ref-nodepool":{}},"labels":{"apps.openyurt.io/pool-name":{},"apps.openyurt.io/ref-yurtappset":{}}},"spec":{"serviceName":{},"template":{"metadata":{"labels":{"app":{},"apps.openyurt.io/pool-name":{}}},"spec":{"containers":{"app":{"image":{},"name":{}}},"nodeSelector":{"apps.openyurt.io/nodepool":{}}}}}}}'
  creationTimestamp: "2026-12-30T04:29:53Z"
  labels:
    app: ledger
    apps.openyurt.io/controller-revision-hash: ledger-6kkhtie5
    apps.openyurt.io/pool-name: west
    controller.kubernetes.io/hash: 745d6bf95b
  name: ledger-west-zr7cptih-745d6bf95b
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: StatefulSet
    name: ledger-west-zr7cptih
    uid: 553b8900-80ed-452d-b328-7e006a4a0de0
  resourceVersion: "413"
  uid: 1b9478a5-cdf1-4675-aeaf-4723e0cebb27
revision: 1
---
apiVersion: apps/v1
data:
  spec:
    template:
      $patch: replace
      metadata:
        labels:
          app: queue
      spec:
        containers:
        - env:
          - name: JAEGER_SERVICE_NAME
            value: queue.shop
          - name: JAEGER_PROPAGATION
            value: jaeger,b3,w3c
          image: queue:1
          imagePullPolicy: IfNotPresent
          name: app
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        - args:
          - --agent.tags=cluster=undefined,container.name=app,deployment.name=queue,host.ip=${HOST_IP:},pod.name=${POD_NAME:},pod.namespace=shop
          - --reporter.grpc.host-port=dns:///main-collector-headless.shop.svc:14250
          env:
          - name: POD_NAME
            valueFrom:
              fieldRef:
                apiVersion: v1
                fieldPath: metadata.name
          - name: HOST_IP
            valueFrom:
              fieldRef:
                apiVersion: v1
                fieldPath: status.hostIP
          image: jaegertracing/jaeger-agent:1.62.0
          imagePullPolicy: IfNotPresent
          livenessProbe:
            failureThreshold: 5
            httpGet:
              path: /
              port: 14271
              scheme: HTTP
            initialDelaySeconds: 5
            periodSeconds: 15
            successThreshold: 1
            timeoutSeconds: 1
          name: jaeger-agent
          ports:
          - containerPort: 5775
            name: zk-compact-trft
            protocol: UDP
          - containerPort: 5778
            name: config-rest
            protocol: TCP
          - containerPort: 6831
            name: jg-compact-trft
            protocol: UDP
          - containerPort: 6832
            name: jg-binary-trft
            protocol: UDP
          - containerPort: 14271
            name: admin-http
            protocol: TCP
          readinessProbe:
            failureThreshold: 3
            httpGet:
              path: /
              port: 14271
              scheme: HTTP
            initialDelaySeconds: 1
            periodSeconds: 10
            successThreshold: 1
            timeoutSeconds: 1
          resources:
            limits:
              memory: 128Mi
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
kind: ControllerRevision
metadata:
  annotations:
    graft.dev/tracing: '{"instance":"shop/main","env":{"app":{"JAEGER_PROPAGATION":"jaeger,b3,w3c","JAEGER_SERVICE_NAME":"queue.shop"}},"annotations":["prometheus.io/port","prometheus.io/scrape"]}'
    kruise.io/auto-generate-persistent-pod-state: "true"
    kruise.io/preferred-persistent-topology: kubernetes.io/hostname
    prometheus.io/port: "14271"
    prometheus.io/scrape: "true"
    sidecar.jaegertracing.io/inject: "true"
  creationTimestamp: "2026-12-30T04:29:54Z"
  labels:
    app: queue
    controller.kubernetes.io/hash: 6f79fd8fd5
  name: queue-6f79fd8fd5
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: StatefulSet
    name: queue
    uid: 2e5b64ab-6981-460e-b4d2-0eb6dba2bcb3
  resourceVersion: "439"
  uid: f4d7e297-18b3-41fb-b87c-2444dd5dd0e2
revision: 1
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-12-30T04:29:57Z"
  generateName: agent-
  generation: 1
  labels:
    app: agent
    controller-revision-hash: 6b559db674
    pod-template-generation: "1"
  name: agent-67hpw
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: DaemonSet
    name: agent
    uid: 818aeb52-2852-4012-b733-50468b1f45a3
  resourceVersion: "516"
  uid: e8c2bf64-2c08-444b-857a-e1faa8280d5f
spec:
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchFields:
          - key: metadata.name
            operator: In
            values:
            - east
  containers:
  - image: agent:1
    imagePullPolicy: IfNotPresent
    name: app
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  nodeName: east
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
  - effect: NoSchedule
    key: node.kubernetes.io/disk-pressure
    operator: Exists
  - effect: NoSchedule
    key: node.kubernetes.io/memory-pressure
    operator: Exists
  - effect: NoSchedule
    key: node.kubernetes.io/pid-pressure
    operator: Exists
  - effect: NoSchedule
    key: node.kubernetes.io/unschedulable
    operator: Exists
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:57Z"
    status: "True"
    type: PodScheduled
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:58Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:58Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:58Z"
    status: "True"
    type: Ready
  containerStatuses:
  - containerID: simulated://1798604998203632883-IL4GUPLU4G6XZYWEQDCKD62XS5
    image: agent:1
    imageID: sha256:b0583f664596326cd9c99b285dec1ac065c19e79d891dbbcc32856bdbb5ba8fd
    lastState: {}
    name: app
    ready: true
    resources: {}
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-12-30T04:29:58Z"
  observedGeneration: 1
  phase: Running
  qosClass: BestEffort
  startTime: "2026-12-30T04:29:58Z"
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-12-30T04:29:58Z"
  generateName: agent-
  generation: 1
  labels:
    app: agent
    controller-revision-hash: 6b559db674
    pod-template-generation: "1"
  name: agent-9477p
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: DaemonSet
    name: agent
    uid: 818aeb52-2852-4012-b733-50468b1f45a3
  resourceVersion: "549"
  uid: 1ed99ae6-9934-48e9-9555-96cf86c6604f
spec:
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchFields:
          - key: metadata.name
            operator: In
            values:
            - west
  containers:
  - image: agent:1
    imagePullPolicy: IfNotPresent
    name: app
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  nodeName: west
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
  - effect: NoSchedule
    key: node.kubernetes.io/disk-pressure
    operator: Exists
  - effect: NoSchedule
    key: node.kubernetes.io/memory-pressure
    operator: Exists
  - effect: NoSchedule
    key: node.kubernetes.io/pid-pressure
    operator: Exists
  - effect: NoSchedule
    key: node.kubernetes.io/unschedulable
    operator: Exists
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:59Z"
    status: "True"
    type: PodScheduled
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:59Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:59Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:59Z"
    status: "True"
    type: Ready
  containerStatuses:
  - containerID: simulated://1798604999266262774-GVMAGHV7L6YEHFZO6JN5QK22TQ
    image: agent:1
    imageID: sha256:b0583f664596326cd9c99b285dec1ac065c19e79d891dbbcc32856bdbb5ba8fd
    lastState: {}
    name: app
    ready: true
    resources: {}
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-12-30T04:29:59Z"
  observedGeneration: 1
  phase: Running
  qosClass: BestEffort
  startTime: "2026-12-30T04:29:59Z"
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    graft.dev/sidecar-writes: '{"proxy-2":{"from":"empty:1","to":"proxy:2","reportedImage":"empty:1","containerID":"simulated://1798604995224320145-HHK35QAIZLUP6K3L5ZD3PL7RMK","restartCount":0}}'
    kruise.io/sidecarset-hash: '{"audit":{"updateTimestamp":"2026-12-30T04:29:53Z","hash":"b944b828ddd49wz978fxz6dd5z5z7vvc442z6c694668d8zv4wbx77z25858496c","sidecarSetName":"audit","sidecarList":["audit"],"controllerRevision":"audit-79667c9f"},"proxy":{"updateTimestamp":"2026-12-30T04:30:02Z","hash":"x956fbvb67bbvfc4w47x52fxwxf68v566c7c4bzbc8978c7v44dcvz5xb6b47727","sidecarSetName":"proxy","sidecarList":["proxy"],"controllerRevision":"proxy-6d758779db"}}'
    kruise.io/sidecarset-hash-without-image: '{"audit":{"updateTimestamp":"2026-12-30T04:29:53Z","hash":"ff4fv52427wdd27bd7cz65z5552bw5fdd7wx82w26z97d5v4fd2w894b99vv4864","sidecarSetName":"audit","sidecarList":["audit"]},"proxy":{"updateTimestamp":"2026-12-30T04:29:53Z","hash":"5w77f844v4d4vv4dbxdbvdzfw5d26w2x7wzx5wz7c874d6545vb8b4zf8df5zb8w","sidecarSetName":"proxy","sidecarList":["proxy"]}}'
    kruise.io/sidecarset-injected-list: audit,proxy
    kruise.io/sidecarset-inplace-update-state: '{"proxy":{"revision":"x956fbvb67bbvfc4w47x52fxwxf68v566c7c4bzbc8978c7v44dcvz5xb6b47727","updateTimestamp":"2026-12-30T04:30:02Z","lastContainerStatuses":{"proxy-2":{"imageID":"sha256:0ee0ee0a85939f8be89e552e53752a09c40db3a81614b3044c127d4f409671c3"}}}}'
    kruise.io/sidecarset-working-hotupgrade-container: '{"proxy":"proxy-2"}'
    version.sidecarset.kruise.io/proxy-1: "1"
    version.sidecarset.kruise.io/proxy-2: "601"
    versionalt.sidecarset.kruise.io/proxy-1: "601"
    versionalt.sidecarset.kruise.io/proxy-2: "1"
  creationTimestamp: "2026-12-30T04:29:53Z"
  generateName: checkout-6b557f8985-
  generation: 2
  labels:
    app: checkout
    mesh: "on"
    pod-template-hash: 6b557f8985
  name: checkout-6b557f8985-wpwvs
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: checkout-6b557f8985
    uid: 27e7830e-d73f-4824-b505-a443305ecfb3
  resourceVersion: "609"
  uid: e48f1f9c-2b37-4743-8f25-c09f6f4acb9a
spec:
  containers:
  - env:
    - name: IS_INJECTED
      value: "true"
    image: audit:1
    imagePullPolicy: IfNotPresent
    name: audit
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  - env:
    - name: IS_INJECTED
      value: "true"
    - name: SIDECARSET_VERSION
      valueFrom:
        fieldRef:
          apiVersion: v1
          fieldPath: metadata.annotations['version.sidecarset.kruise.io/proxy-1']
    - name: SIDECARSET_VERSION_ALT
      valueFrom:
        fieldRef:
          apiVersion: v1
          fieldPath: metadata.annotations['versionalt.sidecarset.kruise.io/proxy-1']
    image: proxy:1
    imagePullPolicy: IfNotPresent
    name: proxy-1
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  - env:
    - name: IS_INJECTED
      value: "true"
    - name: SIDECARSET_VERSION
      valueFrom:
        fieldRef:
          apiVersion: v1
          fieldPath: metadata.annotations['version.sidecarset.kruise.io/proxy-2']
    - name: SIDECARSET_VERSION_ALT
      valueFrom:
        fieldRef:
          apiVersion: v1
          fieldPath: metadata.annotations['versionalt.sidecarset.kruise.io/proxy-2']
    image: proxy:2
    imagePullPolicy: IfNotPresent
    name: proxy-2
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  - env:
    - name: JAEGER_SERVICE_NAME
      value: checkout.shop
    - name: JAEGER_PROPAGATION
      value: jaeger,b3,w3c
    image: checkout:1
    imagePullPolicy: IfNotPresent
    name: app
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  - args:
    - --agent.tags=cluster=undefined,container.name=app,deployment.name=checkout,host.ip=${HOST_IP:},pod.name=${POD_NAME:},pod.namespace=shop
    - --reporter.grpc.host-port=dns:///main-collector-headless.shop.svc:14250
    env:
    - name: POD_NAME
      valueFrom:
        fieldRef:
          apiVersion: v1
          fieldPath: metadata.name
    - name: HOST_IP
      valueFrom:
        fieldRef:
          apiVersion: v1
          fieldPath: status.hostIP
    image: jaegertracing/jaeger-agent:1.62.0
    imagePullPolicy: IfNotPresent
    livenessProbe:
      failureThreshold: 5
      httpGet:
        path: /
        port: 14271
        scheme: HTTP
      initialDelaySeconds: 5
      periodSeconds: 15
      successThreshold: 1
      timeoutSeconds: 1
    name: jaeger-agent
    ports:
    - containerPort: 5775
      name: zk-compact-trft
      protocol: UDP
    - containerPort: 5778
      name: config-rest
      protocol: TCP
    - containerPort: 6831
      name: jg-compact-trft
      protocol: UDP
    - containerPort: 6832
      name: jg-binary-trft
      protocol: UDP
    - containerPort: 14271
      name: admin-http
      protocol: TCP
    readinessProbe:
      failureThreshold: 3
      httpGet:
        path: /
        port: 14271
        scheme: HTTP
      initialDelaySeconds: 1
      periodSeconds: 10
      successThreshold: 1
      timeoutSeconds: 1
    resources:
      limits:
        memory: 128Mi
      requests:
        memory: 128Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  nodeName: east
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:30:02Z"
    message: '{"proxy":true}'
    reason: AllSidecarsetUpgradable
    status: "True"
    type: SidecarSetUpgradable
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:54Z"
    status: "True"
    type: PodScheduled
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:55Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:55Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:55Z"
    status: "True"
    type: Ready
  containerStatuses:
  - containerID: simulated://1798604995224320145-3T6XO553MKK5VSL63IQQDVKQ2G
    image: audit:1
    imageID: sha256:8828993b27adea9346488c6f43feaf35d30eb83ec560f56b81c4436c6ae5d097
    lastState: {}
    name: audit
    ready: true
    resources: {}
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-12-30T04:29:55Z"
  - containerID: simulated://1798604995224320145-WJ34RLDLH5DHB4F3BP5RAVD3YJ
    image: proxy:1
    imageID: sha256:775519ab0479dc5be4e476344c1fc9c5c5d1f41a90b485d4172793aeb2a028d2
    lastState: {}
    name: proxy-1
    ready: true
    resources: {}
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-12-30T04:29:55Z"
  - containerID: simulated://1798604995224320145-HHK35QAIZLUP6K3L5ZD3PL7RMK
    image: empty:1
    imageID: sha256:0ee0ee0a85939f8be89e552e53752a09c40db3a81614b3044c127d4f409671c3
    lastState: {}
    name: proxy-2
    ready: true
    resources: {}
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-12-30T04:29:55Z"
  - containerID: simulated://1798604995224320145-J2RYNTTKIICYFKQE5BBU2YVZYF
    image: checkout:1
    imageID: sha256:a68c0cbabf6548819748258869f418ade22f4b033756905aff04ad9fc28a9e5c
    lastState: {}
    name: app
    ready: true
    resources: {}
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-12-30T04:29:55Z"
  - allocatedResources:
      memory: 128Mi
    containerID: simulated://1798604995224320145-W3FQS7SJCJRWVHSW55CJO26IBV
    image: jaegertracing/jaeger-agent:1.62.0
    imageID: sha256:989ef2f8c5c5a4c6049f3f4427ac0b2c9953b50e7a3626cc66b2e2609dd40666
    lastState: {}
    name: jaeger-agent
    ready: true
    resources:
      limits:
        memory: 128Mi
      requests:
        memory: 128Mi
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-12-30T04:29:55Z"
  observedGeneration: 1
  phase: Running
  qosClass: Burstable
  startTime: "2026-12-30T04:29:55Z"
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    example.com/role: member
  creationTimestamp: "2026-12-30T04:29:54Z"
  generateName: db-
  generation: 1
  labels:
    app: db
    apps.kubernetes.io/pod-index: "0"
    controller-revision-hash: db-7f559fccc7
    statefulset.kubernetes.io/pod-name: db-0
  name: db-0
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: StatefulSet
    name: db
    uid: 87c2dbb5-ff6a-42d7-b772-5cde05644ff4
  resourceVersion: "483"
  uid: a245dbde-9ccc-45f7-8fce-a4bc0e8b628c
spec:
  containers:
  - image: db:1
    imagePullPolicy: IfNotPresent
    name: app
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  hostname: db-0
  nodeName: east
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  subdomain: db
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:55Z"
    status: "True"
    type: PodScheduled
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:55Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:55Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:55Z"
    status: "True"
    type: Ready
  containerStatuses:
  - containerID: simulated://1798604995996792053-GFTRYD3KWPLAZCJFGVS4GQBBW5
    image: db:1
    imageID: sha256:554a4fc4a615bec87da50c62abff59ee6de6e95a87cef45bf37558687b37bc84
    lastState: {}
    name: app
    ready: true
    resources: {}
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-12-30T04:29:55Z"
  observedGeneration: 1
  phase: Running
  qosClass: BestEffort
  startTime: "2026-12-30T04:29:55Z"
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-12-30T04:29:58Z"
  generateName: kiosk-
  generation: 1
  labels:
    app: kiosk
    controller-revision-hash: 58f5468658
    pod-template-generation: "1"
  name: kiosk-9mnq7
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: DaemonSet
    name: kiosk
    uid: f657d8df-626c-4c20-9db1-0744e66baf7f
  resourceVersion: "576"
  uid: cf5472d7-4afb-49c0-8b18-9f9e28905775
spec:
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchFields:
          - key: metadata.name
            operator: In
            values:
            - west
  containers:
  - image: kiosk:1
    imagePullPolicy: IfNotPresent
    name: app
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  nodeName: west
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
  - effect: NoSchedule
    key: node.kubernetes.io/disk-pressure
    operator: Exists
  - effect: NoSchedule
    key: node.kubernetes.io/memory-pressure
    operator: Exists
  - effect: NoSchedule
    key: node.kubernetes.io/pid-pressure
    operator: Exists
  - effect: NoSchedule
    key: node.kubernetes.io/unschedulable
    operator: Exists
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:30:00Z"
    message: 'controllerrevision: 5b747c9db5'
    status: "True"
    type: PodNeedUpgrade
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:58Z"
    status: "True"
    type: PodScheduled
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:58Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:58Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:58Z"
    status: "True"
    type: Ready
  containerStatuses:
  - containerID: simulated://1798604998749030040-L2QE4SS46L4RD7NGQ4QKLU6EG4
    image: kiosk:1
    imageID: sha256:edf881a28341c867dc46576ac9940f0edf0dcc2de2d8ac0e1f6d6b05d25b7e88
    lastState: {}
    name: app
    ready: true
    resources: {}
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-12-30T04:29:58Z"
  observedGeneration: 1
  phase: Running
  qosClass: BestEffort
  startTime: "2026-12-30T04:29:58Z"
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-12-30T04:29:58Z"
  generateName: kiosk-
  generation: 1
  labels:
    app: kiosk
    controller-revision-hash: 58f5468658
    pod-template-generation: "1"
  name: kiosk-mgft4
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: DaemonSet
    name: kiosk
    uid: f657d8df-626c-4c20-9db1-0744e66baf7f
  resourceVersion: "577"
  uid: 11860cea-c148-4a1f-b7c9-9235feaa5cf7
spec:
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchFields:
          - key: metadata.name
            operator: In
            values:
            - east
  containers:
  - image: kiosk:1
    imagePullPolicy: IfNotPresent
    name: app
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  nodeName: east
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
  - effect: NoSchedule
    key: node.kubernetes.io/disk-pressure
    operator: Exists
  - effect: NoSchedule
    key: node.kubernetes.io/memory-pressure
    operator: Exists
  - effect: NoSchedule
    key: node.kubernetes.io/pid-pressure
    operator: Exists
  - effect: NoSchedule
    key: node.kubernetes.io/unschedulable
    operator: Exists
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:30:00Z"
    message: 'controllerrevision: 5b747c9db5'
    status: "True"
    type: PodNeedUpgrade
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:59Z"
    status: "True"
    type: PodScheduled
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:59Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:59Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:59Z"
    status: "True"
    type: Ready
  containerStatuses:
  - containerID: simulated://1798604999384377106-DXRIFW4C5XYP3D7PTBLFIG77YF
    image: kiosk:1
    imageID: sha256:edf881a28341c867dc46576ac9940f0edf0dcc2de2d8ac0e1f6d6b05d25b7e88
    lastState: {}
    name: app
    ready: true
    resources: {}
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-12-30T04:29:59Z"
  observedGeneration: 1
  phase: Running
  qosClass: BestEffort
  startTime: "2026-12-30T04:29:59Z"
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-12-30T04:29:53Z"
  generateName: ledger-east-atk5pnza-
  generation: 1
  labels:
    app: ledger
    apps.kubernetes.io/pod-index: "0"
    apps.openyurt.io/controller-revision-hash: ledger-6kkhtie5
    apps.openyurt.io/pool-name: east
    controller-revision-hash: ledger-east-atk5pnza-6f44bd9449
    statefulset.kubernetes.io/pod-name: ledger-east-atk5pnza-0
  name: ledger-east-atk5pnza-0
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: StatefulSet
    name: ledger-east-atk5pnza
    uid: c1da55e8-fab8-43e1-af37-6acf4c501397
  resourceVersion: "452"
  uid: 2dddb545-e158-4ebd-9a1f-8ca93bb2893e
spec:
  containers:
  - image: ledger:1
    imagePullPolicy: IfNotPresent
    name: app
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  hostname: ledger-east-atk5pnza-0
  nodeName: east
  nodeSelector:
    apps.openyurt.io/nodepool: east
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  subdomain: ledger
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:54Z"
    status: "True"
    type: PodScheduled
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:54Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:54Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:54Z"
    status: "True"
    type: Ready
  containerStatuses:
  - containerID: simulated://1798604994865261109-GEZHCE2DL4FHFC6QX3O2A4NRKM
    image: ledger:1
    imageID: sha256:f7618077b8eeee3fdf349beffe137bccfeb5072c750e3e89f5ebdd281e055482
    lastState: {}
    name: app
    ready: true
    resources: {}
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-12-30T04:29:54Z"
  observedGeneration: 1
  phase: Running
  qosClass: BestEffort
  startTime: "2026-12-30T04:29:54Z"
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-12-30T04:29:54Z"
  generateName: ledger-west-zr7cptih-
  generation: 1
  labels:
    app: ledger
    apps.kubernetes.io/pod-index: "0"
    apps.openyurt.io/controller-revision-hash: ledger-6kkhtie5
    apps.openyurt.io/pool-name: west
    controller-revision-hash: ledger-west-zr7cptih-745d6bf95b
    statefulset.kubernetes.io/pod-name: ledger-west-zr7cptih-0
  name: ledger-west-zr7cptih-0
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: StatefulSet
    name: ledger-west-zr7cptih
    uid: 553b8900-80ed-452d-b328-7e006a4a0de0
  resourceVersion: "482"
  uid: 42185ce6-afdf-4b39-b9cc-f3d61ae23b06
spec:
  containers:
  - image: ledger:2
    imagePullPolicy: IfNotPresent
    name: app
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  hostname: ledger-west-zr7cptih-0
  nodeName: west
  nodeSelector:
    apps.openyurt.io/nodepool: west
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  subdomain: ledger
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:55Z"
    status: "True"
    type: PodScheduled
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:55Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:55Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:55Z"
    status: "True"
    type: Ready
  containerStatuses:
  - containerID: simulated://1798604995928638999-ERIRELFJ7ZGJVND2UK5YIQO542
    image: ledger:2
    imageID: sha256:997088a1e5098693cecc0f1824b4d4dcf261ea313ded9205b41a74b0c5fd7a71
    lastState: {}
    name: app
    ready: true
    resources: {}
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-12-30T04:29:55Z"
  observedGeneration: 1
  phase: Running
  qosClass: BestEffort
  startTime: "2026-12-30T04:29:55Z"
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-12-30T04:29:55Z"
  generateName: queue-
  generation: 1
  labels:
    app: queue
    apps.kubernetes.io/pod-index: "0"
    controller-revision-hash: queue-6f79fd8fd5
    statefulset.kubernetes.io/pod-name: queue-0
  name: queue-0
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: StatefulSet
    name: queue
    uid: 2e5b64ab-6981-460e-b4d2-0eb6dba2bcb3
  resourceVersion: "503"
  uid: 367b853d-f6e4-467f-b046-09c16beed260
spec:
  containers:
  - env:
    - name: JAEGER_SERVICE_NAME
      value: queue.shop
    - name: JAEGER_PROPAGATION
      value: jaeger,b3,w3c
    image: queue:1
    imagePullPolicy: IfNotPresent
    name: app
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  - args:
    - --agent.tags=cluster=undefined,container.name=app,deployment.name=queue,host.ip=${HOST_IP:},pod.name=${POD_NAME:},pod.namespace=shop
    - --reporter.grpc.host-port=dns:///main-collector-headless.shop.svc:14250
    env:
    - name: POD_NAME
      valueFrom:
        fieldRef:
          apiVersion: v1
          fieldPath: metadata.name
    - name: HOST_IP
      valueFrom:
        fieldRef:
          apiVersion: v1
          fieldPath: status.hostIP
    image: jaegertracing/jaeger-agent:1.62.0
    imagePullPolicy: IfNotPresent
    livenessProbe:
      failureThreshold: 5
      httpGet:
        path: /
        port: 14271
        scheme: HTTP
      initialDelaySeconds: 5
      periodSeconds: 15
      successThreshold: 1
      timeoutSeconds: 1
    name: jaeger-agent
    ports:
    - containerPort: 5775
      name: zk-compact-trft
      protocol: UDP
    - containerPort: 5778
      name: config-rest
      protocol: TCP
    - containerPort: 6831
      name: jg-compact-trft
      protocol: UDP
    - containerPort: 6832
      name: jg-binary-trft
      protocol: UDP
    - containerPort: 14271
      name: admin-http
      protocol: TCP
    readinessProbe:
      failureThreshold: 3
      httpGet:
        path: /
        port: 14271
        scheme: HTTP
      initialDelaySeconds: 1
      periodSeconds: 10
      successThreshold: 1
      timeoutSeconds: 1
    resources:
      limits:
        memory: 128Mi
      requests:
        memory: 128Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  hostname: queue-0
  nodeName: west
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  subdomain: queue
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:56Z"
    status: "True"
    type: PodScheduled
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:57Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:57Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:57Z"
    status: "True"
    type: Ready
  containerStatuses:
  - containerID: simulated://1798604997057646899-4FGTBMR524TMNBPABWRIZOVC46
    image: queue:1
    imageID: sha256:ebf18eaadc720dbe78b2b18d666bf2389a3ebf3d2233a25d9396669314197a0a
    lastState: {}
    name: app
    ready: true
    resources: {}
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-12-30T04:29:57Z"
  - allocatedResources:
      memory: 128Mi
    containerID: simulated://1798604997057646899-7EUAW2YX7Y5GQ6TG7LWT5VI6B3
    image: jaegertracing/jaeger-agent:1.62.0
    imageID: sha256:989ef2f8c5c5a4c6049f3f4427ac0b2c9953b50e7a3626cc66b2e2609dd40666
    lastState: {}
    name: jaeger-agent
    ready: true
    resources:
      limits:
        memory: 128Mi
      requests:
        memory: 128Mi
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-12-30T04:29:57Z"
  observedGeneration: 1
  phase: Running
  qosClass: Burstable
  startTime: "2026-12-30T04:29:57Z"
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-12-30T04:29:53Z"
  generateName: scanner-east-ekthxoh4-6476886c4d-
  generation: 1
  labels:
    app: scanner
    apps.openyurt.io/controller-revision-hash: scanner-jy3qcrfc
    apps.openyurt.io/pool-name: east
    pod-template-hash: 6476886c4d
  name: scanner-east-ekthxoh4-6476886c4d-jlznc
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: scanner-east-ekthxoh4-6476886c4d
    uid: f1cbefa0-e623-4e7f-92ea-aa032b697302
  resourceVersion: "444"
  uid: b86d860d-39bf-44e9-9a89-3d3a9f2bc651
spec:
  containers:
  - image: scanner:2
    imagePullPolicy: Always
    name: app
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  nodeName: east
  nodeSelector:
    apps.openyurt.io/nodepool: east
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:54Z"
    status: "True"
    type: PodScheduled
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:54Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:54Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:54Z"
    status: "True"
    type: Ready
  containerStatuses:
  - containerID: simulated://1798604994536245160-I4NRSSLUXCCCOVO6LRA56MCZPQ
    image: scanner:2
    imageID: sha256:d11b8743523d7a943944a22c0602d1d826a72f89039537e9a963f1fefd7c9a16
    lastState: {}
    name: app
    ready: true
    resources: {}
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-12-30T04:29:54Z"
  observedGeneration: 1
  phase: Running
  qosClass: BestEffort
  startTime: "2026-12-30T04:29:54Z"
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-12-30T04:29:52Z"
  generateName: scanner-east-ekthxoh4-6476886c4d-
  generation: 1
  labels:
    app: scanner
    apps.openyurt.io/controller-revision-hash: scanner-jy3qcrfc
    apps.openyurt.io/pool-name: east
    pod-template-hash: 6476886c4d
  name: scanner-east-ekthxoh4-6476886c4d-wpxmb
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: scanner-east-ekthxoh4-6476886c4d
    uid: f1cbefa0-e623-4e7f-92ea-aa032b697302
  resourceVersion: "429"
  uid: bb05be6a-60bb-4406-8e4d-b595940260c1
spec:
  containers:
  - image: scanner:2
    imagePullPolicy: Always
    name: app
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  nodeName: east
  nodeSelector:
    apps.openyurt.io/nodepool: east
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:53Z"
    status: "True"
    type: PodScheduled
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:53Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:53Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:53Z"
    status: "True"
    type: Ready
  containerStatuses:
  - containerID: simulated://1798604993953961481-YU7R4EI7XHDP4FH3HW7DGY5IFL
    image: scanner:2
    imageID: sha256:d11b8743523d7a943944a22c0602d1d826a72f89039537e9a963f1fefd7c9a16
    lastState: {}
    name: app
    ready: true
    resources: {}
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-12-30T04:29:53Z"
  observedGeneration: 1
  phase: Running
  qosClass: BestEffort
  startTime: "2026-12-30T04:29:53Z"
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-12-30T04:29:53Z"
  generateName: scanner-west-lglwxfbe-6ddd6849dc-
  generation: 1
  labels:
    app: scanner
    apps.openyurt.io/controller-revision-hash: scanner-jy3qcrfc
    apps.openyurt.io/pool-name: west
    pod-template-hash: 6ddd6849dc
  name: scanner-west-lglwxfbe-6ddd6849dc-bp5xm
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: scanner-west-lglwxfbe-6ddd6849dc
    uid: 0db0b50f-4189-439f-b04c-4e704b53552e
  resourceVersion: "437"
  uid: 51bcb3b6-ee61-4d40-9497-6307b34dc97e
spec:
  containers:
  - image: scanner:1
    imagePullPolicy: Always
    name: app
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  nodeName: west
  nodeSelector:
    apps.openyurt.io/nodepool: west
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:53Z"
    status: "True"
    type: PodScheduled
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:53Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:53Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:53Z"
    status: "True"
    type: Ready
  containerStatuses:
  - containerID: simulated://1798604993951165349-ET2ZW7CKZ7A3V6ZFWVJBROEP6K
    image: scanner:1
    imageID: sha256:e85846513a42ce66e60b8c61f28273a7a293a15f8463f4acdf2af225effd0bae
    lastState: {}
    name: app
    ready: true
    resources: {}
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-12-30T04:29:53Z"
  observedGeneration: 1
  phase: Running
  qosClass: BestEffort
  startTime: "2026-12-30T04:29:53Z"
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    graft.dev/sidecar-writes: '{"log":{"from":"log:1","to":"log:2","reportedImage":"log:1","containerID":"simulated://1798604995996313663-V7726AZHOUXUVF3TSWY2YYZCJN","restartCount":0}}'
    kruise.io/sidecarset-hash: '{"log":{"updateTimestamp":"2026-12-30T04:30:01Z","hash":"f7f9225f8wf7fb282fvvc864xwf6bv66869298824724xf2bwz244b94x5xc62zb","sidecarSetName":"log","sidecarList":["log"],"controllerRevision":"log-6ddd9575bb"}}'
    kruise.io/sidecarset-hash-without-image: '{"log":{"updateTimestamp":"2026-12-30T04:29:54Z","hash":"4424wfff8b57d47vb7684zc4bb5478vxwwdcz7dd2xdwbf4d4446424d4w29cwd5","sidecarSetName":"log","sidecarList":["log"]}}'
    kruise.io/sidecarset-injected-list: log
    kruise.io/sidecarset-inplace-update-state: '{"log":{"revision":"f7f9225f8wf7fb282fvvc864xwf6bv66869298824724xf2bwz244b94x5xc62zb","updateTimestamp":"2026-12-30T04:30:01Z","lastContainerStatuses":{"log":{"imageID":"sha256:db85588cbf222757dec95cdfc3730687d298ff0a4e16490de4406d2979cf8300"}}}}'
  creationTimestamp: "2026-12-30T04:29:54Z"
  generateName: web-79b8b98774-
  generation: 2
  labels:
    app: web
    pod-template-hash: 79b8b98774
  name: web-79b8b98774-cjpft
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-79b8b98774
    uid: c6d6c5d8-6b4d-45dc-8300-497aed217058
  resourceVersion: "591"
  uid: 88f816aa-b6ad-470f-82ec-bed7f0a1519c
spec:
  containers:
  - env:
    - name: IS_INJECTED
      value: "true"
    image: log:2
    imagePullPolicy: IfNotPresent
    name: log
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  - image: web:1
    imagePullPolicy: IfNotPresent
    name: app
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  nodeName: east
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:30:01Z"
    message: '{"log":true}'
    reason: AllSidecarsetUpgradable
    status: "True"
    type: SidecarSetUpgradable
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:55Z"
    status: "True"
    type: PodScheduled
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:55Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:55Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:55Z"
    status: "True"
    type: Ready
  containerStatuses:
  - containerID: simulated://1798605001228557947-F3Q523VNETPJ64EGUOJSCUWUXZ
    image: log:2
    imageID: sha256:10e553e55e0e9c036efd65b62350a27a90bacda036101081f6bea761d9d56f13
    lastState: {}
    name: log
    ready: true
    resources: {}
    restartCount: 1
    started: true
    state:
      running:
        startedAt: "2026-12-30T04:30:01Z"
  - containerID: simulated://1798604995996313663-Q7UNKKUBLG5CZPUY7E56OOCRTB
    image: web:1
    imageID: sha256:8724d338e126049234c1d85057d87a9e9991a703bb402e390abba5dc99f26361
    lastState: {}
    name: app
    ready: true
    resources: {}
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-12-30T04:29:55Z"
  observedGeneration: 2
  phase: Running
  qosClass: BestEffort
  startTime: "2026-12-30T04:29:55Z"
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    graft.dev/sidecar-writes: '{"log":{"from":"log:1","to":"log:2","reportedImage":"log:1","containerID":"simulated://1798604994738407535-M2L6FUFMBWSEDUVJ6DJGBNJM37","restartCount":0}}'
    kruise.io/sidecarset-hash: '{"log":{"updateTimestamp":"2026-12-30T04:30:01Z","hash":"f7f9225f8wf7fb282fvvc864xwf6bv66869298824724xf2bwz244b94x5xc62zb","sidecarSetName":"log","sidecarList":["log"],"controllerRevision":"log-6ddd9575bb"}}'
    kruise.io/sidecarset-hash-without-image: '{"log":{"updateTimestamp":"2026-12-30T04:29:53Z","hash":"4424wfff8b57d47vb7684zc4bb5478vxwwdcz7dd2xdwbf4d4446424d4w29cwd5","sidecarSetName":"log","sidecarList":["log"]}}'
    kruise.io/sidecarset-injected-list: log
    kruise.io/sidecarset-inplace-update-state: '{"log":{"revision":"f7f9225f8wf7fb282fvvc864xwf6bv66869298824724xf2bwz244b94x5xc62zb","updateTimestamp":"2026-12-30T04:30:01Z","lastContainerStatuses":{"log":{"imageID":"sha256:db85588cbf222757dec95cdfc3730687d298ff0a4e16490de4406d2979cf8300"}}}}'
  creationTimestamp: "2026-12-30T04:29:53Z"
  generateName: web-79b8b98774-
  generation: 2
  labels:
    app: web
    pod-template-hash: 79b8b98774
  name: web-79b8b98774-n6j8g
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-79b8b98774
    uid: c6d6c5d8-6b4d-45dc-8300-497aed217058
  resourceVersion: "595"
  uid: 41f91529-465e-4469-971c-f14c1e2d9f53
spec:
  containers:
  - env:
    - name: IS_INJECTED
      value: "true"
    image: log:2
    imagePullPolicy: IfNotPresent
    name: log
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  - image: web:1
    imagePullPolicy: IfNotPresent
    name: app
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  nodeName: west
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:30:01Z"
    message: '{"log":true}'
    reason: AllSidecarsetUpgradable
    status: "True"
    type: SidecarSetUpgradable
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:54Z"
    status: "True"
    type: PodScheduled
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:54Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:54Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:54Z"
    status: "True"
    type: Ready
  containerStatuses:
  - containerID: simulated://1798605001511168941-42NIIVPM4IMCZAKRJGISKZVCFI
    image: log:2
    imageID: sha256:10e553e55e0e9c036efd65b62350a27a90bacda036101081f6bea761d9d56f13
    lastState: {}
    name: log
    ready: true
    resources: {}
    restartCount: 1
    started: true
    state:
      running:
        startedAt: "2026-12-30T04:30:01Z"
  - containerID: simulated://1798604994738407535-UQAS6HLRCOI5KEE5U34A5TQKJD
    image: web:1
    imageID: sha256:8724d338e126049234c1d85057d87a9e9991a703bb402e390abba5dc99f26361
    lastState: {}
    name: app
    ready: true
    resources: {}
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-12-30T04:29:54Z"
  observedGeneration: 2
  phase: Running
  qosClass: BestEffort
  startTime: "2026-12-30T04:29:54Z"
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    graft.dev/sidecar-writes: '{"log":{"from":"log:1","to":"log:2","reportedImage":"log:1","containerID":"simulated://1798604994206771131-K32MPRV4AGRWJPXHNMUYV7VYIM","restartCount":0}}'
    kruise.io/sidecarset-hash: '{"log":{"updateTimestamp":"2026-12-30T04:30:02Z","hash":"f7f9225f8wf7fb282fvvc864xwf6bv66869298824724xf2bwz244b94x5xc62zb","sidecarSetName":"log","sidecarList":["log"],"controllerRevision":"log-6ddd9575bb"}}'
    kruise.io/sidecarset-hash-without-image: '{"log":{"updateTimestamp":"2026-12-30T04:29:53Z","hash":"4424wfff8b57d47vb7684zc4bb5478vxwwdcz7dd2xdwbf4d4446424d4w29cwd5","sidecarSetName":"log","sidecarList":["log"]}}'
    kruise.io/sidecarset-injected-list: log
    kruise.io/sidecarset-inplace-update-state: '{"log":{"revision":"f7f9225f8wf7fb282fvvc864xwf6bv66869298824724xf2bwz244b94x5xc62zb","updateTimestamp":"2026-12-30T04:30:02Z","lastContainerStatuses":{"log":{"imageID":"sha256:db85588cbf222757dec95cdfc3730687d298ff0a4e16490de4406d2979cf8300"}}}}'
  creationTimestamp: "2026-12-30T04:29:53Z"
  generateName: web-79b8b98774-
  generation: 2
  labels:
    app: web
    pod-template-hash: 79b8b98774
  name: web-79b8b98774-r5nqf
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-79b8b98774
    uid: c6d6c5d8-6b4d-45dc-8300-497aed217058
  resourceVersion: "602"
  uid: 09076db5-5cc7-4eca-b2c7-0f1e62daa565
spec:
  containers:
  - env:
    - name: IS_INJECTED
      value: "true"
    image: log:2
    imagePullPolicy: IfNotPresent
    name: log
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  - image: web:1
    imagePullPolicy: IfNotPresent
    name: app
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  nodeName: west
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:30:02Z"
    message: '{"log":true}'
    reason: AllSidecarsetUpgradable
    status: "True"
    type: SidecarSetUpgradable
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:54Z"
    status: "True"
    type: PodScheduled
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:54Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:54Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:54Z"
    status: "True"
    type: Ready
  containerStatuses:
  - containerID: simulated://1798604994206771131-K32MPRV4AGRWJPXHNMUYV7VYIM
    image: log:1
    imageID: sha256:db85588cbf222757dec95cdfc3730687d298ff0a4e16490de4406d2979cf8300
    lastState: {}
    name: log
    ready: true
    resources: {}
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-12-30T04:29:54Z"
  - containerID: simulated://1798604994206771131-SN4RLJAC2B4SGDZDGKBD5PC6JU
    image: web:1
    imageID: sha256:8724d338e126049234c1d85057d87a9e9991a703bb402e390abba5dc99f26361
    lastState: {}
    name: app
    ready: true
    resources: {}
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-12-30T04:29:54Z"
  observedGeneration: 1
  phase: Running
  qosClass: BestEffort
  startTime: "2026-12-30T04:29:54Z"
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    kruise.io/sidecarset-hash: '{"log":{"updateTimestamp":"2026-12-30T04:29:52Z","hash":"f4z74444x5c84fw5v789f59d7fwbdd47dwvbw4bv9vwx4fxv24x4b488v4d54wc4","sidecarSetName":"log","sidecarList":["log"],"controllerRevision":"log-784fbc4767"}}'
    kruise.io/sidecarset-hash-without-image: '{"log":{"updateTimestamp":"2026-12-30T04:29:52Z","hash":"4424wfff8b57d47vb7684zc4bb5478vxwwdcz7dd2xdwbf4d4446424d4w29cwd5","sidecarSetName":"log","sidecarList":["log"]}}'
    kruise.io/sidecarset-injected-list: log
  creationTimestamp: "2026-12-30T04:29:53Z"
  generateName: web-79b8b98774-
  generation: 1
  labels:
    app: web
    pod-template-hash: 79b8b98774
  name: web-79b8b98774-vwtnk
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-79b8b98774
    uid: c6d6c5d8-6b4d-45dc-8300-497aed217058
  resourceVersion: "430"
  uid: 1411f27f-89df-4d15-97b9-7810a67123cb
spec:
  containers:
  - env:
    - name: IS_INJECTED
      value: "true"
    image: log:1
    imagePullPolicy: IfNotPresent
    name: log
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  - image: web:1
    imagePullPolicy: IfNotPresent
    name: app
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  nodeName: east
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:53Z"
    status: "True"
    type: PodScheduled
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:53Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:53Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2026-12-30T04:29:53Z"
    status: "True"
    type: Ready
  containerStatuses:
  - containerID: simulated://1798604993935877225-Z6U2XCX6KNZDLR4MZTDGQBPN2H
    image: log:1
    imageID: sha256:db85588cbf222757dec95cdfc3730687d298ff0a4e16490de4406d2979cf8300
    lastState: {}
    name: log
    ready: true
    resources: {}
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-12-30T04:29:53Z"
  - containerID: simulated://1798604993935877225-PJEFA73GSEH6DBDQDGWSQ5DJPS
    image: web:1
    imageID: sha256:8724d338e126049234c1d85057d87a9e9991a703bb402e390abba5dc99f26361
    lastState: {}
    name: app
    ready: true
    resources: {}
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-12-30T04:29:53Z"
  observedGeneration: 1
  phase: Running
  qosClass: BestEffort
  startTime: "2026-12-30T04:29:53Z"
