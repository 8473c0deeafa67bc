package postgres

import (
	"context"
	"slices"
)

// SyncJointly is Sync for new owners that each declare one new row of one table. See joint.go.
// The first request's BeforeWrite stands for all.
func (l *Lease) SyncJointly(ctx context.Context, requests []SyncRequest) Outcomes {
	owners := mapped(requests, func(r SyncRequest) Owner { return r.Owner })
	return l.jointly(ctx, requests[0].Table.String(), owners, func(book *ledger) (Outcomes, error) {
		p := &pass{request: requests[0], ledger: book, rewrites: Rewrites{}}
		if err := p.openJointly(requests, owners); err != nil {
			return nil, err
		}
		if err := p.insertJointly(ctx, owners); err != nil {
			return nil, err
		}
		outcomes := Outcomes{}
		for _, owner := range owners {
			outcomes[owner.UID] = Outcome{Holding: true, Table: p.table.String(), LedgerID: p.id, Held: 1, Counts: Counts{Inserted: 1}}
		}
		return outcomes, nil
	})
}

// openJointly is open for a declaration that has each request's row, in their order.
func (p *pass) openJointly(requests []SyncRequest, owners []Owner) error {
	t, err := findTable(p.session, p.request.Table, p.request.Tables)
	if err != nil {
		return err
	}
	if err := checkQuiet(p.session, t, false); err != nil {
		return err
	}
	p.tables, p.binding = catalog{t.OID: t}, &binding{table: t}
	for _, r := range requests {
		if !r.plain() || r.Table != p.request.Table || r.Tables.check(t.relation) != nil {
			return errApart
		}
		b, err := bind(t, r.Declaration)
		if err != nil || r.checkAdoptionKey(b) != nil || p.key != nil && !slices.Equal(p.key, b.key) {
			return errApart
		}
		p.key, p.rows = b.key, append(p.rows, b.rows...)
	}
	if p.holdings, err = p.ledger.holdings(owners, t, false); err != nil || len(p.holdings.holders) > 0 {
		return errApart
	}
	// That would be for one of the owners to report, or to mend.
	advancing := slices.ContainsFunc(requests, SyncRequest.advancing)
	if behind, err := sequencesBehind(p.session, t, p.rows, advancing); err != nil || len(behind) > 0 {
		return errApart
	}
	p.view, err = newView(p.binding, p.holdings)
	return err
}

// plain says that the request is one row and nothing more.
func (r SyncRequest) plain() bool {
	return r.Document == nil && len(r.Lookups) == 0 && r.Output == nil && !r.Observe &&
		!slices.ContainsFunc(r.Columns, func(c Column) bool { return c.Secret })
}

// insertJointly is enforce, and like it plans first, so that no owner gets leave to write what could only fail.
func (p *pass) insertJointly(ctx context.Context, owners []Owner) error {
	if _, err := p.planInserts(ctx); err != nil {
		return err
	}
	if err := p.request.BeforeWrite(ctx, false); err != nil {
		return err
	}
	if err := p.takeTableTurn(); err != nil {
		return err
	}
	plan, err := p.planInserts(ctx)
	if err != nil {
		return err
	}
	draft, err := p.writeRows(plan)
	if err != nil {
		return err
	}
	if err := p.claimEach(draft, owners); err != nil {
		return err
	}
	return p.tidy(p.holdings)
}

func (p *pass) planInserts(ctx context.Context) (*plan, error) {
	plan, err := p.plan(ctx, p.rows)
	if err == nil && len(filtered(plan.steps, (*step).inserts)) < len(p.rows) {
		return nil, errApart
	}
	return plan, err
}

// claimEach is claim for a draft that has a claim for each of the owners, in their order.
func (p *pass) claimEach(d *claimDraft, owners []Owner) error {
	if err := p.ensureTarget(); err != nil {
		return err
	}
	holders := mapped(owners, p.newHolder)
	if err := p.recurringORM(holdersTable).Create(holders).Error; err != nil {
		return err
	}
	if err := p.vacate(d); err != nil {
		return err
	}
	_, err := p.exec(prepared("INSERT INTO "+claimsTable+" (target_id, origin, holder_id, row_key, match_key) "+
		"SELECT $1::int8, $2::text, unnest($3::int8[]), unnest($4::text[]), unnest($5::text[])",
		p.view.target.Recorded.ID, string(inserted), holderIDs(holders),
		textArray(d.added, func(c *claim) string { return c.RowKey }), textArray(d.added, func(c *claim) string { return c.MatchKey })))
	return err
}
