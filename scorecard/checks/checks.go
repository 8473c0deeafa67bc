// Package checks holds the custom scorecard tests. Each plays a short scenario against the installed operator, with a
// table, a connection and a writer of its own, and removes them afterwards.
package checks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/operator-framework/api/pkg/apis/scorecard/v1alpha3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/api/v1alpha1"
)

// The Secret, in the tests' namespace, and its key that hold the database's URI.
const (
	DatabaseSecret = "scorecard-database"
	DatabaseKey    = "uri"
)

var scenarios = map[string]func(*stage) []step{
	"conversion":        conversion,
	"row-sync":          rowSync,
	"drift-repair":      driftRepair,
	"finalizer-cleanup": finalizerCleanup,
	"status-conditions": statusConditions,
	"owned-output":      ownedOutput,
}

// A Target is where the tests run.
type Target struct {
	// Client comes from [NewClient].
	Client client.Client
	// Namespace holds [DatabaseSecret].
	Namespace string
	// DatabaseURL reaches the same database as that Secret. Its role may create tables.
	DatabaseURL string
	// Patience bounds each step.
	Patience time.Duration
}

// Names lists the tests.
func Names() []string { return slices.Sorted(maps.Keys(scenarios)) }

// NewClient knows the kinds that the tests use.
func NewClient(config *rest.Config) (client.Client, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), v1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	return client.New(config, client.Options{Scheme: scheme})
}

// Run runs one test. Its log lists the claims that held, and its first error names the one that did not.
func Run(ctx context.Context, name string, target Target) v1alpha3.TestResult {
	scenario, known := scenarios[name]
	if !known {
		return Failure(name, fmt.Errorf("there is no test %q: give one of %v", name, Names()))
	}
	s, err := newStage(ctx, name, target)
	if err != nil {
		return Failure(name, err)
	}
	result := v1alpha3.TestResult{Name: name, State: v1alpha3.PassState, CreationTimestamp: metav1.Now()}
	var log strings.Builder
	for _, next := range append(s.setUp(), scenario(s)...) {
		if err := next.play(ctx, target.Patience); err != nil {
			result = Failure(name, fmt.Errorf("expected that %s: %w", next.claim, err))
			break
		}
		fmt.Fprintln(&log, next.claim)
	}
	result.Log = log.String()
	if err := s.clear(ctx); err != nil {
		result.State, result.Errors = v1alpha3.FailState, append(result.Errors, "clean up: "+err.Error())
	}
	return result
}

// Failure is the result of a test that failed with err.
func Failure(name string, err error) v1alpha3.TestResult {
	return v1alpha3.TestResult{Name: name, State: v1alpha3.FailState, Errors: []string{err.Error()}, CreationTimestamp: metav1.Now()}
}
