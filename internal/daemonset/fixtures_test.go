package daemonset

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"
	"unique"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

var edgeLabels = kube.LabelSetOf(jsondoc.Raw(`{"site":"edge"}`).Value())

func parse(t testing.TB, text string) *jsondoc.Value {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return jsondoc.Raw(data).Value()
}

func wantJSON(t *testing.T, got jsondoc.Raw, want string) {
	t.Helper()
	if expected := parse(t, want); !jsondoc.Equal(got.Value(), expected) {
		t.Errorf("got  %s\nwant %s", got, expected.Raw())
	}
}

// filled returns a feature whose stores hold the objects.
func filled(t testing.TB, client *kube.Client, objects ...string) *Feature {
	t.Helper()
	log := slog.New(slog.DiscardHandler)
	stores := kube.NewCache(nil, log).NewStoreGroup()
	f := New(feature.Env{Stores: stores, Client: client, Log: log, Metrics: prometheus.NewRegistry()})
	if err := stores.Fill(func(kube.Query, func(*jsondoc.Value)) error { return nil }); err != nil {
		t.Fatal(err)
	}
	for _, text := range objects {
		stores.Put(parse(t, text))
	}
	return f
}

func daemonSetYAML(annotations string) string {
	return `{apiVersion: apps/v1, kind: DaemonSet,
		metadata: {namespace: edge, name: agent, uid: ds, generation: 2, resourceVersion: "1", annotations: {` + annotations + `}},
		spec: {updateStrategy: {type: OnDelete}, template: {spec: {containers: [{name: main, image: "agent:2"}]}}}}`
}

const revisionYAML = `{apiVersion: apps/v1, kind: ControllerRevision, revision: 2,
	metadata: {namespace: edge, name: agent-new, labels: {controller-revision-hash: new},
		ownerReferences: [{kind: DaemonSet, name: agent, uid: ds, controller: true}]},
	data: {spec: {template: {$patch: replace, spec: {containers: [{name: main, image: "agent:2"}]}}}}}`

func nodeYAML(name, ready string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s}, status: {conditions: [{type: Ready, status: %q}]}}`, name, ready)
}

func podYAML(node, hash string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod,
		metadata: {namespace: edge, name: agent-%[1]s, uid: pod-%[1]s, resourceVersion: "7", labels: {controller-revision-hash: %[2]s},
			ownerReferences: [{kind: DaemonSet, name: agent, uid: ds, controller: true}]},
		spec: {nodeName: %[1]s}, status: {conditions: [{type: Ready, status: "True"}]}}`, node, hash)
}

func ofRevision(hash, generation string) unique.Handle[traits] {
	return unique.Make(traits{hash: hash, generation: generation})
}

// scene builds a view from one phrase per node. The nodes are named a, b, c and so
// on. Unless its phrase says otherwise, a node is ready and has an available old pod.
func scene(budgetText string, phrases ...string) *view {
	b, _ := parseBudget(budgetText)
	v := &view{hash: "new", now: epoch, expected: expectations{}, ds: &daemonSet{
		settings: settings{strategy: rolling, budget: b}, templateGeneration: "2", minReady: 10 * time.Second,
		placement: placement{selector: map[string]string{"site": "edge"}},
	}}
	for i, phrase := range phrases {
		name := string(rune('a' + i))
		has := func(word string) bool { return strings.Contains(" "+phrase+" ", " "+word+" ") }
		n := &node{name: unique.Make(name), ready: !has("offline"), labels: edgeLabels}
		if has("unselected") {
			n.labels = kube.LabelSet{}
		}
		if !has("gone") {
			v.nodes = append(v.nodes, n)
		}
		p := &pod{
			Identity: kube.Identity{Name: name, UID: types.UID(name), Version: "1", Deleting: has("terminating")},
			node:     n.name, sharedTraits: ofRevision("old", "1"), ready: !has("unready"), readyChanged: epoch.Add(-time.Hour),
		}
		if !has("empty") {
			v.pods = append(v.pods, p)
		}
		for word, change := range map[string]func(){
			"current":         func() { p.sharedTraits = ofRevision("new", p.traits().generation) },
			"same-generation": func() { p.sharedTraits = ofRevision(p.traits().hash, "2") },
			"started":         func() { p.sharedTraits, p.started = ofRevision("new", "2"), true },
			"young":           func() { p.readyChanged = epoch.Add(-3 * time.Second) },
			"deleted":         func() { v.expected.record(p, deleted, epoch) },
			"unconfirmed":     func() { v.expected.record(p, unconfirmed, epoch) },
			"refused":         func() { v.expected.record(p, refused, epoch) },
			"twin": func() {
				v.pods = append(v.pods, &pod{node: n.name, sharedTraits: ofRevision("new", ""), ready: true, readyChanged: epoch.Add(-time.Hour)})
			},
		} {
			if has(word) {
				change()
			}
		}
	}
	return v
}
