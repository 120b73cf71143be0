package podstate

import (
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/yaml"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

const (
	needsZone   = "requiredPersistentTopology: {keys: [zone]}"
	readyStatus = `conditions: [{type: Ready, status: "True"}]`
	inEast      = "{nodeName: a, nodeTopologyLabels: {zone: east}}"
	ownedByDB   = "ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: sts, controller: true}]"
	nodeA       = "{apiVersion: v1, kind: Node, metadata: {name: a, labels: {zone: east, rack: r7}}}"
)

func parse(t testing.TB, text string) *jsondoc.Value {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return jsondoc.Raw(data).Value()
}

func wantJSON(t *testing.T, got jsondoc.Raw, want string) {
	t.Helper()
	if expected := parse(t, want); (got != nil || want != "") && !jsondoc.Equal(got.Value(), expected) {
		t.Errorf("got  %s\nwant %s", got, expected.Raw())
	}
}

// filled returns a feature whose stores hold the objects.
func filled(t testing.TB, objects ...string) *Feature {
	t.Helper()
	log := slog.New(slog.DiscardHandler)
	stores := kube.NewCache(nil, log).NewStoreGroup()
	f := New(feature.Env{Namespace: "graft-system", Stores: stores, Log: log, Metrics: prometheus.NewRegistry()})
	if err := stores.Fill(func(kube.Query, func(*jsondoc.Value)) error { return nil }); err != nil {
		t.Fatal(err)
	}
	for _, text := range objects {
		stores.Put(parse(t, text))
	}
	return f
}

// stateYAML is an object that targets StatefulSet db. The arguments add fields to its parts.
func stateYAML(name, metadata, spec, status string) string {
	return fmt.Sprintf(`{apiVersion: apps.kruise.io/v1beta1, kind: PersistentPodState,
		metadata: {namespace: shop, name: %s, uid: state, generation: 1, resourceVersion: "7", %s},
		spec: {targetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}, %s}, status: {%s}}`, name, metadata, spec, status)
}

func setYAML(metadata, spec string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {namespace: shop, name: db, uid: sts, %s}, spec: {%s}}`, metadata, spec)
}

func podYAML(name, metadata, spec, status string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: %s, %s, %s}, spec: {%s}, status: {%s}}`,
		name, ownedByDB, metadata, spec, status)
}

func configYAML(list string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: graft-system, name: %s}, data: {%s: %q}}`, configName, configKey, list)
}
