package postgres

import (
	"cmp"
	"database/sql"
)

// claimID is a claim's primary key.
type claimID struct {
	target int64
	rowKey string
}

func (c *claim) id() claimID      { return claimID{c.TargetID, c.RowKey} }
func (c *claim) address() address { return address{c.RowKey, c.MatchKey} }

func holderIDs(holders []*holder) []int64 {
	return mapped(holders, func(o *holder) int64 { return o.ID })
}

func (l *ledger) claimsOf(holders []*holder) ([]*claim, error) {
	if len(holders) == 0 {
		return nil, nil
	}
	return l.readClaims(claimsOfHolders, holderIDs(holders))
}

// claimsAt returns the claims among ids, whoever holds them.
func (l *ledger) claimsAt(ids []claimID) (map[claimID]*claim, error) {
	if len(ids) == 0 {
		return map[claimID]*claim{}, nil
	}
	claims, err := l.readClaims(claimsAmong, claimIDArgs(ids)...)
	return claimsByID(claims), err
}

func claimsByID(claims []*claim) map[claimID]*claim {
	byID := make(map[claimID]*claim, len(claims))
	for _, c := range claims {
		byID[c.id()] = c
	}
	return byID
}

// claimsAround returns the claims that may be on the stored rows, whoever holds them.
func (l *ledger) claimsAround(v *view, rows []*storedRow) (map[claimID]*claim, error) {
	var ids []claimID
	for _, stored := range rows {
		ids = append(ids, slotIDs(v.slots(stored))...)
	}
	return l.claimsAt(ids)
}

const (
	claimsOfHolders = "holder_id = ANY ($1::int8[])"
	claimsAmong     = "(target_id, row_key) IN (SELECT * FROM unnest($1::int8[], $2::text[]))"
)

func claimIDArgs(ids []claimID) []any {
	return []any{mapped(ids, func(id claimID) int64 { return id.target }), textArray(ids, func(id claimID) string { return id.rowKey })}
}

// Claims go to and from the server as arrays: GORM's per-row parameters and reflection cost several times more.
func (l *ledger) readClaims(condition string, args ...any) ([]*claim, error) {
	var claims []*claim
	var matchKey sql.NullString
	// As a rule the two keys are the same.
	query := "SELECT target_id, row_key, nullif(match_key, row_key), holder_id, origin FROM " + claimsTable + " WHERE " + condition
	err := l.each(raw(query, args...), func(result *sql.Rows) error {
		c := &claim{}
		err := result.Scan(&c.TargetID, &c.RowKey, &matchKey, &c.HolderID, (*string)(&c.Origin))
		c.MatchKey, claims = cmp.Or(matchKey.String, c.RowKey), append(claims, c)
		return err
	})
	return claims, l.explain(err)
}

func (l *ledger) addClaims(claims []*claim) error {
	if len(claims) == 0 {
		return nil
	}
	_, err := l.exec(l.prepared("INSERT INTO "+claimsTable+" (target_id, holder_id, row_key, match_key, origin) "+
		"SELECT $1::int8, $2::int8, * FROM unnest($3::text[], $4::text[], $5::text[])", claims[0].TargetID, claims[0].HolderID,
		textArray(claims, func(c *claim) string { return c.RowKey }),
		textArray(claims, func(c *claim) string { return c.MatchKey }),
		textArray(claims, func(c *claim) string { return string(c.Origin) })))
	return l.explain(err)
}

// endClaims deletes claims, whoever holds them.
func (l *ledger) endClaims(h *holdings, ids []claimID) error {
	if len(ids) == 0 {
		return nil
	}
	for _, id := range ids {
		delete(h.claims, id)
	}
	query := "WITH ended AS (DELETE FROM " + claimsTable + " WHERE " + claimsAmong + " RETURNING holder_id) " +
		"SELECT DISTINCT holder_id FROM ended"
	return l.explain(l.each(raw(query, claimIDArgs(ids)...), func(result *sql.Rows) error {
		h.diminished = append(h.diminished, 0)
		return result.Scan(&h.diminished[len(h.diminished)-1])
	}))
}

// abandon makes the holders' claims those of a predecessor.
func (l *ledger) abandon(holders []*holder) error {
	if len(holders) == 0 {
		return nil
	}
	for _, o := range holders {
		o.UID = ""
	}
	return l.explain(l.orm().Table(holdersTable).Where("id IN ?", holderIDs(holders)).Update("uid", "").Error)
}

// tidy removes the holders that have no claim left, and then the targets that have no holder.
func (l *ledger) tidy(h *holdings) error {
	counts := h.countsByHolder()
	suspects := append(holderIDs(filtered(h.holders, func(o *holder) bool { return counts[o.ID] == 0 })), h.diminished...)
	if len(suspects) == 0 {
		return nil
	}
	emptied, err := l.exec(raw("DELETE FROM "+holdersTable+" h WHERE id = ANY ($1::int8[]) "+
		"AND NOT EXISTS (SELECT FROM "+claimsTable+" c WHERE c.holder_id = h.id)", suspects))
	if emptied > 0 {
		_, err = l.exec(raw("DELETE FROM "+targetsTable+" g WHERE id = ANY ($1::int8[]) "+
			"AND NOT EXISTS (SELECT FROM "+holdersTable+" h WHERE h.target_id = g.id)",
			mapped(h.sites, func(s *site) int64 { return s.Recorded.ID })))
	}
	return l.explain(err)
}
