// Package sidecar implements OpenKruise's SidecarSet at admission. Default and
// Cache.Validate handle a set that is being written. For a new pod,
// Feature.ChooseRevisions finds the sets that apply and the revision that each
// gives it, and Inject edits the pod. Package rollout builds on this one to
// record revisions and to upgrade running pods.
package sidecar

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// The API that this package serves. Both versions share the types below.
const (
	Group    = "apps.kruise.io"
	Kind     = "SidecarSet"
	V1alpha1 = "v1alpha1"
	V1beta1  = "v1beta1"
)

// Spec is what a set's author asks for.
type Spec struct {
	Settings
	Template
}

// Settings say which pods get a set's template, and when.
type Settings struct {
	Selector          *metav1.LabelSelector `json:"selector,omitempty"`
	Namespace         string                `json:"namespace,omitempty"`
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	CustomVersion        string            `json:"customVersion,omitempty"`
	RevisionHistoryLimit *int32            `json:"revisionHistoryLimit,omitempty"`
	InjectionStrategy    InjectionStrategy `json:"injectionStrategy,omitzero"`
	UpdateStrategy       UpdateStrategy    `json:"updateStrategy,omitzero"`
}

// A Template is the part of a set that reaches pods, and that a revision records.
type Template struct {
	Containers       []Container                   `json:"containers,omitempty"`
	InitContainers   []Container                   `json:"initContainers,omitempty"`
	Volumes          []corev1.Volume               `json:"volumes,omitempty"`
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`
	PatchPodMetadata []MetadataPatch               `json:"patchPodMetadata,omitempty"`

	unknown []unknownField
}

// A Container is a sidecar and how to inject it. Hashes depend on the order and
// the tags of its fields, and of their members.
type Container struct {
	corev1.Container
	PodInjectPolicy         string           `json:"podInjectPolicy,omitempty"`
	UpgradeStrategy         UpgradeStrategy  `json:"upgradeStrategy"`
	ShareVolumePolicy       SharePolicy      `json:"shareVolumePolicy"`
	ShareVolumeDevicePolicy *SharePolicy     `json:"shareVolumeDevicePolicy,omitempty"`
	TransferEnv             []TransferEnv    `json:"transferEnv,omitempty"`
	ResourcesPolicy         *ResourcesPolicy `json:"resourcesPolicy,omitempty"`
}

// Values of Container.PodInjectPolicy.
const (
	beforeApp = "BeforeAppContainer"
	afterApp  = "AfterAppContainer"
)

// UpgradeStrategy says whether a sidecar restarts or hands over to a twin.
type UpgradeStrategy struct {
	UpgradeType          string `json:"upgradeType,omitempty"`
	HotUpgradeEmptyImage string `json:"hotUpgradeEmptyImage,omitempty"`
}

// Values of UpgradeStrategy.UpgradeType.
const (
	ColdUpgrade = "ColdUpgrade"
	HotUpgrade  = "HotUpgrade"
)

// SharePolicy says whether a sidecar sees the app's mounts, or its devices.
type SharePolicy struct {
	Type string `json:"type,omitempty"`
}

// Values of SharePolicy.Type.
const (
	shareEnabled  = "enabled"
	shareDisabled = "disabled"
)

// TransferEnv copies variables from one of the pod's containers.
type TransferEnv struct {
	SourceContainerName     string               `json:"sourceContainerName,omitempty"`
	SourceContainerNameFrom *corev1.EnvVarSource `json:"sourceContainerNameFrom,omitempty"`
	EnvName                 string               `json:"envName,omitempty"`
	EnvNames                []string             `json:"envNames,omitempty"`
}

// ResourcesPolicy sizes a sidecar from the pod's containers.
type ResourcesPolicy struct {
	TargetContainersMode      string        `json:"targetContainersMode,omitempty"`
	TargetContainersNameRegex string        `json:"targetContainersNameRegex,omitempty"`
	ResourcesExpr             ResourcesExpr `json:"resourcesExpr"`
}

// ResourcesExpr holds the expressions of a ResourcesPolicy.
type ResourcesExpr struct {
	Limits   *ResourceExprs `json:"limits,omitempty"`
	Requests *ResourceExprs `json:"requests,omitempty"`
}

// ResourceExprs holds one expression for each resource.
type ResourceExprs struct {
	CPU    string `json:"cpu,omitempty"`
	Memory string `json:"memory,omitempty"`
}

// A MetadataPatch writes annotations on the pod.
type MetadataPatch struct {
	Annotations map[string]string `json:"annotations,omitempty"`
	PatchPolicy string            `json:"patchPolicy,omitempty"`
}

// Values of MetadataPatch.PatchPolicy.
const (
	Retain         = "Retain"
	Overwrite      = "Overwrite"
	MergePatchJSON = "MergePatchJson"
)

// InjectionStrategy governs new pods.
type InjectionStrategy struct {
	Paused   bool `json:"paused,omitempty"`
	Revision *Pin `json:"revision,omitempty"`
}

// A Pin names the revision that new pods get in place of the latest.
type Pin struct {
	CustomVersion string `json:"customVersion,omitempty"`
	RevisionName  string `json:"revisionName,omitempty"`
	Policy        string `json:"policy,omitempty"`
}

// Values of Pin.Policy. It has no default. If it is empty, the pods that match
// updateStrategy.selector get the latest revision, and the others the pinned one.
const (
	pinAlways  = "Always"
	pinPartial = "Partial"
)

// UpdateStrategy governs running pods.
type UpdateStrategy struct {
	Type             string                `json:"type,omitempty"`
	Paused           bool                  `json:"paused,omitempty"`
	Selector         *metav1.LabelSelector `json:"selector,omitempty"`
	Partition        *intstr.IntOrString   `json:"partition,omitempty"`
	MaxUnavailable   *intstr.IntOrString   `json:"maxUnavailable,omitempty"`
	PriorityStrategy *PriorityStrategy     `json:"priorityStrategy,omitempty"`
	ScatterStrategy  []ScatterTerm         `json:"scatterStrategy,omitempty"`

	// These three are Graft's own. They get no stored default.
	MinReadySeconds            int32  `json:"minReadySeconds,omitempty"`
	IgnorePodDisruptionBudgets bool   `json:"ignorePodDisruptionBudgets,omitempty"`
	PodUpdatePolicy            string `json:"podUpdatePolicy,omitempty"`
}

// Values of UpdateStrategy.PodUpdatePolicy. An empty one means InPlaceOnly.
const (
	InPlaceOnly       = "InPlaceOnly"
	InPlaceIfPossible = "InPlaceIfPossible"
)

// Values of UpdateStrategy.Type.
const (
	RollingUpdate = "RollingUpdate"
	NotUpdate     = "NotUpdate"
)

// PriorityStrategy orders an upgrade, by one of its two lists.
type PriorityStrategy struct {
	OrderPriority  []OrderTerm  `json:"orderPriority,omitempty"`
	WeightPriority []WeightTerm `json:"weightPriority,omitempty"`
}

// An OrderTerm orders pods by the number that ends a label's value.
type OrderTerm struct {
	OrderedKey string `json:"orderedKey"`
}

// A WeightTerm moves the pods that it selects forward.
type WeightTerm struct {
	Weight        int32                `json:"weight"`
	MatchSelector metav1.LabelSelector `json:"matchSelector"`
}

// A ScatterTerm spreads the pods with one label through an upgrade.
type ScatterTerm struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}
