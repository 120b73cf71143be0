package kube

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/graft/graft/internal/jsondoc"
)

// colors keeps each object's spec.color, and leaves out the grey ones.
func colors(_ Key, obj *jsondoc.Value) (string, bool) {
	if obj.Get("spec").Kind() == jsondoc.KindString {
		return "undecodable", true
	}
	color := obj.Get("spec", "color").Str()
	if color == "explosive" {
		panic("a decoder's fault")
	}
	return color, color != "grey"
}

// A rig is a started store on a scripted server.
type rig struct {
	*script
	cache   *Cache
	group   *StoreGroup
	store   *Store[string]
	byColor *Index[string]

	mu      sync.Mutex
	changes []string
}

func withRig(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s, client := newScript(t)
		r := &rig{script: s, cache: NewCache(client, quiet)}
		r.group = r.cache.NewStoreGroup()
		r.store = NewStore(r.group, Query{Resource: Pods}, colors)
		r.byColor = NewIndex(r.store, func(color string) string { return color })
		r.store.OnChange(func(c Change[string]) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.changes = append(r.changes, fmt.Sprintf("%s:%s>%s", c.Key.Name, c.Old, c.New))
		})
		defer r.group.Start()()
		test(t, r)
	})
}

// watching lists a (red) and b (blue) at version 10, and returns the watch that follows.
func (r *rig) watching() *io.PipeWriter {
	r.t.Helper()
	r.expectList().reply(200, page("10", "", object("a", "1", "red"), object("b", "2", "blue")))
	watch := r.expectWatch("10").stream()
	r.wantChanges("a:>red", "b:>blue")
	return watch
}

// wantChanges checks what handlers were told since the last check, as name:old>new.
func (r *rig) wantChanges(want ...string) {
	r.t.Helper()
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.Sort(r.changes); !slices.Equal(r.changes, want) {
		r.t.Fatalf("changes are %q, want %q", r.changes, want)
	}
	r.changes = nil
}

func TestListIsPublishedOnlyWhenWhole(t *testing.T) {
	first := page("10", "next", object("a", "1", "red"))
	for name, fail := range map[string]func(*call){
		"continue expired":     func(c *call) { c.reply(410, status(410, "Expired", "")) },
		"connection dropped":   func(c *call) { c.drop() },
		"cut inside an item":   func(c *call) { c.reply(200, first[:len(first)-20]) },
		"cut after an item":    func(c *call) { c.reply(200, first[:len(first)-2]) },
		"not a list":           func(c *call) { c.reply(200, `{}`) },
		"a proxy's error page": func(c *call) { c.reply(502, "<html>") },
		"no answer":            func(*call) {},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				r.expectList().reply(200, first)
				fail(r.expect("continue=next"))
				again := r.expectList()
				if r.wantChanges(); r.store.Synced() || again.URL.Query().Has("continue") {
					t.Fatalf("synced is %t, and the next request %s", r.store.Synced(), again.URL)
				}
				again.reply(200, page("20", "more", object("b", "2", "blue")))
				r.expect("continue=more").reply(200, page("20", "", object("c", "3", "green")))
				r.expectWatch("20")
				r.wantChanges("b:>blue", "c:>green")
			})
		})
	}
}

func TestWatchKeepsStoreAndIndexCurrent(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		watch := r.watching()
		send(watch, "ADDED", object("c", "11", "red"))
		send(watch, "MODIFIED", object("a", "12", "blue"))
		send(watch, "ADDED", object("d", "13", "grey"))
		r.wantChanges("a:red>blue", "c:>red")
		if red, blue := r.byColor.Get("red"), r.byColor.Get("blue"); len(red) != 1 || len(blue) != 2 {
			t.Errorf("the index has %v and %v", red, blue)
		}
		send(watch, "DELETED", object("b", "14", "blue"))
		send(watch, "MODIFIED", object("c", "15", "grey"))
		r.wantChanges("b:blue>", "c:red>")
		if r.store.Len() != 1 || r.byColor.Get("red") != nil {
			t.Errorf("left are %v", r.store.List())
		}
	})
}

func TestWatchResumesWhereItWas(t *testing.T) {
	for name, interrupt := range map[string]func(*io.PipeWriter){
		"closed":           func(w *io.PipeWriter) { _ = w.Close() },
		"cut":              func(w *io.PipeWriter) { w.CloseWithError(io.ErrUnexpectedEOF) },
		"cut in an event":  func(w *io.PipeWriter) { _, _ = io.WriteString(w, `{"type":"DELETED","object":{"me`); _ = w.Close() },
		"frozen":           func(*io.PipeWriter) {},
		"an error in band": func(w *io.PipeWriter) { send(w, "ERROR", status(500, "InternalError", "")) },
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(_ *testing.T, r *rig) {
				watch := r.watching()
				send(watch, "BOOKMARK", `{"metadata":{"resourceVersion":"17"}}`)
				interrupt(watch)
				send(r.expectWatch("17").stream(), "DELETED", object("a", "18", "red"))
				r.wantChanges("a:red>")
			})
		})
	}
}

func TestRelistFindsWhatTheWatchMissed(t *testing.T) {
	for name, expired := range map[string]string{
		"too old": status(410, "Expired", ""),
		"too new": status(504, "Timeout", `"causes":[{"reason":"ResourceVersionTooLarge"}]`),
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(_ *testing.T, r *rig) {
				send(r.watching(), "ERROR", expired)
				r.expectList().reply(200, page("30", "", object("b", "2", "blue"), object("c", "25", "green")))
				r.expectWatch("30")
				r.wantChanges("a:red>", "c:>green")
			})
		})
	}
}

func TestAChangeSaysWhetherAWatchSawIt(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		watch := r.watching()
		listed := map[string]bool{}
		r.store.OnChange(func(c Change[string]) { listed[c.Key.Name] = c.Listed })
		send(watch, "DELETED", object("a", "11", "red"))
		send(watch, "ERROR", status(410, "Expired", ""))
		r.expectList().reply(200, page("30", ""))
		r.wantChanges("a:red>", "b:blue>")
		if listed["a"] || !listed["b"] {
			t.Errorf("Listed is %v, want it for b alone", listed)
		}
	})
}

func TestRetriesArePacedButNeverSlow(t *testing.T) {
	for name, c := range map[string]struct {
		fail        func(*call)
		least, most time.Duration
	}{
		"unreachable":    {func(c *call) { c.drop() }, firstRetry, 2 * time.Second},
		"closed at once": {func(c *call) { c.reply(200, "") }, firstRetry, 2 * time.Second},
		"throttled":      {func(c *call) { c.reply(429, "slow down", "Retry-After", "7") }, 7 * time.Second, 7 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				_ = r.watching().Close()
				next := r.expectWatch("10")
				for range 20 {
					failed := time.Now()
					c.fail(next)
					if next = r.expectWatch("10"); time.Since(failed) < c.least || time.Since(failed) > c.most {
						t.Fatalf("retried after %v", time.Since(failed))
					}
				}
				if r.wantChanges(); !r.store.Synced() {
					t.Error("the store no longer counts as synced")
				}
			})
		})
	}
}

func TestMissingCRD(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.expectList().reply(404, "404 page not found")
		if synctest.Wait(); !r.store.Synced() || r.store.Served() {
			t.Fatal("a kind with no CRD must be synced, and not served")
		}
		watch := r.watching()
		if !r.store.Served() {
			t.Fatal("the kind is served now")
		}

		_ = watch.Close()
		r.expectWatch("10").reply(404, "404 page not found")
		r.expectList().reply(404, "404 page not found")
		r.wantChanges() // a server that is starting may say so
		r.expectList().reply(404, "404 page not found")
		r.wantChanges("a:red>", "b:blue>")
	})
}

func TestForbiddenIsNotEmpty(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.expectList().reply(403, status(403, "Forbidden", ""))
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if err := r.group.AwaitSync(ctx); err == nil || !strings.Contains(err.Error(), "pods have not been listed") {
			t.Errorf("got %v", err)
		}
	})
}

func TestOneBadObjectStopsNoOther(t *testing.T) {
	withRig(t, func(_ *testing.T, r *rig) {
		watch := r.watching()
		deep := strings.Repeat("[", jsondoc.MaxDepth) + strings.Repeat("]", jsondoc.MaxDepth)
		send(watch, "ADDED", `{"metadata":{"namespace":"ns","name":"deep","resourceVersion":"11"},"spec":`+deep+`}`)
		send(watch, "MODIFIED", object("a", "12", "explosive"))
		send(watch, "ADDED", object("c", "13", "green"))
		r.wantChanges("a:red>red", "c:>green", "deep:>undecodable")
	})
}

func TestWaitingForWrites(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		watch := r.watching()
		if !r.store.HasSeen("9") || r.store.HasSeen("11") {
			t.Fatal("versions must compare as numbers")
		}
		time.AfterFunc(time.Second, func() { send(watch, "ADDED", object("left out", "11", "grey")) })
		time.AfterFunc(2*time.Second, func() { send(watch, "ADDED", object("late", "12", "green")) })
		if err := r.store.WaitForVersion(t.Context(), "11"); err != nil {
			t.Error(err)
		}
		if color, err := r.store.Await(t.Context(), Key{"ns", "late"}); color != "green" {
			t.Errorf("got %q, %v", color, err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := r.store.Await(ctx, Key{"ns", "never"}); err == nil {
			t.Error("a miss must be an error")
		}
	})
}

func TestRefreshWaitsForANewList(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.watching()
		refreshed := make(chan error, 1)
		go func() { refreshed <- r.group.Refresh(t.Context()) }()
		list := r.expectList()
		if synctest.Wait(); len(refreshed) > 0 || !r.store.Synced() {
			t.Fatal("until the list arrives, Refresh must wait and the store must serve")
		}
		list.reply(200, page("40", "", object("a", "39", "green"), object("b", "2", "blue")))
		if err := <-refreshed; err != nil {
			t.Fatal(err)
		}
		r.wantChanges("a:red>green")
	})
}

func TestStoreGroupsShareOneWatch(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.watching()
		group := r.group.NewStoreGroup()
		second := NewStore(group, Query{Resource: Pods}, colors)
		stop := group.Start()
		r.expectList().reply(200, page("10", "", object("a", "1", "red"), object("b", "2", "blue")))
		send(r.expectWatch("10").stream(), "ADDED", object("c", "11", "green"))
		if r.wantChanges("c:>green"); second.Len() != 3 {
			t.Errorf("the second store has %v", second.List())
		}
		if stop(); second.Synced() || second.Len() != 0 || r.store.Len() != 3 {
			t.Errorf("after stopping the second, they have %v and %v", r.store.List(), second.List())
		}
	})
}

func TestNotifyReplaysAndEnds(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		watch := r.watching()
		ctx, cancel := context.WithCancel(t.Context())
		told := make(chan Key, 10)
		r.store.Notify(ctx, func(c Change[string]) { told <- c.Key })
		cancel()
		synctest.Wait()
		send(watch, "ADDED", object("c", "11", "green"))
		if r.wantChanges("c:>green"); len(told) != 2 {
			t.Errorf("told of %d entries, want the two that were there", len(told))
		}
	})
}

func TestAgeAndHealthFollowWhatTheServerShows(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		want := func(seconds int, healthy bool) {
			t.Helper()
			synctest.Wait()
			want := fmt.Sprintf("# HELP graft_cache_age_seconds Time since the cache of the resource was last known to be current.\n"+
				"# TYPE graft_cache_age_seconds gauge\ngraft_cache_age_seconds{resource=\"pods\"} %d\n", seconds)
			if err := testutil.CollectAndCompare(r.cache, strings.NewReader(want), "graft_cache_age_seconds"); err != nil {
				t.Error(err)
			}
			if r.group.Healthy() != healthy {
				t.Errorf("at an age of %d s, Healthy is %t", seconds, !healthy)
			}
		}
		answer := func() {
			go func() { _, _ = r.cache.client.Get(t.Context(), Leases.At(Key{"ns", "lease"})) }()
			r.expect("leases").reply(200, "{}")
		}
		watch := r.watching()
		want(0, true)
		time.Sleep(15 * time.Second)
		_ = watch.Close()
		r.expectWatch("10").stream()
		want(15, false) // the server ends watches on time even without etcd
		answer()
		want(0, true)

		hung := time.Now()
		again := r.expectWatch("10")
		if waited := time.Since(hung); waited > 30*time.Second {
			t.Errorf("a hung watch was replaced after %v", waited)
		}
		watch = again.stream()
		time.Sleep(time.Until(hung.Add(time.Since(hung).Truncate(time.Second) + 2*time.Second)))
		answer()
		want(int(time.Since(hung).Seconds()), false) // neither an answer nor an open watch proves anything
		_ = watch.Close()
		want(0, true)
	})
}

func TestAThrottledPageIsAskedForAgain(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.expectList().reply(200, page("10", "next", object("a", "1", "red")))
		r.expect("continue=next").reply(429, status(429, "TooManyRequests", ""), "Retry-After", "4")
		throttled := time.Now()
		r.expect("continue=next").reply(429, "slow down")
		if waited := time.Since(throttled); waited != 4*time.Second {
			t.Errorf("asked again after %v", waited)
		}
		r.expect("continue=next").reply(503, "starting", "Retry-After", "1")
		r.expect("continue=next").reply(200, page("10", "", object("b", "2", "blue")))
		r.wantChanges("a:>red", "b:>blue")
	})
}

func TestLargeObjectsAreReadOneAtATime(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		padding := strings.Repeat(" ", 2*largeObjectBytes)
		watch := r.watching()
		listed := make(chan string, 10)
		go func() {
			_, _ = r.cache.client.List(t.Context(), Query{Resource: Nodes}, func(obj *jsondoc.Value) { listed <- KeyOf(obj).Name })
		}()
		list := r.expect("nodes").stream()

		_, _ = io.WriteString(watch, `{"type":"ADDED",`+padding)
		go func() {
			_, _ = io.WriteString(list, page("10", "", object("small", "1", ""), "{"+padding+object("large", "2", "")[1:]))
		}()
		synctest.Wait()
		if len(listed) != 1 {
			t.Errorf("while a watch reads a large object, %d were listed; want only the small one", len(listed))
		}
		// The next event arrives in the same read as the end of the large one.
		_, _ = io.WriteString(watch, `"object":`+object("c", "11", "green")+`}{"type":"ADDED","object":`+object("d", "12", "pink")+"}")
		r.wantChanges("c:>green", "d:>pink")
		if len(listed) != 2 {
			t.Errorf("afterwards %d were listed, want 2", len(listed))
		}
	})
}

func TestFilledStoreGroup(t *testing.T) {
	group := NewCache(nil, quiet).NewStoreGroup()
	store := NewStore(group, Query{Resource: Pods, Namespace: "ns", LabelSelector: "app", FieldSelector: "metadata.name!=other"}, colors)
	if err := group.Fill(func(Query, func(*jsondoc.Value)) error { return nil }); err != nil || !group.Synced() {
		t.Fatalf("Fill: %v", err)
	}
	put := func(kind, namespace, name, labels string) {
		group.Put(jsondoc.Raw(fmt.Sprintf(`{"apiVersion":"v1","kind":%q,"metadata":{"namespace":%q,"name":%q,"labels":{%s}},"spec":{"color":%[3]q}}`,
			kind, namespace, name, labels)).Value())
	}
	put("Pod", "ns", "kept", `"app":"x"`)
	put("Pod", "ns", "relabelled", `"app":"x"`)
	put("Pod", "ns", "relabelled", ``)
	put("Pod", "ns", "other", `"app":"x"`)
	put("Pod", "elsewhere", "far", `"app":"x"`)
	put("Secret", "ns", "secret", `"app":"x"`)
	if got := store.List(); !slices.Equal(got, []string{"kept"}) {
		t.Errorf("the store has %v", got)
	}
	if _, err := store.Await(t.Context(), Key{"ns", "absent"}); err == nil {
		t.Error("a filled store must not wait for more")
	}
}
