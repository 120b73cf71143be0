package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/graft/graft/e2e/internal/cluster"
)

const (
	sidecarSetCRD = "customresourcedefinition/sidecarsets.apps.kruise.io"
	podStateCRD   = "customresourcedefinition/persistentpodstates.apps.kruise.io"
	nodePoolCRD   = "customresourcedefinition/nodepools.apps.openyurt.io"
	appSetCRD     = "customresourcedefinition/yurtappsets.apps.openyurt.io"
	appDaemonCRD  = "customresourcedefinition/yurtappdaemons.apps.openyurt.io"
	overriderCRD  = "customresourcedefinition/yurtappoverriders.apps.openyurt.io"
)

// TestSwitching switches there and back on a cluster that all three upstreams have used.
func TestSwitching(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Deploy: cluster.Nothing, NoControllers: true, NoGraft: true})
	c.Create(upstreamCRD("apps.kruise.io", "SidecarSet", "Cluster", "v1beta1", "v1alpha1"))
	c.Create(upstreamCRD("apps.kruise.io", "PersistentPodState", "Namespaced", "v1beta1", "v1alpha1"))
	c.Create(upstreamCRD("apps.openyurt.io", "NodePool", "Cluster", "v1beta1", "v1alpha1"))
	c.Create(upstreamCRD("apps.openyurt.io", "YurtAppSet", "Namespaced", "v1beta1", "v1alpha1"))
	c.Create(upstreamCRD("apps.openyurt.io", "YurtAppDaemon", "Namespaced", "v1alpha1"))
	c.Create(upstreamCRD("apps.openyurt.io", "YurtAppOverrider", "Namespaced", "v1alpha1"))
	c.Create(upstreamCRD("jaegertracing.io", "Jaeger", "Namespaced", "v1"))
	c.Create(upstreamCRD("apps.kruise.io", "CloneSet", "Namespaced", "v1alpha1"))
	c.Create(upstreamCRD("apps.kruise.io", "NodeImage", "Cluster", "v1alpha1"))
	c.Create(upstreamCRD("raven.openyurt.io", "Gateway", "Cluster", "v1beta1"))
	c.AwaitCRDs()
	c.Create(`{apiVersion: apps.kruise.io/v1alpha1, kind: NodeImage, metadata: {name: bookkeeping}}`)
	for _, file := range []string{"takeover/kruise", "takeover/openyurt", "takeover/jaeger-operator", "switching/managers"} {
		c.Replay("testdata/" + file + ".yaml")
	}
	for _, crd := range []string{sidecarSetCRD, podStateCRD, nodePoolCRD, appSetCRD} {
		c.Patch(crd, goneConversion)
	}
	c.StartControllers()

	r := newSwitchingRig(t, c)
	c.Kubectl("create", "serviceaccount", "operator")
	c.Kubectl("create", "clusterrolebinding", "operator", "--clusterrole=cluster-admin", "--serviceaccount=default:operator")
	r.expectRefusal("apply deploy/0*.yaml first", "from", "kruise", "--yes")
	r.follow("First", 1)
	c.Graft = c.StartGraft()
	c.In(cluster.SystemNamespace).Expect("lease/graft", `{spec: {holderIdentity: {$not: null}}}`)
	r.step("OpenKruise", switchFromKruise)
	r.step("OpenKruise before v1beta1", switchFromOlderKruise)
	tally := c.Tally()
	r.step("beside OpenYurt", switchBesideYurt)
	r.step("OpenYurt", switchFromYurt)
	r.step("jaeger-operator", switchFromJaeger)
	r.expectNoWrites(tally, "pods")
	for block := range r.unused {
		t.Errorf("the page has commands that were not run:\n%s", block)
	}
}

var kruiseHooks = []upstreamHook{{"pod.kb.io", "", "pods"}, {"sidecarset.kb.io", "apps.kruise.io", "sidecarsets"}}

func switchFromKruise(r switchingRig) {
	const (
		set, pinned = "sidecarset/test-sidecarset", "test-sidecarset-68f888d67f"
		revisions   = "controllerrevision?labelSelector=kruise.io/sidecarset-name"
		newPod      = `{apiVersion: v1, kind: Pod, metadata: {name: new, labels: {app: sleep}}, spec: {containers: [{name: app, image: "app:1"}]}}`
	)
	before, tally, sleep := r.settled(), r.Tally(), r.In("case-4e7250")
	upstream := r.specs(append(r.addWebhooks("kruise", "Fail", kruiseHooks...), sidecarSetCRD, podStateCRD, "namespace/kruise-system")...)
	history := r.In("kruise-system").List(revisions)

	r.Create(`{apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, metadata: {name: web}}`)
	r.expectRefusal("clonesets.apps.kruise.io (default/web)", "from", "kruise", "--yes")
	r.Delete("cloneset/web")
	r.expectRefusal("cluster-admin", "from", "kruise", "--yes", "--as", "system:serviceaccount:graft-system:graft")
	r.expectRefusal("nothing was changed", "from", "kruise") // with no input
	r.plan("switch-from-kruise", "from", "kruise")

	neverBare := func() {
		if born, err := sleep.API.Admit(newPod); err == nil && len(born.Object.Items("spec.containers")) < 2 {
			r.t.Errorf("in mid-switch, a pod started without its sidecar")
		}
	}
	r.switchKilled(neverBare, "from", "kruise")
	r.expectNoWarning("OpenKruise")
	r.follow("From OpenKruise", 2)
	r.ExpectGone("namespace/kruise-system")
	r.ExpectCount("secret?labelSelector=owner=helm", 1, `{metadata: {labels: {name: shop}}}`)

	r.expectUntouched(before)
	r.expectNoWrites(tally, "pods", "controllerrevisions")
	r.In(cluster.SystemNamespace).ExpectCount("controllerrevision", len(history), `{}`)
	r.In("case-60c2a1").Expect("persistentpodstate/db-state", `{status: {podStates: {db-0: {nodeName: a-60c2a1}}}}`)
	if _, err := r.API.At("apps.kruise.io/v1alpha1").Get(set); err != nil {
		r.t.Errorf("the other version cannot be read: %v", err)
	}
	r.AwaitWebhookConfigurations()
	if born := sleep.Admit(newPod); !strings.Contains(born.Str("metadata.annotations", "kruise.io/sidecarset-hash"), pinned) {
		r.t.Errorf("a new pod does not get the pinned revision: %s", born)
	}

	// Drop the canary's variable and roll a new image out. Only kruise-configuration allows the annotation.
	r.Patch(set, `[{op: remove, path: /spec/containers/0/env}, {op: remove, path: /spec/updateStrategy/selector},
  {op: add, path: /spec/patchPodMetadata, value: [{annotations: {example.com/team: a}}]},
  {op: replace, path: /spec/containers/0/image, value: "curlimages/curl:8.10.0"}]`)
	for _, pod := range sleep.ExpectCount("pod?labelSelector=name=sleep", 2, `{status: {containerStatuses: [
  {name: sidecar, image: "curlimages/curl:8.10.0", restartCount: 1}, {name: sleep, restartCount: 0}]}}`) {
		if !strings.HasPrefix(before[pod.Namespace()+"/"+pod.Name()], pod.UID()) {
			r.t.Errorf("%s was replaced, not upgraded in place", pod.Name())
		}
	}
	r.Expect(set, `{status: {updatedReadyPods: 3}}`)

	before = r.settled()
	r.plan("switch-back-kruise", "back", "kruise")
	r.switchKilled(neverBare, "back", "kruise")
	r.expectRestored(upstream)
	r.expectUntouched(before)
	kruise := r.In("kruise-system")
	kruise.Get("configmap/kruise-configuration")
	kruise.ExpectCount(revisions, len(history)+1, fmt.Sprintf(`{metadata: {ownerReferences: [{uid: %q}]}}`, r.Get(set).UID()))
	kruise.Get("controllerrevision/" + r.Get(set).Str("status.latestRevision"))
	for _, old := range history {
		now := kruise.Get("controllerrevision/" + old.Name())
		if now.Map("data").String() != old.Map("data").String() || now.Int("revision") != old.Int("revision") {
			r.t.Errorf("revision %s came back changed: %s", old.Name(), now)
		}
	}
}

// switchFromOlderKruise starts from CRDs that lack the version which Graft stores.
func switchFromOlderKruise(r switchingRig) {
	for _, crd := range []string{sidecarSetCRD, podStateCRD} {
		r.Delete(crd)
		r.ExpectGone(crd)
	}
	r.Create(upstreamCRD("apps.kruise.io", "SidecarSet", "Cluster", "v1alpha1"))
	r.Create(upstreamCRD("apps.kruise.io", "PersistentPodState", "Namespaced", "v1alpha1"))
	// Its user relies on the gate that allows every annotation, and so has no allow-list.
	for _, namespace := range []string{"kruise-system", cluster.SystemNamespace} {
		r.In(namespace).Delete("configmap/kruise-configuration")
	}
	const (
		set      = "/apis/apps.kruise.io/v1alpha1/sidecarsets/old"
		manifest = `{apiVersion: apps.kruise.io/v1alpha1, kind: SidecarSet, metadata: {name: old}, spec: {namespace: default,
  selector: {matchLabels: {app: old}}, containers: [{name: side, image: "side:%d"}], patchPodMetadata: [{annotations: {team: a}}]}}`
	)
	apply := func(version int) {
		r.Eventually(func() error {
			_, _, err := r.TryKubectl("---\n"+fmt.Sprintf(manifest, version), "apply", "-f", "-", "--cache-dir", r.t.TempDir())
			return err
		})
	}
	apply(1)
	r.Create(cluster.ReadObjects(r.t, "testdata/switching/managers.yaml")[1])
	r.In("kruise-system").Patch("deployment/kruise-controller-manager", `{spec: {replicas: 2}}`)
	webhooks := r.addWebhooks("kruise", "Fail", kruiseHooks...)
	upstream := r.specs(append(webhooks, sidecarSetCRD, podStateCRD)...)

	if _, warnings, _ := r.TryGraft("switch", "from", "kruise", "--dry-run"); !strings.Contains(warnings, "the allow-list gets a rule for team") {
		r.t.Errorf("the plan does not mention the allow-list: %s", warnings)
	}
	r.switchAtOnce("from", "kruise")
	r.Expect(sidecarSetCRD, `{status: {storedVersions: [v1alpha1, v1beta1]}}`)
	r.AwaitWebhookConfigurations()
	apply(2)
	r.Expect(set, `{spec: {namespaceSelector: {$not: null}}, status: {observedGeneration: {$not: 1}}}`)

	r.switchKilled(nil, "back", "kruise")
	r.expectRestored(upstream)
	r.Expect(set, `{spec: {namespace: default, namespaceSelector: null, containers: [{image: "side:2"}]}, status: {latestRevision: {$regex: old-}}}`)
	r.In("kruise-system").Expect("deployment/kruise-controller-manager", `{spec: {replicas: 2}}`)
	r.In("kruise-system").Expect("configmap/kruise-configuration", `{data: {SidecarSet_PatchPodMetadata_WhiteList: {$json: {rules: []}}}}`)
	// As if OpenKruise ran again: kubectl apply must still work.
	for _, ref := range webhooks {
		r.Delete(ref)
	}
	apply(3)
	if said := r.switchAtOnce("back", "kruise"); !strings.HasPrefix(said, "Nothing to do") {
		r.t.Errorf("going back twice says: %s", said)
	}
}

var yurtHooks = []upstreamHook{
	{"nodepool.openyurt.io", "apps.openyurt.io", "nodepools"},
	{"overrider.openyurt.io", "apps.openyurt.io", "yurtappoverriders"},
	{"deployment.openyurt.io", "apps", "deployments"},
}

func switchBesideYurt(r switchingRig) {
	before, manager := r.settled(), r.In("kube-system")
	// OpenYurt is alive here, so its webhooks let everything through.
	webhooks := r.addWebhooks("yurt-manager", "Ignore", yurtHooks...)
	crds := r.specs(nodePoolCRD, appSetCRD, appDaemonCRD, overriderCRD)

	r.follow("Beside OpenYurt", 1)
	r.expectWarning("OpenYurt", "deployment.openyurt.io")
	r.follow("Beside OpenYurt", 2)
	manager.ExpectCount("pod?labelSelector=app=yurt-manager", 1, `{spec: {containers: [{args: {$has: ["--controllers=*,-yurtappoverrider"]}}]}}`)
	for _, ref := range webhooks {
		r.Patch(ref, `[{op: remove, path: /webhooks/2}, {op: remove, path: /webhooks/1}]`) // as yurt-manager then does
	}
	r.expectNoWarning("OpenYurt")
	r.expectUntouched(before)

	shop := r.In("case-3580ec")
	shop.Patch("yurtappoverrider/local", `[{op: replace, path: /entries/0/items/0/image/imageClaim, value: "till:3"}]`)
	shop.Expect("deployment/till-north-3580ec-6b7k7", `{spec: {template: {spec: {containers: [{image: "till:3"}]}}}}`)

	before = r.settled()
	r.follow("Back to OpenYurt alone", 1)
	manager.Expect("deployment/yurt-manager", `{spec: {template: {spec: {containers: [{args: ["--controllers=*"]}]}}}}`)
	r.expectRestored(crds)
	r.expectUntouched(before)
}

func switchFromYurt(r switchingRig) {
	// OpenYurt ignores an overrider of a YurtAppSet, so this is a departure that rolls.
	const west = "till-west-d03a31-5q4fx"
	r.SetNode(cluster.Node{Name: "west", Labels: map[string]string{"apps.openyurt.io/nodepool": "west-d03a31"}})
	chain := r.In("case-d03a31")
	chain.Create(`{apiVersion: apps.openyurt.io/v1alpha1, kind: YurtAppOverrider, metadata: {name: ignored},
  subject: {apiVersion: apps.openyurt.io/v1beta1, kind: YurtAppSet, name: till},
  entries: [{pools: [west-d03a31], items: [{image: {containerName: app, imageClaim: "till:west"}}]}]}`)
	before := r.settled()
	upstream := r.specs(append(r.addWebhooks("yurt-manager", "Fail", yurtHooks...), nodePoolCRD, appSetCRD, appDaemonCRD, overriderCRD)...)

	r.Create(`{apiVersion: raven.openyurt.io/v1beta1, kind: Gateway, metadata: {name: edge}}`)
	r.expectRefusal("gateways.raven.openyurt.io (edge)", "from", "openyurt", "--yes")
	r.Delete("gateway/edge")
	r.plan("switch-from-openyurt", "from", "openyurt")
	r.switchKilled(nil, "from", "openyurt")
	const inPools = "deployment?labelSelector=apps.openyurt.io/pool-name"
	r.In("").ExpectCount(inPools, 5, `{metadata: {annotations: {graft.dev/pool-render: {$not: null}}}}`)
	chain.Expect("deployment/"+west, `{spec: {template: {spec: {containers: [{image: "till:west"}]}}}}`)
	r.expectNoWarning("OpenYurt")
	r.follow("From OpenYurt", 2)
	r.expectUntouched(before, "case-d03a31/"+west)

	before = r.settled()
	r.plan("switch-back-openyurt", "back", "openyurt")
	r.switchKilled(nil, "back", "openyurt")
	r.expectRestored(upstream)
	r.expectUntouched(before)
	// OpenYurt finds its workloads and history by these.
	r.In("").ExpectCount(inPools, 5, `{metadata: {ownerReferences: [{controller: true}], annotations: {graft.dev/pool-render: null},
  labels: {apps.openyurt.io/controller-revision-hash: {$regex: till-}}}}`)
	chain.ExpectCount("deployment?labelSelector=apps.openyurt.io/ref-yurtappset=till", 3, `{}`)
	chain.Get("controllerrevision/till-58bfdd78b8")
}

func switchFromJaeger(r switchingRig) {
	// The operator misses a Deployment with no annotations, so this is a departure that rolls.
	traced := r.In("case-bb9df4")
	traced.Create(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: missed}, spec: {selector: {matchLabels: {app: missed}},
  template: {metadata: {labels: {app: missed}}, spec: {containers: [{name: app, image: "app:1"}]}}}}`)
	before := r.settled()
	const injector = "deployment.sidecar-injector.jaegertracing.io"
	webhooks := r.addWebhooks("jaeger-operator", "Ignore", upstreamHook{injector, "apps", "deployments"}, upstreamHook{"jaeger.kb.io", "jaegertracing.io", "jaegers"})
	upstream := r.specs(append(webhooks, "customresourcedefinition/jaegers.jaegertracing.io")...)

	backup := r.WriteFile("backup.json", []byte(r.Kubectl(append([]string{"get", "-o", "json"}, webhooks...)...)))
	r.plan("switch-from-jaeger-operator", "from", "jaeger-operator")
	if said := r.switchAtOnce("from", "jaeger-operator", "--dry-run", "--agent-image=agent:9"); strings.Count(said, "gets a new pod template") != 4 {
		r.t.Errorf("with another default image, the plan must name all four Deployments:\n%s", said)
	}
	r.switchKilled(nil, "from", "jaeger-operator", "--agent-image=jaegertracing/jaeger-agent:1.62.0")
	r.In(cluster.SystemNamespace).Expect("configmap/graft-feature-tracing", `{data: {agentImage: {$regex: "1.62.0"}}}`)
	r.Expect(webhooks[0], `{webhooks: [{name: jaeger.kb.io}]}`)
	const injected = "deployment?labelSelector=sidecar.jaegertracing.io/injected=main"
	r.In("").ExpectCount(injected, 4, `{metadata: {annotations: {graft.dev/tracing: {$not: null}}}}`)
	r.expectNoWarning("jaeger-operator")
	r.follow("From jaeger-operator", 2)
	r.expectUntouched(before, "case-bb9df4/missed")

	// An upgrade of the operator brings its webhook back.
	r.Create(upstreamConfiguration("Mutating", "jaeger-operator", "Ignore", upstreamHook{injector, "apps", "deployments"}))
	r.expectWarning("jaeger-operator", injector)

	r.switchAtOnce("from", "jaeger-operator")
	r.expectNoWarning("jaeger-operator")

	traced.Create(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, annotations: {sidecar.jaegertracing.io/inject: "true"}},
  spec: {replicas: 0, selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, image: "app:1"}]}}}}`)
	traced.Expect("statefulset/db", `{metadata: {annotations: {graft.dev/tracing: {$not: null}}}}`)
	r.expectRefusal("StatefulSets case-bb9df4/db", "back", "jaeger-operator", "--yes")
	traced.Delete("statefulset/db")

	before = r.settled()
	r.plan("switch-back-jaeger-operator", "back", "jaeger-operator")
	r.switchKilled(nil, "back", "jaeger-operator")
	r.expectRestored(upstream)
	r.expectUntouched(before)
	r.In("").ExpectCount(injected, 4, `{metadata: {annotations: {graft.dev/tracing: null}},
  spec: {template: {spec: {containers: {$has: [{name: jaeger-agent}]}}}}}`)
	r.In("observability").Expect("deployment/jaeger-operator", `{spec: {replicas: 1}}`)

	// A switch that was made by hand left no record, so the way back starts from files.
	r.switchAtOnce("from", "jaeger-operator")
	r.In(cluster.SystemNamespace).Delete("configmap/graft-switch-jaeger-operator")
	r.expectRefusal("pass -f", "back", "jaeger-operator", "--yes")
	r.switchAtOnce("back", "jaeger-operator", "-f", backup)
	r.expectRestored(upstream)
}
