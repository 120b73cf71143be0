# Two sets that change under a running pod: one in its image, one in its arguments.
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata: {name: proxy}
spec:
  selector: {matchLabels: {app: web}}
  containers: [{name: proxy, image: "proxy:1"}]
---
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata: {name: logs}
spec:
  selector: {matchLabels: {app: web}}
  containers: [{name: logs, image: "logs:1"}]
---
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata: {name: proxy}
spec:
  selector: {matchLabels: {app: web}}
  containers: [{name: proxy, image: "proxy:2"}]
---
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata: {name: logs}
spec:
  selector: {matchLabels: {app: web}}
  containers: [{name: logs, image: "logs:1", args: [--json]}]
---
apiVersion: v1
kind: Pod
metadata:
  name: web-0
  uid: a
  labels: {app: web}
  annotations:
    kruise.io/sidecarset-hash: '{"logs":{"updateTimestamp":"2020-01-01T00:00:00Z","hash":"b49vx87w9xx74567cxc256dz49z6w49c7wfzccv9dz68z452xv4v65d44b69c44x","sidecarSetName":"logs","sidecarList":["logs"],"controllerRevision":"logs-5b6968bf9f"},"proxy":{"updateTimestamp":"2020-01-01T00:00:00Z","hash":"644x7d585784787cb65c4v9fv2bz2965wfvdww4v4dczxv4xcb645zc86746b8cz","sidecarSetName":"proxy","sidecarList":["proxy"],"controllerRevision":"proxy-ffb6bf4cf"}}'
    kruise.io/sidecarset-hash-without-image: '{"logs":{"updateTimestamp":"2020-01-01T00:00:00Z","hash":"z424zbbdxv9bd499458cvzbd5xvzb7xz82x7wbbf48v2648w6ddz4dxdc9v922z4","sidecarSetName":"logs","sidecarList":["logs"]},"proxy":{"updateTimestamp":"2020-01-01T00:00:00Z","hash":"c444cx79x98wd9cwzcw9c2584b5bzf92wvvfcdb58w5dw8xbbcxw78f44zb44254","sidecarSetName":"proxy","sidecarList":["proxy"]}}'
    kruise.io/sidecarset-injected-list: 'logs,proxy'
spec:
  nodeName: a
  containers:
    - {name: logs, image: "logs:1"}
    - {name: proxy, image: "proxy:1"}
    - {name: app, image: "app:1"}
status:
  phase: Running
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2020-01-01T00:00:00Z"}]
  containerStatuses:
    - {name: logs, image: "logs:1", imageID: l, ready: true}
    - {name: proxy, image: "proxy:1", imageID: p, ready: true}
    - {name: app, image: "app:1", imageID: a, ready: true}
