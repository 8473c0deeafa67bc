package postgres

import (
	"context"
	"crypto/sha256"
	"fmt"
)

// Terms are what a sync and a cleanup have in common: who acts, and within which bounds.
type Terms struct {
	Owner    Owner
	Adoption Adoption
	Deletion Deletion
	Tables   AllowList
	// Retrying says that the owner's previous pass failed.
	Retrying bool
	// FailedWrite comes from the owner's previous Outcome. Without it, a write that failed is repeated in full.
	FailedWrite *FailedWrite
	// BeforeWrite, if set, runs under the owner's lock before a row or claim is written; its error ends the pass.
	// holding says whether the owner has claims already. A pass that starts over calls it again. Creating the empty
	// ledger and recording what became of tables do not wait for it.
	BeforeWrite func(ctx context.Context, holding bool) error
	// ReserveClaims, if set, is told as claims are read how many bytes of memory they take in all; its error ends the pass.
	ReserveClaims func(bytes int64) error
}

func (t *Terms) options(readOnly bool) Options {
	options := Options{ReadOnly: readOnly, UseSavepoints: t.Retrying || t.FailedWrite != nil}
	if !readOnly {
		options.Owner = t.Owner.Cluster + "/" + t.Owner.Namespace + "/" + t.Owner.Name
	}
	return options
}

func (t *Terms) confirm(ctx context.Context, holding bool) error {
	if t.BeforeWrite == nil {
		return nil
	}
	if err := t.BeforeWrite(ctx, holding); err != nil {
		return callerError{Err: err}
	}
	return nil
}

// digest covers all that the owner can change about a write.
func (t *Terms) digest(rows []*row) (digest [sha256.Size]byte) {
	hash := sha256.New()
	fmt.Fprintln(hash, t.Adoption, t.Deletion)
	for _, r := range rows {
		fmt.Fprintln(hash, r.line)
		digestCells(hash, r.declared)
	}
	return [sha256.Size]byte(hash.Sum(nil))
}

// SyncRequest is the input of one pass.
type SyncRequest struct {
	Terms
	Declaration
	// Observe plans in a read-only transaction.
	Observe          bool
	AdvanceSequences bool
	// AdoptOnlyBy, if not nil, allows adoption only when the key is a single one of these columns.
	AdoptOnlyBy []string
	// Rewrites comes from the owner's previous Outcome.
	Rewrites Rewrites
	// Living says whether another owner in this cluster still exists. Without it, all do.
	Living func(ctx context.Context, other Owner) (bool, error)
}
