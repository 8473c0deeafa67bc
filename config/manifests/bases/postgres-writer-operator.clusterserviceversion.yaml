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
    operator.openshift.io/uninstall-message: >-
      Uninstalling deletes no writer, connection or row. But without the operator, deleting a PostgresWriter, a
      PostgresConnection or a project that has one will hang until you install it again. Delete those that you no
      longer want first. Deleting a writer deletes its rows, unless its deletion policy is Retain.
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
    * A sync writes only the rows that differ, in one transaction.
    * `maxPrune` holds a large delete until you approve it, and `Retire` marks rows instead of deleting them.
    * `mode: Observe` shows what would change, and writes nothing.
    * A row that other rows refer to is not deleted, unless you ask for `Cascade`.

    ### Get started

    The operator starts with no database configured. You need a role that may write the table, and create the
    schema `postgreswriter` for the ledger.

    1. Put the login in a Secret, as `host`, `port`, `dbname`, `username` and `password`, or as `uri`. The Secrets of
       CloudNativePG, Crunchy, Percona, Zalando, Bitnami and Crossplane work as they are.
    2. Create a **PostgresConnection**, and pick the Secret under **Credentials**.
    3. Create a **PostgresWriter**: name the table, pick the connection, and paste CSV under **Rows**. Or, in YAML:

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
    that any namespace may write.

    The console shows every writer as `v1`, and has no form for `v1alpha1`. People who are not cluster administrators get
    the full details page once `config/openshift` is applied; the manual's page on the console says why.

    ### Permissions

    The operator reads Secrets and ConfigMaps in all namespaces, for credentials and rows. It writes them for a writer's
    `output`, and to keep a copy of a connection's credentials for cleanup.

    ### Before you uninstall

    Uninstalling deletes no resource and no row. Deleting a writer **deletes its rows**, unless its `deletionPolicy` is
    `Retain`, and needs the operator running. So delete the writers that you no longer want first, then their
    connections, and uninstall last.
  customresourcedefinitions:
    owned: [] # See writer_descriptors.yaml and connection_descriptors.yaml.
