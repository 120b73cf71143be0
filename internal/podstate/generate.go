package podstate

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

const (
	generateAnnotation    = "kruise.io/auto-generate-persistent-pod-state"
	requiredAnnotation    = "kruise.io/required-persistent-topology"
	preferredAnnotation   = "kruise.io/preferred-persistent-topology"
	annotationsAnnotation = "kruise.io/persistent-pod-annotations"

	// generatedAnnotation marks a generated object, so that it is still known as one
	// after a restore or an orphaning delete has removed its owner reference.
	generatedAnnotation = "graft.dev/generated"
)

// specFromAnnotations returns nil if they name no topology.
func specFromAnnotations(ref targetRef, annotations *jsondoc.Value) *spec {
	s := &spec{TargetRef: ref}
	if keys := splitList(annotations.Get(requiredAnnotation).Str()); len(keys) > 0 {
		s.Required = &topology{keys, keys}
	}
	if keys := splitList(annotations.Get(preferredAnnotation).Str()); len(keys) > 0 {
		s.Preferred = []preference{{maxWeight, topology{keys, keys}}}
	}
	if s.Required == nil && s.Preferred == nil {
		return nil
	}
	for _, key := range splitList(annotations.Get(annotationsAnnotation).Str()) {
		s.Annotations = append(s.Annotations, annotationKey{key})
	}
	return s
}

func splitList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// An action is what a workload's annotations call for.
type action int

const (
	leave action = iota
	create
	update
	adopt // an update that also restores the owner reference
	remove
	reportClash
	reportInvalid
)

// A generation is an action, with its reason and, for a create or an update, its body.
type generation struct {
	action   action
	inEffect bool // the annotations decide the object, whether or not it has to change
	why      string
	body     jsondoc.Raw
}

// planGeneration decides what to do with namesake, the object that has the workload's
// name, which is nil if there is none. states are the objects that target the
// workload. An object that was not generated for the workload is never changed.
func planGeneration(w *workload, namesake *state, states []*state) generation {
	owned := namesake != nil && namesake.owner == w.target() && (namesake.ownerUID == w.UID || w.UID == "") // a manifest has no UID
	switch {
	case w.Deleting:
		return generation{why: "the workload is being deleted"}
	case namesake != nil && namesake.Deleting:
		return generation{why: fmt.Sprintf("PersistentPodState %q is being deleted", w.Name)}
	case w.badSwitch != "":
		return generation{action: reportInvalid, why: fmt.Sprintf(
			`%s: %s neither generates nor deletes a PersistentPodState; write "true" or "false"`, generateAnnotation, w.badSwitch)}
	case !w.generate && owned:
		return generation{action: remove, why: fmt.Sprintf(`the switch is no longer "true", so PersistentPodState %q is deleted`, w.Name)}
	case !w.generate:
		return generation{why: generateAnnotation + ` is not "true"`}
	case w.asked == nil:
		return generation{why: fmt.Sprintf("neither %s nor %s lists a key", requiredAnnotation, preferredAnnotation)}
	case namesake != nil && !owned && namesake.owner == w.target():
		return generation{why: "the one generated for an earlier workload of this name awaits garbage collection"}
	case namesake != nil && (!owned && !namesake.orphaned || namesake.target() != w.target()):
		return clash(fmt.Sprintf("PersistentPodState %q exists and was not generated for this workload", w.Name))
	case namesake == nil && len(states) > 0:
		return clash(fmt.Sprintf("PersistentPodState %q already targets this workload", sortedByName(states)[0].Name))
	}
	if errs := validateSpec(w.asked, nil, betaKeys); len(errs) > 0 {
		return generation{action: reportInvalid, why: "the kruise.io/ annotations make an invalid PersistentPodState: " + errs[0].Error()}
	}
	g := generation{inEffect: true, why: fmt.Sprintf("PersistentPodState %q is generated from the workload's annotations", w.Name)}
	if namesake == nil {
		g.action, g.body = create, generatedObject(w)
		return g
	}
	g.body = generatedPatch(w, namesake)
	if namesake.orphaned {
		g.action = adopt
	} else if g.body != nil {
		g.action = update
	}
	return g
}

func clash(what string) generation {
	return generation{action: reportClash, why: fmt.Sprintf("%s; delete it, or remove %s", what, generateAnnotation)}
}

func (w *workload) ownerReferences() []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: w.ref.APIVersion, Kind: w.ref.Kind, Name: w.Name, UID: w.UID, Controller: new(true)}}
}

func generatedObject(w *workload) jsondoc.Raw {
	return jsondoc.Encode(struct {
		metav1.TypeMeta
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     *spec             `json:"spec"`
	}{
		metav1.TypeMeta{APIVersion: storedVersion, Kind: stateKind},
		metav1.ObjectMeta{
			Namespace: w.Namespace, Name: w.Name,
			Annotations: map[string]string{generatedAnnotation: "true"}, OwnerReferences: w.ownerReferences(),
		},
		w.asked,
	})
}

// generatedPatch makes s what w asks for, or is nil if it is already. It keeps a retention policy that a user has set.
func generatedPatch(w *workload, s *state) jsondoc.Raw {
	asked := *w.asked
	asked.TargetRef, asked.RetentionPolicy = s.spec.TargetRef, s.spec.RetentionPolicy
	from, to := jsondoc.Encode(s.spec).Value(), jsondoc.Encode(asked).Value()
	sameSpec := jsondoc.Equal(from, to)
	if sameSpec && s.generated && !s.orphaned {
		return nil
	}
	patch := kube.PatchAt(s.Version)
	if !sameSpec {
		patch.Set(jsondoc.Path{"spec"}, mergeDiff(from, to))
	}
	if !s.generated {
		patch.Set(annotationsPath.Key(generatedAnnotation), jsondoc.String("true"))
	}
	if s.orphaned {
		patch.Set(jsondoc.Path{"metadata", "ownerReferences"}, jsondoc.Encode(w.ownerReferences()))
	}
	return patch.Raw()
}
