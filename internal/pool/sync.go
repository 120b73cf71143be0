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
	maxEventsPerSync      = 10
)

// errStale ends a pass that would act on an old view.
var errStale = apierrors.NewConflict(schema.GroupResource{}, "", errors.New("the cache is behind the API server"))

// A pass brings one app's workloads in line, pool by pool, and reports on them.
type appSync struct {
	*controller
	app       *api.App
	overrider *api.Overrider
	state     *syncState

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

func (s *appSync) run(ctx context.Context) error {
	if s.app.Err != nil {
		message := "it cannot be used, so its workloads stay as they are: " + s.app.Err.Error()
		s.warn(reasonInvalid, message)
		s.failures = []failure{{verbCreate, message}, {verbUpdate, message}}
		s.live = s.ownedOfAnyKind()
		return s.report(ctx)
	}
	s.store, s.unsettled = s.workloads[s.app.WorkloadKind], map[string]bool{}
	s.live, s.spare = assign(s.store.candidates(s.app))
	defer func() { awaitOwnWrite(ctx, s.store.Store, s.lastWrite) }()
	work := s.syncWorkloads
	if s.overridersOnly {
		work = s.override
	}
	if err := work(ctx); err != nil {
		return err
	}
	return s.report(ctx)
}

func (s *appSync) ownedOfAnyKind() map[string]*workload {
	var owned []*workload
	for _, store := range s.workloads {
		owned = append(owned, store.byOwner.Get(s.app.Ref().String())...)
	}
	byPool, _ := assign(owned)
	return byPool
}

// syncWorkloads gives each wanted pool its workload, and deletes the others.
func (s *appSync) syncWorkloads(ctx context.Context) error {
	s.pools = render.Pools(s.app, s.NodePoolsFor(s.app))
	aboutToCreate := func(pool render.Pool) bool {
		return s.live[pool.Name] == nil && !s.state.results[pool.Name].holds(s.inputsFor(pool))
	}
	if slices.ContainsFunc(s.pools, aboutToCreate) {
		if err := s.findStrays(ctx); err != nil {
			return err
		}
	}
	if err := s.settleAll(ctx); err != nil {
		return err
	}
	unwanted := maps.Clone(s.live)
	for _, pool := range s.pools {
		delete(unwanted, pool.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(unwanted)) {
		delete(s.live, name)
		if err := s.removeUnwanted(ctx, unwanted[name]); err != nil {
			return err
		}
	}
	for _, w := range s.spare {
		if err := s.remove(ctx, w); err != nil {
			return err
		}
	}
	return nil
}

// override repairs the workloads that OpenYurt's controller made, where an overrider is or was in force.
func (s *appSync) override(ctx context.Context) error {
	for _, name := range slices.Sorted(maps.Keys(s.live)) {
		if pool, exists := s.cachedPool(s.app, name); exists && overridable(s.live[name], s.overrider) {
			s.pools = append(s.pools, pool)
		}
	}
	return s.settleAll(ctx)
}

func (s *appSync) settleAll(ctx context.Context) error {
	results := make(map[string]poolResult, len(s.pools))
	for _, pool := range s.pools {
		result := s.state.results[pool.Name]
		if !result.holds(s.inputsFor(pool)) {
			var err error
			if result, err = s.settle(ctx, pool, result); err != nil {
				return err
			}
		}
		results[pool.Name] = result
		if result.failure != nil {
			s.failures = append(s.failures, *result.failure)
		}
		if s.unsettled[pool.Name] = result.failure != nil || !result.retryAt.IsZero(); !result.retryAt.IsZero() {
			s.queue.AddAfter(s.app.Ref(), time.Until(result.retryAt))
		}
	}
	s.state.results = results
	return nil
}

func (s *appSync) inputsFor(pool render.Pool) inputs {
	in := inputs{generation: s.app.Generation, overrider: versionOf(s.overrider), pool: pool.Version}
	if s.overridersOnly {
		// A new template is for OpenYurt's controller to bring, with its revision
		// label. If we brought it first, the label would roll the pods a second time.
		in.generation = 0
	}
	if w := s.live[pool.Name]; w != nil {
		in.live = w.content
	} else if holder, ok := s.store.Get(kube.Key{Namespace: s.app.Namespace, Name: render.Name(s.app, pool.Name)}); ok {
		// An earlier app's workload has the name. Its going ends the backoff of our create.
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
func (s *appSync) settle(ctx context.Context, pool render.Pool, last poolResult) (poolResult, error) {
	w, result := s.live[pool.Name], poolResult{inputs: s.inputsFor(pool)}
	action := verbUpdate
	if w == nil {
		action = verbCreate
	} else if w.Deleting {
		// Its successor has to wait for the name, and its going will start a pass.
		return poolResult{}, nil
	}
	wanted, bad := s.plan(s.app, pool, s.overrider, w)
	if bad != nil {
		result.failure = s.fail(action, reasonRenderFailed, pool.Name, bad)
		return result, nil
	}
	if wanted == nil {
		return result, nil
	}
	if err := s.confirm(ctx); err != nil {
		return result, err
	}
	switch err := s.write(ctx, pool.Name, wanted); {
	case err == nil:
		result.inputs = s.inputsFor(pool)
	case apierrors.IsConflict(err) || w != nil && apierrors.IsNotFound(err):
		result.retryAt = time.Now().Add(gatherEvents)
	case isRefusal(err):
		result.failure = s.fail(action, reasonWriteFailed, pool.Name, err)
		result.backoff = min(max(2*last.backoff, firstRetry), lastRetry)
		result.retryAt = time.Now().Add(result.backoff)
	default:
		return result, err
	}
	return result, nil
}

// plan returns what a pool's workload should become, or nil if it is right. w is nil if there is none yet.
func (f *Feature) plan(app *api.App, pool render.Pool, o *api.Overrider, w *workload) (jsondoc.Raw, *render.Failure) {
	target := merge.Target{App: app, Pool: pool, Overrider: o}
	if w == nil {
		return merge.New(target)
	}
	doc := jsondoc.Edit(w.object.Value())
	var bad *render.Failure
	if f.OverridersOnly() {
		bad = merge.Override(doc, nil, false, target)
	} else {
		bad = merge.Update(doc, target)
	}
	switch {
	case bad != nil:
		return nil, bad
	case doc.Err() != nil:
		return nil, &render.Failure{Field: api.Invalid(app.TemplatePath, fmt.Sprintf("does not fit %s: %v", w.Name, doc.Err()))}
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

func (s *appSync) warn(reason, message string) {
	s.env.Events.Warning(s.app.ObjectRef(s.app.Ref().Resource()), reason, message)
}

// fail records an Event, on the overrider too if the fault is there.
func (s *appSync) fail(action verb, reason, pool string, err error) *failure {
	message := fmt.Sprintf("pool %s: %.800s", pool, err)
	if s.events++; s.events <= maxEventsPerSync {
		s.warn(reason, message)
		if bad, ok := errors.AsType[*render.Failure](err); ok && bad.Overrider != "" {
			s.env.Events.Warning(s.overrider.Identity.ObjectRef(api.Overriders), reason, message)
		}
		// The message may quote the workload, so it stays out of the log.
		s.env.Log.Warn("cannot "+string(action)+" a pool's workload; see the events", "subject", s.app.Ref().String(), "pool", pool, "reason", reason)
	}
	return &failure{action, message}
}
