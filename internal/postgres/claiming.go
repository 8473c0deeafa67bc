package postgres

import "slices"

// claim records the steps' rows as the owner's. Any other claim at their addresses has ended or been adopted.
func (p *pass) claim(steps []*step) error {
	var occupied []slot
	var room slab[claim]
	added := make([]*claim, 0, len(steps))
	// A target that is only now recorded has no claim to displace.
	before := p.view
	for _, st := range steps {
		at := p.view.address(st.after)
		if p.claimIsCurrent(st) && st.claim.address() == at {
			st.claim.settled = st.row
			continue
		}
		if err := p.ensureHolder(); err != nil {
			return err
		}
		if st.updates() {
			occupied = slices.AppendSeq(occupied, before.slots(st.stored))
		}
		occupied = slices.AppendSeq(occupied, before.slots(st.after))
		added = append(added, room.one(claim{
			TargetID: p.view.holder.TargetID, HolderID: p.view.holder.ID, RowKey: at.rowKey, MatchKey: at.matchKey,
			Origin: st.origin, settled: st.row,
		}))
	}
	ended, err := p.displaced(occupied)
	if err != nil {
		return err
	}
	if err := p.endClaims(p.holdings, ended); err != nil {
		return err
	}
	p.holdings.claims.add(added)
	return p.addClaims(added)
}

// ensureHolder records today's target and holder in the ledger, if they are new.
func (p *pass) ensureHolder() error {
	v := &p.view
	if v.target == nil {
		created := p.newTarget(p.table, v.by)
		if err := p.orm().Table(targetsTable).Create(created).Error; err != nil {
			return p.explain(err)
		}
		v.target = &site{Recorded: *created, Table: &p.table.relation, current: created}
		v.ways, p.holdings.sites = append(v.ways, way{site: v.target, by: v.by}), append(p.holdings.sites, v.target)
	}
	if v.holder == nil {
		owner := p.request.Owner
		v.holder = &holder{
			Cluster: owner.Cluster, Namespace: owner.Namespace, Name: owner.Name, UID: owner.UID,
			TargetID: v.target.Recorded.ID, SecretKey: v.secretKey,
		}
		p.holdings.holders = append(p.holdings.holders, v.holder)
		return p.explain(p.recurringORM(holdersTable).Create(v.holder).Error)
	}
	return nil
}
