package ledger

import (
	"cmp"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

func holderIDs(holders []*holder) []int64 {
	return lists.Map(holders, func(h *holder) int64 { return h.ID })
}

// claimsAt returns the claims among ids, whoever holds them.
func (l *Ledger) claimsAt(ids []ClaimID) (*ClaimSet, error) {
	if len(ids) == 0 {
		return &ClaimSet{}, nil
	}
	claims := l.queueClaims(among(ids).Within("SELECT * FROM " + claimsTable + " WHERE %s"))
	err := l.db.Flush()
	return &ClaimSet{all: claims.all}, cmp.Or(err, claims.refusal)
}

// claimsAround returns the claims that may be on the stored rows, whoever holds them.
func (l *Ledger) claimsAround(index *Index, rows []*recordset.Stored) (*ClaimSet, error) {
	var slots []slot
	for _, stored := range rows {
		slots = slices.AppendSeq(slots, index.slots(stored))
	}
	return l.claimsAt(slotIDs(slots))
}

// heldBy and among are conditions on the claims. The plan for a list depends on its length, so only a single value is cached.
func heldBy(holders []*holder) session.Statement {
	if len(holders) == 1 {
		return session.Cached("holder_id = $1", holders[0].ID)
	}
	return session.Raw("holder_id = ANY ($1::int8[])", holderIDs(holders))
}

func among(ids []ClaimID) session.Statement {
	if len(ids) == 1 {
		return session.Cached("target_id = $1 AND row_key = $2", ids[0].target, ids[0].rowKey)
	}
	return session.Raw("(target_id, row_key) IN (SELECT * FROM unnest($1::int8[], $2::text[]))",
		lists.Map(ids, func(id ClaimID) int64 { return id.target }), sqltext.TextArray(ids, func(id ClaimID) string { return id.rowKey }))
}

// readClaims are those that have come so far, unless the meter has refused them.
type readClaims struct {
	all []*Claim
	claimMeter
}

// queueClaims reads the claims that a query selects. It uses no model: GORM's reflection would cost several times more.
func (l *Ledger) queueClaims(query session.Statement) *readClaims {
	claims := &readClaims{claimMeter: claimMeter{reserve: l.reserve}}
	var read Claim
	var matchKey string
	into := []any{&read.TargetID, &read.RowKey, &matchKey, &read.HolderID, (*string)(&read.Origin)}
	// As a rule the two keys are the same.
	const columns = "target_id, row_key, coalesce(nullif(match_key, row_key), ''), holder_id, origin"
	l.queue(query.Within("SELECT "+columns+" FROM (%s) AS claims"), func(result session.Row) error {
		err := result.Scan(into...)
		read.MatchKey = cmp.Or(matchKey, read.RowKey)
		if claims.admits(&read) {
			claims.all = append(claims.all, new(read))
		}
		return err
	})
	return claims
}

// OthersClaims returns the claims that may be on the stored rows, and that are neither the owner's nor a predecessor's.
func (l *Ledger) OthersClaims(held *OwnerClaims, index *Index, stored []*recordset.Stored) (*ClaimSet, error) {
	claims, err := l.claimsAround(index, stored)
	return &ClaimSet{all: lists.Filter(claims.all, func(c *Claim) bool { return held.claims.find(c.ID()) == nil })}, err
}

// OwnerOf returns who holds a claim. The UID is empty if it was abandoned on purpose.
func (l *Ledger) OwnerOf(c *Claim) (Owner, error) {
	h, err := l.holderOf(c)
	if err != nil {
		return Owner{}, err
	}
	return h.owner(), nil
}

func (l *Ledger) holderOf(c *Claim) (*holder, error) {
	var found []*holder
	l.queueHolders(&found, -1, "id = ?", c.HolderID)
	if err := l.db.Flush(); err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, session.ErrRaced
	}
	return found[0], nil
}
