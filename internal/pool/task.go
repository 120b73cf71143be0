package pool

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// maxSyncTime is how long one app keeps a worker. An app with more to do goes to the back of the queue.
	maxSyncTime = time.Second
	// maxRefusals ends a sync's creates and retries. An app with 300 pools under a
	// full quota thus sends 5 creates each time its back-off ends, and not 300.
	maxRefusals = 5
)

var errOutOfTime = errors.New("the sync has used its time")

// A verb is a kind of write to a workload.
type verb string

const (
	verbCreate verb = "create"
	verbUpdate verb = "update"
	verbDelete verb = "delete"
)

// A syncState is what the controller remembers about one app between syncs.
// Losing it costs one read and one merge for each workload.
type syncState struct {
	results map[string]taskResult // by task.object
	wrote   []verb                // the kinds of write that have succeeded
}

// A task is the work that a sync does on one object, usually a pool's workload.
type task struct {
	object string // as in writeKey
	about  string // starts a message, as in "pool north"
	verb   verb
	inputs inputs
	// run does the work, given the last result. An error ends the whole sync, so
	// run puts a failure that concerns only this task into the result.
	run func(t *task, last taskResult) (taskResult, error)
}

// inputs are all that a task's result depends on.
type inputs struct {
	goal       string // the versions of the app, its overrider and the pool
	live       [sha256.Size]byte
	nameHolder types.UID
}

// A taskResult is valid until its inputs change or a retry is due. It saves
// hundreds of reads and renders for each event.
type taskResult struct {
	inputs  inputs
	failure string
	// refused means that the task runs again when the app's back-off ends.
	refused bool
	// retryAt is when the task runs again after a conflict or an undone write.
	retryAt time.Time
	sentAt  time.Time
	// altered identifies what a webhook changed in Graft's last write; see noteAlteration.
	altered string
}

// done reports whether the object is as it should be.
func (r taskResult) done() bool { return r.failure == "" && r.retryAt.IsZero() }

// isDue reports whether a task has to run, or its last result is still valid.
func (s *appSync) isDue(t *task) bool {
	last, ran := s.state.results[t.object]
	return !ran || last.inputs != t.inputs || last.refused && s.retriesDue || !last.retryAt.IsZero() && !s.started.Before(last.retryAt)
}

// runTasks runs the tasks that are due. New work goes first, and then the retry
// that has waited longest, so that pools which always fail hold up no others.
func (s *appSync) runTasks(tasks []*task) error {
	s.tasks = append(s.tasks, tasks...)
	due := slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return !s.isDue(t) })
	slices.SortStableFunc(due, func(a, b *task) int { return s.lastSent(a).Compare(s.lastSent(b)) })
	for i, t := range due {
		if i > 0 && time.Since(s.started) > maxSyncTime {
			return errOutOfTime
		}
		last := s.state.results[t.object]
		if s.refusals >= maxRefusals && s.isRetry(t) {
			continue
		}
		result := taskResult{refused: true, failure: t.about + ": waits, because the API server has refused the workloads of other pools"}
		if s.refusals < maxRefusals || t.verb != verbCreate {
			var err error
			if result, err = t.run(t, last); err != nil {
				return err
			}
		}
		result.inputs = t.inputs
		s.state.results[t.object] = result
	}
	return nil
}

func (s *appSync) isRetry(t *task) bool {
	last := s.state.results[t.object]
	return last.refused && last.inputs == t.inputs
}

func (s *appSync) lastSent(t *task) time.Time {
	if !s.isRetry(t) {
		return time.Time{}
	}
	return s.state.results[t.object].sentAt
}

// send makes a task's write, unless another writer has undone it too often.
func (s *appSync) send(ctx context.Context, t *task, write func() error) (taskResult, error) {
	key, goal := writeKey{s.app.Ref(), t.object}, string(t.verb)+" "+t.inputs.goal
	if hold := s.repeated.Check(key, goal, time.Now()); hold.Wait > 0 {
		return taskResult{failure: s.fail(t, reasonWriteFailed, hold.Reason), retryAt: time.Now().Add(hold.Wait)}, nil
	}
	if err := s.confirmInputs(ctx, t.verb); err != nil {
		return taskResult{}, err
	}
	err := write()
	_, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case err == nil:
		s.repeated.Record(key, goal, nil, time.Now())
		return taskResult{}, nil
	case apierrors.IsConflict(err), t.verb != verbCreate && apierrors.IsNotFound(err):
		return retrySoon(), nil
	case answered:
		// This includes a name that is taken and a webhook that is down.
		return s.refusal(t, err), nil
	}
	return taskResult{}, err
}

// retrySoon is the result of a task that found the cache behind the API server.
func retrySoon() taskResult { return taskResult{retryAt: time.Now().Add(batchDelay)} }

func (s *appSync) refusal(t *task, err error) taskResult {
	// A quota or a policy will refuse the next pool too. An invalid workload says nothing about the next.
	if s.isRetry(t) || apierrors.IsForbidden(err) {
		s.refusals++
	}
	s.wasRefused = true
	return taskResult{failure: s.fail(t, reasonWriteFailed, err), refused: true, sentAt: time.Now()}
}

// errRefused stands for any refusal in an app's back-off.
var errRefused = apierrors.NewBadRequest("a write was refused")

// scheduleRetries queues the app again for the first of its tasks that will be due.
func (s *appSync) scheduleRetries() {
	ref, now := s.app.Ref(), time.Now()
	if s.wasRefused {
		s.refused.Record(ref, s.appVersion(), errRefused, now)
	}
	anyRefused := false
	for _, t := range s.tasks {
		result := s.state.results[t.object]
		anyRefused = anyRefused || result.refused
		if !result.retryAt.IsZero() {
			s.queue.AddAfter(ref, max(batchDelay, result.retryAt.Sub(now)))
		}
	}
	if anyRefused {
		s.queue.AddAfter(ref, max(batchDelay, s.refused.Check(ref, s.appVersion(), now).Wait))
	}
}

// collectResults gathers the failures of a finished sync, and forgets the results of tasks that are gone.
func (s *appSync) collectResults() {
	results := make(map[string]taskResult, len(s.tasks))
	for _, t := range s.tasks {
		result := s.state.results[t.object]
		results[t.object] = result
		if result.failure != "" {
			s.failures = append(s.failures, failure{t.verb, result.failure})
		}
	}
	s.state.results = results
}

func (s *appSync) appVersion() string { return fmt.Sprint(s.app.UID, "/", s.app.Generation) }
