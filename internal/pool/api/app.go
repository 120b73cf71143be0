package api

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
)

// A Form is one of the three ways to write an app.
type Form int

// A stored YurtAppSet does not remember its version, so its fields decide its form.
const (
	FormAppSet   Form = iota // YurtAppSet with spec.workload, as in v1beta1
	FormTopology             // YurtAppSet with spec.workloadTemplate, as in v1alpha1
	FormDaemon               // YurtAppDaemon
)

// An App is a YurtAppSet or a YurtAppDaemon: a template, and the pools to run it in.
type App struct {
	Meta
	Kind   string
	Form   Form
	Status jsondoc.Raw
	// Partial means that the app is too large to cache, and only Meta and Kind are set.
	Partial   bool
	Inventory Inventory
	// Err says why the app cannot be used. The fields below are then incomplete.
	Err *field.Error

	WorkloadKind string
	Template     jsondoc.Raw // {metadata, spec}
	TemplatePath *field.Path
	Selector     *metav1.LabelSelector // of the pods, before a pool's label is added
	Pools        PoolChoice
	Tweaks       []Tweak
	Topology     []TopologyPool
	HistoryLimit int64 // validated, but without effect

	// Revision is the app's name and a digest of its template and tweaks. It fits a label.
	Revision       string
	TemplateDigest string
}

// A PoolChoice picks pools by name, by label, or both.
type PoolChoice struct {
	Names    []string              `json:"pools"`
	Selector *metav1.LabelSelector `json:"nodepoolSelector"`
	// Compiled is Selector ready for use; nil if that is absent.
	Compiled labels.Selector `json:"-"`
}

// A Tweak is how some pools differ from the template.
type Tweak struct {
	PoolChoice
	Changes struct {
		Replicas *int32 `json:"replicas"`
		Images   []struct {
			Name        string `json:"name"`
			TargetImage string `json:"targetImage"`
		} `json:"containerImages"`
		Patches []Patch `json:"patches"`
	} `json:"tweaks"`
}

// A TopologyPool is a pool that a v1alpha1 YurtAppSet describes itself.
type TopologyPool struct {
	Name        string                  `json:"name"`
	Replicas    *int32                  `json:"replicas"`
	Term        corev1.NodeSelectorTerm `json:"nodeSelectorTerm"`
	Tolerations []corev1.Toleration     `json:"tolerations"`
	Patch       jsondoc.Raw             `json:"patch"`
}

type appSpec struct {
	PoolChoice
	Selector *metav1.LabelSelector `json:"selector"`
	Workload struct {
		Tweaks []Tweak `json:"workloadTweaks"`
	} `json:"workload"`
	Topology struct {
		Pools []TopologyPool `json:"pools"`
	} `json:"topology"`
}

// Ref returns the app's name.
func (app *App) Ref() Ref { return Ref{app.Kind, app.Namespace, app.Name} }

// LabelValue is the app's name as AppSetLabel holds it.
func (app *App) LabelValue() string { return Cut(app.Name, validation.LabelValueMaxLength) }

// SelectorPath is where the app states Selector.
func (app *App) SelectorPath() *field.Path {
	if app.Form == FormAppSet {
		return app.TemplatePath.Child("spec", "selector")
	}
	return field.NewPath("spec", "selector")
}

// DecodeApp reads a YurtAppSet of either version, or a YurtAppDaemon.
func DecodeApp(kind string, object *jsondoc.Value) *App {
	app := &App{Meta: MetaOf(object), Kind: kind, Status: object.Get("status").Clone().Raw(), Inventory: inventoryOf(object)}
	spec := object.Get("spec")
	app.HistoryLimit = spec.Get("revisionHistoryLimit").Int()
	switch {
	case kind == KindAppDaemon:
		app.Form = FormDaemon
	case !spec.Get("workload").Present() && HasAny(spec, TopologyFields):
		app.Form = FormTopology
	}
	app.Err = app.readTemplate(spec)
	if app.Err == nil {
		app.Err = app.readPools(object)
	}
	return app
}

// The two field sets of a YurtAppSet's spec.
var (
	AppSetFields   = []string{"workload", "pools", "nodepoolSelector"}
	TopologyFields = []string{"workloadTemplate", "selector", "topology"}
)

// HasAny reports whether an object has one of the fields.
func HasAny(object *jsondoc.Value, fields []string) bool {
	for _, name := range fields {
		if object.Get(name).Present() {
			return true
		}
	}
	return false
}

// TemplateField is the name under which an app holds the template of a workload kind.
func TemplateField(workloadKind string) string {
	if workloadKind == KindStatefulSet {
		return "statefulSetTemplate"
	}
	return "deploymentTemplate"
}

func (app *App) readTemplate(spec *jsondoc.Value) *field.Error {
	templates, path := spec.Get("workloadTemplate"), field.NewPath("spec", "workloadTemplate")
	var tweaks jsondoc.Raw
	if app.Form == FormAppSet {
		templates, path = spec.Get("workload", "workloadTemplate"), field.NewPath("spec", "workload", "workloadTemplate")
		tweaks = spec.Get("workload", "workloadTweaks").Raw()
	}
	deployment := templates.Get(TemplateField(KindDeployment)).Present()
	if deployment == templates.Get(TemplateField(KindStatefulSet)).Present() {
		return field.Required(path, "give exactly one of deploymentTemplate and statefulSetTemplate")
	}
	app.WorkloadKind = KindStatefulSet
	if deployment {
		app.WorkloadKind = KindDeployment
	}
	template := templates.Get(TemplateField(app.WorkloadKind))
	app.Template, app.TemplatePath = template.Clone().Raw(), path.Child(TemplateField(app.WorkloadKind))
	app.TemplateDigest = Digest(app.Template)
	hash := Digest(app.Template, tweaks)
	app.Revision = Cut(app.Name, validation.LabelValueMaxLength-len(hash)-1) + "-" + hash
	if template.Get("spec").Kind() != jsondoc.KindObject {
		return field.Required(app.TemplatePath.Child("spec"), "give the spec of a "+app.WorkloadKind)
	}
	return nil
}

func (app *App) readPools(object *jsondoc.Value) *field.Error {
	var spec appSpec
	if err := object.Get("spec").Decode(&spec); err != nil {
		return Invalid(field.NewPath("spec"), err.Error())
	}
	switch app.Form {
	case FormDaemon:
		app.Selector, app.Pools.Selector = spec.Selector, spec.PoolChoice.Selector
	case FormTopology:
		app.Selector, app.Topology = spec.Selector, spec.Topology.Pools
	case FormAppSet:
		app.Pools, app.Tweaks = spec.PoolChoice, spec.Workload.Tweaks
		if err := app.Template.Value().Get("spec", "selector").Decode(&app.Selector); err != nil {
			return Invalid(app.SelectorPath(), err.Error())
		}
	}
	if app.Selector == nil || len(app.Selector.MatchLabels)+len(app.Selector.MatchExpressions) == 0 {
		return field.Required(app.SelectorPath(), "give a selector that matches the pod labels and is not empty")
	}
	if _, err := metav1.LabelSelectorAsSelector(app.Selector); err != nil {
		return Invalid(app.SelectorPath(), err.Error())
	}
	for i := range app.Tweaks {
		if err := app.Tweaks[i].compile(TweakPath(i)); err != nil {
			return err
		}
	}
	return app.Pools.compile(field.NewPath("spec"))
}

func (c *PoolChoice) compile(parent *field.Path) *field.Error {
	if c.Selector == nil {
		return nil
	}
	var err error
	if c.Compiled, err = metav1.LabelSelectorAsSelector(c.Selector); err != nil {
		return Invalid(parent.Child("nodepoolSelector"), err.Error())
	}
	return nil
}

// TweakPath is where a YurtAppSet states its i'th tweak.
func TweakPath(i int) *field.Path {
	return field.NewPath("spec", "workload", "workloadTweaks").Index(i)
}

// TopologyPath is where a YurtAppSet states its i'th topology pool.
func TopologyPath(i int) *field.Path { return field.NewPath("spec", "topology", "pools").Index(i) }

// Invalid is a field error that does not repeat the value, which may be long or secret.
func Invalid(path *field.Path, detail string) *field.Error {
	return field.Invalid(path, field.OmitValueType{}, detail)
}

func decodeField[T any](object *jsondoc.Value, name string, target *T) error {
	if err := object.Get(name).Decode(target); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
