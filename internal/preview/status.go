package preview

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/fields"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/registry"
	"github.com/graft/graft/internal/sidecar"
)

// A Reader asks the features how the objects of a live cluster are doing.
type Reader struct{ cluster *Cluster }

// NewReader returns a Reader that has read nothing yet. options.Client must be set.
func NewReader(options Options) (*Reader, error) {
	c, err := newCluster(options)
	return &Reader{c}, err
}

// A Target names the objects to report on. The zero Target is all of them, and one with no name is a whole kind.
type Target struct {
	Resource kube.Resource
	Key      kube.Key
}

// String names the target as kubectl does: sidecarset/proxy.
func (t Target) String() string { return strings.ToLower(t.Resource.Kind) + "/" + t.Key.Name }

func (t Target) matches(report feature.Report) bool {
	return (t.Resource.Kind == "" || t.Resource.Kind == report.Resource.Kind) && (t.Key.Name == "" || t.Key == report.Key)
}

// Resolve returns the Target that a reference such as yas/till names.
func (r *Reader) Resolve(reference string) (Target, error) {
	_, target, err := r.cluster.resolve(reference)
	return target, err
}

// Caveats is Cluster.Caveats.
func (r *Reader) Caveats() []string { return r.cluster.Caveats() }

// Reports reads the cluster, and returns the reports on target by kind, namespace and name.
func (r *Reader) Reports(ctx context.Context, target Target) ([]feature.Report, error) {
	c := r.cluster
	// Only admission needs the LimitRanges.
	if err := r.fill(ctx, target, func(query *kube.Query) bool { return query.Resource != limitRanges }); err != nil {
		return nil, err
	}
	reports, err := c.Reports(ctx)
	reports = slices.DeleteFunc(reports, func(report feature.Report) bool { return !target.matches(report) })
	if err == nil && len(reports) == 0 && target.Key.Name != "" {
		err = r.whyNoReport(ctx, target)
	}
	return reports, err
}

// Rollout reads only what the progress of one object's rollout depends on, so that it can be called often.
func (r *Reader) Rollout(ctx context.Context, target Target) (*feature.Rollout, error) {
	c := r.cluster
	err := r.fill(ctx, target, func(query *kube.Query) bool {
		if query.Namespace == "" && !c.kinds.isClusterScoped(query.Resource) {
			query.Namespace = target.Key.Namespace
		}
		if query.Resource.Kind == target.Resource.Kind {
			query.FieldSelector = "metadata.name=" + fields.EscapeValue(target.Key.Name)
			return true
		}
		// A SidecarSet's status says all that is needed, which saves listing every pod.
		return target.Resource.Kind != sidecar.Kind && query.Resource != limitRanges && query.Resource != kube.Namespaces
	})
	if err != nil {
		return nil, err
	}
	for _, f := range c.features {
		if forbidden := c.forbiddenForReports(f); forbidden != "" {
			return nil, fmt.Errorf("cannot follow %s: not allowed to list %s", target, forbidden)
		}
		for _, report := range f.Reports() {
			switch {
			case !target.matches(report):
			case report.Rollout == nil:
				return nil, fmt.Errorf("%s has no rollouts; see graft status %[1]s", target)
			default:
				return report.Rollout, nil
			}
		}
	}
	return nil, r.whyNoReport(ctx, target)
}

func (r *Reader) fill(ctx context.Context, target Target, filter queryFilter) error {
	wanted := func(e registry.Entry) bool { return target.Resource.Kind == "" || e.ReportsOn(target.Resource) }
	if !slices.ContainsFunc(r.cluster.registry.Entries(), wanted) {
		return fmt.Errorf("Graft keeps no status for a %s; try graft explain", target.Resource.Kind) //nolint:staticcheck // Graft is a name.
	}
	return r.cluster.fill(ctx, wanted, filter)
}

func (r *Reader) whyNoReport(ctx context.Context, target Target) error {
	c := r.cluster
	_, err := c.live.fetch(ctx, c.kinds.of(target.Resource.GVK().GroupKind()), "", target.Key)
	switch {
	case kube.IsNotServed(err):
		return fmt.Errorf("%s not found: the cluster has no %s", target, target.Resource)
	case err != nil:
		return err
	}
	return fmt.Errorf("%s is not managed by Graft; graft explain %[1]s says why", target)
}

// Reports returns every filled feature's reports, by kind, namespace and name.
func (c *Cluster) Reports(ctx context.Context) ([]feature.Report, error) {
	var all []feature.Report
	for _, f := range c.features {
		reports := f.Reports()
		forbidden := c.forbiddenForReports(f)
		if forbidden != "" && f.ReportsOn(sidecar.Resource) && !slices.Contains(f.forbidden, kube.Pods) {
			fromPods, err := c.reportsFromPods(ctx, reports, forbidden)
			if err != nil {
				return nil, err
			}
			all = append(all, fromPods...)
			continue
		}
		for _, report := range reports {
			switch {
			case forbidden != "":
				report.Attention = "cannot tell: not allowed to list " + forbidden
				report.Items = func() []feature.Item { return nil }
			case !c.isInstalled(f):
				report.Attention = fmt.Sprintf("the feature %s is not installed", f.Name())
			}
			all = append(all, report)
		}
	}
	slices.SortFunc(all, func(a, b feature.Report) int {
		return cmp.Or(cmp.Compare(a.Resource.Kind, b.Resource.Kind), cmp.Compare(a.Key.Namespace, b.Key.Namespace), cmp.Compare(a.Key.Name, b.Key.Name))
	})
	return all, nil
}

// forbiddenForReports names the kinds without which a feature's reports would be
// wrong. With no nodes in its store, for example, it would call every node offline.
func (c *Cluster) forbiddenForReports(f filledFeature) string {
	names := c.forbiddenRules(f)
	for _, resource := range f.forbidden {
		if slices.Contains([]kube.Resource{kube.Pods, kube.Nodes, kube.DaemonSets, kube.Deployments, kube.StatefulSets}, resource) {
			names = append(names, resource.String())
		}
	}
	return strings.Join(names, ", ")
}

// reportsFromPods describes the SidecarSets to a user who may read only their own pods.
func (c *Cluster) reportsFromPods(ctx context.Context, known []feature.Report, forbidden string) ([]feature.Report, error) {
	bySet := map[string][]feature.Item{}
	for _, report := range known {
		bySet[report.Key.Name] = nil
	}
	_, err := c.live.list(ctx, kube.Query{Resource: kube.Pods}, func(pod *jsondoc.Value) {
		key := kube.KeyOf(pod)
		for _, running := range sidecar.RunningIn(pod) {
			reason := "runs " + running.Containers
			if !kube.ConditionOf(pod, "Ready").Get("status").Is("True") {
				reason += "; the pod is not ready"
			}
			bySet[running.Set] = append(bySet[running.Set], feature.Item{
				Kind: "pod", Namespace: key.Namespace, Name: key.Name, Revision: running.Revision, State: feature.Injected, Reason: reason,
			})
		}
	})
	var reports []feature.Report
	for set, items := range bySet {
		reports = append(reports, feature.Report{
			Resource: sidecar.Resource, Key: kube.Key{Name: set}, Items: func() []feature.Item { return items },
			Attention: "cannot tell which pods are outdated: not allowed to list " + forbidden,
		})
	}
	return reports, err
}
