package crd

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/jsondoc"
)

// MisspeltFields returns an error for each misspelt field of a built-in object,
// whose Go type is t. A cluster may be newer than Graft's types, so an unknown
// field passes unless it resembles a known one. The exceptions are the top level
// and metadata, which get no new fields.
func MisspeltFields(obj *jsondoc.Value, t reflect.Type) []string {
	root := schemaOf(t)
	root.KeepsUnknown = false
	if root.Properties["status"] != nil {
		root.Properties["status"] = anything
	}
	var findings Findings
	root.check(obj, nil, &findings)
	return slices.Concat(findings.Errors, findings.Warnings)
}

// CheckMetadata returns the errors in the metadata of an object of any kind.
func CheckMetadata(obj *jsondoc.Value) []string {
	var findings Findings
	objectMeta.check(obj.Get("metadata"), jsondoc.Path{"metadata"}, &findings)
	return findings.Errors
}

// schemaOf returns a schema that holds the names of a Go type's fields, and not their types.
func schemaOf(t reflect.Type) *schema {
	switch {
	case t == reflect.TypeFor[metav1.ObjectMeta]():
		return objectMeta
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem())
	case t.Kind() == reflect.Slice:
		return &schema{KeepsUnknown: true, Items: schemaOf(t.Elem())}
	case t.Kind() != reflect.Struct:
		return anything
	}
	s := &schema{KeepsUnknown: true, Properties: map[string]*schema{}}
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name != "":
			s.Properties[name] = schemaOf(field.Type)
		case field.Anonymous:
			maps.Copy(s.Properties, schemaOf(field.Type).Properties)
		}
	}
	return s
}
