package postgres

// pruning is the fate of the claims that no declared row stands for.
type pruning struct {
	// ended are all the claims that go, whether their rows are deleted, let go of, or no longer there.
	ended  []claimID
	doomed []*locatedRows
	// released counts the ended claims, for each holder.
	released []Released
	// forbidden are holders on tables that the connection no longer allows. Their claims are abandoned.
	forbidden []*holder
}

func (p *pruning) empty() bool { return len(p.ended) == 0 && len(p.forbidden) == 0 }

// planPruning needs only the ledger, so that a cleanup works whatever became of the writer's spec and sources.
func planPruning(l *ledger, tables catalog, h *holdings, terms Terms, keep func(*claim) bool) (*pruning, error) {
	leftovers := map[int64][]*claim{}
	for _, c := range h.claims.all {
		if !keep(c) {
			leftovers[c.HolderID] = append(leftovers[c.HolderID], c)
		}
	}
	result := &pruning{}
	for _, o := range filtered(h.holders, h.own) {
		where, claims := h.site(o.TargetID), leftovers[o.ID]
		if len(claims) == 0 {
			continue
		}
		if terms.Tables.check(*where.Table) != nil {
			result.forbidden = append(result.forbidden, o)
			continue
		}
		result.ended = append(result.ended, mapped(claims, (*claim).id)...)
		result.released = append(result.released, Released{Table: where.Table.String(), Rows: len(claims)})
		claims = filtered(claims, func(c *claim) bool { return terms.Deletion != Retain && c.Origin.under(terms.Adoption) != managed })
		if len(claims) == 0 {
			continue
		}
		group, err := locate(l.session, tables, where, claims)
		if err != nil {
			return nil, err
		}
		if err := l.spareShared(h, group); err != nil {
			return nil, err
		}
		released := &result.released[len(result.released)-1]
		released.Deleted, released.Missing = len(group.records), len(claims)-len(group.keys)
		if o.SecretKey {
			for n := range group.keys {
				group.keys[n] = "(from a Secret)"
			}
		}
		if len(group.records) > 0 {
			result.doomed = append(result.doomed, group)
		}
	}
	return result, nil
}

// record ends and abandons the claims, once the rows are dealt with.
func (p *pruning) record(l *ledger, h *holdings) error {
	if err := l.endClaims(h, p.ended); err != nil {
		return err
	}
	return l.abandon(p.forbidden)
}

func (p *pruning) writes(s *session, policy Deletion) ([]*write, error) {
	var writes []*write
	for _, group := range p.doomed {
		w, err := group.write(s, policy == Cascade)
		if err != nil {
			return nil, err
		}
		writes = append(writes, w)
	}
	return writes, nil
}
