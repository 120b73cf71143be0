package pool

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path"
	"sync"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/merge"
	"github.com/graft/graft/internal/pool/render"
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

// edited returns an object with a merge patch applied.
func edited(object, patch string) string {
	return string(jsondoc.MergePatch(parse(object), parse(patch)))
}

// northTarget takes an app, and an overrider or "".
func northTarget(app, overrider string) merge.Target {
	target := merge.Target{App: api.DecodeApp(api.KindAppSet, parse(app)), Pool: render.PoolOf(api.DecodeNodePool(parse(northPool)))}
	if overrider != "" {
		target.Overrider = api.DecodeOverrider(parse(overrider))
	}
	return target
}

// rendered is the workload that Graft creates for till in the pool north.
func rendered(t *testing.T, overrider string) string {
	t.Helper()
	workload, failure := merge.New(northTarget(till, overrider))
	if failure != nil {
		t.Fatal(failure)
	}
	return string(workload)
}

type answer struct {
	code int
	body string
}

var poolGone = answer{http.StatusNotFound, `{kind: Status, reason: NotFound, code: 404, details: {name: north}}`}

// A fakeServer stands in for an API server that disagrees with the cache. Its
// keys are a method and the last step of a path, as in "GET north".
type fakeServer struct {
	t      *testing.T
	client *kube.Client
	counts map[string]int    // by method
	bodies map[string][]byte // the last request's
}

// newFakeServer answers any request that it has no answer for with an empty object.
func newFakeServer(t *testing.T, answers map[string]answer) *fakeServer {
	s := &fakeServer{t: t, counts: map[string]int{}, bodies: map[string][]byte{}}
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		key := r.Method + " " + path.Base(r.URL.Path)
		s.counts[r.Method]++
		s.bodies[key], _ = io.ReadAll(r.Body)
		reply := cmp.Or(answers[key], answer{http.StatusOK, `{metadata: {resourceVersion: "1"}}`})
		w.WriteHeader(reply.code)
		_, _ = w.Write(parse(reply.body).Raw())
	}))
	t.Cleanup(server.Close)
	s.client = kube.NewClient(server.URL, func(func(*http.Transport)) *http.Client { return server.Client() })
	return s
}

// sync runs the controller once for the app till, with these objects in its cache.
func (s *fakeServer) sync(cached ...string) {
	c := holding(s.t, s.client, cached...).newController()
	for {
		app, _ := c.apps[api.KindAppSet].Get(kube.Key{Namespace: "shop", Name: "till"})
		err := c.newSync(app, nil).run(s.t.Context())
		if !errors.Is(err, errOutOfTime) {
			s.t.Logf("the sync ended with %v", err)
			return
		}
	}
}
