package rollout

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

const (
	parallelWrites = 8
	// A plan is dropped at this age: the set may have been paused since, and other sets are waiting.
	planLifetime = time.Second
)

// A request is a write on its way to the API server.
type request struct {
	*podWrite
	patch jsondoc.Raw

	version string // the pod's resourceVersion after a patch
	err     error
}

// writePods carries out a plan, or as much of it as it can while the plan is
// fresh. A failure concerns only its pod, which the back-off then holds.
func (c *controller) writePods(ctx context.Context, state *syncState, p *plan, revision string) {
	started := time.Now()
	// Retries go last. One may take many seconds, if a webhook of the pod's namespace hangs.
	isRetry := func(w podWrite) bool { return w.pod.hold.retryDue }
	firstTries := slices.DeleteFunc(slices.Clone(p.writes), isRetry)
	retries := slices.DeleteFunc(slices.Clone(p.writes), func(w podWrite) bool { return !isRetry(w) })
	for writes := range slices.Chunk(append(firstTries, retries...), parallelWrites) {
		if time.Since(started) > planLifetime {
			c.queue.Add(p.Name)
			return
		}
		requests := make([]*request, 0, len(writes))
		for i := range writes {
			if r := c.encode(ctx, p, &writes[i], revision); r != nil {
				requests = append(requests, r)
			}
		}
		var sending sync.WaitGroup
		for _, r := range requests {
			sending.Go(func() { c.send(ctx, r) })
		}
		sending.Wait()
		for _, r := range requests {
			c.recoverFrom(ctx, p, r)
			c.record(state, p, r)
		}
	}
}

// encode returns nil if the pod turns out to need no write.
func (c *controller) encode(ctx context.Context, p *plan, w *podWrite, revision string) *request {
	r, from := &request{podWrite: w}, w.pod.pod
	if w.kind == evictWrite {
		return r
	}
	if p.needsWholePod(w) {
		from, r.err = c.readWholePod(ctx, from)
		if r.err != nil {
			return r
		}
		c.reportUnmergeable(p, from)
	}
	r.patch = p.patch(w, from, revision)
	if r.patch == nil {
		if p.rightAnnotations == nil {
			p.rightAnnotations = map[uint64]bool{}
		}
		p.rightAnnotations[w.pod.omitted] = true
		return nil
	}
	return r
}

func (c *controller) readWholePod(ctx context.Context, cached *pod) (*pod, error) {
	obj, err := c.env.Client.Get(ctx, kube.Pods.At(cached.key()))
	if err != nil {
		return nil, err
	}
	if kube.ResourceVersionOf(obj) != cached.resourceVersion {
		return nil, apierrors.NewConflict(schema.GroupResource{Resource: "pods"}, cached.name, errors.New("the cache is behind"))
	}
	return cached.withAllAnnotations(obj), nil
}

func (c *controller) send(ctx context.Context, r *request) {
	switch {
	case r.err != nil:
	case r.kind == evictWrite:
		r.err = c.env.Client.Evict(ctx, r.pod.key(), r.pod.uid)
	default:
		r.version, r.err = c.patchPod(ctx, r.pod, r.kind.subresource(), r.patch)
	}
}

func (c *controller) patchPod(ctx context.Context, m *matchedPod, subresource string, patch jsondoc.Raw) (version string, _ error) {
	stored, err := c.env.Client.Patch(ctx, kube.Pods.At(m.key()).Subresource(subresource), types.StrategicMergePatchType, patch)
	return kube.ResourceVersionOf(stored), err
}

// recoverFrom makes a second write after the two failures that have a remedy.
func (c *controller) recoverFrom(ctx context.Context, p *plan, r *request) {
	switch {
	case r.kind == resizeWrite && meansCannotResize(r.err):
		c.env.Events.Warning(r.pod.objectRef(), "SidecarResizeFailed", "SidecarSet "+p.Name+" cannot resize the pod, so it must be recreated: "+firstLine(r.err))
		w := p.cannotResize(r.pod)
		r.version, r.err = c.patchPod(ctx, r.pod, w.kind.subresource(), p.patch(&w, r.pod.pod, ""))
	case r.kind == releaseWrite && kube.IsRefused(r.err):
		// A policy may keep the status for kubelets. The pod must not stay charged because of that.
		w := podWrite{kind: releaseWrite, pod: r.pod, step: r.step}
		r.version, r.err = c.patchPod(ctx, r.pod, "", p.patch(&w, r.pod.pod, ""))
	}
}

// meansCannotResize reports whether the server has no resize subresource, or
// finds the resize invalid. A policy's denial may be lifted, so it does not count.
func meansCannotResize(err error) bool {
	return apierrors.IsNotFound(err) || apierrors.IsInvalid(err) && !strings.Contains(err.Error(), "denied")
}

func (c *controller) record(state *syncState, p *plan, r *request) {
	now := time.Now()
	c.expectations.record(r.podWrite, r.version, r.err, now)
	state.backoff.record(r.podWrite, r.err, now)
	c.metrics.writes.WithLabelValues(string(r.kind), resultOf(r.err)).Inc()
	c.announceWrite(p, r)
	unchanged := r.err == nil && r.kind != evictWrite && r.version == r.pod.resourceVersion
	if unchanged || resultOf(r.err) == "error" {
		c.queue.Add(p.Name) // no change to the pod will
	}
	if r.err != nil && !kube.IsStale(r.err) && !wroteNothing(r.podWrite, r.err) {
		c.env.Log.Warn("cannot write to a pod", "sidecarset", p.Name, "pod", r.pod.String(), "err", firstLine(r.err))
	}
	if kube.IsStale(r.err) {
		c.queue.AddAfter(p.Name, unconfirmedFor) // in case a webhook made the conflict up
	}
	// There is no order, only an error, while podVersion is empty.
	order, err := resourceversion.CompareResourceVersion(r.version, state.podVersion)
	if r.version != "" && (err != nil || order > 0) {
		state.podVersion = r.version
	}
}

func resultOf(err error) string {
	switch {
	case err == nil:
		return "success"
	case kube.IsStale(err):
		return "conflict"
	}
	return "error"
}

// firstLine shortens an error. After its first line, the refusal of a pod's update
// can hold a diff of the pod's spec, with the values of its variables.
func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
