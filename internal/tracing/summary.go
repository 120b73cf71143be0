package tracing

import (
	"hash/maphash"
	"strings"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/tenancy"
)

// A workloadSummary is all that the cache keeps of a workload: enough to know
// whether it is worth reading in full. Each of its strings is cut to the length
// of a name, so its size does not depend on the workload's.
type workloadSummary struct {
	inject string
	// marked is set if the workload has Graft's label or record.
	marked          bool
	hasLostInstance bool

	// instance and restored are those of the record.
	instance string
	restored bool
	lost     lostInstance
	// digest changes with everything that a decision depends on, and not with the status.
	digest uint64
}

// marksOf fills in only the fields that concerned needs. It runs on every write
// to a Deployment, so it parses no annotation.
func marksOf(obj *jsondoc.Value) workloadSummary {
	return workloadSummary{
		inject:          injectValue(obj),
		marked:          obj.Get("metadata", "labels", injectedKey).Present() || len(obj.Get(recordPath...).Text()) > 0,
		hasLostInstance: obj.Get("metadata", "annotations", lostKey).Present(),
	}
}

var digestSeed = maphash.MakeSeed()

// summaryDecoder leaves out the workloads that no change to another object can give a sidecar.
func summaryDecoder(kind string) kube.Decoder[*workloadSummary] {
	return func(_ kube.Key, obj *jsondoc.Value) (*workloadSummary, bool) {
		meta := obj.Get("metadata")
		labels, annotations := meta.Get("labels"), meta.Get("annotations")
		s := marksOf(obj)
		exempt := exemption(func(key string) string { return labels.Get(key).Str() }) != ""
		if exempt || meta.Get("deletionTimestamp").Present() || !s.concerned(kind, "true") {
			return nil, false
		}
		if s.marked {
			record, _ := jsondoc.Parse(annotations.Get(recordKey).Text()) // a damaged record names no instance
			s.instance, s.restored = shortCopy(record.Get("instance").Str()), record.Get("restored").Bool()
		}
		s.lost = parseLostInstance(annotations.Get(lostKey).Str())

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

// shortCopy cuts a text that is too long to be a namespace/name, and shares no memory with it.
func shortCopy(text string) string { return strings.Clone(cut(text, 320)) }

// concerned reports whether the workload has, had or wants a sidecar, given its Namespace's annotation.
func (s workloadSummary) concerned(kind, namespace string) bool {
	if s.marked || s.hasLostInstance {
		return true
	}
	return (s.inject != "" || namespace != "") && choose(kind, s.inject, namespace).Mode != tenancy.Off
}

// bindingOf is decider.bindingFor, for a workload of which only the summary is known.
func (f *Feature) bindingOf(s workloadSummary, want tenancy.Choice) binding {
	switch {
	case s.instance != "":
		return binding{key: s.instance, injected: true, deleted: !s.restored && f.deletions.has(s.instance)}
	case s.lost.holdsFor(want):
		return binding{key: s.lost.Instance, deleted: true}
	}
	return binding{}
}

// eachWorkload visits the workloads in the stores, with their Namespace's annotation.
func (f *Feature) eachWorkload(visit func(t target, s workloadSummary, namespace string)) {
	for resource, store := range f.workloads {
		for key, s := range store.All() {
			visit(target{resource, key}, *s, f.cachedNamespace(key.Namespace))
		}
	}
}
