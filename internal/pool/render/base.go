package render

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/pool/api"
)

var (
	workloadLabels      = jsondoc.Path{"metadata", "labels"}
	workloadAnnotations = jsondoc.Path{"metadata", "annotations"}
	replicasPath        = jsondoc.Path{"spec", "replicas"}
	podLabels           = jsondoc.Path{"spec", "template", "metadata", "labels"}
	podSpec             = jsondoc.Path{"spec", "template", "spec"}
	requiredTerms       = podSpec.Key("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms")
)

// begin makes the workload that tweaks and patches start from.
func (r *renderer) begin() {
	app := r.app
	if app.Err != nil {
		r.failure = &Failure{Field: app.Err}
		return
	}
	if r.pool.Err != nil {
		r.fail(field.NewPath("spec"), "NodePool %s cannot be read: %v", r.pool.Name, r.pool.Err)
	}
	if problems := validation.IsValidLabelValue(r.pool.Name); len(problems) > 0 {
		r.fail(field.NewPath("spec"), "the name of pool %q must fit a label: %s", r.pool.Name, strings.Join(problems, "; "))
	}
	r.bytes = len(app.Template)
	if r.bytes > MaxBytes {
		r.fail(app.TemplatePath, "must be at most %d bytes", MaxBytes)
	}
	if r.failure != nil {
		return
	}
	r.doc = jsondoc.Edit(app.Template.Value())
	r.addEmptyStructs()
	r.setIfAbsent(replicasPath, jsondoc.Int(1))
	r.addFormDetails()
	r.place()
	if r.doc.Err() != nil {
		r.fail(app.TemplatePath, "%v", r.doc.Err())
	}
}

// addEmptyStructs adds the fields that every encoded workload has, so that patches may rely on them.
func (r *renderer) addEmptyStructs() {
	strategy := "strategy"
	if r.app.WorkloadKind == api.KindStatefulSet {
		strategy = "updateStrategy"
	}
	r.setIfAbsent(jsondoc.Path{"spec", strategy}, jsondoc.Raw("{}"))
	for _, list := range []string{"containers", "initContainers"} {
		for i := range r.doc.Get(podSpec.Key(list)...).Items() {
			r.setIfAbsent(podSpec.Key(list).Index(i).Key("resources"), jsondoc.Raw("{}"))
		}
	}
}

func (r *renderer) setIfAbsent(path jsondoc.Path, value jsondoc.Raw) {
	if !r.doc.Get(path...).Present() {
		r.doc.Set(path, value)
	}
}

// addFormDetails adds what differs between the three forms of app and is open to patches.
func (r *renderer) addFormDetails() {
	app := r.app
	switch app.Form {
	case api.FormAppSet:
		if app.WorkloadKind == api.KindStatefulSet {
			for key, value := range r.doc.Get(workloadLabels...).Members() {
				r.setIfAbsent(podLabels.Key(key), value.Raw())
			}
		}
		return
	case api.FormDaemon:
		for _, taint := range r.pool.Taints {
			toleration := corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists, Effect: taint.Effect}
			r.doc.Append(podSpec.Key("tolerations"), jsondoc.Encode(toleration))
		}
	case api.FormTopology:
		r.addTopologyPool(&r.pool.Topology)
	}
	for _, key := range slices.Sorted(maps.Keys(app.Selector.MatchLabels)) {
		r.doc.Set(workloadLabels.Key(key), jsondoc.String(app.Selector.MatchLabels[key]))
	}
}

func (r *renderer) addTopologyPool(pool *api.TopologyPool) {
	replicas := int32(1)
	if pool.Replicas != nil {
		replicas = *pool.Replicas
	}
	r.doc.Set(replicasPath, jsondoc.Int(replicas))
	for _, toleration := range pool.Tolerations {
		r.doc.Append(podSpec.Key("tolerations"), jsondoc.Encode(toleration))
	}
	if pool.Patch.Value().Present() {
		r.doc.Set(workloadAnnotations.Key(api.PatchAnnotation), jsondoc.String(api.Canonical(pool.Patch)))
	}
	r.requireNodes(false)
}

// place writes all that no patch may move: the workload's identity, owner and
// selector, the pool labels, and what keeps its pods on the pool's nodes.
func (r *renderer) place() {
	app, pool := r.app, jsondoc.String(r.pool.Name)
	r.doc.Set(jsondoc.Path{"apiVersion"}, jsondoc.String("apps/v1"))
	r.doc.Set(jsondoc.Path{"kind"}, jsondoc.String(app.WorkloadKind))
	r.doc.Set(jsondoc.Path{"metadata", "name"}, jsondoc.String(Name(app, r.pool.Name)))
	r.doc.Set(jsondoc.Path{"metadata", "namespace"}, jsondoc.String(app.Namespace))
	r.doc.Set(jsondoc.Path{"metadata", "ownerReferences"}, jsondoc.Encode([]metav1.OwnerReference{Owner(app)}))
	r.doc.Set(workloadAnnotations.Key(api.PoolAnnotation), pool)
	r.doc.Set(jsondoc.Path{"spec", "selector"}, jsondoc.Encode(app.Selector))
	r.doc.Set(jsondoc.Path{"spec", "selector", "matchLabels", api.PoolLabel}, pool)
	for _, path := range []jsondoc.Path{workloadLabels, podLabels} {
		r.doc.Set(path.Key(api.PoolLabel), pool)
		r.doc.Set(path.Key(api.RevisionLabel), jsondoc.String(app.Revision))
	}
	if app.Kind == api.KindAppSet {
		r.doc.Set(workloadLabels.Key(api.AppSetLabel), jsondoc.String(app.LabelValue()))
	}
	if app.Form == api.FormTopology {
		r.requireNodes(true)
	} else {
		r.doc.Set(podSpec.Key("nodeSelector", api.MemberLabel), pool)
	}
}

// requireNodes adds a topology pool's expressions to every required node
// affinity term. Terms are alternatives, so a term without them would let pods leave the pool.
func (r *renderer) requireNodes(onlyMissing bool) {
	expressions := r.pool.Topology.Term.MatchExpressions
	if len(expressions) == 0 {
		return
	}
	if len(r.doc.Get(requiredTerms...).Items()) == 0 {
		r.doc.Append(requiredTerms, jsondoc.Raw("{}"))
	}
	terms := len(r.doc.Get(requiredTerms...).Items())
	if terms*len(expressions) > MaxSteps {
		r.fail(api.TopologyPath(r.pool.Index).Child("nodeSelectorTerm"), "its expressions times the %d affinity terms must be at most %d", terms, MaxSteps)
		return
	}
	for _, expression := range expressions {
		encoded := jsondoc.Encode(expression)
		isIt := func(item *jsondoc.Value) bool { return jsondoc.Equal(item, encoded.Value()) }
		for i := range terms {
			path := requiredTerms.Index(i).Key("matchExpressions")
			if !onlyMissing || !slices.ContainsFunc(r.doc.Get(path...).Items(), isIt) {
				r.doc.Append(path, encoded)
			}
		}
	}
}

// Owner is the reference that ties a workload to its app.
func Owner(app *api.App) metav1.OwnerReference {
	return metav1.OwnerReference{
		APIVersion: app.Ref().Resource().APIVersion(), Kind: app.Kind, Name: app.Name, UID: app.UID,
		Controller: new(true), BlockOwnerDeletion: new(true),
	}
}
