package postgres

import "slices"

// claimDraft is the claims that written rows need, before the ledger is asked for their holder.
type claimDraft struct {
	added []*claim
	packs []claimPack
	// occupied are the rows' places in the ledger. Any other claim there has ended or been adopted.
	occupied []slot
}

// draftClaims uses no session.
func (p *pass) draftClaims(steps []*step) *claimDraft {
	d := &claimDraft{added: make([]*claim, 0, len(steps))}
	var room slab[claim]
	for _, st := range steps {
		at := p.view.address(st.after)
		if p.claimIsCurrent(st) && st.claim.address() == at {
			st.claim.settled = st.row
			continue
		}
		if st.updates() {
			d.occupied = slices.AppendSeq(d.occupied, p.view.slots(st.stored))
		}
		d.occupied = slices.AppendSeq(d.occupied, p.view.slots(st.after))
		d.added = append(d.added, room.one(claim{RowKey: at.rowKey, MatchKey: at.matchKey, Origin: st.origin, settled: st.row}))
	}
	d.packs = packClaims(d.added)
	return d
}

// claim records the drafted claims as the owner's.
func (p *pass) claim(d *claimDraft) error {
	if len(d.added) == 0 {
		return nil
	}
	// A new target joins the view only now, since it had no claim to displace.
	if !slices.ContainsFunc(p.view.ways, func(w way) bool { return w.site == p.view.target }) {
		p.view.ways = append(p.view.ways, way{site: p.view.target, by: p.view.by})
	}
	if err := p.vacate(d); err != nil {
		return err
	}
	for _, c := range d.added {
		c.TargetID, c.HolderID = p.view.holder.TargetID, p.view.holder.ID
	}
	p.holdings.claims.add(d.added)
	return p.addClaims(p.view.holder, d.packs)
}

func (p *pass) vacate(d *claimDraft) error {
	ended, err := p.displaced(d.occupied)
	if err != nil {
		return err
	}
	return p.endClaims(p.holdings, ended)
}

// ensureHolder records today's target and holder in the ledger, if they are new.
func (p *pass) ensureHolder() error {
	if err := p.ensureTarget(); err != nil || p.view.holder != nil {
		return err
	}
	owner := p.request.Owner
	p.view.holder = &holder{
		Cluster: owner.Cluster, Namespace: owner.Namespace, Name: owner.Name, UID: owner.UID,
		TargetID: p.view.target.Recorded.ID, SecretKey: p.view.secretKey,
	}
	p.holdings.holders = append(p.holdings.holders, p.view.holder)
	return p.explain(p.recurringORM(holdersTable).Create(p.view.holder).Error)
}

func (p *pass) ensureTarget() error {
	v := &p.view
	if v.target != nil {
		return nil
	}
	created := p.newTarget(p.table, v.by)
	if err := p.orm().Table(targetsTable).Create(created).Error; err != nil {
		return p.explain(err)
	}
	v.target = &site{Recorded: *created, Table: &p.table.relation, current: created}
	p.holdings.sites = append(p.holdings.sites, v.target)
	return nil
}
