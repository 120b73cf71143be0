// Package feature defines what every feature is given, and what it must implement.
package feature

import (
	"context"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// Env is a feature's view of the program around it.
type Env struct {
	// Namespace is Graft's own.
	Namespace string
	// Stores is where the feature declares its stores, in its constructor. They
	// are watched on every replica while the feature is installed.
	Stores *kube.StoreGroup
	// Client is nil where there is no cluster, and may have only the right to
	// read outside Run.
	Client  *kube.Client
	Events  *kube.Recorder
	Log     *slog.Logger
	Metrics prometheus.Registerer
	// Injected returns the images, image volumes and pull secrets that other
	// features will add to a new pod with these labels and annotations.
	Injected func(ctx context.Context, namespace string, podLabels, annotations map[string]string) (corev1.PodSpec, error)
	// Settings returns the data of the feature's marker; nil means there is none.
	Settings func() map[string]string
}

// Setting returns one key of the data of the feature's marker.
func (e Env) Setting(key string) string {
	if e.Settings == nil {
		return ""
	}
	return e.Settings()[key]
}

// Variant names the way in which the feature is installed; "" is the plain one.
func (e Env) Variant() string { return e.Setting("variant") }

// A Feature is one of the things that Graft does. Its mutators and validators
// are listed apart, in the dispatch tables.
type Feature interface {
	// Run is the feature's controller, until ctx ends. It is called on the leader once
	// the stores hold every earlier write, and again when the settings change.
	Run(ctx context.Context)

	// Explain says whether each of the feature's rules applies to obj, and why. obj may
	// be of any kind, and has its apiVersion and kind. It only reads.
	Explain(ctx context.Context, obj *jsondoc.Value) ([]Finding, error)
}

// A Deriver is a feature whose controller creates objects.
type Deriver interface {
	// Derive returns the objects that the controller would create for obj, which may be
	// of any kind, each with its apiVersion and kind. It reads only the stores.
	Derive(ctx context.Context, obj *jsondoc.Value) ([]jsondoc.Raw, error)
}

// A Finding says whether one rule applies to one object.
type Finding struct {
	// Rule names it as kubectl would, where it is an object: sidecarset/proxy.
	Rule    string `json:"rule"`
	Applies bool   `json:"applies"`
	// Summary is the result and its main reason, in one line.
	Summary string   `json:"summary"`
	Details []string `json:"details,omitempty"`
	// Effect is what the rule's controller would do to the explained object itself.
	Effect Effect `json:"-"`
}

// An Effect is what a controller would do to an object that exists.
type Effect int

// The effects, from the mildest.
const (
	Kept Effect = iota
	Rewritten
	Deleted
)
