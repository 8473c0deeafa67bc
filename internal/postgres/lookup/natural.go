package lookup

import (
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// NaturalKeys is the lookups in reverse: for each column that takes a value, SQL for the text that would be declared for it in
// the stored row t. The SQL reads the batches.
//
// Parents have the names that earlier plans give them, since those are written first. Their deletes wait for the children.
func NaturalKeys(
	db session.Reader, lookups []*Lookup, earlier []Planned,
) (keys map[*catalog.Column]string, batches []recordset.Named, err error) {
	updates := newForecast(lists.Map(earlier, func(p Planned) Planned {
		p.Deleted, p.Written = nil, lists.Filter(p.Written, func(r PlannedRow) bool { return !r.inserted() })
		return p
	}))
	keys = map[*catalog.Column]string{}
	for _, l := range lists.Filter(lookups, func(l *Lookup) bool { return len(l.by) > 0 }) {
		q := &query{Lookup: l, db: db}
		if q.overlays, err = updates.overlays(q); err != nil {
			return nil, nil, err
		}
		keys[l.column], batches = q.naturalKey(), append(batches, q.batches()...)
	}
	return keys, batches, nil
}
