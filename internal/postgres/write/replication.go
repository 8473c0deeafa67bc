package write

import (
	"errors"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// lacksReplicaIdentity says that the server refuses any update or delete of a published table, whichever row it is for.
func lacksReplicaIdentity(err error) bool {
	server, ok := errors.AsType[*pgconn.PgError](err)
	return ok && server.Routine == "CheckCmdReplicaIdentity"
}

func replicaIdentityFailure(t *catalog.Table, cause error) error {
	const subject = "table %s, or one that a foreign key or a trigger carries the write to, is in a publication"
	if session.SQLState(cause) != pgerrcode.ObjectNotInPrerequisiteState {
		return fault.New(v1.ReasonUnsupportedTable, subject+
			" whose row filter or column list does not fit its replica identity, so its rows cannot be updated or deleted; correct one of them", t)
	}
	return fault.New(v1.ReasonUnsupportedTable, subject+
		" and has no replica identity, so its rows cannot be updated or deleted. Give that table, or each of its partitions, "+
		"a primary key or a replica identity. For this table, run: ALTER TABLE %s REPLICA IDENTITY FULL", t, sqltext.Quote(t.Schema, t.Name))
}
