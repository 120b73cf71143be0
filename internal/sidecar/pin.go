package sidecar

import (
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Pinned returns the one among the set's own revisions that its pin names, or nil.
func (s *Set) Pinned(revisions []*Revision) *Revision {
	pin := s.Spec.InjectionStrategy.Revision
	if pin == nil {
		return nil
	}
	var newest *Revision
	for _, r := range revisions {
		if pin.names(r) && (newest == nil || r.Number > newest.Number) {
			newest = r
		}
	}
	return newest
}

func (p *Pin) names(r *Revision) bool {
	if p.RevisionName != "" {
		return r.Name == p.RevisionName
	}
	return p.CustomVersion != "" && r.Labels.Get(CustomVersionLabel) == p.CustomVersion
}

func (p *Pin) String() string {
	if p.RevisionName != "" {
		return fmt.Sprintf("revision %q", p.RevisionName)
	}
	return fmt.Sprintf("customVersion %q", p.CustomVersion)
}

// field returns the field by which the pin names its revision, and its value.
func (p *Pin) field() (*field.Path, string) {
	if p.RevisionName != "" {
		return pinPath.Child("revisionName"), p.RevisionName
	}
	return pinPath.Child("customVersion"), p.CustomVersion
}

// pinsStoredRevision reports whether the set has a pin that needs a ControllerRevision.
func (s *Set) pinsStoredRevision() bool {
	pin := s.Spec.InjectionStrategy.Revision
	return pin != nil && (pin.RevisionName != "" || pin.CustomVersion != "") && !s.pinsOwnVersion()
}

// pinsOwnVersion reports whether the pin names the set's current version. That
// is the set as it is, even before the controller has written its revision.
func (s *Set) pinsOwnVersion() bool {
	pin := s.Spec.InjectionStrategy.Revision
	return pin != nil && pin.RevisionName == "" && pin.CustomVersion != "" && pin.CustomVersion == s.CustomVersion()
}

// pinChance decides which revision a new pod gets: it returns the chance in
// percent of the pinned one, as opposed to the latest, and why.
func (s *Set) pinChance(selectedForUpdate bool) (percent int, reason string) {
	pin, strategy := s.Spec.InjectionStrategy.Revision, &s.Spec.UpdateStrategy
	switch {
	case pin == nil:
		return 0, "the set pins no revision"
	case strategy.Paused:
		return 100, "updateStrategy.paused is true"
	case s.pinsAll():
		return 100, "the pin's policy is Always"
	case !selectedForUpdate:
		return 100, "the pod does not match updateStrategy.selector"
	case pin.Policy == "" && strategy.Selector == nil:
		return 100, "no updateStrategy.selector exempts any pod from the pin"
	case pin.Policy == "":
		return 0, "the pod matches updateStrategy.selector"
	}
	if percent, ok := percentage(*strategy.Partition); ok {
		return min(percent, 100), "the pin's policy is Partial and updateStrategy.partition is a percentage"
	}
	return 0, "the pin's policy is Partial, and neither selector nor partition holds the pod back"
}

// GivesLatest reports whether a new pod with these labels, if the set selects it, is certain to get the latest revision.
func (s *Set) GivesLatest(pod labels.Labels) bool {
	if s.Err != nil || s.Spec.InjectionStrategy.Paused {
		return false
	}
	chance, _ := s.pinChance(s.SelectsForUpdate(pod).OK)
	return chance == 0 || s.pinsOwnVersion()
}

// pinsAll reports whether the latest revision is barred from every new pod.
func (s *Set) pinsAll() bool {
	pin := s.Spec.InjectionStrategy.Revision
	return pin != nil && (s.Spec.UpdateStrategy.Paused || pin.Policy != "" && pin.Policy != pinPartial)
}

// percentage reads a value of the form "N%".
func percentage(value intstr.IntOrString) (int, bool) {
	digits, ok := strings.CutSuffix(value.StrVal, "%")
	n, err := strconv.ParseUint(digits, 10, 31)
	return int(n), ok && err == nil
}
