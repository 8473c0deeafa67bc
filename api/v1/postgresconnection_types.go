package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// PostgresConnection says how to reach one PostgreSQL database, and which
// other namespaces may write to it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=pgconn,categories=postgreswriter-all
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.serverVersion`
// +kubebuilder:printcolumn:name="Writers",type=integer,JSONPath=`.status.writers`
// +kubebuilder:printcolumn:name="Abandoned",type=integer,JSONPath=`.status.abandonedRows`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Note",type=string,JSONPath=`.status.conditions[?(@.type!="Ready")].type`,description="The first condition besides Ready, if any is true."
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Secret",type=string,JSONPath=`.spec.secretRef.name`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type PostgresConnection struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Where the database is, how to log in, and who may use it.
	// +required
	Spec PostgresConnectionSpec `json:"spec,omitzero"`

	// What the operator last found.
	// +optional
	// +kubebuilder:default={phase: Pending}
	Status PostgresConnectionStatus `json:"status,omitzero"`
}

// PostgresConnectionList is a list of PostgresConnections.
// +kubebuilder:object:root=true
type PostgresConnectionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []PostgresConnection `json:"items"`
}

// DefaultMaxConnections is the size of the pool of a connection that names none.
const DefaultMaxConnections = 4

// PostgresConnectionSpec describes a database and its credentials.
type PostgresConnectionSpec struct {
	// The Secret in this namespace that holds the credentials, as its producer
	// wrote it: username or user, password, host or endpoint or address, port,
	// dbname or database, sslmode; else uri, url or DATABASE_URL. Separate keys
	// win over a URI.
	// +required
	SecretRef CredentialsReference `json:"secretRef"`

	// The server's name or address; overrides the Secret. One word, other than
	// localhost, is a Service in this namespace.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Host string `json:"host,omitempty"`

	// The server's port; overrides the Secret.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port,omitempty"`

	// The database; overrides the Secret.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Database string `json:"database,omitempty"`

	// The role to log in as; overrides the Secret.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	User string `json:"user,omitempty"`

	// libpq's sslmode; overrides the Secret. If neither sets it, it is verify-full
	// with a CA and prefer without.
	// +optional
	SSLMode SSLMode `json:"sslMode,omitempty"`

	// Certificates for TLS.
	// +optional
	TLS *TLS `json:"tls,omitempty"`

	// The most sessions that the operator's pool for this connection opens. The
	// default is 4.
	// +optional
	// +kubebuilder:default=4
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	MaxConnections int32 `json:"maxConnections,omitempty"`

	// What writers in other namespaces may do. Without it, none may use this
	// connection. Writers in this namespace are not restricted.
	// +optional
	Allow *Allow `json:"allow,omitempty"`

	// How long a writer's blocked deletion may wait before its rows are abandoned,
	// such as 30m. At least 1s. Without it, the deletion waits until it is freed.
	// +optional
	DeletionTimeout Duration `json:"deletionTimeout,omitempty"`

	// Says that this database is a copy of one that other writers wrote, such as
	// a preview or a nightly refresh. A writer then takes over the rows of its
	// namesake there.
	// +optional
	CopyOf *CopyOf `json:"copyOf,omitempty"`

	// Keeps the changes to rows in the table postgreswriter.history for this
	// long, such as 2160h. Without it, no history is written.
	// +optional
	History Duration `json:"history,omitempty"`

	// How often to check the connection, such as 30s or 12h; by default 1m. Each
	// check logs in, so lengthen it for a database that sleeps when it is idle.
	// +optional
	Interval Duration `json:"interval,omitempty"`
}

// CopyOf says where the writers of the original database are.
// +kubebuilder:validation:XValidation:rule="has(self.__namespace__) || has(self.cluster)",message="set namespace, cluster or both"
type CopyOf struct {
	// Their namespace; by default each writer's own.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace,omitempty"`

	// Their cluster's id, as a RowConflict shows it; by default this cluster's.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Cluster string `json:"cluster,omitempty"`
}

// CredentialsReference names the Secret that holds a login.
type CredentialsReference struct {
	// The name of the Secret.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Name string `json:"name"`

	// The key that holds the password, if it is not "password".
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	PasswordKey string `json:"passwordKey,omitempty"`
}

// SSLMode is one of libpq's sslmode values.
// +kubebuilder:validation:Enum=disable;allow;prefer;require;verify-ca;verify-full
type SSLMode string

// libpq's sslmode values.
const (
	SSLModeDisable    SSLMode = "disable"
	SSLModeAllow      SSLMode = "allow"
	SSLModePrefer     SSLMode = "prefer"
	SSLModeRequire    SSLMode = "require"
	SSLModeVerifyCA   SSLMode = "verify-ca"
	SSLModeVerifyFull SSLMode = "verify-full"
)

// TLS names the Secrets that hold certificates.
type TLS struct {
	// A Secret in this namespace whose ca.crt verifies the server.
	// +optional
	CASecretRef *SecretReference `json:"caSecretRef,omitempty"`

	// A Secret in this namespace whose tls.crt and tls.key are the client
	// certificate.
	// +optional
	ClientSecretRef *SecretReference `json:"clientSecretRef,omitempty"`
}

// SecretReference names a Secret in the connection's namespace.
// +structType=atomic
type SecretReference struct {
	// The name of the Secret.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Name string `json:"name"`
}

// PostgresConnectionStatus follows the kstatus conventions.
type PostgresConnectionStatus struct {
	// The metadata.generation that this status describes; -1 until the operator
	// has seen the connection.
	// +optional
	// +kubebuilder:default=-1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Ready and, only while they are true, Reconciling, Stalled and
	// DeletionBlocked.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// The state in one word.
	// +optional
	// +kubebuilder:default=Pending
	Phase ConnectionPhase `json:"phase,omitempty"`

	// The version that the PostgreSQL server reports.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	ServerVersion string `json:"serverVersion,omitempty"`

	// The number of writers that use this connection.
	// +optional
	// +kubebuilder:default=0
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Writers int32 `json:"writers"`

	// The number of rows whose writer is gone without cleaning up. They are never
	// deleted automatically: re-create the writer, or adopt them.
	// +optional
	// +kubebuilder:default=0
	AbandonedRows int64 `json:"abandonedRows"`

	// Where the abandoned rows are: the first 20 pairs of writer and table.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=20
	Abandoned []AbandonedRows `json:"abandoned,omitempty"`
}

// ConnectionPhase is the state of a connection in one word.
// +kubebuilder:validation:Enum=Pending;Connected;Failed;Deleting
type ConnectionPhase string

// The phases of a connection.
const (
	ConnectionPending   ConnectionPhase = "Pending"
	ConnectionConnected ConnectionPhase = "Connected"
	ConnectionFailed    ConnectionPhase = "Failed"
	ConnectionDeleting  ConnectionPhase = "Deleting"
)

// AbandonedRows counts the rows that one writer left in one table.
type AbandonedRows struct {
	// The writer that held them, as namespace/name.
	// +required
	// +kubebuilder:validation:MaxLength=317
	Owner string `json:"owner"`

	// The table, as schema.name.
	// +required
	// +kubebuilder:validation:MaxLength=257
	Table string `json:"table"`

	// The number of rows.
	// +required
	Rows int64 `json:"rows"`
}
