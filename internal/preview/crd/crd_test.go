package crd

import (
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/manifest"
)

const widgets = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: example.test
  names: {kind: Widget}
  versions:
    - name: v1
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              properties:
                count: {type: integer, format: int32}
                mode: {type: string, enum: [a, b]}
                share: {x-kubernetes-int-or-string: true}
                tags: {type: object, additionalProperties: {type: string}}
                parts:
                  type: array
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {image: {type: string}}}
`

func TestCheck(t *testing.T) {
	definitions, err := Load(fstest.MapFS{"crd.yaml": {Data: []byte(widgets)}}, "*")
	if err != nil {
		t.Fatal(err)
	}
	refused := func(errs ...string) Findings { return Findings{Errors: errs} }
	for spec, want := range map[string]Findings{
		`{"count":1,"share":"5%","tags":{"a":"b"},"parts":[{"command":[]}]}`: {},
		`{"mode":"c"}`:              refused(`spec.mode: must be one of ["a","b"], not "c"`),
		`{"count":null,"mode":"a"}`: {},
		`null`:                      refused("spec: is required"),
		`{"count":2147483648}`:      refused("spec.count: must be a whole number of 32 bits, not 2147483648"),
		`{"count":"1"}`:             refused("spec.count: must be a number, not a string"),
		`{"share":0.5}`:             refused("spec.share: must be a whole number of 64 bits, not 0.5"),
		`{"tags":{"a":1}}`:          refused("spec.tags.a: must be a string, not a number; put it in quotes"),
		`{"cuont":1,"colour":1}`:    refused(`spec.cuont: unknown field; did you mean "count"?`, "spec.colour: unknown field; the fields here are count, mode, parts, share, tags"),
		`{"parts":[{"Imag":"a"}]}`:  {Warnings: []string{`spec.parts[0].Imag: unknown field; did you mean "image"?`}},
	} {
		got := definitions[0].Check("v1", jsondoc.Raw(`{"kind":"Widget","metadata":{"name":"a"},"spec":`+spec+`}`).Value())
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", spec, diff)
		}
	}
}

// A keyword that Check passes over would let render accept what a cluster refuses, or miss a default.
func TestShippedSchemasUseOnlyKnownKeywords(t *testing.T) {
	known := []string{
		"type", "format", "properties", "additionalProperties", "items", "required", "enum", "x-kubernetes-int-or-string", "x-kubernetes-preserve-unknown-fields",
		"description", "nullable", "x-kubernetes-map-type", "x-kubernetes-list-type", "x-kubernetes-list-map-keys",
	}
	var walk func(source manifest.Source, node *jsondoc.Value)
	walk = func(source manifest.Source, node *jsondoc.Value) {
		for keyword := range node.Members() {
			if !slices.Contains(known, keyword) {
				t.Errorf("%s uses %q, which this package does not implement", source, keyword)
			}
		}
		for _, child := range append(slices.Clone(node.Get("properties").Fields()), node.Get("items"), node.Get("additionalProperties")) {
			if child != nil {
				walk(source, child)
			}
		}
	}
	files, _ := filepath.Glob("../../../deploy/*-crds.yaml")
	objects, err := manifest.Input{Paths: files}.Read()
	if err != nil {
		t.Fatal(err)
	}
	for _, object := range objects {
		for _, version := range object.JSON.Value().Get("spec", "versions").Items() {
			walk(object.Source, version.Get("schema", "openAPIV3Schema"))
		}
	}
}
