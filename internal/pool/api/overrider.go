package api

import (
	"slices"

	"github.com/graft/graft/internal/jsondoc"
)

// An Overrider changes the workloads of one app, pool by pool.
type Overrider struct {
	Meta
	Subject Ref
	Entries []Entry
	Digest  string // of the entries
	Err     error
	// Partial means that this is a summary, without the entries.
	Partial bool
}

// Summary returns the overrider without its entries.
func (o *Overrider) Summary() *Overrider {
	return &Overrider{Meta: o.Meta, Subject: o.Subject, Digest: o.Digest, Partial: true}
}

// An Entry is one step of an overrider.
type Entry struct {
	Pools   []string `json:"pools"`
	Items   []Item   `json:"items"`
	Patches []Patch  `json:"patches"`
}

// An Item sets the replicas, one container's image, or both.
type Item struct {
	Replicas *int32 `json:"replicas"`
	Image    *struct {
		ContainerName string `json:"containerName"`
		ImageClaim    string `json:"imageClaim"`
	} `json:"image"`
}

// A Patch is an RFC 6902 operation under other field names.
type Patch struct {
	Operation string      `json:"operation"`
	Path      string      `json:"path"`
	Value     jsondoc.Raw `json:"value"`
}

// DecodeOverrider reads a YurtAppOverrider.
func DecodeOverrider(object *jsondoc.Value) *Overrider {
	o := &Overrider{Meta: MetaOf(object), Digest: Digest(object.Get("entries").Raw())}
	o.Subject = Ref{object.Get("subject", "kind").Str(), o.Namespace, object.Get("subject", "name").Str()}
	o.Err = decodeField(object, "entries", &o.Entries)
	return o
}

// Selects reports whether the entry applies to a pool, and why.
func (e *Entry) Selects(pool string) (bool, string) {
	switch {
	case slices.Contains(e.Pools, "-"+pool):
		return false, "it excludes the pool"
	case slices.Contains(e.Pools, pool):
		return true, "it names the pool"
	case slices.Contains(e.Pools, "*"):
		return true, "it lists *"
	}
	return false, "it lists neither the pool nor *"
}
