package kube

import "github.com/graft/graft/internal/jsondoc"

// FillAll is StoreGroup.Fill for several groups. Stores with equal queries share
// one list, so pods are listed once however many features keep them.
func FillAll(list Lister, groups ...*StoreGroup) error {
	var queries []Query
	stores := map[Query][]sink{}
	var onDemand []*StoreGroup
	for _, g := range groups {
		onDemand = append(onDemand, g.onDemand...)
		g.filled.Store(true)
		for _, store := range g.stores {
			if stores[store.query()] == nil {
				queries = append(queries, store.query())
			}
			stores[store.query()] = append(stores[store.query()], store)
		}
	}
	for _, query := range queries {
		if err := fill(list, query, stores[query]); err != nil {
			return err
		}
	}
	if len(onDemand) > 0 {
		return FillAll(list, onDemand...)
	}
	return nil
}

func fill(list Lister, query Query, stores []sink) error {
	adds, publishes := make([]func(*jsondoc.Value), len(stores)), make([]func(string), len(stores))
	for i, store := range stores {
		adds[i], publishes[i] = store.beginList()
	}
	err := list(query, func(obj *jsondoc.Value) {
		for _, add := range adds {
			add(obj)
		}
	})
	if err != nil {
		return err
	}
	for i, store := range stores {
		store.state().final.Store(true)
		publishes[i]("0")
	}
	return nil
}

// Queries returns the query of each of the group's stores.
func (g *StoreGroup) Queries() []Query {
	queries := make([]Query, len(g.stores))
	for i, store := range g.stores {
		queries[i] = store.query()
	}
	for _, child := range g.onDemand {
		queries = append(queries, child.Queries()...)
	}
	return queries
}
