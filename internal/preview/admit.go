package preview

import (
	"bytes"
	"context"
	"fmt"
	"regexp"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/preview/defaults"
)

// admit takes r.Object through defaults, mutators and validators. old is nil on a create.
func (c *Cluster) admit(ctx context.Context, r *Result, old jsondoc.Raw) {
	r.Submitted = r.Object
	if !r.kind.admitted() {
		return
	}
	doc := jsondoc.Edit(r.Object.Value())
	req := &admission.Request{Kind: r.Kind, Operation: admissionv1.Create, Namespace: r.Key.Namespace, Name: r.Key.Name, DryRun: true, Object: doc}
	if old != nil {
		req.Operation, req.OldObject = admissionv1.Update, old.Value()
	}
	if r.Key.Namespace == "" {
		doc.Remove(jsondoc.Path{"metadata", "namespace"})
	} else {
		doc.Set(jsondoc.Path{"metadata", "namespace"}, jsondoc.String(r.Key.Namespace))
	}
	c.setDefaults(r, req)
	r.Submitted = doc.Raw()
	r.Object = r.Submitted
	if r.Err = doc.Err(); r.Err != nil || c.exempt(r) {
		return
	}

	doc.Reset(r.Submitted.Value())
	err := kube.Recover(func() error {
		if err := c.mutators.Admit(ctx, req); err != nil {
			return err
		}
		c.setDefaults(r, req) // as the server does after each patch
		return c.validators.Admit(ctx, req)
	})
	r.Warnings = append(r.Warnings, req.Warnings...)
	if err != nil {
		r.Err = c.withHint(err)
		return
	}
	r.Object, r.patch = doc.Raw(), bytes.Clone(doc.Patch())
}

func (c *Cluster) setDefaults(r *Result, req *admission.Request) {
	switch {
	case r.kind.stage == workloads:
		defaults.Workload(req.Object)
	case r.kind.stage == pods && req.Operation == admissionv1.Create:
		defaults.Pod(req.Object, c.rangesIn(r.Key.Namespace))
	}
}

// exempt mirrors the namespace selectors of the webhook configurations.
func (c *Cluster) exempt(r *Result) bool {
	system := r.Key.Namespace == c.options.SystemNamespace || r.Key.Namespace == c.options.Home
	switch r.kind.stage {
	case pods:
		return system || r.Key.Namespace == metav1.NamespaceSystem
	case workloads:
		return system
	default:
		return false
	}
}

var pinNotFound = regexp.MustCompile(`the pinned .* is not in namespace|no such revision`)

// withHint tells the user where to get a pinned revision that was not found.
func (c *Cluster) withHint(err error) error {
	if !pinNotFound.MatchString(err.Error()) {
		return err
	}
	if c.live == nil {
		err = fmt.Errorf("%w\n  The pinned revision is not among the inputs. Pass the earlier version of the set before this one, or add the output of:"+
			"\n  kubectl -n %s get controllerrevisions -o yaml", err, c.options.SystemNamespace)
	}
	return fmt.Errorf("%w\n  For revisions that are still in OpenKruise's namespace, pass --system-namespace kruise-system", err)
}
