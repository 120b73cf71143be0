package kube

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/graft/graft/internal/jsondoc"
)

// protobufPrefix starts every object that the API server encodes as protobuf.
const protobufPrefix = "k8s\x00"

// UpdateRevision reads a ControllerRevision, lets edit change it, and returns it
// as stored. The server refuses an update unless the revision's data stays the
// same byte for byte. JSON drops the spaces with which a backup tool may have
// written it, and so does any patch, so these two requests use protobuf.
func (c *Client) UpdateRevision(ctx context.Context, key Key, edit func(*appsv1.ControllerRevision)) (*jsondoc.Value, error) {
	path := ControllerRevisions.At(key).path()
	encoded, err := c.getProtobuf(ctx, path)
	if err != nil {
		return nil, err
	}
	var envelope runtime.Unknown
	var revision appsv1.ControllerRevision
	if err := envelope.Unmarshal(bytes.TrimPrefix(encoded, []byte(protobufPrefix))); err != nil {
		return nil, fmt.Errorf("GET %s: %w", path, err)
	}
	if err := revision.Unmarshal(envelope.Raw); err != nil {
		return nil, fmt.Errorf("GET %s: %w", path, err)
	}
	edit(&revision)
	if envelope.Raw, err = revision.Marshal(); err != nil {
		return nil, err
	}
	if encoded, err = envelope.Marshal(); err != nil {
		return nil, err
	}
	return c.call(ctx, request{method: http.MethodPut, path: path, body: append([]byte(protobufPrefix), encoded...), contentType: runtime.ContentTypeProtobuf})
}

func (c *Client) getProtobuf(ctx context.Context, path string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	body, err := c.open(ctx, request{method: http.MethodGet, path: path, accept: runtime.ContentTypeProtobuf})
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	return io.ReadAll(body)
}
