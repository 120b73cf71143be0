package rollout

import (
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/graft/graft/internal/kube"
)

// A podClass is the pods that have the same namespace, labels and sets, so that no
// selector can tell them apart. Usually they are the replicas of one workload.
type podClass struct {
	namespace string
	labels    kube.LabelSet
	sets      string // the injected ones, joined by commas
}

func classOf(p *pod) podClass { return podClass{p.namespace, p.labels, strings.Join(p.sets(), ",")} }

// A classCount is a class and its size.
type classCount struct {
	podClass
	pods int
}

// A podCounter counts the cluster's pods by class, so that finding the pods that a
// set selects costs neither a scan of all pods nor an index entry for each.
type podCounter struct {
	mu      sync.Mutex
	classes map[podClass]*classCount
	// byLabel indexes only the keys that a selector has asked about.
	byLabel     map[string]postings
	byNamespace postings
}

// postings lists classes under some value of theirs.
type postings map[string][]*classCount

func (p postings) add(value string, h *classCount) { p[value] = append(p[value], h) }

func (p postings) remove(value string, h *classCount) {
	if p[value] = slices.DeleteFunc(p[value], func(other *classCount) bool { return other == h }); len(p[value]) == 0 {
		delete(p, value)
	}
}

func newPodCounter() *podCounter {
	return &podCounter{classes: map[podClass]*classCount{}, byLabel: map[string]postings{}, byNamespace: postings{}}
}

// adjust adds pods, which may be negative, to a class.
func (c *podCounter) adjust(of podClass, pods int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	h := c.classes[of]
	if h == nil {
		h = &classCount{podClass: of}
		c.classes[of] = h
		c.post(h, postings.add)
	}
	if h.pods += pods; h.pods == 0 {
		delete(c.classes, of)
		c.post(h, postings.remove)
	}
}

func (c *podCounter) post(h *classCount, change func(postings, string, *classCount)) {
	change(c.byNamespace, h.namespace, h)
	for key, value := range h.labels.All() {
		if index := c.byLabel[key]; index != nil {
			change(index, value, h)
		}
	}
}

// candidates returns the classes that may meet a pod selector's requirements in
// the namespaces that inScope accepts; the caller must still test each.
func (c *podCounter) candidates(requirements labels.Requirements, inScope func(namespace string) bool) []classCount {
	c.mu.Lock()
	defer c.mu.Unlock()
	lists, found := c.narrowest(requirements)
	if !found {
		for namespace, list := range c.byNamespace {
			if inScope(namespace) {
				lists = append(lists, list)
			}
		}
	}
	var counts []classCount
	for _, list := range lists {
		for _, h := range list {
			counts = append(counts, *h)
		}
	}
	return counts
}

// narrowest returns the postings of the requirement that the fewest classes meet,
// or false if no requirement demands that a label be present.
func (c *podCounter) narrowest(requirements labels.Requirements) (best [][]*classCount, found bool) {
	fewest := 0
	for i := range requirements {
		var lists [][]*classCount
		switch r := &requirements[i]; r.Operator() {
		case selection.Equals, selection.In:
			for value := range r.Values() {
				lists = append(lists, c.indexOf(r.Key())[value])
			}
		case selection.Exists:
			for _, list := range c.indexOf(r.Key()) {
				lists = append(lists, list)
			}
		default:
			continue
		}
		size := 0
		for _, list := range lists {
			size += len(list)
		}
		if !found || size < fewest {
			best, fewest, found = lists, size, true
		}
	}
	return best, found
}

func (c *podCounter) indexOf(key string) postings {
	index := c.byLabel[key]
	if index == nil {
		index = postings{}
		for _, h := range c.classes {
			if value, found := h.labels.Lookup(key); found {
				index.add(value, h)
			}
		}
		c.byLabel[key] = index
	}
	return index
}
