apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    app.kubernetes.io/name: postgres-writer-operator
  name: postgreswriters.db.postgreswriter.io
spec:
  group: db.postgreswriter.io
  names:
    categories:
    - postgreswriter-all
    kind: PostgresWriter
    listKind: PostgresWriterList
    plural: postgreswriters
    shortNames:
    - pgw
    singular: postgreswriter
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.table
      name: Table
      type: string
    - jsonPath: .status.rows
      name: Rows
      type: integer
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - description: The first condition besides Ready, if any is true.
      jsonPath: .status.conditions[?(@.type!="Ready")].type
      name: Note
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          PostgresWriter declares rows of a table in an external PostgreSQL database.
          The operator writes them, repairs them when they drift, and removes them
          when they leave the spec or the writer is deleted.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: |-
              The rows that should exist, and how to treat them. It needs a table, and
              columns, rows or both.
            properties:
              adoptionPolicy:
                default: Never
                description: |-
                  What to do with a declared row that exists and is not this writer's.
                  Never: stop the sync with RowExists.
                  Manage: keep its declared columns true, but never delete it.
                  TakeOver: treat it as if this writer had inserted it.
                  No policy takes a row that another living writer holds. The default is
                  Never.
                enum:
                - Never
                - Manage
                - TakeOver
                type: string
              columns:
                description: |-
                  Values for every row. Without rows, they are the one row. A row's own value
                  wins over these. A column that is named nowhere gets its default on insert
                  and is never touched afterwards.
                items:
                  description: |-
                    Column gives one column a value. Set exactly one of value, isNull and
                    valueFrom.
                  properties:
                    isNull:
                      description: Sets the column to NULL.
                      title: "NULL"
                      type: boolean
                    name:
                      description: |-
                        The column, found by its exact spelling, else by its only case-insensitive
                        match.
                      maxLength: 63
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: 'a column name has at most 63 bytes: spell it as
                          the table does'
                        rule: size(bytes(self)) <= 63
                    value:
                      description: |-
                        The value as text, which PostgreSQL parses as the column's type. Quote
                        numbers and booleans. "" is the empty string, not NULL.
                      format: textarea
                      maxLength: 262144
                      type: string
                    valueFrom:
                      description: From a Secret, from a ConfigMap, from this writer's
                        name, or generated. Use only one of the four.
                      properties:
                        configMapKeyRef:
                          description: For a value that is kept elsewhere.
                          properties:
                            key:
                              description: The entry that holds the value.
                              maxLength: 253
                              minLength: 1
                              pattern: ^[-._a-zA-Z0-9]+$
                              title: Key
                              type: string
                            name:
                              description: The name of the Secret or ConfigMap.
                              maxLength: 253
                              minLength: 1
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                          required:
                          - key
                          - name
                          title: From a ConfigMap
                          type: object
                          x-kubernetes-map-type: atomic
                        generated:
                          description: UUID and InsertTime are set once, and WriteTime
                            whenever the operator writes the row.
                          enum:
                          - WriteTime
                          - InsertTime
                          - UUID
                          title: Generated
                          type: string
                        identity:
                          description: The writer's name, its project, or both as
                            project/name.
                          enum:
                          - NamespacedName
                          - Namespace
                          - Name
                          title: From this writer's name
                          type: string
                        secretKeyRef:
                          description: The value never appears in a message.
                          properties:
                            key:
                              description: The entry that holds the value.
                              maxLength: 253
                              minLength: 1
                              pattern: ^[-._a-zA-Z0-9]+$
                              title: Key
                              type: string
                            name:
                              description: The name of the Secret or ConfigMap.
                              maxLength: 253
                              minLength: 1
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                          required:
                          - key
                          - name
                          title: From a Secret
                          type: object
                          x-kubernetes-map-type: atomic
                      title: Value from elsewhere
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of secretKeyRef, configMapKeyRef,
                          identity and generated
                        rule: '(has(self.secretKeyRef) ? 1 : 0) + (has(self.configMapKeyRef)
                          ? 1 : 0) + (has(self.identity) ? 1 : 0) + (has(self.generated)
                          ? 1 : 0) == 1'
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of value, isNull and valueFrom
                    rule: '(has(self.value) ? 1 : 0) + (has(self.isNull) && self.isNull
                      ? 1 : 0) + (has(self.valueFrom) ? 1 : 0) == 1'
                maxItems: 256
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              connectionRef:
                description: |-
                  The PostgresConnection to write through. Without it, the operator's default
                  connection is used. It cannot be added, changed or removed later.
                properties:
                  name:
                    description: The name of the PostgresConnection.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  namespace:
                    description: |-
                      Its namespace; by default the writer's. A connection in another namespace
                      must admit this writer in its spec.allow.
                    maxLength: 63
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
                x-kubernetes-map-type: atomic
              deletionPolicy:
                default: Delete
                description: |-
                  What to do with a row when it leaves the spec or the writer is deleted.
                  Delete: delete it, unless other rows refer to it.
                  Cascade: delete it, and let foreign keys act.
                  Retain: leave it in the table.
                  Retire: give it the values in retire, adopted or not.
                  The default is Delete.
                enum:
                - Delete
                - Cascade
                - Retain
                - Retire
                type: string
              hashed:
                description: |-
                  Columns that get the hash of their declared value, such as a password. A
                  stored hash that verifies is left alone, whatever its salt and cost.
                items:
                  description: HashedColumn is a column that gets the hash of its
                    declared value.
                  properties:
                    algorithm:
                      description: |-
                        The format that the application expects. SHA256 is unsalted and in hex,
                        for random tokens rather than passwords.
                      enum:
                      - Bcrypt
                      - Argon2id
                      - DjangoPBKDF2
                      - SHA256
                      type: string
                    column:
                      description: The column. Its declared value is the plain text.
                      maxLength: 63
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: 'a column name has at most 63 bytes: spell it as
                          the table does'
                        rule: size(bytes(self)) <= 63
                    cost:
                      description: The work that a new hash takes, in the algorithm's
                        own unit.
                      format: int32
                      maximum: 10000000
                      minimum: 1
                      title: Cost
                      type: integer
                  required:
                  - algorithm
                  - column
                  type: object
                  x-kubernetes-validations:
                  - message: 'cost is 4 to 15 for Bcrypt, 1 to 10 for Argon2id and
                      1000 to 10000000 for DjangoPBKDF2, and SHA256 has none: correct
                      it, or leave it out'
                    rule: '!has(self.cost) || (self.algorithm == ''Bcrypt'' ? self.cost
                      >= 4 && self.cost <= 15 : self.algorithm == ''Argon2id'' ? self.cost
                      <= 10 : self.algorithm == ''DjangoPBKDF2'' && self.cost >= 1000)'
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - column
                x-kubernetes-list-type: map
              insertOnly:
                description: |-
                  Columns that are set on insert and then belong to the application.
                  ["*"] stands for all columns.
                items:
                  maxLength: 63
                  minLength: 1
                  type: string
                  x-kubernetes-validations:
                  - message: 'a column name has at most 63 bytes: spell it as the
                      table does'
                    rule: size(bytes(self)) <= 63
                maxItems: 256
                type: array
                x-kubernetes-list-type: set
                x-kubernetes-validations:
                - message: '''*'' stands for all columns: list either it alone or
                    column names'
                  rule: size(self) == 1 || !self.exists(c, c == '*')
              insertPolicy:
                description: |-
                  What to do with a declared row that is not in the table.
                  Always: insert it.
                  Never: stop the sync with RowMissing, so that rows are only updated.
                  Without it, Always.
                enum:
                - Always
                - Never
                type: string
              interval:
                default: 5m
                description: |-
                  How often to check for drift, such as 30s, 5m or 1h30m. At least 1s; the
                  default is 5m.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: 'must be a duration from 1s to 2562047h: write it like
                    30s, 5m or 1h30m'
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                    >= duration('1s')
              key:
                description: |-
                  The columns that match a declared row to a stored one. The default is the
                  primary key. They need no index, and NULL matches NULL.
                items:
                  maxLength: 63
                  minLength: 1
                  type: string
                  x-kubernetes-validations:
                  - message: 'a column name has at most 63 bytes: spell it as the
                      table does'
                    rule: size(bytes(self)) <= 63
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: 'a column is named twice: remove the duplicate'
                  rule: self.all(a, self.exists_one(b, a == b))
              lookups:
                description: |-
                  Foreign key columns whose declared value is the parent row's natural key,
                  such as a slug, instead of its id.
                items:
                  description: Lookup turns a parent row's natural key into the value
                    of a foreign key.
                  properties:
                    by:
                      description: |-
                        The parent's column that the declared value must match in exactly one row.
                        Without it or byColumns, the parent table must have exactly one row.
                      maxLength: 63
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: 'a column name has at most 63 bytes: spell it as
                          the table does'
                        rule: size(bytes(self)) <= 63
                    byColumns:
                      description: In place of one. The value is then a list, such
                        as ["shop", "view_order"].
                      items:
                        description: With a.b, the parent's foreign key a is followed
                          to column b.
                        maxLength: 515
                        minLength: 1
                        title: Column
                        type: string
                      maxItems: 16
                      title: Several of the parent's columns
                      type: array
                      x-kubernetes-list-type: atomic
                    column:
                      description: The foreign key column. Its constraint says which
                        table the parent is in.
                      maxLength: 63
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: 'a column name has at most 63 bytes: spell it as
                          the table does'
                        rule: size(bytes(self)) <= 63
                    references:
                      description: Only where there is no foreign key, such as users.id.
                      maxLength: 386
                      minLength: 3
                      title: Column referred to
                      type: string
                  required:
                  - column
                  type: object
                  x-kubernetes-validations:
                  - message: set by or byColumns, not both
                    rule: '!has(self.byColumns) || size(self.byColumns) == 0 || !has(self.by)'
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - column
                x-kubernetes-list-type: map
              maxPrune:
                description: |-
                  The most rows that one sync may delete or retire: a number such as "50",
                  or a share of the rows held such as 20%. A larger prune writes nothing
                  until it is approved. Deleting the writer is not limited. Without it,
                  there is no limit.
                maxLength: 9
                type: string
                x-kubernetes-validations:
                - message: must be a number of rows such as "50", or a whole share
                    from 0% to 100%
                  rule: self.matches('^([0-9]+|(100|[0-9]?[0-9])%)$')
              mergeJSON:
                description: |-
                  Columns of type json or jsonb in which only the declared keys are kept
                  true, and the others are left alone. A declared null removes its key.
                items:
                  maxLength: 63
                  minLength: 1
                  type: string
                  x-kubernetes-validations:
                  - message: 'a column name has at most 63 bytes: spell it as the
                      table does'
                    rule: size(bytes(self)) <= 63
                maxItems: 64
                type: array
                x-kubernetes-list-type: set
              mode:
                default: Enforce
                description: |-
                  Enforce inserts, updates, repairs drift and prunes rows that left the spec.
                  Observe never writes to the database; status.plan says what Enforce would
                  do. The default is Enforce.
                enum:
                - Enforce
                - Observe
                type: string
              output:
                description: |-
                  Publishes columns of the rows as stored, generated ids included, to a Secret
                  or ConfigMap that this writer controls. Set exactly one of secretName and
                  configMapName. Mode Observe has no output: switching to it deletes that
                  object.
                properties:
                  columns:
                    description: |-
                      The columns to publish. Without spec.rows each becomes a key; with it, the
                      one key rows.json holds them all.
                    items:
                      maxLength: 63
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: 'a column name has at most 63 bytes: spell it as
                          the table does'
                        rule: size(bytes(self)) <= 63
                    maxItems: 256
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                  configMapName:
                    description: |-
                      The ConfigMap to create instead of a Secret. A value that came from a Secret
                      never goes to a ConfigMap.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  secretName:
                    description: |-
                      The Secret to create in the writer's namespace. An existing one that is not
                      this writer's is never taken over.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - columns
                type: object
                x-kubernetes-validations:
                - message: set exactly one of secretName and configMapName
                  rule: has(self.secretName) != has(self.configMapName)
              renames:
                description: |-
                  Keys of held rows to change in place, so that the rows keep their ids and
                  children. An entry that has nothing left to do is harmless.
                items:
                  description: Rename changes the key of a held row in place.
                  properties:
                    from:
                      description: |-
                        The old key: a value for each column of spec.key, in that order, as the
                        rows spell it. Quote numbers.
                      items:
                        maxLength: 1024
                        type: string
                      maxItems: 16
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    to:
                      description: The new key, which a declared row has.
                      items:
                        maxLength: 1024
                        type: string
                      maxItems: 16
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - from
                  - to
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              retire:
                description: |-
                  With deletionPolicy Retire, the values that mark a row as retired. Such a
                  row stays held, and comes back with its id when it is declared again.
                items:
                  description: |-
                    RetireColumn is a value that marks a row as retired. Set exactly one of
                    value, isNull and valueFrom.
                  properties:
                    isNull:
                      description: Sets the column to NULL.
                      title: "NULL"
                      type: boolean
                    name:
                      description: |-
                        The column. Declared rows must have a value for it too, which they get
                        back when they are declared again.
                      maxLength: 63
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: 'a column name has at most 63 bytes: spell it as
                          the table does'
                        rule: size(bytes(self)) <= 63
                    value:
                      description: |-
                        The value as text, which PostgreSQL parses as the column's type. Quote
                        numbers and booleans.
                      maxLength: 1024
                      type: string
                    valueFrom:
                      description: The time of the retirement.
                      properties:
                        generated:
                          description: It is set once.
                          enum:
                          - WriteTime
                          title: Generated
                          type: string
                      required:
                      - generated
                      title: Value from elsewhere
                      type: object
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of value, isNull and valueFrom
                    rule: '(has(self.value) ? 1 : 0) + (has(self.isNull) && self.isNull
                      ? 1 : 0) + (has(self.valueFrom) ? 1 : 0) == 1'
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              rows:
                description: |-
                  Many rows, as a YAML, JSON or CSV document. Set exactly one of yaml, csv,
                  configMapKeyRef and secretKeyRef.
                properties:
                  comment:
                    description: 'CSV lines that start with this, such as #, are skipped.'
                    maxLength: 16
                    minLength: 1
                    pattern: ^[^\s"][^"\r\n]*$
                    title: Start of a comment line
                    type: string
                  configMapKeyRef:
                    description: For rows that are kept elsewhere.
                    properties:
                      key:
                        description: The file's name, such as plans.csv.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[-._a-zA-Z0-9]+$
                        title: Key
                        type: string
                      name:
                        description: The name of the Secret or ConfigMap.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - key
                    - name
                    title: File in a ConfigMap
                    type: object
                    x-kubernetes-map-type: atomic
                  csv:
                    description: |-
                      A header and records, as text of at most 512 KiB. An unquoted empty cell is
                      NULL, and "" is the empty string.
                    format: textarea
                    maxLength: 524288
                    minLength: 1
                    type: string
                  dateOrder:
                    description: DMY reads 3/5/2024 as 3 May, and MDY as March 5.
                      Without it, such a date is refused.
                    enum:
                    - DMY
                    - MDY
                    title: Date order
                    type: string
                  decimalSeparator:
                    description: Point reads 1,249.50 and Comma reads 1.249,50. Without
                      it, numbers are written like 1249.50.
                    enum:
                    - Point
                    - Comma
                    title: Decimal separator
                    type: string
                  encoding:
                    description: Only for a file in a ConfigMap or Secret that is
                      not UTF-8, such as windows-1250 or shift_jis.
                    maxLength: 40
                    minLength: 1
                    pattern: ^[-_.:a-zA-Z0-9]+$
                    title: File encoding
                    type: string
                  format:
                    description: Only for a file whose name does not end in .csv,
                      .tsv, .yaml, .yml or .json.
                    enum:
                    - CSV
                    - YAML
                    title: File format
                    type: string
                  header:
                    description: Only for CSV without a line of column names. List
                      them from left to right.
                    items:
                      description: Usually the name of its column.
                      maxLength: 256
                      minLength: 1
                      title: Field name
                      type: string
                    maxItems: 256
                    title: Field names
                    type: array
                    x-kubernetes-list-type: atomic
                  nullValues:
                    description: A cell that is one of these becomes NULL.
                    items:
                      description: Such as N/A.
                      maxLength: 256
                      title: Text
                      type: string
                    maxItems: 32
                    title: Texts that mean NULL
                    type: array
                    x-kubernetes-list-type: atomic
                  overrides:
                    description: |-
                      A YAML list of partial rows, as text, for one environment. Each has the
                      key of exactly one row, and replaces that row's values in its other
                      columns.
                    format: textarea
                    maxLength: 131072
                    minLength: 1
                    type: string
                  secretKeyRef:
                    description: Its values never appear in a message.
                    properties:
                      key:
                        description: The file's name, such as plans.csv.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[-._a-zA-Z0-9]+$
                        title: Key
                        type: string
                      name:
                        description: The name of the Secret or ConfigMap.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - key
                    - name
                    title: File in a Secret
                    type: object
                    x-kubernetes-map-type: atomic
                  select:
                    description: Takes only some fields, or renames them. Without
                      it, every field goes to the column of its name.
                    items:
                      description: Selection takes one field of a document as a column.
                      properties:
                        from:
                          description: The field's name in the rows.
                          maxLength: 256
                          minLength: 1
                          title: Field
                          type: string
                        to:
                          description: Only if its name differs from the field's.
                          maxLength: 63
                          minLength: 1
                          title: Column
                          type: string
                          x-kubernetes-validations:
                          - message: 'a column name has at most 63 bytes: spell it
                              as the table does'
                            rule: size(bytes(self)) <= 63
                      required:
                      - from
                      type: object
                    maxItems: 128
                    title: Fields to take
                    type: array
                    x-kubernetes-list-type: atomic
                    x-kubernetes-validations:
                    - message: 'two fields go to the same column: remove one, or give
                        it another ''to'''
                      rule: 'self.all(a, self.exists_one(b, (has(a.to) ? a.to : a.from)
                        == (has(b.to) ? b.to : b.from)))'
                  yaml:
                    description: |-
                      A YAML or JSON list of mappings, as text of at most 512 KiB. Scalars are
                      kept exactly as typed. Unquoted null, ~ or nothing is NULL. [] declares no
                      rows, and so prunes them all.
                    format: textarea
                    maxLength: 524288
                    minLength: 1
                    type: string
                type: object
                x-kubernetes-validations:
                - message: set exactly one of yaml, csv, configMapKeyRef and secretKeyRef
                  rule: '(has(self.yaml) ? 1 : 0) + (has(self.csv) ? 1 : 0) + (has(self.configMapKeyRef)
                    ? 1 : 0) + (has(self.secretKeyRef) ? 1 : 0) == 1'
                - fieldPath: .yaml
                  message: 'inline rows have at most 524288 bytes (512 KiB): move
                    them to a ConfigMap, or split them over several writers'
                  rule: '!has(self.yaml) || size(bytes(self.yaml)) <= 524288'
                - fieldPath: .csv
                  message: 'inline rows have at most 524288 bytes (512 KiB): move
                    them to a ConfigMap, or split them over several writers'
                  rule: '!has(self.csv) || size(bytes(self.csv)) <= 524288'
                - fieldPath: .format
                  message: 'format contradicts the inline rows: remove it, it is only
                    needed with configMapKeyRef or secretKeyRef'
                  rule: '!has(self.format) || (self.format == ''CSV'' ? !has(self.yaml)
                    : !has(self.csv))'
                - fieldPath: .encoding
                  message: 'inline rows are always UTF-8: remove encoding, it is only
                    for configMapKeyRef and secretKeyRef'
                  rule: '!has(self.encoding) || !has(self.yaml) && !has(self.csv)'
                - fieldPath: .header
                  message: 'header is only for CSV: remove it, YAML rows name their
                    own fields'
                  rule: '!has(self.header) || size(self.header) == 0 || !has(self.yaml)
                    && (!has(self.format) || self.format == ''CSV'')'
                - fieldPath: .comment
                  message: 'comment is only for CSV: remove it, YAML has comments
                    of its own'
                  rule: '!has(self.comment) || !has(self.yaml) && (!has(self.format)
                    || self.format == ''CSV'')'
              sequencePolicy:
                default: Warn
                description: |-
                  What to do when a declared id is ahead of its column's sequence. Warn says
                  so in the Attention condition. Advance moves the sequence past it, forward
                  only. The default is Warn.
                enum:
                - Warn
                - Advance
                type: string
              suspend:
                default: false
                description: Stops all syncs. A deletion that would delete or retire
                  rows waits too.
                title: Suspend
                type: boolean
              table:
                description: |-
                  The table, as name or schema.name. It is found by its exact spelling, else
                  in lower case; if both exist, put it in double quotes. It needs a primary
                  key, or a unique index on NOT NULL columns.
                maxLength: 257
                minLength: 1
                type: string
              undeclared:
                description: |-
                  Reports or prunes the rows of the table that no writer holds. Without it,
                  they are ignored.
                properties:
                  policy:
                    description: |-
                      Report names them in the Attention condition. Prune treats them as rows
                      that left the spec; it needs maxPrune, and a deletionPolicy other than
                      Retain.
                    enum:
                    - Report
                    - Prune
                    type: string
                  within:
                    description: |-
                      Only the rows that agree with some declared row in all of these columns.
                      Without it, the whole table.
                    items:
                      maxLength: 63
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: 'a column name has at most 63 bytes: spell it as
                          the table does'
                        rule: size(bytes(self)) <= 63
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: set
                required:
                - policy
                type: object
              watch:
                description: |-
                  Notices drift in about a second, by reading the table's change counters. It
                  needs no trigger and no grant, but keeps a session open. The interval still
                  applies.
                title: Watch
                type: boolean
            required:
            - table
            type: object
            x-kubernetes-validations:
            - fieldPath: .connectionRef
              message: 'connectionRef cannot be added, changed or removed: delete
                this writer (with deletionPolicy Retain to keep its rows) and create
                a new one'
              rule: has(self.connectionRef) == has(oldSelf.connectionRef) && (!has(self.connectionRef)
                || self.connectionRef == oldSelf.connectionRef)
            - fieldPath: .retire
              message: 'retire is only for deletionPolicy Retire: set that policy,
                or remove retire'
              rule: '!has(self.retire) || size(self.retire) == 0 || self.?deletionPolicy.orValue(''Delete'')
                == ''Retire'''
            - fieldPath: .retire
              message: 'deletionPolicy Retire needs retire: list the values that mark
                a row as retired'
              rule: self.?deletionPolicy.orValue('Delete') != 'Retire' || has(self.retire)
                && size(self.retire) > 0
            - fieldPath: .undeclared
              message: 'policy Prune needs maxPrune, and a deletionPolicy other than
                Retain: set those, or use Report'
              rule: '!has(self.undeclared) || self.undeclared.policy != ''Prune''
                || has(self.maxPrune) && self.?deletionPolicy.orValue(''Delete'')
                != ''Retain'''
          status:
            default:
              phase: Pending
            description: What the operator last found and did.
            properties:
              columns:
                description: |-
                  Tells the connection's history which old values it may keep, also once the
                  spec no longer says so.
                properties:
                  concealed:
                    description: The columns that have ever had a value from a Secret,
                      or a hash.
                    items:
                      maxLength: 63
                      type: string
                    maxItems: 1600
                    type: array
                    x-kubernetes-list-type: atomic
                  plain:
                    description: |-
                      The columns that the writer has declared with values fit to keep. Only set
                      with history.
                    items:
                      maxLength: 63
                      type: string
                    maxItems: 1600
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              conditions:
                description: |-
                  Ready says whether the last sync succeeded, and if not, what to do. The
                  others are present only while true. Reconciling: a failure that may end by
                  itself. Stalled: a failure that needs a change of the spec. Drifted: mode
                  Observe found a difference. Attention: the rows are in sync, but read the
                  message. DeletionBlocked: why a deletion waits, and the command that frees
                  it.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              lastChange:
                description: The last sync that changed the table.
                properties:
                  deleted:
                    description: The number of rows deleted.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  inserted:
                    description: The number of rows inserted.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  retired:
                    description: The number of rows retired.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  time:
                    description: When the sync committed.
                    format: date-time
                    type: string
                  updated:
                    description: The number of rows updated.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                type: object
              lastHandledSyncRequest:
                description: |-
                  The value that the annotation db.postgreswriter.io/sync-requested-at had
                  when the sync that this status describes began.
                maxLength: 256
                type: string
              ledgerID:
                description: |-
                  Identifies the database in which the rows are held, so that the operator
                  notices when the connection starts to lead to another.
                maxLength: 256
                type: string
              observedGeneration:
                default: -1
                description: |-
                  The metadata.generation that this status describes; -1 until the operator
                  has seen the writer.
                format: int64
                type: integer
              phase:
                default: Pending
                description: |-
                  The state in one word. Failed means that the last sync failed, whatever the
                  reason; it is retried.
                enum:
                - Pending
                - Synced
                - Observed
                - Suspended
                - Failed
                - Deleting
                type: string
              plan:
                description: |-
                  In mode Observe, what Enforce would do. While a prune is held, what its
                  approval would do.
                properties:
                  approval:
                    description: |-
                      Present if the prune exceeds maxPrune. Add this token to the annotation
                      db.postgreswriter.io/approve-prune to let exactly these rows go.
                    maxLength: 64
                    type: string
                  changes:
                    description: The first 20 changes, deletes and retirements first.
                    items:
                      description: PlannedChange is what would happen to one row.
                      properties:
                        action:
                          description: What would happen to the row.
                          enum:
                          - Insert
                          - Update
                          - Delete
                          - Retire
                          - Rename
                          type: string
                        columns:
                          description: The columns that would be written.
                          items:
                            maxLength: 63
                            type: string
                          maxItems: 1600
                          type: array
                          x-kubernetes-list-type: atomic
                        key:
                          description: The row's key, or its row number if the key
                            comes from a Secret.
                          maxLength: 512
                          type: string
                      required:
                      - action
                      type: object
                    maxItems: 20
                    type: array
                    x-kubernetes-list-type: atomic
                  delete:
                    description: The number of rows that would be deleted.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  insert:
                    description: The number of rows that would be inserted.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  retire:
                    description: The number of rows that would be retired.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  update:
                    description: The number of rows that would be updated.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                type: object
              retired:
                description: The number of rows that the writer keeps retired.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              rows:
                default: 0
                description: The number of rows that the writer holds, not counting
                  retired ones.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              table:
                description: The table in which the rows are held, as schema.name.
                maxLength: 257
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.table
      name: Table
      type: string
    - jsonPath: .status.rows
      name: Rows
      type: integer
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - description: The first condition besides Ready, if any is true.
      jsonPath: .status.conditions[?(@.type!="Ready")].type
      name: Note
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          PostgresWriter writes one person as the row (id, name, age, country) through
          the operator's default connection. The id is the writer's namespace/name.
          Version v1 can write any rows to any table.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: |-
              The person, and the table to write to. A new writer needs table, name, age
              and country.
            properties:
              age:
                description: |-
                  The person's age. Required on a new writer; absent where v1 gives the column
                  "age" no literal value that is a plain number.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              country:
                description: |-
                  The person's country. Required on a new writer; absent where v1 gives the
                  column "country" no literal value.
                maxLength: 262144
                type: string
              name:
                description: |-
                  The person's name. Required on a new writer; absent where v1 gives the
                  column "name" no literal value.
                maxLength: 262144
                type: string
              table:
                description: |-
                  The table, as name or schema.name. It needs the columns id, name, age and
                  country.
                maxLength: 257
                minLength: 1
                type: string
              v1:
                description: |-
                  Read-only. The settings of this writer that only version v1 can express,
                  kept here so that an update through v1alpha1 cannot lose them. Use v1 to
                  change them.
                maxLength: 3145728
                minLength: 1
                type: string
            required:
            - table
            type: object
            x-kubernetes-validations:
            - fieldPath: .v1
              message: 'spec.v1 is read-only and cannot be set on a new writer: create
                it with apiVersion db.postgreswriter.io/v1'
              optionalOldSelf: true
              rule: oldSelf.hasValue() || !has(self.v1)
            - fieldPath: .v1
              message: 'this writer has settings that v1alpha1 cannot express, and
                this update would drop them: use kubectl apply or patch, which keep
                spec.v1, or use apiVersion db.postgreswriter.io/v1'
              rule: has(self.v1) || !has(oldSelf.v1)
            - fieldPath: .v1
              message: 'spec.v1 is read-only: change these settings with apiVersion
                db.postgreswriter.io/v1'
              rule: '!has(self.v1) || (has(oldSelf.v1) && self.v1 == oldSelf.v1)'
            - fieldPath: .name
              message: 'name can be edited only where it is a literal column, and
                cannot be added or removed: change spec.columns with apiVersion db.postgreswriter.io/v1'
              rule: '!has(self.v1) || has(self.name) == has(oldSelf.name)'
            - fieldPath: .age
              message: 'age can be edited only where it is a literal column that holds
                a plain number, and cannot be added or removed: change spec.columns
                with apiVersion db.postgreswriter.io/v1'
              rule: '!has(self.v1) || has(self.age) == has(oldSelf.age)'
            - fieldPath: .country
              message: 'country can be edited only where it is a literal column, and
                cannot be added or removed: change spec.columns with apiVersion db.postgreswriter.io/v1'
              rule: '!has(self.v1) || has(self.country) == has(oldSelf.country)'
            - message: 'name, age and country are required: set all three, or choose
                other columns with apiVersion db.postgreswriter.io/v1'
              optionalOldSelf: true
              rule: has(self.v1) || (has(self.name) && has(self.age) && has(self.country))
                || (oldSelf.hasValue() && has(self.name) == has(oldSelf.value().name)
                && has(self.age) == has(oldSelf.value().age) && has(self.country)
                == has(oldSelf.value().country))
          status:
            default:
              phase: Pending
            description: What the operator last found and did.
            properties:
              columns:
                description: |-
                  Tells the connection's history which old values it may keep, also once the
                  spec no longer says so.
                properties:
                  concealed:
                    description: The columns that have ever had a value from a Secret,
                      or a hash.
                    items:
                      maxLength: 63
                      type: string
                    maxItems: 1600
                    type: array
                    x-kubernetes-list-type: atomic
                  plain:
                    description: |-
                      The columns that the writer has declared with values fit to keep. Only set
                      with history.
                    items:
                      maxLength: 63
                      type: string
                    maxItems: 1600
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              conditions:
                description: |-
                  Ready says whether the last sync succeeded, and if not, what to do. The
                  others are present only while true. Reconciling: a failure that may end by
                  itself. Stalled: a failure that needs a change of the spec. Drifted: mode
                  Observe found a difference. Attention: the rows are in sync, but read the
                  message. DeletionBlocked: why a deletion waits, and the command that frees
                  it.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              lastChange:
                description: The last sync that changed the table.
                properties:
                  deleted:
                    description: The number of rows deleted.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  inserted:
                    description: The number of rows inserted.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  retired:
                    description: The number of rows retired.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  time:
                    description: When the sync committed.
                    format: date-time
                    type: string
                  updated:
                    description: The number of rows updated.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                type: object
              lastHandledSyncRequest:
                description: |-
                  The value that the annotation db.postgreswriter.io/sync-requested-at had
                  when the sync that this status describes began.
                maxLength: 256
                type: string
              ledgerID:
                description: |-
                  Identifies the database in which the rows are held, so that the operator
                  notices when the connection starts to lead to another.
                maxLength: 256
                type: string
              observedGeneration:
                default: -1
                description: |-
                  The metadata.generation that this status describes; -1 until the operator
                  has seen the writer.
                format: int64
                type: integer
              phase:
                default: Pending
                description: |-
                  The state in one word. Failed means that the last sync failed, whatever the
                  reason; it is retried.
                enum:
                - Pending
                - Synced
                - Observed
                - Suspended
                - Failed
                - Deleting
                type: string
              plan:
                description: |-
                  In mode Observe, what Enforce would do. While a prune is held, what its
                  approval would do.
                properties:
                  approval:
                    description: |-
                      Present if the prune exceeds maxPrune. Add this token to the annotation
                      db.postgreswriter.io/approve-prune to let exactly these rows go.
                    maxLength: 64
                    type: string
                  changes:
                    description: The first 20 changes, deletes and retirements first.
                    items:
                      description: PlannedChange is what would happen to one row.
                      properties:
                        action:
                          description: What would happen to the row.
                          enum:
                          - Insert
                          - Update
                          - Delete
                          - Retire
                          - Rename
                          type: string
                        columns:
                          description: The columns that would be written.
                          items:
                            maxLength: 63
                            type: string
                          maxItems: 1600
                          type: array
                          x-kubernetes-list-type: atomic
                        key:
                          description: The row's key, or its row number if the key
                            comes from a Secret.
                          maxLength: 512
                          type: string
                      required:
                      - action
                      type: object
                    maxItems: 20
                    type: array
                    x-kubernetes-list-type: atomic
                  delete:
                    description: The number of rows that would be deleted.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  insert:
                    description: The number of rows that would be inserted.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  retire:
                    description: The number of rows that would be retired.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  update:
                    description: The number of rows that would be updated.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                type: object
              retired:
                description: The number of rows that the writer keeps retired.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              rows:
                default: 0
                description: The number of rows that the writer holds, not counting
                  retired ones.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              table:
                description: The table in which the rows are held, as schema.name.
                maxLength: 257
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      status: {}
