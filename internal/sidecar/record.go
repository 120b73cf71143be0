package sidecar

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
)

var annotationsPath = field.NewPath("metadata", "annotations")

// A record is what a pod's annotations say of earlier injections. A new pod's is empty.
type record struct {
	injected          []string
	hashes, imageless Hashes
}

func readRecord(pod *jsondoc.Value) (r record, faults field.ErrorList) {
	annotations := pod.Get("metadata", "annotations")
	read := func(key string) Hashes {
		text := annotations.Get(key).Str()
		if text == "" {
			return nil
		}
		hashes, err := ParseHashes(text)
		if err != nil {
			faults = append(faults, damaged(key, err))
		}
		return hashes
	}
	r.injected = ParseInjected(annotations.Get(InjectedAnnotation).Str())
	r.hashes, r.imageless = read(HashAnnotation), read(ImagelessHashAnnotation)
	return r, faults
}

func damaged(key string, err error) *field.Error {
	return field.Invalid(annotationsPath.Key(key), field.OmitValueType{}, err.Error()+"; remove the annotation")
}

// forget drops the base set that a canary set replaces, which would otherwise
// take the canary's containers for its own and upgrade them.
func (r *record) forget(set string) {
	r.injected = slices.DeleteFunc(r.injected, func(name string) bool { return name == set })
	delete(r.hashes, set)
	delete(r.imageless, set)
}

// A hashTemplate is a set's entry in a hash annotation, which differs between pods only in its time.
type hashTemplate struct {
	entry HashEntry
	// head and tail surround the time, escaped for the JSON string that holds the annotation.
	head, tail []byte
}

func newHashTemplate(entry HashEntry) hashTemplate {
	epoch := time.Unix(0, 0).UTC()
	entry.UpdateTimestamp = metav1.NewTime(epoch)
	encoded := jsondoc.String(Hashes{entry.SidecarSetName: entry}.String())
	head, tail, _ := bytes.Cut(encoded[len(`"{`):len(encoded)-len(`}"`)], []byte(epoch.Format(time.RFC3339)))
	return hashTemplate{entry, head, tail}
}

// annotate edits the pod's annotations.
func (in *injection) annotate(now time.Time) {
	changed, names := false, in.record.injected
	for _, p := range in.revisions {
		if !slices.Contains(in.record.injected, p.setName) {
			names = append(names, p.setName)
		}
		if !p.kept {
			changed = true
			in.patchMetadata(p)
			in.startTwins(p)
		}
	}
	if changed {
		in.setAnnotation(HashAnnotation, in.stamped(in.record.hashes, now, func(k *compiledRevision) *hashTemplate { return &k.hash }))
		in.setAnnotation(ImagelessHashAnnotation, in.stamped(in.record.imageless, now, func(k *compiledRevision) *hashTemplate { return &k.imageless }))
	}
	if changed || len(names) > len(in.record.injected) {
		slices.Sort(names)
		in.setAnnotation(InjectedAnnotation, jsondoc.String(strings.Join(slices.Compact(names), ",")))
	}
}

func (in *injection) setAnnotation(key string, value jsondoc.Raw) {
	in.pod.Set(jsondoc.Path{"metadata", "annotations", key}, value)
}

// stamped returns a hash annotation with the entries of the fresh revisions added to the earlier ones.
func (in *injection) stamped(earlier Hashes, now time.Time, of func(*compiledRevision) *hashTemplate) jsondoc.Raw {
	if len(earlier) > 0 {
		for _, p := range in.revisions {
			if entry := of(p.compiledRevision).entry; !p.kept {
				entry.UpdateTimestamp = metav1.NewTime(now)
				earlier[p.setName] = entry
			}
		}
		return jsondoc.String(earlier.String())
	}
	// The usual pod has none, and revisions are in name order, so nothing needs encoding.
	out, separator := append(make([]byte, 0, 384*len(in.revisions)), '"'), byte('{')
	for _, p := range in.revisions {
		if s := of(p.compiledRevision); !p.kept {
			out = append(append(out, separator), s.head...)
			out = append(now.UTC().AppendFormat(out, time.RFC3339), s.tail...)
			separator = ','
		}
	}
	return append(out, '}', '"')
}

func (in *injection) patchMetadata(k ChosenRevision) {
	for i := range k.patches {
		for _, key := range slices.Sorted(maps.Keys(k.patches[i].Annotations)) {
			current := in.pod.Get("metadata", "annotations", key)
			value, err := k.patches[i].Apply(key, current.Str(), current.Present())
			if err != nil {
				in.refuse(k.set, field.Invalid(annotationsPath.Key(key), field.OmitValueType{}, fmt.Sprintf("SidecarSet %q patches it, and %v", k.setName, err)))
				continue
			}
			in.setAnnotation(key, jsondoc.String(value))
		}
	}
}

// startTwins makes the first twin of each hot sidecar the working one.
func (in *injection) startTwins(k ChosenRevision) {
	if len(k.hot) == 0 {
		return
	}
	twins, err := ParseWorkingTwins(in.pod.Get("metadata", "annotations", WorkingTwinsAnnotation).Str())
	if err != nil {
		in.refuse(k.set, damaged(WorkingTwinsAnnotation, err))
		return
	}
	zero, one := jsondoc.Raw(`"0"`), jsondoc.Raw(`"1"`)
	for _, name := range k.hot {
		working, idle := Twins(name)
		twins[name] = working
		in.setAnnotation(VersionAnnotation(working), one)
		in.setAnnotation(VersionAltAnnotation(working), zero)
		in.setAnnotation(VersionAnnotation(idle), zero)
		in.setAnnotation(VersionAltAnnotation(idle), one)
	}
	in.setAnnotation(WorkingTwinsAnnotation, jsondoc.String(twins.String()))
}
