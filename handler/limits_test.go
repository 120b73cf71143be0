package handler

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
)

// reviewOfSize returns a good review of exactly size bytes.
func reviewOfSize(size int) string {
	empty := reviewWith(`{"padding":""}`)
	return strings.Replace(empty, `"padding":"`, `"padding":"`+strings.Repeat("x", size-len(empty)), 1)
}

func TestBodySizes(t *testing.T) {
	for size, want := range map[int]int{
		smallReviewBytes - 1: http.StatusOK,
		smallReviewBytes:     http.StatusOK,
		smallReviewBytes + 1: http.StatusOK,
		smallReviewBytes + 2: http.StatusOK,
		maxReviewBytes:       http.StatusOK,
		maxReviewBytes + 1:   http.StatusRequestEntityTooLarge,
	} {
		body := reviewOfSize(size)
		// A reader of another type makes the request one of unknown length.
		for _, reader := range []io.Reader{strings.NewReader(body), io.MultiReader(strings.NewReader(body))} {
			if got := newFixture().serve(newPost("/mutate", reader)); got.Code != want {
				t.Errorf("%d bytes from a %T: got %d %s", size, reader, got.Code, got.Body)
			}
		}
	}
}

func TestStalledLargeBodyHoldsUpOnlyOtherLargeOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, large := newFixture(), reviewOfSize(maxLargeBytesInFlight-maxReviewBytes+1)
		reader, writer := io.Pipe()
		stalled := newPost("/mutate", reader)
		stalled.ContentLength = maxReviewBytes
		ended := make(chan int)
		go func() { ended <- f.serve(stalled).Code }()
		want := func(body string, code int) {
			t.Helper()
			synctest.Wait()
			if got := f.post("/validate", body); got.Code != code || (code == http.StatusTooManyRequests) != (got.Header().Get("Retry-After") != "") {
				t.Errorf("got %d %s, want %d", got.Code, got.Body, code)
			}
		}

		want(large, http.StatusOK) // announcing a size reserves nothing
		_, _ = writer.Write(make([]byte, 2*smallReviewBytes))
		want(large, http.StatusTooManyRequests)
		want(reviewOfSize(smallReviewBytes-1), http.StatusOK)

		writer.CloseWithError(io.ErrUnexpectedEOF)
		if code := <-ended; code != http.StatusBadRequest {
			t.Errorf("the review that was cut short got %d", code)
		}
		want(large, http.StatusOK)
	})
}

func TestHeavyReviewsTakeTurns(t *testing.T) {
	if decodedSize([]byte(reviewOfSize(largeRequestBytes/2))) > largeRequestBytes || decodedSize([]byte(strings.Repeat("{},", 11000))) <= largeRequestBytes {
		t.Error("many small values make a review heavy sooner than one long one does")
	}
	synctest.Test(t, func(t *testing.T) {
		limits := newLimiter()
		if !limits.takeSlot(t.Context()) || limits.takeSlot(t.Context()) {
			t.Fatal("the lane takes exactly one")
		}
		go limits.release(0, true)
		if !limits.takeSlot(t.Context()) {
			t.Error("the next must get its turn")
		}
	})
}
