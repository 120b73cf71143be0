package kube

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/jsondoc"
)

var (
	errNotLeader = errors.New("this replica is no longer the leader")
	errLeaseHeld = errors.New("another replica holds the lease")
)

// An Election picks one leader among the processes that share a Lease.
type Election struct {
	client   *Client
	lease    Key
	identity string
	log      *slog.Logger

	// Another replica takes the lease once it has not changed for duration; its holder
	// gives up after renewDeadline, which leaves time for its last writes to land.
	duration, renewDeadline, retry time.Duration

	// seen is the lease as last read, and seenAt when it first looked so. Clocks
	// differ, so the times written in it are never compared with ours.
	seen   *jsondoc.Value
	seenAt time.Time

	term atomic.Pointer[term]
}

// A term is one unbroken time as leader.
type term struct {
	until atomic.Pointer[time.Time]
}

func (t *term) over() bool { return t == nil || !time.Now().Before(*t.until.Load()) }

type termKey struct{}

// termIsOver reports whether ctx belongs to a term that is over. A process that
// was frozen may run a worker before the timer that would cancel it, so each
// write checks the clock for itself.
func termIsOver(ctx context.Context) bool {
	t, ok := ctx.Value(termKey{}).(*term)
	return ok && t.over()
}

// NewElection returns an election that this process has yet to enter.
func NewElection(client *Client, lease Key, log *slog.Logger) *Election {
	host, _ := os.Hostname() // only for people to read
	return &Election{
		client: client, lease: lease, log: log,
		identity: host + "_" + rand.Text()[:10],
		duration: 15 * time.Second, renewDeadline: 10 * time.Second, retry: 2 * time.Second,
	}
}

// Leading reports whether this process is the leader.
func (e *Election) Leading() bool { return !e.term.Load().over() }

// Run takes part in the election until ctx ends, and calls lead for each term won. The
// context given to lead ends with the term. On the way out Run waits for lead
// to return, and then frees the lease so that a successor need not wait.
func (e *Election) Run(ctx context.Context, lead func(context.Context)) {
	for ctx.Err() == nil {
		asked := time.Now()
		switch err := e.claim(ctx); {
		case err == nil:
			e.serve(ctx, asked, lead)
			continue
		case !errors.Is(err, errLeaseHeld) && ctx.Err() == nil:
			e.log.Debug("cannot claim the lease", "err", err)
		}
		sleep(ctx, e.retry)
	}
	e.release(context.WithoutCancel(ctx))
}

// serve runs one term, which began no earlier than since.
func (e *Election) serve(ctx context.Context, since time.Time, lead func(context.Context)) {
	current := new(term)
	current.until.Store(new(since.Add(e.renewDeadline)))
	ctx, end := context.WithCancel(ctx)
	defer end()
	expiry := time.AfterFunc(time.Until(*current.until.Load()), end)
	defer expiry.Stop()

	e.term.Store(current)
	e.log.Info("leading", "identity", e.identity)
	done := make(chan struct{})
	go func() {
		defer close(done)
		lead(context.WithValue(ctx, termKey{}, current))
	}()

	for sleep(ctx, e.retry) {
		asked := time.Now()
		err := e.renew(ctx)
		if current.over() || errors.Is(err, errLeaseHeld) || IsStale(err) {
			break
		}
		if err == nil {
			current.until.Store(new(asked.Add(e.renewDeadline)))
			expiry.Reset(time.Until(*current.until.Load()))
		} else if ctx.Err() == nil {
			e.log.Warn("cannot renew the lease", "err", err)
		}
	}
	current.until.Store(new(time.Now()))
	end()
	<-done
	e.log.Info("no longer leading")
}

// claim takes the lease if it is ours, free or expired.
func (e *Election) claim(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, e.renewDeadline/2)
	defer cancel()
	lease, err := e.client.Get(ctx, Leases.At(e.lease))
	if apierrors.IsNotFound(err) {
		// Whoever held a deleted lease leads until it notices, so it must still run out.
		if !e.available() {
			return errLeaseHeld
		}
		fresh := jsondoc.Edit(jsondoc.Raw(`{"apiVersion":"coordination.k8s.io/v1","kind":"Lease"}`).Value())
		fresh.Set(jsondoc.Path{"metadata", "name"}, jsondoc.String(e.lease.Name))
		fresh.Set(jsondoc.Path{"metadata", "labels", "app.kubernetes.io/name"}, jsondoc.String("graft"))
		return e.observe(e.client.Create(ctx, Leases.In(e.lease.Namespace), e.heldByUs(fresh)))
	}
	if err := e.observe(lease, err); err != nil {
		return err
	}
	if !e.available() {
		return errLeaseHeld
	}
	return e.update(ctx, e.heldByUs(jsondoc.Edit(lease.Clone())))
}

// renew extends our hold. It fails with a conflict if the lease has been
// deleted, since the update carries its UID: another replica may have led meanwhile.
func (e *Election) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, e.renewDeadline/2)
	defer cancel()
	err := e.update(ctx, e.heldByUs(jsondoc.Edit(e.seen.Clone())))
	if !apierrors.IsConflict(err) {
		return err
	}
	// An earlier renewal may have landed although its answer never came.
	uid := e.seen.Get("metadata", "uid").Str()
	if err := e.observe(e.client.Get(ctx, Leases.At(e.lease))); err != nil {
		return err
	}
	if e.holder() != e.identity || !e.seen.Get("metadata", "uid").Is(uid) {
		return errLeaseHeld
	}
	return e.update(ctx, e.heldByUs(jsondoc.Edit(e.seen.Clone())))
}

func (e *Election) release(ctx context.Context) {
	if e.holder() != e.identity {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, e.retry)
	defer cancel()
	// Read it again: the last renewal may have been cancelled after it landed.
	err := e.observe(e.client.Get(ctx, Leases.At(e.lease)))
	if err == nil && e.holder() == e.identity {
		lease := jsondoc.Edit(e.seen.Clone())
		lease.Remove(jsondoc.Path{"spec", "holderIdentity"})
		err = e.update(ctx, lease.Raw())
	}
	if err != nil {
		e.log.Warn("cannot free the lease; it will expire", "err", err)
	}
}

func (e *Election) update(ctx context.Context, lease jsondoc.Raw) error {
	return e.observe(e.client.Update(ctx, Leases.At(e.lease), lease))
}

// observe remembers the lease that a request returned, and returns its error.
func (e *Election) observe(lease *jsondoc.Value, err error) error {
	if err == nil && ResourceVersionOf(lease) != ResourceVersionOf(e.seen) {
		e.seen, e.seenAt = lease, time.Now()
	}
	return err
}

func (e *Election) holder() string { return e.seen.Get("spec", "holderIdentity").Str() }

func (e *Election) available() bool {
	return e.holder() == "" || e.holder() == e.identity || time.Since(e.seenAt) >= e.duration
}

func (e *Election) heldByUs(lease *jsondoc.Doc) jsondoc.Raw {
	spec, now := jsondoc.Path{"spec"}, jsondoc.Encode(metav1.NowMicro())
	if !lease.Get("spec", "holderIdentity").Is(e.identity) {
		lease.Set(spec.Key("holderIdentity"), jsondoc.String(e.identity))
		lease.Set(spec.Key("acquireTime"), now)
		lease.Set(spec.Key("leaseTransitions"), jsondoc.Int(lease.Get("spec", "leaseTransitions").Int()+1))
	}
	lease.Set(spec.Key("leaseDurationSeconds"), jsondoc.Int(max(1, int(e.duration.Seconds()))))
	lease.Set(spec.Key("renewTime"), now)
	return lease.Raw()
}
