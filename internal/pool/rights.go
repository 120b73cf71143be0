package pool

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/pool/api"
)

var accessReviews = kube.Resource{Group: "authorization.k8s.io", Version: "v1", Plural: "subjectaccessreviews", Kind: "SubjectAccessReview"}

// MayEditWorkloads asks the API server whether the user of an admission request
// may patch or update the app's kind of workload in the app's namespace.
func (f *Feature) MayEditWorkloads(ctx context.Context, app *api.App, userInfo *jsondoc.Value) (bool, error) {
	var user authenticationv1.UserInfo
	if err := json.Unmarshal(userInfo.Raw(), &user); err != nil {
		return false, fmt.Errorf("read userInfo: %w", err)
	}
	resource := f.workloads[app.WorkloadKind].resource
	for _, verb := range []string{"patch", "update"} {
		review, err := f.env.Client.Create(ctx, accessReviews.In(""), jsondoc.Encode(map[string]any{"spec": map[string]any{
			"user": user.Username, "uid": user.UID, "groups": user.Groups, "extra": user.Extra,
			"resourceAttributes": map[string]string{"verb": verb, "group": resource.Group, "resource": resource.Plural, "namespace": app.Namespace},
		}}))
		if err != nil {
			return false, fmt.Errorf("ask whether %s may %s %s: %w", user.Username, verb, resource, err)
		}
		if review.Get("status", "allowed").Bool() {
			return true, nil
		}
	}
	return false, nil
}

// CurrentAdoptable returns the names of the workloads that an app could adopt now,
// or as soon as a NodePool is created or relabelled.
func (f *Feature) CurrentAdoptable(ctx context.Context, app *api.App) ([]string, error) {
	var names []string
	query := kube.Query{Resource: f.workloads[app.WorkloadKind].resource, Namespace: app.Namespace, LabelSelector: api.PoolLabel}
	_, err := f.env.Client.List(ctx, query, func(obj *jsondoc.Value) {
		if w := decodeSummary(obj); w.adoptableBy(app) && couldChoose(app, w.pool) {
			names = append(names, w.Name)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("list %s: %w", query.Resource, err)
	}
	return names, nil
}

// couldChoose reports whether the app could come to run in a pool with no change to its spec.
func couldChoose(app *api.App, pool string) bool {
	return app.Pools.Selector != nil || slices.Contains(app.Pools.Names, pool) ||
		slices.ContainsFunc(app.Topology, func(p api.TopologyPool) bool { return p.Name == pool })
}
