package mutate

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

// sidecarSetWith returns a set that gives shipper:1 to pods labelled app=web, with a YAML merge patch applied.
func sidecarSetWith(t *testing.T, patch string) *jsondoc.Value {
	t.Helper()
	base := parseYAML(t, `{apiVersion: apps.kruise.io/v1beta1, kind: SidecarSet, metadata: {name: log},
		spec: {selector: {matchLabels: {app: web}}, containers: [{name: shipper, image: "shipper:1"}]}}`)
	return jsondoc.MergePatch(base, parseYAML(t, "{"+patch+"}")).Value()
}

func parseYAML(t *testing.T, text string) *jsondoc.Value {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return jsondoc.Raw(data).Value()
}

// expectYAML compares a value with YAML text, in which null stands for absent.
func expectYAML(t *testing.T, got *jsondoc.Value, text string) {
	t.Helper()
	if want := parseYAML(t, text); (got.Present() || want.Present()) && !jsondoc.Equal(got, want) {
		t.Errorf("got %s, want %s", got.Raw(), want.Raw())
	}
}

// writeSidecarSet defaults a set as an update of stored, or as a create if that is empty.
func writeSidecarSet(t *testing.T, stored, written string) *admission.Request {
	t.Helper()
	set := sidecarSetWith(t, written)
	req := &admission.Request{Kind: kube.GVKOf(set), Object: jsondoc.Edit(set)}
	if stored != "" {
		req.OldObject = sidecarSetWith(t, stored)
	}
	if err := defaultSidecarSet(t.Context(), nil, req); err != nil {
		t.Fatal(err)
	}
	return req
}

func TestDefaultSidecarSet(t *testing.T) {
	set := writeSidecarSet(t, "", "").Object
	expectYAML(t, set.Get("spec", "containers", "0", "podInjectPolicy"), "BeforeAppContainer")
	expectYAML(t, set.Get("metadata", "annotations", sidecar.HashAnnotation), "5dzf5z7cz8dzw499485w542v4v49db9ffb52w845568xb9d4vdc5f54zdzbfx74z")

	req := &admission.Request{Object: jsondoc.Edit(sidecarSetWith(t, `spec: {containers: [{name: a, ports: 80}]}`))}
	denial, denied := errors.AsType[*admission.Denial](defaultSidecarSet(t.Context(), nil, req))
	if !denied || !strings.Contains(denial.Error(), "spec.containers[0].ports") || req.Object.Changed() {
		t.Errorf("a set that cannot be decoded got %v and the patch %s", denial, req.Object.Patch())
	}
}

const asV1alpha1 = `apiVersion: apps.kruise.io/v1alpha1, `

func TestCustomVersionSpellings(t *testing.T) {
	label := func(v string) string {
		return fmt.Sprintf("metadata: {labels: {%s: %s}}, ", sidecar.CustomVersionLabel, v)
	}
	field := func(v string) string { return "spec: {customVersion: " + v + "}, " }
	both := label("r1") + field("r1")
	for name, c := range map[string]struct{ stored, written, want string }{
		"the label writes the field":                   {"", asV1alpha1 + label("r1"), "r1"},
		"the field writes the label":                   {"", field("r1"), "r1"},
		"v1alpha1 prefers the label":                   {"", asV1alpha1 + label("a") + field("b"), "a"},
		"v1beta1 prefers the field":                    {"", label("a") + field("b"), "b"},
		"a changed label wins in v1alpha1":             {both, asV1alpha1 + label("r2") + field("r1"), "r2"},
		"a changed label wins in v1beta1":              {both, label("r2") + field("r1"), "r2"},
		"a changed field wins in v1alpha1":             {both, asV1alpha1 + label("r1") + field("r2"), "r2"},
		"removing the label in v1alpha1 removes both":  {both, asV1alpha1 + field("r1"), "null"},
		"removing the field in v1beta1 removes both":   {both, label("r1"), "null"},
		"the field may be missing in v1alpha1":         {both, asV1alpha1 + label("r1"), "r1"},
		"the label may be missing in v1beta1":          {both, field("r1"), "r1"},
		"a field stored alone survives v1alpha1":       {field("r1"), asV1alpha1, "r1"},
		"a label stored alone survives v1beta1":        {label("r1"), "", "r1"},
		"one spelling is traded for a new one's value": {both, asV1alpha1 + field("r2"), "r2"},
	} {
		t.Run(name, func(t *testing.T) {
			set := writeSidecarSet(t, c.stored, c.written).Object
			expectYAML(t, set.Get(versionFieldPath...), c.want)
			expectYAML(t, set.Get(versionLabelPath...), c.want)
		})
	}
}

func TestNamespaceSpellings(t *testing.T) {
	const (
		a, b, team = `{matchLabels: {kubernetes.io/metadata.name: a}}`, `{matchLabels: {kubernetes.io/metadata.name: b}}`, `{matchLabels: {team: x}}`
		both       = `namespace: a, namespaceSelector: ` + a
		applied    = `metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"namespaceSelector":{}}}'}}, `
	)
	for name, c := range map[string]struct{ stored, head, written, namespace, selector, warning string }{
		"namespace writes the selector":           {"", asV1alpha1, `namespace: a`, "a", a, ""},
		"namespace replaces a given selector":     {"", asV1alpha1, `namespace: a, namespaceSelector: ` + team, "a", a, "replaced"},
		"and does so when applied again":          {both, asV1alpha1, `namespace: a, namespaceSelector: ` + team, "a", a, "replaced"},
		"a changed namespace wins":                {both, asV1alpha1, `namespace: b, namespaceSelector: ` + a, "b", b, ""},
		"a changed namespace wins in v1beta1":     {both, "", `namespace: b, namespaceSelector: ` + a, "b", b, ""},
		"removing namespace widens the scope":     {both, asV1alpha1, `namespaceSelector: ` + a, "null", "null", ""},
		"unless the manifest has the selector":    {both, asV1alpha1 + applied, `namespaceSelector: ` + a, "null", a, ""},
		"namespace is traded for a selector":      {both, asV1alpha1, `namespaceSelector: ` + team, "null", team, ""},
		"the selector may be missing in v1alpha1": {both, asV1alpha1, `namespace: a`, "a", a, ""},
		"namespace may be missing in v1beta1":     {both, "", `namespaceSelector: ` + a, "a", a, ""},
		"v1beta1 changes the selector":            {both, "", `namespace: a, namespaceSelector: ` + team, "null", team, ""},
		"v1beta1 removes the selector":            {both, "", `namespace: a`, "null", "null", ""},
		"namespace stored alone survives v1beta1": {`namespace: a`, "", ``, "a", a, ""},
		"v1alpha1 removes a selector of its own":  {`namespaceSelector: ` + team, asV1alpha1, ``, "null", "null", ""},
	} {
		t.Run(name, func(t *testing.T) {
			stored := ""
			if c.stored != "" {
				stored = "spec: {" + c.stored + "}"
			}
			req := writeSidecarSet(t, stored, c.head+"spec: {"+c.written+"}")
			if got := strings.Join(req.Warnings, "\n"); (got == "") != (c.warning == "") || !strings.Contains(got, c.warning) {
				t.Errorf("got warnings %q, want %q", got, c.warning)
			}
			expectYAML(t, req.Object.Get(namespacePath...), c.namespace)
			expectYAML(t, req.Object.Get(namespaceSelectorPath...), c.selector)
		})
	}
}
