package podstate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
)

var (
	specPath   = field.NewPath("spec")
	targetPath = specPath.Child("targetRef")
)

// denialTimeout is how long Validate waits for the cache before it denies a target.
const denialTimeout = time.Second

// Validate checks a PersistentPodState that is being written. old is nil on a create.
func (f *Feature) Validate(ctx context.Context, namespace string, obj, old *jsondoc.Value) (warnings []string, errs field.ErrorList) {
	s := decodeState(obj)
	s.Namespace = namespace
	if err := obj.Get("spec").Decode(&s.spec); err != nil {
		if old.Present() && jsondoc.Equal(obj.Get("spec"), old.Get("spec")) {
			return nil, nil
		}
		return nil, field.ErrorList{field.TypeInvalid(specPath, field.OmitValueType{}, err.Error())}
	}
	if value := obj.Get("metadata", "annotations", restoreAnnotation); value.Present() && !value.Is("true") && !value.Is("false") {
		warnings = append(warnings, fmt.Sprintf(`%s: %.40q does nothing; write "true"`, restoreAnnotation, value.Str()))
	}
	if s.isRestored() {
		if _, _, err := decodeBackup(s.backup); err != nil {
			warnings = append(warnings, fmt.Sprintf("%s cannot be read, so it restores no record: %v", backupAnnotation, err))
		}
	}
	spelling, _ := spellingOf(obj)
	if !old.Present() {
		return warnings, append(f.validateTargetAfterSync(ctx, s, true), validateSpec(&s.spec, nil, spelling)...)
	}
	oldSpec := &decodeState(old).spec
	errs = validateSpec(&s.spec, oldSpec, spelling)
	// Tools must be able to edit the metadata of an object whose target is no longer valid.
	if len(errs) == 0 && !s.spec.means(oldSpec) {
		errs = f.validateTargetAfterSync(ctx, s, false)
	}
	return warnings, errs
}

// validateTargetAfterSync gives the cache time to show a kind that was just listed, or a
// conflicting object that was just deleted. Of several stored objects with one
// target, the active one may still be edited.
func (f *Feature) validateTargetAfterSync(ctx context.Context, s *state, isNew bool) (errs field.ErrorList) {
	passes := func() bool {
		conflicting := f.statesByTarget.Get(s.target().key())
		if !isNew {
			conflicting = []*state{cmp.Or(activeState(append(conflicting, s)), s)}
		}
		errs = validateTarget(s, f.supportedKinds(), conflicting)
		return len(errs) == 0
	}
	until := f.states.Until
	if !supports(f.supportedKinds(), s.target().GroupKind) {
		until = f.config.Until
	}
	ctx, cancel := context.WithTimeout(ctx, denialTimeout)
	defer cancel()
	_ = until(ctx, passes) // either way, errs holds the last answer
	return errs
}

// validateTarget checks the target of s against the supported kinds and the stored objects with that target.
func validateTarget(s *state, kinds []schema.GroupVersionKind, conflicting []*state) field.ErrorList {
	var errs field.ErrorList
	ref := s.spec.TargetRef
	for _, part := range []pair{{"apiVersion", ref.APIVersion}, {"kind", ref.Kind}, {"name", ref.Name}} {
		if part.value == "" {
			errs = append(errs, field.Required(targetPath.Child(part.key), "name the workload in full, such as apps/v1, StatefulSet, db"))
		}
	}
	if len(ref.Name) > validation.DNS1123SubdomainMaxLength {
		errs = append(errs, field.TooLong(targetPath.Child("name"), ref.Name, validation.DNS1123SubdomainMaxLength))
	}
	if len(errs) > 0 {
		return errs
	}
	if _, err := schema.ParseGroupVersion(ref.APIVersion); err != nil {
		errs = append(errs, field.Invalid(targetPath.Child("apiVersion"), ref.APIVersion, "must be GROUP/VERSION, such as apps/v1"))
	} else if !supports(kinds, s.target().GroupKind) {
		errs = append(errs, field.Invalid(targetPath.Child("kind"), ref.Kind, unsupported(s.target().GroupKind)))
	}
	for _, other := range conflicting {
		if other.Name != s.Name {
			errs = append(errs, field.Forbidden(targetPath,
				fmt.Sprintf("PersistentPodState %q already targets %s; edit that one, or delete it first", other.Name, s.target())))
		}
	}
	return errs
}

// validateSpec checks the rest of a spec. old is nil on a create. An invalid value that old has may stay.
func validateSpec(s, old *spec, spelling string) field.ErrorList {
	var errs field.ErrorList
	if s.Required == nil && len(s.Preferred) == 0 && (old == nil || old.Required != nil || len(old.Preferred) > 0) {
		errs = append(errs, field.Required(specPath.Child(requiredField), "give a required or a preferred topology"))
	}
	if old == nil {
		old = &spec{TargetRef: s.TargetRef}
	}
	if s.TargetRef != old.TargetRef {
		errs = append(errs, field.Forbidden(targetPath, "cannot be changed; create another PersistentPodState"))
	}
	oldKeys := sets.New(old.nodeKeys()...)
	if s.Required != nil && (old.Required == nil || !slices.Equal(s.Required.keys(), old.Required.keys())) {
		errs = append(errs, validateKeys(specPath.Child(requiredField, spelling), s.Required.keys(), oldKeys)...)
	}
	errs = append(errs, validatePreferred(s.Preferred, old.Preferred, oldKeys, spelling)...)
	errs = append(errs, validateAnnotationKeys(s.Annotations, sets.New(old.annotationKeys()...))...)
	if policy := s.RetentionPolicy; !slices.Contains([]string{"", whenScaled, whenDeleted, old.RetentionPolicy}, policy) {
		errs = append(errs, field.NotSupported(specPath.Child("persistentPodStateRetentionPolicy"), policy, []string{whenScaled, whenDeleted}))
	}
	return errs
}

func validatePreferred(entries, old []preference, oldKeys sets.Set[string], spelling string) field.ErrorList {
	fingerprint := func(p preference) string { return fmt.Sprintf("%d %q", p.Weight, p.Preference.keys()) }
	stored := sets.New[string]()
	for _, p := range old {
		stored.Insert(fingerprint(p))
	}
	var errs field.ErrorList
	for i, p := range entries {
		if stored.Has(fingerprint(p)) {
			continue // unchanged, though it may have moved
		}
		path, isNew := specPath.Child(preferredField).Index(i), i >= len(old)
		if (p.Weight < 1 || p.Weight > maxWeight) && (isNew || p.Weight != old[i].Weight) {
			errs = append(errs, field.Invalid(path.Child("weight"), p.Weight, "must be from 1 to 100"))
		}
		if keys := p.Preference.keys(); isNew || !slices.Equal(keys, old[i].Preference.keys()) {
			errs = append(errs, validateKeys(path.Child("preference", spelling), keys, oldKeys)...)
		}
	}
	return errs
}

func validateKeys(path *field.Path, keys []string, stored sets.Set[string]) field.ErrorList {
	if len(keys) == 0 {
		return field.ErrorList{field.Required(path, "list at least one node label, such as topology.kubernetes.io/zone")}
	}
	var errs field.ErrorList
	for i, key := range keys {
		if msgs := validation.IsQualifiedName(key); len(msgs) > 0 && !stored.Has(key) {
			errs = append(errs, field.Invalid(path.Index(i), key, "must be a label key: "+msgs[0]))
		}
	}
	return errs
}

func validateAnnotationKeys(listed []annotationKey, stored sets.Set[string]) field.ErrorList {
	var errs field.ErrorList
	for i, a := range listed {
		if msgs := validation.IsQualifiedName(strings.ToLower(a.Key)); len(msgs) > 0 && !stored.Has(a.Key) {
			path := specPath.Child("persistentPodAnnotations").Index(i).Child("key")
			errs = append(errs, field.Invalid(path, a.Key, "must be an annotation key: "+msgs[0]))
		}
	}
	return errs
}
