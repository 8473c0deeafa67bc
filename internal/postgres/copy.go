package postgres

import (
	"fmt"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// readClaims opens the ledger as the owner sees it, and reads its claims. table is the declared one, or nil.
func (t *Policy) readClaims(db session.Reader, table *catalog.Table, readOnly bool) (*ledger.Ledger, *ledger.OwnerClaims, error) {
	l := ledger.QueueOpen(db, t.ReserveClaims)
	l.TreatAsCopy(t.CopyOf, t.Owner.Cluster)
	claims, err := l.ReadClaimsOf(t.Owner, table, readOnly)
	return l, claims, err
}

// checkCopyOf is for syncs only. A cleanup takes no claim, so it need not wait for the correction.
func (t *Policy) checkCopyOf() error {
	if !t.CopyOf.NamesOwn(t.Owner) {
		return nil
	}
	return fault.New(v1.ReasonInvalidConnection, "the connection's spec.copyOf names this writer's own namespace and cluster; "+
		"name those of the writers that wrote the original database, or remove it")
}

// conflictRemedy ends a RowConflict. The rival may write to another database, of which this one is a copy, and a
// namesake may come from the very same file. Removing the row from either would then prune it there.
func conflictRemedy(owner, rival ledger.Owner) string {
	const ifCopy = "if this database is a copy of that writer's, "
	var remedy string
	switch {
	case rival.Cluster != owner.Cluster:
		remedy = fmt.Sprintf(ifCopy+"set spec.copyOf of the PostgresConnection to {namespace: %s, cluster: %q}. "+
			"If this cluster replaces that one, start the operator with CLUSTER_ID=%[2]s", rival.Namespace, rival.Cluster)
	case rival.Namespace != owner.Namespace:
		remedy = fmt.Sprintf(ifCopy+"set spec.copyOf of the PostgresConnection to {namespace: %s}", rival.Namespace)
	default:
		remedy = ifCopy + "write to it from another namespace, through a PostgresConnection with spec.copyOf"
	}
	if rival.Name == owner.Name {
		return remedy + ". If both write to this very database, give this writer another one"
	}
	return remedy + ". If both write to this very database, only one of them may declare the row"
}
