# tests/monitoring/testdata/alerts.yaml has a case for each. Aggregation drops the pod, so that a new leader resets no timer.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: postgres-writer
spec:
  groups:
  - name: postgres-writer
    rules:
    - alert: PostgresWriterOperatorDown
      expr: absent(postgreswriter_writers)
      for: 5m
      labels: {severity: critical}
      annotations:
        summary: No operator reports. Drift is not repaired, and deletions wait.
        runbook_url: https://github.com/postgreswriter/postgres-writer-operator/blob/main/docs/monitoring.md#postgreswriteroperatordown
    - alert: PostgresWriterFailing
      expr: max by (reason) (postgreswriter_writers{phase="Failed",reason!="PruneHeld"}) > 0
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: Writers fail with {{ $labels.reason }} ({{ $value }} of them).
        runbook_url: https://github.com/postgreswriter/postgres-writer-operator/blob/main/docs/monitoring.md#postgreswriterfailing
    - alert: PostgresWriterPruneHeld
      expr: sum(postgreswriter_writers{reason="PruneHeld"}) > 0
      for: 5m
      labels: {severity: warning}
      annotations:
        summary: Writers write nothing until a prune is approved or undone ({{ $value }} of them).
        runbook_url: https://github.com/postgreswriter/postgres-writer-operator/blob/main/docs/monitoring.md#postgreswriterpruneheld
    - alert: PostgresWriterPending
      expr: sum(postgreswriter_writers{phase="Pending"}) > 0
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: Writers wait for their first sync ({{ $value }} of them).
        runbook_url: https://github.com/postgreswriter/postgres-writer-operator/blob/main/docs/monitoring.md#postgreswriterpending
    - alert: PostgresWriterConnectionFailing
      expr: max by (reason) (postgreswriter_connections{phase="Failed"}) > 0
      for: 5m
      labels: {severity: warning}
      annotations:
        summary: Connections fail with {{ $labels.reason }} ({{ $value }} of them).
        runbook_url: https://github.com/postgreswriter/postgres-writer-operator/blob/main/docs/monitoring.md#postgreswriterconnectionfailing
    - alert: PostgresWriterDeletionBlocked
      expr: max by (kind) (postgreswriter_oldest_blocked_deletion_seconds) > 15 * 60
      for: 5m
      labels: {severity: warning}
      annotations:
        summary: The deletion of a {{ $labels.kind }} has waited for {{ $value | humanizeDuration }}.
        runbook_url: https://github.com/postgreswriter/postgres-writer-operator/blob/main/docs/monitoring.md#postgreswriterdeletionblocked
    - alert: PostgresWriterRowsAbandoned
      expr: max by (connection) (postgreswriter_abandoned_rows) > 0
      for: 1h
      labels: {severity: info}
      annotations:
        summary: Connection {{ $labels.connection }} has rows that no writer looks after ({{ $value }} of them).
        runbook_url: https://github.com/postgreswriter/postgres-writer-operator/blob/main/docs/monitoring.md#postgreswriterrowsabandoned
    - alert: PostgresWriterDriftRecurring
      expr: sum(increase(postgreswriter_drift_repaired_rows_total[15m])) > 0
      for: 1h
      labels: {severity: warning}
      annotations:
        summary: Something keeps changing declared rows, and the operator keeps changing them back.
        runbook_url: https://github.com/postgreswriter/postgres-writer-operator/blob/main/docs/monitoring.md#postgreswriterdriftrecurring
    - alert: PostgresWriterPoolSaturated
      expr: |-
        max by (connection) (avg_over_time(postgreswriter_pool_sessions{state="in_use"}[10m]))
          / max by (connection) (postgreswriter_pool_size) > 0.9
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: The sessions of connection {{ $labels.connection }} are nearly always all in use.
        runbook_url: https://github.com/postgreswriter/postgres-writer-operator/blob/main/docs/monitoring.md#postgreswriterpoolsaturated
    - alert: PostgresWriterChecksBehind
      expr: max by (connection) (avg_over_time(postgreswriter_pool_routine_use[15m])) > 0.9
      for: 30m
      labels: {severity: warning}
      annotations:
        summary: Drift checks on connection {{ $labels.connection }} cannot keep up with the writers' intervals.
        runbook_url: https://github.com/postgreswriter/postgres-writer-operator/blob/main/docs/monitoring.md#postgreswriterchecksbehind
    - alert: PostgresWriterPassesSlow
      expr: histogram_quantile(0.9, sum by (le) (rate(postgreswriter_pass_duration_seconds_bucket[15m]))) > 10
      for: 30m
      labels: {severity: warning}
      annotations:
        summary: One sync in ten takes more than 10 seconds.
        runbook_url: https://github.com/postgreswriter/postgres-writer-operator/blob/main/docs/monitoring.md#postgreswriterpassesslow
