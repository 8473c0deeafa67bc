package why

import (
	"fmt"
	"slices"
	"strings"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/history"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

const maxRows = 20

// trace is what the database has on the rows that were asked for.
type trace struct {
	table string
	// asked spells the values that were given.
	asked   string
	rows    []row
	entries []*history.Entry
	// hasHistory is false if no connection has kept one in the database. older says that entries has only the latest.
	hasHistory, older bool
}

type row struct {
	// label shows no value that may have come from a Secret.
	label   string
	holding *ledger.Holding
}

func readTrace(db session.Reader, wanted declared.Declaration, limit int) (*trace, error) {
	t, err := catalog.Find(db, wanted.Table, catalog.AllTables())
	if fault.HasReason(err, v1.ReasonTableNotFound) {
		err = fault.New(v1.ReasonTableNotFound, "there is no table %s; correct the name, or write it as schema.name", wanted.Table)
	}
	if err != nil {
		return nil, err
	}
	b, err := declared.Bind(t, wanted)
	if err != nil {
		return nil, err
	}
	found := &trace{table: t.String(), asked: b.Rows[0].ShowKey(b.Key)}
	search := history.Search{Table: t.Relation, Values: history.Values{}, Limit: limit + 1}
	if search.RowKeys, err = found.readRows(db, b); err != nil {
		return nil, err
	}
	cells := b.Rows[0].Cells
	for _, cell := range cells {
		search.Values[cell.Column.Name] = &cell.Text
	}
	if slices.Equal(b.Key, t.IdentityColumns()) {
		search.RowKeys = append(search.RowKeys, sqltext.TextArray(cells, func(c declared.Cell) string { return c.Text }))
	}
	found.entries, found.hasHistory, err = search.Find(db)
	if found.older = len(found.entries) > limit; found.older {
		found.entries = found.entries[1:]
	}
	return found, err
}

// readRows returns the rows' primary keys.
func (found *trace) readRows(db session.Reader, b *declared.Binding) (rowKeys []string, err error) {
	l, err := ledger.Open(db, nil)
	if err != nil {
		return nil, err
	}
	index, err := l.IndexFor(b.Table)
	if err != nil {
		return nil, err
	}
	var all []*recordset.Stored
	matcher := recordset.Matcher{Table: b.Table, Key: b.Key, Reads: index.Reads(), Among: "true"}
	err = matcher.Each(db, b.Rows, func(_ int, stored *recordset.Stored) error {
		if len(all) == maxRows {
			return session.CallerError{Err: fmt.Errorf("more than %d rows of %s have %s; add a column", maxRows, b.Table, found.asked)}
		}
		all = append(all, stored)
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, stored := range all {
		r := row{label: found.asked}
		if r.holding, err = l.HoldingOf(index, stored); err != nil {
			return nil, err
		}
		if shown := shownColumns(b.Table, r.holding); len(all) > 1 && len(shown) > 0 {
			r.label = index.ShowKey(stored, shown)
		}
		found.rows, rowKeys = append(found.rows, r), append(rowKeys, index.Address(stored).RowKey)
	}
	slices.SortStableFunc(found.rows, func(a, b row) int { return strings.Compare(a.label, b.label) })
	return rowKeys, nil
}

// shownColumns tell one of several rows from the others: its writer's key, or else a primary key that the server makes up.
func shownColumns(t *catalog.Table, holding *ledger.Holding) []*catalog.Column {
	if holding != nil {
		return holding.Key
	}
	if slices.ContainsFunc(t.IdentityColumns(), func(c *catalog.Column) bool { return !c.HasDefault || !c.IsInteger() }) {
		return nil
	}
	return t.IdentityColumns()
}
