package member

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/pool/api"
)

func parse(t *testing.T, text string) *jsondoc.Value {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return jsondoc.Raw(data).Value()
}

func TestPatch(t *testing.T) {
	const (
		in     = "apps.openyurt.io/nodepool: north"
		record = "nodepool.openyurt.io/previous-attributes"
		given  = record + `: '{"labels":{"a":"1"},"annotations":{"b":"2"},"taints":[{"key":"t","effect":"NoSchedule"}]}'`
		source = "graft.dev/attributes-from: north"
		taints = "spec: {taints: [{key: t, effect: NoExecute}, {key: t, effect: NoSchedule}]}"
		own    = "spec: {taints: [{key: t, effect: NoExecute}]}"
	)
	for name, c := range map[string]struct{ node, pool, want string }{
		"joins": {
			node: "{metadata: {labels: {apps.openyurt.io/desired-nodepool: north}}, " + own + "}",
			pool: "{labels: {a: '1'}, annotations: {b: '2'}, taints: [{key: t, effect: NoSchedule}]}",
			want: "{metadata: {labels: {apps.openyurt.io/desired-nodepool: north, " + in + ", a: '1'}, annotations: {b: '2', " + source + ", " + given + "}}, " + taints + "}"},
		"its pool has not been restored yet": {
			node: "{metadata: {labels: {" + in + ", a: '1'}, annotations: {" + source + ", " + given + "}}, " + taints + "}",
			want: "{metadata: {labels: {" + in + ", a: '1'}, annotations: {" + source + ", " + given + "}}, " + taints + "}"},
		"the same, with an older record": {
			node: "{metadata: {labels: {" + in + ", a: '1'}, annotations: {" + given + "}}, " + taints + "}",
			want: "{metadata: {labels: {" + in + ", a: '1'}, annotations: {" + given + "}}, " + taints + "}"},
		"moves to a pool that does not exist": {
			node: "{metadata: {labels: {apps.openyurt.io/nodepool: south, a: '1'}, annotations: {" + source + ", " + given + "}}, " + taints + "}",
			want: "{metadata: {labels: {apps.openyurt.io/nodepool: south}, annotations: {}}, " + own + "}"},
		"leaves": {
			node: "{metadata: {labels: {a: '1', own: x}, annotations: {b: '2', " + given + "}}, " + taints + "}",
			want: "{metadata: {labels: {own: x}, annotations: {}}, " + own + "}"},
		"the pool changes": {
			node: "{metadata: {labels: {" + in + ", a: '1'}, annotations: {b: '2', " + given + "}}, " + taints + "}",
			pool: "{hostNetwork: true, taints: [{key: t, value: v, effect: NoSchedule}]}",
			want: "{metadata: {labels: {" + in + ", nodepool.openyurt.io/hostnetwork: 'true'}, annotations: {" + source + ", " + record +
				`: '{"labels":{"nodepool.openyurt.io/hostnetwork":"true"},"taints":[{"key":"t","value":"v","effect":"NoSchedule"}]}'}},
				spec: {taints: [{key: t, effect: NoExecute}, {key: t, value: v, effect: NoSchedule}]}}`},
		"a pool cannot move its members": {
			node: "{metadata: {labels: {" + in + ", apps.openyurt.io/desired-nodepool: west}}}",
			pool: "{labels: {apps.openyurt.io/nodepool: south}}",
			want: "{metadata: {labels: {" + in + ", apps.openyurt.io/desired-nodepool: west}}}"},
	} {
		t.Run(name, func(t *testing.T) {
			var pool *api.NodePool
			if c.pool != "" {
				pool = api.DecodeNodePool(parse(t, "{metadata: {name: north}, spec: "+c.pool+"}"))
			}
			doc := jsondoc.Edit(parse(t, c.node))
			node, _ := Decode(doc.Root())
			if patch := node.Patch(pool); patch != nil {
				doc.Merge(nil, patch.Value())
				doc.Remove(jsondoc.Path{"metadata", "resourceVersion"})
			}
			if !jsondoc.Equal(doc.Root(), parse(t, c.want)) {
				t.Errorf("got %s", doc.Raw())
			}
			if node, kept := Decode(doc.Root()); kept && node.Patch(pool) != nil {
				t.Errorf("a second patch: %s", node.Patch(pool))
			}
		})
	}
}

func TestOtherNodesAreNotKept(t *testing.T) {
	if _, kept := Decode(parse(t, "{metadata: {labels: {a: b}}}")); kept {
		t.Error("kept a node that has nothing to do with pools")
	}
}
