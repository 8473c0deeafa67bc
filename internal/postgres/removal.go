package postgres

import (
	"iter"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/write"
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
func (t *Policy) deletes(c *ledger.Claim) bool {
	switch t.Deletion {
	case Delete, Cascade:
		switch t.Adoption.originOf(c.Origin) {
		case ledger.Inserted, ledger.Taken:
			return true
		case ledger.Managed:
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
	group ledger.Group
	// forbidden says that the connection no longer allows the table, so the claims are abandoned. Otherwise they all end.
	forbidden bool
	deleted   *recordset.Located
	// missing counts the rows that were to be deleted, and are not there.
	missing int
}

func planRemovals(
	l *ledger.Ledger, claims *ledger.OwnerClaims, tables catalog.Cache, policy *Policy, leftovers []ledger.Group,
) (all []*removal, err error) {
	for _, group := range leftovers {
		r := &removal{group: group, forbidden: policy.Tables.Check(group.Table()) != nil, deleted: &recordset.Located{}}
		if !r.forbidden {
			if r.deleted, r.missing, err = l.FindDeletable(claims, tables, group, policy.deletes); err != nil {
				return nil, err
			}
		}
		all = append(all, r)
	}
	return all, nil
}

// actions has the action for each of the claims.
func (r *removal) actions() iter.Seq2[*ledger.Claim, Action] {
	return func(yield func(*ledger.Claim, Action) bool) {
		deleted := r.deleted.Records
		for n, c := range r.group.Claims {
			action := ActionRelease
			switch {
			case r.forbidden:
				action = ActionAbandon
			case len(deleted) > 0 && deleted[0].N == n:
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
			Table: r.group.Table().String(), Rows: len(r.group.Claims), Deleted: len(r.deleted.Records), Missing: r.missing,
		})
	}
	return all
}

// removalWrites locks the tables in which rows are to be deleted.
func removalWrites(tx *session.Tx, removals []*removal, policy Deletion) (all []*write.Write, err error) {
	for _, r := range lists.Filter(removals, func(r *removal) bool { return len(r.deleted.Records) > 0 }) {
		w, err := write.Deletes(tx, r.deleted, policy.cascades(), r.group.Key)
		if err != nil {
			return nil, err
		}
		all = append(all, w)
	}
	return all, nil
}

// recordRemovals ends or abandons the claims, once the rows are dealt with.
func recordRemovals(w *ledger.Writer, claims *ledger.OwnerClaims, removals []*removal) error {
	var ended []ledger.ClaimID
	for _, r := range removals {
		if !r.forbidden {
			ended = append(ended, lists.Map(r.group.Claims, (*ledger.Claim).ID)...)
		} else if err := w.Abandon(r.group); err != nil {
			return err
		}
	}
	return w.EndClaims(claims, ended)
}
