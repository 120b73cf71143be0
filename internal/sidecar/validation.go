package sidecar

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
)

// A check collects what is wrong with a set.
type check struct {
	// errs are the reasons to refuse it.
	errs field.ErrorList
	// warnings are probably mistakes. OpenKruise accepts them, so we do too.
	warnings []string
	// unknown holds the set's fields that our types lack.
	unknown []unknownField
}

func (c *check) add(errs ...*field.Error) { c.errs = append(c.errs, errs...) }

func (c *check) warnf(path *field.Path, format string, args ...any) {
	c.warnings = append(c.warnings, path.String()+": "+fmt.Sprintf(format, args...))
}

// invalid adds an error for each of the problems that apimachinery's validators return.
func (c *check) invalid(path *field.Path, value any, problems ...string) {
	for _, problem := range problems {
		c.add(field.Invalid(path, value, problem))
	}
}

func (c *check) required(path *field.Path, value string) {
	if value == "" {
		c.add(field.Required(path, ""))
	}
}

func (c *check) unique(path *field.Path, value string, seen map[string]bool) {
	if seen[value] {
		c.add(field.Duplicate(path, value))
	}
	seen[value] = true
}

// oneOf allows an empty value, which stands for the default.
func oneOf[T ~string](c *check, path *field.Path, value T, allowed ...T) {
	if value != "" && !slices.Contains(allowed, value) {
		c.add(field.NotSupported(path, string(value), allowed))
	}
}

// Validate returns all that is wrong with a set. oldObj is the stored set, or nil
// for a new one. An error that the stored set already had becomes a warning, so
// that such a set can still be edited.
func (c *Cache) Validate(ctx context.Context, obj, oldObj *jsondoc.Value) (warnings []string, _ field.ErrorList) {
	unknown, undecodable := decodeSpec(obj.Get("spec"), new(Spec))
	if len(undecodable) > 0 {
		return nil, undecodable
	}
	set := decodeSet(obj)
	var old *Set
	if oldObj.Present() {
		old = decodeSet(oldObj)
	}

	found := checkSet(set)
	found.checkSpelling(unknown)
	var inherited field.ErrorList
	if old != nil {
		found.checkUpdate(set, old)
		foundBefore := checkSet(old)
		unknownBefore, _ := decodeSpec(oldObj.Get("spec"), new(Spec))
		foundBefore.checkSpelling(unknownBefore)
		inherited = slices.Concat(foundBefore.errs, c.conflicts(old).errs, c.pinErrors(old))
	}
	ctx, cancel := context.WithTimeout(ctx, cacheGrace)
	defer cancel()
	conflicts := c.awaitConflicts(ctx, set, inherited)
	references := c.awaitReferences(ctx, set)
	if old != nil && sameIntent(set, old, obj, oldObj) {
		inherited = append(inherited, references...)
	}

	if missing := c.pinNotYetRestored(set); old == nil && missing != nil {
		references, _ = splitInherited(references, field.ErrorList{missing})
		warnings = append(warnings, fmt.Sprintf("%s: revision %q is not there yet; until it is, the pods that the pin holds are refused", missing.Field, missing.BadValue))
	}

	fresh, stale := splitInherited(slices.Concat(found.errs, conflicts.errs, references), inherited)
	for _, err := range stale {
		warnings = append(warnings, fmt.Sprintf("%v (accepted, since this update does not change it)", err))
	}
	return slices.Concat(warnings, found.warnings, conflicts.warnings), fresh
}

// sameIntent reports whether an update only does bookkeeping, such as adding a finalizer.
func sameIntent(set, old *Set, obj, oldObj *jsondoc.Value) bool {
	return set.isCanary() == old.isCanary() && set.Base() == old.Base() &&
		jsondoc.Equal(obj.Get("spec"), oldObj.Get("spec")) &&
		jsondoc.Equal(obj.Get("metadata", "labels"), oldObj.Get("metadata", "labels"))
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// splitInherited splits errs into new ones and those that the stored set already had.
// It ignores list indexes, so that reordering containers makes no error new. Each
// inherited error covers one of errs: a second container with the same mistake is refused.
func splitInherited(errs, inherited field.ErrorList) (fresh, stale field.ErrorList) {
	identity := func(err *field.Error) string {
		return listIndex.ReplaceAllString(err.Field, "") + err.ErrorBody()
	}
	excuses := map[string]int{}
	for _, err := range inherited {
		excuses[identity(err)]++
	}
	for _, err := range errs {
		if id := identity(err); excuses[id] > 0 {
			excuses[id]--
			stale = append(stale, err)
		} else {
			fresh = append(fresh, err)
		}
	}
	return fresh, stale
}
