// Package api is the tests' own Kubernetes client. It shares no code with
// Graft's, so a fault in that one cannot hide itself.
package api

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// Content types of the kinds of patch.
const (
	MergePatch     = "application/merge-patch+json"
	JSONPatch      = "application/json-patch+json"
	StrategicPatch = "application/strategic-merge-patch+json"
)

const requestTimeout = 70 * time.Second

// A Client calls one API server, from any number of goroutines.
//
// Its methods name objects by a ref: "pod", "pod/web", "pod/web/status",
// "pod?labelSelector=app=web", or a whole path that starts with a slash.
// Bodies come in any form that Encode takes.
type Client struct {
	server, token         string
	namespace, apiVersion string
	http                  *http.Client
	discovery             *discovery
}

// New returns a client that trusts caPEM and works in the namespace "default".
func New(server string, caPEM []byte, token string) *Client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(caPEM)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true, DisableCompression: true}
	return &Client{server: server, token: token, namespace: "default", http: &http.Client{Transport: transport}, discovery: &discovery{}}
}

// In returns a client for another namespace, or for all of them if it is empty.
func (c Client) In(namespace string) *Client {
	c.namespace = namespace
	return &c
}

// At returns a client whose refs mean this apiVersion instead of the preferred one.
func (c Client) At(apiVersion string) *Client {
	c.apiVersion = apiVersion
	return &c
}

// Namespace returns the namespace that the client works in.
func (c *Client) Namespace() string { return c.namespace }

// Close drops idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// A Refusal is an answer of 400 or above.
type Refusal struct {
	Code    int
	Message string
}

func (r *Refusal) Error() string { return fmt.Sprintf("refused (%d): %s", r.Code, r.Message) }

// Code returns the HTTP status of a Refusal, and 0 for any other error.
func Code(err error) int {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Code
	}
	return 0
}

// A Reply is the answer to a request that succeeded.
type Reply struct {
	Object   Object
	Warnings string
}

// Do sends one request. An empty contentType means JSON.
func (c *Client) Do(method, ref, contentType string, body any) (Reply, error) {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	response, err := c.send(ctx, method, ref, contentType, body)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	reply := Reply{Warnings: strings.Join(response.Header.Values("Warning"), ", ")}
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return Reply{}, err
	}
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "application/json") {
		reply.Object = Object{"output": string(text)}
		return reply, nil
	}
	err = json.Unmarshal(text, &reply.Object)
	return reply, err
}

func (c *Client) send(ctx context.Context, method, ref, contentType string, body any) (*http.Response, error) {
	path, err := c.Path(ref)
	if err != nil {
		return nil, err
	}
	var text []byte
	if body != nil {
		if text, err = Encode(body); err != nil {
			return nil, fmt.Errorf("encode the body for %s: %w", ref, err)
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.server+path, bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	if contentType == "" {
		contentType = "application/json"
	}
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("User-Agent", "e2e")
	response, err := c.http.Do(request)
	if err != nil || response.StatusCode < http.StatusBadRequest {
		return response, err
	}
	defer response.Body.Close()
	text, _ = io.ReadAll(response.Body)
	var status struct{ Message string }
	if json.Unmarshal(text, &status) != nil {
		status.Message = string(text)
	}
	return nil, &Refusal{Code: response.StatusCode, Message: status.Message}
}

// Get returns an object, or a list as the server sends it. An answer that is
// not JSON comes as {output: TEXT}.
func (c *Client) Get(ref string) (Object, error) {
	reply, err := c.Do(http.MethodGet, ref, "", nil)
	return reply.Object, err
}

// List returns the objects that ref names: none if the server answers 404.
func (c *Client) List(ref string) ([]Object, error) {
	answer, err := c.Get(ref)
	switch {
	case Code(err) == http.StatusNotFound:
		return nil, nil
	case err != nil:
		return nil, err
	}
	if _, isList := answer["items"]; isList {
		return answer.Items("items"), nil
	}
	return []Object{answer}, nil
}

// Create stores a new object.
func (c *Client) Create(body any) (Reply, error) { return c.post(body, "") }

// Admit returns what Create would store, and stores nothing.
func (c *Client) Admit(body any) (Reply, error) { return c.post(body, "?dryRun=All") }

func (c *Client) post(body any, query string) (Reply, error) {
	text, err := Encode(body)
	if err != nil {
		return Reply{}, err
	}
	obj, err := Parse(text)
	if err != nil {
		return Reply{}, err
	}
	path, err := c.collectionOf(obj)
	if err != nil {
		return Reply{}, err
	}
	return c.Do(http.MethodPost, path+query, "", text)
}

// Update replaces an object.
func (c *Client) Update(obj Object) (Reply, error) {
	path, err := c.PathOf(obj)
	if err != nil {
		return Reply{}, err
	}
	return c.Do(http.MethodPut, path, "", obj)
}

// Patch sends a merge patch, or a JSON Patch if the body is a list.
func (c *Client) Patch(ref string, body any) (Reply, error) {
	text, err := Encode(body)
	if err != nil {
		return Reply{}, err
	}
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")) {
		return c.Do(http.MethodPatch, ref, JSONPatch, text)
	}
	return c.Do(http.MethodPatch, ref, MergePatch, text)
}

// Delete deletes an object or a collection, as kubectl does, without waiting.
func (c *Client) Delete(ref string) (Reply, error) {
	return c.Do(http.MethodDelete, ref, "", Object{"propagationPolicy": "Background"})
}
