package postgres

import (
	"database/sql"
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/lookup"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// findRenamed gives the steps whose keys are new the held rows that have their old keys.
func (p *planner) findRenamed(steps []*step) error {
	if len(p.FormerKeys) == 0 {
		return nil
	}
	byIndex := map[int]*step{}
	for _, st := range steps {
		byIndex[st.row.Index()] = st
	}
	formers, old, err := p.resolveOldKeys(lists.Filter(p.FormerKeys, func(f declared.FormerKey) bool {
		return f.To == nil || byIndex[f.To.Index()] != nil
	}))
	if err != nil {
		return err
	}
	found, err := p.match(old, false)
	if err != nil {
		return fault.Within("spec.renames", err)
	}
	for i, former := range formers {
		switch {
		case found[i] == nil:
		case former.To != nil:
			err = p.rename(byIndex[former.To.Index()], former, old[i].row, found[i])
		case p.index.ClaimOn(found[i], p.matchable) != nil:
			err = fault.New(v1.ReasonInvalidKey, "%s: no declared row has its new key, and the writer holds the row with key %s; "+
				"declare the new key as the entry spells it, or remove the entry", former.Entry, former.From.ShowKey(p.Key))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// resolveOldKeys leaves out the entries whose parents are gone, since no row can have such a key.
func (p *planner) resolveOldKeys(all []declared.FormerKey) (formers []declared.FormerKey, old []*step, err error) {
	keys := lists.Map(all, func(f declared.FormerKey) *declared.Row { return f.From })
	resolved, _, err := lookup.Resolve(p.db, p.parents, keys, p.earlier()...)
	switch {
	case fault.HasReason(err, v1.ReasonLookupFailed) && len(all) == 1:
		return nil, nil, nil
	case fault.HasReason(err, v1.ReasonLookupFailed):
		if formers, old, err = p.resolveOldKeys(all[:len(all)/2]); err != nil {
			return nil, nil, err
		}
		moreFormers, moreOld, err := p.resolveOldKeys(all[len(all)/2:])
		return append(formers, moreFormers...), append(old, moreOld...), err
	case err != nil:
		return nil, nil, fault.Within("spec.renames", err)
	}
	for i, row := range resolved {
		if row.Has(p.Key) {
			formers, old = append(formers, all[i]), append(old, &step{row: row})
		}
	}
	return formers, old, nil
}

// rename makes the step an update of the stored row that has the old key.
func (p *planner) rename(st *step, former declared.FormerKey, old *declared.Row, stored *recordset.Stored) error {
	at, claim := p.index.Address(stored), p.index.ClaimOn(stored, p.matchable)
	// Under citext, a key that changes only in case finds the same row.
	sameRow := st.stored != nil && p.index.Address(st.stored) == at
	switch {
	case sameRow && (claim == nil || !spelledAs(at, old, p.Key)):
		return nil
	case sameRow:
	case claim != nil && p.rowOf(claim.ID()) != nil:
		return former.StillDeclared(p.rowOf(claim.ID()))
	case st.stored != nil, st.renamed != nil:
		return fault.New(v1.ReasonInvalidKey, "%s: %s has both the row with key %s and one for %s; delete one of them, or remove the entry",
			former.Entry, p.Table, former.From.ShowKey(p.Key), st.row)
	case claim == nil:
		return fault.New(v1.ReasonInvalidKey, "%s: the row of %s with key %s is not this writer's; "+
			"declare and adopt it under its old key first, or remove the entry", former.Entry, p.Table, former.From.ShowKey(p.Key))
	}
	st.claim, st.renamed, p.matched[claim.ID()] = claim, old, st.row
	return nil
}

func spelledAs(at recordset.Address, r *declared.Row, key []*catalog.Column) bool {
	return slices.Equal(sqltext.SplitArray(at.MatchKey), lists.Map(key, func(k *catalog.Column) sql.NullString {
		return sql.NullString{String: declared.FindCell(r.Cells, k).Text, Valid: true}
	}))
}

// compareRenamed compares the renamed rows with what is stored under their old keys.
func (p *planner) compareRenamed(steps []*step) error {
	steps = lists.Filter(steps, func(st *step) bool { return st.renamed != nil })
	underOldKey := lists.Map(steps, func(st *step) *step {
		row := *st.row
		row.Cells = lists.Filter(row.Cells, func(c declared.Cell) bool { return !slices.Contains(p.Key, c.Column) })
		for _, k := range p.Key {
			row.Cells = append(row.Cells, *declared.FindCell(st.renamed.Cells, k))
		}
		return &step{row: &row}
	})
	found, err := p.match(underOldKey, true)
	if err != nil {
		return err
	}
	for i, st := range steps {
		if found[i] == nil || p.index.ClaimOn(found[i], p.matchable) != st.claim {
			return session.ErrRaced
		}
		st.stored = found[i]
		for _, k := range p.Key {
			was, is := declared.FindCell(st.renamed.Cells, k), declared.FindCell(st.row.Cells, k)
			if is != nil && (was.Text != is.Text || was.Null != is.Null) {
				st.stored.Differs = append(st.stored.Differs, recordset.Difference{Cell: is})
			}
		}
		slices.SortFunc(st.stored.Differs, func(a, b recordset.Difference) int { return catalog.ByNumber(a.Cell.Column, b.Cell.Column) })
	}
	return nil
}
