package otel

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/message"
)

const (
	workers = 2
	// surveyInterval is the least time between two surveys, however many pods change.
	surveyInterval = time.Second
)

// A controller runs on the leader. It counts the pods that are outdated or lack their
// collector, and restarts their workloads if the instance asks for that.
type controller struct {
	*Feature
	queue   *kube.Queue[restart]
	backoff kube.Backoff[restart]
	latest  atomic.Pointer[podCounts]
}

// Run runs the controller until ctx ends. It follows no pods until there is a sidecar instance.
func (f *Feature) Run(ctx context.Context) {
	c := &controller{Feature: f, queue: kube.NewFairQueue(f.env.Log, func(r restart) string { return r.namespace })}
	c.latest.Store(&podCounts{})
	f.metrics.counts.Store(&podCounts{})
	defer f.metrics.counts.Store(nil)

	if f.instances.Until(ctx, func() bool { return slices.ContainsFunc(f.instances.List(), (*instance).isSidecar) }) != nil {
		return
	}
	f.podStores.Follow(ctx, c.run)
}

func (c *controller) run(ctx context.Context) {
	const countKey = "count"
	surveys := kube.NewQueue[string](c.env.Log)
	changed := func() { surveys.AddAfter(countKey, surveyInterval) }
	c.NotifyPodRules(ctx, changed)
	c.pods.Notify(ctx, func(change kube.Change[podHandle]) {
		if change.Old != change.New {
			changed()
		}
	})
	restartsEnded := make(chan struct{})
	go func() {
		defer close(restartsEnded)
		c.queue.Run(ctx, workers, c.syncRestart)
	}()
	surveys.Run(ctx, 1, func(context.Context, string) error {
		c.act(c.countPods())
		return nil
	})
	<-restartsEnded
}

// act reports and queues what is new in the counts, so a state that lasts costs no requests.
func (c *controller) act(now *podCounts) {
	before := c.latest.Swap(now)
	c.metrics.counts.Store(now)
	for r := range now.restarts {
		if !before.restarts[r] {
			c.queue.Add(r)
		}
	}
	for key, t := range now.instances {
		for state, reason := range map[feature.State]string{feature.Outdated: "PodsOutdated", feature.Missing: "PodsMissingCollector"} {
			earlier := before.instances[key]
			known := earlier != nil && earlier.pods[state] > 0 && c.hashOf(earlier.instance) == c.hashOf(t.instance)
			if t.pods[state] > 0 && !known {
				c.env.Events.Warning(t.instance.ObjectRef(Resource), reason, t.describe(state))
			}
		}
	}
	for _, in := range now.invalid {
		if !slices.ContainsFunc(before.invalid, func(old *instance) bool { return old.UID == in.UID && old.problem == in.problem }) {
			c.env.Events.Warning(in.ObjectRef(Resource), "InstanceInvalid", "pods get no collector: "+in.problem)
		}
	}
}

// describe counts the pods that are Outdated or Missing, in a sentence.
func (t *instanceCounts) describe(state feature.State) string {
	if state == feature.Missing {
		return message.Count(t.pods[state], "pod is missing its collector until it is recreated", "pods are missing their collector until they are recreated")
	}
	return outdatedText(t.pods[state])
}

func outdatedText(pods int) string {
	return message.Count(pods, "pod keeps the earlier collector until it is recreated", "pods keep the earlier collector until they are recreated")
}
