// Package pattern matches decoded JSON against the patterns that
// e2e/testdata/cases/README.md describes.
package pattern

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// ErrInvalid marks a mistake in a pattern, as opposed to a value that does not match it.
var ErrInvalid = errors.New("invalid pattern")

// Match returns nil if got matches want, and otherwise says where they differ.
// Both hold only what encoding/json decodes into an interface.
func Match(want, got any) error {
	// Checked first, or $not would turn a mistyped pattern into a match.
	if err := Validate(want); err != nil {
		return err
	}
	if m := findMismatch(want, got); m != nil {
		return fmt.Errorf(".%s: want %s, got %s", strings.TrimPrefix(m.at, "."), truncate(m.want, 300), truncate(m.got, 600))
	}
	return nil
}

type mismatch struct {
	at        string
	want, got any
}

func (m *mismatch) under(step string) *mismatch {
	m.at = step + m.at
	return m
}

func matches(want, got any) bool { return findMismatch(want, got) == nil }

func findMismatch(want, got any) *mismatch {
	here := &mismatch{want: want, got: got}
	switch want := want.(type) {
	case map[string]any:
		if isOperators(want) {
			for operator, arg := range want {
				if !operatorMatches(operator, arg, got) {
					return here
				}
			}
			return nil
		}
		members, ok := got.(map[string]any)
		if !ok && got != nil {
			return here
		}
		for _, key := range slices.Sorted(maps.Keys(want)) {
			if m := findMismatch(want[key], members[key]); m != nil {
				return m.under("." + key)
			}
		}
	case []any:
		items, ok := got.([]any)
		if !ok && got != nil || len(items) != len(want) {
			return here
		}
		for i := range want {
			if m := findMismatch(want[i], items[i]); m != nil {
				return m.under(fmt.Sprintf("[%d]", i))
			}
		}
	default:
		if want != got {
			return here
		}
	}
	return nil
}

func isOperators(pattern map[string]any) bool {
	for key := range pattern {
		if !strings.HasPrefix(key, "$") {
			return false
		}
	}
	return len(pattern) > 0
}

func operatorMatches(operator string, arg, got any) bool {
	text, isText := got.(string)
	switch operator {
	case "$has":
		return !slices.ContainsFunc(arg.([]any), func(want any) bool { return !contains(got, want) })
	case "$lacks":
		return !slices.ContainsFunc(arg.([]any), func(want any) bool { return contains(got, want) })
	case "$either":
		return slices.ContainsFunc(arg.([]any), func(want any) bool { return matches(want, got) })
	case "$regex":
		found, _ := Search(arg.(string), text) // Validate has checked the expression
		return isText && found
	case "$json":
		var parsed any
		return isText && json.Unmarshal([]byte(text), &parsed) == nil && matches(arg, parsed)
	case "$not":
		return !matches(arg, got)
	default: // $exactly
		return reflect.DeepEqual(arg, got)
	}
}

// contains looks among the items of a list or the keys of a map.
func contains(collection, want any) bool {
	items, _ := collection.([]any)
	members, _ := collection.(map[string]any)
	for key := range members {
		items = append(items, key)
	}
	return slices.ContainsFunc(items, func(item any) bool { return matches(want, item) })
}

// Validate returns the mistakes in a pattern, as errors that wrap ErrInvalid.
func Validate(pattern any) error {
	var errs []error
	switch pattern := pattern.(type) {
	case []any:
		for _, item := range pattern {
			errs = append(errs, Validate(item))
		}
	case map[string]any:
		operators := isOperators(pattern)
		for key, value := range pattern {
			if operators {
				errs = append(errs, validateOperator(key, value))
			} else {
				errs = append(errs, Validate(value))
			}
		}
	}
	return errors.Join(errs...)
}

func validateOperator(operator string, arg any) error {
	switch operator {
	case "$has", "$lacks", "$either":
		if _, ok := arg.([]any); !ok {
			return fmt.Errorf("%w: %s takes a list", ErrInvalid, operator)
		}
		return Validate(arg)
	case "$json", "$not":
		return Validate(arg)
	case "$regex":
		expression, ok := arg.(string)
		if !ok {
			return fmt.Errorf("%w: $regex takes a string", ErrInvalid)
		}
		_, err := Search(expression, "")
		return err
	case "$exactly":
		return nil
	}
	return fmt.Errorf("%w: unknown operator %s", ErrInvalid, operator)
}

func truncate(value any, limit int) string {
	text, _ := json.Marshal(value) // it was decoded from JSON
	return string(text[:min(len(text), limit)])
}
