package main

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/graft/graft/e2e/internal/api"
)

// A proxy stands between Graft and the API server, and holds more objects than
// etcd on a small machine takes. It answers Graft's writes to them, and acts as
// their kubelets and as the DaemonSet controller. All else goes to the API server.
type proxy struct {
	samples     *samples
	kubeconfig  string
	collections map[string]*collection
	// leaseTaken makes Graft a follower.
	leaseTaken atomic.Bool

	writing           sync.Mutex
	upgrades, deletes atomic.Int64 // of pods
	failure           atomic.Pointer[error]
}

func (b *bench) newProxy(s *samples) *proxy {
	p := &proxy{samples: s, collections: map[string]*collection{}}
	for _, resource := range []string{"namespaces", "nodes", "pods", "sidecarsets", "daemonsets", "controllerrevisions"} {
		p.collections[resource] = newCollection()
	}
	for _, namespace := range b.List("namespace") {
		p.add("namespaces", newTemplate(namespace), variables{})
	}
	p.kubeconfig = b.Interpose(p.serve)
	return p
}

func (p *proxy) add(resource string, t *template, v variables) {
	p.collections[resource].store("ADDED", object{template: t, variables: v})
}

// err returns the first request that the proxy could not answer as the API server would.
func (p *proxy) err() error {
	if err := p.failure.Load(); err != nil {
		return *err
	}
	return nil
}

var resourcePath = regexp.MustCompile(`^/(?:api|apis/[^/]+)/[^/]+(?:/namespaces/([^/]+))?/([^/]+)(?:/([^/]+))?`)

func (p *proxy) serve(w http.ResponseWriter, req *http.Request, server http.Handler) {
	var namespace, resource, name string
	if match := resourcePath.FindStringSubmatch(req.URL.Path); match != nil {
		namespace, resource, name = match[1], match[2], match[3]
	}
	var err error
	switch c := p.collections[resource]; {
	case resource == "leases" && req.Method == http.MethodGet && p.leaseTaken.Load():
		_, _ = fmt.Fprintf(w, `{"metadata":{"resourceVersion":"%d"},"spec":{"holderIdentity":"another"}}`, time.Now().UnixNano())
	case resource == "events":
		// The API server lacks their namespaces.
		event, _ := io.ReadAll(req.Body)
		_, _ = w.Write(event)
	case c == nil:
		server.ServeHTTP(w, req)
	case name == "" && req.Method == http.MethodGet:
		err = c.serve(w, req, namespace)
	default:
		err = p.serveObject(w, req, c, namespace+"/"+name)
	}
	if err != nil && req.Context().Err() == nil {
		p.failure.CompareAndSwap(nil, new(fmt.Errorf("the proxy cannot answer %s %s: %w", req.Method, req.URL, err)))
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

func (p *proxy) serveObject(w http.ResponseWriter, req *http.Request, c *collection, key string) error {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return err
	}
	p.writing.Lock()
	defer p.writing.Unlock()
	o := c.get(key)
	switch {
	case req.Method == http.MethodPost || req.Method == http.MethodPut:
		return http.ErrNotSupported
	case o == nil:
		http.Error(w, status(http.StatusNotFound, "NotFound"), http.StatusNotFound)
		return nil
	case strings.Contains(string(body), `"resourceVersion":"`) && !strings.Contains(string(body), o.expand(`"resourceVersion":"${version}"`)):
		http.Error(w, status(http.StatusConflict, "Conflict"), http.StatusConflict)
		return nil
	case req.Method == http.MethodDelete:
		p.replacePod(o)
	case req.Method == http.MethodPatch:
		if o, err = p.patch(c, o, req.Header.Get("Content-Type"), body); err != nil {
			return err
		}
	}
	_, _ = io.WriteString(w, o.expand(o.whole))
	return nil
}

// replacePod deletes a DaemonSet's pod, and puts a current one on its node.
func (p *proxy) replacePod(old *object) {
	p.collections["pods"].store("DELETED", *old)
	v := old.variables
	v.generation++
	p.add("pods", p.samples.daemonPods[1], v)
	p.deletes.Add(1)
}

func (p *proxy) patch(c *collection, o *object, contentType string, patch []byte) (_ *object, err error) {
	text := []byte(o.expand(o.whole))
	if contentType == api.StrategicPatch {
		text, err = strategicpatch.StrategicMergePatch(text, patch, corev1.Pod{})
	} else {
		text, err = jsonpatch.MergePatch(text, patch)
	}
	if err != nil {
		return nil, err
	}
	patched, err := api.Parse(text)
	if err != nil {
		return nil, err
	}
	stored := c.store("MODIFIED", object{template: newTemplate(patched), variables: o.variables})
	if c == p.collections["pods"] {
		p.restartContainers(stored)
	}
	return stored, nil
}

// restartContainers does what a kubelet does with a container that has a new image. It is ready at once.
func (p *proxy) restartContainers(pod *object) {
	for _, container := range pod.parsed.Items("spec.containers") {
		name := container.Str("name")
		if pod.parsed.Named("status.containerStatuses", name)["image"] == container["image"] {
			continue
		}
		restarted, _ := api.Parse(pod.whole) // it is our own JSON
		s := restarted.Named("status.containerStatuses", name)
		s["image"], s["imageID"], s["containerID"] = container["image"], p.samples.newImageID, containerID(rand.Text())
		s["restartCount"] = s.Int("restartCount") + 1
		p.collections["pods"].store("MODIFIED", object{template: newTemplate(restarted), variables: pod.variables})
		p.upgrades.Add(1)
	}
}
