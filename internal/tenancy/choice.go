package tenancy

import (
	"fmt"
	"strings"

	"github.com/graft/graft/internal/jsondoc"
)

// A Mode is what the inject annotations ask for.
type Mode int

// The modes.
const (
	// Off asks for no sidecar.
	Off Mode = iota
	// Auto leaves the choice of the instance to the feature.
	Auto
	// Named asks for the instance of a given name.
	Named
	// Preferred is "true" in a Namespace that names an instance. The feature
	// decides whether to fall back to Auto if there is no such instance.
	Preferred
)

// A Choice is what an object's inject annotation and its Namespace's ask for together.
type Choice struct {
	Mode Mode
	// Name is the annotation's text, for Named and Preferred.
	Name string
	// Reason says which annotation decided.
	Reason string
}

// DependsOnNamespace reports whether the Namespace's annotation can change the
// choice of an object whose own annotation is own.
func DependsOnNamespace(own string) bool { return own == "" || strings.EqualFold(own, "true") }

// Choose combines the values of the annotation key on an object of some kind and
// on its Namespace. An empty value stands for an absent one. The object's own wins.
func Choose(key, kind, own, namespace string) Choice {
	switch {
	case own == "" && namespace == "":
		return Choice{Reason: fmt.Sprintf("neither the %s nor its Namespace has the annotation %s", kind, key)}
	case own == "":
		return parse(key, "Namespace", namespace)
	case namespace == "":
		return parse(key, kind, own)
	}
	choice := parse(key, kind, own)
	if choice.Mode == Auto && parse(key, "Namespace", namespace).Mode == Named {
		return Choice{Preferred, namespace, fmt.Sprintf("%s, and its Namespace's names the instance %.80q", choice.Reason, namespace)}
	}
	choice.Reason += fmt.Sprintf(", which wins over its Namespace's %.80q", namespace)
	return choice
}

func parse(key, kind, value string) Choice {
	reason := fmt.Sprintf("the %s's annotation %s is %.80q", kind, key, value)
	switch {
	case strings.EqualFold(value, "false"):
		return Choice{Mode: Off, Reason: reason}
	case strings.EqualFold(value, "true"):
		return Choice{Mode: Auto, Reason: reason}
	}
	return Choice{Named, value, reason}
}

// Annotation returns an inject annotation's value for a cache. It cuts the value
// where it is too long to name an instance, so that it still names none.
func Annotation(obj *jsondoc.Value, key string) string {
	const longerThanAnyName = 63 + len("/") + 253 + 1
	text := obj.Get("metadata", "annotations", key).Text()
	return string(text[:min(len(text), longerThanAnyName)])
}
