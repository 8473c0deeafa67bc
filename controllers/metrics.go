package controllers

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
)

// No label names a writer or a table, of which there may be any number.
var (
	registered = promauto.With(metrics.Registry)

	abandonedRows = registered.NewGaugeVec(prometheus.GaugeOpts{
		Name: "postgreswriter_abandoned_rows",
		Help: "Rows in a connection's database whose writer is gone without cleaning up.",
	}, []string{"connection"})

	rowsWritten = registered.NewCounterVec(prometheus.CounterOpts{
		Name: "postgreswriter_rows_written_total",
		Help: "Rows written by syncs and cleanups.",
	}, []string{"action"})
	rowsInserted = rowsWritten.WithLabelValues("insert")
	rowsUpdated  = rowsWritten.WithLabelValues("update")
	rowsDeleted  = rowsWritten.WithLabelValues("delete")

	rowsRepaired = registered.NewCounter(prometheus.CounterOpts{
		Name: "postgreswriter_drift_repaired_rows_total",
		Help: "Rows written because the table had changed and the writer had not.",
	})

	passDuration = registered.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "postgreswriter_pass_duration_seconds",
		Help:    "Time that a writer's sync or cleanup took, up to the writing of its status.",
		Buckets: []float64{.0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 120},
	}, []string{"result"})
	unchangedPasses = passDuration.WithLabelValues("unchanged")
	changedPasses   = passDuration.WithLabelValues("changed")
	failedPasses    = passDuration.WithLabelValues("failed")
)

// budgetMetrics serves the state of the memory budget while this replica leads.
func budgetMetrics(memory *memoryBudget) manager.RunnableFunc {
	return func(ctx context.Context) error {
		use := registered.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "postgreswriter_memory_budget_use",
			Help: "How much of the memory budget for large syncs and cleanups is reserved, from 0 to 1.",
		}, memory.Use)
		waiting := registered.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "postgreswriter_memory_waiting_writers",
			Help: "Writers whose sync or cleanup waits for the memory budget.",
		}, func() float64 { return float64(memory.Waiting()) })
		<-ctx.Done()
		metrics.Registry.Unregister(use)
		metrics.Registry.Unregister(waiting)
		return nil
	}
}

func recordRows(written postgres.Counts) {
	rowsInserted.Add(float64(written.Inserted))
	rowsUpdated.Add(float64(written.Updated))
	rowsDeleted.Add(float64(written.Deleted))
}

func recordPass(done result) {
	switch took := done.took; {
	case done.err != nil:
		failedPasses.Observe(took.Seconds())
	case done.written.Total() > 0:
		changedPasses.Observe(took.Seconds())
	default:
		unchangedPasses.Observe(took.Seconds())
	}
}

func recordAbandoned(key client.ObjectKey, abandoned []ledger.Abandoned) {
	total := 0
	for _, left := range abandoned {
		total += left.Rows
	}
	abandonedRows.WithLabelValues(poolName(key)).Set(float64(total))
}

func forgetAbandoned(key client.ObjectKey) { abandonedRows.DeleteLabelValues(poolName(key)) }
