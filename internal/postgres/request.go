package postgres

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/hashing"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/prune"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/write"
)

// Policy are what a sync and a cleanup have in common: who acts, and within which bounds.
type Policy struct {
	Owner    ledger.Owner
	Adoption Adoption
	// AdoptionDenied says that the connection no longer allows the adoption, so that adopted rows are not even retired.
	AdoptionDenied bool
	Deletion       Deletion
	// Retire is needed with the policy of that name.
	Retire  declared.Retirement
	Tables  catalog.AllowList
	CopyOf  ledger.CopyOf
	History History
	// Retrying says that the owner's previous sync failed.
	Retrying bool
	// FailedWrite comes from the owner's previous Outcome. Without it, a write that failed is repeated in full.
	FailedWrite *write.Failure
	// BeforeWrite, if set, runs under the owner's lock before a row or claim is written; its error ends the sync.
	// holding says whether the owner has claims already. A sync that starts over calls it again. Creating the empty
	// ledger and recording what became of tables do not wait for it.
	BeforeWrite func(ctx context.Context, holding bool) error
	// ReserveClaims, if set, is told as claims are read how many bytes of memory they take in all; its error ends the sync.
	ReserveClaims func(bytes int64) error
}

func (t *Policy) options(readOnly bool) session.Options {
	options := session.Options{ReadOnly: readOnly, UseSavepoints: t.Retrying || t.FailedWrite != nil}
	if !readOnly {
		options.Owner = t.Owner.Cluster + "/" + t.Owner.Namespace + "/" + t.Owner.Name
	}
	return options
}

func (t *Policy) confirm(ctx context.Context, holding bool) error {
	if t.BeforeWrite == nil {
		return nil
	}
	if err := t.BeforeWrite(ctx, holding); err != nil {
		return session.CallerError{Err: err}
	}
	return nil
}

// digest covers all that the owner can change about a write.
func (t *Policy) digest(rows []*declared.Row) (digest [sha256.Size]byte) {
	hash := sha256.New()
	fmt.Fprintln(hash, t.Adoption, t.Deletion, t.Retire)
	for _, r := range rows {
		fmt.Fprintln(hash, r.Line, r.OverrideLine)
		declared.DigestCells(hash, r.Declared)
	}
	return [sha256.Size]byte(hash.Sum(nil))
}

// Request is the input of one sync.
type Request struct {
	Policy
	declared.Declaration
	// Observe plans in a read-only transaction.
	Observe          bool
	AdvanceSequences bool
	// Earlier are plans for the same database that a read-only plan takes as carried out when it looks parents up.
	Earlier []*Plan
	// Unchecked names those of Columns whose Secret is not at hand. MakePlan takes them as declared, and does not compare them.
	Unchecked []string
	// UpdateOnly refuses to insert a row.
	UpdateOnly bool
	Undeclared Undeclared
	// MaxPrune, if set, holds a larger prune back, unless its token is among the Approvals.
	MaxPrune  *prune.Limit
	Approvals []string
	// FailedWithoutPrune comes from the owner's previous Outcome, like FailedWrite.
	FailedWithoutPrune *write.Failure
	// AdoptOnlyBy, if not nil, allows adoption only when the key is a single one of these columns.
	AdoptOnlyBy []string
	// ReadRemedy is set for an owner that may not read others' rows, and says how to get that right. Its lookups then reveal
	// nothing of a parent but the key.
	ReadRemedy string
	// Rewrites comes from the owner's previous Outcome.
	Rewrites Rewrites
	// Hashes is the owner's, and is kept from sync to sync. With it, a sync that needs hashes computed ends with a
	// hashing.NeededError, and the caller repeats it once that work is done. Without it, the sync does all that itself.
	Hashes *hashing.Memory
	// OwnerExists says whether another owner in this cluster still exists. Without it, all do.
	OwnerExists func(ctx context.Context, other ledger.Owner) (bool, error)
}

// digest adds what only a sync has.
func (r *Request) digest(rows []*declared.Row) [sha256.Size]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%x %q %q %q %q %d %v %t",
		r.Policy.digest(rows), r.Key, r.Renames, r.Within, r.Approvals, r.Undeclared, r.MaxPrune, r.UpdateOnly))
}
