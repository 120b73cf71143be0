package handler

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

var (
	unknownPath = &httpError{http.StatusForbidden, "only the API server may send reviews, at the path in Graft's webhook configuration"}
	wrongKind   = &httpError{http.StatusForbidden, "the webhook with this path is not registered for this kind"}

	everyResource = []string{"*"}
)

// authorize returns the resources that the caller may ask about. It returns false
// for a caller that is not known to be the API server or an administrator.
func (h *webhook) authorize(req *http.Request) (resources []string, ok bool) {
	if req.URL.Path == h.plainPath && isTrusted(req) {
		return everyResource, true
	}
	if h.lookUpPath == nil {
		return nil, false
	}
	return h.lookUpPath(req.Context(), req.URL.Path)
}

// isTrusted reports whether the caller has a verified client certificate, or is
// inside Graft's own network namespace, as kubectl port-forward is.
func isTrusted(req *http.Request) bool {
	if req.TLS != nil && len(req.TLS.VerifiedChains) > 0 {
		return true
	}
	caller, err := netip.ParseAddrPort(req.RemoteAddr)
	return err == nil && caller.Addr().IsLoopback()
}

// includesKind reports whether a kind is among a webhook's resources. The plural
// of each kind that Graft mutates is its name and an s.
func includesKind(resources []string, kind string) bool {
	return slices.ContainsFunc(resources, func(resource string) bool {
		return strings.HasPrefix(resource, "*") || strings.EqualFold(strings.TrimSuffix(resource, "s"), kind)
	})
}
