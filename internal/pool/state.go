package pool

import (
	"crypto/sha256"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// A verb is a kind of write to a workload.
type verb string

const (
	verbCreate verb = "create"
	verbUpdate verb = "update"
	verbDelete verb = "delete"
)

// A memory is what earlier passes learned about one app. Losing it costs
// one merge per workload and changes no outcome.
type syncState struct {
	uid     types.UID
	results map[string]poolResult // by pool
	did     map[verb]bool
}

// inputs are all that one pool's outcome depends on.
type inputs struct {
	generation int64
	overrider  string
	pool       string
	live       [sha256.Size]byte
	nameHolder types.UID
}

// A verdict is the outcome for one pool, good for as long as its inputs stand.
// It spares hundreds of renders per event. It also ends any fight with another
// webhook: what the API server made of our write is as near as we can get.
type poolResult struct {
	inputs  inputs
	failure *failure
	backoff time.Duration
	retryAt time.Time // zero unless a write failed
}

func (result poolResult) holds(now inputs) bool {
	return result.inputs == now && (result.retryAt.IsZero() || time.Now().Before(result.retryAt))
}

// A failure is why one pool's workload is not as it should be.
type failure struct {
	verb    verb
	message string
}
