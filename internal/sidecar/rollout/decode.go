package rollout

import (
	"encoding/json"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

// writesAnnotation holds an imageWrite for each container whose image Graft wrote.
const writesAnnotation = "graft.dev/sidecar-writes"

// Any tenant can create pods of a megabyte, so the cache keeps a bounded part of
// each. Other annotations are read from the API server when they are needed. A
// pod that passes one of the other limits is reported, and never changed.
const (
	maxLabelBytes           = 8 << 10
	maxOwnerBytes           = 1 << 10
	maxSetsInPod            = 32
	maxContainers           = 64
	maxInjectionBytes       = 32 << 10
	maxOtherAnnotationBytes = 4 << 10

	// These approximate the size of the structs themselves.
	podOverhead, annotationOverhead, containerOverhead = 400, 32, 160
)

// decodePod trims a pod. It returns nil for one that no set can count: finished,
// being deleted, or the mirror of a static pod.
func decodePod(key kube.Key, obj *jsondoc.Value) *pod {
	meta, spec, phase := obj.Get("metadata"), obj.Get("spec"), obj.Get("status", "phase")
	annotations := meta.Get("annotations")
	if phase.Is(string(corev1.PodSucceeded)) || phase.Is(string(corev1.PodFailed)) ||
		meta.Get("deletionTimestamp").Present() || annotations.Get(corev1.MirrorPodAnnotationKey).Present() {
		return nil
	}
	ready, policy := kube.ConditionOf(obj, string(corev1.PodReady)), spec.Get("restartPolicy")
	p := &pod{
		namespace: key.Namespace, name: key.Name, uid: types.UID(meta.Get("uid").Str()),
		nodeName: unique.Make(spec.Get("nodeName").Str()), owner: ownerOf(key.Namespace, obj), stage: stageOf(obj),
		createdAt: unixTime(meta.Get("creationTimestamp")), readyChangedAt: unixTime(ready.Get("lastTransitionTime")),
		readyCondition:   ready.Get("status").Is("True"),
		runsToCompletion: policy.Is(string(corev1.RestartPolicyNever)) || policy.Is(string(corev1.RestartPolicyOnFailure)),
		injection:        notInjected,
	}
	p.containersReady = obj.Get("status", "containerStatuses").Present()
	eachRunningContainer(obj, func(_, status *jsondoc.Value, _ bool) {
		p.containersReady = p.containersReady && status.Get("ready").Bool()
		p.restarts = max(p.restarts, int32(status.Get("restartCount").Int()))
	})

	var allLabels bool
	p.labels, allLabels = labelSetOf(meta.Get("labels"))
	sets, allSets := injectedSets(annotations)
	switch {
	case !allLabels:
		p.injection = unreadable(sets, fmt.Sprintf("its labels take more than %d KiB", maxLabelBytes>>10))
	case !allSets:
		p.injection = unreadable(sets, fmt.Sprintf("it has the sidecars of more than %d sets", maxSetsInPod))
	case len(sets) > 0:
		p.readInjection(obj, sets)
	}
	return p
}

func ownerOf(namespace string, obj *jsondoc.Value) unique.Handle[owner] {
	ref := kube.ControllerOf(obj)
	if !ref.Present() || len(ref.Raw()) > maxOwnerBytes {
		return unique.Handle[owner]{}
	}
	return unique.Make(owner{namespace, sidecar.Owner{
		APIVersion: ref.Get("apiVersion").Str(), Kind: ref.Get("kind").Str(), Name: ref.Get("name").Str(), UID: types.UID(ref.Get("uid").Str()),
	}})
}

func stageOf(obj *jsondoc.Value) stage {
	switch phase := obj.Get("status", "phase"); {
	case len(obj.Get("spec", "nodeName").Text()) == 0:
		return unscheduled
	case phase.Is(string(corev1.PodRunning)):
		return running
	case phase.Is(string(corev1.PodUnknown)):
		return unknown
	}
	return pending
}

// injectedSets returns the sorted names of a pod's sets, and false if there are too many to keep.
func injectedSets(annotations *jsondoc.Value) (sets []string, all bool) {
	sets = sidecar.ParseInjected(annotations.Get(sidecar.InjectedAnnotation).Str())
	sets = slices.DeleteFunc(sets, func(name string) bool { return len(name) > validation.DNS1123SubdomainMaxLength })
	slices.Sort(sets)
	sets = slices.Compact(sets)
	return sets[:min(len(sets), maxSetsInPod)], len(sets) <= maxSetsInPod
}

// unreadable keeps only enough of a pod for its sets to report it.
func unreadable(sets []string, why string) *injection {
	s := &sharedState{parseErr: why}
	for _, set := range sets {
		s.revisions = append(s.revisions, injectedRevision{set: shared(set)})
	}
	return &injection{sharedState: s.intern()}
}

// readInjection sets p.injection, for a pod that has some sets.
func (p *pod) readInjection(obj *jsondoc.Value, sets []string) {
	if len(obj.Get("spec", "containers").Items())+len(obj.Get("spec", "initContainers").Items()) > maxContainers {
		p.injection = unreadable(sets, fmt.Sprintf("it has more than %d containers", maxContainers))
		return
	}
	annotations := obj.Get("metadata", "annotations")
	p.injection = &injection{resourceVersion: kube.ResourceVersionOf(obj), sharedState: &sharedState{
		upgradableMessage: shared(kube.ConditionOf(obj, upgradableCondition).Get("message").Text()),
	}}
	if condition := kube.ConditionOf(obj, string(corev1.PodResizePending)); condition.Get("status").Is("True") {
		p.resizePending = shared(condition.Get("reason").Text())
	}
	eachRunningContainer(obj, func(spec, status *jsondoc.Value, native bool) {
		p.containers = append(p.containers, decodeContainer(spec, status, native))
	})
	hashes := parseAnnotation(p.injection, annotations, sidecar.HashAnnotation, sidecar.ParseHashes)
	p.readRevisions(sets, hashes, annotations)
	p.readTwins(annotations)
	p.readWrites(annotations)
	p.readSizes(obj)
	var splitter splitter
	p.readProcesses(obj, hashes, &splitter)
	p.keepAnnotations(annotations, &splitter)
	p.ownText = string(splitter.ownText)
	if p.size() > maxInjectionBytes {
		p.injection = unreadable(sets, fmt.Sprintf("its containers and SidecarSet annotations take more than %d KiB", maxInjectionBytes>>10))
		return
	}
	p.completeSteps(hashes)
	p.sharedState = p.intern()
}

// size approximates the memory that the injection keeps, if it shares nothing.
func (in *injection) size() int {
	size := len(in.upgradableMessage) + len(in.resizePending)
	if in.sizing != (unique.Handle[string]{}) {
		size += len(in.sizing.Value())
	}
	for _, a := range in.annotations {
		size += annotationOverhead + len(a.key) + a.value.size()
	}
	for i := range in.revisions {
		size += len(in.revisions[i].imagelessHash)
	}
	for i := range in.containers {
		c := &in.containers[i]
		size += containerOverhead + len(c.image) + c.id.size() + len(c.status.image) + len(c.status.imageID) + len(c.status.waiting)
	}
	return size
}

// eachRunningContainer visits the native sidecars, and then the regular containers.
func eachRunningContainer(obj *jsondoc.Value, visit func(spec, status *jsondoc.Value, native bool)) {
	for _, spec := range obj.Get("spec", "initContainers").Items() {
		if spec.Get("restartPolicy").Is(string(corev1.ContainerRestartPolicyAlways)) {
			visit(spec, itemNamed(obj.Get("status", "initContainerStatuses"), spec.Get("name").Str()), true)
		}
	}
	for _, spec := range obj.Get("spec", "containers").Items() {
		visit(spec, itemNamed(obj.Get("status", "containerStatuses"), spec.Get("name").Str()), false)
	}
}

func itemNamed(list *jsondoc.Value, name string) *jsondoc.Value {
	if i := list.IndexOf("name", name); i >= 0 {
		return list.Items()[i]
	}
	return nil
}

// unixTime returns 0 for a time that is absent.
func unixTime(value *jsondoc.Value) int64 {
	parsed, err := time.Parse(time.RFC3339, value.Str())
	if err != nil {
		return 0
	}
	return parsed.Unix()
}

func isInjected(container *jsondoc.Value) bool {
	return itemNamed(container.Get("env"), sidecar.InjectedEnv).Get("value").Is("true")
}

func decodeContainer(spec, status *jsondoc.Value, native bool) container {
	image, state := shared(spec.Get("image").Text()), status.Get("state")
	return container{
		name: shared(spec.Get("name").Text()), image: image, native: native, injected: isInjected(spec),
		status: containerStatus{
			present:       status.Present(),
			ready:         status.Get("ready").Bool(),
			terminated:    state.Get("terminated").Present(),
			probing:       spec.Get("startupProbe").Present() && state.Get("running").Present() && !status.Get("started").Bool(),
			restarts:      status.Get("restartCount").Int(),
			waiting:       shared(state.Get("waiting", "reason").Text()),
			waitsForImage: strings.Contains(state.Get("waiting", "message").Str(), `"`+image+`"`),
		},
	}
}

// parseAnnotation reads one annotation, and sets parseErr if it cannot.
func parseAnnotation[T any](in *injection, annotations *jsondoc.Value, key string, parse func(string) (T, error)) T {
	parsed, err := parse(annotations.Get(key).Str())
	if err != nil && in.parseErr == "" {
		in.parseErr = fmt.Sprintf("its annotation %s is not the JSON object that injection writes", key)
	}
	return parsed
}

func (p *pod) readRevisions(sets []string, hashes sidecar.Hashes, annotations *jsondoc.Value) {
	in := p.injection
	imageless := parseAnnotation(in, annotations, sidecar.ImagelessHashAnnotation, sidecar.ParseHashes)
	states := parseAnnotation(in, annotations, sidecar.UpdateStateAnnotation, sidecar.ParseUpdateStates)
	steps := parseSteps(annotations.Get(stepsAnnotation).Str(), p.uid)
	upgradabilities := parseUpgradabilities(in.upgradableMessage)
	in.revisions = make([]injectedRevision, len(sets))
	for i, set := range sets {
		set, entry := shared(set), hashes[set]
		state, upgraded := states[set]
		in.revisions[i] = injectedRevision{
			set: set, hash: shared(entry.Hash), imagelessHash: shared(imageless[set].Hash),
			name: shared(entry.ControllerRevision), hasStep: steps[set].UpgradedAt == entry.UpdateTimestamp.Unix(),
			upgraded: upgraded, upgradability: upgradabilities.of(set), step: steps[set].step,
		}
		p.upgradedAt = max(p.upgradedAt, entry.UpdateTimestamp.Unix())
		for _, name := range entry.SidecarList {
			if c := in.container(name); c != nil {
				c.injected = true
			}
		}
		for name, last := range state.LastContainerStatuses {
			if c := in.container(name); c != nil {
				c.before = &imageBefore{set, shared(last.ImageID)}
			}
		}
	}
}

func (in *injection) readTwins(annotations *jsondoc.Value) {
	for name, working := range parseAnnotation(in, annotations, sidecar.WorkingTwinsAnnotation, sidecar.ParseWorkingTwins) {
		first, second := sidecar.Twins(name)
		for twin, other := range map[string]string{first: second, second: first} {
			if c := in.container(twin); c != nil {
				c.injected, c.twin, c.idle = true, true, working == other
				c.resting = annotations.Get(sidecar.VersionAnnotation(twin)).Is(restingVersion)
			}
		}
	}
}

func (in *injection) readWrites(annotations *jsondoc.Value) {
	for name, write := range parseWrites(annotations.Get(writesAnnotation).Str()) {
		c := in.container(name)
		if c == nil || c.before == nil {
			continue
		}
		// If the pod has another image than Graft asked for, a webhook rewrote it.
		// But if the upgrade recorded no step, the image may be a later one of OpenKruise's.
		if c.image == write.To || in.revisionOf(c.before.set).hasStep {
			c.write = &write
		}
	}
}

// readProcesses keeps what tells the process of a sidecar from the next one.
func (in *injection) readProcesses(obj *jsondoc.Value, hashes sidecar.Hashes, splitter *splitter) {
	// The older form of the hash annotation does not say which containers are the set's.
	anyMayBe := slices.ContainsFunc(in.revisions, func(r injectedRevision) bool { return len(hashes[r.set].SidecarList) == 0 })
	eachRunningContainer(obj, func(spec, status *jsondoc.Value, _ bool) {
		c := in.container(spec.Get("name").Str())
		if !c.injected && c.before == nil && !anyMayBe {
			return
		}
		id := status.Get("containerID").Str()
		c.id, c.status.image, c.status.imageID = splitter.splitID(id), shared(status.Get("image").Text()), shared(status.Get("imageID").Text())
		if c.write != nil {
			c.status.newID, c.write.ContainerID = id != "" && id != c.write.ContainerID, ""
		} else if c.before != nil {
			writtenAt := hashes[c.before.set].UpdateTimestamp.Time
			c.status.startedSinceUpgrade = !writtenAt.IsZero() && unixTime(status.Get("state", "running", "startedAt")) > writtenAt.Unix()
		}
	})
}

// parseWrites reads a writesAnnotation. A rollout can do without one, so one that
// cannot be read counts as empty.
func parseWrites(value string) map[string]imageWrite {
	var writes map[string]imageWrite
	if value == "" || json.Unmarshal([]byte(value), &writes) != nil || writes == nil {
		return map[string]imageWrite{}
	}
	return writes
}

// keepAnnotations keeps those that an upgrade edits. A set's patchPodMetadata
// can name any other key, so it keeps the others too, as far as they fit.
func (in *injection) keepAnnotations(annotations *jsondoc.Value, splitter *splitter) {
	room := maxOtherAnnotationBytes
	for key, value := range annotations.Members() {
		size := annotationOverhead + len(key) + len(value.Text())
		switch {
		case key == corev1.LastAppliedConfigAnnotation || key == sidecar.InjectedAnnotation || key == sidecar.ImagelessHashAnnotation:
		case editedByUpgrade(key):
			in.annotations = append(in.annotations, keptAnnotation{shared(key), splitter.splitFields(value.Str(), maxGaps)})
		case size > room || slices.Contains(networkStatusAnnotations, key):
			in.omitted += maphash.String(digestSeed, key) ^ maphash.Bytes(digestSeed, value.Text())
		default:
			room -= size
			in.annotations = append(in.annotations, keptAnnotation{shared(key), withoutGaps(value.Str())})
		}
	}
}

// In networkStatusAnnotations, Calico, Multus and OVN record each pod's own
// addresses. If the cache kept them, no two pods of such a cluster would have the same sharedState.
var networkStatusAnnotations = []string{
	"cni.projectcalico.org/containerID", "cni.projectcalico.org/podIP", "cni.projectcalico.org/podIPs",
	"k8s.v1.cni.cncf.io/network-status", "k8s.v1.cni.cncf.io/networks-status", "k8s.ovn.org/pod-networks",
}

func editedByUpgrade(key string) bool {
	switch key {
	case sidecar.HashAnnotation, sidecar.UpdateStateAnnotation, sidecar.WorkingTwinsAnnotation, writesAnnotation, stepsAnnotation:
		return true
	}
	return strings.HasPrefix(key, sidecar.VersionAnnotation("")) || strings.HasPrefix(key, sidecar.VersionAltAnnotation(""))
}

// labelSetOf returns false if the labels pass maxLabelBytes. It then keeps the
// shortest ones, which selectors are most likely to ask about.
func labelSetOf(labels *jsondoc.Value) (_ kube.LabelSet, all bool) {
	if len(labels.Raw()) <= maxLabelBytes {
		return kube.LabelSetOf(labels), true
	}
	size := func(label *jsondoc.Value) int { return len(label.Key()) + len(label.Text()) + len(`"":"",`) }
	kept, room := map[string]string{}, maxLabelBytes
	for _, label := range slices.SortedStableFunc(slices.Values(labels.Fields()), func(a, b *jsondoc.Value) int { return size(a) - size(b) }) {
		if room -= size(label); room >= 0 {
			kept[string(label.Key())] = label.Str()
		}
	}
	return kube.LabelSetOf(jsondoc.Encode(kept).Value()), false
}

// shared returns text as a string that recent equal ones share, since names,
// images and hashes repeat in every replica.
func shared[T string | []byte](text T) string { return unique.Make(string(text)).Value() }
