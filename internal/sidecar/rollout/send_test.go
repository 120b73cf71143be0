package rollout

import (
	"errors"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func TestFailedWrites(t *testing.T) {
	pods, diff := schema.GroupResource{}, field.Forbidden(field.NewPath("spec"), "pod updates may not change fields\n- TOKEN: secret")
	v1, v2 := desiredFor(cold("proxy:1")), desiredFor(cold("proxy:2"))
	for _, tc := range []struct {
		err         error
		next, later string // the pods that are stepped at once, and after a second
		reported    bool
	}{
		{apierrors.NewInvalid(schema.GroupKind{Kind: "Pod"}, "a", field.ErrorList{diff}), "b", "b", true},
		{apierrors.NewInternalError(errors.New(`failed calling webhook "x"`)), "b", "b", true},
		{apierrors.NewInternalError(errors.New("etcdserver: request timed out")), "", "a", true},
		{errors.New("connection reset"), "", "a", false},
		{apierrors.NewTooManyRequests("later", 1), "", "a", false},
		{apierrors.NewConflict(pods, "a", errors.New("changed")), "", "", false},
		{apierrors.NewNotFound(pods, "a"), "", "", false},
	} {
		x, s := newExpectations(), snapshotOf(v2, runningPod("a", v1), runningPod("b", v1))
		planAt := func(after time.Duration) *plan {
			x.cancel("log")
			s.now = epoch.Add(after)
			return x.plan(v2, func(*expectation) bool { return true }, func() *snapshot { return s })
		}
		w := &planAt(0).writes[0]
		x.record(w, "", tc.err, epoch)
		s.backoff.record(w, tc.err, epoch)
		next := planAt(0)
		if later := stepped(planAt(time.Second)); stepped(next) != tc.next || later != tc.later {
			t.Errorf("%q: stepped %q and then %q, want %q and %q", tc.err, stepped(next), later, tc.next, tc.later)
		}
		if says := next.progress.message; strings.Contains(says, "cannot write to pod shop/a") != tc.reported || strings.Contains(says, "secret") {
			t.Errorf("%q: the set says %q", tc.err, says)
		}
		if planAt(unconfirmedFor); len(x.pods) != 1 || x.cancel("log") && len(x.pods) != 0 {
			t.Errorf("%q: the pod keeps its place for good", tc.err)
		}
	}
}

func TestAWriteThatIsAlwaysUndoneBacksOff(t *testing.T) {
	d := desiredFor(cold("proxy:1") + ", patchPodMetadata: [{patchPolicy: Overwrite, annotations: {k: v}}]")
	s, writes := snapshotOf(d, runningPod("a", d)), 0
	for range 600 {
		s.now = s.now.Add(100 * time.Millisecond)
		for _, w := range d.plan(s).writes {
			s.backoff.record(&w, nil, s.now)
			writes++
		}
	}
	if p := d.plan(s).progress; writes > 10 || p.reason != reasonWriteFailed || !strings.Contains(p.message, "shop/a: another writer keeps undoing") {
		t.Errorf("%d writes in a minute, and the set says %v", writes, p)
	}
}
