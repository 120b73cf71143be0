package cluster

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- {level: Metadata, users: ["system:serviceaccount:graft-system:graft"]}
`

func (c *Cluster) auditLog() string { return filepath.Join(c.Dir, "audit.log") }

func (c *Cluster) auditFlags() []string {
	return []string{
		"--audit-policy-file", c.WriteFile("audit.yaml", []byte(auditPolicy)),
		"--audit-log-path", c.auditLog(), "--audit-log-maxsize", "10000",
	}
}

// A Request is one call that Graft made, as the API server recorded it.
type Request struct {
	Verb, Group     string
	Resource        string // with its subresource, as in "pods/status"
	Namespace, Name string
	URI             string
	Code            int
	Time            time.Time
}

// A Tally counts Graft's requests from some moment on.
type Tally struct {
	cluster *Cluster
	since   time.Time
}

// Tally starts counting now.
func (c *Cluster) Tally() Tally { return Tally{c, time.Now()} }

// Requests returns the calls that have been answered since the tally began.
func (t Tally) Requests() []Request {
	t.cluster.t.Helper()
	return slices.DeleteFunc(t.cluster.Requests(), func(r Request) bool { return r.Time.Before(t.since) })
}

// Writes counts writes by verb and resource, as in "patch pods/status". Refused
// ones count; dry runs, access reviews and Leases do not.
func (t Tally) Writes() map[string]int {
	t.cluster.t.Helper()
	writes := map[string]int{}
	for _, r := range t.Requests() {
		reads := r.Verb == "get" || r.Verb == "list" || r.Verb == "watch" || r.Resource == "subjectaccessreviews"
		if !reads && r.Resource != "leases" && !strings.Contains(r.URI, "dryRun=") {
			writes[r.Verb+" "+r.Resource]++
		}
	}
	return writes
}

// ExpectRest waits until Graft has written nothing for a whole period.
func (c *Cluster) ExpectRest(period time.Duration) {
	c.t.Helper()
	for deadline := time.Now().Add(waitTimeout); ; {
		tally := c.Tally()
		time.Sleep(period)
		writes := tally.Writes()
		if len(writes) == 0 {
			return
		}
		if time.Now().After(deadline) {
			c.t.Fatalf("Graft keeps writing; in the last %v: %v", period, writes)
		}
	}
}

// Requests returns every call of Graft's that has been answered.
func (c *Cluster) Requests() []Request {
	c.t.Helper()
	log, err := os.ReadFile(c.auditLog())
	c.must(err)
	var requests []Request
	for line := range bytes.Lines(log) {
		var event struct {
			Stage, Verb, RequestURI  string
			RequestReceivedTimestamp time.Time
			ObjectRef                struct{ APIGroup, Resource, Subresource, Namespace, Name string }
			ResponseStatus           struct{ Code int }
		}
		// The last line may be half written. A watch is logged as it starts and as it ends.
		if json.Unmarshal(line, &event) != nil || event.Verb == "watch" && event.Stage != "ResponseStarted" && event.ResponseStatus.Code == http.StatusOK {
			continue
		}
		ref := event.ObjectRef
		requests = append(requests, Request{
			Verb: event.Verb, Group: ref.APIGroup, Resource: path.Join(ref.Resource, ref.Subresource),
			Namespace: ref.Namespace, Name: ref.Name, URI: event.RequestURI,
			Code: event.ResponseStatus.Code, Time: event.RequestReceivedTimestamp,
		})
	}
	return requests
}
