package tracing

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/tenancy"
)

// This file holds what every replica knows about instances, beside their store.

func (f *Feature) decodeInstance(_ kube.Key, obj *jsondoc.Value) (*instance, bool) {
	in := readInstance(obj)
	// An instance that a preview took from a file cannot be read again.
	if len(in.spec) > maxCachedSpec && !f.instances.Filled() {
		in.spec = nil
	}
	return in, true
}

func (f *Feature) trackInstance(c kube.Change[*instance]) {
	if c.Exists {
		f.index.Store(new(f.index.Load().with(c.New)))
		f.deletions.forget(c.Key.String())
		return
	}
	// The store is also emptied when the feature is turned off. That deletes nothing.
	if f.instances.Synced() {
		f.deletions.add(c.Key.String(), f.injectedInstances)
	}
	f.index.Store(new(f.index.Load().without(c.Old)))
}

// injectedInstances returns the keys of the instances that some workload's record names.
func (f *Feature) injectedInstances() sets.Set[string] {
	keys := sets.New[string]()
	f.eachWorkload(func(_ target, s workloadSummary, _ string) { keys.Insert(s.instance) })
	return keys
}

// A deletionLog holds the keys of the instances that this replica saw being deleted.
// Only that removes a sidecar. Every replica keeps one, so a new leader knows too.
type deletionLog struct {
	keys  sync.Map // to the time of the deletion
	added int      // only the store's handler uses it
}

// deletionGrace is how long a deletion is kept even if no known workload names it.
// A follower knows no workloads, and the leader may fail before it has acted.
const deletionGrace = time.Hour

func (l *deletionLog) add(key string, inUse func() sets.Set[string]) {
	const sweepEvery = 1024
	l.added++
	if l.added%sweepEvery == 0 {
		needed := inUse()
		for key, at := range l.keys.Range {
			if !needed.Has(key.(string)) && time.Since(at.(time.Time)) > deletionGrace {
				l.keys.Delete(key)
			}
		}
	}
	l.keys.Store(key, time.Now())
}

func (l *deletionLog) forget(key string) { l.keys.Delete(key) }

func (l *deletionLog) has(key string) bool {
	_, found := l.keys.Load(key)
	return found
}

// existsOnServer asks the API server whether the instance with a key exists and serves a namespace.
func (f *Feature) existsOnServer(ctx context.Context, key, served string) (bool, error) {
	namespace, name, _ := strings.Cut(key, "/")
	ctx, cancel := kube.WithCacheTimeout(ctx)
	defer cancel()
	obj, err := f.env.Client.Get(ctx, jaegers.At(kube.Key{Namespace: namespace, Name: name}))
	return err == nil && tenancy.ScopeOf(obj).Serves(served), ignoreNotFound(err)
}

// largeSpecs holds the last few instances whose spec had to be read from the API server.
type largeSpecs struct {
	// mu is held during a read, so that many workloads of one instance share it.
	mu     sync.Mutex
	recent *cache.LRUExpireCache // by key
}

const maxLargeSpecs = 16

// agentOf returns the agent of a valid instance. It reads a spec that was too large for the cache.
func (f *Feature) agentOf(ctx context.Context, in *instance) (*agentSpec, error) {
	if in.spec != nil {
		return decodeAgent(in.spec)
	}
	ctx, cancel := kube.WithCacheTimeout(ctx)
	defer cancel()
	f.large.mu.Lock()
	defer f.large.mu.Unlock()
	cached, _ := f.large.recent.Get(in.Key())
	full, _ := cached.(*instance)
	if full == nil || !full.sameVersion(in) {
		obj, err := f.env.Client.Get(ctx, jaegers.At(in.Key()))
		if err != nil {
			return nil, fmt.Errorf("read the Jaeger instance %s: %v", in.key(), err) //nolint:errorlint // this is no answer to a write
		}
		full = readInstance(obj)
		f.large.recent.Add(in.Key(), full, 24*time.Hour)
	}
	if !full.sameVersion(in) {
		return nil, fmt.Errorf("the Jaeger instance %s has just changed", in.key())
	}
	return decodeAgent(full.spec)
}
