package kube

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/graft/graft/internal/jsondoc"
)

const (
	// CatchUpTimeout is how long an admission may spend on CatchUp, of the webhooks' 5 seconds.
	CatchUpTimeout = 3 * time.Second
	// A watch that has not delivered a known write after this long is given up for a new list.
	maxWatchLag = time.Second
)

// CatchUp returns nil once the store shows every write that the API server had
// answered before the call. It costs one consistent list of metadata, which
// concurrent calls share. within narrows it to a namespace, a name or both; the
// zero Key is the whole store. A store that was filled has nothing to catch up with.
func (s *Store[T]) CatchUp(ctx context.Context, within Key) error {
	if s.final.Load() {
		return nil
	}
	err := s.catchUp(ctx, within)
	if err != nil {
		return fmt.Errorf("cannot confirm that the cache of %s is current: %w", s.selection.Resource, err)
	}
	return nil
}

func (s *Store[T]) catchUp(ctx context.Context, within Key) error {
	r := s.reflector.Load()
	if r == nil {
		return errStopped
	}
	read := s.reads.join(within, func() (snapshot, error) { return s.readSnapshot(context.WithoutCancel(ctx), r.client, within) })
	select {
	case <-read.done:
	case <-ctx.Done():
		return ctx.Err()
	}
	if read.err != nil {
		return read.err
	}
	relist := time.AfterFunc(maxWatchLag, r.relist)
	defer relist.Stop()
	return s.await(ctx, func() bool { return s.shows(read.snapshot) })
}

// A snapshot is what a store must show to be as new as one list. The list's own
// version is no use for that, because writes to other resources raise it and the
// store's watch never hears of those.
type snapshot struct {
	version string // the list's
	newest  string // the highest of its objects' versions
	deleted []Key  // in the store, but not in the list
}

func (s *Store[T]) readSnapshot(ctx context.Context, client *Client, within Key) (snap snapshot, err error) {
	ctx, cancel := context.WithTimeout(ctx, CatchUpTimeout)
	defer cancel()
	query := s.selection
	query.MetadataOnly = true
	if within.Namespace != "" {
		query.Namespace = within.Namespace
	}
	if within.Name != "" {
		byName := fields.OneTermEqualSelector("metadata.name", within.Name).String()
		query.FieldSelector = strings.TrimPrefix(query.FieldSelector+","+byName, ",")
	}
	listed := map[Key]bool{}
	snap.version, err = client.List(ctx, query, func(obj *jsondoc.Value) {
		listed[KeyOf(obj)] = true
		if version := ResourceVersionOf(obj); snap.newest == "" || isNewer(version, snap.newest) {
			snap.newest = version
		}
	})
	if IsNotServed(err) {
		return snapshot{}, nil // without its CRD, a kind has no objects to miss
	}
	for key := range s.All() {
		covered := (within.Namespace == "" || within.Namespace == key.Namespace) && (within.Name == "" || within.Name == key.Name)
		if covered && !listed[key] {
			snap.deleted = append(snap.deleted, key)
		}
	}
	return snap, err
}

func (s *Store[T]) shows(snap snapshot) bool {
	if snap.newest != "" && !s.HasSeen(snap.newest) {
		return false
	}
	if len(snap.deleted) == 0 {
		return true
	}
	// With this lock, an entry that is gone has also been given to the handlers.
	s.delivery.Lock()
	defer s.delivery.Unlock()
	for _, key := range snap.deleted {
		if e, held := s.entries.get(key); held && !isNewer(strconv.FormatUint(e.version, 10), snap.version) {
			return false
		}
	}
	return true
}

func isNewer(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return err == nil && order > 0
}

// sharedReads runs one read at a time for each key. A caller cannot use the read
// that is under way, which may predate the write that it must see. So all who
// arrive meanwhile share the next one.
type sharedReads struct {
	mu sync.Mutex
	// next has an entry while a read is under way. It is nil if nobody waits for another.
	next map[Key]*sharedRead
}

type sharedRead struct {
	done     chan struct{}
	snapshot snapshot
	err      error
}

// join returns a read that starts after the call.
func (s *sharedReads) join(key Key, read func() (snapshot, error)) *sharedRead {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = map[Key]*sharedRead{}
	}
	next, underWay := s.next[key]
	if next == nil {
		next = &sharedRead{done: make(chan struct{})}
		s.next[key] = next
	}
	if !underWay {
		go s.run(key, read)
	}
	return next
}

func (s *sharedReads) run(key Key, read func() (snapshot, error)) {
	for next := s.take(key); next != nil; next = s.take(key) {
		next.snapshot, next.err = read()
		close(next.done)
	}
}

func (s *sharedReads) take(key Key) *sharedRead {
	s.mu.Lock()
	defer s.mu.Unlock()
	next := s.next[key]
	if next == nil {
		delete(s.next, key)
	} else {
		s.next[key] = nil
	}
	return next
}
