package kube

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestFollowersShareOneList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, client := newScript(t)
		rules := NewCache(client, quiet).NewStoreGroup()
		NewStore(rules, Query{Resource: Namespaces}, colors)
		first, second := rules.NewOnDemandGroup(), rules.NewOnDemandGroup()
		firstPods, secondPods := NewStore(first, Query{Resource: Pods}, colors), NewStore(second, Query{Resource: Pods}, colors)
		defer rules.Start()()
		s.expect("/namespaces?").reply(200, page("5", ""))
		s.expectWatch("5").stream()

		listed := make(chan int, 2)
		work := func(pods *Store[string]) func(context.Context) {
			return func(ctx context.Context) {
				listed <- pods.Len()
				<-ctx.Done()
			}
		}
		// The second controller starts a second later, when its rules have been listed again.
		firstTerm, endFirst := context.WithCancel(t.Context())
		go first.Follow(firstTerm, work(firstPods))
		go func() {
			_ = rules.Refresh(t.Context())
			second.Follow(t.Context(), work(secondPods))
		}()
		slow := s.expect("/namespaces?")
		time.Sleep(time.Second)
		synctest.Wait()
		select {
		case early := <-s.calls:
			t.Fatalf("%s came before the other controller could join", early.URL)
		default:
		}
		slow.reply(200, page("6", ""))
		s.expectWatch("6").stream()

		s.expect("/pods?", "limit=").reply(200, page("10", "", object("a", "1", "red")))
		s.expectWatch("10").stream()
		if a, b := <-listed, <-listed; a != 1 || b != 1 {
			t.Fatalf("the controllers started with %d and %d pods, want 1", a, b)
		}

		endFirst()
		s.expectWatch("10").stream() // and no list
		if firstPods.Len() != 0 || first.Synced() || secondPods.Len() != 1 || !rules.Synced() {
			t.Errorf("%d pods are left in the group that ended, and %d in the other", firstPods.Len(), secondPods.Len())
		}
	})
}
