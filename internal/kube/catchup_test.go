package kube

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// catchUp starts a CatchUp, and returns a function that says how it stands.
func (r *rig) catchUp(within Key) (state func() string) {
	result := make(chan error, 1)
	go func() {
		ctx, cancel := context.WithTimeout(r.t.Context(), 3*time.Second)
		defer cancel()
		result <- r.store.CatchUp(ctx, within)
	}()
	synctest.Wait()
	return func() string {
		synctest.Wait()
		if len(result) == 0 {
			return "waiting"
		}
		if err := <-result; err != nil {
			return err.Error()
		}
		return "done"
	}
}

func TestCatchUpWaitsForWhatTheListShows(t *testing.T) {
	a, b := object("a", "1", "red"), object("b", "2", "blue")
	for name, c := range map[string]struct {
		listed        []string
		event, object string
	}{
		"no change": {listed: []string{a, b}},
		"a create":  {[]string{a, b, object("c", "11", "")}, "ADDED", object("c", "11", "green")},
		"an update": {[]string{object("a", "11", ""), b}, "MODIFIED", object("a", "11", "green")},
		"a delete":  {[]string{a}, "DELETED", object("b", "11", "blue")},

		"an object that the store leaves out": {[]string{a, b, object("c", "11", "")}, "ADDED", object("c", "11", "grey")},
		"a delete, and the name used again":   {[]string{a}, "MODIFIED", object("b", "51", "blue")},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				watch := r.watching()
				state := r.catchUp(Key{})
				list := r.expectList()
				if list.URL.Query().Has("resourceVersion") || !strings.Contains(list.Header.Get("Accept"), "PartialObjectMetadataList") {
					t.Errorf("asked for %s as %s", list.URL, list.Header.Get("Accept"))
				}
				list.reply(200, page("50", "", c.listed...))
				if c.event != "" {
					if got := state(); got != "waiting" {
						t.Fatalf("before the event: %s", got)
					}
					send(watch, c.event, c.object)
				}
				if got := state(); got != "done" {
					t.Errorf("got %s", got)
				}
			})
		})
	}
}

func TestCatchUpWithinOneObject(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.watching()
		state := r.catchUp(Key{"ns", "a"})
		r.expect("/namespaces/ns/pods", "fieldSelector=metadata.name%3Da").reply(200, page("50", "", object("a", "1", "")))
		if got := state(); got != "done" {
			t.Errorf("got %s", got)
		}
	})
}

func TestCatchUpsShareAReadThatStartsAfterThem(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.watching()
		unchanged := page("50", "", object("a", "1", ""), object("b", "2", ""))
		first := r.catchUp(Key{})
		underWay := r.expectList()
		second, third := r.catchUp(Key{}), r.catchUp(Key{})
		underWay.reply(200, unchanged)
		if got := first() + " " + second() + " " + third(); got != "done waiting waiting" {
			t.Fatalf("after one read: %s", got)
		}
		r.expectList().reply(200, unchanged)
		if got := second() + " " + third(); got != "done done" {
			t.Errorf("after two reads: %s", got)
		}
		r.expectWatch("10") // and no third read
	})
}

func TestCatchUpListsAgainPastAHungWatch(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.watching()
		state, changed := r.catchUp(Key{}), page("50", "", object("a", "11", "green"))
		r.expectList().reply(200, changed)
		r.expectList().reply(200, changed)
		r.wantChanges("a:red>green", "b:blue>")
		if got := state(); got != "done" {
			t.Errorf("got %s", got)
		}
	})
}

func TestCatchUpFailsWithoutTheServer(t *testing.T) {
	for name, fail := range map[string]func(*call){"dropped": (*call).drop, "unanswered": func(*call) { time.Sleep(4 * time.Second) }} {
		withRig(t, func(t *testing.T, r *rig) {
			r.watching()
			state := r.catchUp(Key{})
			fail(r.expectList())
			if got := state(); !strings.Contains(got, "cannot confirm that the cache of pods is current") {
				t.Errorf("%s: got %s", name, got)
			}
		})
	}
}
