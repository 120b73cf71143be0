package cluster

import (
	"errors"
	"fmt"
	"time"

	"github.com/graft/graft/e2e/internal/pattern"
)

// waitTimeout is generous because tests share a small machine.
const waitTimeout = 90 * time.Second

// Poll calls check until it returns nil, and returns its last error if that
// takes longer than limit.
func Poll(limit time.Duration, check func() error) error {
	deadline := time.Now().Add(limit)
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, 150*time.Millisecond) {
		err := check()
		if err == nil || errors.Is(err, pattern.ErrInvalid) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}

// Hold calls check for the whole of period, and returns its first error.
func Hold(period time.Duration, check func() error) error {
	for deadline := time.Now().Add(period); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if err := check(); err != nil {
			return fmt.Errorf("did not stay so: %w", err)
		}
	}
	return nil
}

// Eventually waits until check returns nil.
func (c *Cluster) Eventually(check func() error) {
	c.t.Helper()
	c.Within(waitTimeout, check)
}

// Within is Eventually with a limit of the test's own.
func (c *Cluster) Within(limit time.Duration, check func() error) {
	c.t.Helper()
	if err := Poll(limit, check); err != nil {
		c.t.Fatalf("after waiting up to %v: %v", limit, err)
	}
}

// Stays requires check to return nil throughout period.
func (c *Cluster) Stays(period time.Duration, check func() error) {
	c.t.Helper()
	c.must(Hold(period, check))
}
