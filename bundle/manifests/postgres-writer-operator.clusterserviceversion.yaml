apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  annotations:
    alm-examples: |-
      [
        {
          "apiVersion": "db.postgreswriter.io/v1",
          "kind": "PostgresConnection",
          "metadata": {
            "name": "school"
          },
          "spec": {
            "secretRef": {
              "name": "school-database"
            }
          }
        },
        {
          "apiVersion": "db.postgreswriter.io/v1",
          "kind": "PostgresWriter",
          "metadata": {
            "name": "exchange-student"
          },
          "spec": {
            "columns": [
              {
                "name": "id",
                "valueFrom": {
                  "identity": "NamespacedName"
                }
              },
              {
                "name": "name",
                "value": "sam"
              },
              {
                "name": "age",
                "value": "21"
              },
              {
                "name": "country",
                "value": "kenya"
              }
            ],
            "table": "students"
          }
        },
        {
          "apiVersion": "db.postgreswriter.io/v1alpha1",
          "kind": "PostgresWriter",
          "metadata": {
            "name": "sample-student"
          },
          "spec": {
            "age": 23,
            "country": "canada",
            "name": "alex",
            "table": "students"
          }
        }
      ]
    capabilities: Seamless Upgrades
    categories: Database,Integration & Delivery
    console.openshift.io/disable-operand-delete: "true"
    containerImage: registry.example.com/postgreswriter/postgres-writer-operator:v0.2.0
    createdAt: "2026-12-29T00:00:00Z"
    description: Declares rows of an external PostgreSQL database as Kubernetes resources,
      and keeps them true.
    features.operators.openshift.io/cnf: "false"
    features.operators.openshift.io/cni: "false"
    features.operators.openshift.io/csi: "false"
    features.operators.openshift.io/disconnected: "false"
    features.operators.openshift.io/fips-compliant: "false"
    features.operators.openshift.io/proxy-aware: "false"
    features.operators.openshift.io/tls-profiles: "false"
    features.operators.openshift.io/token-auth-aws: "false"
    features.operators.openshift.io/token-auth-azure: "false"
    features.operators.openshift.io/token-auth-gcp: "false"
    operatorframework.io/suggested-namespace: postgres-writer-system
    operators.operatorframework.io/builder: operator-sdk-v1.42.0
    operators.operatorframework.io/project_layout: go.kubebuilder.io/v4
    repository: https://github.com/postgreswriter/postgres-writer-operator
    support: Community
  labels:
    operatorframework.io/arch.amd64: supported
    operatorframework.io/arch.arm64: supported
    operatorframework.io/arch.ppc64le: supported
    operatorframework.io/arch.s390x: supported
    operatorframework.io/os.linux: supported
  name: postgres-writer-operator.v0.2.0
spec:
  apiservicedefinitions: {}
  cleanup:
    enabled: false
  customresourcedefinitions:
    owned:
    - description: PostgresConnection says how to reach one PostgreSQL database, and
        which other namespaces may write to it.
      displayName: PostgresConnection
      kind: PostgresConnection
      name: postgresconnections.db.postgreswriter.io
      resources:
      - kind: Secret
        name: ""
        version: v1
      - kind: Event
        name: ""
        version: v1
      specDescriptors:
      - description: 'The Secret in this namespace that holds the credentials, as
          its producer wrote it: username or user, password, host or endpoint or address,
          port, dbname or database, sslmode; else uri, url or DATABASE_URL. Separate
          keys win over a URI.'
        displayName: Credentials
        path: secretRef
      - description: The name of the Secret.
        displayName: Secret
        path: secretRef.name
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes:Secret
      - description: The key that holds the password, if it is not "password".
        displayName: Password key
        path: secretRef.passwordKey
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The server's name or address; overrides the Secret. One word,
          other than localhost, is a Service in this namespace.
        displayName: Host
        path: host
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The server's port; overrides the Secret.
        displayName: Port
        path: port
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: The database; overrides the Secret.
        displayName: Database
        path: database
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The role to log in as; overrides the Secret.
        displayName: User
        path: user
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: libpq's sslmode; overrides the Secret. If neither sets it, it
          is verify-full with a CA and prefer without.
        displayName: SSL mode
        path: sslMode
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Certificates for TLS.
        displayName: TLS
        path: tls
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: A Secret in this namespace whose ca.crt verifies the server.
        displayName: Certificate authority
        path: tls.caSecretRef
      - description: The name of the Secret.
        displayName: Secret
        path: tls.caSecretRef.name
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes:Secret
      - description: A Secret in this namespace whose tls.crt and tls.key are the
          client certificate.
        displayName: Client certificate
        path: tls.clientSecretRef
      - description: The name of the Secret.
        displayName: Secret
        path: tls.clientSecretRef.name
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes:Secret
      - description: What writers in other namespaces may do. Without it, none may
          use this connection. Writers in this namespace are not restricted.
        displayName: Other namespaces
        path: allow
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: 'The namespaces whose writers may use the connection. {} selects
          all of them. The form has match expressions only: write matchLabels or {}
          in the YAML view.'
        displayName: Namespace selector
        path: allow.namespaceSelector
      - description: Requirements that the namespace's labels must meet.
        displayName: Match expressions
        path: allow.namespaceSelector.matchExpressions
      - description: The label, such as kubernetes.io/metadata.name.
        displayName: Key
        path: allow.namespaceSelector.matchExpressions[0].key
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: How the label relates to the values.
        displayName: Operator
        path: allow.namespaceSelector.matchExpressions[0].operator
      - description: The values for In and NotIn.
        displayName: Values
        path: allow.namespaceSelector.matchExpressions[0].values
      - description: Labels that the namespace must have, with these values.
        displayName: Match labels
        path: allow.namespaceSelector.matchLabels
      - description: The tables that they may use, such as billing.plans or flags.*.
          Checked on the resolved table, on the parents of lookups, and on every table
          with held rows.
        displayName: Tables
        path: allow.tables
      - description: Whether they may adopt existing rows, with adoptionPolicy Manage
          or TakeOver.
        displayName: Adoption
        path: allow.adoption
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Whether they may use sequencePolicy Advance.
        displayName: Advance
        path: allow.advance
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Whether they may use deletionPolicy Cascade, which can reach
          other tables.
        displayName: Cascade
        path: allow.cascade
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: The most sessions that the operator's pool for this connection
          opens. The default is 4.
        displayName: Max connections
        path: maxConnections
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: How long a writer's blocked deletion may wait before its rows
          are abandoned, such as 30m. At least 1s. Without it, the deletion waits
          until it is freed.
        displayName: Deletion timeout
        path: deletionTimeout
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
        - urn:alm:descriptor:com.tectonic.ui:text
      statusDescriptors:
      - description: The state in one word.
        displayName: Phase
        path: phase
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.phase
      - description: Ready and, only while they are true, Reconciling, Stalled and
          DeletionBlocked.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: lastTransitionTime is the last time the condition transitioned
          from one status to another. This should be when the underlying condition
          changed. If that is not known, then using the time when the API field changed
          is acceptable.
        displayName: Last transition time
        path: conditions[0].lastTransitionTime
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: message is a human readable message indicating details about
          the transition. This may be an empty string.
        displayName: Message
        path: conditions[0].message
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: reason contains a programmatic identifier indicating the reason
          for the condition's last transition. Producers of specific condition types
          may define expected values and meanings for this field, and whether the
          values are considered a guaranteed API. The value should be a CamelCase
          string. This field may not be empty.
        displayName: Reason
        path: conditions[0].reason
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: status of the condition, one of True, False, Unknown.
        displayName: Status
        path: conditions[0].status
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: type of condition in CamelCase or in foo.example.com/CamelCase.
        displayName: Type
        path: conditions[0].type
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: observedGeneration represents the .metadata.generation that the
          condition was set based upon. For instance, if .metadata.generation is currently
          12, but the .status.conditions[x].observedGeneration is 9, the condition
          is out of date with respect to the current state of the instance.
        displayName: Observed generation
        path: conditions[0].observedGeneration
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: The version that the PostgreSQL server reports.
        displayName: Server version
        path: serverVersion
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The number of writers that use this connection.
        displayName: Writers
        path: writers
        x-descriptors:
        - urn:alm:descriptor:text
      - description: 'The number of rows whose writer is gone without cleaning up.
          They are never deleted automatically: re-create the writer, or adopt them.'
        displayName: Abandoned rows
        path: abandonedRows
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The metadata.generation that this status describes; -1 until
          the operator has seen the connection.
        displayName: Observed generation
        path: observedGeneration
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: 'Where the abandoned rows are: the first 20 pairs of writer and
          table.'
        displayName: Abandoned
        path: abandoned
      - description: The writer that held them, as namespace/name.
        displayName: Owner
        path: abandoned[0].owner
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The number of rows.
        displayName: Rows
        path: abandoned[0].rows
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The table, as schema.name.
        displayName: Table
        path: abandoned[0].table
        x-descriptors:
        - urn:alm:descriptor:text
      version: v1
    - description: PostgresWriter declares rows of a table in an external PostgreSQL
        database. The operator writes them, repairs them when they drift, and removes
        them when they leave the spec or the writer is deleted.
      displayName: PostgresWriter
      kind: PostgresWriter
      name: postgreswriters.db.postgreswriter.io
      resources:
      - kind: Secret
        name: ""
        version: v1
      - kind: ConfigMap
        name: ""
        version: v1
      - kind: Event
        name: ""
        version: v1
      specDescriptors:
      - description: The table, as name or schema.name. It is found by its exact spelling,
          else in lower case; if both exist, put it in double quotes. It needs a primary
          key, or a unique index on NOT NULL columns.
        displayName: Table
        path: table
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The PostgresConnection to write through. Without it, the operator's
          default connection is used. It cannot be added, changed or removed later.
        displayName: Connection
        path: connectionRef
      - description: The name of the PostgresConnection. The menu lists this namespace's;
          name another's in the YAML view.
        displayName: Name
        path: connectionRef.name
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes:db.postgreswriter.io:v1:PostgresConnection
      - description: Its namespace; by default the writer's. A connection in another
          namespace must admit this writer in its spec.allow.
        displayName: Namespace
        path: connectionRef.namespace
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Values for every row. Without rows, they are the one row. A row's
          own value wins over these. A column that is named nowhere gets its default
          on insert and is never touched afterwards.
        displayName: Columns
        path: columns
      - description: The column, found by its exact spelling, else by its only case-insensitive
          match.
        displayName: Name
        path: columns[0].name
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: 'The value as text, which PostgreSQL parses as the column''s
          type. Quote numbers and booleans. "" is the empty string, not NULL. The
          form drops an empty string: set one in the YAML view.'
        displayName: Value
        path: columns[0].value
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Sets the column to NULL.
        displayName: "NULL"
        path: columns[0].isNull
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Takes the value from elsewhere. Set exactly one of secretKeyRef,
          configMapKeyRef, identity and generated.
        displayName: Value from
        path: columns[0].valueFrom
      - description: A key of a ConfigMap in the writer's namespace.
        displayName: ConfigMap key
        path: columns[0].valueFrom.configMapKeyRef
      - description: The name of the Secret or ConfigMap.
        displayName: Name
        path: columns[0].valueFrom.configMapKeyRef.name
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes:ConfigMap
      - description: The key within its data.
        displayName: Key
        path: columns[0].valueFrom.configMapKeyRef.key
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: A value that the operator makes and never compares. InsertTime
          and UUID are set on insert; WriteTime whenever the operator writes the row.
        displayName: Generated
        path: columns[0].valueFrom.generated
      - description: The writer's own Name, Namespace or NamespacedName (namespace/name).
        displayName: Identity
        path: columns[0].valueFrom.identity
      - description: A key of a Secret in the writer's namespace. The value never
          appears in status, events, logs or metrics.
        displayName: Secret key
        path: columns[0].valueFrom.secretKeyRef
      - description: The name of the Secret or ConfigMap.
        displayName: Name
        path: columns[0].valueFrom.secretKeyRef.name
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes:Secret
      - description: The key within its data.
        displayName: Key
        path: columns[0].valueFrom.secretKeyRef.key
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Many rows, as a YAML, JSON or CSV document. Set exactly one of
          yaml, csv, configMapKeyRef and secretKeyRef.
        displayName: Rows
        path: rows
      - description: A key of a ConfigMap in the writer's namespace that holds the
          document.
        displayName: ConfigMap key
        path: rows.configMapKeyRef
      - description: The name of the Secret or ConfigMap.
        displayName: Name
        path: rows.configMapKeyRef.name
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes:ConfigMap
      - description: The key within its data.
        displayName: Key
        path: rows.configMapKeyRef.key
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: A key of a Secret in the writer's namespace that holds the document.
          Its values never appear in status, events, logs or metrics.
        displayName: Secret key
        path: rows.secretKeyRef
      - description: The name of the Secret or ConfigMap.
        displayName: Name
        path: rows.secretKeyRef.name
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes:Secret
      - description: The key within its data.
        displayName: Key
        path: rows.secretKeyRef.key
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: 'A YAML or JSON list of mappings, as text of at most 512 KiB.
          Scalars are kept exactly as typed. Unquoted null, ~ or nothing is NULL.
          [] declares no rows, and so prunes them all. The form''s field has one line:
          write several in the YAML view.'
        displayName: YAML
        path: rows.yaml
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: 'A header and records, as text of at most 512 KiB. An unquoted
          empty cell is NULL, and "" is the empty string. The form''s field has one
          line: write several in the YAML view.'
        displayName: CSV
        path: rows.csv
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: 'The syntax of a referenced document. By default the key''s extension
          decides: .yaml, .yml and .json are YAML; .csv and .tsv are CSV.'
        displayName: Format
        path: rows.format
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Takes only these fields of the document, and renames them. By
          default every field is taken as the column of the same name.
        displayName: Select
        path: rows.select
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: 'The field: a CSV header or a YAML key.'
        displayName: From
        path: rows.select[0].from
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The column that receives it; by default the one named like the
          field.
        displayName: To
        path: rows.select[0].to
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Cell texts that mean NULL, such as "-" or "N/A".
        displayName: NULL values
        path: rows.nullValues
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: 'How the rows write numbers: Point reads 1,249.50, and Comma
          reads 1.249,50. It applies to columns of a number type. By default numbers
          have a decimal point and no thousands separator.'
        displayName: Decimal separator
        path: rows.decimalSeparator
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: 'How to read a date such as 3/5/2024 or 03.05.2024: DMY is 3
          May, and MDY is March 5. By default a date that could be either is refused.'
        displayName: Date order
        path: rows.dateOrder
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: The character encoding of the file in the ConfigMap or Secret,
          by its WHATWG name, such as windows-1250 or shift_jis. UTF-8 needs none.
        displayName: Encoding
        path: rows.encoding
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Names for the fields of a CSV file that has no header line, from
          left to right. The file's first line is then a row.
        displayName: Field names for CSV without a header
        path: rows.header
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Skips the CSV lines that start with this text, such as "#". A
          line whose first cell is quoted is never skipped. By default CSV has no
          comments.
        displayName: Start of a comment line
        path: rows.comment
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Enforce inserts, updates, repairs drift and prunes rows that
          left the spec. Observe never writes to the database; status.plan says what
          Enforce would do. The default is Enforce.
        displayName: Mode
        path: mode
      - description: 'What to do with a row when it leaves the spec or the writer
          is deleted. Delete: delete it, unless other rows refer to it. Cascade: delete
          it, and let foreign keys act. Retain: leave it in the table. The default
          is Delete.'
        displayName: Deletion policy
        path: deletionPolicy
      - description: 'What to do with a declared row that exists and is not this writer''s.
          Never: stop the sync with RowExists. Manage: keep its declared columns true,
          but never delete it. TakeOver: treat it as if this writer had inserted it.
          No policy takes a row that another living writer holds. The default is Never.'
        displayName: Adoption policy
        path: adoptionPolicy
      - description: The columns that match a declared row to a stored one. The default
          is the primary key. They need no index, and NULL matches NULL.
        displayName: Key
        path: key
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Foreign key columns whose declared value is the parent row's
          natural key, such as a slug, instead of its id.
        displayName: Lookups
        path: lookups
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: The foreign key column. Its constraint says which table the parent
          is in.
        displayName: Column
        path: lookups[0].column
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The parent's column that the declared value must match in exactly
          one row. Without it, the parent table must have exactly one row.
        displayName: By
        path: lookups[0].by
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Columns that are set on insert and then belong to the application.
          ["*"] stands for all columns.
        displayName: Insert-only columns
        path: insertOnly
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: 'Publishes columns of the rows as stored, generated ids included,
          to a Secret or ConfigMap that this writer controls. Set exactly one of secretName
          and configMapName. Mode Observe has no output: switching to it deletes that
          object.'
        displayName: Output
        path: output
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: The columns to publish. Without spec.rows each becomes a key;
          with it, the one key rows.json holds them all.
        displayName: Columns
        path: output.columns
      - description: The ConfigMap to create instead of a Secret. A value that came
          from a Secret never goes to a ConfigMap.
        displayName: ConfigMap name
        path: output.configMapName
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The Secret to create in the writer's namespace. An existing one
          that is not this writer's is never taken over.
        displayName: Secret name
        path: output.secretName
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: What to do when a declared id is ahead of its column's sequence.
          Warn says so in the Attention condition. Advance moves the sequence past
          it, forward only. The default is Warn.
        displayName: Sequence policy
        path: sequencePolicy
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: How often to check for drift, such as 30s, 5m or 1h30m. At least
          1s; the default is 5m.
        displayName: Interval
        path: interval
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Stops all syncs. A deletion that would delete rows waits too.
        displayName: Suspend
        path: suspend
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      statusDescriptors:
      - description: The state in one word. Failed means that the last pass failed,
          whatever the reason; it is retried.
        displayName: Phase
        path: phase
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.phase
      - description: 'Ready says whether the last pass succeeded, and if not, what
          to do. The others are present only while true. Reconciling: a failure that
          may end by itself. Stalled: a failure that needs a change of the spec. Drifted:
          mode Observe found a difference. Attention: the rows are in sync, but read
          the message. DeletionBlocked: why a deletion waits, and the command that
          frees it.'
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: lastTransitionTime is the last time the condition transitioned
          from one status to another. This should be when the underlying condition
          changed. If that is not known, then using the time when the API field changed
          is acceptable.
        displayName: Last transition time
        path: conditions[0].lastTransitionTime
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: message is a human readable message indicating details about
          the transition. This may be an empty string.
        displayName: Message
        path: conditions[0].message
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: reason contains a programmatic identifier indicating the reason
          for the condition's last transition. Producers of specific condition types
          may define expected values and meanings for this field, and whether the
          values are considered a guaranteed API. The value should be a CamelCase
          string. This field may not be empty.
        displayName: Reason
        path: conditions[0].reason
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: status of the condition, one of True, False, Unknown.
        displayName: Status
        path: conditions[0].status
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: type of condition in CamelCase or in foo.example.com/CamelCase.
        displayName: Type
        path: conditions[0].type
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: observedGeneration represents the .metadata.generation that the
          condition was set based upon. For instance, if .metadata.generation is currently
          12, but the .status.conditions[x].observedGeneration is 9, the condition
          is out of date with respect to the current state of the instance.
        displayName: Observed generation
        path: conditions[0].observedGeneration
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: The table in which the rows are held, as schema.name.
        displayName: Table
        path: table
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The number of rows that the writer holds.
        displayName: Rows
        path: rows
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The last pass that changed the table.
        displayName: Last change
        path: lastChange
      - description: When the pass committed.
        displayName: Time
        path: lastChange.time
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The number of rows deleted.
        displayName: Deleted
        path: lastChange.deleted
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The number of rows inserted.
        displayName: Inserted
        path: lastChange.inserted
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The number of rows updated.
        displayName: Updated
        path: lastChange.updated
        x-descriptors:
        - urn:alm:descriptor:text
      - description: In mode Observe, what Enforce would do.
        displayName: Plan
        path: plan
      - description: The first 20 changes.
        displayName: Changes
        path: plan.changes
      - description: What would happen to the row.
        displayName: Action
        path: plan.changes[0].action
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The columns that would be written.
        displayName: Columns
        path: plan.changes[0].columns
      - description: The row's key, or its row number if the key comes from a Secret.
        displayName: Key
        path: plan.changes[0].key
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The number of rows that would be deleted.
        displayName: Delete
        path: plan.delete
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The number of rows that would be inserted.
        displayName: Insert
        path: plan.insert
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The number of rows that would be updated.
        displayName: Update
        path: plan.update
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Identifies the database in which the rows are held, so that the
          operator notices when the connection starts to lead to another.
        displayName: Ledger ID
        path: ledgerID
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: The metadata.generation that this status describes; -1 until
          the operator has seen the writer.
        displayName: Observed generation
        path: observedGeneration
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      version: v1
    - description: PostgresWriter writes one person as the row (id, name, age, country)
        through the operator's default connection. The id is the writer's namespace/name.
        Version v1 can write any rows to any table.
      displayName: PostgresWriter (v1alpha1)
      kind: PostgresWriter
      name: postgreswriters.db.postgreswriter.io
      resources:
      - kind: Secret
        name: ""
        version: v1
      - kind: ConfigMap
        name: ""
        version: v1
      - kind: Event
        name: ""
        version: v1
      specDescriptors:
      - description: The table, as name or schema.name. It needs the columns id, name,
          age and country.
        displayName: Table
        path: table
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The person's name. Required on a new writer; absent where v1
          gives the column "name" no literal value.
        displayName: Name
        path: name
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The person's age. Required on a new writer; absent where v1 gives
          the column "age" no literal value that is a plain number.
        displayName: Age
        path: age
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: The person's country. Required on a new writer; absent where
          v1 gives the column "country" no literal value.
        displayName: Country
        path: country
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Read-only. The settings of this writer that only version v1 can
          express, kept here so that an update through v1alpha1 cannot lose them.
          Use v1 to change them.
        displayName: Settings of v1
        path: v1
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      statusDescriptors:
      - description: The state in one word. Failed means that the last pass failed,
          whatever the reason; it is retried.
        displayName: Phase
        path: phase
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.phase
      - description: 'Ready says whether the last pass succeeded, and if not, what
          to do. The others are present only while true. Reconciling: a failure that
          may end by itself. Stalled: a failure that needs a change of the spec. Drifted:
          mode Observe found a difference. Attention: the rows are in sync, but read
          the message. DeletionBlocked: why a deletion waits, and the command that
          frees it.'
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: lastTransitionTime is the last time the condition transitioned
          from one status to another. This should be when the underlying condition
          changed. If that is not known, then using the time when the API field changed
          is acceptable.
        displayName: Last transition time
        path: conditions[0].lastTransitionTime
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: message is a human readable message indicating details about
          the transition. This may be an empty string.
        displayName: Message
        path: conditions[0].message
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: reason contains a programmatic identifier indicating the reason
          for the condition's last transition. Producers of specific condition types
          may define expected values and meanings for this field, and whether the
          values are considered a guaranteed API. The value should be a CamelCase
          string. This field may not be empty.
        displayName: Reason
        path: conditions[0].reason
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: status of the condition, one of True, False, Unknown.
        displayName: Status
        path: conditions[0].status
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: type of condition in CamelCase or in foo.example.com/CamelCase.
        displayName: Type
        path: conditions[0].type
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: observedGeneration represents the .metadata.generation that the
          condition was set based upon. For instance, if .metadata.generation is currently
          12, but the .status.conditions[x].observedGeneration is 9, the condition
          is out of date with respect to the current state of the instance.
        displayName: Observed generation
        path: conditions[0].observedGeneration
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: The table in which the rows are held, as schema.name.
        displayName: Table
        path: table
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The number of rows that the writer holds.
        displayName: Rows
        path: rows
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The last pass that changed the table.
        displayName: Last change
        path: lastChange
      - description: When the pass committed.
        displayName: Time
        path: lastChange.time
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The number of rows deleted.
        displayName: Deleted
        path: lastChange.deleted
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The number of rows inserted.
        displayName: Inserted
        path: lastChange.inserted
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The number of rows updated.
        displayName: Updated
        path: lastChange.updated
        x-descriptors:
        - urn:alm:descriptor:text
      - description: In mode Observe, what Enforce would do.
        displayName: Plan
        path: plan
      - description: The first 20 changes.
        displayName: Changes
        path: plan.changes
      - description: What would happen to the row.
        displayName: Action
        path: plan.changes[0].action
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The columns that would be written.
        displayName: Columns
        path: plan.changes[0].columns
      - description: The row's key, or its row number if the key comes from a Secret.
        displayName: Key
        path: plan.changes[0].key
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The number of rows that would be deleted.
        displayName: Delete
        path: plan.delete
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The number of rows that would be inserted.
        displayName: Insert
        path: plan.insert
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The number of rows that would be updated.
        displayName: Update
        path: plan.update
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Identifies the database in which the rows are held, so that the
          operator notices when the connection starts to lead to another.
        displayName: Ledger ID
        path: ledgerID
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: The metadata.generation that this status describes; -1 until
          the operator has seen the writer.
        displayName: Observed generation
        path: observedGeneration
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      version: v1alpha1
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
  displayName: PostgresWriter
  icon:
  - base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCAxMjggMTI4Ij4KPHJlY3Qgd2lkdGg9IjEyOCIgaGVpZ2h0PSIxMjgiIHJ4PSIyNiIgZmlsbD0iIzFkNGU2YiIvPgo8cmVjdCB4PSIyMCIgeT0iMjQiIHdpZHRoPSI4MCIgaGVpZ2h0PSIxNiIgcng9IjQiIGZpbGw9IiM4ZmMxZGQiLz4KPHBhdGggZD0iTTIwIDQ2aDIydjE0SDIwem0yOCAwaDUydjE0SDQ4ek0yMCA2NmgyMnYxNEgyMHptMjggMGgzNHYxNEg0OHoiIGZpbGw9IiNmZmYiLz4KPHBhdGggZD0iTTIwIDg2aDIydjE0SDIwem0yOCAwaDEydjE0SDQ4eiIgZmlsbD0iI2ZmYzI0NyIvPgo8cGF0aCBkPSJNNjYgMTA0bDQtMTcgMzItMzIgMTMgMTMtMzIgMzJ6IiBmaWxsPSIjZmZjMjQ3IiBzdHJva2U9IiMxZDRlNmIiIHN0cm9rZS13aWR0aD0iNCIgc3Ryb2tlLWxpbmVqb2luPSJyb3VuZCIvPgo8cGF0aCBkPSJNNzAgODdsMTMgMTNNOTUgNjJsMTMgMTMiIHN0cm9rZT0iIzFkNGU2YiIgc3Ryb2tlLXdpZHRoPSIzIi8+Cjwvc3ZnPgo=
    mediatype: image/svg+xml
  install:
    spec:
      clusterPermissions:
      - rules:
        - apiGroups:
          - ""
          resources:
          - configmaps
          - secrets
          verbs:
          - create
          - delete
          - get
          - list
          - update
          - watch
        - apiGroups:
          - ""
          resources:
          - namespaces
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - apiextensions.k8s.io
          resourceNames:
          - postgreswriters.db.postgreswriter.io
          resources:
          - customresourcedefinitions
          verbs:
          - get
        - apiGroups:
          - authentication.k8s.io
          resources:
          - tokenreviews
          verbs:
          - create
        - apiGroups:
          - authorization.k8s.io
          resources:
          - subjectaccessreviews
          verbs:
          - create
        - apiGroups:
          - db.postgreswriter.io
          resources:
          - postgresconnections
          - postgreswriters
          verbs:
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - db.postgreswriter.io
          resources:
          - postgresconnections/finalizers
          - postgreswriters/finalizers
          verbs:
          - update
        - apiGroups:
          - db.postgreswriter.io
          resources:
          - postgresconnections/status
          - postgreswriters/status
          verbs:
          - patch
        - apiGroups:
          - events.k8s.io
          resources:
          - events
          verbs:
          - create
          - patch
        serviceAccountName: postgres-writer-controller-manager
      deployments:
      - label:
          app.kubernetes.io/name: postgres-writer-operator
        name: postgres-writer-controller-manager
        spec:
          replicas: 1
          selector:
            matchLabels:
              app.kubernetes.io/name: postgres-writer-operator
              control-plane: controller-manager
          strategy: {}
          template:
            metadata:
              creationTimestamp: null
              labels:
                app.kubernetes.io/name: postgres-writer-operator
                control-plane: controller-manager
            spec:
              containers:
              - args:
                - --leader-elect
                - --health-probe-bind-address=:8081
                - --metrics-bind-address=:8443
                - --webhook-port=9443
                env:
                - name: MEMORY_LIMIT
                  valueFrom:
                    resourceFieldRef:
                      divisor: "0"
                      resource: limits.memory
                envFrom:
                - secretRef:
                    name: postgres-writer-default-connection
                    optional: true
                image: registry.example.com/postgreswriter/postgres-writer-operator:v0.2.0
                imagePullPolicy: IfNotPresent
                lifecycle:
                  preStop:
                    sleep:
                      seconds: 3
                livenessProbe:
                  httpGet:
                    path: /healthz
                    port: health
                  initialDelaySeconds: 15
                  periodSeconds: 20
                  timeoutSeconds: 5
                name: manager
                ports:
                - containerPort: 9443
                  name: webhook
                - containerPort: 8081
                  name: health
                - containerPort: 8443
                  name: metrics
                readinessProbe:
                  httpGet:
                    path: /readyz
                    port: health
                  periodSeconds: 1
                  timeoutSeconds: 5
                resources:
                  limits:
                    memory: 512Mi
                  requests:
                    cpu: 50m
                    memory: 160Mi
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities:
                    drop:
                    - ALL
                  readOnlyRootFilesystem: true
                terminationMessagePolicy: FallbackToLogsOnError
              securityContext:
                runAsNonRoot: true
                seccompProfile:
                  type: RuntimeDefault
              serviceAccountName: postgres-writer-controller-manager
              terminationGracePeriodSeconds: 40
      permissions:
      - rules:
        - apiGroups:
          - coordination.k8s.io
          resources:
          - leases
          verbs:
          - get
          - create
          - update
        - apiGroups:
          - ""
          - events.k8s.io
          resources:
          - events
          verbs:
          - create
          - patch
        serviceAccountName: postgres-writer-controller-manager
    strategy: deployment
  installModes:
  - supported: true
    type: AllNamespaces
  - supported: false
    type: OwnNamespace
  - supported: false
    type: SingleNamespace
  - supported: false
    type: MultiNamespace
  keywords:
  - postgresql
  - postgres
  - database
  - sql
  - gitops
  - reference data
  - seed data
  links:
  - name: Manual
    url: https://github.com/postgreswriter/postgres-writer-operator/tree/main/docs
  - name: Source code
    url: https://github.com/postgreswriter/postgres-writer-operator
  maintainers:
  - email: maintainers@example.com
    name: PostgresWriter maintainers
  maturity: stable
  minKubeVersion: 1.30.0
  provider:
    name: PostgresWriter
    url: https://github.com/postgreswriter/postgres-writer-operator
  relatedImages:
  - image: registry.example.com/postgreswriter/postgres-writer-operator:v0.2.0
    name: manager
  replaces: postgres-writer-operator.v0.1.0
  version: 0.2.0
  webhookdefinitions:
  - admissionReviewVersions:
    - v1
    containerPort: 443
    conversionCRDs:
    - postgreswriters.db.postgreswriter.io
    deploymentName: postgres-writer-controller-manager
    generateName: cpostgreswriters.kb.io
    sideEffects: None
    targetPort: 9443
    type: ConversionWebhook
    webhookPath: /convert
  - admissionReviewVersions:
    - v1
    containerPort: 443
    deploymentName: postgres-writer-controller-manager
    failurePolicy: Ignore
    generateName: vpostgreswriter.db.postgreswriter.io
    matchPolicy: Equivalent
    rules:
    - apiGroups:
      - db.postgreswriter.io
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      resources:
      - postgreswriters
    sideEffects: None
    targetPort: 9443
    timeoutSeconds: 3
    type: ValidatingAdmissionWebhook
    webhookPath: /validate-db-postgreswriter-io-v1-postgreswriter
