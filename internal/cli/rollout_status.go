package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/preview/report"
)

const aboutRolloutStatus = `
Wait for the rollout of a SidecarSet, YurtAppSet, YurtAppDaemon or DaemonSet.
It exits with status 0 when the rollout is done, and names what was passed over.
It exits with status 1 if the rollout stalls or the time is up, and names the cause.

Usage: graft rollout status KIND/NAME [flags]

  graft rollout status sidecarset/mesh --timeout 30m
`

const (
	pollInterval = 500 * time.Millisecond
	// stallGrace is how long a stall must last. Right after an undo, a pod still
	// reports the bad image's error until the kubelet has acted.
	stallGrace = 10 * time.Second
	// maxPassedOver is how many of the items that were passed over are named.
	maxPassedOver = 20
)

func rolloutStatus(ctx context.Context, args []string, p *Program) error {
	var o clusterOptions
	flags := flag.NewFlagSet("rollout status", flag.ContinueOnError)
	o.declare(flags)
	timeout := flags.Duration("timeout", 0, "give up after this `TIME`, such as 10m (default never)")
	watch := flags.Bool("w", true, "wait; --watch=false prints the progress once")
	words, err := parseFlags(flags, args, aboutRolloutStatus, p.Out)
	if err != nil {
		return err
	}
	if *timeout < 0 {
		return usageErrorf("--timeout must not be negative")
	}
	object, err := p.open(ctx, o, words)
	if err != nil {
		return err
	}
	w := &waiter{
		name: object.String(), timeout: *timeout, once: !*watch, out: p.Out, terminal: isTerminal(p.Out),
		read: func(ctx context.Context) (*feature.Rollout, error) { return object.reader.Rollout(ctx, object.Target) },
	}
	rollout, err := w.wait(ctx)
	if err != nil {
		return fmt.Errorf("%w%s", err, object.unreadyPod(ctx, rollout))
	}
	if !rollout.Done {
		return nil
	}
	fmt.Fprintf(p.Out, "%s successfully rolled out: %s\n", w.name, report.Printable(rollout.Message))
	p.printPassedOver(ctx, object)
	return nil
}

// unreadyPod names a pod of the workload that a rollout waits for, and says why
// it is not ready. It only adds to an error, so it returns "" if it cannot tell.
func (o *openObject) unreadyPod(ctx context.Context, rollout *feature.Rollout) (suffix string) {
	if rollout == nil || rollout.PodSelector == "" {
		return ""
	}
	query := kube.Query{Resource: kube.Pods, Namespace: o.Key.Namespace, LabelSelector: rollout.PodSelector}
	_, _ = o.Client.List(ctx, query, func(pod *jsondoc.Value) {
		if ready := kube.ConditionOf(pod, "Ready"); suffix == "" && !ready.Get("status").Is("True") {
			why := cmp.Or(ready.Get("message").Str(), "it is "+pod.Get("status", "phase").Str())
			suffix = report.Printable(fmt.Sprintf("; pod %s is not ready: %s", kube.KeyOf(pod), why))
		}
	})
	return suffix
}

// printPassedOver names what a finished rollout did not update. The rollout has succeeded even if that fails.
func (p *Program) printPassedOver(ctx context.Context, object *openObject) {
	reports, err := object.reader.Reports(ctx, object.Target)
	if err != nil {
		p.warn("cannot name what was passed over: " + err.Error())
		return
	}
	items := itemsOf(reports[0], func(item feature.Item) bool {
		return slices.Contains([]feature.State{feature.Held, feature.Missing, feature.Failed}, item.State)
	})
	for _, item := range items[:min(len(items), maxPassedOver)] {
		fmt.Fprintln(p.Out, report.Printable(fmt.Sprintf("Passed over %s: %s", report.ItemName(item), item.Reason)))
	}
	if len(items) > maxPassedOver {
		fmt.Fprintf(p.Out, "Passed over %d more; graft status %s lists them all.\n", len(items)-maxPassedOver, object.Target)
	}
}

// A waiter polls one rollout and shows its progress.
type waiter struct {
	name     string
	read     func(context.Context) (*feature.Rollout, error)
	timeout  time.Duration
	once     bool
	out      io.Writer
	terminal bool

	lastLine string
}

// wait returns the last state that it read, also after a stall or a timeout.
func (w *waiter) wait(ctx context.Context) (*feature.Rollout, error) {
	defer w.eraseBar()
	start := time.Now()
	rollout, err := w.read(ctx)
	if err != nil {
		return nil, err
	}
	took := time.Since(start)
	if w.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, w.timeout-took)
		defer cancel()
	}
	for movedAt := start; !rollout.Done; {
		if !rollout.Stalled {
			movedAt = time.Now()
		} else if w.once || time.Since(movedAt) >= stallGrace {
			return rollout, fmt.Errorf("%s has stalled: %s", w.name, report.Printable(rollout.Message))
		}
		w.show(rollout, time.Since(start))
		if w.once {
			break
		}
		// A large cluster is slow to list, so the pause grows with the time that a read takes.
		select {
		case <-time.After(max(pollInterval, 3*took)):
		case <-ctx.Done():
			return rollout, fmt.Errorf("%s waiting for %s: %s", whyEnded(ctx), w.name, report.Printable(rollout.Message))
		}
		readAt := time.Now()
		next, err := w.read(ctx)
		took = time.Since(readAt)
		switch {
		case err == nil:
			rollout = next
		case ctx.Err() != nil:
		case isTransient(err):
			rollout = &feature.Rollout{Updated: rollout.Updated, Total: rollout.Total, Message: "trying again: " + err.Error()}
		default:
			return nil, err
		}
	}
	return rollout, nil
}

func whyEnded(ctx context.Context) string {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return "timed out"
	}
	return "interrupted"
}

// isTransient reports whether a read failed because the API server is away or busy.
func isTransient(err error) bool {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return status.Status().Code >= http.StatusInternalServerError || apierrors.IsTooManyRequests(err) || apierrors.IsResourceExpired(err)
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.ErrUnexpectedEOF)
}

// show redraws the bar on a terminal. Elsewhere it prints a line for each change.
func (w *waiter) show(rollout *feature.Rollout, elapsed time.Duration) {
	line := report.Printable(rollout.Message)
	switch {
	case w.terminal && !w.once:
		const width = 16
		done := min(width, width*rollout.Updated/max(rollout.Total, 1))
		// The escapes turn line wrapping off and on, so that a long message cannot leave rows behind.
		// The final space covers the last column, where a terminal puts all that does not fit.
		fmt.Fprintf(w.out, "\r\x1b[K\x1b[?7l%s%s %d/%d ready, %s: %s \x1b[?7h",
			strings.Repeat("█", done), strings.Repeat("░", width-done), rollout.Updated, rollout.Total, elapsed.Truncate(time.Second), line)
	case line != w.lastLine:
		fmt.Fprintf(w.out, "Waiting for %s: %s\n", w.name, line)
	}
	w.lastLine = line
}

func (w *waiter) eraseBar() {
	if w.terminal {
		fmt.Fprint(w.out, "\r\x1b[K")
	}
}
