package mutate

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/sidecar"
)

// defaultSidecarSet writes a SidecarSet's defaults and hashes, and keeps the
// spellings of its two versions in step.
func defaultSidecarSet(_ context.Context, _ *sidecar.Feature, req *admission.Request) error {
	if errs := sidecar.Default(req.Object); len(errs) > 0 {
		return admission.Deny(errs)
	}
	syncNamespace(req)
	syncCustomVersion(req)
	return nil
}

var (
	namespacePath         = jsondoc.Path{"spec", "namespace"}
	namespaceSelectorPath = jsondoc.Path{"spec", "namespaceSelector"}
	versionFieldPath      = jsondoc.Path{"spec", "customVersion"}
	versionLabelPath      = jsondoc.Path{"metadata", "labels", sidecar.CustomVersionLabel}
)

// A fieldChange holds one field's value before and after a write. An absent field is "".
type fieldChange struct{ old, now string }

func changeAt(req *admission.Request, path jsondoc.Path) fieldChange {
	return fieldChange{req.OldObject.Get(path...).Str(), req.Object.Get(path...).Str()}
}

func (s fieldChange) changed() bool { return s.now != s.old }

// rewritten reports whether the field has a new value, as opposed to being removed.
func (s fieldChange) rewritten() bool { return s.changed() && s.now != "" }

// syncCustomVersion keeps v1alpha1's label and v1beta1's field equal. The one that
// changed wins. Removing one removes both only if it belongs to the request's API
// version, because a manifest of the other version never had it.
func syncCustomVersion(req *admission.Request) {
	field, label := changeAt(req, versionFieldPath), changeAt(req, versionLabelPath)
	own, other := field, label
	if req.Kind.Version == sidecar.V1alpha1 {
		own, other = label, field
	}
	version := cmp.Or(field.old, label.old)
	switch {
	case own.rewritten():
		version = own.now
	case other.rewritten():
		version = other.now
	case own.changed():
		version = ""
	}
	setOrRemove(req.Object, versionFieldPath, version)
	if len(validation.IsValidLabelValue(version)) > 0 {
		// The API server would refuse the label before validation can name the field.
		version = ""
	}
	setOrRemove(req.Object, versionLabelPath, version)
}

func setOrRemove(doc *jsondoc.Doc, path jsondoc.Path, value string) {
	if value == "" {
		doc.Remove(path)
	} else {
		doc.Set(path, jsondoc.String(value))
	}
}

// syncNamespace keeps namespaceSelector equal to namespace, for as long as that is given.
func syncNamespace(req *admission.Request) {
	doc, name := req.Object, changeAt(req, namespacePath)
	given := doc.Get(namespaceSelectorPath...)
	selectorChanged := !jsondoc.Equal(given, req.OldObject.Get(namespaceSelectorPath...))
	switch {
	case name.rewritten():
	case name.old == "":
		return
	case req.Kind.Version == sidecar.V1beta1 && selectorChanged && !isSelectorOf(given, name.old):
		doc.Remove(namespacePath)
		return
	case req.Kind.Version == sidecar.V1alpha1 && name.changed():
		if isSelectorOf(given, name.old) && !manifestHasSelector(doc.Root()) {
			doc.Remove(namespaceSelectorPath)
		}
		return
	}
	namespace := cmp.Or(name.now, name.old)
	if given.Present() && selectorChanged && !isSelectorOf(given, namespace) {
		req.Warnf("spec.namespaceSelector: replaced, because spec.namespace is set; give only one of them")
	}
	doc.Set(namespacePath, jsondoc.String(namespace))
	doc.Set(namespaceSelectorPath, jsondoc.Encode(sidecar.NamespaceNamed(namespace)))
}

func isSelectorOf(selector *jsondoc.Value, namespace string) bool {
	return jsondoc.Equal(selector, jsondoc.Encode(sidecar.NamespaceNamed(namespace)).Value())
}

// manifestHasSelector reports whether kubectl apply was given the selector. A manifest
// that trades namespace for the equal selector must not widen the set to all namespaces.
func manifestHasSelector(set *jsondoc.Value) bool {
	manifest, _ := jsondoc.Parse(set.Get("metadata", "annotations", corev1.LastAppliedConfigAnnotation).Text())
	return manifest.Get(namespaceSelectorPath...).Present()
}
