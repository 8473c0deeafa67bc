package recordset

import (
	"database/sql"
	"fmt"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// MatchInPeriod is match for the parents of a PERIOD key, which may have a row for each of their versions. Those that overlap
// a probe's period count as one if they agree in m's only read. Whether they cover it all is for the foreign key to say.
func (m Matcher) MatchInPeriod(db session.Reader, probes []*declared.Row, period *catalog.Column) ([]*Stored, error) {
	b, overlap := Batch(m.records(probes)), ""
	if slices.Contains(m.Key, period) {
		overlap = " AND " + period.Stored() + " OPERATOR(pg_catalog.&&) " + period.Declared()
		m.Key = lists.Filter(m.Key, func(c *catalog.Column) bool { return c != period })
	}
	query := fmt.Sprintf("SELECT d.n, min(%[1]s), count(DISTINCT %[1]s) FROM d JOIN %[2]s%[3]s GROUP BY d.n ORDER BY d.n",
		m.Reads[0], m.joined(b), overlap)
	found := make([]*Stored, len(probes))
	err := db.TryRead(func() error {
		return db.Each(b.Statement(query), func(result *sql.Rows) error {
			var n, parents int
			var value sql.NullString
			if err := result.Scan(&n, &value, &parents); err != nil {
				return err
			}
			if parents > 1 {
				return AmbiguousMatchError{probes[n]}
			}
			found[n] = &Stored{Values: []sql.NullString{value}}
			return nil
		})
	})
	if session.AboutData(err) {
		return nil, blameValue(db, b, err)
	}
	return found, err
}
