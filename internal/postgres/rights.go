package postgres

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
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
func (a Adoption) originOf(recorded origin) origin {
	if recorded == inserted {
		return recorded
	}
	switch a {
	case AdoptManage:
		return managed
	case AdoptTakeOver:
		return taken
	case AdoptNever:
	}
	return recorded
}

func (r *SyncRequest) checkAdoptionKey(b *binding) error {
	if r.Adoption == AdoptNever || r.AdoptOnlyBy == nil {
		return nil
	}
	if len(b.key) == 1 && slices.Contains(lists.Map(r.AdoptOnlyBy, b.table.column), b.key[0]) {
		return nil
	}
	return fault.New(v1.ReasonNotAllowed,
		"this connection adopts rows only by a key of one column with identity NamespacedName, and the key is %s; "+
			"set adoptionPolicy to Never, or use a PostgresConnection", columnListing(b.key))
}

// checkAdoption decides, for each stored row that a step matched, whether the owner may have it, and as what.
func (p *planner) checkAdoption(ctx context.Context, steps []*step) error {
	policy, overlaps := p.request.Adoption, p.index.overlaps()
	var doubtful []*step
	for _, st := range lists.Filter(steps, func(st *step) bool { return st.stored != nil }) {
		st.origin = policy.originOf(managed)
		if st.claim != nil {
			st.origin = policy.originOf(st.claim.Origin)
		}
		if st.claim == nil || overlaps {
			doubtful = append(doubtful, st)
		}
	}
	others, err := p.ledger.othersClaims(p.claims, p.index, lists.Map(doubtful, func(st *step) *storedRow { return st.stored }))
	if err != nil {
		return err
	}
	// abandonedBy has a message for each holder that turned out to be gone.
	abandonedBy := map[int64]string{}
	for _, st := range doubtful {
		var why string
		rival := p.index.claimOn(st.stored, others)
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
				st.row.labelled(p.key), p.table, cmp.Or(why, p.claims.whyUnclaimed(p.index, st.stored)))
		}
	}
	return nil
}

// checkAbandoned fails unless the claim's owner is gone. It then returns words that say so.
func (p *planner) checkAbandoned(ctx context.Context, st *step, c *claim) (string, error) {
	rival, err := p.ledger.ownerOf(c)
	if err != nil {
		return "", err
	}
	abandoned := fmt.Sprintf("writer %s/%s abandoned it", rival.Namespace, rival.Name)
	if rival.UID == "" {
		return abandoned, nil
	}
	held := fmt.Sprintf("%s in %s is held by writer %s/%s", st.row.labelled(p.key), p.table, rival.Namespace, rival.Name)
	if rival.Cluster != p.request.Owner.Cluster {
		return "", fault.New(v1.ReasonRowConflict,
			"%[1]s of cluster %[2]s; remove it from one of the two writers or, if this cluster replaces that one, "+
				"start the operator with CLUSTER_ID=%[2]s",
			held, rival.Cluster)
	}
	exists := true
	if p.request.Living != nil {
		if exists, err = p.request.Living(ctx, rival); err != nil {
			return "", callerError{Err: err}
		}
	}
	if exists {
		return "", fault.New(v1.ReasonRowConflict, "%s; remove it from one of the two writers", held)
	}
	return abandoned, nil
}
