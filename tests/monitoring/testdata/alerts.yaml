# For promtool test rules. A check without exp_alerts says that the alert is silent then.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
- name: an operator with no writers is up, a restart is forgiven, an outage is not
  interval: 1m
  input_series:
  - {series: 'postgreswriter_writers{phase="Synced",reason="Synced"}', values: 0x10 stale _ 0x7 stale _x18 0x10}
  alert_rule_test:
  - {alertname: PostgresWriterOperatorDown, eval_time: 10m}
  - {alertname: PostgresWriterOperatorDown, eval_time: 12m}
  - {alertname: PostgresWriterOperatorDown, eval_time: 25m}
  - alertname: PostgresWriterOperatorDown
    eval_time: 26m
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: No operator reports. Drift is not repaired, and deletions wait.
        runbook_url: https://github.com/postgreswriter/postgres-writer-operator/blob/main/docs/monitoring.md#postgreswriteroperatordown
  - {alertname: PostgresWriterOperatorDown, eval_time: 41m}

- name: a failure outlasts a change of leader, and a short one passes
  interval: 1m
  input_series:
  - {series: 'postgreswriter_writers{pod="a",phase="Failed",reason="TableNotFound"}', values: 2x8 stale}
  - {series: 'postgreswriter_writers{pod="b",phase="Failed",reason="TableNotFound"}', values: _x8 2x12 0x10}
  - {series: 'postgreswriter_writers{pod="a",phase="Failed",reason="TableLocked"}', values: 1x5 stale}
  - {series: 'postgreswriter_writers{pod="b",phase="Synced",reason="Synced"}', values: 40x30}
  alert_rule_test:
  - {alertname: PostgresWriterFailing, eval_time: 14m}
  - alertname: PostgresWriterFailing
    eval_time: 15m
    exp_alerts:
    - exp_labels: {severity: warning, reason: TableNotFound}
      exp_annotations:
        summary: Writers fail with TableNotFound (2 of them).
        runbook_url: https://github.com/postgreswriter/postgres-writer-operator/blob/main/docs/monitoring.md#postgreswriterfailing
  - {alertname: PostgresWriterFailing, eval_time: 22m}

- name: a prune that is approved at once passes, and one that is left has one alert
  interval: 1m
  input_series:
  - {series: 'postgreswriter_writers{phase="Failed",reason="PruneHeld"}', values: 1 1 0 0 2x20 0}
  alert_rule_test:
  - {alertname: PostgresWriterPruneHeld, eval_time: 8m}
  - alertname: PostgresWriterPruneHeld
    eval_time: 9m
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations:
        summary: Writers write nothing until a prune is approved or undone (2 of them).
        runbook_url: https://github.com/postgreswriter/postgres-writer-operator/blob/main/docs/monitoring.md#postgreswriterpruneheld
  - {alertname: PostgresWriterFailing, eval_time: 24m}
  - {alertname: PostgresWriterPruneHeld, eval_time: 25m}

- name: a queue that drains passes, and one that stands does not
  interval: 1m
  input_series:
  - {series: 'postgreswriter_writers{phase="Pending",reason="Pending"}', values: 1000-100x10 3x20 0}
  alert_rule_test:
  - {alertname: PostgresWriterPending, eval_time: 9m}
  - {alertname: PostgresWriterPending, eval_time: 25m}
  - alertname: PostgresWriterPending
    eval_time: 26m
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations:
        summary: Writers wait for their first sync (3 of them).
        runbook_url: https://github.com/postgreswriter/postgres-writer-operator/blob/main/docs/monitoring.md#postgreswriterpending
  - {alertname: PostgresWriterPending, eval_time: 32m}

- name: a failover of the database passes, and a wrong password does not
  interval: 1m
  input_series:
  - {series: 'postgreswriter_connections{phase="Failed",reason="DatabaseUnavailable"}', values: 0 0 0 1 1 1 0x20}
  - {series: 'postgreswriter_connections{phase="Failed",reason="AuthenticationFailed"}', values: 1x10 0x10}
  - {series: 'postgreswriter_connections{phase="Connected",reason="Connected"}', values: 3x20}
  alert_rule_test:
  - {alertname: PostgresWriterConnectionFailing, eval_time: 4m}
  - alertname: PostgresWriterConnectionFailing
    eval_time: 5m
    exp_alerts:
    - exp_labels: {severity: warning, reason: AuthenticationFailed}
      exp_annotations:
        summary: Connections fail with AuthenticationFailed (1 of them).
        runbook_url: https://github.com/postgreswriter/postgres-writer-operator/blob/main/docs/monitoring.md#postgreswriterconnectionfailing
  - {alertname: PostgresWriterConnectionFailing, eval_time: 11m}

- name: a deletion is blocked until it is freed
  interval: 1m
  input_series:
  - {series: 'postgreswriter_oldest_blocked_deletion_seconds{kind="PostgresWriter"}', values: 0+60x30 0}
  - {series: 'postgreswriter_oldest_blocked_deletion_seconds{kind="PostgresConnection"}', values: 0x31}
  alert_rule_test:
  - {alertname: PostgresWriterDeletionBlocked, eval_time: 20m}
  - alertname: PostgresWriterDeletionBlocked
    eval_time: 21m
    exp_alerts:
    - exp_labels: {severity: warning, kind: PostgresWriter}
      exp_annotations:
        summary: The deletion of a PostgresWriter has waited for 21m 0s.
        runbook_url: https://github.com/postgreswriter/postgres-writer-operator/blob/main/docs/monitoring.md#postgreswriterdeletionblocked
  - {alertname: PostgresWriterDeletionBlocked, eval_time: 31m}

- name: rows that a restored writer takes back pass, and others do not
  interval: 1m
  input_series:
  - {series: 'postgreswriter_abandoned_rows{connection="billing/db"}', values: 7x70 0}
  - {series: 'postgreswriter_abandoned_rows{connection="default"}', values: 500x20 0x60}
  alert_rule_test:
  - {alertname: PostgresWriterRowsAbandoned, eval_time: 59m}
  - alertname: PostgresWriterRowsAbandoned
    eval_time: 60m
    exp_alerts:
    - exp_labels: {severity: info, connection: billing/db}
      exp_annotations:
        summary: Connection billing/db has rows that no writer looks after (7 of them).
        runbook_url: https://github.com/postgreswriter/postgres-writer-operator/blob/main/docs/monitoring.md#postgreswriterrowsabandoned
  - {alertname: PostgresWriterRowsAbandoned, eval_time: 71m}

- name: one repair passes, and a repair in every default interval does not
  interval: 1m
  input_series:
  - {series: 'postgreswriter_drift_repaired_rows_total', values: 0x4 1x94 2x4 3x4 4x4 5x4 6x4 7x4 8x4 9x4 10x4 11x4 12x4 13x4 14x4 15x4 15x30}
  alert_rule_test:
  - {alertname: PostgresWriterDriftRecurring, eval_time: 66m}
  - {alertname: PostgresWriterDriftRecurring, eval_time: 159m}
  - alertname: PostgresWriterDriftRecurring
    eval_time: 161m
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations:
        summary: Something keeps changing declared rows, and the operator keeps changing them back.
        runbook_url: https://github.com/postgreswriter/postgres-writer-operator/blob/main/docs/monitoring.md#postgreswriterdriftrecurring
  - {alertname: PostgresWriterDriftRecurring, eval_time: 190m}

- name: a pool is full, beside one that is busy and one that is idle
  interval: 1m
  input_series:
  - {series: 'postgreswriter_pool_sessions{connection="a/full",state="in_use"}', values: 4x30 0x10}
  - {series: 'postgreswriter_pool_sessions{connection="a/busy",state="in_use"}', values: 3x40}
  - {series: 'postgreswriter_pool_sessions{connection="a/idle",state="in_use"}', values: 0x40}
  - {series: 'postgreswriter_pool_sessions{connection="a/idle",state="idle"}', values: 4x40}
  - {series: 'postgreswriter_pool_size{connection="a/full"}', values: 4x40}
  - {series: 'postgreswriter_pool_size{connection="a/busy"}', values: 4x40}
  - {series: 'postgreswriter_pool_size{connection="a/idle"}', values: 4x40}
  alert_rule_test:
  - {alertname: PostgresWriterPoolSaturated, eval_time: 14m}
  - alertname: PostgresWriterPoolSaturated
    eval_time: 15m
    exp_alerts:
    - exp_labels: {severity: warning, connection: a/full}
      exp_annotations:
        summary: The sessions of connection a/full are nearly always all in use.
        runbook_url: https://github.com/postgreswriter/postgres-writer-operator/blob/main/docs/monitoring.md#postgreswriterpoolsaturated
  - {alertname: PostgresWriterPoolSaturated, eval_time: 35m}

- name: drift checks never rest on one connection, and only work off a restart on another
  interval: 1m
  input_series:
  - {series: 'postgreswriter_pool_routine_use{connection="a/crowded"}', values: 1x60}
  - {series: 'postgreswriter_pool_routine_use{connection="a/restarted"}', values: 1x10 0x50}
  alert_rule_test:
  - {alertname: PostgresWriterChecksBehind, eval_time: 29m}
  - alertname: PostgresWriterChecksBehind
    eval_time: 31m
    exp_alerts:
    - exp_labels: {severity: warning, connection: a/crowded}
      exp_annotations:
        summary: Drift checks on connection a/crowded cannot keep up with the writers' intervals.
        runbook_url: https://github.com/postgreswriter/postgres-writer-operator/blob/main/docs/monitoring.md#postgreswriterchecksbehind

- name: syncs are quick, then slow, then there are none
  interval: 1m
  input_series:
  - {series: 'postgreswriter_pass_duration_seconds_bucket{result="unchanged",le="1"}', values: 0+10x60 600x100}
  - {series: 'postgreswriter_pass_duration_seconds_bucket{result="unchanged",le="10"}', values: 0+10x60 600x100}
  - {series: 'postgreswriter_pass_duration_seconds_bucket{result="unchanged",le="30"}', values: 0+10x120 1200x40}
  - {series: 'postgreswriter_pass_duration_seconds_bucket{result="unchanged",le="+Inf"}', values: 0+10x120 1200x40}
  alert_rule_test:
  - {alertname: PostgresWriterPassesSlow, eval_time: 60m}
  - {alertname: PostgresWriterPassesSlow, eval_time: 85m}
  - alertname: PostgresWriterPassesSlow
    eval_time: 100m
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations:
        summary: One sync in ten takes more than 10 seconds.
        runbook_url: https://github.com/postgreswriter/postgres-writer-operator/blob/main/docs/monitoring.md#postgreswriterpassesslow
  - {alertname: PostgresWriterPassesSlow, eval_time: 150m}
