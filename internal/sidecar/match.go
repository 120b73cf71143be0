package sidecar

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// A selector holds when all of its requirements do.
type selector labels.Requirements

func compileSelector(ls *metav1.LabelSelector) (selector, error) {
	if ls == nil {
		return nil, nil
	}
	compiled, err := metav1.LabelSelectorAsSelector(ls)
	if err != nil {
		return nil, err
	}
	requirements, _ := compiled.Requirements()
	return selector(requirements), nil
}

// unmet returns the first requirement that l fails, or nil.
func (s selector) unmet(l labels.Labels) *labels.Requirement {
	for i := range s {
		if !s[i].Matches(l) {
			return &s[i]
		}
	}
	return nil
}

// NamespaceNamed returns the selector that spec.namespace stands for.
func NamespaceNamed(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: name}}
}

// NamespaceScope returns the selector on namespaces in either spelling, or nil for all.
func (s *Settings) NamespaceScope() *metav1.LabelSelector {
	if s.Namespace != "" {
		return NamespaceNamed(s.Namespace)
	}
	return s.NamespaceSelector
}

func (s *Set) compileSelectors() (err error) {
	if s.pods, err = compileSelector(s.Spec.Selector); err != nil {
		return fmt.Errorf("spec.selector: %w", err)
	}
	if s.namespaces, err = compileSelector(s.Spec.NamespaceScope()); err != nil {
		return fmt.Errorf("spec.namespaceSelector: %w", err)
	}
	if len(s.pods) == 0 && (s.Spec.Selector != nil || len(s.namespaces) == 0) {
		return errors.New("spec.selector: name at least one label, or leave it out and give a namespaceSelector")
	}
	// Under NotUpdate validation does not check this selector, so an invalid one must not disable the set.
	if s.canaries, s.canariesErr = compileSelector(s.Spec.UpdateStrategy.Selector); s.canariesErr != nil && s.Spec.UpdateStrategy.Type != NotUpdate {
		return fmt.Errorf("spec.updateStrategy.selector: %w", s.canariesErr)
	}
	return nil
}

// A Match says whether a selector holds. String says why. The text is built only
// on request, because injection does not need it.
type Match struct {
	OK bool

	broken  error
	subject string
	unmet   *labels.Requirement
	have    labels.Labels
}

func (m Match) String() string {
	switch {
	case m.OK:
		return "its selectors match"
	case m.broken != nil:
		return "it cannot be used: " + m.broken.Error()
	}
	key := m.unmet.Key()
	if value, ok := m.have.Lookup(key); ok {
		return fmt.Sprintf("it needs %s label %q, but the %s has %s=%s", m.subject, m.unmet.String(), m.subject, key, value)
	}
	return fmt.Sprintf("it needs %s label %q, but the %s has no label %s", m.subject, m.unmet.String(), m.subject, key)
}

func (s selector) match(subject string, l labels.Labels) Match {
	unmet := s.unmet(l)
	return Match{OK: unmet == nil, subject: subject, unmet: unmet, have: l}
}

// SelectsPod reports whether the set's selector holds for a pod's labels. Pauses
// and canary sets play no part in it.
func (s *Set) SelectsPod(pod labels.Labels) Match {
	if s.Err != nil {
		return Match{broken: s.Err}
	}
	return s.pods.match("pod", pod)
}

// PodRequirements returns the requirements of the pod selector, which the caller must not change.
func (s *Set) PodRequirements() labels.Requirements { return labels.Requirements(s.pods) }

// SelectsNamespace is the same for the labels of the pod's namespace.
func (s *Set) SelectsNamespace(namespace labels.Labels) Match {
	if s.Err != nil {
		return Match{broken: s.Err}
	}
	if namespace.Has(labelsDropped) && s.needsNamespaceLabels() {
		byName := slices.DeleteFunc(slices.Clone(s.namespaces), func(r labels.Requirement) bool { return r.Key() != corev1.LabelMetadataName })
		if match := byName.match("namespace", namespace); !match.OK {
			return match
		}
		return Match{broken: errTooManyLabels}
	}
	return s.namespaces.match("namespace", namespace)
}

// undecided reports whether the answer depends on labels that the cache did not keep.
func (m Match) undecided() bool { return errors.Is(m.broken, errTooManyLabels) }

// SelectsForUpdate reports whether updateStrategy.selector is absent or holds.
func (s *Set) SelectsForUpdate(pod labels.Labels) Match {
	if s.canariesErr != nil {
		return Match{broken: s.canariesErr}
	}
	return s.canaries.match("pod", pod)
}

// needsNamespaceLabels reports whether a namespace's name is not enough to decide.
func (s *Set) needsNamespaceLabels() bool {
	for i := range s.namespaces {
		if s.namespaces[i].Key() != corev1.LabelMetadataName {
			return true
		}
	}
	return false
}
