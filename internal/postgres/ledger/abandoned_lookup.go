package ledger

import (
	"fmt"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// claimsPerLookup keeps a statement far from its timeout. It is as many claims as one writer may have.
const claimsPerLookup = 100_000

// fitOneLookup is how many of the first groups one statement looks up: at least one, if there is one.
func fitOneLookup(groups []claimGroup) int {
	claims := 0
	for n, group := range groups {
		claims += group.claims
		if claims > claimsPerLookup && n > 0 {
			return n
		}
	}
	return len(groups)
}

// storedQuery counts, by holder, the claims whose address fits exactly one row, as locate would find them.
// The claims go by way of arrays, so that the series tells the planner their true number. With stale statistics it
// would expect a few, and might read a table without an index once for each.
const storedQuery = `
WITH d AS MATERIALIZED (
	SELECT unnest(holders) AS holder_id, unnest(row_keys)::text[] AS row_key, unnest(match_keys)::text[] AS match_key,
		generate_series(1, %d) AS n
	FROM (SELECT array_agg(holder_id) AS holders, array_agg(row_key) AS row_keys, array_agg(match_key) AS match_keys
		FROM ` + claimsTable + ` WHERE holder_id = ANY ($1::int8[])) AS claims)
SELECT holder_id, count(*) FROM (SELECT d.holder_id FROM d JOIN %s AS t ON %s GROUP BY d.n, d.holder_id HAVING count(*) = 1) AS found
GROUP BY holder_id`

// countStored counts, by holder, the groups' rows that are still in the table. No claim leaves the server.
func (l *Ledger) countStored(tables catalog.Cache, rt *resolvedTarget, groups []claimGroup) (stored map[int64]int, err error) {
	claims := 0
	for _, group := range groups {
		claims += group.claims
	}
	holders := lists.Map(groups, func(g claimGroup) int64 { return g.holder })
	// That frees the table's lock, for which a migration would else wait until all tables are counted.
	err = session.DryRun(l.db, func() error {
		t, by, err := addressedTable(l.db, tables, rt)
		if err != nil {
			return err
		}
		if claims >= session.ManyRows {
			session.AllowWorkMemory(l.db)
		}
		return by.OrUntyped(l.db, func() (err error) {
			stored, err = l.countByHolder(session.Raw(fmt.Sprintf(storedQuery, claims, t.Only(), by.Join()), holders))
			return err
		})
	})
	return stored, err
}
