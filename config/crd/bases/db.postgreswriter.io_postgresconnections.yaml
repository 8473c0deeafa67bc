---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: postgresconnections.db.postgreswriter.io
spec:
  group: db.postgreswriter.io
  names:
    categories:
    - postgreswriter-all
    kind: PostgresConnection
    listKind: PostgresConnectionList
    plural: postgresconnections
    shortNames:
    - pgconn
    singular: postgresconnection
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.serverVersion
      name: Version
      type: string
    - jsonPath: .status.writers
      name: Writers
      type: integer
    - jsonPath: .status.abandonedRows
      name: Abandoned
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
    - jsonPath: .spec.secretRef.name
      name: Secret
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          PostgresConnection says how to reach one PostgreSQL database, and which
          other namespaces may write to it.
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
            description: Where the database is, how to log in, and who may use it.
            properties:
              allow:
                description: |-
                  What writers in other namespaces may do. Without it, none may use this
                  connection. Writers in this namespace are not restricted.
                properties:
                  adoption:
                    description: |-
                      Whether they may adopt existing rows, with adoptionPolicy Manage or
                      TakeOver, and use spec.undeclared.
                    type: boolean
                  advance:
                    description: Whether they may use sequencePolicy Advance.
                    type: boolean
                  cascade:
                    description: Whether they may use deletionPolicy Cascade, which
                      can reach other tables.
                    type: boolean
                  namespaceSelector:
                    description: |-
                      The namespaces whose writers may use the connection. {} selects all of them.
                      Required to share it.
                    properties:
                      matchExpressions:
                        description: Requirements that the namespace's labels must
                          meet.
                        items:
                          description: LabelRequirement is a test of one label.
                          properties:
                            key:
                              description: The label, such as kubernetes.io/metadata.name.
                              maxLength: 317
                              pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                              type: string
                            operator:
                              description: How the label relates to the values.
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              type: string
                            values:
                              description: The values for In and NotIn.
                              items:
                                description: LabelValue is the value of a Kubernetes
                                  label.
                                maxLength: 63
                                pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                                type: string
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                          x-kubernetes-validations:
                          - message: give values with In and NotIn, and none with
                              Exists and DoesNotExist
                            rule: (self.operator == 'In' || self.operator == 'NotIn')
                              == (has(self.values) && size(self.values) > 0)
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          description: LabelValue is the value of a Kubernetes label.
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                        description: Labels that the namespace must have, with these
                          values.
                        maxProperties: 64
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  tables:
                    description: |-
                      The tables that they may use, such as billing.plans or flags.*. Checked on
                      the resolved table, on the parents of lookups, and on every table with held
                      rows. Required to share the connection.
                    items:
                      maxLength: 257
                      minLength: 1
                      type: string
                    maxItems: 256
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                type: object
                x-kubernetes-validations:
                - fieldPath: .namespaceSelector
                  message: say which namespaces may use the connection
                  reason: FieldValueRequired
                  rule: has(self.namespaceSelector) || !(has(self.tables) || self.?adoption.orValue(false)
                    || self.?cascade.orValue(false) || self.?advance.orValue(false))
                - fieldPath: .tables
                  message: say which tables other namespaces may write
                  reason: FieldValueRequired
                  rule: has(self.tables) || !(has(self.namespaceSelector) || self.?adoption.orValue(false)
                    || self.?cascade.orValue(false) || self.?advance.orValue(false))
              copyOf:
                description: |-
                  Says that this database is a copy of one that other writers wrote, such as
                  a preview or a nightly refresh. A writer then takes over the rows of its
                  namesake there.
                properties:
                  cluster:
                    description: Their cluster's id, as a RowConflict shows it; by
                      default this cluster's.
                    maxLength: 253
                    minLength: 1
                    type: string
                  namespace:
                    description: Their namespace; by default each writer's own.
                    maxLength: 63
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                type: object
                x-kubernetes-validations:
                - message: set namespace, cluster or both
                  rule: has(self.__namespace__) || has(self.cluster)
              database:
                description: The database; overrides the Secret.
                maxLength: 253
                type: string
              deletionTimeout:
                description: |-
                  How long a writer's blocked deletion may wait before its rows are abandoned,
                  such as 30m. At least 1s. Without it, the deletion waits until it is freed.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: 'must be a duration from 1s to 2562047h: write it like
                    30s, 5m or 1h30m'
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                    >= duration('1s')
              history:
                description: |-
                  Keeps the changes to rows in the table postgreswriter.history for this
                  long, such as 2160h. Without it, no history is written.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: 'must be a duration from 1s to 2562047h: write it like
                    30s, 5m or 1h30m'
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                    >= duration('1s')
              host:
                description: |-
                  The server's name or address; overrides the Secret. One word, other than
                  localhost, is a Service in this namespace.
                maxLength: 253
                type: string
              interval:
                description: |-
                  How often to check the connection, such as 30s or 12h; by default 1m. Each
                  check logs in, so lengthen it for a database that sleeps when it is idle.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: 'must be a duration from 1s to 2562047h: write it like
                    30s, 5m or 1h30m'
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                    >= duration('1s')
              maxConnections:
                default: 4
                description: |-
                  The most sessions that the operator's pool for this connection opens. The
                  default is 4.
                format: int32
                maximum: 100
                minimum: 1
                type: integer
              port:
                description: The server's port; overrides the Secret.
                format: int32
                maximum: 65535
                minimum: 1
                type: integer
              secretRef:
                description: |-
                  The Secret in this namespace that holds the credentials, as its producer
                  wrote it: username or user, password, host or endpoint or address, port,
                  dbname or database, sslmode; else uri, url or DATABASE_URL. Separate keys
                  win over a URI.
                properties:
                  name:
                    description: The name of the Secret.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  passwordKey:
                    description: The key that holds the password, if it is not "password".
                    maxLength: 253
                    minLength: 1
                    pattern: ^[-._a-zA-Z0-9]+$
                    type: string
                required:
                - name
                type: object
              sslMode:
                description: |-
                  libpq's sslmode; overrides the Secret. If neither sets it, it is verify-full
                  with a CA and prefer without.
                enum:
                - disable
                - allow
                - prefer
                - require
                - verify-ca
                - verify-full
                type: string
              tls:
                description: Certificates for TLS.
                properties:
                  caSecretRef:
                    description: A Secret in this namespace whose ca.crt verifies
                      the server.
                    properties:
                      name:
                        description: The name of the Secret.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - name
                    type: object
                    x-kubernetes-map-type: atomic
                  clientSecretRef:
                    description: |-
                      A Secret in this namespace whose tls.crt and tls.key are the client
                      certificate.
                    properties:
                      name:
                        description: The name of the Secret.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - name
                    type: object
                    x-kubernetes-map-type: atomic
                type: object
              user:
                description: The role to log in as; overrides the Secret.
                maxLength: 253
                type: string
            required:
            - secretRef
            type: object
          status:
            default:
              phase: Pending
            description: What the operator last found.
            properties:
              abandoned:
                description: 'Where the abandoned rows are: the first 20 pairs of
                  writer and table.'
                items:
                  description: AbandonedRows counts the rows that one writer left
                    in one table.
                  properties:
                    owner:
                      description: The writer that held them, as namespace/name.
                      maxLength: 317
                      type: string
                    rows:
                      description: The number of rows.
                      format: int64
                      type: integer
                    table:
                      description: The table, as schema.name.
                      maxLength: 257
                      type: string
                  required:
                  - owner
                  - rows
                  - table
                  type: object
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
              abandonedRows:
                default: 0
                description: |-
                  The number of rows whose writer is gone without cleaning up. They are never
                  deleted automatically: re-create the writer, or adopt them.
                format: int64
                type: integer
              conditions:
                description: |-
                  Ready and, only while they are true, Reconciling, Stalled and
                  DeletionBlocked.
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
              observedGeneration:
                default: -1
                description: |-
                  The metadata.generation that this status describes; -1 until the operator
                  has seen the connection.
                format: int64
                type: integer
              phase:
                default: Pending
                description: The state in one word.
                enum:
                - Pending
                - Connected
                - Failed
                - Deleting
                type: string
              serverVersion:
                description: The version that the PostgreSQL server reports.
                maxLength: 256
                type: string
              writers:
                default: 0
                description: The number of writers that use this connection.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
