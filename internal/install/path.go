package install

import (
	"context"
	"crypto/rand"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// The API server presents no credentials to a webhook unless it has been given a
// flag. So each webhook has a secret in its path, as in /SECRET/mutate, and a
// replica answers only at the paths that Graft's configurations name. The
// configurations are the only place where the secrets are stored.
//
// Each webhook has a secret of its own, because a failed call to one that fails
// closed shows its URL to the user whose request failed.
const (
	minSecretLength = 16
	// A path still works for this long after it was replaced, for API servers that are behind.
	pathGrace = 30 * time.Second
	// secretPathsAnnotation is on the pods of every release that serves such paths.
	secretPathsAnnotation = "graft.dev/secret-paths"
)

func newSecretPath(plain string) string { return "/" + strings.ToLower(rand.Text()) + plain }

func isSecretPath(path, plain string) bool {
	secret, found := strings.CutSuffix(strings.TrimPrefix(path, "/"), plain)
	return found && len(secret) >= minSecretLength && !strings.Contains(secret, "/")
}

// pathFor returns the path that a webhook should have.
func pathFor(config *configuration, w webhook, olderReplicas bool) string {
	plain := config.plainPath()
	switch {
	case olderReplicas:
		return plain
	case isSecretPath(w.path, plain), w.path == plain && w.callsLoopback():
		return w.path
	default:
		return newSecretPath(plain)
	}
}

func (w webhook) callsLoopback() bool {
	target, err := url.Parse(w.url)
	if err != nil {
		return false
	}
	address, err := netip.ParseAddr(target.Hostname())
	return err == nil && address.IsLoopback() || target.Hostname() == "localhost"
}

// An olderReplica is a pod of a release that serves only /mutate and /validate.
type olderReplica struct {
	// killedAt is when the grace period of a deleted pod ends. On a node that is
	// down, the pod itself may stay for ever.
	killedAt time.Time
}

func decodeOlderReplica(_ kube.Key, pod *jsondoc.Value) (*olderReplica, bool) {
	phase := corev1.PodPhase(pod.Get("status", "phase").Str())
	ended := phase == corev1.PodSucceeded || phase == corev1.PodFailed
	killedAt, _ := time.Parse(time.RFC3339, pod.Get("metadata", "deletionTimestamp").Str()) // zero if there is none
	return &olderReplica{killedAt}, !ended && !pod.Get("metadata", "annotations", secretPathsAnnotation).Present()
}

func (r *olderReplica) mayServe(now time.Time) bool {
	return r.killedAt.IsZero() || now.Before(r.killedAt)
}

// knownPaths holds the paths at which this replica answers callers that it cannot otherwise identify.
type knownPaths struct {
	mu     sync.RWMutex
	byPath map[string]knownPath
}

type knownPath struct {
	resources []string
	// expires is zero while a webhook has the path.
	expires time.Time
}

// update reads the configurations under the lock, so that the last call has the newest.
func (k *knownPaths) update(configurations func() []*configuration, now time.Time) {
	k.mu.Lock()
	defer k.mu.Unlock()
	next := map[string]knownPath{}
	for _, config := range configurations() {
		for _, w := range config.webhooks {
			// A loopback caller needs no secret, and must not open the plain path to others.
			if config.ours && (w.path != config.plainPath() || !w.callsLoopback()) {
				next[w.path] = knownPath{resources: append(next[w.path].resources, w.resources...)}
			}
		}
	}
	for path, former := range k.byPath {
		if former.expires.IsZero() {
			former.expires = now.Add(pathGrace)
		}
		if _, current := next[path]; !current && now.Before(former.expires) {
			next[path] = former
		}
	}
	k.byPath = next
}

func (k *knownPaths) lookUp(path string, now time.Time) (resources []string, ok bool) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	known, ok := k.byPath[path]
	return known.resources, ok && (known.expires.IsZero() || now.Before(known.expires))
}

// LookUpPath returns the resources of the webhook that has this path, or false if
// none has. The API server may learn of a new path before this replica does, so
// an unknown one waits briefly for the watch. It costs no request.
func (c *Controller) LookUpPath(ctx context.Context, path string) (resources []string, ok bool) {
	if resources, ok = c.paths.lookUp(path, time.Now()); ok {
		return resources, true
	}
	store := c.stores[kube.ValidatingWebhookConfigurations]
	if strings.HasSuffix(path, mutatePath) {
		store = c.stores[kube.MutatingWebhookConfigurations]
	}
	ctx, cancel := kube.WithCacheTimeout(ctx)
	defer cancel()
	_ = store.Until(ctx, func() bool { // ok holds the result either way
		resources, ok = c.paths.lookUp(path, time.Now())
		return ok
	})
	return resources, ok
}
