# What the console's forms start from. They hold no values: the form draws every object as a closed section, and would
# send what is in it unseen. It does send an empty object, so Create fails until the connection or Secret is picked.
# That matters for a writer, whose connection cannot be added later.
apiVersion: db.postgreswriter.io/v1
kind: PostgresWriter
metadata:
  name: example
spec:
  connectionRef: {}
---
apiVersion: db.postgreswriter.io/v1
kind: PostgresConnection
metadata:
  name: example
spec:
  secretRef: {}
