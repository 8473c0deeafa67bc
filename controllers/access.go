package controllers

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
)

// DefaultConnection serves the writers that name no connection.
type DefaultConnection struct {
	endpoint        endpoint.Endpoint
	tables          catalog.AllowList
	namespaces      []string
	deletionTimeout time.Duration
}

// NewDefaultConnection allows the tables to the namespaces; no namespaces means all. A timeout of 0 means none.
func NewDefaultConnection(to endpoint.Endpoint, tables, namespaces []string, deletionTimeout time.Duration) (*DefaultConnection, error) {
	allowed, err := catalog.ParseAllowList(tables, "have it added to the operator's DEFAULT_CONNECTION_TABLES, or set spec.connectionRef")
	if err != nil {
		return nil, fmt.Errorf("DEFAULT_CONNECTION_TABLES: %w", err)
	}
	return &DefaultConnection{endpoint: to, tables: allowed, namespaces: namespaces, deletionTimeout: deletionTimeout}, nil
}

// access is what a connection lets a namespace's writers do.
type access struct {
	tables                     catalog.AllowList
	adoption, cascade, advance bool
	// ownRowOnly allows adoption only of the one row that is keyed by the writer's namespace and name.
	ownRowOnly bool
}

// access fails with NotAllowed if the connection does not serve the namespace at all.
func (c *connections) access(ctx context.Context, reader client.Reader, conn *connection, namespace string) (access, error) {
	if conn.object == nil {
		settings := c.options.Default
		if len(settings.namespaces) > 0 && !slices.Contains(settings.namespaces, "*") && !slices.Contains(settings.namespaces, namespace) {
			return access{}, fail(v1.ReasonNotAllowed, "the default connection does not serve namespace %s; "+
				"have it added to the operator's DEFAULT_CONNECTION_NAMESPACES, or use a PostgresConnection", namespace)
		}
		return access{tables: settings.tables, ownRowOnly: true}, nil
	}
	if conn.key.Namespace == namespace {
		return access{tables: catalog.AllTables(), adoption: true, cascade: true, advance: true}, nil
	}
	selector, granted, invalid := sharing(conn.object)
	tenant := metadataOf(namespaceKind)
	err := reader.Get(ctx, client.ObjectKey{Name: namespace}, tenant)
	if apierrors.IsNotFound(err) {
		err = c.live.Get(ctx, client.ObjectKey{Name: namespace}, tenant)
	}
	if err != nil {
		return access{}, err
	}
	if !selector.Matches(labels.Set(tenant.Labels)) {
		return access{}, fail(v1.ReasonNotAllowed,
			"%s does not serve namespace %s; have its spec.allow.namespaceSelector select this namespace", conn, namespace)
	}
	if invalid != nil {
		return access{}, fail(v1.ReasonInvalidConnection, "%s: %v", conn, invalid)
	}
	return granted, nil
}

// sharing compiles spec.allow. With an error, the selector has the namespaces that may be meant: a slip of the pen
// must not make their writers abandon rows, nor let any other hold the connection.
func sharing(object *v1.PostgresConnection) (labels.Selector, access, error) {
	allow := object.Spec.Allow
	if allow == nil {
		return labels.Nothing(), access{}, nil
	}
	selector, err := allow.NamespaceSelector.AsSelector()
	if err != nil {
		return labels.Everything(), access{}, invalidSpec("spec.allow.namespaceSelector: %v", err)
	}
	tables, err := catalog.ParseAllowList(allow.Tables, "have it added to the connection's spec.allow.tables")
	if err != nil {
		return selector, access{}, invalidSpec("spec.allow.tables: %v", err)
	}
	return selector, access{tables: tables, adoption: allow.Adoption, cascade: allow.Cascade, advance: allow.Advance}, nil
}

var (
	adoptions = map[v1.AdoptionPolicy]postgres.Adoption{v1.AdoptionManage: postgres.AdoptManage, v1.AdoptionTakeOver: postgres.AdoptTakeOver}
	deletions = map[v1.DeletionPolicy]postgres.Deletion{v1.DeletionCascade: postgres.Cascade, v1.DeletionRetain: postgres.Retain}
)

func ownerOf(w *v1.PostgresWriter, clusterID string) ledger.Owner {
	return ledger.Owner{Cluster: clusterID, Namespace: w.Namespace, Name: w.Name, UID: string(w.UID)}
}

// terms are the writer's policies, cut back to what is allowed: a cleanup cannot refuse to run as a sync does.
func (a access) terms(w *v1.PostgresWriter, clusterID string) postgres.Policy {
	terms := postgres.Policy{
		Owner:    ownerOf(w, clusterID),
		Adoption: adoptions[w.Spec.AdoptionPolicy], Deletion: deletions[w.Spec.DeletionPolicy], Tables: a.tables,
		Retrying: meta.IsStatusConditionFalse(w.Status.Conditions, string(v1.ConditionReady)),
	}
	if terms.Adoption == postgres.AdoptTakeOver && !a.mayAdopt(&w.Spec) {
		terms.Adoption = postgres.AdoptManage
	}
	if terms.Deletion == postgres.Cascade && !a.cascade {
		terms.Deletion = postgres.Delete
	}
	return terms
}

func (a access) mayAdopt(spec *v1.PostgresWriterSpec) bool {
	return a.adoption || len(a.adoptionKeys(spec)) > 0
}

// adoptionKeys are the columns by which alone the writer may adopt, where that is restricted.
func (a access) adoptionKeys(spec *v1.PostgresWriterSpec) []string {
	if !a.ownRowOnly || spec.Rows != nil || len(spec.Lookups) > 0 {
		return nil
	}
	var names []string
	for _, column := range spec.Columns {
		if column.ValueFrom != nil && column.ValueFrom.Identity == v1.IdentityNamespacedName {
			names = append(names, column.Name)
		}
	}
	return names
}

// permit refuses a spec that asks for more than is allowed.
func (a access) permit(spec *v1.PostgresWriterSpec, conn *connection) error {
	refuse := func(policy, permission, instead string) error {
		remedy := "have the connection's spec.allow." + permission + " set"
		if conn.object == nil {
			remedy = "use a PostgresConnection"
		}
		return fail(v1.ReasonNotAllowed, "%s does not allow %s; use %s, or %s", conn, policy, instead, remedy)
	}
	adopts := adoptions[spec.AdoptionPolicy] != postgres.AdoptNever
	switch {
	case adopts && !a.mayAdopt(spec) && a.ownRowOnly:
		return refuse("adoption, except by a writer without rows or lookups whose key is identity NamespacedName", "", "adoptionPolicy Never")
	case adopts && !a.mayAdopt(spec):
		return refuse("adoption", "adoption", "adoptionPolicy Never")
	case spec.DeletionPolicy == v1.DeletionCascade && !a.cascade:
		return refuse("deletionPolicy Cascade", "cascade", "Delete")
	case spec.SequencePolicy == v1.SequenceAdvance && !a.advance:
		return refuse("sequencePolicy Advance", "advance", "Warn")
	}
	return nil
}
