package pool

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/render"
)

const maxEventsPerSync = 10

// An appSync is one run of the controller over one app. It creates, updates and
// deletes the app's workloads, pool by pool, and then writes its status.
type appSync struct {
	*controller
	app       *api.App
	overrider *api.Overrider
	state     *syncState
	started   time.Time

	store *workloadStore
	pools []render.Pool
	live  map[string]*workload // by pool
	spare []*workload          // further workloads of pools that have one

	tasks      []*task
	failures   []failure
	retriesDue bool // the app's back-off has ended
	wasRefused bool
	refusals   int // those that count towards maxRefusals

	confirmed bool
	events    int
	lastWrite string // the resourceVersion of the last workload written
}

// A failure says why one pool's workload is not as it should be.
type failure struct {
	verb    verb
	message string
}

func (c *controller) newSync(app *api.App, overrider *api.Overrider) *appSync {
	s := &appSync{controller: c, app: app, overrider: overrider, state: c.states.For(app.Ref(), app.UID), started: time.Now()}
	if s.state.results == nil {
		s.state.results = map[string]taskResult{}
	}
	s.store = c.workloads[app.WorkloadKind]
	s.retriesDue = c.refused.Check(app.Ref(), s.appVersion(), s.started).Wait == 0
	return s
}

func (s *appSync) run(ctx context.Context) error {
	if s.app.Err != nil {
		message := "it cannot be used, so its workloads stay as they are: " + s.app.Err.Error()
		s.warn(reasonInvalid, message)
		s.failures = []failure{{verbCreate, message}, {verbUpdate, message}}
		s.live = s.ownedOfAnyKind(s.app)
		return s.updateStatus(ctx)
	}
	s.live, s.spare = assign(s.app, s.store.candidates(s.app), s.started)
	syncWorkloads := s.syncWorkloads
	if s.OverridersOnly() {
		syncWorkloads = s.syncOverrides
	}
	err := syncWorkloads(ctx)
	s.scheduleRetries()
	if err == nil {
		s.collectResults()
		err = s.updateStatus(ctx)
	}
	// Going on without the last write is safe, because a stale write fails as a conflict.
	_ = s.store.WaitForVersion(ctx, s.lastWrite)
	return err
}

// syncWorkloads gives each chosen pool its workload, and deletes the others.
func (s *appSync) syncWorkloads(ctx context.Context) error {
	s.pools = render.Pools(s.app, s.NodePoolsFor(s.app))
	restoring := s.isRestoring()
	aboutToCreate := func(pool render.Pool) bool { return s.live[pool.Name] == nil && s.isDue(s.poolTask(ctx, pool)) }
	if slices.ContainsFunc(s.pools, aboutToCreate) && !restoring {
		if err := s.addUncached(ctx); err != nil {
			return err
		}
	}
	var tasks []*task
	for _, pool := range s.pools {
		if restoring && s.live[pool.Name] == nil {
			s.awaitRestoredWorkload(pool.Name)
		} else {
			tasks = append(tasks, s.poolTask(ctx, pool))
		}
	}
	if err := s.runTasks(tasks); err != nil {
		return err
	}
	if restoring && !s.isRestored() {
		s.queue.AddAfter(s.app.Ref(), restoreWait-s.app.Age(s.started))
		return nil
	}
	remembered, err := s.saveInventory(ctx)
	if err != nil {
		return err
	}
	return s.runTasks(s.deleteTasks(ctx, remembered))
}

// syncOverrides repairs the workloads that OpenYurt's controller made, where an overrider is or was in force.
func (s *appSync) syncOverrides(ctx context.Context) error {
	var tasks []*task
	for _, name := range slices.Sorted(maps.Keys(s.live)) {
		pool, exists := s.cachedPool(s.app, name)
		if exists && overridable(s.live[name], s.overrider) {
			tasks = append(tasks, s.poolTask(ctx, pool))
		}
	}
	return s.runTasks(tasks)
}

// poolTask returns the task that creates or updates a pool's workload.
func (s *appSync) poolTask(ctx context.Context, pool render.Pool) *task {
	t := &task{object: pool.Name, about: "pool " + pool.Name, verb: verbUpdate}
	t.run = func(t *task, last taskResult) (taskResult, error) { return s.syncPool(ctx, t, pool, last) }
	appVersion := s.appVersion()
	if s.OverridersOnly() {
		// OpenYurt's controller brings a new template, together with its revision label.
		// If Graft brought the template first, the label would roll the pods a second time.
		appVersion = string(s.app.UID)
	}
	t.inputs.goal = fmt.Sprintln(appVersion, versionOf(s.overrider), pool.Version)
	if w := s.live[pool.Name]; w != nil {
		t.inputs.live, t.inputs.nameHolder = w.content, w.UID
		return t
	}
	t.verb = verbCreate
	// The workload of a deleted app may still have the name. The create is due again as soon as that is gone.
	if holder, ok := s.store.Get(kube.Key{Namespace: s.app.Namespace, Name: render.Name(s.app, pool.Name)}); ok {
		t.inputs.nameHolder = holder.UID
	}
	return t
}

func versionOf(o *api.Overrider) string {
	if o == nil {
		return ""
	}
	return o.Name + "/" + o.Digest
}

// deleteTasks returns the tasks that delete the workloads of pools which are no
// longer chosen, and the second workload of a pool. A workload that was taken
// over stays until its name is among the remembered ones.
func (s *appSync) deleteTasks(ctx context.Context, remembered map[string]string) []*task {
	var tasks []*task
	add := func(object string, w *workload, run func(context.Context, *task, *workload) (taskResult, error)) {
		tasks = append(tasks, &task{
			object: object, about: "pool " + w.pool, verb: verbDelete,
			inputs: inputs{goal: s.appVersion(), live: w.content, nameHolder: w.UID},
			run:    func(t *task, _ taskResult) (taskResult, error) { return run(ctx, t, w) },
		})
	}
	for _, w := range s.spare {
		kept := s.live[w.pool]
		if !w.controlled && kept.controlled {
			s.warn(reasonDuplicate, fmt.Sprintf("pool %s has %s, so Graft leaves %s alone; delete the one that should go", w.pool, kept.Name, w.Name))
		} else if w.controlled && !w.Deleting && kept.controlled {
			add(w.pool+"/"+w.Name, w, s.deleteWorkload)
		}
	}
	unwanted := maps.Clone(s.live)
	for _, pool := range s.pools {
		delete(unwanted, pool.Name)
	}
	for _, pool := range slices.Sorted(maps.Keys(unwanted)) {
		w := unwanted[pool]
		delete(s.live, pool)
		nameIsKnown := w.Name == remembered[pool] || w.Name == render.DefaultName(s.app, pool)
		if w.controlled && !w.Deleting && pool != "" && nameIsKnown {
			add(pool, w, s.deleteUnwanted)
		}
	}
	return tasks
}

// warn records an Event on the app, unless this sync has recorded enough of them.
func (s *appSync) warn(reason, message string) bool {
	s.events++
	if s.events > maxEventsPerSync {
		return false
	}
	s.env.Events.Warning(s.app.ObjectRef(s.app.Ref().Resource()), reason, message)
	return true
}

// fail reports a task's failure, on the overrider too if that is the cause, and returns the message.
func (s *appSync) fail(t *task, reason string, err error) string {
	message := fmt.Sprintf("%s: %.800s", t.about, err)
	if !s.warn(reason, message) {
		return message
	}
	if bad, ok := errors.AsType[*render.Failure](err); ok && bad.Overrider != "" {
		s.env.Events.Warning(s.overrider.ObjectRef(api.Overriders), reason, message)
	}
	// The message may quote the workload, so it stays out of the log.
	s.env.Log.Warn("cannot "+string(t.verb)+" a pool's workload; see the events", "subject", s.app.Ref().String(), "pool", t.object, "reason", reason)
	return message
}
