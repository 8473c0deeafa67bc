package report

import (
	"context"
	"errors"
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

// Explain words any error for users. It returns nil for nil. The caller must not change the result.
func Explain(err error) *fault.Error {
	known := fault.As(err)
	refusal, refused := errors.AsType[*apierrors.StatusError](err)
	switch {
	case err == nil || known != nil:
		return known
	case errors.Is(err, pool.ErrBusy):
		return fault.New(v1.ReasonDatabaseUnavailable,
			"all of the connection's sessions stay busy; check the database's load, or raise maxConnections")
	case refused:
		return fault.New(v1.ReasonKubernetesError, "the API server refused a request of the operator: %s", refusal.ErrStatus.Message)
	}
	f := fault.Unexpected(err)
	switch {
	case isTransportError(err):
		// Its own text names ports, and so would differ on every retry.
		f.Reason, f.Message = v1.ReasonKubernetesError, "the operator got no answer from the API server; it keeps trying"
	case meta.IsNoMatchError(err):
		f.Reason, f.Message = v1.ReasonKubernetesError, "the API server does not serve a kind that the operator needs; install its CRDs again"
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		f.Message = "the operator ran out of time, or was stopped, before it was done; it keeps trying"
	}
	return f
}

// isTransportError says that a request got no answer, or only part of one. The engine explains its own network errors,
// so this one is the API server's.
func isTransportError(err error) bool {
	// client-go has no type for the last.
	return fault.Is[*url.Error](err) || fault.Is[*net.OpError](err) || strings.Contains(err.Error(), "when reading response body")
}

// CauseLog logs the causes of one object's failures. Its zero value is ready for use.
type CauseLog struct{ last string }

// Record takes the result of a reconcile. It logs what the message leaves out, unless the last one failed in the same way.
func (l *CauseLog) Record(ctx context.Context, err error) {
	before := l.last
	l.last = ""
	if err == nil || ctx.Err() != nil {
		return
	}
	f := Explain(err)
	l.last = f.Cause
	if f.Cause != "" && f.Cause != before {
		log.FromContext(ctx).Error(f, "Unexpected error", "reason", f.Reason, "cause", f.Cause)
	}
}
