package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// startsOf runs a queue for an hour, and returns when each call of work began.
func startsOf(t *testing.T, workers int, fill func(*Queue[string]), work func(q *Queue[string], call int) error) (starts []time.Duration) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		q, began, calls := NewQueue[string](quiet), time.Now(), make(chan time.Duration, 100)
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		fill(q)
		q.Run(ctx, workers, func(context.Context, string) error {
			calls <- time.Since(began)
			return work(q, len(calls))
		})
		close(calls)
		for start := range calls {
			starts = append(starts, start)
		}
	})
	return starts
}

func TestQueueNeverGivesOneKeyToTwoWorkers(t *testing.T) {
	starts := startsOf(t, 4, func(q *Queue[string]) { q.Add("a"); q.Add("a") }, func(q *Queue[string], call int) error {
		if call == 1 {
			q.Add("a")
			q.Add("a")
		}
		time.Sleep(time.Second)
		return nil
	})
	if want := []time.Duration{0, time.Second}; !slices.Equal(starts, want) {
		t.Errorf("calls began at %v, want %v", starts, want)
	}
}

func TestQueueKeepsTheEarliestDelay(t *testing.T) {
	starts := startsOf(t, 1, func(q *Queue[string]) {
		q.AddAfter("a", time.Minute)
		q.AddAfter("a", time.Second)
		q.AddAfter("a", 2*time.Second)
	}, func(*Queue[string], int) error { return nil })
	if want := []time.Duration{time.Second}; !slices.Equal(starts, want) {
		t.Errorf("calls began at %v, want %v", starts, want)
	}
}

func TestQueueRetriesFailuresAndPanicsEverMoreSlowly(t *testing.T) {
	starts := startsOf(t, 1, func(q *Queue[string]) { q.Add("a") }, func(_ *Queue[string], call int) error {
		switch {
		case call == 2:
			panic("a loop's fault")
		case call < 20:
			return errors.New("refused")
		}
		return nil
	})
	if len(starts) != 20 {
		t.Fatalf("made %d calls, want 20", len(starts))
	}
	if first, last := starts[1], starts[19]-starts[18]; first > 2*firstRequeue || last < lastRequeue || last > 2*lastRequeue {
		t.Errorf("the first retry came after %v and the last after %v", first, last)
	}
}

func TestEventsDoNotHurryAFailingKey(t *testing.T) {
	for name, c := range map[string]struct {
		add     func(*Queue[string], string)
		err     error
		hurried bool
	}{
		"Add":                  {add: (*Queue[string]).Add, err: errors.New("refused")},
		"AddAfter":             {add: func(q *Queue[string], key string) { q.AddAfter(key, time.Millisecond) }, err: errors.New("refused")},
		"AddNow":               {add: (*Queue[string]).AddNow, err: errors.New("refused"), hurried: true},
		"Add after a conflict": {add: (*Queue[string]).Add, err: newStatusError(http.StatusConflict, ""), hurried: true},
	} {
		starts := startsOf(t, 2, func(q *Queue[string]) { q.Add("a") }, func(q *Queue[string], call int) error {
			if call >= 20 {
				return nil
			}
			c.add(q, "a")
			return c.err
		})
		if last := starts[19] - starts[18]; (last < lastRequeue) != c.hurried {
			t.Errorf("%s: the last retry came after %v", name, last)
		}
	}
}

func TestQueueSharesWorkersBetweenNamespaces(t *testing.T) {
	// Each sync takes a minute. The quiet namespace's key arrives after a second.
	for crowded, want := range map[int]time.Duration{1: time.Second, 2: time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			q, began := NewFairQueue(quiet, func(key Key) string { return key.Namespace }), time.Now()
			for i := range 100 {
				q.Add(Key{Namespace: fmt.Sprint("crowded-", i%crowded), Name: strconv.Itoa(i)})
			}
			q.AddAfter(Key{Namespace: "quiet"}, time.Second)
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			var synced atomic.Int32
			q.Run(ctx, 4, func(_ context.Context, key Key) error {
				if waited := time.Since(began); key.Namespace == "quiet" && waited != want {
					t.Errorf("beside %d crowded namespaces, the key started after %v, want %v", crowded, waited, want)
				}
				time.Sleep(time.Minute)
				synced.Add(1)
				return nil
			})
			if synced.Load() != 101 {
				t.Errorf("synced %d keys, want 101", synced.Load())
			}
		})
	}
}
