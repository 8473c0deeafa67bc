apiVersion: db.postgreswriter.io/v1
kind: PostgresWriter
metadata:
  name: django-members
spec:
  connectionRef: {name: app}
  table: auth_user
  key: [username]
  deletionPolicy: Retire
  retire:
  - {name: is_active, value: "false"}
  hashed:
  - {column: password, algorithm: DjangoPBKDF2}
  # Members choose their own passwords and names later.
  insertOnly: [password, first_name, last_name]
  columns:
  - name: password
    valueFrom:
      secretKeyRef: {name: django-passwords, key: first-login}
  - {name: first_name, value: ""}
  - {name: last_name, value: ""}
  - {name: is_active, value: "true"}
  - {name: is_staff, value: "true"}
  - {name: is_superuser, value: "false"}
  - {name: date_joined, valueFrom: {generated: InsertTime}}
  rows:
    yaml: |
      - {username: helpdesk, email: helpdesk@example.com}
---
apiVersion: db.postgreswriter.io/v1
kind: PostgresWriter
metadata:
  name: django-memberships
spec:
  connectionRef: {name: app}
  table: auth_user_groups
  key: [user_id, group_id]
  lookups:
  - {column: user_id, by: username}
  - {column: group_id, by: name}
  rows:
    yaml: |
      - {user_id: helpdesk, group_id: support}
