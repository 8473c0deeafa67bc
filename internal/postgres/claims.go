package postgres

import (
	"cmp"
	"database/sql"
	"slices"
	"strings"
)

func holderIDs(holders []*holder) []int64 {
	return mapped(holders, func(o *holder) int64 { return o.ID })
}

func (l *ledger) claimsOf(holders []*holder) ([]*claim, error) {
	if len(holders) == 0 {
		return nil, nil
	}
	return l.readClaims(heldBy(holders))
}

// claimsAt returns the claims among ids, whoever holds them.
func (l *ledger) claimsAt(ids []claimID) (*claimSet, error) {
	if len(ids) == 0 {
		return &claimSet{}, nil
	}
	claims, err := l.readClaims(among(ids))
	return &claimSet{all: claims}, err
}

// claimsAround returns the claims that may be on the stored rows, whoever holds them.
func (l *ledger) claimsAround(v *view, rows []*storedRow) (*claimSet, error) {
	var slots []slot
	for _, stored := range rows {
		slots = slices.AppendSeq(slots, v.slots(stored))
	}
	return l.claimsAt(slotIDs(slots))
}

// heldBy and among are conditions on the claims. The plan for a list depends on its length, so only one value recurs.
func heldBy(holders []*holder) statement {
	if len(holders) == 1 {
		return raw("holder_id = $1", holders[0].ID).recurring()
	}
	return raw("holder_id = ANY ($1::int8[])", holderIDs(holders))
}

func among(ids []claimID) statement {
	if len(ids) == 1 {
		return raw("target_id = $1 AND row_key = $2", ids[0].target, ids[0].rowKey).recurring()
	}
	return raw("(target_id, row_key) IN (SELECT * FROM unnest($1::int8[], $2::text[]))",
		mapped(ids, func(id claimID) int64 { return id.target }), textArray(ids, func(id claimID) string { return id.rowKey }))
}

// Claims go to and from the server as arrays: GORM's per-row parameters and reflection cost several times more.
func (l *ledger) readClaims(condition statement) ([]*claim, error) {
	var claims []*claim
	var room slab[claim]
	var read claim
	var matchKey sql.NullString
	meter := claimMeter{reserve: l.reserveClaims}
	// As a rule the two keys are the same.
	query := condition.within("SELECT target_id, row_key, nullif(match_key, row_key), holder_id, origin FROM " + claimsTable + " WHERE %s")
	into := []any{&read.TargetID, &read.RowKey, &matchKey, &read.HolderID, (*string)(&read.Origin)}
	err := l.each(query, func(result *sql.Rows) error {
		err := result.Scan(into...)
		if read.MatchKey = cmp.Or(matchKey.String, read.RowKey); meter.admits(&read) {
			claims = append(claims, room.one(read))
		}
		return err
	})
	return claims, cmp.Or(l.explain(err), meter.refusal)
}

// claimPack is claims of one origin, with their keys as text[] literals. matchKeys is empty if they are the row keys.
type claimPack struct {
	origin             origin
	rowKeys, matchKeys string
}

func packClaims(claims []*claim) (packs []claimPack) {
	for _, kind := range []origin{inserted, managed, taken} {
		alike := filtered(claims, func(c *claim) bool { return c.Origin == kind })
		if len(alike) == 0 {
			continue
		}
		// The index takes keys fastest in its own order.
		slices.SortFunc(alike, func(a, b *claim) int { return strings.Compare(a.RowKey, b.RowKey) })
		pack := claimPack{origin: kind, rowKeys: textArray(alike, func(c *claim) string { return c.RowKey }), matchKeys: "{}"}
		if slices.ContainsFunc(alike, func(c *claim) bool { return c.MatchKey != c.RowKey }) {
			pack.matchKeys = textArray(alike, func(c *claim) string { return c.MatchKey })
		}
		packs = append(packs, pack)
	}
	return packs
}

func (l *ledger) addClaims(of *holder, packs []claimPack) error {
	for _, pack := range packs {
		_, err := l.exec(prepared("INSERT INTO "+claimsTable+" (target_id, holder_id, origin, row_key, match_key) "+
			"SELECT $1::int8, $2::int8, $3::text, r, coalesce(m, r) FROM (SELECT unnest($4::text[]), unnest($5::text[])) AS keys(r, m)",
			of.TargetID, of.ID, string(pack.origin), pack.rowKeys, pack.matchKeys))
		if err != nil {
			return l.explain(err)
		}
	}
	return nil
}

// endClaims deletes claims, whoever holds them.
func (l *ledger) endClaims(h *holdings, ids []claimID) error {
	if len(ids) == 0 {
		return nil
	}
	h.claims.remove(ids)
	query := among(ids).within("WITH ended AS (DELETE FROM " + claimsTable + " WHERE %s RETURNING holder_id) " +
		"SELECT DISTINCT holder_id FROM ended")
	return l.explain(l.each(query, func(result *sql.Rows) error {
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

// tidyStatement asks for a minimum because that goes by the index, where EXISTS would bet on an early match in a scan.
const tidyStatement = `
WITH emptied AS (DELETE FROM ` + holdersTable + ` h WHERE id = ANY ((SELECT $1::int8[])::int8[])
	AND (SELECT min(holder_id) FROM ` + claimsTable + ` WHERE holder_id = h.id) IS NULL RETURNING id)
DELETE FROM ` + targetsTable + ` g WHERE id = ANY ((SELECT $2::int8[])::int8[]) AND EXISTS (TABLE emptied)
	AND (SELECT min(target_id) FROM ` + holdersTable + ` h WHERE target_id = g.id AND h.id <> ALL (ARRAY(TABLE emptied))) IS NULL`

// tidy removes the holders that have no claim left, and then the targets that have no holder.
func (l *ledger) tidy(h *holdings) error {
	counts := h.claims.countsByHolder()
	suspects := append(holderIDs(filtered(h.holders, func(o *holder) bool { return counts[o.ID] == 0 })), h.diminished...)
	if len(suspects) == 0 {
		return nil
	}
	_, err := l.exec(raw(tidyStatement, suspects, mapped(h.sites, func(s *site) int64 { return s.Recorded.ID })).forRows(len(suspects)))
	return l.explain(err)
}
