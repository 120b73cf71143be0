package handler

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/kube"
)

// A webhook answers the reviews that are posted to /mutate or to /validate, with or
// without a secret before that.
type webhook struct {
	name       string
	plainPath  string
	lookUpPath func(ctx context.Context, path string) (resources []string, ok bool)
	table      admission.Table
	mutates    bool
	limits     *limiter
	metrics    *metrics
	log        *slog.Logger
}

// requestBuffers is the memory that one request needs. It is reused for the next.
type requestBuffers struct {
	body      body
	review    review
	response  []byte
	route     admission.Route // unrouted unless it is in the table
	holdsSlot bool
}

var jsonContent = []string{"application/json"}

var bufferPool = sync.Pool{New: func() any { return new(requestBuffers) }}

func (h *webhook) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	began := time.Now()
	buffers, _ := bufferPool.Get().(*requestBuffers)
	defer h.release(buffers)
	buffers.route = unrouted
	result := h.serve(w, req, buffers)
	h.metrics.observe(h.name, buffers.route, result, time.Since(began))
}

func (h *webhook) release(buffers *requestBuffers) {
	reserved, holdsSlot := buffers.body.reserved, buffers.holdsSlot
	buffers.body.reserved = 0
	if !holdsSlot && max(cap(buffers.body.bytes), cap(buffers.response)) <= maxPooledBytes {
		bufferPool.Put(buffers)
	} else {
		*buffers = requestBuffers{} // so that release can free it
	}
	h.limits.release(reserved, holdsSlot)
}

func (h *webhook) serve(w http.ResponseWriter, req *http.Request, buffers *requestBuffers) outcome {
	resources, ok := h.authorize(req)
	if !ok {
		return h.reject(w, unknownPath)
	}
	if failure := buffers.body.read(req, h.limits); failure != nil {
		return h.reject(w, failure)
	}
	if decodedSize(buffers.body.bytes) > largeRequestBytes {
		buffers.holdsSlot = h.limits.takeSlot(req.Context())
		if !buffers.holdsSlot {
			return h.reject(w, tooBusy)
		}
	}
	request := &buffers.review.request
	err := buffers.review.decode(buffers.body.bytes)
	if err == nil && h.table[request.Route()] != nil {
		buffers.route, err = request.Route(), checkComplete(request)
	}
	if err != nil {
		return h.reject(w, &httpError{http.StatusBadRequest, "the body is not a valid AdmissionReview: " + err.Error()})
	}

	// The path of a webhook that fails closed is no secret from its kind's users, so it
	// must not give them the patch for a pod.
	if h.mutates && buffers.route != unrouted && !includesKind(resources, request.Kind.Kind) {
		return h.reject(w, wrongKind)
	}

	err = kube.Recover(func() error { return h.table.Admit(req.Context(), request) })
	denial, isDenial := errors.AsType[*admission.Denial](err)
	if err != nil && !isDenial {
		// An HTTP error leaves it to the failure policy; allowed: false would not.
		h.logRequest(req.Context(), slog.LevelError, "cannot answer a review", request, slog.Any("err", err))
		w.Header().Set("Retry-After", "1")
		http.Error(w, "graft cannot answer now: "+firstLine(err.Error()), http.StatusInternalServerError)
		return failed
	}

	result, patch := allowed, []byte(nil)
	if isDenial {
		result = denied
	} else if h.mutates && request.Object.Changed() {
		result, patch = patched, request.Object.Patch()
	}
	buffers.response = appendResponse(buffers.response[:0], &buffers.review, patch, denial)
	header := w.Header()
	header["Content-Type"], header["Content-Length"], header["Date"] = jsonContent, []string{strconv.Itoa(len(buffers.response))}, nil
	_, _ = w.Write(buffers.response) // a client that has gone needs no answer
	h.logRequest(req.Context(), slog.LevelDebug, "answered a review", request, slog.String("outcome", string(result)))
	return result
}

func (h *webhook) reject(w http.ResponseWriter, failure *httpError) outcome {
	h.log.Debug("rejected a request", "webhook", h.name, "status", failure.status)
	failure.send(w)
	return malformed
}

// logRequest names the object and no more: its content may hold secrets, and so
// may a denial, which quotes it.
func (h *webhook) logRequest(ctx context.Context, level slog.Level, message string, req *admission.Request, detail slog.Attr) {
	if h.log.Enabled(ctx, level) {
		h.log.LogAttrs(ctx, level, message, slog.String("webhook", h.name), slog.String("kind", clip(req.Kind.Kind)),
			slog.String("operation", string(req.Operation)), slog.String("namespace", clip(req.Namespace)),
			slog.String("name", clip(req.Name)), detail)
	}
}

// clip cuts text from a request to the length of the longest legal name.
func clip(text string) string { return text[:min(len(text), 253)] }

// firstLine leaves a panic's stack to the log.
func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
