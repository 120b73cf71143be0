package kube

import (
	"context"
	"errors"
	"time"
)

const (
	// surveyTimeout leaves half of the webhooks' 5 seconds for the rest of the admission.
	surveyTimeout = 2500 * time.Millisecond
	maxSurveys    = 2
)

// UnfinishedPods is the field selector for the pods that have not ended.
const UnfinishedPods = "status.phase!=Succeeded,status.phase!=Failed"

var errSurveyTimeout = errors.New("it took more than " + surveyTimeout.String())

// Survey lets an admission list what only the leader follows, such as the pods that
// a warning counts. The context that read gets ends in time for the webhook to answer.
// Only a few surveys run at once, so a burst of them takes bounded memory, and the
// wait for a turn is part of that time. After an error, read has seen only a part, or nothing.
func (c *Client) Survey(ctx context.Context, read func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, surveyTimeout, errSurveyTimeout)
	defer cancel()
	select {
	case c.surveySlots <- struct{}{}:
		defer func() { <-c.surveySlots }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	err := read(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
