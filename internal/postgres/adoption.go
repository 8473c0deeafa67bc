package postgres

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// Adoption says what happens to a row that exists and is not the owner's.
type Adoption uint8

// The adoption policies.
const (
	AdoptNever Adoption = iota
	AdoptManage
	AdoptTakeOver
)

// originOf is the origin that a held row has under the policy. An inserted row stays the owner's to delete.
func (a Adoption) originOf(recorded ledger.Origin) ledger.Origin {
	if recorded == ledger.Inserted {
		return recorded
	}
	switch a {
	case AdoptManage:
		return ledger.Managed
	case AdoptTakeOver:
		return ledger.Taken
	case AdoptNever:
	}
	return recorded
}

func (r *Request) checkAdoptionKey(b *declared.Binding) error {
	if r.Adoption == AdoptNever || r.AdoptOnlyBy == nil {
		return nil
	}
	if len(b.Key) == 1 && slices.Contains(lists.Map(r.AdoptOnlyBy, b.Table.Column), b.Key[0]) {
		return nil
	}
	return fault.New(v1.ReasonNotAllowed,
		"this connection adopts rows only by a key of one column with identity NamespacedName, and the key is %s; "+
			"set adoptionPolicy to Never, or use a PostgresConnection", catalog.ColumnList(b.Key))
}

// checkAdoption decides, for each stored row that a step matched, whether the owner may have it, and as what.
func (p *planner) checkAdoption(ctx context.Context, steps []*step) error {
	if slices.ContainsFunc(steps, func(st *step) bool { return p.claims.IsNamesakes(st.claim) }) {
		if err := p.ledger.VerifyCopy(ctx, p.request.CopyOf.Namesake(p.request.Owner)); err != nil {
			return err
		}
	}
	policy, overlaps := p.request.Adoption, p.index.Overlaps()
	var doubtful []*step
	for _, st := range lists.Filter(steps, func(st *step) bool { return st.stored != nil }) {
		st.origin = policy.originOf(ledger.Managed)
		if st.claim != nil {
			st.origin = policy.originOf(st.claim.Origin)
		}
		if st.claim == nil || overlaps {
			doubtful = append(doubtful, st)
		}
	}
	others, err := p.ledger.OthersClaims(p.claims, p.index, lists.Map(doubtful, func(st *step) *recordset.Stored { return st.stored }))
	if err != nil {
		return err
	}
	if doubtful, err = p.followHandovers(doubtful, others); err != nil {
		return err
	}
	// abandonedBy has a message for each holder that turned out to be gone.
	abandonedBy := map[int64]string{}
	for _, st := range doubtful {
		var why string
		rival := p.index.ClaimOn(st.stored, others)
		if rival != nil && abandonedBy[rival.HolderID] == "" {
			if abandonedBy[rival.HolderID], err = p.checkAbandoned(ctx, st, rival); err != nil {
				return err
			}
		}
		if rival != nil {
			why = abandonedBy[rival.HolderID]
		}
		if st.claim == nil && policy == AdoptNever {
			return fault.New(v1.ReasonRowExists,
				"%s is already in %s, and %s; set adoptionPolicy to Manage or TakeOver to adopt it, or change the key",
				st.row.Labelled(p.Key), p.Table, cmp.Or(why, p.claims.WhyUnclaimed(p.index, st.stored)))
		}
	}
	return nil
}

// checkAbandoned fails unless the claim's owner is gone, or is an original of this copy. It then returns words that say so.
func (p *planner) checkAbandoned(ctx context.Context, st *step, c *ledger.Claim) (string, error) {
	rival, err := p.ledger.OwnerOf(c)
	if err != nil {
		return "", err
	}
	owner, name := p.request.Owner, rival.Namespace+"/"+rival.Name
	if p.request.CopyOf.IsOriginal(rival, owner) {
		return "it came with the copy from writer " + name, p.ledger.VerifyCopy(ctx, rival)
	}
	exists := rival.UID != ""
	if exists && rival.Cluster == owner.Cluster && p.request.OwnerExists != nil {
		if exists, err = p.request.OwnerExists(ctx, rival); err != nil {
			return "", session.CallerError{Err: err}
		}
	}
	if !exists {
		return fmt.Sprintf("writer %s abandoned it", name), nil
	}
	if rival.Cluster != owner.Cluster {
		name += " of cluster " + rival.Cluster
	}
	return "", fault.New(v1.ReasonRowConflict, "%s in %s is held by writer %s; %s",
		st.row.Labelled(p.Key), p.Table, name, conflictRemedy(owner, rival))
}
