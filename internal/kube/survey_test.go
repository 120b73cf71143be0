package kube

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestSurveysAreFewAndEndInTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, began := clientOf(nil), time.Now()
		var reading atomic.Int32
		var surveys sync.WaitGroup
		for range 10 {
			surveys.Go(func() {
				err := client.Survey(t.Context(), func(ctx context.Context) error {
					reading.Add(1)
					<-ctx.Done()
					return ctx.Err()
				})
				if !errors.Is(err, errSurveyTimeout) || time.Since(began) != surveyTimeout {
					t.Errorf("got %v after %v", err, time.Since(began))
				}
			})
		}
		synctest.Wait()
		if n := reading.Load(); n != maxSurveys {
			t.Errorf("%d surveys read at once, want %d", n, maxSurveys)
		}
		surveys.Wait()
		if err := client.Survey(t.Context(), func(context.Context) error { return nil }); err != nil {
			t.Errorf("a later survey fails: %v", err)
		}
	})
}
