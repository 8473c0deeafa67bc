package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/kube"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/pool"
)

var (
	writersDesc = prometheus.NewDesc("postgreswriter_writers",
		"PostgresWriters, by phase and by the reason of their Ready condition.", []string{"phase", "reason"}, nil)
	connectionsDesc = prometheus.NewDesc("postgreswriter_connections",
		"PostgresConnections, by phase and by the reason of their Ready condition.", []string{"phase", "reason"}, nil)
	blockedDesc = prometheus.NewDesc("postgreswriter_oldest_blocked_deletion_seconds",
		"Time since the oldest deletion that is blocked was asked for; 0 if none is.", []string{"kind"}, nil)
	sessionsDesc = prometheus.NewDesc("postgreswriter_pool_sessions",
		"Open database sessions of a connection.", []string{"connection", "state"}, nil)
	poolSizeDesc = prometheus.NewDesc("postgreswriter_pool_size",
		"The most sessions that a connection may have in use.", []string{"connection"}, nil)
	routineDesc = prometheus.NewDesc("postgreswriter_pool_routine_use",
		"How much of their share of a connection's sessions drift checks are using, from 0 to 1.", []string{"connection"}, nil)
)

// stateCollector counts at each scrape, so that no series outlives what it counts.
type stateCollector struct {
	api   kube.Client
	pools func() map[string]pool.Usage
}

func (stateCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{writersDesc, connectionsDesc, blockedDesc, sessionsDesc, poolSizeDesc, routineDesc} {
		out <- desc
	}
}

func (c stateCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), kube.RequestTimeout)
	defer cancel()
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	for _, counts := range []*kindCounts{countWriters(c.api.Writers(ctx)), countConnections(c.api.Connections(ctx))} {
		for s, n := range counts.states {
			gauge(counts.desc, float64(n), s.phase, string(s.reason))
		}
		gauge(blockedDesc, counts.longestBlock.Seconds(), counts.kind)
	}
	for name, usage := range c.pools() {
		gauge(sessionsDesc, float64(usage.InUse), name, "in_use")
		gauge(sessionsDesc, float64(usage.Idle), name, "idle")
		gauge(poolSizeDesc, float64(usage.Size), name)
		gauge(routineDesc, usage.Routine, name)
	}
}

func countWriters(writers []v1.PostgresWriter) *kindCounts {
	// The zeros let a query tell "none" from "not scraped".
	counts := &kindCounts{kind: v1.PostgresWriterKind, desc: writersDesc, states: map[state]int{
		{string(v1.WriterPending), ""}:                          0,
		{string(v1.WriterSynced), v1.ReasonSynced}:              0,
		{string(v1.WriterObserved), v1.ReasonObserved}:          0,
		{string(v1.WriterSuspended), v1.ReasonSuspended}:        0,
		{string(v1.WriterDeleting), v1.ReasonDeleting}:          0,
		{string(v1.WriterFailed), v1.ReasonDatabaseUnavailable}: 0,
		{string(v1.WriterFailed), v1.ReasonPruneHeld}:           0,
	}}
	for i := range writers {
		counts.add(&writers[i], string(writers[i].Status.Phase), writers[i].Status.Conditions)
	}
	return counts
}

func countConnections(connections []v1.PostgresConnection) *kindCounts {
	counts := &kindCounts{kind: v1.PostgresConnectionKind, desc: connectionsDesc, states: map[state]int{
		{string(v1.ConnectionPending), ""}:                          0,
		{string(v1.ConnectionConnected), v1.ReasonConnected}:        0,
		{string(v1.ConnectionDeleting), v1.ReasonInUse}:             0,
		{string(v1.ConnectionFailed), v1.ReasonDatabaseUnavailable}: 0,
	}}
	for _, object := range connections {
		counts.add(&object, string(object.Status.Phase), object.Status.Conditions)
	}
	return counts
}

type state struct {
	phase  string
	reason v1.Reason
}

// kindCounts counts the objects of one kind.
type kindCounts struct {
	kind         string
	desc         *prometheus.Desc
	states       map[state]int
	longestBlock time.Duration
}

func (c *kindCounts) add(object client.Object, phase string, conditions []metav1.Condition) {
	s := state{phase: string(v1.WriterPending)}
	ready := meta.FindStatusCondition(conditions, string(v1.ConditionReady))
	if ready != nil {
		s = state{phase, v1.Reason(ready.Reason)}
	}
	c.states[s]++
	if kube.Deleting(object) && meta.IsStatusConditionTrue(conditions, string(v1.ConditionDeletionBlocked)) {
		c.longestBlock = max(c.longestBlock, time.Since(object.GetDeletionTimestamp().Time))
	}
}
