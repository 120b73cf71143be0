package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/graft/graft/internal/feature"
)

func TestWaitingForARollout(t *testing.T) {
	type phase struct {
		until   time.Duration
		rollout feature.Rollout
		err     error
	}
	var (
		moving  = feature.Rollout{Updated: 1, Total: 4, Message: "1 of 4"}
		stalled = feature.Rollout{Updated: 1, Total: 4, Stalled: true, Message: "pod web-0\nis stuck"}
		done    = feature.Rollout{Updated: 4, Total: 4, Done: true}
	)
	const first = "Waiting for set: 1 of 4\n"
	for name, tc := range map[string]struct {
		waiter       waiter
		phases       []phase
		wantErr, out string
		took         time.Duration
	}{
		"a line for each change": {phases: []phase{{3 * time.Second, moving, nil}}, out: first, took: 3 * time.Second},
		"timeout": {
			waiter: waiter{timeout: 1200 * time.Millisecond}, phases: []phase{{time.Hour, moving, nil}},
			wantErr: "timed out waiting for set: 1 of 4", out: first, took: 1200 * time.Millisecond,
		},
		"a stall that lasts": {
			phases:  []phase{{time.Hour, stalled, nil}},
			wantErr: "set has stalled: pod web-0 is stuck", out: "Waiting for set: pod web-0 is stuck\n", took: stallGrace,
		},
		"a stall that an undo is fixing": {
			phases: []phase{{3 * time.Second, stalled, nil}}, out: "Waiting for set: pod web-0 is stuck\n", took: 3 * time.Second,
		},
		"an outage": {
			phases: []phase{{time.Second, moving, nil}, {time.Minute, moving, apierrors.NewServiceUnavailable("away")}},
			out:    first + "Waiting for set: trying again: away\n", took: time.Minute,
		},
		"a deleted object": {
			phases: []phase{{time.Second, moving, nil}, {time.Hour, moving, errors.New("not found")}}, wantErr: "not found", out: first, took: time.Second,
		},
		"--watch=false": {waiter: waiter{once: true}, phases: []phase{{time.Hour, moving, nil}}, out: first},
		"a bar on a terminal": {
			waiter: waiter{terminal: true}, phases: []phase{{pollInterval, moving, nil}},
			out: "\r\x1b[K\x1b[?7l████░░░░░░░░░░░░ 1/4 ready, 0s: 1 of 4 \x1b[?7h\r\x1b[K", took: pollInterval,
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var out strings.Builder
				start, w := time.Now(), tc.waiter
				w.name, w.out = "set", &out
				w.read = func(context.Context) (*feature.Rollout, error) {
					for _, p := range tc.phases {
						if time.Since(start) < p.until {
							return &p.rollout, p.err
						}
					}
					return &done, nil
				}
				_, err := w.wait(t.Context())
				expectEqual(t, "error", strings.TrimPrefix(fmt.Sprint(err), "<nil>"), tc.wantErr)
				expectEqual(t, "output", out.String(), tc.out)
				expectEqual(t, "time on the fake clock", time.Since(start), tc.took)
			})
		})
	}
}
