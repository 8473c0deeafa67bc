package lookup

import (
	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// CheckCopiesKey refuses a lookup that would copy more of the parent than its primary key, or than a foreign key asks for.
// It is for a writer that may not read other rows; remedy says how to get that right.
func (l *Lookup) CheckCopiesKey(db session.Reader, remedy string) error {
	if l.constrained {
		return nil
	}
	var primary bool
	err := db.Scan(session.Cached(`SELECT EXISTS (SELECT FROM pg_catalog.pg_constraint
		WHERE conrelid = $1::oid AND contype = 'p' AND $2::int2 = ANY (conkey))`, l.parent().OID, l.referenced.Number), &primary)
	if err != nil || primary {
		return err
	}
	return fault.New(v1.ReasonNotAllowed, "the connection lets a lookup reference only a primary key, "+
		"and column %s of %s is not part of one; reference the primary key, or %s", l.referenced, l.parent(), remedy)
}
