package crd

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/graft/graft/internal/jsondoc"
)

// A schema has the keywords that Graft's CRDs use; a test keeps that so.
type schema struct {
	Type                 string             `json:"type"`
	Format               string             `json:"format"`
	Properties           map[string]*schema `json:"properties"`
	AdditionalProperties *schema            `json:"additionalProperties"`
	Items                *schema            `json:"items"`
	Required             []string           `json:"required"`
	Enum                 []any              `json:"enum"`
	IntOrString          bool               `json:"x-kubernetes-int-or-string"`
	KeepsUnknown         bool               `json:"x-kubernetes-preserve-unknown-fields"`
}

var (
	text       = &schema{Type: "string"}
	anything   = &schema{KeepsUnknown: true}
	stringMap  = &schema{Type: "object", AdditionalProperties: text}
	objectMeta = &schema{Type: "object", Properties: map[string]*schema{
		"name": text, "generateName": text, "namespace": text, "labels": stringMap, "annotations": stringMap,
		"uid": text, "resourceVersion": text, "selfLink": text, "creationTimestamp": text, "deletionTimestamp": text,
		"generation": anything, "deletionGracePeriodSeconds": anything,
		"finalizers": anything, "ownerReferences": anything, "managedFields": anything,
	}}

	kinds = map[string]jsondoc.Kind{
		"object": jsondoc.KindObject, "array": jsondoc.KindArray, "string": jsondoc.KindString,
		"boolean": jsondoc.KindBool, "integer": jsondoc.KindNumber, "number": jsondoc.KindNumber,
	}
)

// checkResource adds the fields that every resource has, whatever its schema says.
func (s *schema) checkResource(obj *jsondoc.Value, f *Findings) {
	root := *s
	root.Properties = map[string]*schema{}
	maps.Copy(root.Properties, s.Properties)
	maps.Copy(root.Properties, map[string]*schema{"apiVersion": text, "kind": text, "metadata": objectMeta})
	root.check(obj, nil, f)
}

func (s *schema) check(v *jsondoc.Value, path jsondoc.Path, f *Findings) {
	if s == nil || !v.Present() {
		return
	}
	if problem := s.typeProblem(v); problem != "" {
		f.addError(path, "%s", problem)
		return
	}
	if s.Enum != nil && !slices.ContainsFunc(s.Enum, func(allowed any) bool { return jsondoc.Equal(v, jsondoc.Encode(allowed).Value()) }) {
		f.addError(path, "must be one of %s, not %s", jsondoc.Encode(s.Enum), v.Raw())
	}
	for i, item := range v.Items() {
		s.Items.check(item, path.Index(i), f)
	}
	for key, member := range v.Members() {
		s.checkMember(key, member, path.Key(key), f)
	}
	for _, key := range s.Required {
		if !v.Get(key).Present() {
			f.addError(path.Key(key), "is required")
		}
	}
}

func (s *schema) typeProblem(v *jsondoc.Value) string {
	want, typed := kinds[s.Type]
	if s.IntOrString {
		want, typed = jsondoc.KindNumber|jsondoc.KindString, true
	}
	if typed && v.Kind()&want == 0 {
		problem := fmt.Sprintf("must be %s, not %s", want, v.Kind())
		if want == jsondoc.KindString && v.Kind()&(jsondoc.KindNumber|jsondoc.KindBool) != 0 {
			problem += "; put it in quotes"
		}
		return problem
	}
	if v.Kind() == jsondoc.KindNumber && (s.Type == "integer" || s.IntOrString) {
		bits := 64
		if s.Format == "int32" {
			bits = 32
		}
		if _, err := strconv.ParseInt(string(v.Raw()), 10, bits); err != nil {
			return fmt.Sprintf("must be a whole number of %d bits, not %s", bits, v.Raw())
		}
	}
	return ""
}

func (s *schema) checkMember(key string, v *jsondoc.Value, path jsondoc.Path, f *Findings) {
	if known, ok := s.Properties[key]; ok {
		known.check(v, path, f)
		return
	}
	if s.AdditionalProperties != nil {
		s.AdditionalProperties.check(v, path, f)
		return
	}
	names := slices.Sorted(maps.Keys(s.Properties))
	meant := slices.IndexFunc(names, func(name string) bool { return Resembles(key, name) })
	switch {
	case s.KeepsUnknown && meant >= 0:
		f.Warnings = append(f.Warnings, fmt.Sprintf("%s: unknown field; did you mean %q?", path, names[meant]))
	case s.KeepsUnknown:
	case meant >= 0:
		f.addError(path, "unknown field; did you mean %q?", names[meant])
	default:
		f.addError(path, "unknown field; the fields here are %s", strings.Join(names, ", "))
	}
}
