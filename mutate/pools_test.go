package mutate

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	admissionv1 "k8s.io/api/admission/v1"
	"sigs.k8s.io/yaml"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/registry"
)

func TestPoolMutators(t *testing.T) {
	const (
		pod      = `template: {metadata: {labels: {app: till}}, spec: {containers: [{name: app, image: "till:1"}]}}`
		template = `workloadTemplate: {deploymentTemplate: {metadata: {labels: {app: till}}, spec: {` + pod + `}}}`
		v1alpha1 = `selector: {matchLabels: {app: till}}, ` + template
		stamped  = `{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, labels: {apps.openyurt.io/pool-name: north},
		  ownerReferences: [{apiVersion: apps.openyurt.io/v1alpha1, kind: YurtAppDaemon, name: till, uid: u1, controller: true}]}, spec: {replicas: 1, ` + pod + `}}`
	)
	object := func(version, kind, fields string) string {
		return `{apiVersion: apps.openyurt.io/` + version + `, kind: ` + kind + `, ` + fields + `}`
	}
	daemon := object("v1alpha1", "YurtAppDaemon", `metadata: {name: till, namespace: shop, uid: u1}, spec: {nodepoolSelector: {}, `+v1alpha1+`}`)
	overridden := []string{
		daemon, object("v1beta1", "NodePool", `metadata: {name: north}`),
		object("v1alpha1", "YurtAppOverrider", `metadata: {name: local, namespace: shop}, subject: {kind: YurtAppDaemon, name: till}, entries: [{pools: [north], items: [{replicas: 3}]}]`),
	}
	besideOpenYurt := append([]string{
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: marker, namespace: graft-system, labels: {graft.dev/feature: pools}}, data: {variant: beside-openyurt}}`,
	}, overridden...)

	for name, c := range map[string]struct {
		object, old string
		stored      []string
		want        map[string]string // JSON by pointer; "" means absent
		warns       string
	}{
		"a pool gets a type and its label": {object: object("v1beta1", "NodePool", `metadata: {name: north}`),
			want: map[string]string{"/spec/type": `"Edge"`, "/metadata/labels/nodepool.openyurt.io~1type": `"edge"`}},
		"hostNetwork gets both spellings": {object: object("v1alpha1", "NodePool", `metadata: {annotations: {nodepool.openyurt.io/hostnetwork: "true"}}`),
			want: map[string]string{"/spec/hostNetwork": "true"}},
		"a v1alpha1 template gets the selector and a pull policy": {object: daemon, want: map[string]string{
			"/spec/revisionHistoryLimit": "10",
			"/spec/workloadTemplate/deploymentTemplate/spec/selector/matchLabels/app":                   `"till"`,
			"/spec/workloadTemplate/deploymentTemplate/spec/template/spec/containers/0/imagePullPolicy": `"Always"`,
		}},
		"a replace keeps the inventory": {object: daemon, old: strings.Replace(daemon, "uid: u1", "uid: u1, annotations: {graft.dev/pool-workloads: kept}", 1),
			want: map[string]string{"/metadata/annotations/graft.dev~1pool-workloads": `"kept"`}},
		"an edit of metadata gets no defaults": {object: daemon, old: daemon, want: map[string]string{"/spec/revisionHistoryLimit": ""}},
		"the fields of the request's version win": {object: object("v1alpha1", "YurtAppSet", `spec: {pools: [north], `+v1alpha1+`}`),
			want: map[string]string{"/spec/pools": "", "/spec/selector/matchLabels/app": `"till"`}, warns: "dropped spec.pools"},
		"beside OpenYurt, a workload is overridden":    {object: stamped, stored: besideOpenYurt, want: map[string]string{"/spec/replicas": "3"}},
		"otherwise that is left to the controller":     {object: stamped, stored: overridden, want: map[string]string{"/spec/replicas": "1"}},
		"an owner in another namespace does not count": {object: strings.Replace(stamped, "shop", "other", 1), stored: besideOpenYurt, want: map[string]string{"/spec/replicas": "1"}},
	} {
		t.Run(name, func(t *testing.T) {
			parse := func(text string) *jsondoc.Value {
				data, err := yaml.YAMLToJSON([]byte(text))
				if err != nil {
					t.Fatal(err)
				}
				return jsondoc.Raw(data).Value()
			}
			log := slog.New(slog.DiscardHandler)
			features := registry.New(feature.Env{Namespace: "graft-system", Stores: kube.NewCache(nil, log).NewStoreGroup(), Log: log, Metrics: prometheus.NewRegistry()})
			if err := features.Fill(func(kube.Query, func(*jsondoc.Value)) error { return nil }); err != nil {
				t.Fatal(err)
			}
			for _, stored := range c.stored {
				features.Put(parse(stored))
			}
			doc := jsondoc.Edit(parse(c.object))
			req := &admission.Request{Kind: kube.GVKOf(doc.Root()), Operation: admissionv1.Create, Namespace: kube.KeyOf(doc.Root()).Namespace, Object: doc}
			features.Put(parse(`{apiVersion: v1, kind: Namespace, metadata: {name: "` + req.Namespace + `"}}`))
			if c.old != "" {
				req.Operation, req.OldObject = admissionv1.Update, parse(c.old)
			}
			if err := Table(features).Admit(t.Context(), req); err != nil {
				t.Fatal(err)
			}
			for pointer, want := range c.want {
				path, _ := jsondoc.ParsePointer(pointer)
				if got := string(doc.Get(path...).Raw()); got != want {
					t.Errorf("%s is %s, want %s", pointer, got, want)
				}
			}
			if warnings := strings.Join(req.Warnings, "\n"); !strings.Contains(warnings, c.warns) {
				t.Errorf("got the warnings %q, want %q", warnings, c.warns)
			}
		})
	}
}
