// Package kubelet plays the kubelet of nodes that do not exist. It starts,
// restarts and removes their pods, as e2e/testdata/cases/README.md describes.
package kubelet

import (
	"context"
	"net/http"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/graft/graft/e2e/internal/api"
)

const (
	boundPods  = "/api/v1/pods?fieldSelector=spec.nodeName!%3D"
	workers    = 4
	retryDelay = 200 * time.Millisecond
)

// A Node is what a Kubelet knows of a node.
type Node struct {
	Ready bool
	// CPU is the most that one pod can be resized to.
	CPU resource.Quantity
}

// A Kubelet serves the nodes given to SetNode. It opens no watch before the first.
type Kubelet struct {
	client  *api.Client
	ctx     context.Context
	stop    context.CancelFunc
	started sync.Once
	running sync.WaitGroup

	mu      sync.Mutex
	changed *sync.Cond
	nodes   map[string]Node       // by name
	pods    map[string]api.Object // by UID
	pending map[string]bool       // UIDs to look at
	paused  bool
}

// New returns a Kubelet with no nodes.
func New(client *api.Client) *Kubelet {
	k := &Kubelet{client: client, nodes: map[string]Node{}, pods: map[string]api.Object{}, pending: map[string]bool{}}
	k.changed = sync.NewCond(&k.mu)
	k.ctx, k.stop = context.WithCancel(context.Background())
	return k
}

// SetNode serves a node from now on. It does not write the Node object.
func (k *Kubelet) SetNode(name string, node Node) {
	k.started.Do(func() {
		k.running.Go(k.listAndWatch)
		for range workers {
			k.running.Go(k.runWorker)
		}
	})
	k.update(func() {
		k.nodes[name] = node
		for uid, pod := range k.pods {
			if pod.Str("spec.nodeName") == name {
				k.pending[uid] = true
			}
		}
	})
}

// Serves reports whether the node was given to SetNode.
func (k *Kubelet) Serves(node string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	_, ok := k.nodes[node]
	return ok
}

// Forget leaves a node's pods as they are from now on.
func (k *Kubelet) Forget(node string) { k.update(func() { delete(k.nodes, node) }) }

// Pause holds back all work until Resume, as a slow image pull would.
func (k *Kubelet) Pause() { k.update(func() { k.paused = true }) }

// Resume catches up after Pause.
func (k *Kubelet) Resume() { k.update(func() { k.paused = false }) }

// Stop ends the Kubelet and waits for its requests.
func (k *Kubelet) Stop() {
	k.update(k.stop)
	k.running.Wait()
}

func (k *Kubelet) update(change func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	change()
	k.changed.Broadcast()
}

// listAndWatch lists and watches pods, starting over whenever the watch breaks.
func (k *Kubelet) listAndWatch() {
	for ; k.ctx.Err() == nil; time.Sleep(retryDelay) {
		list, err := k.client.Get(boundPods)
		if err != nil {
			continue
		}
		k.update(func() { clear(k.pods) })
		for _, pod := range list.Items("items") {
			k.observe(api.Event{Object: pod})
		}
		_ = k.client.Watch(k.ctx, boundPods, list.Str("metadata.resourceVersion"), k.observe)
	}
}

func (k *Kubelet) observe(event api.Event) {
	uid := event.Object.UID()
	k.update(func() {
		if event.Type == "DELETED" {
			delete(k.pods, uid)
			return
		}
		k.pods[uid], k.pending[uid] = event.Object, true
	})
}

func (k *Kubelet) runWorker() {
	for {
		pod, node := k.next()
		if pod == nil {
			return
		}
		// After a conflict or a 404, the watch delivers the change.
		err := k.sync(pod, node)
		if code := api.Code(err); err != nil && code != http.StatusConflict && code != http.StatusNotFound {
			k.enqueueAfter(pod.UID(), retryDelay)
		}
	}
}

func (k *Kubelet) enqueueAfter(uid string, delay time.Duration) {
	time.AfterFunc(delay, func() { k.update(func() { k.pending[uid] = true }) })
}

// next waits for a pod to look at. It returns nil once the Kubelet has stopped.
func (k *Kubelet) next() (pod api.Object, node Node) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for ; k.ctx.Err() == nil; k.changed.Wait() {
		if k.paused {
			continue
		}
		for uid := range k.pending {
			delete(k.pending, uid)
			if node, ours := k.nodes[k.pods[uid].Str("spec.nodeName")]; ours {
				return k.pods[uid], node
			}
		}
	}
	return nil, Node{}
}

func (k *Kubelet) sync(obj api.Object, node Node) error {
	var pod corev1.Pod
	if err := obj.Decode(&pod); err != nil {
		return err
	}
	path := "/api/v1/namespaces/" + pod.Namespace + "/pods/" + pod.Name
	if node.Ready && pod.DeletionTimestamp != nil {
		options := api.Object{"gracePeriodSeconds": 0, "preconditions": api.Object{"uid": pod.UID}}
		_, err := k.client.Do(http.MethodDelete, path, "", options)
		return err
	}
	status, requeueAfter := nextStatus(&pod, node, time.Now())
	if requeueAfter > 0 {
		k.enqueueAfter(obj.UID(), requeueAfter)
	}
	if equality.Semantic.DeepEqual(status, &pod.Status) {
		return nil
	}
	pod.Status = *status
	_, err := k.client.Do(http.MethodPut, path+"/status", "", &pod)
	return err
}
