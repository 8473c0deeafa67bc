package controllers

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/pool"
)

// failure is an error as a user reads it in a condition.
type failure struct {
	reason  v1.Reason
	message string
	// stalled says that only a changed spec can help.
	stalled bool
	// cause is for the log, where the message cannot say what went wrong.
	cause string
}

func (f *failure) Error() string { return f.message }

func fail(reason v1.Reason, format string, args ...any) *failure {
	return &failure{reason: reason, message: fmt.Sprintf(format, args...)}
}

func invalidSpec(format string, args ...any) *failure {
	f := fail(v1.ReasonInvalidSpec, format, args...)
	f.stalled = true
	return f
}

// errStale means that the pass worked from an outdated object. It is repeated, and reports nothing.
var errStale = errors.New("an object changed during the pass")

func staleIfRaced(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) {
		return errStale
	}
	return err
}

// failureOf explains any error of a pass.
func failureOf(err error) *failure {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*failure](err); ok {
		return known
	}
	if database, ok := errors.AsType[*fault.Error](err); ok {
		return &failure{reason: v1.Reason(database.Reason), message: database.Message, stalled: database.Permanent, cause: database.Cause}
	}
	if errors.Is(err, pool.ErrBusy) {
		return fail(v1.ReasonDatabaseUnavailable,
			"all of the connection's sessions stay busy; check the database's load, or raise maxConnections")
	}
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return fail(v1.ReasonKubernetesError, "the API server refused a request of the operator: %s", refusal.ErrStatus.Message)
	}
	unknown := fault.Unexpected(err)
	f := &failure{reason: v1.Reason(unknown.Reason), message: unknown.Message, cause: unknown.Cause}
	switch {
	case fromTransport(err):
		// Its text names ports, and so would read differently on every retry.
		f.reason, f.message = v1.ReasonKubernetesError, "the operator got no answer from the API server; it keeps trying"
	case meta.IsNoMatchError(err):
		f.reason, f.message = v1.ReasonKubernetesError, "the API server does not serve a kind that the operator needs; install its CRDs again"
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		f.message = "the operator ran out of time, or was stopped, before it was done; it keeps trying"
	}
	return f
}

// fromTransport says that a request got no answer, or only part of one. The database's errors never get here as they are.
func fromTransport(err error) bool {
	_, request := errors.AsType[*url.Error](err)
	_, network := errors.AsType[*net.OpError](err)
	// client-go has no type for the last.
	return request || network || strings.Contains(err.Error(), "when reading response body")
}

// logCause logs what the message of a pass's failure leaves out, but not again for a retry that fails in the same way.
func (h *history) logCause(ctx context.Context, err error) {
	before := h.cause
	h.cause = ""
	if err == nil || ctx.Err() != nil {
		return
	}
	f := failureOf(err)
	h.cause = f.cause
	if f.cause != "" && f.cause != before {
		log.FromContext(ctx).Error(f, "Unexpected error", "reason", f.reason, "cause", f.cause)
	}
}
