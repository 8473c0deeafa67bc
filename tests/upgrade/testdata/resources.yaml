# What users of the earlier release have. The test adds the Secret db.
apiVersion: db.postgreswriter.io/v1
kind: PostgresConnection
metadata: {name: db}
spec: {secretRef: {name: db}}
---
apiVersion: db.postgreswriter.io/v1alpha1
kind: PostgresWriter
metadata: {name: alex}
spec: {table: students, name: alex, age: 23, country: canada}
---
apiVersion: db.postgreswriter.io/v1alpha1
kind: PostgresWriter
metadata: {name: returning}
spec: {table: students, name: Zoë, age: 31, country: peru}
---
apiVersion: db.postgreswriter.io/v1
kind: PostgresWriter
metadata: {name: flags}
spec:
  table: flags
  key: [name]
  rows:
    csv: |
      name,enabled,rollout
      dark-mode,true,12.5
      "beta, closed",false,
---
apiVersion: db.postgreswriter.io/v1
kind: PostgresWriter
metadata: {name: plans}
spec:
  connectionRef: {name: db}
  table: public.plans
  key: [code]
  deletionPolicy: Cascade
  insertOnly: [note]
  columns:
  - {name: updated_at, valueFrom: {generated: WriteTime}}
  rows:
    yaml: |
      - {code: free, price: 0, limits: {seats: 1}, tags: [], note: NO}
      - {code: pro, price: 9.9, limits: {seats: 9007199254740993, regions: [eu, us]}, tags: [a, "b c"], note: null}
  output: {configMapName: plan-ids, columns: [code, id]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: files}
data:
  features.csv: "plan,name,since,quota,remark\r\nfree,Export,2024-02-01,N/A,x\r\npro,Export,31/12/2024,100,y\r\npro,Türkçe,,5,z\r\n"
binaryData:
  logo.png: iVBORw0KGgoA/w==
---
apiVersion: db.postgreswriter.io/v1
kind: PostgresWriter
metadata: {name: features}
spec:
  connectionRef: {name: db}
  table: features
  key: [plan_id, name]
  lookups: [{column: plan_id, by: code}]
  rows:
    configMapKeyRef: {name: files, key: features.csv}
    nullValues: ["", N/A]
    select: [{from: plan, to: plan_id}, {from: name}, {from: since}, {from: quota}]
---
apiVersion: v1
kind: Secret
metadata: {name: keys}
stringData:
  client: client-secret-71c4
  tokens.json: '[{"token": "token-90be", "scope": "read"}]'
---
apiVersion: db.postgreswriter.io/v1
kind: PostgresWriter
metadata: {name: client}
spec:
  connectionRef: {name: db}
  table: clients
  key: [name]
  columns:
  - {name: id, valueFrom: {generated: UUID}}
  - {name: name, valueFrom: {identity: Name}}
  - {name: secret, valueFrom: {secretKeyRef: {name: keys, key: client}}}
  - {name: logo, valueFrom: {configMapKeyRef: {name: files, key: logo.png}}}
  - {name: created_at, valueFrom: {generated: InsertTime}}
  output: {secretName: client-login, columns: [id, secret]}
---
apiVersion: db.postgreswriter.io/v1
kind: PostgresWriter
metadata: {name: tokens}
spec:
  connectionRef: {name: db}
  table: tokens
  key: [token]
  rows: {secretKeyRef: {name: keys, key: tokens.json}}
---
apiVersion: db.postgreswriter.io/v1
kind: PostgresWriter
metadata: {name: managed}
spec:
  connectionRef: {name: db}
  table: settings
  key: [name]
  adoptionPolicy: Manage
  rows: {yaml: "[{name: managed, value: new}, {name: added, value: ''}]"}
---
apiVersion: db.postgreswriter.io/v1
kind: PostgresWriter
metadata: {name: taken}
spec:
  connectionRef: {name: db}
  table: settings
  key: [name]
  adoptionPolicy: TakeOver
  columns: [{name: name, value: taken}, {name: value, isNull: true}]
---
apiVersion: db.postgreswriter.io/v1
kind: PostgresWriter
metadata: {name: retained}
spec:
  connectionRef: {name: db}
  table: settings
  key: [name]
  deletionPolicy: Retain
  columns: [{name: name, value: retained}, {name: value, value: new}]
---
apiVersion: db.postgreswriter.io/v1
kind: PostgresWriter
metadata: {name: observed}
spec:
  connectionRef: {name: db}
  table: settings
  key: [name]
  mode: Observe
  adoptionPolicy: Manage
  columns: [{name: name, value: observed}, {name: value, value: new}]
