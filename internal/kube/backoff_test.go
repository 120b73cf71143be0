package kube

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

// writeTimes returns the seconds at which a controller writes, if it looks every
// second, always finds the write needed, and always gets the same answer.
func writeTimes(b *Backoff[string], answer error, seconds int) (times []int) {
	start := time.Now()
	for second := range seconds {
		now := start.Add(time.Duration(second) * time.Second)
		for range 5 {
			if b.Check("pod", "v1", now).Wait == 0 {
				b.Record("pod", "v1", answer, now)
				times = append(times, second)
			}
		}
	}
	return times
}

func TestBackoffSchedules(t *testing.T) {
	forbidden := fmt.Errorf("patch the pod: %w", newStatusError(http.StatusForbidden, "exceeded quota"))
	for name, c := range map[string]struct {
		limit   time.Duration
		answer  error
		seconds int
		want    []int
	}{
		"refused":             {answer: forbidden, seconds: 61, want: []int{0, 1, 3, 7, 15, 30, 45, 60}},
		"undone":              {seconds: 1200, want: []int{0, 0, 0, 1, 3, 7, 15, 31, 63, 127, 255, 511, 811, 1111}},
		"undone, lower limit": {limit: 3 * time.Second, seconds: 10, want: []int{0, 0, 0, 1, 3, 6, 9}},
		"a conflict":          {answer: newStatusError(http.StatusConflict, ""), seconds: 1, want: []int{0, 0, 0, 0, 0}},
		"a server error":      {answer: newStatusError(http.StatusBadGateway, ""), seconds: 1, want: []int{0, 0, 0, 0, 0}},
		"a lost answer":       {answer: io.ErrUnexpectedEOF, seconds: 1, want: []int{0, 0, 0, 0, 0}},
	} {
		if got := writeTimes(&Backoff[string]{MaxUndoneDelay: c.limit}, c.answer, c.seconds); !slices.Equal(got, c.want) {
			t.Errorf("%s: wrote at %v, want %v", name, got, c.want)
		}
	}
}

func TestBackoffHoldsOnlyTheSameWriteToTheSameObject(t *testing.T) {
	var b Backoff[string]
	now := time.Now()
	b.Record("pod", "v1", newStatusError(http.StatusForbidden, "exceeded quota"+strings.Repeat("!", 1<<20)), now)
	hold := b.Check("pod", "v1", now)
	if hold.Wait != time.Second || !IsRefused(hold.Reason) || !strings.HasPrefix(hold.Reason.Error(), "exceeded quota") ||
		len(hold.Reason.Error()) > 1024 {
		t.Errorf("got a wait of %v because %.40v", hold.Wait, hold.Reason)
	}
	if due := b.Check("pod", "v1", now.Add(time.Second)); due.Wait != 0 || due.Reason == nil {
		t.Errorf("once the write is due, got %+v", due)
	}
	for name, hold := range map[string]Hold{"another goal": b.Check("pod", "v2", now), "another object": b.Check("other", "v1", now)} {
		if hold != (Hold{}) {
			t.Errorf("%s is held: %+v", name, hold)
		}
	}
	b.Forget("pod")
	if hold := b.Check("pod", "v1", now); hold != (Hold{}) {
		t.Errorf("a forgotten object is held: %+v", hold)
	}
}

func TestBackoffReportsAConflictAndForgetsIt(t *testing.T) {
	var b Backoff[string]
	now := time.Now()
	for range writesWithoutDelay {
		if hold := b.Check("pod", "v1", now); hold != (Hold{}) {
			t.Fatalf("held too early: %+v", hold)
		}
		b.Record("pod", "v1", nil, now)
	}
	if hold := b.Check("pod", "v1", now); !errors.Is(hold.Reason, ErrUndone) {
		t.Errorf("got %+v", hold)
	}
	later := now.Add(2 * backoffExpiry)
	if hold := b.Check("pod", "v1", later); hold != (Hold{}) {
		t.Errorf("still held much later: %+v", hold)
	}
	b.Record("other", "v1", nil, later)
	if len(b.history) != 1 {
		t.Errorf("%d objects are remembered, want 1", len(b.history))
	}
}
