package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

const rolloutNode = "rollout-node"

// A rolloutRig is one set and its pods, in a namespace that shares the set's name.
type rolloutRig struct {
	*cluster.Cluster
	set string
}

func newRolloutRig(t testing.TB, c *cluster.Cluster, pods, maxUnavailable int) rolloutRig {
	c = c.For(t).NewNamespace()
	r := rolloutRig{c, "sidecarset/" + c.Namespace()}
	c.Create(fmt.Sprintf(`{apiVersion: apps.kruise.io/v1beta1, kind: SidecarSet, metadata: {name: %[1]s}, spec: {
selector: {matchLabels: {rig: %[1]s}}, containers: [{name: proxy, image: "proxy:1"}], updateStrategy: {maxUnavailable: %d}}}`,
		c.Namespace(), maxUnavailable))
	c.Expect(r.set, `{status: {observedGeneration: 1}}`)
	for i := range pods {
		r.addPod(fmt.Sprint("web-", i))
	}
	r.awaitComplete(1, pods)
	return r
}

func (r rolloutRig) addPod(name string) {
	r.Create(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {rig: %s}},
spec: {nodeName: %s, containers: [{name: app, image: "app:1"}]}}`, name, r.Namespace(), rolloutNode))
}

func (r rolloutRig) setImage(image string) {
	r.Patch(r.set, fmt.Sprintf(`[{op: replace, path: /spec/containers/0/image, value: %q}]`, image))
}

func (r rolloutRig) awaitComplete(generation, pods int) {
	want := fmt.Sprintf(`{status: {observedGeneration: %d, updatedReadyPods: %d, conditions: {$has: [{type: Ready, status: "True"}]}}}`, generation, pods)
	r.Within(5*time.Minute, func() error { return cluster.Match(r.Get(r.set), want) })
}

// written checks that exactly n pods have been given an image.
func (r rolloutRig) written(image string, n int) func() error {
	return func() error {
		var names []string
		for _, pod := range r.List("pod") {
			if pod.Str("spec.containers.0.image") == image {
				names = append(names, pod.Name())
			}
		}
		if len(names) != n {
			return fmt.Errorf("%v have %s, want %d pods", names, image, n)
		}
		return nil
	}
}

// watchRestarts follows the pods whose sidecar has an image that it does not run
// yet. The result ends the watch, and returns the most there were at once.
func (r rolloutRig) watchRestarts(each func(restarting int)) (peak func() int) {
	restarting, most := map[string]bool{}, 0
	stop := r.Watch("pod", func(e api.Event) {
		delete(restarting, e.Object.Name())
		if e.Object.Str("spec.containers.0.image") != e.Object.Named("status.containerStatuses", "proxy").Str("image") {
			restarting[e.Object.Name()] = true
		}
		most = max(most, len(restarting))
		each(len(restarting))
	})
	return func() int {
		stop()
		return most
	}
}

func rolloutLeader(c *cluster.Cluster) (leader *cluster.Replica) {
	c.Eventually(func() error {
		for _, replica := range c.Replicas() {
			if replica.Running() && len(replica.Metrics().Select("graft_sidecarset_rollout_stalled")) > 0 {
				leader = replica
				return nil
			}
		}
		return fmt.Errorf("no replica reports on rollouts")
	})
	return leader
}

func expectRolloutGauge(c *cluster.Cluster, name, set string, want float64) {
	c.Eventually(func() error {
		series := c.Graft.Metrics().Select(name, fmt.Sprintf("sidecarset=%q", set))
		if len(series) != 1 || series.Sum(name) != want {
			return fmt.Errorf("%s is %v, want %v", name, series, want)
		}
		return nil
	})
}

// TestRollout begins with a cluster as OpenKruise left it, and goes on to use it for the rest.
func TestRollout(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Deploy: cluster.CRDsOnly, Replay: "testdata/takeover/kruise.yaml", NoGraft: true, NoControllers: true})
	// The webhooks are not installed yet, so this is stored although it cannot be compiled.
	c.Create(`{apiVersion: apps.kruise.io/v1beta1, kind: SidecarSet, metadata: {name: unusable}, spec: {
selector: {matchExpressions: [{key: app, operator: Near}]}, containers: [{name: x, image: "x:1"}]}}`)
	c.Install(cluster.Features("sidecarset")...)
	c.SetNode(cluster.Node{Name: rolloutNode})
	copyKruiseRevisions(c)
	tally := c.Tally()
	c.Graft = c.StartGraft()

	t.Run("takeover", func(t *testing.T) { testRolloutTakeover(t, c.For(t), tally) })
	t.Run("an unusable set is reported", func(t *testing.T) {
		c.For(t).Expect("sidecarset/unusable", `{status: {observedGeneration: 1, conditions: [
{type: Ready, status: "False", reason: Invalid, message: {$regex: "spec.selector.*Near"}}, {type: Stalled, status: "True"}]}}`)
		expectRolloutGauge(c.For(t), "graft_sidecarset_rollout_stalled", "unusable", 1)
	})
	t.Run("metrics", func(t *testing.T) { testRolloutMetrics(t, c) })
	t.Run("writes", func(t *testing.T) { testRolloutWrites(t, c) })

	c.StartGraft()
	t.Run("leader frozen", func(t *testing.T) { testRolloutFailover(t, c, (*cluster.Replica).Freeze, (*cluster.Replica).Thaw) })
	t.Run("leader killed", func(t *testing.T) {
		testRolloutFailover(t, c, func(r *cluster.Replica) { r.Kill() }, func(*cluster.Replica) {})
	})
}

func copyKruiseRevisions(c *cluster.Cluster) {
	for _, listed := range c.In("kruise-system").List("controllerrevision") {
		revision := c.In("kruise-system").Get("controllerrevision/" + listed.Name())
		metadata := revision.Map("metadata")
		metadata["namespace"] = cluster.SystemNamespace
		delete(metadata, "resourceVersion")
		delete(metadata, "uid")
		c.Create(revision)
	}
}

func testRolloutTakeover(t *testing.T, c *cluster.Cluster, tally cluster.Tally) {
	const set, pinned = "sidecarset/test-sidecarset", "test-sidecarset-68f888d67f"
	c = c.In("case-4e7250")
	c.Expect(set, `{status: {matchedPods: 4, updatedPods: 1, readyPods: 4, updatedReadyPods: 1, notUpgradablePods: 1,
latestRevision: test-sidecarset-86768c7f45, conditions: {$has: [{type: Ready, reason: RecreationNeeded}]}}}`)
	c.ExpectRest(2 * time.Second)
	for write := range tally.Writes() {
		if strings.Contains(write, "pods") || strings.Contains(write, "controllerrevisions") {
			t.Errorf("taking over made the write %q", write)
		}
	}
	born := c.Admit(`{apiVersion: v1, kind: Pod, metadata: {name: new, labels: {app: sleep}}, spec: {containers: [{name: app, image: "app:1"}]}}`)
	if !strings.Contains(born.Str("metadata.annotations", "kruise.io/sidecarset-hash"), pinned) || born.Str("spec.containers.0.image") != "curlimages/curl:8.8.0" {
		t.Errorf("a new pod does not get the pinned revision: %s", born)
	}

	// Give up the canary's variable and roll a new image out to everyone.
	c.Patch(set, `[{op: remove, path: /spec/containers/0/env}, {op: remove, path: /spec/updateStrategy/selector},
{op: replace, path: /spec/containers/0/image, value: "curlimages/curl:8.10.0"}]`)
	c.Expect(set, `{status: {updatedReadyPods: 3, notUpgradablePods: 1}}`)
	c.ExpectCount("pod?labelSelector=name=sleep", 2, `{status: {containerStatuses: [
{name: sidecar, image: "curlimages/curl:8.10.0", restartCount: 1}, {name: sleep, restartCount: 0}]}}`)
}

func testRolloutMetrics(t *testing.T, c *cluster.Cluster) {
	r := newRolloutRig(t, c, 1, 1)
	set := r.Namespace()
	expectRolloutGauge(r.Cluster, "graft_sidecarset_rollout_complete", set, 1)
	r.Create(`{apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {containers: [{name: app, image: "app:1"}]}}`)
	r.Patch("pod/bare", fmt.Sprintf(`{metadata: {labels: {rig: %s}}}`, set))
	expectRolloutGauge(r.Cluster, "graft_sidecarset_missing_pods", set, 1)

	expectRolloutGauge(r.Cluster, "graft_sidecarset_rollout_stalled", set, 0)
	r.setImage("broken:2")
	r.Expect("pod/web-0", `{status: {containerStatuses: {$has: [{image: "broken:2"}]}}}`)
	r.Patch("pod/web-0/status", `[{op: replace, path: /status/containerStatuses/0/state, value: {waiting: {reason: CrashLoopBackOff}}}]`)
	expectRolloutGauge(r.Cluster, "graft_sidecarset_rollout_stalled", set, 1)

	r.Delete(r.set)
	r.Eventually(func() error {
		for series := range r.Graft.Metrics() {
			if strings.Contains(series, fmt.Sprintf("sidecarset=%q", set)) {
				return fmt.Errorf("%s outlives its set", series)
			}
		}
		return nil
	})
}

func testRolloutWrites(t *testing.T, c *cluster.Cluster) {
	r := newRolloutRig(t, c, 1, 1)
	tally, began := r.Tally(), time.Now()
	for i := range 60 {
		r.addPod(fmt.Sprint("more-", i))
		time.Sleep(50 * time.Millisecond)
	}
	r.awaitComplete(1, 61)
	// A burst of four, and then one in two seconds.
	if writes, limit := tally.Writes(), 5+int(time.Since(began).Seconds()/2); writes["patch sidecarsets/status"] > limit || len(writes) != 1 {
		t.Errorf("60 new pods caused %v, want at most %d status writes", writes, limit)
	}
	r.ExpectRest(3 * time.Second)
}

// testRolloutFailover takes the leader away while the budget is spent.
func testRolloutFailover(t *testing.T, c *cluster.Cluster, fail, revive func(*cluster.Replica)) {
	const pods, budget = 8, 2
	r := newRolloutRig(t, c, pods, budget)
	leader, peak := rolloutLeader(r.Cluster), r.watchRestarts(func(int) {})
	r.Kubelet.Pause()
	defer r.Kubelet.Resume()
	r.setImage("proxy:2")
	r.Eventually(r.written("proxy:2", budget))
	fail(leader)

	// Another pod now heads the queue, so the two leaders would not pick the same
	// one. The successor shows that it has planned by mending the status.
	r.Patch("pod/web-7/status", fmt.Sprintf(`{status: {conditions: [{type: Ready, status: "True", lastTransitionTime: %q}]}}`,
		time.Now().Add(time.Hour).UTC().Format(time.RFC3339)))
	r.Patch(r.set+"/status", `{status: {matchedPods: 0}}`)
	r.Within(2*time.Minute, func() error { return cluster.Match(r.Get(r.set), fmt.Sprintf(`{status: {matchedPods: %d}}`, pods)) })
	r.Stays(time.Second, r.written("proxy:2", budget))

	r.Kubelet.Resume()
	revive(leader)
	r.awaitComplete(2, pods)
	if most := peak(); most != budget {
		t.Errorf("%d sidecars were restarting at once, want %d", most, budget)
	}
	r.ExpectCount("pod", pods, `{status: {containerStatuses: [{name: proxy, restartCount: 1}, {name: app, restartCount: 0}]}}`)
}

// rolloutSlots times how long each freed unit of the budget stays unused.
type rolloutSlots struct {
	restarting int
	freedAt    []time.Time
	idle       []time.Duration
}

func (s *rolloutSlots) observe(restarting int) {
	if restarting < s.restarting {
		s.freedAt = append(s.freedAt, time.Now())
	} else if restarting > s.restarting && len(s.freedAt) > 0 {
		s.idle, s.freedAt = append(s.idle, time.Since(s.freedAt[0])), s.freedAt[1:]
	}
	s.restarting = restarting
}

// BenchmarkRollout upgrades 200 and then 2,000 pods, 50 at a time. A refill is the
// time from one pod turning ready to the write that takes its place.
func BenchmarkRollout(b *testing.B) {
	for _, pods := range []int{200, 2000} {
		b.Run(fmt.Sprint("pods=", pods), func(b *testing.B) { benchmarkRollout(b, pods) })
	}
}

// rolloutRequests counts reads and writes, apart from the watches and the lease that Graft always keeps up.
func rolloutRequests(tally cluster.Tally) (n int) {
	for _, request := range tally.Requests() {
		if request.Verb != "watch" && request.Resource != "leases" {
			n++
		}
	}
	return n
}

func benchmarkRollout(b *testing.B, pods int) {
	const budget = 50
	c := cluster.Start(b, cluster.Options{Deploy: cluster.Features("sidecarset"), NoControllers: true})
	c.SetNode(cluster.Node{Name: rolloutNode})
	r := newRolloutRig(b, c, pods, budget)
	generation := 1
	for b.Loop() {
		generation++
		var slots rolloutSlots
		tally, cpu := r.Tally(), r.Graft.Usage().CPU
		peak := r.watchRestarts(slots.observe)
		began := time.Now()
		r.setImage(fmt.Sprint("proxy:", generation))
		r.awaitComplete(generation, pods)
		took := time.Since(began)

		b.StopTimer()
		r.ExpectRest(3 * time.Second)
		atRest := r.Tally()
		time.Sleep(10 * time.Second)
		most, writes, requests := peak(), tally.Writes(), rolloutRequests(tally)
		if requests > 3*pods || most > budget || rolloutRequests(atRest) > 0 {
			b.Fatalf("%d requests, of which writes: %v; at rest: %v; restarting at once: %d", requests, writes, atRest.Requests(), most)
		}
		b.ReportMetric(float64(requests)/float64(pods), "requests/pod")
		b.ReportMetric(float64(took.Microseconds())/1000/float64(pods), "ms/pod")
		b.ReportMetric(float64(writes["patch sidecarsets/status"]), "status-writes")
		slices.Sort(slots.idle)
		b.ReportMetric(float64(slots.idle[len(slots.idle)/2].Milliseconds()), "refill-p50-ms")
		b.ReportMetric(float64(slots.idle[len(slots.idle)-1].Milliseconds()), "refill-max-ms")
		b.ReportMetric((r.Graft.Usage().CPU - cpu).Seconds(), "cpu-s")
		b.ReportMetric(float64(r.Graft.Usage().RSS)/(1<<20), "rss-MiB")
		b.StartTimer()
	}
}
