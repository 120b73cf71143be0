apiVersion: apps.openyurt.io/v1alpha1
kind: YurtAppOverrider
metadata: {name: till}
subject: {apiVersion: apps.openyurt.io/v1beta1, kind: YurtAppSet, name: till}
entries:
  - pools: ["*", -shop-42]
    items: [{image: {containerName: till, imageClaim: "till:2"}}]
---
apiVersion: apps.openyurt.io/v1beta1
kind: YurtAppSet
metadata: {name: till}
spec:
  nodepoolSelector: {matchLabels: {kind: shop}}
  workload:
    workloadTemplate:
      deploymentTemplate:
        spec:
          selector: {matchLabels: {app: till}}
          template:
            metadata: {labels: {app: till}}
            spec: {containers: [{name: till, image: "till:1"}]}
    workloadTweaks:
      - {pools: [shop-41], tweaks: {replicas: 3}}
---
{apiVersion: apps.openyurt.io/v1beta1, kind: NodePool, metadata: {name: shop-41, labels: {kind: shop}}, spec: {type: Edge}}
---
{apiVersion: apps.openyurt.io/v1beta1, kind: NodePool, metadata: {name: shop-42, labels: {kind: shop}}, spec: {type: Edge}}
---
{apiVersion: apps.openyurt.io/v1beta1, kind: NodePool, metadata: {name: office}, spec: {type: Cloud}}
