package kube

import (
	"context"
	"io"
)

const (
	// Decoding an object takes several times its size. etcd stores up to 1.5 MiB,
	// which JSON's escapes can turn into 9 MiB.
	largeObjectBytes = 512 << 10
	maxReadBytes     = 64 << 10
)

// An objectReader is the body of a list or a watch. Once one object in it has
// passed largeObjectBytes, it reads no further until it holds the client's one
// slot for large objects. So twenty lists that all meet large objects, as after a
// restart, take the memory of one. Smaller objects never wait.
type objectReader struct {
	io.ReadCloser
	cancelled <-chan struct{}
	slot      chan struct{}
	holdsSlot bool
	size      int // of the current object so far, to within maxReadBytes
}

func (c *Client) readObjects(ctx context.Context, body io.ReadCloser) *objectReader {
	return &objectReader{ReadCloser: body, cancelled: ctx.Done(), slot: c.largeObjectSlot}
}

func (r *objectReader) Read(buffer []byte) (int, error) {
	if r.size > largeObjectBytes && !r.holdsSlot {
		select {
		case r.slot <- struct{}{}:
			r.holdsSlot = true
		case <-r.cancelled:
			return 0, context.Canceled
		}
	}
	n, err := r.ReadCloser.Read(buffer[:min(len(buffer), maxReadBytes)])
	r.size += n
	return n, err
}

// nextObject starts counting again.
func (r *objectReader) nextObject() { r.size = 0 }

// releaseSlot is for a caller that has dropped the buffers which a large object grew.
func (r *objectReader) releaseSlot() {
	if r.holdsSlot {
		r.holdsSlot = false
		<-r.slot
	}
}

func (r *objectReader) Close() error {
	r.releaseSlot()
	return r.ReadCloser.Close()
}
