package pool

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/merge"
	"github.com/graft/graft/internal/pool/render"
)

const (
	firstRetry, lastRetry = time.Second, 30 * time.Second
	maxEventsPerPass      = 10
)

// errStale ends a pass that would act on an old view.
var errStale = apierrors.NewConflict(schema.GroupResource{}, "", errors.New("the cache is behind the API server"))

// A pass brings one subject's workloads in line, pool by pool, and reports on them.
type pass struct {
	*loop
	subject   *api.Subject
	overrider *api.Overrider
	memory    *memory

	store     *workloadStore
	pools     []render.Pool
	live      map[string]*workload // by pool
	spare     []*workload
	failures  []failure
	unsettled map[string]bool // pools whose workload is not the current render

	confirmed bool
	events    int
	lastWrite string // a resourceVersion
}

func (p *pass) run(ctx context.Context) error {
	if p.subject.Err != nil {
		message := "it cannot be used, so its workloads stay as they are: " + p.subject.Err.Error()
		p.warn(reasonInvalid, message)
		p.failures = []failure{{verbCreate, message}, {verbUpdate, message}}
		p.live = p.ownedOfAnyKind()
		return p.report(ctx)
	}
	p.store, p.unsettled = p.workloads[p.subject.WorkloadKind], map[string]bool{}
	p.live, p.spare = assign(p.store.candidates(p.subject))
	defer func() { awaitOwnWrite(ctx, p.store.Store, p.lastWrite) }()
	work := p.stamp
	if p.beside {
		work = p.override
	}
	if err := work(ctx); err != nil {
		return err
	}
	return p.report(ctx)
}

func (p *pass) ownedOfAnyKind() map[string]*workload {
	var owned []*workload
	for _, store := range p.workloads {
		owned = append(owned, store.byOwner.Get(p.subject.Ref().String())...)
	}
	byPool, _ := assign(owned)
	return byPool
}

// stamp gives each wanted pool its workload, and deletes the others.
func (p *pass) stamp(ctx context.Context) error {
	p.pools = render.Pools(p.subject, p.NodePoolsFor(p.subject))
	aboutToCreate := func(pool render.Pool) bool {
		return p.live[pool.Name] == nil && !p.memory.verdicts[pool.Name].holds(p.inputsFor(pool))
	}
	if slices.ContainsFunc(p.pools, aboutToCreate) {
		if err := p.findStrays(ctx); err != nil {
			return err
		}
	}
	if err := p.settleAll(ctx); err != nil {
		return err
	}
	unwanted := maps.Clone(p.live)
	for _, pool := range p.pools {
		delete(unwanted, pool.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(unwanted)) {
		delete(p.live, name)
		if err := p.removeUnwanted(ctx, unwanted[name]); err != nil {
			return err
		}
	}
	for _, w := range p.spare {
		if err := p.remove(ctx, w); err != nil {
			return err
		}
	}
	return nil
}

// override repairs the workloads that OpenYurt's controller made, where an overrider is or was in force.
func (p *pass) override(ctx context.Context) error {
	for _, name := range slices.Sorted(maps.Keys(p.live)) {
		if pool, exists := p.cachedPool(p.subject, name); exists && overridable(p.live[name], p.overrider) {
			p.pools = append(p.pools, pool)
		}
	}
	return p.settleAll(ctx)
}

func (p *pass) settleAll(ctx context.Context) error {
	verdicts := make(map[string]verdict, len(p.pools))
	for _, pool := range p.pools {
		v := p.memory.verdicts[pool.Name]
		if !v.holds(p.inputsFor(pool)) {
			var err error
			if v, err = p.settle(ctx, pool, v); err != nil {
				return err
			}
		}
		verdicts[pool.Name] = v
		if v.failure != nil {
			p.failures = append(p.failures, *v.failure)
		}
		if p.unsettled[pool.Name] = v.failure != nil || !v.retryAt.IsZero(); !v.retryAt.IsZero() {
			p.queue.AddAfter(p.subject.Ref(), time.Until(v.retryAt))
		}
	}
	p.memory.verdicts = verdicts
	return nil
}

func (p *pass) inputsFor(pool render.Pool) inputs {
	in := inputs{generation: p.subject.Generation, overrider: versionOf(p.overrider), pool: pool.Version}
	if p.beside {
		// A new template is for OpenYurt's controller to bring, with its revision
		// label. If we brought it first, the label would roll the pods a second time.
		in.generation = 0
	}
	if w := p.live[pool.Name]; w != nil {
		in.live = w.content
	} else if holder, ok := p.store.Get(kube.Key{Namespace: p.subject.Namespace, Name: render.Name(p.subject, pool.Name)}); ok {
		// An earlier subject's workload has the name. Its going ends the backoff of our create.
		in.nameHolder = holder.UID
	}
	return in
}

func versionOf(o *api.Overrider) string {
	if o == nil {
		return ""
	}
	return o.Name + "/" + o.Digest
}

// settle creates or updates one pool's workload. An error ends the pass; what
// concerns only this pool goes into the verdict.
func (p *pass) settle(ctx context.Context, pool render.Pool, last verdict) (verdict, error) {
	w, v := p.live[pool.Name], verdict{inputs: p.inputsFor(pool)}
	action := verbUpdate
	if w == nil {
		action = verbCreate
	} else if w.Deleting {
		// Its successor has to wait for the name, and its going will start a pass.
		return verdict{}, nil
	}
	wanted, bad := p.plan(p.subject, pool, p.overrider, w)
	if bad != nil {
		v.failure = p.fail(action, reasonRenderFailed, pool.Name, bad)
		return v, nil
	}
	if wanted == nil {
		return v, nil
	}
	if err := p.confirm(ctx); err != nil {
		return v, err
	}
	switch err := p.write(ctx, pool.Name, wanted); {
	case err == nil:
		v.inputs = p.inputsFor(pool)
	case apierrors.IsConflict(err) || w != nil && apierrors.IsNotFound(err):
		v.retryAt = time.Now().Add(gatherEvents)
	case isRefusal(err):
		v.failure = p.fail(action, reasonWriteFailed, pool.Name, err)
		v.backoff = min(max(2*last.backoff, firstRetry), lastRetry)
		v.retryAt = time.Now().Add(v.backoff)
	default:
		return v, err
	}
	return v, nil
}

// plan returns what a pool's workload should become, or nil if it is right. w is nil if there is none yet.
func (f *Feature) plan(s *api.Subject, pool render.Pool, o *api.Overrider, w *workload) (jsondoc.Raw, *render.Failure) {
	target := merge.Target{Subject: s, Pool: pool, Overrider: o}
	if w == nil {
		return merge.New(target)
	}
	doc := jsondoc.Edit(w.object.Value())
	var bad *render.Failure
	if f.Beside() {
		bad = merge.Override(doc, nil, false, target)
	} else {
		bad = merge.Update(doc, target)
	}
	switch {
	case bad != nil:
		return nil, bad
	case doc.Err() != nil:
		return nil, &render.Failure{Field: api.Invalid(s.TemplatePath, fmt.Sprintf("does not fit %s: %v", w.Name, doc.Err()))}
	case !doc.Changed():
		return nil, nil
	}
	return doc.Raw(), nil
}

// isRefusal tells the API server saying no to one write from its being out of reach.
func isRefusal(err error) bool {
	_, answered := errors.AsType[*apierrors.StatusError](err)
	return answered
}

func (p *pass) warn(reason, message string) {
	p.env.Events.Warning(p.subject.ObjectRef(p.subject.Ref().Resource()), reason, message)
}

// fail records an Event, on the overrider too if the fault is there.
func (p *pass) fail(action verb, reason, pool string, err error) *failure {
	message := fmt.Sprintf("pool %s: %.800s", pool, err)
	if p.events++; p.events <= maxEventsPerPass {
		p.warn(reason, message)
		if bad, ok := errors.AsType[*render.Failure](err); ok && bad.Overrider != "" {
			p.env.Events.Warning(p.overrider.Identity.ObjectRef(api.Overriders), reason, message)
		}
		// The message may quote the workload, so it stays out of the log.
		p.env.Log.Warn("cannot "+string(action)+" a pool's workload; see the events", "subject", p.subject.Ref().String(), "pool", pool, "reason", reason)
	}
	return &failure{action, message}
}
