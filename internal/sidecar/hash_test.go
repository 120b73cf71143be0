package sidecar

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"weak"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// takeover returns the set, two revisions and a pod that OpenKruise left.
func takeover(t testing.TB) (docs []jsondoc.Raw) {
	t.Helper()
	text, err := os.ReadFile("testdata/takeover.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for doc := range strings.SplitSeq(string(text), "\n---\n") {
		docs = append(docs, toJSON(t, doc))
	}
	return docs
}

func TestHashesOfMinimalSet(t *testing.T) {
	s := Decode(toJSON(t, `{metadata: {name: log}, spec: {selector: {matchLabels: {a: b}}, containers: [{name: shipper, image: "shipper:1"}]}}`))
	got := [3]string{s.Hash, s.ImagelessHash, RevisionName(s.Name, s.RevisionData(), 0)}
	want := [3]string{
		"5dzf5z7cz8dzw499485w542v4v49db9ffb52w845568xb9d4vdc5f54zdzbfx74z",
		"c727z5b54df56248wv9dvw752fb845b5z5b8cz54w924xz98cdbzxx5964wfz7f8",
		"log-56bc668b7f",
	}
	if s.Err != nil || got != want {
		t.Errorf("got %v (%v), want %v", got, s.Err, want)
	}
	if RevisionName(s.Name, s.RevisionData(), 1) == want[2] {
		t.Error("a collision does not change the name")
	}
}

func TestHashesEqualThoseOpenKruiseStored(t *testing.T) {
	for _, doc := range takeover(t)[1:3] {
		rev := decodeAs[appsv1.ControllerRevision](t, doc)
		s := Decode(rev.Data.Raw)
		if s.Hash != rev.Annotations[HashAnnotation] || s.ImagelessHash != rev.Annotations[ImagelessHashAnnotation] {
			t.Errorf("%s: hashes %s and %s, want %v", rev.Name, s.Hash, s.ImagelessHash, rev.Annotations)
		}
		if got := RevisionName("test-sidecarset", s.RevisionData(), 0); got != rev.Name {
			t.Errorf("name %s, want %s", got, rev.Name)
		}
	}
}

func TestHashAnnotationsRoundTrip(t *testing.T) {
	pod := decodeAs[corev1.Pod](t, takeover(t)[3])
	for _, key := range []string{HashAnnotation, ImagelessHashAnnotation} {
		hashes, err := ParseHashes(pod.Annotations[key])
		if err != nil || hashes.String() != pod.Annotations[key] {
			t.Errorf("%s: got %s (%v), want %s", key, hashes, err, pod.Annotations[key])
		}
	}
	if hashes, err := ParseHashes(`{"log":"abc"}`); err != nil || hashes["log"].Hash != "abc" {
		t.Errorf("older form: got %v, %v", hashes, err)
	}
	for _, damaged := range []string{"abc", "[]", `{"log":1}`, `{"log":{"hash":1}}`, `{"log"`} {
		if _, err := ParseHashes(damaged); err == nil {
			t.Errorf("%s was accepted", damaged)
		}
	}
}

func TestWhatMovesTheHashes(t *testing.T) {
	const native = `{name: mesh, image: "n:1", restartPolicy: Always}`
	type moved struct{ hash, imageless, revision bool }
	for _, c := range []struct {
		from, to string
		want     moved
	}{
		{``, `containers: [{name: shipper, image: "shipper:2"}]`, moved{true, false, true}},
		{``, `containers: [{name: shipper, image: "shipper:1", args: [x]}]`, moved{true, true, true}},
		{``, `containers: [{name: shipper, image: "shipper:1", args: [], tty: false}]`, moved{}},
		{``, `containers: [{name: shipper, image: "shipper:1", fromTheFuture: 1}]`, moved{revision: true}},
		{``, `initContainers: [{name: i, image: "i:1"}]`, moved{revision: true}},
		{``, `volumes: [{name: v}], imagePullSecrets: [{name: s}]`, moved{revision: true}},
		{``, `customVersion: r2, selector: {matchLabels: {a: b}}`, moved{}},
		{``, `initContainers: [` + native + `]`, moved{true, true, true}},
		{`initContainers: [` + native + `, {name: i, image: "i:1"}]`, `initContainers: [` + native + `, {name: i, image: "i:2"}]`, moved{true, false, true}},
	} {
		w := newWorld(t)
		a, b := Decode(w.manifest("log", "spec: {"+c.from+"}")), Decode(w.manifest("log", "spec: {"+c.to+"}"))
		got := moved{a.Hash != b.Hash, a.ImagelessHash != b.ImagelessHash, string(a.RevisionData()) != string(b.RevisionData())}
		if got != c.want || b.Err != nil {
			t.Errorf("%s: moved %+v (%v), want %+v", c.to, got, b.Err, c.want)
		}
	}
}

func TestHashInputOfEveryOwnField(t *testing.T) {
	s := Decode(newWorld(t).manifest("log", `spec: {containers: null, initContainers: [{
		resourcesPolicy: {resourcesExpr: {requests: {memory: 1Mi}, limits: {memory: memory, cpu: cpu}}, targetContainersMode: max},
		transferEnv: [{envNames: [B], envName: A, sourceContainerNameFrom: {fieldRef: {fieldPath: p}}, sourceContainerName: app}],
		shareVolumeDevicePolicy: {type: enabled}, upgradeStrategy: {hotUpgradeEmptyImage: idle, upgradeType: HotUpgrade},
		restartPolicy: Always, args: ["<a&b>"], image: "n:1", name: "n"}]}`))
	input := `{"containers":null,"initContainers":[{"name":"n","image":"n:1","args":["\u003ca\u0026b\u003e"],"resources":{},"restartPolicy":"Always",` +
		`"terminationMessagePath":"/dev/termination-log","terminationMessagePolicy":"File","imagePullPolicy":"IfNotPresent",` +
		`"podInjectPolicy":"AfterAppContainer","upgradeStrategy":{"upgradeType":"HotUpgrade","hotUpgradeEmptyImage":"idle"},` +
		`"shareVolumePolicy":{"type":"disabled"},"shareVolumeDevicePolicy":{"type":"enabled"},` +
		`"transferEnv":[{"sourceContainerName":"app","sourceContainerNameFrom":{"fieldRef":{"apiVersion":"v1","fieldPath":"p"}},"envName":"A","envNames":["B"]}],` +
		`"resourcesPolicy":{"targetContainersMode":"max","targetContainersNameRegex":".*",` +
		`"resourcesExpr":{"limits":{"cpu":"cpu","memory":"memory"},"requests":{"memory":"1Mi"}}}}]}`
	if s.Hash != digest([]byte(input)) || s.ImagelessHash != digest([]byte(strings.Replace(input, `"image":"n:1",`, "", 1))) {
		t.Errorf("the hashes are not those of\n%s\nbut of\n%s", input, jsondoc.Encode(s.Template()))
	}
	if data := string(s.RevisionData()); !strings.Contains(data, `[{"args":["\u003ca\u0026b\u003e"],"image":"n:1",`) {
		t.Errorf("the revision's data is not sorted and escaped: %s", data)
	}
}

func TestStoredHashesAreTrusted(t *testing.T) {
	w := newWorld(t)
	w.put(w.manifest("log", fmt.Sprintf(`metadata: {annotations: {%s: older, %s: older-imageless}}`, HashAnnotation, ImagelessHashAnnotation)))
	a := w.inject(w.pod(""))
	if got := a.entry(t, HashAnnotation, "log").Hash + " " + a.entry(t, ImagelessHashAnnotation, "log").Hash; got != "older older-imageless" {
		t.Errorf("got hashes %s", got)
	}
	if data := string(Decode(w.sets["log"]).RevisionData()); strings.Contains(data, "imagePullPolicy") {
		t.Errorf("the revision of a set that an older release defaulted gained defaults: %s", data)
	}
}

// Hashes and revision names follow the JSON of k8s.io/api's types, which an
// upgrade of that module can change. If this fails after one, a new field with
// omitempty only needs its line in the file, as long as it is cleared in
// Template.hashes: stored sets may hold it as an unknown field. Any other
// change would move every hash, and has to be undone there.
func TestHashedTypesAreFrozen(t *testing.T) {
	var got []string
	all := fieldTypes{}
	all.add(reflect.TypeFor[Template]())
	for _, typ := range slices.SortedFunc(maps.Keys(all), func(a, b reflect.Type) int { return strings.Compare(a.String(), b.String()) }) {
		got = append(got, typ.Name()+": "+strings.Join(jsonTags(typ), " "))
	}
	frozen, err := os.ReadFile("testdata/hashed-types.txt")
	if diff := cmp.Diff(strings.Split(strings.TrimSpace(string(frozen)), "\n"), got); err != nil || diff != "" {
		t.Errorf("%v: -frozen +now:\n%s", err, diff)
	}
}

// jsonTags lists a struct's fields in order, with ? after those left out when empty.
func jsonTags(typ reflect.Type) (tags []string) {
	for f := range typ.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch omitted := strings.Contains(options, "omitempty") && f.Type.Kind() != reflect.Struct || strings.Contains(options, "omitzero"); {
		case name == "" && f.Anonymous:
			tags = append(tags, jsonTags(f.Type)...)
		case omitted:
			tags = append(tags, name+"?")
		case name != "":
			tags = append(tags, name)
		}
	}
	return tags
}

func TestACachedSetKeepsItsTemplateThroughACollection(t *testing.T) {
	w := newWorld(t)
	w.put(w.manifest("log", `spec: {containers: [{name: shipper, image: "shipper:1", newerField: [1], resources: {limits: {cpu: 500m}}}],
		volumes: [{name: data, newerSource: {}}], patchPodMetadata: [{annotations: {a: b}}], imagePullSecrets: [{name: key}]}`))
	cached, _ := w.Sets.Get(kube.Key{Name: "log"})
	before := weak.Make(cached.Template())
	runtime.GC()
	if before.Value() != nil {
		t.Error("an idle set holds on to its decoded template")
	}
	if got, want := cached.Template().encoded(), Decode(w.sets["log"]).Template().encoded(); !jsondoc.Equal(got, want) {
		t.Errorf("got %s, want %s", got.Raw(), want.Raw())
	}
}
