package report

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/pool"
)

// requestError is what the Kubernetes client makes of a server that breaks off, before or in its answer.
func requestError(t *testing.T, answer string) error {
	t.Helper()
	broken := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if answer != "" {
			_, _ = w.Write([]byte(answer))
			_ = http.NewResponseController(w).Flush()
		}
		panic(http.ErrAbortHandler)
	}))
	defer broken.Close()
	return discovery.NewDiscoveryClientForConfigOrDie(&rest.Config{Host: broken.URL}).RESTClient().Delete().Do(t.Context()).Error()
}

func TestOnlyTheAPIServersErrorsAreBlamedOnIt(t *testing.T) {
	for name, c := range map[string]struct {
		err    error
		reason v1.Reason
		part   string
	}{
		"no answer":        {requestError(t, ""), v1.ReasonKubernetesError, "no answer from the API server"},
		"half an answer":   {requestError(t, "{"), v1.ReasonKubernetesError, "no answer from the API server"},
		"a missing kind":   {&meta.NoKindMatchError{}, v1.ReasonKubernetesError, "CRDs"},
		"our own deadline": {fmt.Errorf("canary: %w", context.DeadlineExceeded), "InternalError", "ran out of time"},
		"anything else":    {errors.New("canary"), "InternalError", "the operator's log has the cause"},
	} {
		t.Run(name, func(t *testing.T) {
			f := Explain(c.err)
			require.Equal(t, c.reason, f.Reason)
			require.Contains(t, f.Message, c.part)
			require.NotEmpty(t, f.Cause)
			require.NotContains(t, f.Message+f.Cause, "canary")
		})
	}
}

func TestACauseIsLoggedOnceAndWithoutItsText(t *testing.T) {
	var lines []string
	ctx := log.IntoContext(t.Context(), funcr.New(func(_, line string) { lines = append(lines, line) }, funcr.Options{}))
	err := fmt.Errorf("canary: %w", json.Unmarshal([]byte("31415"), new(string)))
	var causes CauseLog
	for _, result := range []error{err, err, fault.Permanent(v1.ReasonInvalidSpec, "it has its own message"), nil, err} {
		causes.Record(ctx, result)
	}
	require.Len(t, lines, 2)
	require.Contains(t, lines[0], "*json.UnmarshalTypeError")
	require.NotContains(t, lines[0], "canary")
}

func TestAnErrorThatHasItsOwnWordsKeepsThem(t *testing.T) {
	known := fault.Permanent(v1.ReasonInvalidSpec, "as written")
	_, badName := catalog.ParseTableName("a.b.c")
	for name, c := range map[string]struct {
		err       error
		reason    v1.Reason
		part      string
		permanent bool
	}{
		"a wrapped fault":        {fmt.Errorf("canary: %w", known), v1.ReasonInvalidSpec, "as written", true},
		"a fault of a busy pool": {errors.Join(known, pool.ErrBusy), v1.ReasonInvalidSpec, "as written", true},
		"an error of the engine": {badName, v1.ReasonInvalidSpec, "a.b.c", true},
		"a busy pool":            {pool.ErrBusy, v1.ReasonDatabaseUnavailable, "maxConnections", false},
		"a refusal":              {apierrors.NewBadRequest("over quota"), v1.ReasonKubernetesError, "over quota", false},
	} {
		t.Run(name, func(t *testing.T) {
			f := Explain(c.err)
			require.Equal(t, c.reason, f.Reason)
			require.Contains(t, f.Message, c.part)
			require.NotContains(t, f.Message, "canary")
			require.Equal(t, c.permanent, f.Permanent)
		})
	}
	require.Nil(t, Explain(nil))
}
