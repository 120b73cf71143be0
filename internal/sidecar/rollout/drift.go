package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/sidecar"
)

// A difference is what, besides images, sets an earlier revision apart from the set.
type difference struct {
	// template is nil if the revision is not on record.
	template *sidecar.Template
	// changes names the fields that differ, and resizable means that they are only CPU and memory.
	changes   string
	resizable bool
}

// differenceFrom compares the set with the revision that has an image-less hash.
func (d *desired) differenceFrom(imagelessHash string) *difference {
	diff := d.differences[imagelessHash]
	if diff == nil {
		diff = &difference{template: d.findTemplate(sidecar.ImagelessHashAnnotation, imagelessHash)}
		if diff.template != nil {
			diff.changes = drift(diff.template, d.template)
			diff.resizable = diff.changes != "" && drift(withoutSizes(diff.template), withoutSizes(d.template)) == ""
		}
		diff.changes = cmp.Or(diff.changes, "more than images changed since a revision that is not on record")
		d.differences[imagelessHash] = diff
	}
	return diff
}

// drift names the fields besides images that differ between two templates, such
// as `env of "proxy" changed`. It never shows their values, which may be secret.
func drift(from, to *sidecar.Template) string {
	changes := containerDrift(from.Containers, to.Containers, "image")
	if hasNative(from) || hasNative(to) {
		changes = append(changes, containerDrift(from.InitContainers, to.InitContainers, "image")...)
	}
	return strings.Join(changes, ", ")
}

func hasNative(t *sidecar.Template) bool {
	return slices.ContainsFunc(t.InitContainers, func(c sidecar.Container) bool { return c.Native() })
}

// containerDrift lists the differences between two lists, but for one field.
func containerDrift(from, to []sidecar.Container, except string) []string {
	var changes []string
	before, after := containerNames(from), containerNames(to)
	for i, name := range after {
		was := slices.Index(before, name)
		if was < 0 {
			changes = append(changes, fmt.Sprintf("%q was added", name))
		} else if fields := changedFields(&from[was], &to[i], except); len(fields) > 0 {
			changes = append(changes, fmt.Sprintf("%s of %q changed", strings.Join(fields, " and "), name))
		}
	}
	for _, name := range before {
		if !slices.Contains(after, name) {
			changes = append(changes, fmt.Sprintf("%q was removed", name))
		}
	}
	if len(changes) == 0 && !slices.Equal(before, after) {
		return []string{"the order of the containers changed"}
	}
	return changes
}

func containerNames(containers []sidecar.Container) []string {
	names := make([]string, len(containers))
	for i := range containers {
		names[i] = containers[i].Name
	}
	return names
}

func changedFields(from, to *sidecar.Container, except string) []string {
	a, b := jsondoc.Encode(from).Value(), jsondoc.Encode(to).Value()
	var fields []string
	for _, field := range slices.Concat(a.Fields(), b.Fields()) {
		if key := string(field.Key()); key != except && !jsondoc.Equal(a.Get(key), b.Get(key)) {
			fields = append(fields, key)
		}
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}

// newPodsOnly names the changes between two templates that pass running pods by
// without making them outdated.
func newPodsOnly(from, to *sidecar.Template) []string {
	plain := func(t *sidecar.Template) []sidecar.Container {
		return slices.DeleteFunc(slices.Clone(t.InitContainers), func(c sidecar.Container) bool { return c.Native() })
	}
	var fields []string
	if len(containerDrift(plain(from), plain(to), "")) > 0 {
		fields = append(fields, "initContainers")
	}
	if len(from.Volumes)+len(to.Volumes) > 0 && !slices.Equal(jsondoc.Encode(from.Volumes), jsondoc.Encode(to.Volumes)) {
		fields = append(fields, "volumes")
	}
	if !slices.Equal(from.ImagePullSecrets, to.ImagePullSecrets) {
		fields = append(fields, "imagePullSecrets")
	}
	return fields
}
