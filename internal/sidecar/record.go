package sidecar

import (
	"bytes"
	"cmp"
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

func readRecord(pod *jsondoc.Value) (r record, _ error) {
	annotations := pod.Get("metadata", "annotations")
	r.injected = ParseInjected(annotations.Get(InjectedAnnotation).Str())
	var hashErr, imagelessErr error
	r.hashes, hashErr = readHashes(annotations, HashAnnotation)
	r.imageless, imagelessErr = readHashes(annotations, ImagelessHashAnnotation)
	return r, cmp.Or(hashErr, imagelessErr)
}

func readHashes(annotations *jsondoc.Value, key string) (Hashes, error) {
	text := annotations.Get(key).Str()
	if text == "" {
		return nil, nil
	}
	hashes, err := ParseHashes(text)
	if err != nil {
		return nil, unreadable(key, err)
	}
	return hashes, nil
}

func unreadable(key string, err error) error {
	return field.Invalid(annotationsPath.Key(key), field.OmitValueType{}, err.Error()+"; remove the annotation")
}

func (in *injection) readRecord() {
	var err error
	in.record, err = readRecord(in.pod.Root())
	for _, r := range in.revisions {
		if err != nil {
			in.refusef(r.set, "SidecarSet %q cannot read %v", r.set.Name, err)
		}
		if !r.kept {
			in.record.forget(r.set.Base())
		}
	}
}

// forget drops the entries of the base set that a canary set replaces. Otherwise the
// base set's rollout would take the canary's containers for its own, and upgrade them.
func (r *record) forget(set string) {
	r.injected = slices.DeleteFunc(r.injected, func(name string) bool { return name == set })
	delete(r.hashes, set)
	delete(r.imageless, set)
}

// A hashTemplate is a set's entry in a hash annotation, encoded ahead of time. Only the timestamp differs between pods.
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
	for _, r := range in.revisions {
		if !slices.Contains(in.record.injected, r.setName) {
			names = append(names, r.setName)
		}
		if !r.kept {
			changed = true
			in.patchMetadata(r)
			in.startTwins(r)
		}
	}
	if changed {
		in.setAnnotation(HashAnnotation, in.withEntries(in.record.hashes, now, func(r *compiledRevision) *hashTemplate { return &r.hash }))
		in.setAnnotation(ImagelessHashAnnotation, in.withEntries(in.record.imageless, now, func(r *compiledRevision) *hashTemplate { return &r.imageless }))
	}
	if changed || len(names) > len(in.record.injected) {
		slices.Sort(names)
		in.setAnnotation(InjectedAnnotation, jsondoc.String(strings.Join(slices.Compact(names), ",")))
	}
	in.keepDefaultContainer()
}

const defaultContainerAnnotation = "kubectl.kubernetes.io/default-container"

// keepDefaultContainer keeps kubectl logs and exec going to the app. Without the annotation they use the first container.
func (in *injection) keepDefaultContainer() {
	first, app := in.spec.Spec.Get("containers", "0"), in.spec.App()
	sidecarIsFirst := slices.ContainsFunc(in.sidecars, func(s podSidecar) bool { return !s.from.kept && s.inPod.Value == first })
	if sidecarIsFirst && app.Get("name").Present() && !in.pod.Get("metadata", "annotations", defaultContainerAnnotation).Present() {
		in.setAnnotation(defaultContainerAnnotation, app.Get("name").Raw())
	}
}

func (in *injection) setAnnotation(key string, value jsondoc.Raw) {
	in.pod.Set(jsondoc.Path{"metadata", "annotations", key}, value)
}

// withEntries returns a hash annotation with the entries of the new revisions added to the earlier ones.
func (in *injection) withEntries(earlier Hashes, now time.Time, of func(*compiledRevision) *hashTemplate) jsondoc.Raw {
	if len(earlier) > 0 {
		for _, r := range in.revisions {
			if entry := of(r.compiledRevision).entry; !r.kept {
				entry.UpdateTimestamp = metav1.NewTime(now)
				earlier[r.setName] = entry
			}
		}
		return jsondoc.String(earlier.String())
	}
	// The usual pod has no earlier entries. The revisions are in name order, so their templates can simply be joined.
	out, separator := append(make([]byte, 0, 384*len(in.revisions)), '"'), byte('{')
	for _, r := range in.revisions {
		if s := of(r.compiledRevision); !r.kept {
			out = append(append(out, separator), s.head...)
			out = append(now.UTC().AppendFormat(out, time.RFC3339), s.tail...)
			separator = ','
		}
	}
	return append(out, '}', '"')
}

func (in *injection) patchMetadata(r ChosenRevision) {
	for i := range r.patches {
		for _, key := range slices.Sorted(maps.Keys(r.patches[i].Annotations)) {
			current := in.pod.Get("metadata", "annotations", key)
			value, err := r.patches[i].Apply(key, current.Str(), current.Present())
			if err != nil {
				in.refusef(r.set, "%s: SidecarSet %q patches it, and %v", annotationsPath.Key(key), r.setName, err)
				continue
			}
			in.setAnnotation(key, jsondoc.String(value))
		}
	}
}

// startTwins makes the first twin of each hot sidecar the working one.
func (in *injection) startTwins(r ChosenRevision) {
	if len(r.hot) == 0 {
		return
	}
	twins, err := ParseWorkingTwins(in.pod.Get("metadata", "annotations", WorkingTwinsAnnotation).Str())
	if err != nil {
		in.refusef(r.set, "SidecarSet %q cannot read %v", r.setName, unreadable(WorkingTwinsAnnotation, err))
		return
	}
	zero, one := jsondoc.Raw(`"0"`), jsondoc.Raw(`"1"`)
	for _, name := range r.hot {
		working, idle := Twins(name)
		twins[name] = working
		in.setAnnotation(VersionAnnotation(working), one)
		in.setAnnotation(VersionAltAnnotation(working), zero)
		in.setAnnotation(VersionAnnotation(idle), zero)
		in.setAnnotation(VersionAltAnnotation(idle), one)
	}
	in.setAnnotation(WorkingTwinsAnnotation, jsondoc.String(twins.String()))
}
