package postgres

import (
	"iter"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

// This file is the one place that says what happens to a held row that is no longer declared.

// Deletion says what happens to a held row that is no longer declared.
type Deletion uint8

// The deletion policies.
const (
	Delete Deletion = iota
	Cascade
	Retain
)

// deletes says whether a claim's row goes with it.
func (t *Terms) deletes(c *claim) bool {
	switch t.Deletion {
	case Delete, Cascade:
		switch t.Adoption.originOf(c.Origin) {
		case inserted, taken:
			return true
		case managed:
		}
	case Retain:
	}
	return false
}

// cascades says whether foreign keys may carry a delete or an update on to other rows.
func (d Deletion) cascades() bool {
	switch d {
	case Cascade:
		return true
	case Delete, Retain:
	}
	return false
}

// removal is the fate of one group of claims that no declared row stands for.
type removal struct {
	group heldGroup
	// forbidden says that the connection no longer allows the table, so the claims are abandoned. Otherwise they all end.
	forbidden bool
	deleted   *locatedRows
	// missing counts the rows that were to be deleted, and are not there.
	missing int
}

func planRemovals(l *ledger, claims *holdings, tables catalog, policy *Terms, leftovers []heldGroup) (all []*removal, err error) {
	for _, group := range leftovers {
		r := &removal{group: group, forbidden: policy.Tables.check(group.table()) != nil, deleted: &locatedRows{}}
		if !r.forbidden {
			if r.deleted, r.missing, err = l.findDeletable(claims, tables, group, policy.deletes); err != nil {
				return nil, err
			}
		}
		all = append(all, r)
	}
	return all, nil
}

// actions has the action for each of the claims.
func (r *removal) actions() iter.Seq2[*claim, Action] {
	return func(yield func(*claim, Action) bool) {
		deleted := r.deleted.records
		for n, c := range r.group.claims {
			action := ActionRelease
			switch {
			case r.forbidden:
				action = ActionAbandon
			case len(deleted) > 0 && deleted[0].n == n:
				action, deleted = ActionDelete, deleted[1:]
			}
			if !yield(c, action) {
				return
			}
		}
	}
}

func released(removals []*removal) (all []Released) {
	for _, r := range lists.Filter(removals, func(r *removal) bool { return !r.forbidden }) {
		all = append(all, Released{
			Table: r.group.table().String(), Rows: len(r.group.claims), Deleted: len(r.deleted.records), Missing: r.missing,
		})
	}
	return all
}

// removalWrites locks the tables in which rows are to be deleted.
func removalWrites(tx *session, removals []*removal, policy Deletion) (all []*write, err error) {
	for _, r := range lists.Filter(removals, func(r *removal) bool { return len(r.deleted.records) > 0 }) {
		w, err := deletes(tx, r.deleted, policy.cascades(), r.group.key)
		if err != nil {
			return nil, err
		}
		all = append(all, w)
	}
	return all, nil
}

// recordRemovals ends or abandons the claims, once the rows are dealt with.
func recordRemovals(l *ledgerWriter, claims *holdings, removals []*removal) error {
	var ended []claimID
	for _, r := range removals {
		if !r.forbidden {
			ended = append(ended, lists.Map(r.group.claims, (*claim).id)...)
		} else if err := l.abandon(r.group); err != nil {
			return err
		}
	}
	return l.endClaims(claims, ended)
}
