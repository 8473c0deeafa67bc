package recordset

import (
	"github.com/jackc/pgerrcode"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// blameValue names the cell that made a query over the batch fail. If all parse, cause stands.
func blameValue(db session.Reader, b Batch, cause error) error {
	parse := func(part []Record) error {
		return db.Scan(Batch(part).Statement("SELECT count(*) FROM d"), new(int))
	}
	culprit := FirstFailing(db, b, parse, session.AboutData, session.AboutData)
	if culprit == nil {
		return cause
	}
	for _, c := range culprit.Cells {
		if err := db.Savepoint(func() error { return parse([]Record{{Cells: []declared.Cell{c}}}) }); session.AboutData(err) {
			return declared.InvalidValue(culprit.Row, c, session.SQLState(err))
		}
	}
	return cause
}

// blameStoredJSON explains a comparison that failed although all declared values parse, if the batch merges into a json column.
// That type stores texts which the server cannot take apart.
func blameStoredJSON(b Batch, cause error) error {
	merged := lists.Filter(b[0].Cells, func(c declared.Cell) bool { return c.Merges() && c.Column.Base().Builtin == "json" })
	if len(merged) == 0 || !pgerrcode.IsDataException(session.SQLState(cause)) {
		return cause
	}
	return fault.New(v1.ReasonInvalidValue,
		`column %s has a value that PostgreSQL cannot merge, as one with \u0000 or a number past the range of numeric; `+
			"correct the stored value, or take the column out of spec.mergeJSON",
		catalog.ColumnList(lists.Map(merged, func(c declared.Cell) *catalog.Column { return c.Column })))
}

// FirstFailing keeps a half that succeeds, so that a clash between two records shows at the second; the caller fails
// the transaction either way. A half that fails in another way than the wanted one is passed over.
// An error that is no refusal of a record ends the search. All the tries together have no more records than the list.
func FirstFailing(db session.Reader, all []Record, try func([]Record) error, refused, wanted func(error) bool) *Record {
	if len(all) == 1 {
		return &all[0]
	}
	for len(all) > 0 {
		half := all[:max(len(all)/2, 1)]
		err := db.Savepoint(func() error { return try(half) })
		switch {
		case err != nil && !refused(err):
			return nil
		case err == nil || !wanted(err):
			all = all[len(half):]
		case len(half) > 1:
			all = half
		default:
			return &half[0]
		}
	}
	return nil
}
