package kube

import (
	"log/slog"
	"testing"

	"github.com/graft/graft/internal/jsondoc"
)

func TestFillAllListsEachQueryOnce(t *testing.T) {
	cache := NewCache(nil, slog.New(slog.DiscardHandler))
	first, second, child := cache.NewStoreGroup(), cache.NewStoreGroup(), cache.NewStoreGroup()
	second.onDemand = append(second.onDemand, child)
	keep := func(Key, *jsondoc.Value) (bool, bool) { return true, true }
	stores := []*Store[bool]{
		NewStore(first, Query{Resource: Pods}, keep), NewStore(second, Query{Resource: Pods}, keep), NewStore(child, Query{Resource: Nodes}, keep),
	}
	lists := 0
	err := FillAll(func(_ Query, each func(*jsondoc.Value)) error {
		lists++
		each(jsondoc.Raw(`{"metadata":{"name":"a","resourceVersion":"1"}}`).Value())
		return nil
	}, first, second)
	if err != nil || lists != 2 {
		t.Errorf("got %d lists and %v, want 2", lists, err)
	}
	for i, store := range stores {
		if store.Len() != 1 || !store.Synced() {
			t.Errorf("store %d is not filled", i)
		}
	}
}
