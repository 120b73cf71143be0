package otel

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/message"
	"github.com/graft/graft/internal/podspec"
	"github.com/graft/graft/internal/tenancy"
)

// Validate checks a write to an instance, and says what it means for running pods. old is absent on a create.
func (f *Feature) Validate(ctx context.Context, obj, old *jsondoc.Value) (warnings []string, errs field.ErrorList) {
	mode := modeOf(obj)
	if was := modeOf(old); old.Present() && mode != was && (mode == sidecarMode || was == sidecarMode) {
		return nil, field.ErrorList{field.Invalid(field.NewPath("spec", "mode"), mode, "cannot change from "+was+": create another instance")}
	}
	if mode != sidecarMode {
		return nil, nil
	}
	rolloutPath := jsondoc.Path{"metadata", "annotations", rolloutAnnotation}
	if rollout := obj.Get(rolloutPath...); rollout.Present() && !rollout.Is(rolloutRestart) && !jsondoc.Equal(rollout, old.Get(rolloutPath...)) {
		return nil, field.ErrorList{field.NotSupported(fieldAt(rolloutPath), rollout.Str(), []string{rolloutRestart})}
	}
	if jsondoc.Equal(obj.Get("spec"), old.Get("spec")) {
		return nil, nil
	}
	in, found := readInstance(obj)
	if len(found.errs) > 0 {
		return nil, found.errs
	}
	warnings = append(found.warnings, f.securityWarnings(in)...) //nolint:gocritic // found is not used again
	if old.Present() {
		warnings = append(warnings, f.impact(ctx, in)...)
	}
	return warnings, nil
}

// namespacesUsing returns an instance's own namespace, and those whose annotation names it.
func (f *Feature) namespacesUsing(in *instance) map[string]namespace {
	using := map[string]namespace{}
	for key, ns := range f.namespaces.All() {
		if key.Name == in.Namespace || referenceTo(ns.inject, key.Name) == in.Key() && in.scope.Serves(key.Name) {
			using[key.Name] = ns
		}
	}
	return using
}

func (f *Feature) securityWarnings(in *instance) []string {
	containers, volumes := in.collector.decode(f.imageOf(in))
	using := f.namespacesUsing(in)
	for _, name := range slices.Sorted(maps.Keys(using)) {
		level := using[name].securityLevel
		if violations := podspec.SecurityViolations(containers, volumes, level); len(violations) > 0 {
			return []string{fmt.Sprintf("Pod Security at level %s will refuse pods with this collector in namespace %s: %s",
				level, name, message.List(violations, "; ", 5))}
		}
	}
	return nil
}

// impact counts the running pods that a changed instance does not reach.
func (f *Feature) impact(ctx context.Context, in *instance) []string {
	hash, count := f.hashOf(in), 0
	err := f.eachInjectedPod(ctx, in, func(_ string, r record) {
		if r.hash != hash {
			count++
		}
	})
	text := outdatedText(count)
	switch {
	case err != nil:
		text += "; Graft could not list all pods, so there may be more"
	case count == 0:
		return nil
	case in.restarts:
		text += "; Graft restarts the Deployments, StatefulSets and DaemonSets among their owners"
	default:
		text += "; the annotation " + rolloutAnnotation + "=" + rolloutRestart + " on this instance restarts their workloads"
	}
	return []string{text}
}

// eachInjectedPod calls each for the live pods that Graft gave an instance's collector.
// It asks the API server, because only the leader follows pods.
func (f *Feature) eachInjectedPod(ctx context.Context, in *instance, each func(namespace string, r record)) error {
	key := in.Key().String()
	if f.pods.Filled() {
		for pod, handle := range f.pods.All() {
			if r := handle.Value().record; r.instance == key {
				each(pod.Namespace, r)
			}
		}
		return nil
	}
	query := kube.Query{
		Resource: kube.Pods, MetadataOnly: true,
		LabelSelector: injectedLabel + "=" + labelValue(in.Key()), FieldSelector: kube.UnfinishedPods,
	}
	if in.scope.Restricted() {
		query.Namespace = in.Namespace
	}
	return f.env.Client.Survey(ctx, func(ctx context.Context) error {
		_, err := f.env.Client.List(ctx, query, func(pod *jsondoc.Value) {
			if id, r := kube.IdentityOf(pod), recordOf(pod); r.instance == key && !id.Deleting {
				each(id.Namespace, r)
			}
		})
		return err
	})
}

// Restrict limits a sidecar instance to its own namespace. Call it only for a writer
// who may not patch Deployments in all namespaces; see tenancy.Restrict.
func (f *Feature) Restrict(ctx context.Context, doc *jsondoc.Doc, old *jsondoc.Value) (warning string) {
	// A preview does not know who will apply the file.
	if f.instances.Filled() || modeOf(doc.Root()) != sidecarMode {
		return ""
	}
	return tenancy.Restrict(doc, old, old.Present() && f.isUsedElsewhere(ctx, old))
}

// isUsedElsewhere is also true if the pods cannot be listed.
func (f *Feature) isUsedElsewhere(ctx context.Context, obj *jsondoc.Value) bool {
	in := &instance{Identity: kube.IdentityOf(obj), scope: tenancy.ScopeOf(obj)}
	if in.scope.Restricted() {
		return false
	}
	using := f.namespacesUsing(in)
	err := f.eachInjectedPod(ctx, in, func(name string, _ record) { using[name] = namespace{} })
	delete(using, in.Namespace)
	return err != nil || len(using) > 0
}
