package ledger

import (
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// ownersQuery has the owner that most recently became a holder first.
const ownersQuery = `SELECT cluster, namespace, name, uid FROM ` + holdersTable + ` WHERE uid <> ''
GROUP BY cluster, namespace, name, uid ORDER BY max(id) DESC`

// Owners lists those that hold rows and have not abandoned them, the newest first. A program that has only a writer's
// manifest finds its cluster and UID among them.
func (l *Ledger) Owners() (owners []Owner, err error) {
	if !l.Exists() {
		return nil, nil
	}
	err = l.db.Each(session.Raw(ownersQuery), func(result session.Row) error {
		var o Owner
		err := result.Scan(&o.Cluster, &o.Namespace, &o.Name, &o.UID)
		owners = append(owners, o)
		return err
	})
	return owners, l.explain(err)
}
