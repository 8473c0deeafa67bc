package v1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PostgresWriter declares rows of a table in an external PostgreSQL database.
// The operator writes them, repairs them when they drift, and removes them
// when they leave the spec or the writer is deleted.
//
// +kubebuilder:object:root=true
// +kubebuilder:storageversion
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=pgw,categories=postgreswriter-all
// +kubebuilder:printcolumn:name="Table",type=string,JSONPath=`.spec.table`
// +kubebuilder:printcolumn:name="Rows",type=integer,JSONPath=`.status.rows`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Note",type=string,JSONPath=`.status.conditions[?(@.type!="Ready")].type`,description="The first condition besides Ready, if any is true."
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Connection",type=string,JSONPath=`.spec.connectionRef.name`,priority=1
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.spec.mode`,priority=1
// +kubebuilder:printcolumn:name="Changed",type=date,JSONPath=`.status.lastChange.time`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type PostgresWriter struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// The rows that should exist, and how to treat them. It needs a table, and
	// columns, rows or both.
	// +required
	Spec PostgresWriterSpec `json:"spec,omitzero"`

	// What the operator last found and did.
	// +optional
	// +kubebuilder:default={phase: Pending}
	Status PostgresWriterStatus `json:"status,omitzero"`
}

// Hub marks v1 as the version that all others convert through.
func (*PostgresWriter) Hub() {}

// PostgresWriterList is a list of PostgresWriters.
// +kubebuilder:object:root=true
type PostgresWriterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []PostgresWriter `json:"items"`
}

// PostgresWriterSpec declares rows. It needs columns, rows or both.
// ---
// The webhook checks that, not the schema: an object stored without them while
// conversion was off must still accept status writes and lose its finalizer.
//
// +kubebuilder:validation:XValidation:rule="has(self.connectionRef) == has(oldSelf.connectionRef) && (!has(self.connectionRef) || self.connectionRef == oldSelf.connectionRef)",fieldPath=".connectionRef",message="connectionRef cannot be added, changed or removed: delete this writer (with deletionPolicy Retain to keep its rows) and create a new one"
// +kubebuilder:validation:XValidation:rule="!has(self.retire) || size(self.retire) == 0 || self.?deletionPolicy.orValue('Delete') == 'Retire'",fieldPath=".retire",message="retire is only for deletionPolicy Retire: set that policy, or remove retire"
// +kubebuilder:validation:XValidation:rule="self.?deletionPolicy.orValue('Delete') != 'Retire' || has(self.retire) && size(self.retire) > 0",fieldPath=".retire",message="deletionPolicy Retire needs retire: list the values that mark a row as retired"
// +kubebuilder:validation:XValidation:rule="!has(self.undeclared) || self.undeclared.policy != 'Prune' || has(self.maxPrune) && self.?deletionPolicy.orValue('Delete') != 'Retain'",fieldPath=".undeclared",message="policy Prune needs maxPrune, and a deletionPolicy other than Retain: set those, or use Report"
type PostgresWriterSpec struct {
	// The PostgresConnection to write through. Without it, the operator's default
	// connection is used. It cannot be added, changed or removed later.
	// +optional
	ConnectionRef *ConnectionReference `json:"connectionRef,omitempty"`

	// The table, as name or schema.name. It is found by its exact spelling, else
	// in lower case; if both exist, put it in double quotes. It needs a primary
	// key, or a unique index on NOT NULL columns.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=257
	Table string `json:"table,omitempty"`

	// The columns that match a declared row to a stored one. The default is the
	// primary key. They need no index, and NULL matches NULL.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:XValidation:rule="size(bytes(self)) <= 63",message="a column name has at most 63 bytes: spell it as the table does"
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a == b))",message="a column is named twice: remove the duplicate"
	Key []string `json:"key,omitempty"`

	// Values for every row. Without rows, they are the one row. A row's own value
	// wins over these. A column that is named nowhere gets its default on insert
	// and is never touched afterwards.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=256
	Columns []Column `json:"columns,omitempty"`

	// Many rows, as a YAML, JSON or CSV document. Set exactly one of yaml, csv,
	// configMapKeyRef and secretKeyRef.
	// +optional
	Rows *RowSource `json:"rows,omitempty"`

	// Foreign key columns whose declared value is the parent row's natural key,
	// such as a slug, instead of its id.
	// +optional
	// +listType=map
	// +listMapKey=column
	// +kubebuilder:validation:MaxItems=64
	Lookups []Lookup `json:"lookups,omitempty"`

	// Columns that are set on insert and then belong to the application.
	// ["*"] stands for all columns.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:XValidation:rule="size(bytes(self)) <= 63",message="a column name has at most 63 bytes: spell it as the table does"
	// +kubebuilder:validation:XValidation:rule="size(self) == 1 || !self.exists(c, c == '*')",message="'*' stands for all columns: list either it alone or column names"
	InsertOnly []string `json:"insertOnly,omitempty"`

	// Columns that get the hash of their declared value, such as a password. A
	// stored hash that verifies is left alone, whatever its salt and cost.
	// +optional
	// +listType=map
	// +listMapKey=column
	// +kubebuilder:validation:MaxItems=16
	Hashed []HashedColumn `json:"hashed,omitempty"`

	// Columns of type json or jsonb in which only the declared keys are kept
	// true, and the others are left alone. A declared null removes its key.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:XValidation:rule="size(bytes(self)) <= 63",message="a column name has at most 63 bytes: spell it as the table does"
	MergeJSON []string `json:"mergeJSON,omitempty"`

	// What to do with a declared row that is not in the table.
	// Always: insert it.
	// Never: stop the sync with RowMissing, so that rows are only updated.
	// Without it, Always.
	// +optional
	InsertPolicy InsertPolicy `json:"insertPolicy,omitempty"`

	// Keys of held rows to change in place, so that the rows keep their ids and
	// children. An entry that has nothing left to do is harmless.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Renames []Rename `json:"renames,omitempty"`

	// Enforce inserts, updates, repairs drift and prunes rows that left the spec.
	// Observe never writes to the database; status.plan says what Enforce would
	// do. The default is Enforce.
	// +optional
	// +kubebuilder:default=Enforce
	Mode Mode `json:"mode,omitempty"`

	// What to do with a declared row that exists and is not this writer's.
	// Never: stop the sync with RowExists.
	// Manage: keep its declared columns true, but never delete it.
	// TakeOver: treat it as if this writer had inserted it.
	// No policy takes a row that another living writer holds. The default is
	// Never.
	// +optional
	// +kubebuilder:default=Never
	AdoptionPolicy AdoptionPolicy `json:"adoptionPolicy,omitempty"`

	// What to do with a row when it leaves the spec or the writer is deleted.
	// Delete: delete it, unless other rows refer to it.
	// Cascade: delete it, and let foreign keys act.
	// Retain: leave it in the table.
	// Retire: give it the values in retire, adopted or not.
	// The default is Delete.
	// +optional
	// +kubebuilder:default=Delete
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// With deletionPolicy Retire, the values that mark a row as retired. Such a
	// row stays held, and comes back with its id when it is declared again.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=16
	Retire []RetireColumn `json:"retire,omitempty"`

	// The most rows that one sync may delete or retire: a number such as "50",
	// or a share of the rows held such as 20%. A larger prune writes nothing
	// until it is approved. Deleting the writer is not limited. Without it,
	// there is no limit.
	// +optional
	MaxPrune PruneLimit `json:"maxPrune,omitempty"`

	// Reports or prunes the rows of the table that no writer holds. Without it,
	// they are ignored.
	// +optional
	Undeclared *Undeclared `json:"undeclared,omitempty"`

	// What to do when a declared id is ahead of its column's sequence. Warn says
	// so in the Attention condition. Advance moves the sequence past it, forward
	// only. The default is Warn.
	// +optional
	// +kubebuilder:default=Warn
	SequencePolicy SequencePolicy `json:"sequencePolicy,omitempty"`

	// How often to check for drift, such as 30s, 5m or 1h30m. At least 1s; the
	// default is 5m.
	// +optional
	// +kubebuilder:default="5m"
	Interval Duration `json:"interval,omitempty"`

	// Notices drift in about a second, by reading the table's change counters. It
	// needs no trigger and no grant, but keeps a session open. The interval still
	// applies.
	// +optional
	Watch bool `json:"watch,omitempty"`

	// Stops all syncs. A deletion that would delete or retire rows waits too.
	// +optional
	// +kubebuilder:default=false
	Suspend bool `json:"suspend,omitempty"`

	// Publishes columns of the rows as stored, generated ids included, to a Secret
	// or ConfigMap that this writer controls. Set exactly one of secretName and
	// configMapName. Mode Observe has no output: switching to it deletes that
	// object.
	// +optional
	Output *Output `json:"output,omitempty"`
}

// DefaultInterval is the interval of a writer that names none.
const DefaultInterval Duration = "5m"

// AllColumns stands for every column when it is alone in insertOnly.
const AllColumns = "*"

// DeclaresRows reports whether the spec has columns or rows. One without either
// is damaged, and is never an order to prune.
func (s *PostgresWriterSpec) DeclaresRows() bool {
	return len(s.Columns) > 0 || s.Rows != nil
}

// SyncInterval returns the interval, or the default if it is absent or invalid.
func (s *PostgresWriterSpec) SyncInterval() time.Duration {
	interval, err := s.Interval.Parse()
	if err != nil {
		interval, _ = DefaultInterval.Parse()
	}
	return interval
}

// ConnectionReference names a PostgresConnection.
// +structType=atomic
type ConnectionReference struct {
	// The name of the PostgresConnection.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Name string `json:"name"`

	// Its namespace; by default the writer's. A connection in another namespace
	// must admit this writer in its spec.allow.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace,omitempty"`
}

// Lookup turns a parent row's natural key into the value of a foreign key.
// +kubebuilder:validation:XValidation:rule="!has(self.byColumns) || size(self.byColumns) == 0 || !has(self.by)",message="set by or byColumns, not both"
type Lookup struct {
	// The foreign key column. Its constraint says which table the parent is in.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="size(bytes(self)) <= 63",message="a column name has at most 63 bytes: spell it as the table does"
	Column string `json:"column"`

	// The parent's column that the declared value must match in exactly one row.
	// Without it or byColumns, the parent table must have exactly one row.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="size(bytes(self)) <= 63",message="a column name has at most 63 bytes: spell it as the table does"
	By string `json:"by,omitempty"`

	// Several columns of the parent, in place of by. The declared value is then
	// a list with a value for each. a.b follows the parent's foreign key a to
	// column b, for up to three steps.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=515
	ByColumns *[]string `json:"byColumns,omitempty"` // A pointer, so that Lookups can be compared with ==.

	// The parent's column whose value is stored, as table.column or
	// schema.table.column. Only for a column that has no foreign key.
	// +optional
	// +kubebuilder:validation:MinLength=3
	// +kubebuilder:validation:MaxLength=386
	References string `json:"references,omitempty"`
}

// Paths returns byColumns, or nil.
func (l Lookup) Paths() []string {
	if l.ByColumns == nil {
		return nil
	}
	return *l.ByColumns
}

// Output names the object that receives stored values.
// +kubebuilder:validation:XValidation:rule="has(self.secretName) != has(self.configMapName)",message="set exactly one of secretName and configMapName"
type Output struct {
	// The Secret to create in the writer's namespace. An existing one that is not
	// this writer's is never taken over.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	SecretName string `json:"secretName,omitempty"`

	// The ConfigMap to create instead of a Secret. A value that came from a Secret
	// never goes to a ConfigMap.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	ConfigMapName string `json:"configMapName,omitempty"`

	// The columns to publish. Without spec.rows each becomes a key; with it, the
	// one key rows.json holds them all.
	// +required
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:XValidation:rule="size(bytes(self)) <= 63",message="a column name has at most 63 bytes: spell it as the table does"
	Columns []string `json:"columns,omitempty"`
}
