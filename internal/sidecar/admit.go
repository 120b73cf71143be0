package sidecar

import (
	"cmp"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/jsondoc"
)

// Default writes a set's defaults, both spellings of its namespace and version,
// and its hashes. It refuses only a set that cannot be decoded.
func Default(req *admission.Request) error {
	doc := req.Object
	var spec Spec
	if _, faults := decodeSpec(doc.Get("spec"), &spec); len(faults) > 0 {
		return admission.Deny(faults)
	}
	spec.setDefaults()
	spec.defaultStrategy()
	overlay(doc, jsondoc.Path{"spec"}, jsondoc.Encode(spec).Value())

	syncNamespace(req)
	syncCustomVersion(req)

	hash, imageless := spec.hashes()
	doc.Set(jsondoc.Path{"metadata", "annotations", HashAnnotation}, jsondoc.String(hash))
	doc.Set(jsondoc.Path{"metadata", "annotations", ImagelessHashAnnotation}, jsondoc.String(imageless))
	return nil
}

// overlay writes what a value gained or respelled by being decoded and
// defaulted, and keeps whatever the decoding dropped.
func overlay(doc *jsondoc.Doc, path jsondoc.Path, defaulted *jsondoc.Value) {
	switch kind := defaulted.Kind(); {
	case !defaulted.Present():
	case kind == jsondoc.KindObject && doc.Get(path...).Present():
		for key, member := range defaulted.Members() {
			overlay(doc, path.Key(key), member)
		}
	case kind == jsondoc.KindArray && doc.Get(path...).Present():
		for i, item := range defaulted.Items() {
			overlay(doc, path.Key(strconv.Itoa(i)), item)
		}
	default:
		doc.Set(path, defaulted.Raw())
	}
}

var (
	namespacePath         = jsondoc.Path{"spec", "namespace"}
	namespaceSelectorPath = jsondoc.Path{"spec", "namespaceSelector"}
	versionFieldPath      = jsondoc.Path{"spec", "customVersion"}
	versionLabelPath      = jsondoc.Path{"metadata", "labels", CustomVersionLabel}
)

// A spelling is one field before and after a write. Absent is "".
type spelling struct{ old, now string }

func spellingAt(req *admission.Request, path jsondoc.Path) spelling {
	return spelling{req.OldObject.Get(path...).Str(), req.Object.Get(path...).Str()}
}

func (s spelling) changed() bool { return s.now != s.old }

// rewritten is changed, but not by removal.
func (s spelling) rewritten() bool { return s.changed() && s.now != "" }

// syncCustomVersion keeps the label and the field equal. The one that changed
// wins, but only the one of the request's version can remove both.
func syncCustomVersion(req *admission.Request) {
	field, label := spellingAt(req, versionFieldPath), spellingAt(req, versionLabelPath)
	own, other := field, label
	if req.Kind.Version == V1alpha1 {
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
	if !isLabelValue(version) {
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
	doc, name := req.Object, spellingAt(req, namespacePath)
	given := doc.Get(namespaceSelectorPath...)
	selectorChanged := !jsondoc.Equal(given, req.OldObject.Get(namespaceSelectorPath...))
	switch {
	case name.rewritten():
	case name.old == "":
		return
	case req.Kind.Version == V1beta1 && selectorChanged && !isSelectorOf(given, name.old):
		doc.Remove(namespacePath)
		return
	case req.Kind.Version == V1alpha1 && name.changed():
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
	doc.Set(namespaceSelectorPath, jsondoc.Encode(namespaceNamed(namespace)))
}

func isSelectorOf(selector *jsondoc.Value, namespace string) bool {
	return jsondoc.Equal(selector, jsondoc.Encode(namespaceNamed(namespace)).Value())
}

// manifestHasSelector reports whether kubectl apply was given the selector. A manifest
// that trades namespace for the equal selector must not widen the set to all namespaces.
func manifestHasSelector(set *jsondoc.Value) bool {
	manifest, _ := jsondoc.Parse(set.Get("metadata", "annotations", corev1.LastAppliedConfigAnnotation).Text())
	return manifest.Get(namespaceSelectorPath...).Present()
}
