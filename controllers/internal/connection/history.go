package connection

import (
	"context"
	"time"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/database"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/history"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// trimInterval is the time to the next check while the history has more expired entries than one check deletes.
const trimInterval = 5 * time.Second

// trimHistory says whether expired entries are left.
func (c *checker) trimHistory(ctx context.Context, db session.Database, conn *database.Connection) (more bool, err error) {
	if conn.History.Period == 0 {
		return false, nil
	}
	more, err = history.Trim(ctx, db, c.clusterID, conn.History)
	if fault.HasReason(err, v1.ReasonTableLocked) {
		// Another connection is deleting the same entries, or a vacuum or a migration has the table. That can wait.
		return false, nil
	}
	return more, err
}
