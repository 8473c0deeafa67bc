package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// PostgresWriterStatus follows the kstatus conventions.
type PostgresWriterStatus struct {
	// The metadata.generation that this status describes; -1 until the operator
	// has seen the writer.
	// +optional
	// +kubebuilder:default=-1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Ready says whether the last sync succeeded, and if not, what to do. The
	// others are present only while true. Reconciling: a failure that may end by
	// itself. Stalled: a failure that needs a change of the spec. Drifted: mode
	// Observe found a difference. Attention: the rows are in sync, but read the
	// message. DeletionBlocked: why a deletion waits, and the command that frees
	// it.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// The state in one word. Failed means that the last sync failed, whatever the
	// reason; it is retried.
	// +optional
	// +kubebuilder:default=Pending
	Phase WriterPhase `json:"phase,omitempty"`

	// The number of rows that the writer holds, not counting retired ones.
	// +optional
	// +kubebuilder:default=0
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Rows int32 `json:"rows"`

	// The number of rows that the writer keeps retired.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Retired int32 `json:"retired,omitempty"`

	// The last sync that changed the table.
	// +optional
	LastChange *LastChange `json:"lastChange,omitempty"`

	// In mode Observe, what Enforce would do. While a prune is held, what its
	// approval would do.
	// +optional
	Plan *Plan `json:"plan,omitempty"`

	// The table in which the rows are held, as schema.name.
	// +optional
	// +kubebuilder:validation:MaxLength=257
	Table string `json:"table,omitempty"`

	// Identifies the database in which the rows are held, so that the operator
	// notices when the connection starts to lead to another.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	LedgerID string `json:"ledgerID,omitempty"`

	// The value that the annotation db.postgreswriter.io/sync-requested-at had
	// when the sync that this status describes began.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	LastHandledSyncRequest string `json:"lastHandledSyncRequest,omitempty"`

	// Tells the connection's history which old values it may keep, also once the
	// spec no longer says so.
	// +optional
	Columns *StatusColumns `json:"columns,omitempty"`
}

// StatusColumns sorts a writer's columns by whether their values may be kept.
type StatusColumns struct {
	// The columns that the writer has declared with values fit to keep. Only set
	// with history.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1600
	// +kubebuilder:validation:items:MaxLength=63
	Plain []string `json:"plain,omitempty"`

	// The columns that have ever had a value from a Secret, or a hash.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1600
	// +kubebuilder:validation:items:MaxLength=63
	Concealed []string `json:"concealed,omitempty"`
}

// WriterPhase is the state of a writer in one word.
// +kubebuilder:validation:Enum=Pending;Synced;Observed;Suspended;Failed;Deleting
type WriterPhase string

// The phases of a writer.
const (
	WriterPending   WriterPhase = "Pending"
	WriterSynced    WriterPhase = "Synced"
	WriterObserved  WriterPhase = "Observed"
	WriterSuspended WriterPhase = "Suspended"
	WriterFailed    WriterPhase = "Failed"
	WriterDeleting  WriterPhase = "Deleting"
)

// LastChange counts the rows that one sync wrote.
type LastChange struct {
	// When the sync committed.
	// +optional
	Time metav1.Time `json:"time,omitzero"`

	// The number of rows inserted.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Inserted int32 `json:"inserted"`

	// The number of rows updated.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Updated int32 `json:"updated"`

	// The number of rows deleted.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Deleted int32 `json:"deleted"`

	// The number of rows retired.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Retired int32 `json:"retired,omitempty"`
}

// Plan is the difference between the declared rows and the stored ones.
type Plan struct {
	// The number of rows that would be inserted.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Insert int32 `json:"insert"`

	// The number of rows that would be updated.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Update int32 `json:"update"`

	// The number of rows that would be deleted.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Delete int32 `json:"delete"`

	// The number of rows that would be retired.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Retire int32 `json:"retire,omitempty"`

	// Present if the prune exceeds maxPrune. Add this token to the annotation
	// db.postgreswriter.io/approve-prune to let exactly these rows go.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	Approval string `json:"approval,omitempty"`

	// The first 20 changes, deletes and retirements first.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=20
	Changes []PlannedChange `json:"changes,omitempty"`
}

// PlannedChange is what would happen to one row.
type PlannedChange struct {
	// What would happen to the row.
	// +required
	Action Action `json:"action"`

	// The row's key, or its row number if the key comes from a Secret.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Key string `json:"key,omitempty"`

	// The columns that would be written.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1600
	// +kubebuilder:validation:items:MaxLength=63
	Columns []string `json:"columns,omitempty"`
}

// Action is a kind of change to a row.
// +kubebuilder:validation:Enum=Insert;Update;Delete;Retire;Rename
type Action string

// The kinds of change.
const (
	ActionInsert Action = "Insert"
	ActionUpdate Action = "Update"
	ActionDelete Action = "Delete"
	ActionRetire Action = "Retire"
	// ActionRename is an update that follows from spec.renames, and is counted as one.
	ActionRename Action = "Rename"
)
