package hub

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	// maxTries is how many tries in a row may bring nothing new. Their waits add up
	// to about half a minute.
	maxTries = 8

	// fewTries is the same for faults that seldom pass, or that cost a whole download.
	fewTries = 3

	// maxWait is the longest wait that a server may ask for: the window of the hub's
	// rate limits.
	maxWait = 5 * time.Minute
)

// firstWait doubles with each failure. Tests shorten it.
var firstWait = 250 * time.Millisecond

// A transientError is a failure that another try may not meet.
type transientError struct {
	error
	wait     time.Duration // what the server asked for
	unlikely bool          // another try will probably fail too
}

func (e *transientError) Unwrap() error { return e.error }

// connectionError classifies the failure to get a response, or all of its body.
func connectionError(err error, neverConnected bool) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || errors.Is(err, errRedirects) {
		return err
	}
	return &transientError{error: errorf(ErrOffline, "the connection failed: %w", err), unlikely: neverConnected}
}

// retry calls try until it succeeds or fails for good, with exponential backoff.
// try returns how many bytes of the file are here. A try that gets further than
// any before it starts the count of failures anew, so a large file gets through a
// line that breaks often.
func retry(ctx context.Context, try func() (int64, error)) error {
	var furthest int64
	for failures := 0; ; {
		done, err := try()
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		transient, ok := errors.AsType[*transientError](err)
		if !ok {
			return err
		}
		wait := transient.wait
		if done > furthest {
			furthest, failures = done, 0
		} else {
			backoff := firstWait << failures
			wait = max(wait, backoff*3/4+rand.N(backoff/2)) // the jitter keeps a fleet from returning in step
			failures++
		}
		// A line that has carried part of the file is likely to come back.
		if failures >= maxTries || failures >= fewTries && transient.unlikely && done == 0 {
			return fmt.Errorf("%w (tried %d times)", transient.error, failures)
		}
		if wait > maxWait {
			return fmt.Errorf("%w, and asks for a wait of %v", transient.error, wait.Round(time.Second))
		}
		if err := sleep(ctx, wait); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// requestedWait returns how long a response asks the client to wait, or 0.
func requestedWait(resp *http.Response) time.Duration {
	after := resp.Header.Get("Retry-After")
	if date, err := http.ParseTime(after); err == nil {
		return time.Until(date)
	}
	if after == "" && resp.StatusCode == http.StatusTooManyRequests {
		// The hub's own header reads "resolvers";r=0;t=55, for no requests left in the next 55 seconds.
		_, after, _ = strings.Cut(strings.ReplaceAll(resp.Header.Get("RateLimit"), " ", ""), ";r=0;t=")
	}
	seconds, _ := strconv.ParseUint(after, 10, 32) // 0 if it is no number
	return time.Duration(seconds) * time.Second
}
