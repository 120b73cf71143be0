package merge

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/render"
)

const (
	podSpec = "/spec/template/spec"
	app     = podSpec + "/containers/0"
)

func parse(text string) *jsondoc.Value {
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		panic(err)
	}
	return jsondoc.Raw(data).Value()
}

func at(pointer string) jsondoc.Path {
	path, _ := jsondoc.ParsePointer(pointer)
	return path
}

// set applies edits, each "POINTER YAML", or "POINTER" to remove.
func set(v *jsondoc.Value, edits ...string) *jsondoc.Value {
	doc := jsondoc.Edit(v.Clone())
	for _, edit := range edits {
		switch pointer, value, ok := strings.Cut(edit, " "); {
		case !ok:
			doc.Remove(at(pointer))
		case strings.HasSuffix(pointer, "/-"):
			doc.Append(at(strings.TrimSuffix(pointer, "/-")), parse(value).Raw())
		default:
			doc.Set(at(pointer), parse(value).Raw())
		}
	}
	if doc.Err() != nil {
		panic(doc.Err())
	}
	return doc.Raw().Value()
}

// target is a YurtAppSet in pool north, with edits to its template.
func target(edits ...string) Target {
	template := set(parse(`{spec: {selector: {matchLabels: {app: till}}, template: {metadata: {labels: {app: till}},
	  spec: {containers: [{name: app, image: "till:1", env: [{name: A, value: a}]}]}}}}`), edits...)
	object := fmt.Sprintf(`{metadata: {name: till, namespace: shop, uid: u1}, spec: {workload: {workloadTemplate: {deploymentTemplate: %s}}}}`, template.Raw())
	return Target{App: api.DecodeApp(api.KindAppSet, parse(object)), Pool: render.Pool{Name: "north"}}
}

func overridden(t Target, entry string) Target {
	t.Overrider = api.DecodeOverrider(parse(`{metadata: {name: local}, entries: [{pools: ["*"], ` + entry + `}]}`))
	return t
}

func created(t *testing.T, target Target) *jsondoc.Value {
	t.Helper()
	raw, failure := New(target)
	if failure != nil {
		t.Fatal(failure)
	}
	return raw.Value()
}

// settled runs a merge, and requires that a second one finds nothing to do.
func settled(t *testing.T, live *jsondoc.Value, merge func(*jsondoc.Doc) *render.Failure) *jsondoc.Value {
	t.Helper()
	doc := jsondoc.Edit(live.Clone())
	if failure := merge(doc); failure != nil || doc.Err() != nil {
		t.Fatal(failure, doc.Err())
	}
	again := jsondoc.Edit(doc.Root().Clone())
	if failure := merge(again); failure != nil || again.Changed() {
		t.Fatalf("a second merge gave %v and %s", failure, again.Patch())
	}
	return doc.Root()
}

func updated(t *testing.T, live *jsondoc.Value, target Target) *jsondoc.Value {
	t.Helper()
	return settled(t, live, func(doc *jsondoc.Doc) *render.Failure { return Update(doc, target) })
}

// expect checks facts written as set's edits are.
func expect(t *testing.T, got *jsondoc.Value, facts ...string) {
	t.Helper()
	for _, fact := range facts {
		pointer, want, present := strings.Cut(fact, " ")
		if value := got.Get(at(pointer)...); !present && value != nil || present && !jsondoc.Equal(value, parse(want)) {
			t.Errorf("%s = %s, want %q", pointer, value.Raw(), want)
		}
	}
}

func TestUpdate(t *testing.T) {
	type edits = []string
	const probe = app + "/livenessProbe"
	for name, c := range map[string]struct {
		before, others, after, want edits
		rolls                       bool
	}{
		"a hand edit is undone": {others: edits{app + "/image x", podSpec + "/nodeSelector", "/metadata/labels/apps.openyurt.io~1pool-name south"},
			want: edits{app + "/image till:1", podSpec + "/nodeSelector {apps.openyurt.io/nodepool: north}", "/metadata/labels/apps.openyurt.io~1pool-name north"}},
		"alternatives never mix": {others: edits{app + "/env/0 {name: A, valueFrom: {secretKeyRef: {key: k}}}"}, want: edits{app + "/env [{name: A, value: a}]"}},
		"a written false holds":  {before: edits{podSpec + "/hostPID false"}, others: edits{podSpec + "/hostPID true"}, after: edits{podSpec + "/hostPID false"}, want: edits{podSpec + "/hostPID"}},
		"scale, pause and restart are kept": {
			before: edits{"/spec/paused false"}, after: edits{"/spec/paused false", app + "/image till:2"}, rolls: true,
			others: edits{"/spec/replicas 4", "/spec/paused true", restartedAtPath.Pointer() + " now"},
			want:   edits{"/spec/replicas 4", "/spec/paused true", restartedAtPath.Pointer() + " now"}},
		"a new count is written": {others: edits{"/spec/replicas 4"}, after: edits{"/spec/replicas 0"}, want: edits{"/spec/replicas 0"}},
		"what is no longer rendered goes": {
			before: edits{"/metadata/annotations/ours x", app + "/securityContext {runAsUser: 0}", podSpec + "/serviceAccountName a"}, others: edits{"/metadata/annotations/theirs y"}, rolls: true,
			want: edits{"/metadata/annotations/ours", "/metadata/annotations/theirs y", app + "/securityContext", podSpec + "/serviceAccountName", podSpec + "/serviceAccount"}},
		"others' items stay where they are": {
			others: edits{app + "/env/- {name: T}", podSpec + "/containers/- {name: agent}", podSpec + "/volumes [{name: certs}]"}, rolls: true,
			after: edits{app + "/env [{name: Z}, {name: A}, {name: B}]", podSpec + "/volumes [{name: data, emptyDir: {}}]"},
			want:  edits{app + "/env [{name: Z}, {name: A}, {name: B}, {name: T}]", podSpec + "/containers/1 {name: agent}", podSpec + "/volumes [{name: data, emptyDir: {}}, {name: certs}]"}},
		"others' items outlive our list": {others: edits{app + "/env/- {name: T}"}, after: edits{app + "/env"}, want: edits{app + "/env [{name: T}]"}, rolls: true},
		"a repeated name":                {after: edits{app + "/env/- {name: A, value: b}"}, want: edits{app + "/env [{name: A, value: a}, {name: A, value: b}]"}, rolls: true},
		"a strategy drops the old one's defaults": {others: edits{"/spec/strategy {type: RollingUpdate, rollingUpdate: {maxSurge: 25%}}"},
			after: edits{"/spec/strategy {type: Recreate}"}, want: edits{"/spec/strategy {type: Recreate}"}},
		"defaults inside a value are no difference": {before: edits{probe + " {exec: {command: [ok]}}"}, others: edits{probe + "/newerDefault 1"}, after: edits{probe + " {exec: {command: [ok]}}"}, want: edits{probe + "/newerDefault 1"}},
		"part of a value is dropped":                {before: edits{probe + " {exec: {command: [ok]}, periodSeconds: 3}"}, after: edits{probe + " {exec: {command: [ok]}}"}, want: edits{probe + " {exec: {command: [ok]}}"}, rolls: true},
		"no longer spelling out a default restarts nothing": {
			before: edits{podSpec + "/dnsPolicy ClusterFirst", podSpec + "/securityContext {}", app + "/imagePullPolicy IfNotPresent", app + "/ports [{containerPort: 80, protocol: TCP}]"},
			after:  edits{app + "/ports [{containerPort: 80}]"}},
		"an implied pull policy follows the image": {others: edits{app + "/imagePullPolicy IfNotPresent"}, after: edits{app + "/image till"}, want: edits{app + "/imagePullPolicy"}, rolls: true},
		"an edited record cannot take the selector": {
			others: edits{recordPath.Pointer() + ` '{"render":"x","replicas":1,"fields":{"metadata":{"name":{}},"spec":{"selector":{}}}}'`},
			want:   edits{"/spec/selector/matchLabels/app till", "/metadata/name " + render.Name(target().App, "north")}},
	} {
		t.Run(name, func(t *testing.T) {
			first := created(t, target(c.before...))
			got := updated(t, set(first, c.others...), target(c.after...))
			expect(t, got, c.want...)
			if rolled := !jsondoc.Equal(got.Get(podRevisionPath...), first.Get(podRevisionPath...)); rolled != c.rolls {
				t.Errorf("the pods' revision label moved: %t", rolled)
			}
		})
	}
}

func TestTakeover(t *testing.T) {
	theirs := set(created(t, target(app+"/args [x]")), recordPath.Pointer(), "/metadata/ownerReferences", "/spec/replicas 5", podRevisionPath.Pointer()+" old", podSpec+"/dnsPolicy ClusterFirst")
	got := updated(t, theirs, target(app+"/args [x]"))
	expect(t, got, "/spec/replicas 5", "/spec/template "+string(theirs.Get(podTemplate...).Raw()), "/metadata/ownerReferences/0/uid u1")
	expect(t, updated(t, theirs, overridden(target(app+"/args [x]"), "patches: [{operation: remove, path: "+app+"/args}]")), app+"/args")
}

func TestAnyHistoryEndsAtTheRender(t *testing.T) {
	choices := []string{
		app + "/image till:2", app + "/env [{name: B}, {name: A}]", app + "/env/- {name: A, value: again}", app + "/args [a, b]", app + "/args [a]",
		app + "/resources/limits {cpu: 1}", app + "/resources/requests/memory 1Gi", app + "/readinessProbe {tcpSocket: {port: 1}}",
		app + "/readinessProbe {httpGet: {port: 1}, periodSeconds: 2}", app + "/volumeMounts [{name: v, mountPath: /v, readOnly: false}]",
		podSpec + "/volumes [{name: v, emptyDir: {}}]", podSpec + "/volumes [{name: w, emptyDir: {}}, {name: v, secret: {secretName: s}}]",
		podSpec + "/initContainers [{name: setup, image: s}]", podSpec + "/tolerations [{key: a}, {key: b, effect: NoExecute}]", podSpec + "/tolerations [{key: a}, {key: b}]",
		"/spec/template/metadata/annotations {a: b}", "/metadata/labels/tier x", "/spec/replicas 3", "/spec/minReadySeconds 3", podSpec + "/nodeSelector/os linux",
	}
	random := rand.New(rand.NewPCG(7, 11))
	live := created(t, target())
	for range 400 {
		var edits []string
		for range random.IntN(6) {
			edits = append(edits, choices[random.IntN(len(choices))])
		}
		next := target(edits...)
		live = updated(t, live, next)
		bookkeeping := []string{recordPath.Pointer(), podRevisionPath.Pointer(), revisionPath.Pointer()}
		if got, want := set(live, bookkeeping...), set(created(t, next), bookkeeping...); !jsondoc.Equal(got, want) {
			t.Fatalf("after %q:\n got %s\nwant %s", edits, got.Raw(), want.Raw())
		}
	}
}

func TestOverride(t *testing.T) {
	plain := target(app + "/args [demo]")
	three := overridden(plain, "items: [{replicas: 3}], patches: [{operation: remove, path: "+app+"/args}, {operation: add, path: "+app+"/env/-, value: {name: B}}]")
	stamp := set(created(t, plain), recordPath.Pointer(), revisionPath.Pointer()+" theirs", podRevisionPath.Pointer()+" theirs")
	override := func(incoming, old *jsondoc.Value, target Target) *jsondoc.Value {
		t.Helper()
		return settled(t, incoming, func(doc *jsondoc.Doc) *render.Failure { return Override(doc, old, false, target) })
	}
	stored := settled(t, stamp, func(doc *jsondoc.Doc) *render.Failure { return Override(doc, nil, true, three) })
	facts := []string{"/spec/replicas 3", app + "/args", app + "/env [{name: A, value: a}, {name: B}]", revisionPath.Pointer() + " theirs", podRevisionPath.Pointer() + " theirs"}
	expect(t, stored, facts...)

	restamped := set(stored, "/spec "+string(stamp.Get("spec").Raw()))
	expect(t, override(restamped, stored, three), facts...)
	expect(t, override(stamp, stored, three), facts...)
	expect(t, override(restamped, nil, three), facts...) // written while the webhook was down
	expect(t, override(restamped, set(stored, "/spec/replicas 8"), three), "/spec/replicas 8")
	expect(t, override(set(stored, "/spec/replicas 1", "/metadata/managedFields [{subresource: scale}]"), nil, three), "/spec/replicas 1")
	expect(t, override(stored, stored, plain), "/spec/replicas 1", app+"/args [demo]", app+"/env [{name: A, value: a}]", recordPath.Pointer())
}

// Only the API server can tell that this override mounts a volume which is not there.
func TestAnUntriedOverrideRidesOnNoOtherWrite(t *testing.T) {
	const mounts = app + "/volumeMounts"
	untried := overridden(target(), "patches: [{operation: add, path: "+mounts+"/-, value: {name: missing, mountPath: /m}}]")
	stamp := set(created(t, target()), recordPath.Pointer())
	for _, stored := range []*jsondoc.Value{stamp, created(t, overridden(target(), "items: [{replicas: 3}]"))} {
		for edit, applied := range map[string]bool{
			"/metadata/labels/team retail":     false,
			"/spec/replicas 4":                 false,
			restartedAtPath.Pointer() + " now": false,
			revisionPath.Pointer() + " next":   true,
			app + "/image till:2":              true,
		} {
			doc := jsondoc.Edit(set(stored, edit))
			if failure := Override(doc, stored, false, untried); failure != nil {
				t.Fatal(failure)
			}
			if doc.Changed() != applied || doc.Get(at(mounts)...).Present() != applied {
				t.Errorf("a write of %s got the patch %s; want the override: %t", edit, doc.Patch(), applied)
			}
		}
	}
}

// Clusters hold these names, revisions and records. If this test fails, an upgrade would rewrite them.
func TestStoredFormat(t *testing.T) {
	want, err := os.ReadFile("testdata/created.json")
	if err != nil {
		t.Fatal(err)
	}
	if got := created(t, target("/spec/replicas 2")); !jsondoc.Equal(got, parse(string(want))) {
		t.Errorf("got %s", got.Raw())
	}
}
