package checks

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/diff"
	"k8s.io/apimachinery/pkg/util/wait"
)

const pollInterval = 250 * time.Millisecond

// A step does something once, if it has an act, and then waits until its claim holds.
type step struct {
	claim string
	act   action
	holds action
}

type action func(context.Context) error

func (s step) play(ctx context.Context, patience time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if s.act != nil {
		if err := s.act(ctx); err != nil {
			return err
		}
	}
	if err := s.holds.repeat(ctx, func(err error) bool { return err != nil }); err != nil {
		return fmt.Errorf("after %s, %w", patience, err)
	}
	return nil
}

// insist repeats a request that a webhook has not answered: a Service lags behind a pod that has just become ready.
func insist(request action) action {
	return func(ctx context.Context) error { return request.repeat(ctx, apierrors.IsInternalError) }
}

// repeat runs the action until its outcome is not temporary or ctx ends, and returns the last outcome.
func (a action) repeat(ctx context.Context, temporary func(error) bool) (last error) {
	// What was wrong says more than the deadline does.
	_ = wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		if err := a(ctx); err == nil || last == nil || ctx.Err() == nil {
			last = err
		}
		return !temporary(last), nil
	})
	return last
}

// all runs the actions in order, until one fails.
func all(actions ...action) action {
	return func(ctx context.Context) error {
		for _, next := range actions {
			if err := next(ctx); err != nil {
				return err
			}
		}
		return nil
	}
}

func expect[T comparable](what string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s is %#v, not %#v", what, got, want)
	}
	return nil
}

func same[T any](what string, got, want T) error {
	if !equality.Semantic.DeepEqual(got, want) {
		return fmt.Errorf("%s differs:\n%s", what, diff.Diff(want, got))
	}
	return nil
}
