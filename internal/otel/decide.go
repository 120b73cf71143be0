package otel

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
	"github.com/graft/graft/internal/tenancy"
)

// An outcome is what becomes of a new pod.
type outcome int

const (
	// notAsked is for a pod that has no annotation, in a Namespace that has none.
	notAsked outcome = iota
	// leftAlone is for a pod that says "false", is exempt, or has its own collector.
	leftAlone
	// removed is for a copy of an injected pod that says "false".
	removed
	// noInstance and leftOut are for a pod that asks for a collector in vain.
	noInstance
	leftOut
	injected
)

// A decision says what a new pod gets, and why.
type decision struct {
	outcome outcome
	reason  string
	// instance is set for leftOut and injected, and the other fields for injected.
	instance  *instance
	collector *collector
	warnings  []string
}

// decide only reads the pod. It fails if a cache lacks what the answer depends on.
func (f *Feature) decide(ctx context.Context, namespace string, pod *jsondoc.Value) (decision, error) {
	own, inherited := tenancy.Annotation(pod, injectAnnotation), ""
	if tenancy.DependsOnNamespace(own) {
		var err error
		if inherited, err = f.awaitNamespace(ctx, namespace); err != nil {
			return decision{}, err
		}
	}
	if own == "" && inherited == "" {
		return decision{}, nil
	}
	choice := tenancy.Choose(injectAnnotation, "pod", own, inherited)
	switch exemption := f.exemption(namespace, pod); {
	case exemption != "":
		return decision{outcome: leftAlone, reason: exemption}, nil
	case choice.Mode == tenancy.Off && pod.Get("metadata", "labels", injectedLabel).Present() && hasCollector(pod):
		return decision{outcome: removed, reason: choice.Reason}, nil
	case choice.Mode == tenancy.Off:
		return decision{outcome: leftAlone, reason: choice.Reason}, nil
	case hasCollector(pod):
		return decision{outcome: leftAlone, reason: "the pod has a container named " + containerName + " already"}, nil
	}

	in, whyNone := f.resolve(choice, namespace)
	if in == nil {
		return decision{outcome: noInstance, reason: choice.Reason + ", but " + whyNone + "; " + f.alternatives(namespace)}, nil
	}
	c, err := f.collectorOf(ctx, in)
	if err != nil {
		return decision{}, err
	}
	obstacle, warnings := checkFit(pod, in, c)
	if obstacle != "" {
		return decision{outcome: leftOut, instance: in, reason: obstacle}, nil
	}
	return decision{outcome: injected, reason: choice.Reason, instance: in, collector: c, warnings: warnings}, nil
}

// exemption says why a pod never gets a collector, or returns "".
func (f *Feature) exemption(namespace string, pod *jsondoc.Value) string {
	switch {
	case f.isExempt(namespace):
		return "pods in namespace " + namespace + " never get a collector"
	case pod.Get("metadata", "annotations", corev1.MirrorPodAnnotationKey).Present():
		return "a mirror pod never gets a collector"
	case podspec.Inert(pod):
		return "the pod only pulls images"
	}
	return ""
}

func hasCollector(pod *jsondoc.Value) bool {
	return hasContainer(pod.Get("spec"), containerName)
}

func hasContainer(spec *jsondoc.Value, name string) bool {
	return spec.Get("initContainers").IndexOf("name", name) >= 0 || spec.Get("containers").IndexOf("name", name) >= 0
}

// checkFit returns what keeps a collector out of a pod, or else what the pod's author should know.
func checkFit(pod *jsondoc.Value, in *instance, c *collector) (obstacle string, warnings []string) {
	for other := range (podspec.Pod{Spec: pod.Get("spec")}).Containers {
		for _, item := range other.Get("ports").Items() {
			switch p := portOf(item); {
			case !slices.Contains(in.ports, p) || !other.Runs():
			case other.Name() == agentName:
				return fmt.Sprintf("container %s holds port %s; the pod gets the collector once the agent is gone", agentName, p), nil
			default:
				warnings = append(warnings, fmt.Sprintf("%s and container %q both declare port %s: move one of the two", containerName, other.Name(), p))
			}
		}
	}
	annotations := pod.Get("metadata", "annotations")
	if !podspec.AnnotationsFit(annotations, maxRecordBytes) {
		return "metadata.annotations has no room for " + recordAnnotation + ": shorten the pod's annotations", nil
	}

	fork := jsondoc.Edit(pod.Get("spec").Fork())
	own := len(fork.Get("initContainers").Items())
	c.addTo(fork, nil, c.base)
	if err := fork.Err(); err != nil {
		return "spec." + err.Error(), nil
	}
	after := podspec.Pod{Spec: fork.Root()}
	for _, item := range fork.Get("initContainers").Items()[own:] {
		after.Sidecars = append(after.Sidecars, podspec.Container{Value: item, Init: true})
	}
	for _, added := range after.Sidecars {
		if problems := append(after.CheckSidecar(added), after.CheckLifecycle(added)...); len(problems) > 0 {
			return added.Name() + " " + problems[0], nil
		}
	}
	if raised := after.RequestsToRaise(); len(raised) > 0 {
		name := slices.Min(slices.Collect(maps.Keys(raised)))
		return fmt.Sprintf("with %s, the %s requests exceed the pod's: raise spec.resources.requests to %s", containerName, name, new(raised[name])), nil
	}
	for _, warning := range after.ResourceWarnings(after.Sidecars[len(after.Sidecars)-1], annotations) {
		warnings = append(warnings, containerName+" "+warning)
	}
	return "", warnings
}

// addTo adds the container and all that comes with it to the pod spec at path. The pod's own names win.
func (c *collector) addTo(doc *jsondoc.Doc, path jsondoc.Path, container jsondoc.Indexed) {
	initContainers := path.Key("initContainers")
	for _, item := range c.initContainers {
		if !hasContainer(doc.Get(path...), item.name) {
			doc.Append(initContainers, item.raw)
		}
	}
	doc.InsertIndexed(initContainers, len(doc.Get(initContainers...).Items()), container)
	for _, item := range c.volumes {
		if volumes := path.Key("volumes"); doc.Get(volumes...).IndexOf("name", item.name) < 0 {
			doc.Append(volumes, item.raw)
		}
	}
}
