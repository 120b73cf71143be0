package rollout

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

// writesAnnotation holds an imageWrite for each container whose image Graft wrote.
const writesAnnotation = "graft.dev/sidecar-writes"

// decodePod trims a pod. It returns nil for one that no set can count: finished,
// being deleted, or the mirror of a static pod.
func decodePod(key kube.Key, obj *jsondoc.Value) *pod {
	meta, phase := obj.Get("metadata"), obj.Get("status", "phase")
	annotations := meta.Get("annotations")
	if phase.Is(string(corev1.PodSucceeded)) || phase.Is(string(corev1.PodFailed)) ||
		meta.Get("deletionTimestamp").Present() || annotations.Get(corev1.MirrorPodAnnotationKey).Present() {
		return nil
	}
	p := &pod{namespace: key.Namespace, name: key.Name, labels: labelSetOf(meta.Get("labels"))}
	if sets := sidecar.ParseInjected(annotations.Get(sidecar.InjectedAnnotation).Str()); len(sets) > 0 {
		p.injection = decodeInjection(obj, sets)
	}
	return p
}

func decodeInjection(obj *jsondoc.Value, sets []string) *injection {
	meta, status := obj.Get("metadata"), obj.Get("status")
	ready := kube.ConditionOf(obj, string(corev1.PodReady))
	in := &injection{
		uid:               meta.Get("uid").Str(),
		resourceVersion:   meta.Get("resourceVersion").Str(),
		upgradableMessage: shared(kube.ConditionOf(obj, upgradableCondition).Get("message").Text()),
		phase:             corev1.PodPhase(shared(status.Get("phase").Text())),
		createdAt:         unixTime(meta.Get("creationTimestamp")),
		readyChangedAt:    unixTime(ready.Get("lastTransitionTime")),
		scheduled:         len(obj.Get("spec", "nodeName").Text()) > 0,
		readyCondition:    ready.Get("status").Is("True"),
	}
	in.readContainers(obj)
	slices.Sort(sets)
	in.readRevisions(slices.Compact(sets), meta.Get("annotations"))
	in.readTwins(meta.Get("annotations"))
	in.readWrites(meta.Get("annotations"))
	in.keepAnnotations(meta.Get("annotations"))
	return in
}

func itemWith(list *jsondoc.Value, key, value string) *jsondoc.Value {
	if i := list.IndexOf(key, value); i >= 0 {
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

func (in *injection) readContainers(obj *jsondoc.Value) {
	add := func(spec, statuses *jsondoc.Value, native bool) {
		c := container{name: shared(spec.Get("name").Text()), image: shared(spec.Get("image").Text()), native: native}
		c.status = decodeStatus(itemWith(statuses, "name", c.name), c.image)
		in.restarts = max(in.restarts, c.status.restarts)
		in.containers = append(in.containers, c)
	}
	for _, spec := range obj.Get("spec", "initContainers").Items() {
		if spec.Get("restartPolicy").Is(string(corev1.ContainerRestartPolicyAlways)) {
			add(spec, obj.Get("status", "initContainerStatuses"), true)
		}
	}
	for _, spec := range obj.Get("spec", "containers").Items() {
		add(spec, obj.Get("status", "containerStatuses"), false)
	}
}

func decodeStatus(status *jsondoc.Value, image string) containerStatus {
	waiting := status.Get("state", "waiting")
	return containerStatus{
		present:       status.Present(),
		ready:         status.Get("ready").Bool(),
		restarts:      status.Get("restartCount").Int(),
		id:            status.Get("containerID").Str(),
		image:         shared(status.Get("image").Text()),
		imageID:       shared(status.Get("imageID").Text()),
		waiting:       shared(waiting.Get("reason").Text()),
		waitsForImage: strings.Contains(waiting.Get("message").Str(), `"`+image+`"`),
		startedAt:     unixTime(status.Get("state", "running", "startedAt")),
	}
}

// parseAnnotation reads one annotation, and marks the pod damaged if it cannot.
func parseAnnotation[T any](in *injection, annotations *jsondoc.Value, key string, parse func(string) (T, error)) T {
	parsed, err := parse(annotations.Get(key).Str())
	if err != nil && in.parseErr == "" {
		in.parseErr = fmt.Sprintf("its annotation %s is not the JSON object that injection writes", key)
	}
	return parsed
}

func (in *injection) readRevisions(sets []string, annotations *jsondoc.Value) {
	hashes := parseAnnotation(in, annotations, sidecar.HashAnnotation, sidecar.ParseHashes)
	imageless := parseAnnotation(in, annotations, sidecar.ImagelessHashAnnotation, sidecar.ParseHashes)
	states := parseAnnotation(in, annotations, sidecar.UpdateStateAnnotation, sidecar.ParseUpdateStates)
	upgradabilities := parseUpgradabilities(in.upgradableMessage)
	in.revisions = make([]injectedRevision, len(sets))
	for i, set := range sets {
		entry := hashes[set]
		state, upgraded := states[set]
		in.revisions[i] = injectedRevision{
			set: shared(set), hash: shared(entry.Hash), imagelessHash: shared(imageless[set].Hash),
			revision: shared(entry.ControllerRevision), writtenAt: entry.UpdateTimestamp.Time,
			upgraded: upgraded, upgradability: upgradabilities.of(set),
		}
		for name, last := range state.LastContainerStatuses {
			if c := in.container(name); c != nil {
				c.before = &imageBefore{shared(last.ImageID)}
			}
		}
	}
}

func (in *injection) readTwins(annotations *jsondoc.Value) {
	for name, working := range parseAnnotation(in, annotations, sidecar.WorkingTwinsAnnotation, sidecar.ParseWorkingTwins) {
		first, second := sidecar.Twins(name)
		idle := in.container(map[string]string{first: second, second: first}[working])
		if idle != nil {
			idle.idle = true
		}
	}
}

func (in *injection) readWrites(annotations *jsondoc.Value) {
	for name, write := range parseWrites(annotations.Get(writesAnnotation).Str()) {
		// Another image means that someone else has written since.
		if c := in.container(name); c != nil && c.image == write.To {
			c.write = &write
		}
	}
}

// parseWrites reads a writesAnnotation. A rollout can do without one, so one that
// is damaged counts as empty.
func parseWrites(value string) map[string]imageWrite {
	var writes map[string]imageWrite
	if json.Unmarshal([]byte(value), &writes) != nil || writes == nil {
		return map[string]imageWrite{}
	}
	return writes
}

// keepAnnotations keeps all that an upgrade or a set's patchPodMetadata may edit.
func (in *injection) keepAnnotations(annotations *jsondoc.Value) {
	for key, value := range annotations.Members() {
		switch key {
		case corev1.LastAppliedConfigAnnotation, sidecar.InjectedAnnotation, sidecar.ImagelessHashAnnotation:
		default:
			in.annotations = append(in.annotations, annotation{shared(key), shared(value.Text())})
		}
	}
}
