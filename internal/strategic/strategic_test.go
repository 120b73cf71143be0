package strategic

import (
	"encoding/json"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
)

var pod = SchemaOf[corev1.Pod]()

func TestPatch(t *testing.T) {
	const original = `{"metadata":{"finalizers":["a","b"],"labels":{"k":"v"}},"spec":{"new":{"x":[1],"y":1},
		"containers":[{"name":"a","args":["1"]},{"name":"b","ports":[{"containerPort":53},{"containerPort":53,"protocol":"UDP"}]}]}}`
	for name, c := range map[string]struct{ patch, at, want string }{
		"a new item comes first":   {`{"spec":{"containers":[{"name":"c"}]}}`, "spec containers 0", `{"name":"c"}`},
		"a plain list is replaced": {`{"spec":{"containers":[{"name":"a","args":["2"]}]}}`, "spec containers 0 args", `["2"]`},
		"replace a list":           {`{"spec":{"containers":[{"name":"c"},{"$patch":"replace"}]}}`, "spec containers", `[{"name":"c"}]`},
		"replace an object":        {`{"metadata":{"labels":{"$patch":"replace","n":"m"}}}`, "metadata labels", `{"n":"m"}`},
		"empty an object":          {`{"metadata":{"labels":{"$patch":"delete"}}}`, "metadata labels", `{}`},
		"delete a scalar":          {`{"metadata":{"$deleteFromPrimitiveList/finalizers":["a"]}}`, "metadata finalizers", `["b"]`},
		"only reorder":             {`{"spec":{"$setElementOrder/containers":[{"name":"b"},{"name":"a"}]}}`, "spec containers 0 name", `"b"`},
		"a field that we lack":     {`{"spec":{"new":{"x":[2],"y":null}}}`, "spec new", `{"x":[2]}`},
		"a key that repeats": {`{"spec":{"containers":[{"name":"b","ports":[{"containerPort":53,"name":"tcp"}]}]}}`, "spec containers 1 ports",
			`[{"containerPort":53,"name":"tcp"},{"containerPort":53,"protocol":"UDP"}]`},
		"a repeat merges with the repeat": {`{"spec":{"containers":[{"name":"b","ports":[{"containerPort":53},{"containerPort":53,"name":"udp"}]}]}}`, "spec containers 1 ports",
			`[{"containerPort":53},{"containerPort":53,"name":"udp","protocol":"UDP"}]`},
		"a delete takes the repeats too": {`{"spec":{"containers":[{"name":"b","ports":[{"containerPort":53,"$patch":"delete"}]}]}}`, "spec containers 1 ports", `[]`},
	} {
		got, err := Patch(jsondoc.Raw(original).Value(), jsondoc.Raw(c.patch).Value(), pod)
		if err != nil || !jsondoc.Equal(got.Value().Get(strings.Fields(c.at)...), jsondoc.Raw(c.want).Value()) {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
	for patch, want := range map[string]string{
		`[]`: "a patch must be an object, not a list",
		`{"spec":{"containers":[{"image":"i"}]}}`:                "does not contain declared merge key: name",
		`{"spec":{"containers":[{"name":{}},{"name":{"a":1}}]}}`: "an item of the wrong type",
		`{"spec":{"$patch":"remove"}}`:                           "unknown patch type: remove",
	} {
		if _, err := Patch(jsondoc.Raw(original).Value(), jsondoc.Raw(patch).Value(), pod); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", patch, err, want)
		}
	}
}

func TestApplyMergesUnknownFieldsAsPlainJSON(t *testing.T) {
	value := func(text string) *jsondoc.Value { return jsondoc.Raw(`{"spec":{"new":` + text + `}}`).Value() }
	for _, schema := range []Schema{pod, {}} {
		got, err := Apply(value(`{"gone":1,"theirs":1,"list":[{"name":"a"}]}`), value(`{"gone":1,"list":[{"name":"a"}]}`), value(`{"list":[{"name":"b"}]}`), schema)
		if err != nil || !jsondoc.Equal(got.Value(), value(`{"theirs":1,"list":[{"name":"b"}]}`)) {
			t.Errorf("got %s, %v", got, err)
		}
	}
}

func FuzzPatch(f *testing.F) {
	f.Add([]byte(`{"spec":{"containers":[{"name":"a"}]}}`), []byte(`{"spec":{"$retainKeys":["containers"],"containers":[{"name":"a","$patch":"delete"}]}}`))
	f.Fuzz(func(t *testing.T, a, b []byte) {
		original, errA := jsondoc.Parse(a)
		patch, errB := jsondoc.Parse(b)
		if errA != nil || errB != nil {
			return
		}
		patched, _ := Patch(original, patch, pod)
		applied, _ := Apply(original, original, patch, pod)
		for _, result := range []jsondoc.Raw{patched, applied} {
			if result != nil && !json.Valid(result) {
				t.Errorf("got %s", result)
			}
		}
	})
}
