// Package defaults applies those of the API server's defaults that can change
// what Graft does. The others would only lengthen the output.
package defaults

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
)

// Pod fills in a new pod, in a namespace with the given LimitRanges.
func Pod(pod *jsondoc.Doc, ranges []Range) {
	hostNetwork := pod.Get("spec", "hostNetwork").Bool()
	for _, container := range containers(pod, jsondoc.Path{"spec"}) {
		limits, requests := container.Key("resources", "limits"), container.Key("resources", "requests")
		canonicalize(pod, container)
		for name, limit := range pod.Get(limits...).Members() {
			setIfAbsent(pod, requests.Key(name), limit.Raw())
		}
		for _, r := range ranges {
			fill(pod, limits, r.limits)
			fill(pod, requests, r.requests)
		}
		for i, port := range pod.Get(container.Key("ports")...).Items() {
			if number := port.Get("containerPort"); hostNetwork && number.Present() && port.Get("hostPort").Int() == 0 {
				pod.Set(container.Key("ports").Index(i).Key("hostPort"), number.Raw())
			}
		}
	}
}

// Workload fills in a Deployment, StatefulSet or DaemonSet. A template's
// requests are not taken from its limits; its pods' are.
func Workload(workload *jsondoc.Doc) {
	for _, container := range containers(workload, jsondoc.Path{"spec", "template", "spec"}) {
		canonicalize(workload, container)
	}
}

func containers(doc *jsondoc.Doc, podSpec jsondoc.Path) []jsondoc.Path {
	var paths []jsondoc.Path
	for _, list := range []jsondoc.Path{podSpec.Key("initContainers"), podSpec.Key("containers")} {
		for i := range doc.Get(list...).Items() {
			paths = append(paths, list.Index(i))
		}
	}
	return paths
}

// canonicalize rounds a container's quantities up to thousandths and formats them as the API server does.
func canonicalize(doc *jsondoc.Doc, container jsondoc.Path) {
	for _, list := range []jsondoc.Path{container.Key("resources", "limits"), container.Key("resources", "requests")} {
		for name, value := range doc.Get(list...).Members() {
			if quantity, err := podspec.QuantityOf(value); err == nil {
				doc.Set(list.Key(name), format(quantity))
			}
		}
	}
}

func format(quantity resource.Quantity) jsondoc.Raw {
	quantity.RoundUp(resource.Milli)
	return jsondoc.String(quantity.String())
}

func fill(doc *jsondoc.Doc, list jsondoc.Path, values corev1.ResourceList) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		setIfAbsent(doc, list.Key(string(name)), format(values[name]))
	}
}

func setIfAbsent(doc *jsondoc.Doc, path jsondoc.Path, value jsondoc.Raw) {
	if !doc.Get(path...).Present() {
		doc.Set(path, value)
	}
}

// A Range holds the default limits and requests of one LimitRange.
type Range struct {
	limits, requests corev1.ResourceList
}

// RangeOf reads a LimitRange. Its own defaults come from its bounds, as on the server.
func RangeOf(limitRange *jsondoc.Value) (Range, error) {
	var spec corev1.LimitRangeSpec
	err := podspec.Decode(limitRange.Get("spec"), &spec)
	r := Range{limits: corev1.ResourceList{}, requests: corev1.ResourceList{}}
	for _, item := range spec.Limits {
		if item.Type != corev1.LimitTypeContainer {
			continue
		}
		// Later lists win.
		for _, list := range []corev1.ResourceList{item.Max, item.Default} {
			maps.Copy(r.limits, list)
		}
		for _, list := range []corev1.ResourceList{item.Min, item.Max, item.Default, item.DefaultRequest} {
			maps.Copy(r.requests, list)
		}
	}
	return r, err
}
