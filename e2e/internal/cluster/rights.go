package cluster

import (
	"net/http"
	"sync"
)

// A Right is one verb on one resource.
type Right struct{ Verb, Group, Resource string }

var usedRights sync.Map

// Used reports whether Graft has made use of a right in any cluster that has ended.
func Used(right Right) bool {
	_, used := usedRights.Load(right)
	return used
}

func (c *Cluster) noteUsedRights() {
	for _, r := range c.Requests() {
		if r.Code != http.StatusForbidden && r.Code != http.StatusUnauthorized {
			usedRights.Store(Right{r.Verb, r.Group, r.Resource}, true)
		}
		// A server-side apply that creates its object needs that right too.
		if r.Verb == "patch" && r.Code == http.StatusCreated {
			usedRights.Store(Right{"create", r.Group, r.Resource}, true)
		}
	}
}
