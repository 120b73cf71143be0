apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata: {name: proxy}
spec:
  customVersion: stable
  selector: {matchLabels: {app: web}}
  containers: [{name: proxy, image: "proxy:1"}]
---
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata: {name: proxy}
spec:
  customVersion: next
  selector: {matchLabels: {app: web}}
  containers: [{name: proxy, image: "proxy:2"}]
  injectionStrategy: {revision: {customVersion: stable}}
  updateStrategy: {selector: {matchLabels: {track: canary}}}
---
apiVersion: apps.kruise.io/v1alpha1
kind: SidecarSet
metadata: {name: audit}
spec:
  namespaceSelector: {matchLabels: {audited: "true"}}
  containers: [{name: audit, image: "audit:1"}]
---
{apiVersion: v1, kind: Pod, metadata: {name: web, labels: {app: web}}, spec: {containers: [{name: app, image: "app:1"}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: canary, labels: {app: web, track: canary}}, spec: {containers: [{name: app, image: "app:1"}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: unlabelled}, spec: {containers: [{name: app, image: "app:1"}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: dns, namespace: kube-system, labels: {app: web}}, spec: {containers: [{name: app, image: "app:1"}]}}
