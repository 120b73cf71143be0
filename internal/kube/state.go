package kube

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"
)

var (
	errFinal   = errors.New("it is not among the inputs")
	errStopped = errors.New("it is not being watched")
)

// WithCacheTimeout returns the context in which an admission waits for a cache
// to catch up. It ends well within the webhooks' timeout. Making one costs a
// timer, so try the cache first.
func WithCacheTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, 2*time.Second)
}

// storeState is how far a store has got, whatever it holds.
type storeState struct {
	synced atomic.Bool // listed at least once
	fresh  atomic.Bool // listed since the last Refresh
	final  atomic.Bool // filled, not watched

	reflector atomic.Pointer[reflector] // nil unless the store is being watched

	progress sync.Mutex
	version  string        // the newest seen; empty if the kind is not served
	advanced chan struct{} // made by a waiter; closed and dropped at the next step
}

func (s *storeState) state() *storeState { return s }

// Synced reports whether the store has been listed in full. Until then, and
// after its group has stopped, it is empty whatever the API server holds.
func (s *storeState) Synced() bool { return s.synced.Load() }

// Filled reports whether the store was filled once, for a command such as render,
// and is not watched.
func (s *storeState) Filled() bool { return s.final.Load() }

// Served reports whether the store is synced and the server knows its kind. A
// store whose CRD is not installed is synced and empty, but not served.
func (s *storeState) Served() bool { return s.Synced() && s.currentVersion() != "" }

// HasSeen reports whether the store reflects the write, to an object within its
// query, that returned this resourceVersion.
func (s *storeState) HasSeen(resourceVersion string) bool {
	order, err := resourceversion.CompareResourceVersion(s.currentVersion(), resourceVersion)
	return err == nil && order >= 0
}

// ownWriteTimeout is how long a controller waits for a store to show its write.
const ownWriteTimeout = 10 * time.Second

// WaitForVersion waits until the store shows the write that returned
// resourceVersion, so that a controller's next sync does not repeat it. It
// gives up after ownWriteTimeout. An empty version means that nothing was written.
func (s *storeState) WaitForVersion(ctx context.Context, resourceVersion string) error {
	if resourceVersion == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, ownWriteTimeout)
	defer cancel()
	if err := s.await(ctx, func() bool { return s.HasSeen(resourceVersion) }); err != nil {
		return fmt.Errorf("wait for the cache to show Graft's last write: %w", err)
	}
	return nil
}

func (s *storeState) currentVersion() string {
	s.progress.Lock()
	defer s.progress.Unlock()
	return s.version
}

// advance records that everything up to version is in the store and has been
// given to its handlers, and wakes all waiters.
func (s *storeState) advance(version string) {
	s.progress.Lock()
	defer s.progress.Unlock()
	s.version = version
	if s.advanced != nil {
		close(s.advanced)
		s.advanced = nil
	}
}

func (s *storeState) await(ctx context.Context, done func() bool) error {
	for !done() {
		if s.final.Load() {
			return errFinal
		}
		s.progress.Lock()
		if s.advanced == nil {
			s.advanced = make(chan struct{})
		}
		advanced := s.advanced
		s.progress.Unlock()
		if done() { // it may have come true before there was a channel to close
			break
		}
		select {
		case <-advanced:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
