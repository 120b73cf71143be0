package sidecar

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
)

var (
	pinPath      = specPath.Child("injectionStrategy", "revision")
	strategyPath = specPath.Child("updateStrategy")
	patchesPath  = specPath.Child("patchPodMetadata")
	basePath     = annotationsPath.Key(baseAnnotation)
)

// checkSet finds what can be told from the set alone.
func checkSet(s *Set) *check {
	t := s.Template()
	c := &check{unknown: t.unknown}
	// The name becomes a label value, and an item in a comma-separated list.
	if !isLabelValue(s.Name) || strings.ContainsAny(s.Name, "._") {
		c.invalid(field.NewPath("metadata", "name"), s.Name, "must be at most 63 letters, digits and '-'")
	}
	c.checkScope(&s.Spec)
	c.checkTemplate(t)
	c.checkPatches(t.PatchPodMetadata)
	c.invalid(specPath.Child("customVersion"), s.CustomVersion(), validation.IsValidLabelValue(s.CustomVersion())...)
	c.checkPin(s.Spec.InjectionStrategy.Revision)
	c.checkStrategy(&s.Spec.UpdateStrategy)
	c.checkCanary(s)
	return c
}

// checkSpelling refuses a near miss such as readonly, which would silently leave a
// mount writable. Any other unknown field may belong to a newer Kubernetes.
func (c *check) checkSpelling(unknown []unknownField) {
	for _, f := range unknown {
		if meant := nearMiss(f.path[len(f.path)-1], f.known); meant == "" {
			c.warnf(inSpec(f.path), "unknown field; check its spelling")
		} else {
			c.add(field.Forbidden(inSpec(f.path), fmt.Sprintf("unknown field; did you mean %q?", meant)))
		}
	}
}

func (c *check) checkScope(spec *Settings) {
	if spec.Selector == nil && spec.NamespaceScope() == nil {
		c.add(field.Required(specPath.Child("selector"), "select pods by label, or whole namespaces with namespaceSelector"))
	}
	c.checkSelector(specPath.Child("selector"), spec.Selector)
	if spec.Namespace != "" {
		c.invalid(specPath.Child("namespace"), spec.Namespace, validation.IsValidLabelValue(spec.Namespace)...)
	} else {
		c.checkSelector(specPath.Child("namespaceSelector"), spec.NamespaceSelector)
	}
}

// checkSelector allows an absent selector, but not an empty one, which would match everything.
func (c *check) checkSelector(path *field.Path, selector *metav1.LabelSelector) {
	if selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		c.add(field.Required(path, "must not be empty: give matchLabels or matchExpressions"))
	}
	c.add(metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, path)...)
}

func (c *check) checkPatches(patches []MetadataPatch) {
	seen := map[string]bool{}
	for i, patch := range patches {
		path := patchesPath.Index(i)
		if len(patch.Annotations) == 0 {
			c.add(field.Required(path.Child("annotations"), "give at least one annotation, or remove the entry"))
		}
		if !slices.Contains([]string{"", Retain, Overwrite, MergePatchJSON}, patch.PatchPolicy) {
			c.warnf(path.Child("patchPolicy"), "%q acts as Retain; the others are Overwrite and MergePatchJson", patch.PatchPolicy)
		}
		for _, key := range slices.Sorted(maps.Keys(patch.Annotations)) {
			c.invalid(path.Child("annotations"), key, validation.IsQualifiedName(strings.ToLower(key))...)
			c.unique(path.Child("annotations"), key, seen)
			if _, err := jsondoc.Parse([]byte(patch.Annotations[key])); err != nil && patch.PatchPolicy == MergePatchJSON {
				c.warnf(path.Child("annotations").Key(key), "is not JSON, so a pod that has this annotation will be refused")
			}
		}
	}
}

func (c *check) checkPin(pin *Pin) {
	if pin == nil {
		return
	}
	if pin.RevisionName == "" && pin.CustomVersion == "" {
		c.add(field.Required(pinPath, "give revisionName or customVersion"))
	}
	oneOf(c, pinPath.Child("policy"), pin.Policy, pinAlways, pinPartial)
}

func (c *check) checkCanary(s *Set) {
	if !s.isCanary() {
		return
	}
	switch s.Base() {
	case "":
		c.add(field.Required(basePath, "a canary set must name its base set"))
	case s.Name:
		c.invalid(basePath, s.Name, "a canary set cannot be its own base")
	}
	if s.Spec.UpdateStrategy.Type != NotUpdate {
		c.invalid(strategyPath.Child("type"), s.Spec.UpdateStrategy.Type, "must be NotUpdate in a canary set")
	}
}

// checkUpdate finds the changes that running pods could not follow.
func (c *check) checkUpdate(s, old *Set) {
	if was := old.Annotations[baseAnnotation]; s.isCanary() && s.Base() != was {
		c.invalid(basePath, s.Base(), "the base of a canary set cannot change: create another set")
	}
	for at, container := range s.Template().each() {
		for oldAt, was := range old.Template().each() {
			if at.init == oldAt.init && was.Name == container.Name && was.Hot() != container.Hot() {
				c.invalid(at.path().Child("upgradeStrategy", "upgradeType"), container.UpgradeStrategy.UpgradeType,
					"cannot change for container "+container.Name+": give it a new name, or recreate the set")
			}
		}
	}
}
