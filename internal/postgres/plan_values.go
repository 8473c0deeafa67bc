package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/prune"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// MaxValueLength is where a stored value in a plan is cut off, in characters.
const MaxValueLength = 4096

// CutMark follows a value that is cut off.
const CutMark = "... (cut)"

func cutOff(value sql.NullString) sql.NullString {
	if utf8.RuneCountInString(value.String) > MaxValueLength {
		value.String = string([]rune(value.String)[:MaxValueLength]) + CutMark
	}
	return value
}

// ValueChange is one column of a planned insert or update.
type ValueChange struct {
	// Old and New are as the server prints them. Each is invalid for NULL, and where there is nothing to show.
	Old, New sql.NullString
	// Parent is the declared value of a lookup. New is then what that parent has.
	Parent string
	// Secret says that the declared value came from a Secret, so that neither is shown.
	Secret bool
	// OldSecret is for a caller that hides Old, since it knows that the column came from a Secret before.
	OldSecret bool
	// Unknown says that New is only decided in the write: it is generated, or its parent has yet to be inserted.
	Unknown bool
	// Unchecked says that the column is one of the request's of that name.
	Unchecked bool
}

// ErrUnchecked says that there is no plan, since an Unchecked column decides which rows are meant.
var ErrUnchecked = errors.New("the rows cannot be found without the values from the Secret")

// MakePlan shows what Sync would do, in a read-only transaction. With values, it also reads what updates would replace.
func MakePlan(ctx context.Context, db session.Database, request Request, withValues bool) (plan *Plan, err error) {
	request.Observe = true
	err = request.run(ctx, db, func(tx *session.Tx) (err error) {
		s := &snapshot{request: &request, db: tx}
		if err := s.read(); err != nil {
			return err
		}
		if err := s.leaveUnchecked(); err != nil {
			return err
		}
		if plan, err = makePlan(ctx, s, s.Rows, nil); err != nil {
			return err
		}
		if plan.notices = s.Notices; request.Document != nil {
			plan.notices = slices.Concat(s.Notices, request.Document.Notices)
		}
		if plan.withValues = withValues; !withValues {
			return nil
		}
		return readValues(s, lists.Filter(plan.steps, (*step).writes))
	})
	if err != nil {
		return nil, err
	}
	return plan, nil
}

// Pending is Changes without the rows that need nothing, and without the claims that end because their rows are known to be gone.
func (p *Plan) Pending() []Change {
	shown := *p
	shown.removals = lists.Map(p.removals, func(r *removal) *removal {
		present := *r
		if len(slices.Collect(r.unpruned())) == r.missing {
			present.group.Claims = nil
		}
		return &present
	})
	counts, released := p.Counts(), map[string]int{}
	changes := make([]Change, 0, counts.Total())
	for change := range shown.changes(func(a Action) bool { return a != ActionNone }) {
		if change.Action == ActionRelease && change.OtherTable == "" {
			released[change.Key] = len(changes)
		}
		// A row that has to be inserted again is gone too, which a policy that never deletes does not look into.
		if i, found := released[change.Key]; found && change.Action == ActionInsert {
			changes[i].Action = ActionNone
		}
		changes = append(changes, change)
	}
	return slices.DeleteFunc(changes, func(change Change) bool { return change.Action == ActionNone })
}

// Table is the declared one. It is empty for a cleanup.
func (p *Plan) Table() string {
	if p.table == nil {
		return ""
	}
	return p.table.String()
}

// Cascades names the tables to which foreign keys may carry the plan's deletes.
func (p *Plan) Cascades(ctx context.Context, db session.Database) (names []string, err error) {
	sets := lists.Filter(p.pruned(), func(set *prune.Set) bool { return set.Cascade })
	if len(sets) == 0 {
		return nil, nil
	}
	err = db.Run(ctx, "", session.Options{ReadOnly: true}, func(tx *session.Tx) error {
		for _, set := range sets {
			roots, err := prune.Reach(tx, set.Table)
			if err != nil {
				return err
			}
			for _, root := range roots {
				names = append(names, "")
				if err := tx.Scan(session.Raw("SELECT $1::oid::regclass::text", root), &names[len(names)-1]); err != nil {
					return err
				}
			}
		}
		return nil
	})
	slices.Sort(names)
	return slices.Compact(names), err
}

// KeyColumns are those of the declared rows' keys.
func (p *Plan) KeyColumns() []string { return catalog.ColumnNames(p.key) }

// leaveUnchecked has the NULLs that stand for absent values treated like a time of insertion: given, but never compared.
func (s *snapshot) leaveUnchecked() error {
	for _, column := range lists.Map(s.request.Unchecked, s.Table.Column) {
		lookedUp := slices.ContainsFunc(s.Lookups, func(l declared.LookupColumn) bool { return l.Column == column })
		if lookedUp || slices.Contains(s.Key, column) || slices.Contains(s.Within, column) {
			return session.CallerError{Err: ErrUnchecked}
		}
		for _, r := range s.Rows {
			if c := declared.FindCell(r.Declared, column); c != nil && c.Secret && c.Null {
				c.Null, c.Generator = false, declared.InsertTime
			}
		}
	}
	return nil
}

// writtenColumns are those that an insert names, or that an update changes.
func (st *step) writtenColumns() []*catalog.Column {
	if st.action == ActionInsert {
		return lists.Map(st.row.Declared, func(c declared.Cell) *catalog.Column { return c.Column })
	}
	return st.changed
}

// readValues reads no column that stays as it is, and none whose new value is a Secret's.
func readValues(s *snapshot, writes []*step) error {
	merged := map[*catalog.Column]recordset.Batch{}
	stored, unprinted := map[*catalog.Column]recordset.Batch{}, map[*catalog.Column]recordset.Batch{}
	for n, st := range writes {
		columns := st.writtenColumns()
		st.old, st.printed = make([]sql.NullString, len(st.changed)), make([]sql.NullString, len(columns))
		for i, c := range columns {
			if declared.FindCell(st.row.Declared, c).Secret {
				continue
			}
			cell := declared.FindCell(st.row.Cells, c)
			if st.action == ActionUpdate && cell != nil && cell.Merges() {
				merged[c] = append(merged[c], recordset.Record{N: n, Cells: []declared.Cell{*cell}, Address: s.index.Address(st.stored)})
				continue
			}
			if st.action == ActionUpdate {
				stored[c] = append(stored[c], recordset.Record{N: n, Address: s.index.Address(st.stored)})
			}
			switch {
			case cell == nil, cell.Null, cell.Generator != declared.NotGenerated:
			case c.Layers[0].Builtin == "text":
				st.printed[i] = sql.NullString{String: cell.Text, Valid: true}
			default:
				unprinted[c] = append(unprinted[c], recordset.Record{N: n, Row: st.row, Cells: []declared.Cell{cell.ForInsert()}})
			}
		}
	}
	for _, c := range s.Table.Columns {
		if err := readMerges(s, c, merged[c], writes); err != nil {
			return err
		}
		if err := readOld(s, c, stored[c], writes); err != nil {
			return err
		}
		if err := printNew(s.db, c, unprinted[c], writes); err != nil {
			return err
		}
	}
	return nil
}

func readOld(s *snapshot, c *catalog.Column, addresses recordset.Batch, steps []*step) error {
	if len(addresses) == 0 {
		return nil
	}
	changed := recordset.Located{Table: s.Table, By: s.index.By, Records: addresses}
	read := fmt.Sprintf("left(%s, %d)", sqltext.AsText(c.Stored()), MaxValueLength+1)
	return changed.Read(s.db, []string{read}, func(n int, stored *recordset.Stored) {
		steps[n].old[slices.Index(steps[n].changed, c)] = cutOff(stored.Values[0])
	})
}

// printNew has the server print declared values as it would store them, so that 12 is shown as 12.00 beside 9.90.
func printNew(db session.Reader, c *catalog.Column, values recordset.Batch, steps []*step) error {
	if len(values) == 0 {
		return nil
	}
	read := func(part []recordset.Record) error {
		var n int64
		var text sql.NullString
		return db.Each(recordset.Batch(part).Statement("SELECT d.n, "+sqltext.AsText(c.Declared())+" FROM d"), func(result session.Row) error {
			if err := result.Scan(&n, &text); err != nil {
				return err
			}
			steps[n].printed[steps[n].placeOf(c)] = text
			return nil
		})
	}
	// The values of a row whose key waits for its parent have not been parsed before.
	err := db.TryRead(func() error { return read(values) })
	if session.AboutData(err) {
		if culprit := recordset.FirstFailing(db, values, read, session.AboutData, session.AboutData); culprit != nil {
			return declared.InvalidValue(culprit.Row, culprit.Cells[0], session.SQLState(err))
		}
	}
	return err
}

// placeOf is a column's index in writtenColumns.
func (st *step) placeOf(c *catalog.Column) int {
	if st.action == ActionInsert {
		return slices.IndexFunc(st.row.Declared, func(cell declared.Cell) bool { return cell.Column == c })
	}
	return slices.Index(st.changed, c)
}

func (st *step) values(columns []*catalog.Column) []ValueChange {
	values := make([]ValueChange, len(columns))
	for i, c := range columns {
		value, given, resolved := &values[i], declared.FindCell(st.row.Declared, c), declared.FindCell(st.row.Cells, c)
		value.Secret, value.Unchecked = given.Secret, given.Secret && given.Generator == declared.InsertTime
		value.Unknown, value.New = resolved == nil || resolved.Generator != declared.NotGenerated, st.printed[i]
		if st.action == ActionUpdate {
			value.Old = st.old[i]
		}
		if !given.Secret && !given.Merges() && (resolved == nil || resolved.Text != given.Text) {
			value.Parent = given.Text
		}
	}
	return values
}
