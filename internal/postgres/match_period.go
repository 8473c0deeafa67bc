package postgres

import (
	"database/sql"
	"fmt"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

// matchInPeriod is match for the parents of a PERIOD key, which may have a row for each of their versions. Those that overlap
// a probe's period count as one if they agree in m's only read. Whether they cover it all is for the foreign key to say.
func (m matcher) matchInPeriod(s Reader, probes []*row, period *column) ([]*storedRow, error) {
	b, overlap := batch(m.records(probes)), ""
	if slices.Contains(m.key, period) {
		overlap = " AND " + period.stored() + " OPERATOR(pg_catalog.&&) " + period.declared()
		m.key = lists.Filter(m.key, func(c *column) bool { return c != period })
	}
	query := fmt.Sprintf("SELECT d.n, min(%[1]s), count(DISTINCT %[1]s) FROM d JOIN %[2]s%[3]s GROUP BY d.n ORDER BY d.n",
		m.reads[0], m.joined(b), overlap)
	found := make([]*storedRow, len(probes))
	err := s.TryRead(func() error {
		return s.Each(b.statement(query), func(result *sql.Rows) error {
			var n, parents int
			var value sql.NullString
			if err := result.Scan(&n, &value, &parents); err != nil {
				return err
			}
			if parents > 1 {
				return ambiguousMatchError{probes[n]}
			}
			found[n] = &storedRow{values: []sql.NullString{value}}
			return nil
		})
	})
	if aboutData(err) {
		return nil, blameValue(s, b, err)
	}
	return found, err
}
