package kube

import (
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// A Cache runs the watches behind all stores, one for each distinct query.
type Cache struct {
	client *Client
	log    *slog.Logger

	mu         sync.Mutex
	reflectors map[Query]*reflector

	refreshing atomic.Int32 // the calls of Refresh that are under way
	demands    sync.Mutex
	demanded   []sink // the stores that wait to be started together
}

// NewCache returns a cache that watches nothing until a StoreGroup runs. The client
// may be nil if groups are only ever filled.
func NewCache(client *Client, log *slog.Logger) *Cache {
	return &Cache{client: client, log: log, reflectors: map[Query]*reflector{}}
}

// restart stops the reflectors of the given stores, lets change alter each, and
// starts those that still have a store again.
func (c *Cache) restart(stores []sink, change func(*reflector, sink)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	stopped := map[Query]*reflector{}
	for _, store := range stores {
		query := store.query()
		if stopped[query] == nil {
			stopped[query] = c.stoppedReflector(query)
		}
		change(stopped[query], store)
	}
	for query, r := range stopped {
		if len(r.sinks) == 0 {
			delete(c.reflectors, query)
			continue
		}
		c.reflectors[query] = r
		r.start()
	}
}

func (c *Cache) stoppedReflector(query Query) *reflector {
	if r := c.reflectors[query]; r != nil {
		r.stop()
		return r
	}
	r := &reflector{query: query, client: c.client, log: c.log}
	r.currentAt.Store(new(time.Now()))
	return r
}

func attach(r *reflector, store sink) {
	r.sinks, r.version = append(r.sinks, store), ""
	store.state().reflector.Store(r)
}

func detach(r *reflector, store sink) {
	r.sinks = slices.DeleteFunc(r.sinks, func(other sink) bool { return other == store })
	store.state().reflector.Store(nil)
	store.reset()
}

var (
	cacheSynced  = cacheMetric("synced", "Whether the resource has been listed in full.")
	cacheAge     = cacheMetric("age_seconds", "Time since the cache of the resource was last known to be current.")
	cacheObjects = cacheMetric("objects", "Entries that stores hold for the resource.")
	cacheLists   = cacheMetric("lists_total", "Full lists of the resource.")
)

func cacheMetric(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("graft_cache_"+name, help, []string{"resource"}, nil)
}

// Describe implements prometheus.Collector.
func (c *Cache) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{cacheSynced, cacheAge, cacheObjects, cacheLists} {
		out <- desc
	}
}

// Collect implements prometheus.Collector. Of several queries for one resource, the worst counts.
func (c *Cache) Collect(out chan<- prometheus.Metric) {
	type figures struct{ synced, age, objects, lists float64 }
	byResource := map[string]*figures{}
	c.mu.Lock()
	for query, r := range c.reflectors {
		name := query.Resource.String()
		if byResource[name] == nil {
			byResource[name] = &figures{synced: 1}
		}
		f := byResource[name]
		f.age, f.lists = max(f.age, r.age().Seconds()), f.lists+float64(r.lists.Load())
		for _, store := range r.sinks {
			f.objects += float64(store.Len())
			if !store.state().Synced() {
				f.synced = 0
			}
		}
	}
	c.mu.Unlock()
	for name, f := range byResource {
		out <- prometheus.MustNewConstMetric(cacheSynced, prometheus.GaugeValue, f.synced, name)
		out <- prometheus.MustNewConstMetric(cacheAge, prometheus.GaugeValue, f.age, name)
		out <- prometheus.MustNewConstMetric(cacheObjects, prometheus.GaugeValue, f.objects, name)
		out <- prometheus.MustNewConstMetric(cacheLists, prometheus.CounterValue, f.lists, name)
	}
}
