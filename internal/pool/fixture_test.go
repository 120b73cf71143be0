package pool

import (
	"fmt"
	"log/slog"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

const (
	northPool = `{apiVersion: apps.openyurt.io/v1beta1, kind: NodePool, metadata: {name: north, labels: {chain: corner}}}`
	hqPool    = `{apiVersion: apps.openyurt.io/v1beta1, kind: NodePool, metadata: {name: hq, labels: {chain: none}}}`
	till      = `{apiVersion: apps.openyurt.io/v1beta1, kind: YurtAppSet, metadata: {name: till, namespace: shop, uid: u1, generation: 1}, spec: {
	  pools: [unbuilt], nodepoolSelector: {matchLabels: {chain: corner}}, workload: {
	    workloadTweaks: [{pools: [north], tweaks: {replicas: 2}}, {nodepoolSelector: {matchLabels: {size: large}}, tweaks: {}}],
	    workloadTemplate: {deploymentTemplate: {spec: {selector: {matchLabels: {app: till}},
	      template: {metadata: {labels: {app: till}}, spec: {containers: [{name: app, image: "till:1"}]}}}}}}}}`
	local = `{apiVersion: apps.openyurt.io/v1alpha1, kind: YurtAppOverrider, metadata: {name: local, namespace: shop}, subject: {kind: YurtAppSet, name: till},
	  entries: [{pools: ["*"], items: [{image: {containerName: app, imageClaim: "till:2"}}]}, {pools: ["*", -north]}]}`
)

// stamped is till's workload for a pool, as OpenYurt left it.
func stamped(pool string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: till-%[1]s-x7, namespace: shop, uid: w-%[1]s, resourceVersion: "1",
	  labels: {apps.openyurt.io/pool-name: %[1]s, apps.openyurt.io/ref-yurtappset: till}, annotations: {apps.openyurt.io/ref-nodepool: %[1]s},
	  ownerReferences: [{apiVersion: apps.openyurt.io/v1alpha1, kind: YurtAppSet, name: till, uid: u1, controller: true}]},
	  spec: {replicas: 2, template: {metadata: {labels: {app: till, apps.openyurt.io/pool-name: %[1]s}},
	    spec: {nodeSelector: {apps.openyurt.io/nodepool: %[1]s}, containers: [{name: app, image: "till:1", imagePullPolicy: IfNotPresent}]}}}}`, pool)
}

func parse(text string) *jsondoc.Value {
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		panic(err)
	}
	return jsondoc.Raw(data).Value()
}

// holding returns a feature whose stores hold these objects and no others.
func holding(t *testing.T, client *kube.Client, objects ...string) *Feature {
	t.Helper()
	log := slog.New(slog.DiscardHandler)
	stores := kube.NewCache(nil, log).NewStoreGroup()
	f := New(feature.Env{Stores: stores, Log: log, Client: client})
	if err := stores.Fill(func(kube.Query, func(*jsondoc.Value)) error { return nil }); err != nil {
		t.Fatal(err)
	}
	for _, object := range objects {
		stores.Put(parse(object))
	}
	return f
}
