package tracing

import (
	"context"
	"fmt"
	"time"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/tenancy"
)

// arrivalWait is how long a workload waits for an instance or ConfigMap that
// may have been applied just before it. It is short, as they may not exist.
const arrivalWait = 250 * time.Millisecond

// Inject gives a Deployment, StatefulSet or DaemonSet the sidecar that it should
// have, or takes it away. old is the stored workload, or nil on a create. An error
// is Graft's own failure: nothing about a workload is a reason to refuse it.
func (f *Feature) Inject(ctx context.Context, kind, namespace string, doc *jsondoc.Doc, old *jsondoc.Value) (warnings []string, _ error) {
	if err := f.recoverRecord(ctx, kind, doc, old); err != nil {
		warnings = append(warnings, fmt.Sprintf("cannot tell whether Graft added the container %s: %v", agentName, err))
	}
	summary := marksOf(doc.Root())
	annotation, err := f.namespaceValue(ctx, kind, namespace, summary.inject)
	if err != nil || !summary.concerned(kind, annotation) {
		return warnings, err
	}
	w, err := decodeWorkload(kind, namespace, doc.Raw())
	if err != nil {
		return append(warnings, fmt.Sprintf("the sidecar is left as it is, since the %s cannot be read: %v", kind, err)), nil
	}
	w.creating = !old.Present()
	before := marksOf(old)
	var replaced *workload
	if before.marked || before.hasLostInstance {
		replaced, _ = decodeWorkload(kind, namespace, old.Raw()) // without it, only history is lost
	}
	gone := f.goneInstance(ctx, w)
	d := f.decideAfterWaiting(ctx, w.creating || before.inject != summary.inject, namespace, func() decision {
		c := f.clusterFor(ctx, namespace, annotation)
		if gone != nil {
			c.instances = c.instances.without(gone)
		}
		return decide(w, replaced, c)
	})
	apply(d.edits, doc)
	for _, warning := range d.warnings {
		warnings = append(warnings, warning.text)
	}
	return warnings, nil
}

// goneInstance returns the instance in a new workload's record if the cache still
// has it and the API server does not. That happens when a restore follows a deletion
// at once. The deletion would otherwise seem to come later, and remove the sidecar.
func (f *Feature) goneInstance(ctx context.Context, w *workload) *instance {
	if !w.creating || f.instances.Filled() {
		return nil
	}
	r, _ := parseRecord(w.Metadata.Annotations[recordKey])
	in := f.index.Load().serving(r.Instance, w.Metadata.Namespace)
	if in == nil {
		return nil
	}
	if exists, err := f.existsOnServer(ctx, r.Instance, w.Metadata.Namespace); exists || err != nil {
		return nil
	}
	return in
}

// decideAfterWaiting gives the stores a moment to show what a decision found
// missing. Only a new request for a sidecar waits for its instance.
func (f *Feature) decideAfterWaiting(ctx context.Context, newRequest bool, namespace string, decide func() decision) decision {
	d := decide()
	awaitInstance := d.noInstance && newRequest
	if !awaitInstance && len(d.noConfigMaps) == 0 {
		return d
	}
	ctx, cancel := context.WithTimeout(ctx, arrivalWait)
	defer cancel()
	// If a wait runs out, the decision goes ahead without the object.
	if awaitInstance {
		_ = f.instances.Until(ctx, func() bool {
			d = decide()
			return !d.noInstance
		})
	}
	for _, name := range d.noConfigMaps {
		_, _ = f.configMaps.Await(ctx, kube.Key{Namespace: namespace, Name: name})
	}
	return decide()
}

// Restrict limits a Jaeger to its own namespace, as tenancy.Restrict describes.
// Call it only for a writer who may not patch Deployments in all namespaces.
func (f *Feature) Restrict(doc *jsondoc.Doc, old *jsondoc.Value) (warning string) {
	if f.instances.Filled() {
		return "" // a preview does not know who will apply the file
	}
	usedElsewhere := false
	if old.Present() {
		stored := readInstance(old)
		for _, use := range f.usesOf(stored) {
			usedElsewhere = usedElsewhere || use.target.key.Namespace != stored.Namespace
		}
	}
	return tenancy.Restrict(doc, old, usedElsewhere)
}
