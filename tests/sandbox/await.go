package sandbox

import (
	"context"
	"fmt"
	"time"
)

const (
	probeTimeout = 10 * time.Second
	pollInterval = 50 * time.Millisecond
	// A long wait polls more seldom, down to this, so that the tests that wait leave the CPU to those that work.
	longestPollInterval = 500 * time.Millisecond
)

// Await calls check until it returns nil. If ctx ends first, the error holds check's last complaint.
func Await(ctx context.Context, check func(context.Context) error) error {
	var last error
	for start := time.Now(); ; {
		attempt, cancel := context.WithTimeout(ctx, probeTimeout)
		err := check(attempt)
		cancel()
		if err == nil {
			return nil
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", ctx.Err(), last)
		case <-time.After(min(pollInterval+time.Since(start)/8, longestPollInterval)):
		}
	}
}

// AwaitWithin is [Await] for at most so long.
func AwaitWithin(ctx context.Context, patience time.Duration, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return Await(ctx, check)
}
