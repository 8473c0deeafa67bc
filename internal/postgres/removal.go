package postgres

import (
	"iter"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/prune"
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
	Retire
)

// prunes says whether a claim's row is deleted or retired.
func (t *Policy) prunes(c *ledger.Claim) bool {
	switch t.Deletion {
	case Delete, Cascade:
		switch t.Adoption.originOf(c.Origin) {
		case ledger.Inserted, ledger.Taken:
			return true
		case ledger.Managed:
		}
	case Retire:
		return c.Origin == ledger.Inserted || !t.AdoptionDenied
	case Retain:
	}
	return false
}

// cascades says whether foreign keys may carry a delete or an update on to other rows.
func (d Deletion) cascades() bool {
	switch d {
	case Cascade:
		return true
	case Delete, Retain, Retire:
	}
	return false
}

// removal is the fate of one group of claims that no declared row stands for.
type removal struct {
	group ledger.Group
	// forbidden says that the connection no longer allows the table, so the claims are abandoned.
	forbidden bool
	// pruned are the rows to delete or retire. A record's number is its claim's place in the group.
	pruned *prune.Set
	// kept has the numbers of the claims that stay, since their rows are to be kept retired. The others end.
	kept map[int]bool
	// missing counts the rows that were to be pruned, and are not there.
	missing int
}

// remover plans removals. It needs only the ledger and the policy, so that a cleanup works without the writer's sources.
type remover struct {
	db     session.Reader
	ledger *ledger.Ledger
	claims *ledger.OwnerClaims
	tables catalog.Cache
	policy *Policy
	// declared is nil in a cleanup. Only its retired rows stay held.
	declared *catalog.Table
}

func (rm remover) plan(keep func(ledger.ClaimID) bool) (all []*removal, err error) {
	for _, group := range rm.claims.Leftovers(keep) {
		r := &removal{group: group, forbidden: rm.policy.Tables.Check(group.Table()) != nil, pruned: &prune.Set{}}
		if !r.forbidden {
			if err := rm.findPruned(r); err != nil {
				return nil, err
			}
		}
		all = append(all, r)
	}
	return all, nil
}

func (rm remover) findPruned(r *removal) error {
	found, missing, err := rm.ledger.FindDeletable(rm.claims, rm.tables, r.group, rm.policy.prunes)
	if err != nil {
		return err
	}
	r.missing = missing
	r.pruned = &prune.Set{Located: *found, Key: found.By.Key, SecretKey: r.group.SecretKey(), Cascade: rm.policy.Deletion.cascades()}
	if rm.policy.Deletion != Retire || len(found.Records) == 0 {
		return nil
	}
	if rm.declared != nil && rm.declared.Root == found.Table.Root {
		r.kept = map[int]bool{}
		for _, record := range found.Records {
			r.kept[record.N] = true
		}
	}
	return rm.retire(r.pruned)
}

func (rm remover) retire(set *prune.Set) error {
	values, err := bindRetirement(rm.db, rm.policy.Retire, set.Table)
	if err != nil {
		return err
	}
	if err := values.CheckColumns(set.Table, rm.policy.Retire, slices.Concat(set.By.Identity, set.Key)); err != nil {
		return err
	}
	return set.Retire(rm.db, values)
}

func bindRetirement(db session.Reader, r declared.Retirement, t *catalog.Table) (*declared.RetiredValues, error) {
	values, err := r.Bind(t)
	if err != nil {
		return nil, err
	}
	return values, fault.Within("spec.retire", recordset.CheckValues(db, values.Fixed))
}

// pending says that the removal changes the table or the ledger.
func (r *removal) pending() bool {
	return len(r.pruned.Records) > 0 || len(r.kept) < len(r.group.Claims)
}

// unpruned has the claims that end or are abandoned, and whose rows stay as they are.
func (r *removal) unpruned() iter.Seq[*ledger.Claim] {
	return func(yield func(*ledger.Claim) bool) {
		pruned := r.pruned.Records
		for n, c := range r.group.Claims {
			if len(pruned) > 0 && pruned[0].N == n {
				pruned = pruned[1:]
			} else if !r.kept[n] && !yield(c) {
				return
			}
		}
	}
}

func released(removals []*removal) (all []Released) {
	for _, r := range lists.Filter(removals, func(r *removal) bool { return !r.forbidden && len(r.kept) < len(r.group.Claims) }) {
		ended := Released{Table: r.group.Table().String(), Rows: len(r.group.Claims) - len(r.kept), Missing: r.missing}
		if !r.pruned.Retiring() {
			ended.Deleted = len(r.pruned.Records)
		}
		all = append(all, ended)
	}
	return all
}

// pruneWrites locks the sets' tables.
func pruneWrites(tx *session.Tx, sets []*prune.Set) (all []*write.Write, err error) {
	for _, set := range sets {
		writes, err := set.Writes(tx)
		if err != nil {
			return nil, err
		}
		all = slices.Concat(all, writes)
	}
	return all, nil
}

func checkRetired(db session.Reader, sets []*prune.Set) error {
	for _, set := range sets {
		if err := set.CheckRetired(db); err != nil {
			return err
		}
	}
	return nil
}

// recordRemovals ends or abandons the claims, once the rows are dealt with.
func recordRemovals(w *ledger.Writer, claims *ledger.OwnerClaims, removals []*removal) {
	var ended []ledger.ClaimID
	for _, r := range removals {
		if r.forbidden {
			w.Abandon(r.group)
			continue
		}
		for n, c := range r.group.Claims {
			if !r.kept[n] {
				ended = append(ended, c.ID())
			}
		}
	}
	w.EndClaims(claims, ended)
}
