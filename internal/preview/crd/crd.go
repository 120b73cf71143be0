// Package crd checks custom resources against their definitions, as the API
// server does under kubectl's strict field validation. It also finds misspelt
// fields in built-in objects.
package crd

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/manifest"
)

// A Definition is the spec of a CustomResourceDefinition.
type Definition struct {
	Group string `json:"group"`
	Scope string `json:"scope"`
	Names struct {
		Kind       string   `json:"kind"`
		Plural     string   `json:"plural"`
		ShortNames []string `json:"shortNames"`
	} `json:"names"`
	Versions []struct {
		Name   string `json:"name"`
		Schema struct {
			Root *schema `json:"openAPIV3Schema"`
		} `json:"schema"`
	} `json:"versions"`
}

// Load reads the definitions in the files that match pattern.
func Load(files fs.FS, pattern string) ([]*Definition, error) {
	names, err := fs.Glob(files, pattern)
	if err != nil {
		return nil, fmt.Errorf("find CRDs: %w", err)
	}
	var definitions []*Definition
	for _, name := range names {
		data, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, fmt.Errorf("read CRDs: %w", err)
		}
		objects, err := manifest.Parse(name, data)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			definition := new(Definition)
			if err := object.JSON.Value().Get("spec").Decode(definition); err != nil {
				return nil, fmt.Errorf("%s: %w", object.Source, err)
			}
			definitions = append(definitions, definition)
		}
	}
	return definitions, nil
}

// Findings are what is wrong with an object. Each starts with the field's path.
type Findings struct {
	// Errors are the reasons for which the API server would refuse the object.
	Errors []string
	// Warnings are unknown fields that would be kept, but look like known ones misspelt.
	Warnings []string
}

// Check validates obj against the schema of its version.
func (d *Definition) Check(version string, obj *jsondoc.Value) Findings {
	var findings Findings
	var served []string
	for _, v := range d.Versions {
		if v.Name == version {
			v.Schema.Root.checkResource(obj, &findings)
			return findings
		}
		served = append(served, d.Group+"/"+v.Name)
	}
	findings.addError(jsondoc.Path{"apiVersion"}, "%s has no version %q; use %s", d.Names.Kind, version, strings.Join(served, " or "))
	return findings
}

func (f *Findings) addError(path jsondoc.Path, format string, args ...any) {
	f.Errors = append(f.Errors, path.String()+": "+fmt.Sprintf(format, args...))
}
