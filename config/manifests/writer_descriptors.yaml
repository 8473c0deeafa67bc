# How the console shows a PostgresWriter; docs/console.md has the rules. Each descriptor is also a line of the details
# page, in this order, unless it is form-only.
- op: add
  path: /spec/customresourcedefinitions/owned/-
  value:
    name: postgreswriters.db.postgreswriter.io
    kind: PostgresWriter
    version: v1
    displayName: PostgresWriter
    description: >-
      Rows of a table in your database. The operator writes them and repairs them when they drift.
      Deleting the writer deletes its rows, unless its deletion policy is Retain or Retire.
    resources: &resources
    - {kind: Secret, version: v1, name: ""}
    - {kind: ConfigMap, version: v1, name: ""}
    - {kind: Event, version: v1, name: ""}
    statusDescriptors: &status
    - path: phase
      displayName: Phase
      description: The state in one word. After a failure the operator tries again by itself.
      x-descriptors: ["urn:alm:descriptor:io.kubernetes.phase"]
    # Ready is the first condition. With conditions[0], the console would repeat these lines for every condition.
    - {path: conditions.0.reason, displayName: Reason, description: The cause in one word.}
    - {path: conditions.0.message, displayName: Message, description: "What happened and, after a failure, what to do."}
    # The Delete dialog takes no text of ours. This label is on the same screen as the menu that opens it.
    - path: rows
      displayName: Rows held (deleting the writer deletes them, unless its deletion policy is Retain or Retire)
      description: Rows that were adopted with Manage stay too, and so do all rows in mode Observe. Under Retire, all are retired.
    - {path: lastChange.time, displayName: Time, description: When the operator last changed the table.}
    - path: conditions
      displayName: Conditions
      description: Ready, and any other condition that is true.
      x-descriptors: ["urn:alm:descriptor:io.kubernetes.conditions"]
    specDescriptors:
    - path: table
      displayName: Table
      description: Such as plans or billing.plans. It must exist, and have a primary key or a unique index on NOT NULL columns.

    - path: connectionRef
      displayName: Connection
      description: Open this and pick the database to write to. It cannot be changed later.
    - &connection
      path: connectionRef.name
      displayName: Name
      description: >-
        The menu lists this project's connections. In the YAML view you can name another project's, or remove
        the reference to use the operator's default connection.
      x-descriptors: ["urn:alm:descriptor:io.kubernetes:db.postgreswriter.io:v1:PostgresConnection"]
    # The form keeps the menu above, and the details page takes this plain text: a link would ignore the namespace.
    - {<<: *connection, x-descriptors: []}
    - path: connectionRef.namespace
      displayName: Project, if not this one
      description: Its connection must be shared with this project. Enter that connection's name in the YAML view.
      x-descriptors: &advanced ["urn:alm:descriptor:com.tectonic.ui:advanced"]

    - path: rows
      displayName: Rows
      description: Open this and paste the rows as CSV or YAML, or pick a file in a ConfigMap or Secret. Use only one of the four.
    - path: rows.csv
      displayName: CSV
      description: >-
        A line of column names, then a line for each row. Cells copied from a spreadsheet work too. An empty cell is NULL.
      x-descriptors: [multiline]
    - path: rows.yaml
      displayName: YAML or JSON
      description: "A list with an entry for each row, such as: - {code: free, price: 0}"
      x-descriptors: [multiline]
    - {path: rows.configMapKeyRef, displayName: File in a ConfigMap, description: For rows that are kept elsewhere., x-descriptors: &formOnly [form-only]}
    - path: rows.configMapKeyRef.name
      displayName: ConfigMap
      description: One of this project's.
      x-descriptors: ["urn:alm:descriptor:io.kubernetes:ConfigMap"]
    - {path: rows.configMapKeyRef.key, displayName: Key, description: &fileKey "The file's name, such as plans.csv.", x-descriptors: *formOnly}
    - {path: rows.secretKeyRef, displayName: File in a Secret, description: Its values never appear in a message., x-descriptors: *formOnly}
    - path: rows.secretKeyRef.name
      displayName: Secret
      description: One of this project's.
      x-descriptors: ["urn:alm:descriptor:io.kubernetes:Secret"]
    - {path: rows.secretKeyRef.key, displayName: Key, description: *fileKey, x-descriptors: *formOnly}
    - path: rows.overrides
      displayName: Overrides
      description: "Values that replace those of single rows, found by their key, such as: - {code: pro, price: 12}"
      x-descriptors: [multiline]
    - path: rows.decimalSeparator
      displayName: Decimal separator
      description: Point reads 1,249.50 and Comma reads 1.249,50. Without it, numbers are written like 1249.50.
      x-descriptors: *formOnly
    - path: rows.dateOrder
      displayName: Date order
      description: DMY reads 3/5/2024 as 3 May, and MDY as March 5. Without it, such a date is refused.
      x-descriptors: *formOnly
    - path: rows.comment
      displayName: Start of a comment line
      description: "CSV lines that start with this, such as #, are skipped."
      x-descriptors: *formOnly
    - path: rows.encoding
      displayName: File encoding
      description: Only for a file in a ConfigMap or Secret that is not UTF-8, such as windows-1250 or shift_jis.
      x-descriptors: *formOnly
    - path: rows.format
      displayName: File format
      description: Only for a file whose name does not end in .csv, .tsv, .yaml, .yml or .json.
      x-descriptors: *formOnly
    - path: rows.header
      displayName: Field names
      description: Only for CSV without a line of column names. List them from left to right.
      x-descriptors: *formOnly
    - {path: "rows.header[0]", displayName: Field name, description: Usually the name of its column., x-descriptors: *formOnly}
    - {path: rows.nullValues, displayName: Texts that mean NULL, description: A cell that is one of these becomes NULL., x-descriptors: *formOnly}
    - {path: "rows.nullValues[0]", displayName: Text, description: Such as N/A., x-descriptors: *formOnly}
    - path: rows.select
      displayName: Fields to take
      description: Takes only some fields, or renames them. Without it, every field goes to the column of its name.
      x-descriptors: *formOnly
    - {path: "rows.select[0].from", displayName: Field, description: The field's name in the rows., x-descriptors: *formOnly}
    - {path: "rows.select[0].to", displayName: Column, description: Only if its name differs from the field's., x-descriptors: *formOnly}

    - path: columns
      displayName: Columns
      description: Values that all rows share. If Rows is left empty, they make up a single row.
    - path: columns[0].name
      displayName: Column
      description: Give it a fixed value, or tick NULL, or open Value from elsewhere.
    - path: columns[0].value
      displayName: Fixed value
      description: As you would type it in SQL, without quotes. An empty text can be set only in the YAML view.
      x-descriptors: [multiline]
    - {path: "columns[0].isNull", displayName: "NULL", description: Sets the column to NULL., x-descriptors: *formOnly}
    - path: columns[0].valueFrom
      displayName: Value from elsewhere
      description: From a Secret, from a ConfigMap, from this writer's name, or generated. Use only one of the four.
      x-descriptors: *formOnly
    - {path: "columns[0].valueFrom.secretKeyRef", displayName: From a Secret, description: The value never appears in a message., x-descriptors: *formOnly}
    # With a menu, hidden applies to the details page alone.
    - path: columns[0].valueFrom.secretKeyRef.name
      displayName: Secret
      description: One of this project's.
      x-descriptors: ["urn:alm:descriptor:io.kubernetes:Secret", "urn:alm:descriptor:com.tectonic.ui:hidden"]
    - {path: "columns[0].valueFrom.secretKeyRef.key", displayName: Key, description: &valueKey The entry that holds the value., x-descriptors: *formOnly}
    - {path: "columns[0].valueFrom.configMapKeyRef", displayName: From a ConfigMap, description: For a value that is kept elsewhere., x-descriptors: *formOnly}
    - path: columns[0].valueFrom.configMapKeyRef.name
      displayName: ConfigMap
      description: One of this project's.
      x-descriptors: ["urn:alm:descriptor:io.kubernetes:ConfigMap", "urn:alm:descriptor:com.tectonic.ui:hidden"]
    - {path: "columns[0].valueFrom.configMapKeyRef.key", displayName: Key, description: *valueKey, x-descriptors: *formOnly}
    - path: columns[0].valueFrom.identity
      displayName: From this writer's name
      description: The writer's name, its project, or both as project/name.
      x-descriptors: *formOnly
    - path: columns[0].valueFrom.generated
      displayName: Generated
      description: UUID and InsertTime are set once, and WriteTime whenever the operator writes the row.
      x-descriptors: *formOnly

    - path: deletionPolicy
      displayName: Deletion policy
      description: |-
        What happens to a row when you remove it from the writer, or delete the writer.
        Delete: it is deleted, unless other rows refer to it.
        Cascade: it is deleted, and foreign keys may delete or change other rows.
        Retain: it stays in the table.
        Retire: it gets the values of retired rows, which you set under Advanced configuration.
    - path: mode
      displayName: Mode
      description: Enforce writes the rows. Observe writes nothing, and reports what Enforce would do.
    - path: adoptionPolicy
      displayName: Adoption policy
      description: |-
        What happens if one of these rows is already in the table.
        Never: nothing is written, and the writer says so.
        Manage: it is kept up to date, but never deleted.
        TakeOver: it is treated as this writer's own, and may be deleted.

    - path: key
      displayName: Key columns
      description: The columns by which a row is found in the table. Set them if your rows lack the primary key.
      x-descriptors: *advanced
    # The details page shows a list only through a descriptor of its items.
    - {path: "key[0]", displayName: Column, description: &column As the table spells it.}
    - path: maxPrune
      displayName: Prune limit
      description: >-
        The most rows that one change may delete or retire, such as 50 or 20%. A larger one writes nothing until you approve it.
      x-descriptors: *advanced
    - path: retire
      displayName: Values of retired rows
      description: Only for the deletion policy Retire. Your rows need a value for each of these columns too.
      x-descriptors: *advanced
    - {path: "retire[0].name", displayName: Column, description: "Give it a fixed value, or tick NULL, or open Value from elsewhere."}
    - {path: "retire[0].value", displayName: Fixed value, description: "As you would type it in SQL, without quotes."}
    - {path: "retire[0].isNull", displayName: "NULL", description: Sets the column to NULL., x-descriptors: *formOnly}
    - {path: "retire[0].valueFrom", displayName: Value from elsewhere, description: The time of the retirement., x-descriptors: *formOnly}
    - {path: "retire[0].valueFrom.generated", displayName: Generated, description: It is set once., x-descriptors: *formOnly}
    - path: renames
      displayName: Renames
      description: Changes the key of a row in place, so that it keeps its id and the rows that refer to it.
      x-descriptors: *advanced
    - {path: "renames[0].from", displayName: Old key, description: &keyValues "A value for each key column, in their order."}
    - {path: "renames[0].from[0]", displayName: Value, description: &keyValue As your rows spell it.}
    - {path: "renames[0].to", displayName: New key, description: *keyValues}
    - {path: "renames[0].to[0]", displayName: Value, description: *keyValue}
    - path: undeclared
      displayName: Undeclared rows
      description: Rows of the table that no writer holds. They are ignored unless you choose a policy.
      x-descriptors: *advanced
    - path: undeclared.policy
      displayName: Policy
      description: Report names them. Prune deletes or retires them like rows that you removed, and needs a prune limit.
    - path: undeclared.within
      displayName: Only within
      description: Only rows that agree with one of yours in all of these columns. Without it, the whole table.
    - {path: "undeclared.within[0]", displayName: Column, description: *column}
    - path: insertPolicy
      displayName: Insert policy
      description: With Never, rows are only updated, and a missing one is an error.
      x-descriptors: *advanced
    - path: hashed
      displayName: Hashed columns
      description: You give the plain text, such as a password, and the column gets its hash.
      x-descriptors: *advanced
    - {path: "hashed[0].column", displayName: Column, description: *column}
    - {path: "hashed[0].algorithm", displayName: Algorithm, description: The format that the application expects.}
    - {path: "hashed[0].cost", displayName: Cost, description: "The work that a new hash takes, in the algorithm's own unit.", x-descriptors: *formOnly}
    - path: mergeJSON
      displayName: Merged JSON columns
      description: Only the keys that you give are kept true. The application's other keys stay.
      x-descriptors: *advanced
    - {path: "mergeJSON[0]", displayName: Column, description: *column}
    - path: insertOnly
      displayName: Insert-only columns
      description: They are set once, and then belong to the application. A single * stands for all columns.
      x-descriptors: *advanced
    - {path: "insertOnly[0]", displayName: Column, description: *column}
    - path: lookups
      displayName: Lookups
      description: Lets rows name a parent row by a code or slug instead of its id.
      x-descriptors: *advanced
    - {path: "lookups[0].column", displayName: Foreign key column, description: Its constraint says which table the parent is in.}
    - path: lookups[0].by
      displayName: Parent's column
      description: The value must match it in exactly one row. Without any parent's column, that table must have exactly one row.
    - path: lookups[0].byColumns
      displayName: Several of the parent's columns
      description: 'In place of one. The value is then a list, such as ["shop", "view_order"].'
      x-descriptors: *formOnly
    - path: lookups[0].byColumns[0]
      displayName: Column
      description: With a.b, the parent's foreign key a is followed to column b.
      x-descriptors: *formOnly
    - path: lookups[0].references
      displayName: Column referred to
      description: Only where there is no foreign key, such as users.id.
      x-descriptors: *formOnly
    - path: output
      displayName: Output
      description: Copies stored values, such as generated ids, to a new Secret or ConfigMap. Name only one of the two.
      x-descriptors: *advanced
    - {path: output.secretName, displayName: Secret to create, description: One that is not this writer's is never overwritten.}
    - {path: output.configMapName, displayName: ConfigMap to create, description: Not for values that came from a Secret.}
    - {path: output.columns, displayName: Columns to copy, description: "Each becomes a key or, with Rows, all go into the key rows.json."}
    - {path: "output.columns[0]", displayName: Column, description: *column}
    - path: sequencePolicy
      displayName: Sequence policy
      description: What happens if one of your ids is ahead of its column's sequence. Warn says so. Advance moves the sequence past it.
      x-descriptors: *advanced
    - path: interval
      displayName: Interval
      description: How often the rows are checked and repaired, such as 30s, 5m or 1h.
      x-descriptors: *advanced
    - path: watch
      displayName: Watch
      description: Notices a change to the rows in about a second, and not only at the interval.
      x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:checkbox", "urn:alm:descriptor:com.tectonic.ui:advanced"]
    - path: suspend
      displayName: Suspend
      description: Stops all checks and writes. A deletion that would delete or retire rows waits too.
      # Not a switch, which the console labels True in both positions.
      x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:checkbox", "urn:alm:descriptor:com.tectonic.ui:advanced"]

# The console offers only a kind's newest version, so this one has no form. Bundle validation and scorecard want it described.
- op: add
  path: /spec/customresourcedefinitions/owned/-
  value:
    name: postgreswriters.db.postgreswriter.io
    kind: PostgresWriter
    version: v1alpha1
    displayName: PostgresWriter (v1alpha1)
    description: One person as a row, written through the operator's default connection. The console shows it as a v1 writer.
    resources: *resources
    statusDescriptors: *status
    specDescriptors:
    - {path: table, displayName: Table, description: "It needs the columns id, name, age and country."}
    - {path: name, displayName: Name, description: The person's name.}
    - {path: age, displayName: Age, description: The person's age.}
    - {path: country, displayName: Country, description: The person's country.}
