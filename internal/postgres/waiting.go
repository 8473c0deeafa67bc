package postgres

import (
	"cmp"
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/prune"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/write"
)

// Related tables have a writer each, and those sync in any order. A child waits for its new parent to be inserted, and a
// parent for its old children to move. If the parent's inserts waited with its deletes, neither could ever go first.

// checkPruneMayWait fails with blocked unless only other owners' tables are known to keep rows from being deleted.
func (s *syncer) checkPruneMayWait(sets []*prune.Set, blocked *fault.Error) error {
	managed := func(root uint32) (bool, error) {
		others, err := s.ledger.OthersIn(s.claims, root)
		return slices.ContainsFunc(others, func(o ledger.Owner) bool { return o.UID != "" }), err
	}
	if isManaged, err := managed(blocked.BlockedBy); err != nil || !isManaged {
		return cmp.Or[error](err, blocked)
	}
	// The server names only the first table that is in the way.
	for _, set := range sets {
		keys, err := set.Table.ReadKeys(s.db)
		if err != nil {
			return err
		}
		refusing := func(k *catalog.ForeignKey) bool { return !k.SelfReferring() && (!set.Cascade || !k.ActsOnDelete) }
		for _, k := range lists.Filter(keys.Children, refusing) {
			isManaged, err := managed(k.Child.Root)
			if err == nil && !isManaged {
				err = write.CheckUnreferenced(s.tx, &set.Located, k)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// pruneWaits is the failure of a sync that went ahead without its prune. rest is how that went.
func pruneWaits(blocked *fault.Error, rest error) error {
	failure := fault.As(rest)
	switch {
	case rest == nil:
		return fault.New(blocked.Reason, "%s. Another writer has rows in that table, so all other changes are written, "+
			"and the prune follows once the rows there have moved or gone", blocked.Message)
	case failure != nil && failure.Reason == v1.ReasonConstraintViolation:
		return fault.New(blocked.Reason, "%s. The other changes cannot be written before it either: %s. "+
			"If a new row replaces the old one, use spec.renames", blocked.Message, failure.Message)
	}
	return rest
}

// awaited are the tables in which another owner's commit may end the failure. declared may be nil.
func awaited(err error, declared *catalog.Table, tables catalog.Cache) (roots []uint32) {
	failure := fault.As(err)
	if failure == nil {
		return nil
	}
	for _, t := range tables {
		keys := cmp.Or(t.Keys, &catalog.ForeignKeys{})
		parents := lists.Map(keys.Parents, func(k *catalog.ForeignKey) uint32 { return k.ParentRoot })
		switch failure.Reason { //nolint:exhaustive // No commit mends the others.
		case v1.ReasonRowReferenced:
			roots = append(roots, lists.Map(keys.Children, func(k *catalog.ForeignKey) uint32 { return k.Child.Root })...)
		case v1.ReasonLookupFailed:
			roots = append(roots, parents...)
			if t != declared {
				roots = append(roots, t.Root)
			}
		case v1.ReasonConstraintViolation:
			roots = append(append(roots, t.Root), parents...)
		case v1.ReasonRowConflict, v1.ReasonRowMissing:
			roots = append(roots, t.Root)
		}
	}
	if failure.BlockedBy != 0 {
		roots = append(roots, failure.BlockedBy)
	}
	slices.Sort(roots)
	return slices.Compact(roots)
}
