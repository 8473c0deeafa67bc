package postgres

import (
	"cmp"
	"context"
	"fmt"
)

// checkRights decides, for each stored row that a step matched, whether the owner may have it, and as what.
func (p *pass) checkRights(ctx context.Context, steps []*step) error {
	shared := p.view.overlaps()
	var doubtful []*step
	for _, st := range filtered(steps, func(st *step) bool { return st.stored != nil }) {
		if st.origin = managed.under(p.request.Adoption); st.claim != nil {
			st.origin = st.claim.Origin.under(p.request.Adoption)
		}
		if st.claim == nil || shared {
			doubtful = append(doubtful, st)
		}
	}
	claims, err := p.claimsAround(&p.view, mapped(doubtful, func(st *step) *storedRow { return st.stored }))
	if err != nil {
		return err
	}
	claims.all = filtered(claims.all, func(c *claim) bool { return p.holdings.claims.find(c.id()) == nil })
	gone := map[int64]*holder{}
	for _, st := range doubtful {
		var whose string
		if c := p.view.claimOn(st.stored, claims); c != nil {
			if gone[c.HolderID] == nil {
				if gone[c.HolderID], err = p.checkHolderGone(ctx, st, c); err != nil {
					return err
				}
			}
			whose = fmt.Sprintf("writer %s/%s abandoned it", gone[c.HolderID].Namespace, gone[c.HolderID].Name)
		}
		if st.claim == nil && p.request.Adoption == AdoptNever {
			return failure(ReasonRowExists, "%s is already in %s, and %s; set adoptionPolicy to Manage or TakeOver to adopt it, or change the key",
				st.row.labelled(p.key), p.table, cmp.Or(whose, p.whyUnclaimed(st.stored)))
		}
	}
	return nil
}

func (p *pass) checkHolderGone(ctx context.Context, st *step, c *claim) (*holder, error) {
	var rivals []*holder
	if err := p.orm().Table(holdersTable).Where("id = ?", c.HolderID).Find(&rivals).Error; err != nil {
		return nil, p.explain(err)
	}
	if len(rivals) == 0 {
		return nil, errRaced
	}
	rival := rivals[0]
	if rival.UID == "" {
		return rival, nil
	}
	held := fmt.Sprintf("%s in %s is held by writer %s/%s", st.row.labelled(p.key), p.table, rival.Namespace, rival.Name)
	if rival.Cluster != p.request.Owner.Cluster {
		return nil, failure(ReasonRowConflict,
			"%[1]s of cluster %[2]s; remove it from one of the two writers or, if this cluster replaces that one, "+
				"start the operator with CLUSTER_ID=%[2]s",
			held, rival.Cluster)
	}
	living, err := p.request.Living(ctx, rival.owner())
	if err != nil {
		return nil, callerError{err}
	}
	if living {
		return nil, failure(ReasonRowConflict, "%s; remove it from one of the two writers", held)
	}
	return rival, nil
}
