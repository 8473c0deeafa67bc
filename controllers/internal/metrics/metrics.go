// Package metrics defines every metric of the operator's own. No label names a writer or a table, of which there may be
// any number.
package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/kube"
	"github.com/postgreswriter/postgres-writer-operator/internal/budget"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/pool"
)

var (
	registered = promauto.With(ctrlmetrics.Registry)

	// AbandonedRows has a series for each connection.
	AbandonedRows = registered.NewGaugeVec(prometheus.GaugeOpts{
		Name: "postgreswriter_abandoned_rows",
		Help: "Rows in a connection's database whose writer is gone without cleaning up.",
	}, []string{"connection"})

	// RepairedRows counts drift.
	RepairedRows = registered.NewCounter(prometheus.CounterOpts{
		Name: "postgreswriter_drift_repaired_rows_total",
		Help: "Rows written because the table had changed and the writer had not.",
	})

	rowsWritten = registered.NewCounterVec(prometheus.CounterOpts{
		Name: "postgreswriter_rows_written_total",
		Help: "Rows written by syncs and cleanups.",
	}, []string{"action"})
	rowsInserted = rowsWritten.WithLabelValues("insert")
	rowsUpdated  = rowsWritten.WithLabelValues("update")
	rowsDeleted  = rowsWritten.WithLabelValues("delete")
	rowsRetired  = rowsWritten.WithLabelValues("retire")

	syncDuration = registered.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "postgreswriter_pass_duration_seconds",
		Help:    "Time that a writer's sync or cleanup took, up to the writing of its status.",
		Buckets: []float64{.0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 120},
	}, []string{"result"})
	unchangedSyncs = syncDuration.WithLabelValues("unchanged")
	changedSyncs   = syncDuration.WithLabelValues("changed")
	failedSyncs    = syncDuration.WithLabelValues("failed")
)

// RecordRows counts committed writes.
func RecordRows(written postgres.Counts) {
	rowsInserted.Add(float64(written.Inserted))
	rowsUpdated.Add(float64(written.Updated))
	rowsDeleted.Add(float64(written.Deleted))
	rowsRetired.Add(float64(written.Retired))
}

// RecordSync times a sync or cleanup that was not postponed.
func RecordSync(took time.Duration, written postgres.Counts, err error) {
	switch {
	case err != nil:
		failedSyncs.Observe(took.Seconds())
	case written.Total() > 0:
		changedSyncs.Observe(took.Seconds())
	default:
		unchangedSyncs.Observe(took.Seconds())
	}
}

// MemoryBudget serves the state of the memory budget while this replica leads.
func MemoryBudget[K comparable](memory *budget.Budget[K]) manager.Runnable {
	return whileLeading(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "postgreswriter_memory_budget_use",
		Help: "How much of the memory budget for large syncs and cleanups is reserved, from 0 to 1.",
	}, memory.Use), prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "postgreswriter_memory_waiting_writers",
		Help: "Writers whose sync or cleanup waits for the memory budget.",
	}, func() float64 { return float64(memory.Waiting()) }))
}

// State serves the numbers of writers, connections and sessions while this replica leads.
func State(api kube.Client, pools func() map[string]pool.Usage) manager.Runnable {
	return whileLeading(stateCollector{api, pools})
}

// whileLeading keeps the other replicas silent, so that a sum over all of them counts each thing once.
func whileLeading(collectors ...prometheus.Collector) manager.RunnableFunc {
	return func(ctx context.Context) error {
		for _, collector := range collectors {
			if err := ctrlmetrics.Registry.Register(collector); err != nil {
				return err
			}
			defer ctrlmetrics.Registry.Unregister(collector)
		}
		<-ctx.Done()
		return nil
	}
}
