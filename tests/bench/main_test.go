package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheRowBenchmarkDoesItsWorkAndReportsEveryStage(t *testing.T) {
	figures, err := run(t.Context(), options{rounds: 1, fleetRounds: 1, burst: 100, writers: 100, rows: 1000, edits: 1}, []string{"rows"})
	require.NoError(t, err)
	for _, stage := range stages {
		assert.Contains(t, figures.String(), "1000 rows of 2 columns, "+stage.name+", against an upsert")
	}
	assert.NotRegexp(t, "NaN|Inf", figures.String())
}

func TestAReportMarksAMissedTarget(t *testing.T) {
	var r report
	r.ratio("slow", samples{9, 3, 4}.median(), 2, seconds, 1.5)
	r.figure("small", 1<<20, mebibytes, 2<<20)
	assert.Equal(t, report{{"slow", "4.0 s", "2.0 s", "2.00x", "1.50x, **missed**"}, {"small", "1.0 MiB", "", "", "2.0 MiB"}}, r)
}
