# How the console shows a PostgresConnection; docs/console.md has the rules. Each descriptor is also a line of the
# details page, in this order, unless it is form-only.
- op: add
  path: /spec/customresourcedefinitions/owned/-
  value:
    name: postgresconnections.db.postgreswriter.io
    kind: PostgresConnection
    version: v1
    displayName: PostgresConnection
    description: How to reach one PostgreSQL database. Create a Secret with the login first, then this, then writers.
    resources:
    - {kind: Secret, version: v1, name: ""}
    - {kind: Event, version: v1, name: ""}
    statusDescriptors:
    - path: phase
      displayName: Phase
      description: The state in one word. After a failure the operator tries again by itself.
      x-descriptors: ["urn:alm:descriptor:io.kubernetes.phase"]
    # Ready is the first condition. With conditions[0], the console would repeat these lines for every condition.
    - {path: conditions.0.reason, displayName: Reason, description: The cause in one word.}
    - {path: conditions.0.message, displayName: Message, description: "What happened and, after a failure, what to do."}
    - path: writers
      displayName: Writers (a deletion waits for them)
      description: The writers that use this connection, in any project.
    - path: abandonedRows
      displayName: Abandoned rows
      description: Rows whose writer is gone without cleaning up. The YAML tab lists their tables.
    - path: conditions
      displayName: Conditions
      description: Ready, and any other condition that is true.
      x-descriptors: ["urn:alm:descriptor:io.kubernetes.conditions"]
    specDescriptors:
    - path: secretRef
      displayName: Credentials
      description: Open this and pick the Secret that holds the login.
    - path: secretRef.name
      displayName: Secret
      description: It has the key uri, such as postgres://user:password@host/database, or the keys host, port, dbname, username and password.
      x-descriptors: ["urn:alm:descriptor:io.kubernetes:Secret"]
    - path: secretRef.passwordKey
      displayName: Key of the password
      description: Only if the Secret has the password under another key than password.
      x-descriptors: &formOnly [form-only]
    - {path: host, displayName: "Host, if not the Secret's", description: A name or an address. A single word is a Service in this project.}
    - {path: port, displayName: "Port, if not the Secret's", description: Usually 5432.}
    - {path: database, displayName: "Database, if not the Secret's", description: The database that holds the tables.}
    - {path: user, displayName: "User, if not the Secret's", description: The role to log in as.}

    - path: sslMode
      displayName: SSL mode, if not the Secret's
      description: If neither sets it, it is verify-full with a certificate authority, and prefer without.
      x-descriptors: &advanced ["urn:alm:descriptor:com.tectonic.ui:advanced"]
    - {path: tls, displayName: Certificates, description: "To verify the server, or to log in with a certificate.", x-descriptors: *advanced}
    - {path: tls.caSecretRef, displayName: Certificate authority, description: The server's certificate is verified against it., x-descriptors: *formOnly}
    - path: tls.caSecretRef.name
      displayName: Secret of the certificate authority
      description: It has the key ca.crt.
      x-descriptors: ["urn:alm:descriptor:io.kubernetes:Secret"]
    - {path: tls.clientSecretRef, displayName: Client certificate, description: The certificate with which the operator logs in., x-descriptors: *formOnly}
    - path: tls.clientSecretRef.name
      displayName: Secret of the client certificate
      description: It has the keys tls.crt and tls.key.
      x-descriptors: ["urn:alm:descriptor:io.kubernetes:Secret"]

    - path: allow
      displayName: Sharing
      description: Lets writers in other projects use this connection, without seeing the login. It needs both Projects and Tables.
      x-descriptors: *advanced
    - path: allow.namespaceSelector
      displayName: Projects
      description: Chosen by their labels. To share with all projects, use the YAML view.
      x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:selector:Namespace"]
    - path: allow.namespaceSelector.matchExpressions
      displayName: Label tests
      description: A project must pass all of them.
      x-descriptors: *formOnly
    - path: allow.namespaceSelector.matchExpressions[0].key
      displayName: Label
      description: To choose projects by name, use kubernetes.io/metadata.name.
      x-descriptors: *formOnly
    - path: allow.namespaceSelector.matchExpressions[0].operator
      displayName: Test
      description: In and NotIn need values. The other two take none.
      x-descriptors: *formOnly
    - path: allow.namespaceSelector.matchExpressions[0].values
      displayName: Values
      description: What the label is compared with.
      x-descriptors: *formOnly
    - path: allow.namespaceSelector.matchExpressions[0].values[0]
      displayName: Value
      description: Such as a project's name.
      x-descriptors: *formOnly
    - {path: allow.tables, displayName: Tables, description: "The tables that they may write, or read in a lookup."}
    # The details page shows a list only through a descriptor of its items.
    - {path: "allow.tables[0]", displayName: Table, description: "Such as billing.plans, or flags.* for a whole schema."}
    # No widget: on the details page a box or a switch changes its field alone, which is refused without the two above.
    - {path: allow.adoption, displayName: Allow adoption, description: They may use the adoption policies Manage and TakeOver and look at undeclared rows.}
    - {path: allow.cascade, displayName: Allow Cascade, description: "They may use the deletion policy Cascade, which can reach other tables."}
    - {path: allow.advance, displayName: Allow Advance, description: They may use the sequence policy Advance.}

    - path: copyOf
      displayName: Copy of
      description: For a database that is a copy of one that other writers wrote. Each writer then takes over its namesake's rows.
      x-descriptors: *advanced
    - {path: copyOf.namespace, displayName: Project of the original, description: Only if those writers are in another project.}
    - {path: copyOf.cluster, displayName: Cluster of the original, description: "Only if they are in another cluster. A writer's message shows its id."}
    - path: history
      displayName: History
      description: How long changes to rows are kept in the database, such as 2160h for 90 days. Without it, none are.
      x-descriptors: *advanced
    - path: interval
      displayName: Interval
      description: How often the connection is checked, such as 30s or 12h. Without it, every minute.
      x-descriptors: *advanced
    - path: maxConnections
      displayName: Session limit
      description: The operator opens no more than this many sessions for this connection.
      x-descriptors: *advanced
    - path: deletionTimeout
      displayName: Deletion timeout
      description: How long a writer's blocked deletion waits before its rows are abandoned, such as 30m. Without it, there is no limit.
      x-descriptors: *advanced
