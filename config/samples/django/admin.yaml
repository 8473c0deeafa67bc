apiVersion: db.postgreswriter.io/v1
kind: PostgresWriter
metadata:
  name: django-admin
spec:
  connectionRef: {name: app}
  table: auth_user
  key: [username]
  hashed:
  - {column: password, algorithm: DjangoPBKDF2, cost: 600000}
  columns:
  - {name: username, value: admin}
  - name: password
    valueFrom:
      secretKeyRef: {name: django-passwords, key: admin}
  - {name: email, value: admin@example.com}
  - {name: first_name, value: ""}
  - {name: last_name, value: ""}
  - {name: is_active, value: "true"}
  - {name: is_staff, value: "true"}
  - {name: is_superuser, value: "true"}
  - {name: date_joined, valueFrom: {generated: InsertTime}}
