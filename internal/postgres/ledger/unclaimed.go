package ledger

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// UnclaimedSearch looks for the rows of an index's table that nobody holds. A claim counts if the row has its primary key,
// whatever became of its key or its owner.
type UnclaimedSearch struct {
	Index  *Index
	Scopes []recordset.Scope
	// By is how the found rows are addressed.
	By recordset.Addressing
	// Ending are claims that do not count, and Adopted rows that count as held.
	Ending  []*Claim
	Adopted []*recordset.Stored
	// AdoptedElsewhere are the row keys of further rows that count as held.
	AdoptedElsewhere []string
	// Limit is the most rows that are returned.
	Limit int
}

// FindUnclaimed counts the rows, and returns the first by primary key.
func (l *Ledger) FindUnclaimed(search UnclaimedSearch) (first *recordset.Located, count int, err error) {
	first = &recordset.Located{Table: search.Index.table, By: search.By}
	columns, meter := recordset.ColumnSet{}.With(search.By.Identity...).With(search.By.Key...), claimMeter{reserve: l.reserve}
	for _, scope := range search.Scopes {
		query := scope.Statement(func(parameter func(string) string) string {
			// The whole table may be unclaimed, and a window function would keep all of it on the server's disk.
			from := search.from(scope, parameter)
			return fmt.Sprintf("SELECT (SELECT count(*) FROM %s), %s FROM %[1]s ORDER BY %[3]s LIMIT %[4]d", from,
				recordset.SelectList(columns.Reads()), sqltext.Commas(lists.Map(search.By.Identity, (*catalog.Column).Stored)), search.Limit)
		})
		inScope := 0
		err := recordset.ReadStored(l.db, query, columns.Reads(), func(all int, stored *recordset.Stored) {
			at := columns.Address(stored, search.By)
			inScope = all
			if len(first.Records) < search.Limit && meter.admits(&Claim{RowKey: at.RowKey, MatchKey: at.MatchKey}) {
				first.Records = append(first.Records, recordset.Record{N: len(first.Records), Address: at})
			}
		})
		if err = cmp.Or(err, meter.refusal); err != nil {
			return nil, 0, err
		}
		count += inScope
	}
	return first, count, nil
}

// from is SQL for the table and the condition on its rows.
func (search UnclaimedSearch) from(scope recordset.Scope, parameter func(string) string) string {
	identity := func(by recordset.Addressing) string {
		return "ARRAY[" + sqltext.Commas(recordset.ColumnSet(by.Identity).Reads()) + "]"
	}
	keys := lists.Map(search.Adopted, func(stored *recordset.Stored) string { return search.Index.Address(stored).RowKey })
	adopted := sqltext.TextArray(append(keys, search.AdoptedElsewhere...), func(key string) string { return key })
	conditions := []string{scope.Condition, fmt.Sprintf(`NOT EXISTS (SELECT FROM unnest(%s::text[]) AS k WHERE k::text[] COLLATE "C" = %s)`,
		parameter(adopted), identity(search.Index.By))}
	for _, scheme := range search.Index.schemes {
		target := scheme.target.Recorded.ID
		ending := sqltext.TextArray(lists.Filter(search.Ending, func(c *Claim) bool { return c.TargetID == target }),
			func(c *Claim) string { return c.RowKey })
		covered := "true"
		if scheme.target.Tree != nil {
			covered = "t.tableoid::int8 IN (" + sqltext.Commas(lists.Map(scheme.target.Tree, func(id int64) string { return fmt.Sprint(id) })) + ")"
		}
		conditions = append(conditions, fmt.Sprintf(`NOT EXISTS (SELECT FROM (SELECT row_key FROM %s WHERE target_id = %d
			EXCEPT SELECT unnest(%s::text[])) AS c WHERE row_key::text[] COLLATE "C" = %s AND %s)`,
			claimsTable, target, parameter(ending), identity(scheme.by), covered))
	}
	return search.Index.table.Only() + " AS t WHERE " + strings.Join(conditions, " AND ")
}

// OthersIn returns the holders of rows in the tables' partition trees, but for the owner itself. Some may be gone.
func (l *Ledger) OthersIn(held *OwnerClaims, roots ...uint32) ([]Owner, error) {
	if !l.Exists() {
		return nil, nil
	}
	targets, err := l.targetsAround(nil, roots, nil)
	if err != nil {
		return nil, err
	}
	var others []Owner
	ids := lists.Map(targets, func(rt *resolvedTarget) int64 { return rt.Recorded.ID })
	query := session.Raw("SELECT DISTINCT cluster, namespace, name, uid FROM "+holdersTable+" WHERE target_id = ANY ($1::int8[])", ids)
	err = l.db.Each(query.Explained(l.explain), func(result session.Row) error {
		var o Owner
		err := result.Scan(&o.Cluster, &o.Namespace, &o.Name, &o.UID)
		others = append(others, o)
		return err
	})
	return slices.DeleteFunc(others, func(o Owner) bool { return o == held.owner }), err
}

// Count is the number of the owner's own claims.
func (held *OwnerClaims) Count() (n int) {
	counts := held.claims.countsByHolder()
	for _, h := range lists.Filter(held.holders, held.own) {
		n += counts[h.ID]
	}
	return n
}

// SecretKeys says that a key of one of the owner's claims came from a Secret.
func (held *OwnerClaims) SecretKeys() bool {
	return slices.ContainsFunc(held.holders, func(h *holder) bool { return h.SecretKey })
}

// Owns says that a claim, which may be nil, is the owner's own and not a predecessor's.
func (held *OwnerClaims) Owns(c *Claim) bool {
	return c != nil && slices.ContainsFunc(held.holders, func(h *holder) bool { return h.ID == c.HolderID && held.own(h) })
}
