apiVersion: db.postgreswriter.io/v1
kind: PostgresWriter
metadata:
  name: django-groups
spec:
  connectionRef: {name: app}
  table: auth_group
  key: [name]
  rows:
    yaml: |
      - {name: support}
---
apiVersion: db.postgreswriter.io/v1
kind: PostgresWriter
metadata:
  name: django-grants
spec:
  connectionRef: {name: app}
  table: auth_group_permissions
  key: [group_id, permission_id]
  lookups:
  - {column: group_id, by: name}
  - {column: permission_id, byColumns: [content_type_id.app_label, codename]}
  undeclared: {policy: Prune, within: [group_id]}
  maxPrune: "5"
  rows:
    yaml: |
      - {group_id: support, permission_id: [auth, view_user]}
      - {group_id: support, permission_id: [admin, view_logentry]}
