// Package canary keeps the secrets that a test binary has handed to the operator, and searches its output for them.
package canary

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

var planted sync.Map

// Plant returns secret, which every later search looks for.
func Plant(secret string) string {
	planted.Store(secret, true)
	return secret
}

// Search fails if text holds a planted secret, as it is or as JSON escapes it.
func Search(where, text string) (err error) {
	for key := range planted.Range {
		secret, _ := key.(string)
		quoted, _ := json.Marshal(secret)
		if strings.Contains(text, secret) || strings.Contains(text, string(quoted[1:len(quoted)-1])) {
			err = errors.Join(err, fmt.Errorf("the secret %q is in %s", secret, where))
		}
	}
	return err
}

// SearchJSON is [Search] for an object or a part of one.
func SearchJSON(where string, value any) error {
	text, err := json.Marshal(value)
	return errors.Join(err, Search(where, string(text)))
}

// SearchSeries is [Search] for the result of [sandbox.Operator.Series].
func SearchSeries(series map[string]float64) error {
	return Search("the metrics", strings.Join(slices.Collect(maps.Keys(series)), "\n"))
}

// Scrape is [sandbox.Operator.Series], and fails if a series holds a planted secret.
func Scrape(ctx context.Context, operator *sandbox.Operator) (map[string]float64, error) {
	series, err := operator.Series(ctx)
	return series, errors.Join(err, SearchSeries(series))
}

// SearchLog is [Search] for the operator's log. It also finds the panics and data races that a retry or a restart would hide.
func SearchLog(log string) error {
	err := Search("the operator's log", log)
	for _, sign := range []string{"Observed a panic", "\npanic: ", "\nfatal error: ", "DATA RACE"} {
		if at := strings.Index(log, sign); at >= 0 {
			return errors.Join(err, fmt.Errorf("the operator's log has: %.6000s", log[at:]))
		}
	}
	return err
}
