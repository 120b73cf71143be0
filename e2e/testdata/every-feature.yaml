# Objects of every feature, for the tests of upgrades and restores. The released
# version must accept all of them. Their pods need the nodes "east" and "west",
# labelled topology.kubernetes.io/zone and apps.openyurt.io/nodepool with their own names.
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata: {name: log}
spec:
  selector: {matchLabels: {app: web}}
  containers: [{name: log, image: "log:1"}]
  updateStrategy: {maxUnavailable: 1}
---
apiVersion: apps.kruise.io/v1alpha1
kind: SidecarSet
metadata: {name: proxy}
spec:
  selector: {matchLabels: {mesh: "on"}}
  containers:
    - name: proxy
      image: "proxy:1"
      upgradeStrategy: {upgradeType: HotUpgrade, hotUpgradeEmptyImage: "empty:1"}
---
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata: {name: audit}
spec:
  customVersion: stable
  selector: {matchLabels: {app: checkout}}
  containers: [{name: audit, image: "audit:1"}]
---
apiVersion: jaegertracing.io/v1
kind: Jaeger
metadata: {name: main, namespace: shop}
spec:
  agent:
    resources: {limits: {memory: 128Mi}}
---
apiVersion: apps.kruise.io/v1beta1
kind: PersistentPodState
metadata: {name: db, namespace: shop}
spec:
  targetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}
  requiredPersistentTopology: {keys: [topology.kubernetes.io/zone]}
  persistentPodAnnotations: [{key: example.com/role}]
  persistentPodStateRetentionPolicy: WhenDeleted
---
apiVersion: apps.openyurt.io/v1beta1
kind: NodePool
metadata: {name: east, labels: {site: depot}}
spec:
  labels: {region: east}
---
apiVersion: apps.openyurt.io/v1beta1
kind: NodePool
metadata: {name: west, labels: {site: depot}}
---
apiVersion: apps.openyurt.io/v1alpha1
kind: YurtAppOverrider
metadata: {name: scanner, namespace: shop}
subject: {kind: YurtAppDaemon, name: scanner}
entries:
  - pools: [east]
    items: [{image: {containerName: app, imageClaim: "scanner:2"}}, {replicas: 2}]
---
apiVersion: apps.openyurt.io/v1alpha1
kind: YurtAppDaemon
metadata: {name: scanner, namespace: shop}
spec:
  selector: {matchLabels: {app: scanner}}
  nodepoolSelector: {matchLabels: {site: depot}}
  workloadTemplate:
    deploymentTemplate:
      metadata: {labels: {app: scanner}}
      spec:
        template:
          metadata: {labels: {app: scanner}}
          spec: {containers: [{name: app, image: "scanner:1"}]}
---
apiVersion: apps.openyurt.io/v1beta1
kind: YurtAppSet
metadata: {name: ledger, namespace: shop}
spec:
  pools: [east, west]
  workload:
    workloadTemplate:
      statefulSetTemplate:
        spec:
          serviceName: ledger
          selector: {matchLabels: {app: ledger}}
          template:
            metadata: {labels: {app: ledger}}
            spec: {containers: [{name: app, image: "ledger:1"}]}
    workloadTweaks:
      - pools: [west]
        tweaks: {containerImages: [{name: app, targetImage: "ledger:2"}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: "web:1"}]}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
  namespace: shop
  annotations: {sidecar.jaegertracing.io/inject: "true"}
spec:
  selector: {matchLabels: {app: checkout}}
  template:
    metadata: {labels: {app: checkout, mesh: "on"}}
    spec: {containers: [{name: app, image: "checkout:1"}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: shop}
spec:
  replicas: 2
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}, annotations: {example.com/role: member}}
    spec: {containers: [{name: app, image: "db:1"}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: queue
  namespace: shop
  annotations:
    kruise.io/auto-generate-persistent-pod-state: "true"
    kruise.io/preferred-persistent-topology: kubernetes.io/hostname
    sidecar.jaegertracing.io/inject: "true"
spec:
  serviceName: queue
  selector: {matchLabels: {app: queue}}
  template:
    metadata: {labels: {app: queue}}
    spec: {containers: [{name: app, image: "queue:1"}]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: shop
  annotations: {apps.openyurt.io/update-strategy: AdvancedRollingUpdate}
spec:
  updateStrategy: {type: OnDelete}
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec: {containers: [{name: app, image: "agent:1"}]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: kiosk
  namespace: shop
  annotations: {apps.openyurt.io/update-strategy: OTA}
spec:
  updateStrategy: {type: OnDelete}
  selector: {matchLabels: {app: kiosk}}
  template:
    metadata: {labels: {app: kiosk}}
    spec: {containers: [{name: app, image: "kiosk:1"}]}
