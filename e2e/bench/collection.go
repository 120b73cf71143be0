package main

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/graft/graft/e2e/internal/api"
)

// A template is an object with variables, such as ${set}, in its text.
type template struct {
	parsed         api.Object
	whole, partial string
}

func newTemplate(obj api.Object) *template {
	obj.Map("metadata")["resourceVersion"] = "${version}"
	partial := api.Object{"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": obj["metadata"]}
	return &template{obj, obj.String(), partial.String()}
}

// An object is one version of a synthetic object. Its text is made each time
// that it is sent, since 150,000 pods would take gigabytes.
type object struct {
	*template
	variables
	version int
}

func (o *object) expand(text string) string {
	return os.Expand(text, func(name string) string {
		if name == "version" {
			return strconv.Itoa(o.version)
		}
		return o.value(name)
	})
}

func (o *object) field(path string, keys ...string) string {
	return o.expand(o.parsed.Str(path, keys...))
}

func (o *object) key() string { return o.field("metadata.namespace") + "/" + o.field("metadata.name") }

// A query is what a list or a watch asks for.
type query struct {
	namespace    string
	labels       labels.Selector
	fields       fields.Selector
	metadataOnly bool
}

func (q query) selects(o *object) bool {
	ownLabels, ownFields := labels.Set{}, fields.Set{}
	required, _ := q.labels.Requirements()
	for _, r := range required {
		if value := o.field("metadata.labels", r.Key()); value != "" {
			ownLabels[r.Key()] = value
		}
	}
	for _, r := range q.fields.Requirements() {
		ownFields[r.Field] = o.field(r.Field)
	}
	return (q.namespace == "" || q.namespace == o.field("metadata.namespace")) && q.labels.Matches(ownLabels) && q.fields.Matches(ownFields)
}

func (q query) text(o *object) string {
	if q.metadataOnly {
		return o.expand(o.partial)
	}
	return o.expand(o.whole)
}

type event struct {
	kind string
	*object
}

// A collection holds the synthetic objects of one resource, and serves lists and watches of them.
type collection struct {
	listed, watched atomic.Int64 // objects sent

	mu        sync.Mutex
	objects   []*object // nil where one was deleted
	positions map[string]int
	events    []event
	version   int
	oldest    int           // a watch cannot go on from an earlier version
	changed   chan struct{} // closed at the next change
	snapshots [][]*object   // of the lists that have more than one page
}

func newCollection() *collection {
	return &collection{positions: map[string]int{}, version: 1, changed: make(chan struct{})}
}

func (c *collection) get(key string) *object {
	c.mu.Lock()
	defer c.mu.Unlock()
	if at, found := c.positions[key]; found {
		return c.objects[at]
	}
	return nil
}

// store adds, modifies or deletes an object, as kind says, and returns it with its new version.
func (c *collection) store(kind string, o object) *object {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.advance()
	o.version = c.version
	c.events = append(c.events, event{kind, &o})
	switch key := o.key(); kind {
	case "ADDED":
		c.positions[key], c.objects = len(c.objects), append(c.objects, &o)
	case "MODIFIED":
		c.objects[c.positions[key]] = &o
	case "DELETED":
		c.objects[c.positions[key]] = nil
	}
	return &o
}

// expire ends the watches as a restart of the API server does, so that Graft must list again.
func (c *collection) expire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.advance()
	c.oldest = c.version
}

func (c *collection) advance() {
	c.version++
	close(c.changed)
	c.changed = make(chan struct{})
}

func (c *collection) list(w http.ResponseWriter, req *http.Request, q query) {
	var snapshot, next, version int
	limit, _ := strconv.Atoi(req.FormValue("limit"))
	c.mu.Lock()
	if _, err := fmt.Sscanf(req.FormValue("continue"), "%d-%d-%d", &snapshot, &next, &version); err != nil {
		snapshot, version = len(c.snapshots), c.version
		c.snapshots = append(c.snapshots, slices.Clone(c.objects))
	}
	objects := c.snapshots[snapshot]
	c.mu.Unlock()

	page := bufio.NewWriterSize(w, 64<<10)
	_, _ = page.WriteString(`{"items":[`)
	sent, token := 0, ""
	for ; next < len(objects) && (sent < limit || limit == 0); next++ {
		if o := objects[next]; o != nil && q.selects(o) {
			_, _ = page.WriteString(","[:min(sent, 1)] + q.text(o))
			sent++
		}
	}
	if next < len(objects) {
		token = fmt.Sprintf("%d-%d-%d", snapshot, next, version)
	}
	_, _ = fmt.Fprintf(page, `],"metadata":{"resourceVersion":"%d","continue":%q}}`, version, token)
	_ = page.Flush() // it fails only if Graft has gone
	c.listed.Add(int64(sent))
}

func (c *collection) watch(w http.ResponseWriter, req *http.Request, q query) {
	after, _ := strconv.Atoi(req.FormValue("resourceVersion"))
	seconds, _ := strconv.Atoi(req.FormValue("timeoutSeconds"))
	ctx, cancel := context.WithTimeout(req.Context(), time.Duration(seconds)*time.Second)
	defer cancel()
	for ctx.Err() == nil {
		c.mu.Lock()
		events, oldest, changed := c.events, c.oldest, c.changed
		c.mu.Unlock()
		if after < oldest {
			_, _ = fmt.Fprintln(w, `{"type":"ERROR","object":`+status(http.StatusGone, "Expired")+`}`)
			return
		}
		first := sort.Search(len(events), func(i int) bool { return events[i].version > after })
		for _, e := range events[first:] {
			if ctx.Err() == nil && q.selects(e.object) {
				_, _ = fmt.Fprintf(w, "{\"type\":%q,\"object\":%s}\n", e.kind, q.text(e.object))
				c.watched.Add(1)
			}
			after = e.version
		}
		_ = http.NewResponseController(w).Flush()
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (c *collection) serve(w http.ResponseWriter, req *http.Request, namespace string) (err error) {
	q := query{namespace: namespace, metadataOnly: strings.Contains(req.Header.Get("Accept"), "PartialObjectMetadata")}
	if q.labels, err = labels.Parse(req.FormValue("labelSelector")); err != nil {
		return err
	}
	if q.fields, err = fields.ParseSelector(req.FormValue("fieldSelector")); err != nil {
		return err
	}
	if req.FormValue("watch") == "" {
		c.list(w, req, q)
	} else {
		c.watch(w, req, q)
	}
	return nil
}

func status(code int, reason string) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"Status","status":"Failure","code":%d,"reason":%q}`, code, reason)
}
