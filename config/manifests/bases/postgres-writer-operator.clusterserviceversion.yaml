# make bundle adds the version, the deployment, its permissions, the webhooks, the examples and the images.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: postgres-writer-operator.v0.0.0
  labels:
    operatorframework.io/arch.amd64: supported
    operatorframework.io/arch.arm64: supported
    operatorframework.io/arch.ppc64le: supported
    operatorframework.io/arch.s390x: supported
    operatorframework.io/os.linux: supported
  annotations:
    description: Declares rows of an external PostgreSQL database as Kubernetes resources, and keeps them true.
    categories: Database,Integration & Delivery
    capabilities: Seamless Upgrades
    repository: https://github.com/postgreswriter/postgres-writer-operator
    support: Community
    operatorframework.io/suggested-namespace: postgres-writer-system
    # Without this, the console's uninstall dialog offers to delete every writer, and so every row.
    console.openshift.io/disable-operand-delete: "true"
    features.operators.openshift.io/cnf: "false"
    features.operators.openshift.io/cni: "false"
    features.operators.openshift.io/csi: "false"
    # Mirroring needs the image named by digest; see docs/releasing.md.
    features.operators.openshift.io/disconnected: "false"
    features.operators.openshift.io/fips-compliant: "false"
    features.operators.openshift.io/proxy-aware: "false"
    features.operators.openshift.io/tls-profiles: "false"
    features.operators.openshift.io/token-auth-aws: "false"
    features.operators.openshift.io/token-auth-azure: "false"
    features.operators.openshift.io/token-auth-gcp: "false"
spec:
  displayName: PostgresWriter
  version: 0.0.0
  replaces: postgres-writer-operator.v0.1.0
  maturity: stable
  minKubeVersion: 1.30.0
  keywords: [postgresql, postgres, database, sql, gitops, reference data, seed data]
  provider:
    name: PostgresWriter
    url: https://github.com/postgreswriter/postgres-writer-operator
  maintainers:
  - name: PostgresWriter maintainers
    email: maintainers@example.com
  links:
  - name: Manual
    url: https://github.com/postgreswriter/postgres-writer-operator/tree/main/docs
  - name: Source code
    url: https://github.com/postgreswriter/postgres-writer-operator
  icon:
  - mediatype: image/svg+xml
    base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCAxMjggMTI4Ij4KPHJlY3Qgd2lkdGg9IjEyOCIgaGVpZ2h0PSIxMjgiIHJ4PSIyNiIgZmlsbD0iIzFkNGU2YiIvPgo8cmVjdCB4PSIyMCIgeT0iMjQiIHdpZHRoPSI4MCIgaGVpZ2h0PSIxNiIgcng9IjQiIGZpbGw9IiM4ZmMxZGQiLz4KPHBhdGggZD0iTTIwIDQ2aDIydjE0SDIwem0yOCAwaDUydjE0SDQ4ek0yMCA2NmgyMnYxNEgyMHptMjggMGgzNHYxNEg0OHoiIGZpbGw9IiNmZmYiLz4KPHBhdGggZD0iTTIwIDg2aDIydjE0SDIwem0yOCAwaDEydjE0SDQ4eiIgZmlsbD0iI2ZmYzI0NyIvPgo8cGF0aCBkPSJNNjYgMTA0bDQtMTcgMzItMzIgMTMgMTMtMzIgMzJ6IiBmaWxsPSIjZmZjMjQ3IiBzdHJva2U9IiMxZDRlNmIiIHN0cm9rZS13aWR0aD0iNCIgc3Ryb2tlLWxpbmVqb2luPSJyb3VuZCIvPgo8cGF0aCBkPSJNNzAgODdsMTMgMTNNOTUgNjJsMTMgMTMiIHN0cm9rZT0iIzFkNGU2YiIgc3Ryb2tlLXdpZHRoPSIzIi8+Cjwvc3ZnPgo=
  # Uninstalling must not delete the writers: their rows would go with them.
  cleanup:
    enabled: false
  install:
    strategy: deployment
  # OLM allows a conversion webhook in this one mode only.
  installModes:
  - {type: AllNamespaces, supported: true}
  - {type: OwnNamespace, supported: false}
  - {type: SingleNamespace, supported: false}
  - {type: MultiNamespace, supported: false}
  description: |
    Keep an application's reference data in Git: tenants, plans, feature flags, OAuth clients, lookup tables.
    A **PostgresWriter** declares rows of a table. The operator inserts them, repairs them when they drift, and
    removes them when they leave the spec or the writer is deleted.

    It works with the PostgreSQL (13 to 18) that you already have, inside the cluster or outside. It does not run
    databases, and does not create or migrate your tables.

    ### Your other rows are safe

    * A ledger in the database records who holds which row, in the same transaction as the rows.
    * A row that was there before is not changed or deleted, unless you adopt it.
    * A sync writes all of a writer's rows or none, and only those that differ.
    * `mode: Observe` shows what would change, and writes nothing.
    * A row that other rows refer to is not deleted, unless you ask for `Cascade`.

    ### Get started

    The operator starts with no database configured. You need a role that may write the table, and create the
    schema `postgreswriter` for the ledger.

    1. Put the login in a Secret, as `host`, `port`, `dbname`, `username` and `password`, or as `uri`. The Secrets of
       CloudNativePG, Crunchy, Percona, Zalando, Bitnami and Crossplane work as they are.
    2. Create a **PostgresConnection** that names the Secret.
    3. Create a **PostgresWriter** that names the connection:

    ```yaml
    apiVersion: db.postgreswriter.io/v1
    kind: PostgresWriter
    metadata:
      name: plans
    spec:
      connectionRef: {name: school}
      table: plans
      rows:
        yaml: |
          - {code: free, price: 0}
          - {code: pro, price: 9.90}
    ```

    A writer that names no connection, and every `v1alpha1` writer, uses the **default connection**. To have one,
    create the Secret `postgres-writer-default-connection` in the operator's namespace before you install, or name a
    Secret in the Subscription's `config.envFrom`. It holds `DATABASE_URL`, and `DEFAULT_CONNECTION_TABLES`, the tables
    that any namespace may write. The example writers need it, and this table:

    ```sql
    CREATE TABLE students (id text PRIMARY KEY, name text, age integer, country text);
    ```

    ### Permissions

    The operator reads Secrets and ConfigMaps in all namespaces, for credentials and rows. It writes them for a writer's
    `output`, and to keep a copy of a connection's credentials for cleanup.

    ### Before you uninstall

    Uninstalling deletes no resource and no row. Deleting a writer **deletes its rows**, unless its `deletionPolicy` is
    `Retain`, and needs the operator running. So delete the writers that you no longer want first, then their
    connections, and uninstall last.
  customresourcedefinitions:
    # Every field gets a descriptor from its schema. Those below only add an order, a label, a picker or a fold;
    # a description here follows the schema's.
    owned:
    - name: postgreswriters.db.postgreswriter.io
      kind: PostgresWriter
      version: v1
      displayName: PostgresWriter
      resources: &writerResources
      - {kind: Secret, version: v1, name: ""}
      - {kind: ConfigMap, version: v1, name: ""}
      - {kind: Event, version: v1, name: ""}
      specDescriptors:
      - path: table
      - path: connectionRef
      - path: connectionRef.name
        x-descriptors: ["urn:alm:descriptor:io.kubernetes:db.postgreswriter.io:v1:PostgresConnection"]
        description: The menu lists this namespace's; name another's in the YAML view.
      - {path: connectionRef.namespace, x-descriptors: &advanced ["urn:alm:descriptor:com.tectonic.ui:advanced"]}
      - path: columns
      - path: columns[0].name
      - {path: "columns[0].value", description: "The form drops an empty string: set one in the YAML view."}
      - {path: "columns[0].isNull", displayName: "NULL"}
      - {path: "columns[0].valueFrom.secretKeyRef.name", x-descriptors: &secret ["urn:alm:descriptor:io.kubernetes:Secret"]}
      - {path: "columns[0].valueFrom.configMapKeyRef.name", x-descriptors: &configMap ["urn:alm:descriptor:io.kubernetes:ConfigMap"]}
      - path: rows
      - path: rows.configMapKeyRef
      - {path: rows.configMapKeyRef.name, x-descriptors: *configMap}
      - path: rows.secretKeyRef
      - {path: rows.secretKeyRef.name, x-descriptors: *secret}
      - {path: rows.yaml, displayName: YAML, description: &oneLine "The form's field has one line: write several in the YAML view."}
      - {path: rows.csv, displayName: CSV, description: *oneLine}
      - {path: rows.format, x-descriptors: *advanced}
      - {path: rows.select, x-descriptors: *advanced}
      - {path: rows.nullValues, displayName: NULL values, x-descriptors: *advanced}
      - {path: rows.decimalSeparator, x-descriptors: *advanced}
      - {path: rows.dateOrder, x-descriptors: *advanced}
      - {path: rows.encoding, x-descriptors: *advanced}
      - {path: rows.header, displayName: Field names for CSV without a header, x-descriptors: *advanced}
      - {path: rows.comment, displayName: Start of a comment line, x-descriptors: *advanced}
      - path: mode
      - path: deletionPolicy
      - path: adoptionPolicy
      - {path: key, x-descriptors: *advanced}
      - {path: lookups, x-descriptors: *advanced}
      - {path: insertOnly, displayName: Insert-only columns, x-descriptors: *advanced}
      - {path: output, x-descriptors: *advanced}
      - {path: sequencePolicy, x-descriptors: *advanced}
      - {path: interval, x-descriptors: *advanced}
      - {path: suspend, x-descriptors: *advanced}
      statusDescriptors: &writerStatus
      - &phase {path: phase, x-descriptors: ["urn:alm:descriptor:io.kubernetes.phase"]}
      - &conditions {path: conditions, x-descriptors: ["urn:alm:descriptor:io.kubernetes.conditions"]}
      - path: table
      - path: rows
      - path: lastChange
      - path: lastChange.time
      - path: plan
      - {path: ledgerID, displayName: Ledger ID, x-descriptors: &hidden ["urn:alm:descriptor:com.tectonic.ui:hidden"]}
      - &generation {path: observedGeneration, x-descriptors: *hidden}
    - name: postgresconnections.db.postgreswriter.io
      kind: PostgresConnection
      version: v1
      displayName: PostgresConnection
      resources:
      - {kind: Secret, version: v1, name: ""}
      - {kind: Event, version: v1, name: ""}
      specDescriptors:
      - {path: secretRef, displayName: Credentials}
      - {path: secretRef.name, displayName: Secret, x-descriptors: *secret}
      - {path: secretRef.passwordKey, x-descriptors: *advanced}
      - path: host
      - path: port
      - path: database
      - path: user
      - {path: sslMode, displayName: SSL mode, x-descriptors: *advanced}
      - {path: tls, displayName: TLS, x-descriptors: *advanced}
      - {path: tls.caSecretRef, displayName: Certificate authority}
      - {path: tls.caSecretRef.name, displayName: Secret, x-descriptors: *secret}
      - {path: tls.clientSecretRef, displayName: Client certificate}
      - {path: tls.clientSecretRef.name, displayName: Secret, x-descriptors: *secret}
      - {path: allow, displayName: Other namespaces, x-descriptors: *advanced}
      - {path: allow.namespaceSelector, description: "The form has match expressions only: write matchLabels or {} in the YAML view."}
      - {path: maxConnections, x-descriptors: *advanced}
      - {path: deletionTimeout, x-descriptors: *advanced}
      statusDescriptors:
      - *phase
      - *conditions
      - path: serverVersion
      - path: writers
      - path: abandonedRows
      - *generation
    - name: postgreswriters.db.postgreswriter.io
      kind: PostgresWriter
      version: v1alpha1
      displayName: PostgresWriter (v1alpha1)
      resources: *writerResources
      specDescriptors:
      - path: table
      - path: name
      - path: age
      - path: country
      - {path: v1, displayName: Settings of v1, x-descriptors: *hidden}
      statusDescriptors: *writerStatus
