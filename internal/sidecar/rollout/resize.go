package rollout

import (
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
	"github.com/graft/graft/internal/sidecar"
)

// resizableResources are those that a running container can be given more or less of.
var resizableResources = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}

// A resize brings the CPU and memory of a pod's sidecars to what the set asks.
type resize struct {
	// containers is empty if the pod's spec has those values already.
	containers []resizedContainer
	// err says why the pod must be recreated instead.
	err error
}

type resizedContainer struct {
	name      string
	native    bool
	resources corev1.ResourceRequirements
	restarts  bool // its resizePolicy says RestartContainer for a value that changes
}

type resizeKey struct {
	sizing unique.Handle[string]
	from   *sidecar.Template
}

// resizeOf returns the resize for a pod that was injected with an earlier template.
func (d *desired) resizeOf(p *pod, from *sidecar.Template) *resize {
	key := resizeKey{p.sizing, from}
	if d.resizes[key] == nil {
		r := &resize{}
		r.containers, r.err = d.resizedContainers(jsondoc.Raw(p.sizing.Value()).Value(), from)
		d.resizes[key] = r
	}
	return d.resizes[key]
}

func (d *desired) resizedContainers(sizing *jsondoc.Value, from *sidecar.Template) (resized []resizedContainer, _ error) {
	wanted, err := d.SidecarResources(sizing)
	if err != nil {
		return nil, err
	}
	var spec corev1.PodSpec
	if err := podspec.Decode(sizing.Get("spec"), &spec); err != nil {
		return nil, err
	}
	before := slices.Concat(spec.InitContainers, spec.Containers)
	after := slices.Clone(before)
	for i := range after {
		c, init := &after[i], i < len(spec.InitContainers)
		want, found := wanted[c.Name]
		if !found || init && c.RestartPolicy == nil {
			continue
		}
		changed, err := setSizes(c, want, templateContainer(from, c.Name))
		if err != nil {
			return nil, err
		}
		if len(changed) > 0 {
			restarts := slices.ContainsFunc(c.ResizePolicy, func(policy corev1.ContainerResizePolicy) bool {
				return policy.RestartPolicy == corev1.RestartContainer && slices.Contains(changed, policy.ResourceName)
			})
			resized = append(resized, resizedContainer{c.Name, init, c.Resources, restarts})
		}
	}
	// Pod-level resources decide the class by themselves.
	if was, now := qosClass(before), qosClass(after); was != now && spec.Resources == nil {
		return nil, fmt.Errorf("the pod's QoS class would change from %s to %s", was, now)
	}
	return resized, nil
}

// setSizes gives c the wanted CPU and memory, and returns the resources that
// changed. A value that neither revision sets came from a LimitRange, and stays.
func setSizes(c *corev1.Container, want corev1.ResourceRequirements, earlier *sidecar.Container) (changed []corev1.ResourceName, _ error) {
	have := c.Resources
	c.Resources = corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	maps.Copy(c.Resources.Requests, have.Requests)
	maps.Copy(c.Resources.Limits, have.Limits)
	for _, name := range resizableResources {
		limit, hasLimit := want.Limits[name]
		request, hasRequest := want.Requests[name]
		if !hasRequest {
			request, hasRequest = limit, hasLimit // as the API server defaults a new pod
		}
		gaveRequest, gaveLimit := gives(earlier, name)
		if !hasLimit && gaveLimit && has(have.Limits, name) || !hasRequest && gaveRequest && has(have.Requests, name) {
			return nil, fmt.Errorf("a %s request or limit of %q was removed", name, c.Name)
		}
		newLimit := hasLimit && setQuantity(c.Resources.Limits, name, limit)
		newRequest := hasRequest && setQuantity(c.Resources.Requests, name, request)
		if newLimit || newRequest {
			changed = append(changed, name)
		}
	}
	return changed, nil
}

func has(list corev1.ResourceList, name corev1.ResourceName) bool {
	_, found := list[name]
	return found
}

// setQuantity reports whether the list had another value, or none.
func setQuantity(list corev1.ResourceList, name corev1.ResourceName, quantity resource.Quantity) bool {
	quantity.RoundUp(resource.Milli) // as the API server stores it
	if was, found := list[name]; found && was.Equal(quantity) {
		return false
	}
	list[name] = quantity
	return true
}

// gives reports whether a set's container, which may be nil, sets a resource's request and limit.
func gives(c *sidecar.Container, name corev1.ResourceName) (request, limit bool) {
	if c == nil {
		return false, false
	}
	if c.ResourcesPolicy == nil {
		return has(c.Resources.Requests, name), has(c.Resources.Limits, name)
	}
	computes := func(e *sidecar.ResourceExprs) bool {
		return e != nil && (name == corev1.ResourceCPU && e.CPU != "" || name == corev1.ResourceMemory && e.Memory != "")
	}
	return computes(c.ResourcesPolicy.ResourcesExpr.Requests), computes(c.ResourcesPolicy.ResourcesExpr.Limits)
}

// templateContainer returns the container of t that a pod's container or twin was made from, or nil.
func templateContainer(t *sidecar.Template, name string) *sidecar.Container {
	for _, c := range slices.Concat(t.InitContainers, t.Containers) {
		if first, second := sidecar.Twins(c.Name); name == c.Name || c.Hot() && (name == first || name == second) {
			return &c
		}
	}
	return nil
}

func qosClass(containers []corev1.Container) corev1.PodQOSClass {
	anySet, guaranteed := false, true
	for i := range containers {
		for _, name := range resizableResources {
			request, limit := containers[i].Resources.Requests[name], containers[i].Resources.Limits[name]
			anySet = anySet || !request.IsZero() || !limit.IsZero()
			guaranteed = guaranteed && !limit.IsZero() && request.Equal(limit)
		}
	}
	switch {
	case guaranteed:
		return corev1.PodQOSGuaranteed
	case anySet:
		return corev1.PodQOSBurstable
	}
	return corev1.PodQOSBestEffort
}

// withoutSizes returns t's containers without what a resize can change.
func withoutSizes(t *sidecar.Template) *sidecar.Template {
	stripped := &sidecar.Template{Containers: slices.Clone(t.Containers), InitContainers: slices.Clone(t.InitContainers)}
	strip := func(c *sidecar.Container) {
		c.Resources, c.ResourcesPolicy = *c.Resources.DeepCopy(), nil
		for _, name := range resizableResources {
			delete(c.Resources.Requests, name)
			delete(c.Resources.Limits, name)
		}
	}
	for i := range stripped.Containers {
		strip(&stripped.Containers[i])
	}
	for i := range stripped.InitContainers {
		if c := &stripped.InitContainers[i]; c.Native() {
			strip(c)
		}
	}
	return stripped
}

// readSizes keeps what planning a resize and following it take.
func (in *injection) readSizes(obj *jsondoc.Value) {
	resized := slices.ContainsFunc(in.revisions, func(r injectedRevision) bool { return r.step.Resized })
	eachRunningContainer(obj, func(spec, status *jsondoc.Value, _ bool) {
		if c := in.container(spec.Get("name").Str()); c.injected {
			c.resourcesDigest = crc32.ChecksumIEEE(spec.Get("resources").Raw())
			c.status.staleResources = resized && !showsResources(status.Get("resources"), spec.Get("resources"))
		}
	})
	in.sizing = unique.Make(sizingOf(obj))
}

// showsResources reports whether a container's status has the CPU and memory of
// its spec. A container that reports none will start with them.
func showsResources(status, spec *jsondoc.Value) bool {
	for _, list := range []string{"requests", "limits"} {
		for _, name := range resizableResources {
			want, wantErr := podspec.QuantityOf(spec.Get(list, string(name)))
			have, _ := podspec.QuantityOf(status.Get(list, string(name)))
			if status.Present() && wantErr == nil && !want.Equal(have) {
				return false
			}
		}
	}
	return true
}

// sizingOf returns a pod with only the fields that decide its sidecars' resources.
func sizingOf(obj *jsondoc.Value) string {
	type sizedContainer struct {
		Name          jsondoc.Raw `json:"name"`
		RestartPolicy jsondoc.Raw `json:"restartPolicy,omitempty"`
		Resources     jsondoc.Raw `json:"resources,omitempty"`
		ResizePolicy  jsondoc.Raw `json:"resizePolicy,omitempty"`
		Env           jsondoc.Raw `json:"env,omitempty"`
	}
	containersIn := func(list string) (containers []sizedContainer) {
		for _, c := range obj.Get("spec", list).Items() {
			sized := sizedContainer{c.Get("name").Raw(), c.Get("restartPolicy").Raw(), c.Get("resources").Raw(), c.Get("resizePolicy").Raw(), nil}
			if isInjected(c) {
				sized.Env = jsondoc.Raw(`[{"name":"` + sidecar.InjectedEnv + `","value":"true"}]`)
			}
			containers = append(containers, sized)
		}
		return containers
	}
	var sizing struct {
		Metadata struct {
			Annotations map[string]string `json:"annotations,omitempty"`
		} `json:"metadata"`
		Spec struct {
			Resources      jsondoc.Raw      `json:"resources,omitempty"`
			InitContainers []sizedContainer `json:"initContainers,omitempty"`
			Containers     []sizedContainer `json:"containers"`
		} `json:"spec"`
	}
	sizing.Metadata.Annotations = map[string]string{}
	for key, value := range obj.Get("metadata", "annotations").Members() {
		if strings.HasPrefix(key, sidecar.ResourcesAnnotationPrefix) {
			sizing.Metadata.Annotations[key] = value.Str()
		}
	}
	sizing.Spec.Resources = obj.Get("spec", "resources").Raw()
	sizing.Spec.InitContainers, sizing.Spec.Containers = containersIn("initContainers"), containersIn("containers")
	return string(jsondoc.Encode(sizing))
}
