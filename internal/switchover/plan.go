// Package switchover moves a cluster from an upstream system to Graft, and back.
//
// From and Back only read the cluster, and return a Plan. Each step of a Plan
// looks at the cluster again and does only what is left to do, so a switch that
// was interrupted is finished by running it again. No step deletes a CRD, a
// namespace or a user's object.
package switchover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/graft/graft/internal/install"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/preview"
)

// An Upstream is a system that Graft can take over from.
type Upstream struct {
	// Name is the word on the command line, and Title the project's own name.
	Name, Title string

	// manager is the Deployment of its controllers, in its default namespace.
	manager kube.Key
	// webhookPrefix starts the names of its two webhook configurations.
	webhookPrefix string
	// crds are those that Graft takes over or reads. The first must exist.
	crds []string
	// features are those that replace it, named as in deploy/.
	features []string

	from, back func(context.Context, *planner) error
}

// Upstreams lists the systems that Graft can take over from.
var Upstreams = []*Upstream{kruise, openYurt, jaegerOperator}

// Options say which switch to plan.
type Options struct {
	Upstream *Upstream
	// Cluster holds the client, Graft's manifests and Graft's namespace.
	Cluster preview.Options
	// Namespace is the one that the upstream system runs in. If it is empty, the plan finds it.
	Namespace string
	// Settings go into the features' markers, such as agentImage for tracing.
	Settings map[string]string
	// Saved holds upstream's objects, for going back from a switch that left no record in the cluster.
	Saved []jsondoc.Raw
}

// A Plan is what a switch would do.
type Plan struct {
	Steps []Step
	// Rolls names each workload whose pods would be restarted, replaced or removed.
	Rolls []string
	// Resumes is set if an earlier run stopped the upstream system. Rolls is then empty.
	Resumes  bool
	Warnings []string
	// Afterwards is what the user has to do once the steps are done.
	Afterwards string
}

// A Step is one change to the cluster. It is safe to run again.
type Step struct {
	Description string
	Run         func(context.Context) error
}

// A planner builds a Plan. Its methods that take a context and return only an error are steps.
type planner struct {
	Plan
	*Upstream
	client  *kube.Client
	options Options
	// home is Graft's namespace.
	home string
	// manager is upstream's Deployment as this cluster has it, which hides Upstream.manager.
	manager kube.Key
	// saved holds upstream's objects as they were before the switch.
	saved record
	// recorded is set if saved came from the cluster.
	recorded bool
	// blockers are the reasons for which the switch must not go on.
	blockers []string
}

func (p *planner) step(run func(context.Context) error, format string, args ...any) {
	p.Steps = append(p.Steps, Step{fmt.Sprintf(format, args...), run})
}

func (p *planner) warnf(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

func newPlanner(ctx context.Context, o Options) (*planner, error) {
	p := &planner{Upstream: o.Upstream, client: o.Cluster.Client, options: o, home: o.Cluster.Home}
	var err error
	p.saved, p.recorded, err = p.loadRecord(ctx)
	return p, err
}

// From plans a switch from an upstream system to Graft.
func From(ctx context.Context, o Options) (*Plan, error) {
	p, err := newPlanner(ctx, o)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(p.checkGraftRuns(ctx), p.checkUpstreamExists(ctx)); err != nil {
		return nil, err
	}
	if err := p.findManager(ctx); err != nil {
		return nil, err
	}
	if !p.recorded {
		if p.saved, err = p.readUpstream(ctx); err != nil {
			return nil, err
		}
	}
	p.step(p.saveRecord, "Save %s's CRDs and webhooks in ConfigMap %s", p.Title, p.recordKey())
	return p.finish(p.from(ctx, p))
}

// Back plans a switch from Graft to the upstream system. The plan has no steps if that is done already.
func Back(ctx context.Context, o Options) (*Plan, error) {
	p, err := newPlanner(ctx, o)
	if err != nil {
		return nil, err
	}
	if o.Saved != nil {
		p.saved = slices.DeleteFunc(o.Saved, func(obj jsondoc.Raw) bool { return !p.owns(obj.Value()) })
	}
	if len(p.saved) == 0 && !p.recorded {
		installed, err := p.isInstalled(ctx)
		if installed {
			err = fmt.Errorf("there is no record of a switch from %s in ConfigMap %s; pass -f with its saved CRDs and webhooks", p.Title, p.recordKey())
		}
		return &Plan{}, err
	}
	if err := p.findManager(ctx); err != nil {
		return nil, err
	}
	if err := p.back(ctx, p); err != nil {
		return nil, err
	}
	if err := p.planManagerStart(ctx); err != nil {
		return nil, err
	}
	p.step(p.deleteRecord, "Delete ConfigMap %s", p.recordKey())
	return p.finish(nil)
}

// owns reports whether a saved object is this upstream's. One folder may hold those of several.
func (u *Upstream) owns(obj *jsondoc.Value) bool {
	name := kube.KeyOf(obj).Name
	if crdResource.Holds(obj) {
		return slices.Contains(u.crds, name)
	}
	return strings.HasPrefix(name, u.webhookPrefix+"-") || name == u.manager.Name
}

func (p *planner) finish(err error) (*Plan, error) {
	if err == nil && len(p.blockers) > 0 {
		err = fmt.Errorf("cannot switch: %s", strings.Join(p.blockers, "; "))
	}
	if err != nil {
		return nil, err
	}
	slices.Sort(p.Rolls)
	return &p.Plan, nil
}

func (p *planner) checkGraftRuns(ctx context.Context) error {
	lease, err := p.find(ctx, kube.Leases.At(kube.Key{Namespace: p.home, Name: "graft"}))
	if result, _ := install.CheckLeader(lease, time.Now()); err == nil && result != install.Passed {
		return fmt.Errorf("no replica of Graft runs in namespace %s; apply deploy/0*.yaml first, and wait for its pods", p.home)
	}
	if err != nil {
		return err
	}
	probe, err := p.find(ctx, kube.ValidatingWebhookConfigurations.At(kube.Key{Name: install.ProbeName}))
	if problem := probe.Get("metadata", "annotations", install.UnreachableAnnotation); problem.Present() {
		return fmt.Errorf("the API server cannot reach Graft: %s", problem.Str())
	}
	return err
}

func (p *planner) checkUpstreamExists(ctx context.Context) error {
	crd, err := p.find(ctx, crdRef(p.crds[0]))
	if err == nil && crd == nil {
		return fmt.Errorf("%s is not installed: the CRD %s was not found", p.Title, p.crds[0])
	}
	return err
}

// CheckRights fails unless the user is a cluster administrator. A switch creates
// ClusterRoles, and a refusal halfway would leave neither system running.
func CheckRights(ctx context.Context, client *kube.Client) error {
	reviews := kube.Resource{Group: "authorization.k8s.io", Version: "v1", Plural: "selfsubjectaccessreviews"}
	review, err := client.Create(ctx, reviews.In(""), jsondoc.Raw(`{"spec":{"resourceAttributes":{"verb":"*","group":"*","resource":"*"}}}`))
	if err == nil && !review.Get("status", "allowed").Bool() {
		return errors.New("a switch needs the rights of cluster-admin; --dry-run prints the plan without them")
	}
	return err
}
