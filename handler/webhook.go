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

// A webhook answers the reviews that are posted to one path.
type webhook struct {
	name    string
	table   admission.Table
	mutates bool
	limits  *limiter
	metrics *metrics
	log     *slog.Logger
}

// An exchange is the memory that one request needs, kept for the next.
type exchange struct {
	body   body
	review review
	answer []byte
	route  admission.Route // unrouted unless it is in the table
	inLane bool
}

var jsonContent = []string{"application/json"}

var exchanges = sync.Pool{New: func() any { return new(exchange) }}

func (h *webhook) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	began := time.Now()
	x, _ := exchanges.Get().(*exchange)
	defer h.release(x)
	x.route = unrouted
	result := h.serve(w, req, x)
	h.metrics.observe(h.name, x.route, result, time.Since(began))
}

func (h *webhook) release(x *exchange) {
	reserved, inLane := x.body.reserved, x.inLane
	if x.body.reserved = 0; !inLane && max(cap(x.body.bytes), cap(x.answer)) <= maxPooledBytes {
		exchanges.Put(x)
	} else {
		*x = exchange{} // so that giveBack can free it
	}
	h.limits.giveBack(reserved, inLane)
}

func (h *webhook) serve(w http.ResponseWriter, req *http.Request, x *exchange) outcome {
	if rejected := x.body.read(req, h.limits); rejected != nil {
		return h.reject(w, rejected)
	}
	if weightOf(x.body.bytes) > heavyWeight {
		if x.inLane = h.limits.enterLane(req.Context()); !x.inLane {
			return h.reject(w, tooBusy)
		}
	}
	request := &x.review.request
	err := x.review.decode(x.body.bytes)
	if err == nil && h.table[request.Route()] != nil {
		x.route, err = request.Route(), checkComplete(request)
	}
	if err != nil {
		return h.reject(w, &rejection{http.StatusBadRequest, "the body is not a valid AdmissionReview: " + err.Error()})
	}

	err = kube.Recover(func() error { return h.table.Admit(req.Context(), request) })
	refusal, refused := errors.AsType[*admission.Denial](err)
	if err != nil && !refused {
		// An HTTP error leaves it to the failure policy; allowed: false would not.
		h.logRequest(req.Context(), slog.LevelError, "cannot answer a review", request, slog.Any("err", err))
		w.Header().Set("Retry-After", "1")
		http.Error(w, "graft cannot answer now: "+firstLine(err.Error()), http.StatusInternalServerError)
		return failed
	}

	result, patch := allowed, []byte(nil)
	if refused {
		result = denied
	} else if h.mutates && request.Object.Changed() {
		result, patch = patched, request.Object.Patch()
	}
	x.answer = appendAnswer(x.answer[:0], &x.review, patch, refusal)
	header := w.Header()
	header["Content-Type"], header["Content-Length"], header["Date"] = jsonContent, []string{strconv.Itoa(len(x.answer))}, nil
	_, _ = w.Write(x.answer) // a client that has gone needs no answer
	h.logRequest(req.Context(), slog.LevelDebug, "answered a review", request, slog.String("outcome", string(result)))
	return result
}

func (h *webhook) reject(w http.ResponseWriter, rejected *rejection) outcome {
	h.log.Debug("rejected a request", "webhook", h.name, "status", rejected.status)
	rejected.send(w)
	return malformed
}

// logRequest names the object and no more: its content may hold secrets, and so
// may a refusal, which quotes it.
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
