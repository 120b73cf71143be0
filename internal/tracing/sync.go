package tracing

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

var errUndone = errors.New("a webhook undid the change: another injector, or a replica whose cache is behind")

// A writer changes a workload as a decision asks, and returns it as stored.
type writer func(ctx context.Context, ref kube.Ref, obj *jsondoc.Value, v decision) (*jsondoc.Value, error)

// sync writes a workload only if it differs from what it should be, and checks the answer.
func (f *Feature) sync(ctx context.Context, t target) error {
	obj, err := f.env.Client.Get(ctx, t.resource.At(t.key))
	if err != nil {
		return ignoreNotFound(err)
	}
	about := kube.IdentityOf(obj).ObjectRef(t.resource)
	for writers := []writer{f.touch, f.sendEdits}; ; writers = writers[1:] {
		v, err := f.confirmedDecision(ctx, t, obj)
		if err != nil {
			return err
		}
		if v.action == actNone {
			for _, w := range v.warnings {
				f.env.Events.Warning(about, w.reason, w.text)
			}
			return nil
		}
		if len(writers) == 0 {
			return f.failed(ctx, about, errUndone)
		}
		if obj, err = writers[0](ctx, t.resource.At(t.key), obj, v); err != nil {
			return f.failed(ctx, about, ignoreNotFound(err))
		}
		f.patches.WithLabelValues(string(v.action)).Inc()
		f.env.Log.Info("patched a workload", "workload", t.String(), "action", v.action)
	}
}

// touch sends an empty patch, and leaves the edits to the webhook. They then
// have no field manager, so that a user's later apply does not conflict with them.
func (f *Feature) touch(ctx context.Context, ref kube.Ref, _ *jsondoc.Value, _ decision) (*jsondoc.Value, error) {
	return f.env.Client.Patch(ctx, ref, types.MergePatchType, []byte("{}"))
}

// sendEdits is for when the API server does not reach the webhook.
func (f *Feature) sendEdits(ctx context.Context, ref kube.Ref, obj *jsondoc.Value, v decision) (*jsondoc.Value, error) {
	doc := jsondoc.Edit(obj)
	apply(v.edits, doc)
	return f.env.Client.PatchEdits(ctx, ref, doc)
}

// confirmedDecision asks the server before it gives up a workload's instance for
// lost: the replica that injected it may have been ahead of this one.
func (f *Feature) confirmedDecision(ctx context.Context, t target, obj *jsondoc.Value) (decision, error) {
	namespace, err := f.namespaceValue(ctx, t.resource.Kind, t.key.Namespace, injectValue(obj))
	if err != nil {
		return decision{}, err
	}
	v, err := f.decideStored(t.resource.Kind, obj, namespace)
	key, valid := parseKey(v.lostInstance)
	if err != nil || !valid {
		return v, err
	}
	if _, err = f.env.Client.Get(ctx, jaegers.At(key)); err == nil {
		err = fmt.Errorf("the Jaeger instance %s is not in the cache yet", key)
	}
	return v, ignoreNotFound(err)
}

// parseKey reads an instance's key from a record, which a user may have edited.
func parseKey(text string) (kube.Key, bool) {
	namespace, name, _ := strings.Cut(text, "/")
	valid := len(validation.IsDNS1123Label(namespace)) == 0 && len(validation.IsDNS1123Subdomain(name)) == 0
	return kube.Key{Namespace: namespace, Name: name}, valid
}

func (f *Feature) failed(ctx context.Context, about kube.ObjectRef, err error) error {
	if err != nil && !apierrors.IsConflict(err) && ctx.Err() == nil {
		f.env.Events.Warning(about, "SidecarNotApplied", "the tracing sidecar is not up to date: "+err.Error())
	}
	return err
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
