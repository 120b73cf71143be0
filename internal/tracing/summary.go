package tracing

import (
	"hash/maphash"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/tenancy"
)

// marks are all that is kept of a workload in memory: enough to know whether
// it is worth reading in full.
type workloadSummary struct {
	inject string
	// marked is set if it has our label or record; instance is the record's.
	marked   bool
	instance string
	// digest changes with everything that a decision depends on, and not with the status.
	digest uint64
}

var digestSeed = maphash.MakeSeed()

// summaryDecoder leaves out the workloads that no other object's change can give a sidecar.
func summaryDecoder(kind string) kube.Decoder[*workloadSummary] {
	return func(_ kube.Key, obj *jsondoc.Value) (*workloadSummary, bool) {
		meta := obj.Get("metadata")
		labels, annotations := meta.Get("labels"), meta.Get("annotations")
		s := workloadSummary{inject: injectValue(obj), marked: isMarked(obj)}
		exempt := exemption(func(key string) string { return labels.Get(key).Str() }) != ""
		if exempt || meta.Get("deletionTimestamp").Present() || !s.concerned(kind, "true") {
			return nil, false
		}
		if text := annotations.Get(recordKey).Str(); text != "" {
			r, _ := parseRecord(text)
			s.instance = r.Instance
		}
		var digest maphash.Hash
		digest.SetSeed(digestSeed)
		inputs := []*jsondoc.Value{meta.Get("uid"), meta.Get("generation"), labels.Get(injectedKey), annotations.Get(recordKey)}
		for _, a := range scrapeAnnotations {
			inputs = append(inputs, annotations.Get(a.key))
		}
		for _, input := range inputs {
			_, _ = digest.Write(input.Raw())
			_ = digest.WriteByte(',')
		}
		s.digest = digest.Sum64()
		return &s, true
	}
}

// isMarked is workload.marked for a workload that is not decoded.
func isMarked(obj *jsondoc.Value) bool {
	return obj.Get("metadata", "labels", injectedKey).Present() || len(obj.Get("metadata", "annotations", recordKey).Text()) > 0
}

// concerned reports whether the workload has or wants a sidecar, given its Namespace's annotation.
func (s workloadSummary) concerned(kind, namespace string) bool {
	if s.marked || s.inject == "" && namespace == "" {
		return s.marked
	}
	return choose(kind, s.inject, namespace).Mode != tenancy.Off
}

// A target names one workload.
type target struct {
	resource kube.Resource
	key      kube.Key
}

func (t target) String() string { return t.resource.Kind + " " + t.key.String() }

// eachWorkload visits the workloads in the stores, with their Namespace's annotation.
func (f *Feature) eachWorkload(visit func(t target, s workloadSummary, namespace string)) {
	for resource, store := range f.workloads {
		for key, s := range store.All() {
			visit(target{resource, key}, *s, f.cachedNamespace(key.Namespace))
		}
	}
}
