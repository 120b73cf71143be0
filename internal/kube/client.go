// Package kube is the narrow Kubernetes client that Graft needs: a few
// requests, watched stores, a work queue, events and leader election.
//
// It stands in for client-go, which would double the binary and its memory.
// Add only calls that the program makes, and a fault test with each.
package kube

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
)

const (
	requestTimeout   = 30 * time.Second
	throttledRetries = 3
	jsonType         = "application/json"
)

// A Client makes requests to one API server. When the server refuses one, the
// error is its Status, for apierrors.IsNotFound, IsConflict and the like.
type Client struct {
	server string
	http   *http.Client
	// lastAnswer is when a request last showed the server and its storage to be alive.
	lastAnswer atomic.Pointer[time.Time]
	// largeObjectSlot is held by the list or watch that is reading a large object.
	largeObjectSlot chan struct{}
	surveySlots     chan struct{}
}

// NewClient returns a client with connections of its own. connect makes an
// authenticating HTTP client, after passing its transport to the given function.
func NewClient(server string, connect func(tune func(*http.Transport)) *http.Client) *Client {
	return &Client{
		server: strings.TrimSuffix(server, "/"), http: connect(tuneTransport),
		largeObjectSlot: make(chan struct{}, 1), surveySlots: make(chan struct{}, maxSurveys),
	}
}

func tuneTransport(t *http.Transport) {
	t.DialContext = (&net.Dialer{Timeout: 3 * time.Second, KeepAlive: 15 * time.Second}).DialContext
	t.TLSHandshakeTimeout = 10 * time.Second
	t.ForceAttemptHTTP2 = true
	t.DisableCompression = true
	t.HTTP2 = &http.HTTP2Config{
		// Without pings, a connection that dies silently freezes every cache for minutes.
		SendPingTimeout: 5 * time.Second,
		PingTimeout:     10 * time.Second,
		// A list arrives faster than we decode it; this bounds what waits in memory.
		MaxReceiveBufferPerStream: 256 << 10,
	}
}

// Get reads an object from the server, not from a cache.
func (c *Client) Get(ctx context.Context, ref Ref) (*jsondoc.Value, error) {
	return c.call(ctx, request{method: http.MethodGet, path: ref.path()})
}

// Create adds an object to a collection, and returns it as stored.
func (c *Client) Create(ctx context.Context, collection Ref, obj jsondoc.Raw) (*jsondoc.Value, error) {
	return c.call(ctx, request{method: http.MethodPost, path: collection.path(), body: obj, contentType: jsonType})
}

// DryRunCreate is Create, through all of admission, that stores nothing.
func (c *Client) DryRunCreate(ctx context.Context, collection Ref, obj jsondoc.Raw) (*jsondoc.Value, error) {
	return c.call(ctx, request{method: http.MethodPost, path: collection.path() + "?dryRun=All", body: obj, contentType: jsonType})
}

// Apply sends a server-side apply, which creates the object if it is missing.
// Unlike a Create, it needs no more than the rights to create and patch this one name.
func (c *Client) Apply(ctx context.Context, ref Ref, obj jsondoc.Raw) (*jsondoc.Value, error) {
	path := ref.path() + "?fieldManager=graft"
	return c.call(ctx, request{method: http.MethodPatch, path: path, body: obj, contentType: string(types.ApplyPatchType)})
}

// Update replaces an object. Send all of it, never a typed or trimmed copy.
func (c *Client) Update(ctx context.Context, ref Ref, obj jsondoc.Raw) (*jsondoc.Value, error) {
	return c.call(ctx, request{method: http.MethodPut, path: ref.path(), body: obj, contentType: jsonType})
}

// Patch changes an object, and returns it as stored. A patch that sets
// metadata.resourceVersion or metadata.uid fails if the object has another.
func (c *Client) Patch(ctx context.Context, ref Ref, kind types.PatchType, patch []byte) (*jsondoc.Value, error) {
	return c.call(ctx, request{method: http.MethodPatch, path: ref.path(), body: patch, contentType: string(kind)})
}

// PatchEdits sends the edits made to a whole object as read from the server. It
// fails with a conflict if the object has changed since. With no edits it sends nothing.
func (c *Client) PatchEdits(ctx context.Context, ref Ref, doc *jsondoc.Doc) (*jsondoc.Value, error) {
	if doc.Err() != nil || !doc.Changed() {
		return doc.Root(), doc.Err()
	}
	// A failed "test" would be a vague 422; a stale version is a 409.
	patch := []byte(`[{"op":"replace","path":"/metadata/resourceVersion","value":`)
	patch = append(jsondoc.AppendString(patch, ResourceVersionOf(doc.Root())), "},"...)
	return c.Patch(ctx, ref, types.JSONPatchType, append(patch, doc.Patch()[1:]...))
}

// PatchAt starts a merge patch or a strategic merge patch that fails with a
// conflict unless the object still has this resourceVersion.
func PatchAt(resourceVersion string) *jsondoc.Doc {
	patch := jsondoc.Edit(jsondoc.Raw("{}").Value())
	patch.Set(jsondoc.Path{"metadata", "resourceVersion"}, jsondoc.String(resourceVersion))
	return patch
}

// Delete removes an object, and its dependents in the background. That it is
// already gone is no error.
func (c *Client) Delete(ctx context.Context, ref Ref, only metav1.Preconditions) error {
	options := jsondoc.Encode(metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground), Preconditions: &only})
	_, err := c.call(ctx, request{method: http.MethodDelete, path: ref.path(), body: options, contentType: jsonType})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// Evict deletes a pod if its PodDisruptionBudgets allow that, and if it still has
// this UID. A budget that has no room answers 429, for apierrors.IsTooManyRequests.
// Evict returns that at once, where other requests would wait and try again.
// That the pod is already gone is no error.
func (c *Client) Evict(ctx context.Context, pod Key, uid types.UID) error {
	eviction := fmt.Appendf(nil, `{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":%s},"deleteOptions":%s}`,
		jsondoc.String(pod.Name), jsondoc.Encode(metav1.NewPreconditionDeleteOptions(string(uid))))
	path := Pods.At(pod).Subresource("eviction").path()
	_, err := c.call(ctx, request{method: http.MethodPost, path: path, body: eviction, contentType: jsonType, noRetry: true})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// Discover asks the server for the resource that serves a kind. If none does,
// the error satisfies IsNotServed.
func (c *Client) Discover(ctx context.Context, kind schema.GroupVersionKind) (Resource, error) {
	resource := Resource{Group: kind.Group, Version: kind.Version, Kind: kind.Kind}
	list, err := c.call(ctx, request{method: http.MethodGet, path: resource.root()})
	if err != nil {
		return resource, err
	}
	for _, served := range list.Get("resources").Items() {
		if name := served.Get("name").Str(); served.Get("kind").Is(kind.Kind) && !strings.Contains(name, "/") {
			resource.Plural = name
			return resource, nil
		}
	}
	return resource, newStatusError(http.StatusNotFound, fmt.Sprintf("the server has no %s in %s", kind.Kind, kind.GroupVersion()))
}

type request struct {
	method, path        string
	body                []byte
	contentType, accept string
	// noRetry returns a 429 to the caller.
	noRetry bool
}

// call makes a request that has one object for an answer.
func (c *Client) call(ctx context.Context, req request) (*jsondoc.Value, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	body, err := c.open(ctx, req)
	// A throttled request was not carried out, so even a write can be sent again.
	for try := 0; try < throttledRetries && !req.noRetry && apierrors.IsTooManyRequests(err); try++ {
		if !sleep(ctx, max(retryAfter(err), time.Second)) {
			break
		}
		body, err = c.open(ctx, req)
	}
	if err == nil || IsStale(err) {
		c.lastAnswer.Store(new(time.Now()))
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", req.method, req.path, err)
	}
	return jsondoc.Parse(data)
}

// open makes a request and returns the body of a successful answer.
func (c *Client) open(ctx context.Context, req request) (io.ReadCloser, error) {
	if req.method != http.MethodGet && termIsOver(ctx) {
		return nil, errNotLeader
	}
	httpReq, err := http.NewRequestWithContext(ctx, req.method, c.server+req.path, bytes.NewReader(req.body))
	if err != nil {
		return nil, err
	}
	// The server takes the field manager's name from the user agent.
	httpReq.Header.Set("User-Agent", "graft")
	httpReq.Header.Set("Accept", strings.TrimPrefix(req.accept+","+jsonType, ","))
	if req.contentType != "" {
		httpReq.Header.Set("Content-Type", req.contentType)
	}
	resp, err := c.http.Do(httpReq)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode < http.StatusMultipleChoices {
		return resp.Body, nil
	}
	defer func() { _ = resp.Body.Close() }()
	return nil, refusalIn(resp)
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
