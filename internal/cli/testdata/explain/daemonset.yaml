apiVersion: v1
kind: List
items:
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata:
      name: agent
      uid: agent
      annotations: {apps.openyurt.io/update-strategy: AdvancedRollingUpdate, apps.openyurt.io/max-unavailable: "1"}
    spec: &spec
      updateStrategy: {type: OnDelete}
      selector: {matchLabels: {app: agent}}
      template: &template
        metadata: {labels: {app: agent}}
        spec: {containers: [{name: agent, image: "agent:2"}]}
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: not-on-delete, annotations: {apps.openyurt.io/update-strategy: OTA}}
    spec: {<<: *spec, updateStrategy: {type: RollingUpdate}}
  - apiVersion: apps/v1
    kind: ControllerRevision
    metadata:
      name: agent-new
      labels: {app: agent, controller-revision-hash: new}
      ownerReferences: &owners [{apiVersion: apps/v1, kind: DaemonSet, name: agent, uid: agent, controller: true}]
    revision: 2
    data: {spec: {template: *template}}
  - {apiVersion: v1, kind: Node, metadata: {name: online}, status: {conditions: [{type: Ready, status: "True"}]}}
  - {apiVersion: v1, kind: Node, metadata: {name: offline}, status: {conditions: [{type: Ready, status: Unknown}]}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: agent-online, uid: a, labels: {app: agent, controller-revision-hash: new}, ownerReferences: *owners}
    spec: {nodeName: online, containers: [{name: agent, image: "agent:2"}]}
    status: &ready {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2020-01-01T00:00:00Z"}]}
  - apiVersion: v1
    kind: Pod
    metadata: {name: agent-offline, uid: b, labels: {app: agent, controller-revision-hash: old}, ownerReferences: *owners}
    spec: {nodeName: offline, containers: [{name: agent, image: "agent:1"}]}
    status: *ready
