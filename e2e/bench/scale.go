package main

import (
	"fmt"
	"math"
	"os"
	"strings"
	"time"
)

// largest is the largest cluster that Kubernetes supports.
func (b *bench) largest() size {
	return size{sets: b.scaled(1000), nodes: b.scaled(5000), daemonSets: b.scaled(100), injectedPods: b.scaled(150000), midRollout: true}
}

func (b *bench) filledProxy(s *samples, n size) *proxy {
	p := b.newProxy(s)
	p.addSurroundings(n)
	p.addSets(n)
	p.addPods(n)
	return p
}

// timeUntilReady starts the only replica, which therefore leads, by turns with and without pods.
func (b *bench) timeUntilReady() {
	s, pods := b.startWithSamples(), b.largest().injectedPods
	proxies := []*proxy{b.filledProxy(s, size{sets: 1, nodes: 1}), b.filledProxy(s, size{sets: 1, nodes: 1, injectedPods: pods})}
	var seconds [2][]float64
	for began := time.Now(); len(seconds[0]) < 15 && time.Since(began) < 20*time.Second; {
		for side, p := range proxies {
			seconds[side] = append(seconds[side], b.startGraft("--kubeconfig", p.kubeconfig).Seconds())
			b.must(b.admit(1))
		}
	}
	none, many := median(seconds[0]), median(seconds[1])
	b.limit(fmt.Sprintf("Time until a replica is ready, with %s pods over none (%.2f s, %.2f s)", thousands(pods), many, none), "%.2f×", many/none, 2, 1.1)
}

func (b *bench) followerCost() {
	s, pods := b.startWithSamples(), b.scaled(10000)
	sizes := []size{{sets: 1, nodes: 1}, {sets: 1, nodes: 1, injectedPods: pods}}
	var rss, read [2][]float64
	for range 3 {
		for side, n := range sizes {
			p := b.filledProxy(s, n)
			p.leaseTaken.Store(true)
			b.startGraft("--kubeconfig", p.kubeconfig)
			b.awaitIdle()
			// Then every pod changes.
			for _, pod := range p.collections["pods"].objects {
				p.collections["pods"].store("MODIFIED", *pod)
			}
			b.awaitIdle()
			bytes, err := b.graft.BytesRead()
			b.must(err)
			rss[side], read[side] = append(rss[side], mebibytes(b.graft.Usage().RSS)), append(read[side], float64(bytes)/1e6)
			b.must(b.admit(1))
		}
	}
	b.limit("A follower's RSS, with "+thousands(pods)+" pods over none", "%+.1f MiB", median(rss[1])-median(rss[0]), 3, 0)
	b.limit("A follower's bytes read, with "+thousands(pods)+" pods over none", "%+.1f MB", median(read[1])-median(read[0]), 1, 0)
}

// largestCluster measures a leader that finds the pods in a list. It then measures
// one that sees them come, and that must list them again while it still holds them.
func (b *bench) largestCluster() {
	s, n := b.startWithSamples(), b.largest()
	measure := func(p *proxy, how string) {
		b.awaitRollout(p, n)
		b.awaitCached(p, n)
		peak, pods := mebibytes(b.graft.Usage().PeakRSS), thousands(n.injectedPods)+" pods"
		b.limit("Leader's peak RSS with "+pods+" in mid-rollout, "+how, "%.1f MiB", peak, 200, 128)
		b.memory = append(b.memory, bar{pods + ", " + how, peak, true})
	}

	p := b.filledProxy(s, n)
	b.startGraft("--kubeconfig", p.kubeconfig)
	b.admitWhileListing(p, n)
	measure(p, "from a list")

	p = b.fillByWatch(s, n)
	measure(p, "from watch events")

	pods := p.collections["pods"]
	pods.listed.Store(0)
	pods.expire()
	b.awaitCount(p, "pods listed again", pods.listed.Load, n.injectedPods)
	measure(p, "after a second list")
}

// fillByWatch starts a leader on an empty cluster, and then sends it every object as a watch event.
func (b *bench) fillByWatch(s *samples, n size) *proxy {
	p := b.newProxy(s)
	b.startGraft("--kubeconfig", p.kubeconfig)
	// Without the pauses, Graft would meet a set before its revisions, and create them.
	for _, add := range []func(size){p.addSurroundings, p.addSets, p.addPods} {
		b.awaitIdle()
		add(n)
	}
	b.awaitCount(p, "sets watched", p.collections["sidecarsets"].watched.Load, n.sets)
	b.awaitCount(p, "pods watched", p.collections["pods"].watched.Load, n.injectedPods)
	return p
}

// admitWhileListing sends reviews from when a new leader is ready until it has listed the pods.
func (b *bench) admitWhileListing(p *proxy, n size) {
	began, slowest, admitted := time.Now(), time.Duration(0), 0
	b.awaitCount(p, "pods listed", func() int64 {
		asked := time.Now()
		b.must(b.admit(n.sets))
		listed := p.collections["pods"].listed.Load()
		if listed < int64(n.injectedPods) {
			slowest, admitted = max(slowest, time.Since(asked)), admitted+1
		}
		return listed
	}, n.injectedPods)
	if admitted == 0 {
		b.limit("A new leader admitted nothing while it listed the pods", "%.2f s", math.Inf(1), webhookTimeout, 1)
		return
	}
	b.limit(fmt.Sprintf("Slowest of %d admissions while a new leader lists the pods (%.0f s)", admitted, time.Since(began).Seconds()), "%.2f s", slowest.Seconds(), webhookTimeout, 1)
}

const webhookTimeout = 5 // seconds

// awaitRollout waits for more writes than the budgets allow at once, which Graft
// sends only if it has seen the earlier ones come back.
func (b *bench) awaitRollout(p *proxy, n size) {
	b.awaitCount(p, "sidecars upgraded", p.upgrades.Load, int(p.upgrades.Load())+2*n.sets)
	// The DaemonSets are quicker, and may be done by now.
	b.awaitCount(p, "pods of DaemonSets replaced", p.deletes.Load, 3*n.daemonSets)
}

// awaitCached waits until the leader's metrics count the objects. A pod that is being replaced may be missing.
func (b *bench) awaitCached(p *proxy, n size) {
	b.Within(patience, func() error {
		b.must(p.err())
		m := b.graft.Metrics()
		sets, pods, daemonPods := len(m.Select("graft_sidecarset_rollout_complete")), int(m.Sum("graft_sidecarset_pods", `state="matched"`)), int(m.Sum("graft_daemonset_nodes"))
		if sets == n.sets && pods >= n.injectedPods-2*n.daemonSets && daemonPods == n.daemonPods() {
			return nil
		}
		time.Sleep(2 * time.Second) // a scrape takes memory too
		return fmt.Errorf("graft counts %d sets, %d injected pods and %d pods of DaemonSets in %+v", sets, pods, daemonPods, n)
	})
}

func (b *bench) awaitCount(p *proxy, what string, count func() int64, want int) {
	b.Within(patience, func() error {
		b.must(p.err())
		if got := count(); got < int64(want) {
			return fmt.Errorf("%d of %d %s, at a peak RSS of %.0f MiB", got, want, what, mebibytes(b.graft.Usage().PeakRSS))
		}
		return nil
	})
}

// admit requires a sidecar from the last of so many sets.
func (b *bench) admit(sets int) error {
	c := newCaller(b.graftServer().url, b.reviewOf(appOf(sets-1)))
	defer c.client.CloseIdleConnections()
	patch, err := c.call()
	if want := fmt.Sprintf("log-agent-%04d", sets-1); err == nil && !strings.Contains(string(patch), want) {
		return fmt.Errorf("the patch lacks %s: %s", want, patch)
	}
	return err
}

func (b *bench) manySets() {
	s, n := b.startWithSamples(), size{sets: b.scaled(10000)}
	measure := func(p *proxy, how string) {
		b.awaitIdle()
		b.must(b.admit(n.sets))
		title := thousands(n.sets) + " sets, " + how
		b.limit("RSS with "+title, "%.1f MiB", mebibytes(b.graft.Usage().RSS), 128, 64)
		// This reads /metrics, where each set has 12 series.
		b.awaitCached(p, n)
		scraped := mebibytes(b.graft.Usage().RSS)
		b.limit("RSS with "+title+", after a scrape", "%.1f MiB", scraped, 128, 64)
		b.memory = append(b.memory, bar{title, scraped, true})
	}
	p := b.filledProxy(s, n)
	b.startGraft("--kubeconfig", p.kubeconfig)
	measure(p, "from a list")
	measure(b.fillByWatch(s, n), "from watch events")
}

// sizing measures the peak RSS of replicas that have listed one kind of object, admitted pods and been scraped.
func (b *bench) sizing() {
	s := b.startWithSamples()
	binary, err := os.Stat(b.graftBinary)
	b.must(err)
	b.startGraft()
	b.awaitIdle()
	b.table("Footprint", "Size")
	b.row("Stripped binary | %.2f MB", float64(binary.Size())/1e6)
	b.row("RSS of a leader with one set, after its start | %.1f MiB", mebibytes(b.graft.Usage().RSS))

	peaks := func(n size) (leader, follower float64) {
		p := b.filledProxy(s, n)
		peak := func() float64 {
			b.startGraft("--kubeconfig", p.kubeconfig)
			b.awaitIdle()
			if !p.leaseTaken.Load() {
				b.awaitCached(p, n)
			}
			b.cpuPerAdmission(b.review("typical"), 2000, true, b.graftServer())
			return mebibytes(b.graft.Usage().PeakRSS)
		}
		leader = peak()
		p.leaseTaken.Store(true)
		return leader, peak()
	}
	sets, pods, nodes, manySets := b.scaled(100), b.scaled(50000), b.scaled(5000), b.scaled(5000)
	baseLeader, baseFollower := peaks(size{sets: sets, nodes: 1})
	b.table("Peak RSS for", "Leader", "Follower")
	b.row("Graft with %d sets and %d namespaces | %.0f MiB | %.0f MiB", sets, namespaces, baseLeader, baseFollower)
	each := func(title string, units float64, n size) {
		leader, follower := peaks(n)
		b.row("%s | %.1f MiB | %.1f MiB", title, max(0, leader-baseLeader)/units, max(0, follower-baseFollower)/units)
	}
	each("Each 10,000 pods with no sidecar", float64(pods)/10000, size{sets: sets, nodes: 1, plainPods: pods})
	each("Each 10,000 pods with a sidecar", float64(pods)/10000, size{sets: sets, nodes: 1, injectedPods: pods})
	each("Each 1,000 nodes", float64(nodes)/1000, size{sets: sets, nodes: nodes})
	each("Each 1,000 more sets", float64(manySets)/1000, size{sets: sets + manySets, nodes: 1})
}
