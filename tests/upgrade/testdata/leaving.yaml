# This writer and the Secret db of its connection are deleted while no manager runs.
apiVersion: db.postgreswriter.io/v1
kind: PostgresConnection
metadata: {name: db}
spec: {secretRef: {name: db}}
---
apiVersion: db.postgreswriter.io/v1
kind: PostgresWriter
metadata: {name: leaving}
spec:
  connectionRef: {name: db}
  table: tokens
  key: [token]
  columns: [{name: token, value: leaving}]
