package mutate

import (
	"log/slog"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/registry"
)

func TestPodStateMutators(t *testing.T) {
	log := slog.New(slog.DiscardHandler)
	features := registry.New(feature.Env{Stores: kube.NewCache(nil, log).NewStoreGroup(), Log: log, Metrics: prometheus.NewRegistry()})
	if err := features.Fill(func(kube.Query, func(*jsondoc.Value)) error { return nil }); err != nil {
		t.Fatal(err)
	}
	create := func(text string) *jsondoc.Value {
		obj := parseYAML(t, text)
		req := &admission.Request{Kind: kube.GVKOf(obj), Operation: admissionv1.Create, Namespace: "shop", Object: jsondoc.Edit(obj)}
		if err := Table(features).Admit(t.Context(), req); err != nil {
			t.Fatal(err)
		}
		return req.Object.Root()
	}

	state := create(`{apiVersion: apps.kruise.io/v1alpha1, kind: PersistentPodState, metadata: {name: db, namespace: shop},
		spec: {targetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}, requiredPersistentTopology: {nodeTopologyKeys: [zone]}},
		status: {podStates: {db-0: {nodeTopologyLabels: {zone: east}}}}}`)
	expectYAML(t, state.Get("spec", "requiredPersistentTopology"), "{keys: [zone], nodeTopologyKeys: [zone]}")

	features.Put(state)
	pod := create(`{apiVersion: v1, kind: Pod, spec: {},
		metadata: {name: db-0, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, controller: true}]}}`)
	expectYAML(t, pod.Get("spec"), "{nodeSelector: {zone: east}}")
}
