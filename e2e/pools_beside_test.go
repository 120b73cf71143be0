package e2e

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

const poolsOverridden = `[{pools: [north], items: [{replicas: 3}], patches: [{operation: add, path: /spec/template/spec/containers/0/args/-, value: "{{nodepool}}"}]}]`

func poolsRendered(replicas int, revision, image, args string) string {
	return fmt.Sprintf(`{metadata: {labels: {apps.openyurt.io/controller-revision-hash: %[2]s}}, spec: {replicas: %[1]d, template: {
	  metadata: {labels: {apps.openyurt.io/controller-revision-hash: %[2]s}},
	  spec: {nodeSelector: {apps.openyurt.io/nodepool: north}, containers: [{image: %[3]q, args: %[4]s}]}}}}`, replicas, revision, image, args)
}

// TestPoolsBesideOpenYurt stands in for OpenYurt's controller, by writing workloads as it does.
func TestPoolsBesideOpenYurt(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{
		NoControllers: true,
		Deploy:        append(cluster.Features(), "10-pools-crds.yaml", "beside-openyurt/*.yaml"),
	})
	c.Create(poolsNodePool("north", "two"))
	c.Create(poolsNodePool("south", "two"))
	t.Run("rights", func(t *testing.T) { poolsRights(t, c.For(t).NewNamespace(), true) })
	t.Run("a YurtAppDaemon's Deployment", func(t *testing.T) {
		poolsBeside(t, c.For(t).NewNamespace(), "deployment", poolsDaemon("deployment", "two"),
			`{spec: {workloadTemplate: `+poolsTemplate("deployment", "till:2")+`}}`)
	})
	poolsEnsureGraft(c)
	t.Run("a YurtAppSet's StatefulSet", func(t *testing.T) {
		poolsBeside(t, c.For(t).NewNamespace(), "statefulset", poolsAppSet("statefulset", "two"), poolsNewImage("statefulset", "till:2"))
	})
	for _, request := range c.Requests() {
		if request.Code == 403 || request.Resource == "nodes" {
			t.Errorf("Graft asked for what is OpenYurt's: %+v", request)
		}
	}
}

func poolsBeside(t *testing.T, c *cluster.Cluster, kind, subject, newTemplate string) {
	owner := c.Create(subject)
	holds := func(obj api.Object, want string) {
		t.Helper()
		if err := cluster.Match(obj, want); err != nil {
			t.Fatal(err)
		}
	}
	first := c.Create(poolsStamp(kind, "north", owner, "r1", "till:1"))
	ref := kind + "/" + first.Name()
	holds(first, `{metadata: {annotations: {$exactly: {apps.openyurt.io/ref-nodepool: north}}}}`)
	restamp := func(revision, image string) (stored api.Object) {
		stamp, _ := api.Parse(poolsStamp(kind, "north", owner, revision, image))
		c.Eventually(func() error {
			live := c.Get(ref)
			live["spec"], live.Map("metadata")["labels"] = stamp["spec"], stamp.Get("metadata.labels")
			reply, err := c.API.Update(live)
			stored = reply.Object
			return err
		})
		return stored
	}

	c.Create(poolsOverrider(owner.Str("kind"), poolsOverridden))
	c.Expect(ref, poolsRendered(3, "r1", "till:1", "[north]"))
	holds(c.Admit(poolsStamp(kind, "north", owner, "r1", "till:1")), poolsRendered(3, "r1", "till:1", "[north]"))
	holds(c.Admit(poolsStamp(kind, "south", owner, "r1", "till:1")), `{spec: {replicas: 1, template: {spec: {containers: [{args: null}]}}}}`)
	holds(c.Patch(ref, `{metadata: {labels: {team: retail}}}`), poolsRendered(3, "r1", "till:1", "[north]"))

	c.Patch(ref+"/scale", `{spec: {replicas: 5}}`)
	c.ExpectRest(time.Second)
	c.Patch(owner.Str("kind")+"/till", newTemplate)
	c.Stays(time.Second, func() error { return cluster.Match(c.Get(ref), poolsRunning("till:1")) })
	holds(restamp("r2", "till:2"), poolsRendered(5, "r2", "till:2", "[north]"))

	poolsStopGraft(c)
	holds(restamp("r2", "till:2"), poolsRendered(1, "r2", "till:2", "null"))
	c.StartGraft()
	c.Expect(ref, poolsRendered(3, "r2", "till:2", "[north]"))

	c.Patch("yurtappoverrider/local", `{entries: [{pools: [north], patches: [{operation: add, path: /spec/template/spec/containers/0/args, value: [new]},
	  {operation: remove, path: /metadata/labels/app}]}]}`)
	c.Expect(ref, poolsRendered(1, "r2", "till:2", "[new]"))
	unfit := strings.NewReplacer("till:2", "till:3", "Template: {metadata: {labels: {app: till}}", "Template: {metadata: null")
	if owner.Str("kind") == "YurtAppSet" { // a YurtAppDaemon's workloads get that label from its selector
		c.Patch("yurtappset/till", unfit.Replace(newTemplate))
		holds(restamp("r3", "till:3"), poolsRunning("till:2"))
		c.Expect("event?fieldSelector=reason=RenderFailed", `{type: Warning}`)
		c.Patch("yurtappset/till", newTemplate)
		restamp("r2", "till:2")
	}

	if kind == "deployment" { // the API server does not check a StatefulSet's mounts
		c.Patch("yurtappoverrider/local", `{entries: [{pools: [north], patches: [
		  {operation: add, path: /spec/template/spec/containers/0/volumeMounts/-, value: {name: missing, mountPath: /m}}]}]}`)
		c.Expect("event?fieldSelector=reason=WriteFailed", `{type: Warning}`)
		holds(c.Patch(ref, `{metadata: {labels: {team: stores}}}`), poolsRendered(1, "r2", "till:2", "[new]"))
	}

	c.Delete("yurtappoverrider/local")
	c.Expect(ref, poolsRendered(1, "r2", "till:2", "null"))
	c.ExpectRest(time.Second)
	c.ExpectCount(kind, 1, `{metadata: {annotations: {graft.dev/pool-render: null}}}`)
	holds(c.Get(owner.Str("kind")+"/till"), `{status: null}`)
}

func TestPoolsShipOneOverriderCRD(t *testing.T) {
	t.Parallel()
	alone := cluster.ReadObjects(t, cluster.Path(t, "deploy/beside-openyurt/overrider-crd/10-overrider-crd.yaml"))[0]
	all := cluster.ReadObjects(t, cluster.Path(t, "deploy/10-pools-crds.yaml"))
	if !slices.ContainsFunc(all, func(crd api.Object) bool { return reflect.DeepEqual(crd, alone) }) {
		t.Error("the two copies of the YurtAppOverrider CRD differ")
	}
}
