package ledger

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

const (
	// MaxAbandonedListed bounds a list of abandoned rows. One more entry, without owner or table, counts the rest.
	MaxAbandonedListed = 1000
	// holderPage is how many holders are in memory at once.
	holderPage = 10_000
	// lookupTime bounds the lookups of one count. Claims that they have never got to all count.
	lookupTime = 20 * time.Second
)

// AbandonedCounter counts a database's abandoned rows time after time. Its zero value is ready for use.
//
// A claim counts only if its row is still there, which costs the server a lookup. So the counter remembers the results
// for large holders, and each count repeats only the oldest of them.
type AbandonedCounter struct {
	// Copy may change between counts.
	Copy  Copy
	known map[claimGroup]lookupResult
	round int
}

// claimGroup is the claims of one holder. Once one of them has ended, or the table is another, it is another group.
type claimGroup struct {
	ledger string
	holder int64
	table  uint32
	claims int
}

// lookupResult is how many of a group's rows were stored, and in which count.
type lookupResult struct{ stored, round int }

// Count lists the rows of the cluster's owners that no longer exist, and of a copy's originals, by owner and table.
// It writes nothing.
func (c *AbandonedCounter) Count(ctx context.Context, db session.Database, cluster string, exists func(Owner) bool) ([]Abandoned, error) {
	var count *abandonedCount
	c.round++
	err := db.Run(ctx, "", session.Options{ReadOnly: true}, func(tx *session.Tx) (err error) {
		count = &abandonedCount{
			counter: c, due: c.oldest(), deadline: time.Now().Add(lookupTime), tables: catalog.Cache{}, unreadable: map[uint32]bool{},
			results: map[claimGroup]lookupResult{}, rows: map[Abandoned]int{},
		}
		if count.Ledger, err = Open(tx, nil); err != nil || !count.Exists() {
			return err
		}
		return count.run(ctx, cluster, exists)
	})
	if err != nil {
		return nil, err
	}
	c.known = count.results
	return count.list(), nil
}

// oldest are the results that have stood longest, as many as one statement looks up.
func (c *AbandonedCounter) oldest() map[claimGroup]bool {
	groups := slices.SortedFunc(maps.Keys(c.known), func(a, b claimGroup) int {
		return cmp.Or(cmp.Compare(c.known[a].round, c.known[b].round), cmp.Compare(a.holder, b.holder))
	})
	due := map[claimGroup]bool{}
	for _, group := range groups[:fitOneLookup(groups)] {
		due[group] = true
	}
	return due
}

// abandonedCount is the state of one count.
type abandonedCount struct {
	*Ledger
	counter  *AbandonedCounter
	due      map[claimGroup]bool
	deadline time.Time
	tables   catalog.Cache
	// unreadable tables are tried only once, so that the count gives way if it has met a migration's lock.
	unreadable map[uint32]bool
	// results are what the counter is to know afterwards.
	results map[claimGroup]lookupResult
	// rows go by owner and table. unlisted are those that have been dropped from it.
	rows     map[Abandoned]int
	unlisted int
}

func (c *abandonedCount) run(ctx context.Context, cluster string, exists func(Owner) bool) error {
	copied, holding := c.counter.Copy, map[Owner]bool{}
	err := c.addEach(func(h *holder) (bool, error) {
		if h.Cluster == copied.Namesake(h.owner()).Cluster && h.Namespace == copied.Namespace {
			return false, nil // It is an original.
		}
		living := h.UID != "" && exists(h.owner())
		if living && copied.IsSet() {
			holding[h.owner()] = true
		}
		return !living, nil
	}, "cluster = ?", cluster)
	if err != nil || !copied.IsSet() {
		return err
	}
	return c.addOriginals(ctx, cluster, holding)
}

// addEach counts the rows of the holders that meet an SQL condition, and are abandoned.
func (c *abandonedCount) addEach(abandoned func(*holder) (bool, error), condition string, args ...any) error {
	for after := int64(0); ; {
		var page, left []*holder
		c.queueHolders(&page, holderPage, "id > ? AND "+condition, append([]any{after}, args...)...)
		if err := c.db.Flush(); err != nil {
			return err
		}
		for _, h := range page {
			counts, err := abandoned(h)
			if err != nil {
				return err
			}
			if counts {
				left = append(left, h)
			}
		}
		if err := c.add(left); err != nil || len(page) < holderPage {
			return err
		}
		after = page[len(page)-1].ID
		c.list()
	}
}

// add counts the rows of abandoned holders.
func (c *abandonedCount) add(holders []*holder) error {
	if len(holders) == 0 {
		return nil
	}
	targets, err := c.targetsAround(holders, nil, nil)
	if err != nil {
		return err
	}
	claims, err := c.countByHolder(heldBy(holders).Within("SELECT holder_id, count(*) FROM " + claimsTable + " WHERE %s GROUP BY 1"))
	if err != nil {
		return c.explain(err)
	}
	for _, rt := range lists.Filter(targets, func(rt *resolvedTarget) bool { return rt.current != nil }) {
		here := lists.Filter(holders, func(h *holder) bool { return h.TargetID == rt.Recorded.ID && claims[h.ID] > 0 })
		groups := lists.Map(here, func(h *holder) claimGroup { return claimGroup{c.id, h.ID, rt.Table.OID, claims[h.ID]} })
		stored := c.stillStored(rt, groups)
		for _, h := range lists.Filter(here, func(h *holder) bool { return stored[h.ID] > 0 }) {
			c.rows[Abandoned{Owner: Owner{Cluster: h.Cluster, Namespace: h.Namespace, Name: h.Name}, Table: rt.Table.String()}] += stored[h.ID]
		}
	}
	return nil
}

// stillStored counts, by holder, the claims whose rows nobody has deleted. If the table cannot be read, all count,
// unless an earlier count is known.
func (c *abandonedCount) stillStored(rt *resolvedTarget, groups []claimGroup) map[int64]int {
	stored := map[int64]int{}
	var wanted []claimGroup
	for _, group := range groups {
		result, known := c.counter.known[group]
		stored[group.holder] = group.claims
		if known {
			stored[group.holder], c.results[group] = result.stored, result
		}
		if !known || c.due[group] {
			wanted = append(wanted, group)
		}
	}
	for len(wanted) > 0 && time.Now().Before(c.deadline) && !c.unreadable[rt.Table.OID] {
		part := wanted[:fitOneLookup(wanted)]
		wanted = wanted[len(part):]
		found, err := c.countStored(c.tables, rt, part)
		c.unreadable[rt.Table.OID] = err != nil
		if err != nil {
			break
		}
		for _, group := range part {
			stored[group.holder] = found[group.holder]
			if group.claims >= session.ManyRows {
				c.results[group] = lookupResult{stored[group.holder], c.counter.round}
			}
		}
	}
	return stored
}

// list is in order of owner and table. It also drops from memory the entries that are past MaxAbandonedListed.
func (c *abandonedCount) list() []Abandoned {
	found := slices.SortedFunc(maps.Keys(c.rows), func(a, b Abandoned) int {
		return cmp.Or(cmp.Compare(a.Owner.Namespace, b.Owner.Namespace), cmp.Compare(a.Owner.Name, b.Owner.Name),
			cmp.Compare(a.Table, b.Table), cmp.Compare(a.Owner.Cluster, b.Owner.Cluster))
	})
	listed := min(len(found), MaxAbandonedListed)
	for _, entry := range found[listed:] {
		c.unlisted += c.rows[entry]
		delete(c.rows, entry)
	}
	found = found[:listed]
	for i := range found {
		found[i].Rows = c.rows[found[i]]
	}
	if c.unlisted > 0 {
		found = append(found, Abandoned{Rows: c.unlisted})
	}
	return found
}

// countByHolder reads a result of holders' ids and numbers.
func (l *Ledger) countByHolder(query session.Statement) (map[int64]int, error) {
	counts := map[int64]int{}
	return counts, l.db.Each(query, func(result session.Row) error {
		var id int64
		var n int
		err := result.Scan(&id, &n)
		counts[id] = n
		return err
	})
}
