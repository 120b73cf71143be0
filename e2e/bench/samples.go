package main

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

// variables say which copy of a template an object is.
type variables struct {
	set, owner, pod, node int
	generation            int // of the DaemonSet's template that a pod was made from
}

const (
	namespaces = 500
	// Each DaemonSet runs on one group of the nodes.
	nodeGroups = 10
)

var longAgo = time.Now().Add(-7 * 24 * time.Hour).UTC()

// value returns a variable. What differs between real objects must differ
// between these too, or Graft could share memory that it cannot in a real cluster.
func (v variables) value(name string) string {
	switch name {
	case "set":
		return fmt.Sprintf("%04d", v.set)
	case "app":
		return appOf(v.set)
	case "owner":
		return fmt.Sprintf("%06d", v.owner)
	case "namespace":
		return fmt.Sprint("team-", v.owner%namespaces)
	case "pod":
		return fmt.Sprintf("%d%06d", v.generation, v.pod)
	case "node":
		return fmt.Sprintf("%04d", v.node)
	case "nodeGroup":
		return strconv.Itoa(v.node % nodeGroups)
	case "generation":
		return strconv.Itoa(v.generation)
	case "time":
		return longAgo.Add(time.Duration(v.pod+v.set) * time.Second).Format(time.RFC3339)
	case "seconds":
		return strconv.Itoa(int(longAgo.Unix()) + v.pod + v.set)
	}
	return "$" + name // as in "$patch"
}

// samples are templates of what a real API server stored while Graft injected a
// pod and then upgraded it in place. Each pair is before and after that upgrade.
type samples struct {
	namespace, node           *template
	sets, revisions           [2]*template
	pods, daemonPods          [2]*template
	plainPod                  *template
	daemonSet, daemonRevision *template
	newImageID                string
}

const (
	sampleSet = "/apis/apps.kruise.io/v1beta1/sidecarsets/log-agent-0000"
	// The UID of the samples' DaemonSet, and of their ReplicaSet.
	ownerUID = "f50694ea-8f18-403b-a3b4-8fb62d${owner}"
)

// startWithSamples starts the part's cluster, and takes the samples from it.
func (b *bench) startWithSamples() *samples {
	b.startCluster()
	b.SetNode(cluster.Node{Name: "node-0000", Labels: map[string]string{
		"kubernetes.io/arch": "amd64", "node.kubernetes.io/instance-type": "m7i.2xlarge",
		"topology.kubernetes.io/region": "eu-west-1", "topology.kubernetes.io/zone": "eu-west-1a",
	}})
	b.createSet()
	runPod := func(app string) string {
		pod := b.podIn(b.reviewOf(app))
		pod.Map("spec")["nodeName"] = "node-0000"
		ref := "/api/v1/namespaces/shop/pods/" + b.Create(pod).Name()
		b.Expect(ref, `{status: {phase: Running}}`)
		return ref
	}
	oldSet, plainPod, pod := b.Get(sampleSet), b.Get(runPod("wishlist")), runPod("checkout")
	oldPod := b.Get(pod)
	b.Patch(sampleSet, `[{op: replace, path: /spec/containers/0/image, value: "registry.example.com/observability/log-agent:3.3.0"}]`)
	b.Expect(sampleSet, `{status: {observedGeneration: 2, updatedReadyPods: 1}}`)
	b.ExpectRest(time.Second)
	newSet, newPod := b.Get(sampleSet), b.Get(pod)

	// Graft takes the hashes from the annotations, so any that differ will do.
	names := []string{"log-agent-0000", "log-agent-${set}", "checkout", "${app}", "node-0000", "node-${node}", "57db9c7cc8", "57db${owner}"}
	for _, unique := range []string{
		oldSet.UID(), oldSet.Str("metadata.annotations", "kruise.io/sidecarset-hash"),
		newSet.Str("metadata.annotations", "kruise.io/sidecarset-hash"), newSet.Str("metadata.annotations", "kruise.io/sidecarset-hash-without-image"),
	} {
		names = append(names, unique, unique[:len(unique)-4]+"${set}")
	}
	generalize := func(obj api.Object, patches ...string) *template {
		return b.generalize(strings.NewReplacer(names...).Replace(obj.String()), patches...)
	}

	s := &samples{
		namespace:  generalize(b.Get("namespace/shop"), `{metadata: {name: "${namespace}", labels: {kubernetes.io/metadata.name: "${namespace}"}}}`),
		node:       generalize(b.Get("node/node-0000"), `{metadata: {uid: "0c1f7a52-6d3e-4b8a-9f21-5e7d3c9a${node}", labels: {group: "g${nodeGroup}"}}}`),
		plainPod:   generalize(plainPod, ofReplicaSet),
		newImageID: newPod.Named("status.containerStatuses", "log-agent-0000").Str("imageID"),
	}
	for i, set := range []api.Object{oldSet, newSet} {
		revision := b.In(cluster.SystemNamespace).Get("controllerrevision/" + set.Str("status.latestRevision"))
		s.sets[i], s.revisions[i] = generalize(set), generalize(revision, `{metadata: {uid: "`+revision.UID()[:32]+`${set}"}}`)
	}
	for i, pod := range []api.Object{oldPod, newPod} {
		s.pods[i], s.daemonPods[i] = generalize(pod, ofReplicaSet), generalize(pod, ofReplicaSet, ofDaemonSet)
	}
	podSpec := b.podIn(b.review("typical")).Map("spec")
	podSpec["nodeSelector"] = api.Object{"group": "g${nodeGroup}"}
	s.daemonSet = generalize(api.Object{"spec": api.Object{"template": api.Object{"spec": podSpec}}}, daemonSet)
	s.daemonRevision = generalize(api.Object{"data": api.Object{"spec": api.Object{"template": s.daemonSet.parsed.Map("spec.template")}}}, daemonRevision)
	return s
}

// These merge patches make the samples of pods, and of DaemonSets that are at their second generation.
const (
	ofReplicaSet = `{metadata: {namespace: "${namespace}", name: "${app}-57db${owner}-${pod}", uid: "7be0c4d1-52aa-4e0f-8c3b-91d6e${pod}",
  labels: {app.kubernetes.io/instance: "${app}-${owner}"},
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: "${app}-57db${owner}", uid: "` + ownerUID + `", controller: true}]}}`
	daemonSetOwner = `ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: "agent-${owner}", uid: "` + ownerUID + `", controller: true}]`
	ofDaemonSet    = `{metadata: {name: "agent-${owner}-${pod}", ` + daemonSetOwner + `,
  labels: {pod-template-hash: null, controller-revision-hash: "6c9${generation}${owner}", pod-template-generation: "${generation}"}}}`
	daemonSet = `{apiVersion: apps/v1, kind: DaemonSet,
  metadata: {namespace: "${namespace}", name: "agent-${owner}", uid: "` + ownerUID + `", generation: 2, annotations: {
    deprecated.daemonset.template.generation: "2", apps.openyurt.io/update-strategy: AdvancedRollingUpdate, apps.openyurt.io/max-unavailable: "2"}},
  spec: {updateStrategy: {type: OnDelete}, selector: {matchLabels: {app.kubernetes.io/name: "${app}"}},
    template: {metadata: {labels: {app.kubernetes.io/name: "${app}"}}}}}`
	daemonRevision = `{apiVersion: apps/v1, kind: ControllerRevision, revision: 2,
  metadata: {namespace: "${namespace}", name: "agent-${owner}-6c92${owner}", labels: {controller-revision-hash: "6c92${owner}"}, ` + daemonSetOwner + `}}`
)

var (
	timestamps   = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)
	unixSeconds  = regexp.MustCompile(`(\\":)\d{10}\b`) // in the JSON of an annotation
	containerIDs = regexp.MustCompile(`simulated://\d+-\w+`)
)

// generalize returns the template of an object, after some merge patches. Each copy gets its own times and containers.
func (b *bench) generalize(text string, patches ...string) *template {
	text = timestamps.ReplaceAllLiteralString(text, "${time}")
	text = unixSeconds.ReplaceAllString(text, "$1$${seconds}")
	merged := []byte(containerIDs.ReplaceAllStringFunc(text, func(id string) string {
		id = containerID(id)
		return id[:len(id)-7] + "${pod}"
	}))
	for _, patch := range patches {
		encoded, err := api.Encode(patch)
		b.must(err)
		merged, err = jsonpatch.MergePatch(merged, encoded)
		b.must(err)
	}
	obj, err := api.Parse(merged)
	b.must(err)
	return newTemplate(obj)
}

// containerID returns an ID of the form that containerd gives.
func containerID(seed string) string {
	return fmt.Sprintf("containerd://%x", sha256.Sum256([]byte(seed)))
}

// A size is how many objects a synthetic cluster has.
type size struct {
	sets, nodes, daemonSets, injectedPods, plainPods int
	// midRollout gives each set and DaemonSet a new version, which half its pods have.
	midRollout bool
}

// addSurroundings adds all of a cluster but its sets and pods.
func (p *proxy) addSurroundings(n size) {
	s := p.samples
	for i := range namespaces {
		p.add("namespaces", s.namespace, variables{owner: i})
	}
	for i := range n.sets {
		p.add("controllerrevisions", s.revisions[0], variables{set: i})
		if n.midRollout {
			p.add("controllerrevisions", s.revisions[1], variables{set: i})
		}
	}
	for i := range n.daemonSets {
		p.add("controllerrevisions", s.daemonRevision, variables{set: i, owner: i, node: i})
		p.add("daemonsets", s.daemonSet, variables{set: i, owner: i, node: i})
	}
	for i := range n.nodes {
		p.add("nodes", s.node, variables{node: i})
	}
}

func (p *proxy) addSets(n size) {
	set := p.samples.sets[0]
	if n.midRollout {
		set = p.samples.sets[1]
	}
	for i := range n.sets {
		p.add("sidecarsets", set, variables{set: i})
	}
}

func (n size) daemonPods() int { return n.daemonSets * (n.nodes / nodeGroups) }

// addPods adds the DaemonSets' pods, and then those of ReplicaSets of ten.
func (p *proxy) addPods(n size) {
	s := p.samples
	for i := range n.injectedPods + n.plainPods {
		v, pods := variables{pod: i, owner: n.daemonSets + i/10, node: i % max(n.nodes, 1)}, s.pods
		if i < n.daemonPods() {
			perDaemonSet := n.nodes / nodeGroups
			v.owner, v.generation, pods = i/perDaemonSet, 1+i/2%2, s.daemonPods
			v.node = i%perDaemonSet*nodeGroups + v.owner%nodeGroups
		}
		v.set = v.owner % n.sets
		switch {
		case i >= n.injectedPods:
			p.add("pods", s.plainPod, v)
		case n.midRollout:
			p.add("pods", pods[i%2], v)
		default:
			p.add("pods", pods[0], v)
		}
	}
}
