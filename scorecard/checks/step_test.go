package checks

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// answering gives these outcomes in turn, and then hangs until its deadline.
func answering(outcomes ...error) action {
	return func(ctx context.Context) error {
		if len(outcomes) == 0 {
			<-ctx.Done()
			return ctx.Err()
		}
		next := outcomes[0]
		outcomes = outcomes[1:]
		return next
	}
}

func TestAStepWaitsAndThenSaysWhatWasWrong(t *testing.T) {
	notYet, refused := errors.New("not yet"), errors.New("refused")
	noWebhook := apierrors.NewInternalError(errors.New("no webhook"))
	for name, c := range map[string]struct {
		step step
		want error
	}{
		"the claim comes to hold":   {step{holds: answering(notYet, notYet, nil)}, nil},
		"the claim never holds":     {step{holds: answering(refused, notYet)}, notYet},
		"nothing answers":           {step{holds: answering()}, context.DeadlineExceeded},
		"the webhook answers late":  {step{act: insist(answering(noWebhook, nil)), holds: answering(nil)}, nil},
		"the webhook never answers": {step{act: insist(answering(noWebhook))}, noWebhook},
		"a refusal is not repeated": {step{act: insist(answering(refused, nil))}, refused},
	} {
		synctest.Test(t, func(t *testing.T) {
			assert.ErrorIs(t, c.step.play(t.Context(), time.Minute), c.want, name)
		})
	}
}
