package write

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// guard keeps a delete or an update from reaching other rows through foreign keys that cascade or set a value.
// Keys that only refuse need no guard.
type guard struct {
	table *catalog.Table
	keys  []*catalog.ForeignKey
	// pinned, if set, are the rows of an update. Only the keys that lose what they referred to in them can have acted.
	pinned *pinnedRows
}

// cascadeError says that a write would change rows of another table, or other rows of its own.
type cascadeError struct{ key *catalog.ForeignKey }

func (cascadeError) Error() string { return "a foreign key would change other rows" }

// look spares the server a cascade that watch would only roll back. It proves nothing by finding nothing: a child
// may be inserted a moment later, or be hidden from the role.
func (g guard) look(tx *session.Tx, rows recordset.Batch, by recordset.Addressing) error {
	for _, k := range g.keys {
		if !k.Readable || k.SelfReferring() || k.Parent != g.table.OID {
			continue
		}
		conditions := make([]string, len(k.ChildColumns))
		for i, name := range k.ChildColumns {
			conditions[i] = g.table.Column(k.ParentColumns[i]).Equals("child." + sqltext.Quote(name))
		}
		var found bool
		err := tx.Savepoint(func() error {
			return tx.Scan(rows.Statement(fmt.Sprintf("SELECT EXISTS (SELECT FROM d JOIN %s AS t ON %s JOIN %s AS child ON %s)",
				g.table.Only(), by.Join(), k.Child.Only(), strings.Join(conditions, " AND "))), &found)
		})
		if found {
			return cascadeError{k}
		}
		if err != nil && !session.AboutData(err) {
			return err
		}
	}
	return nil
}

// watch runs a write between two readings of this transaction's own change counters for the referring tables.
// That has no race and needs no privilege on them. The caller rolls back on an error.
// write queues its statements, and has their answers add to affected.
func (g guard) watch(tx *session.Tx, write func(affected *int) error) error {
	var affected int
	if len(g.keys) == 0 {
		return write(&affected)
	}
	before := g.queueCounters(tx)
	if err := write(&affected); err != nil {
		return err
	}
	var now *referents
	if g.pinned != nil {
		now = g.queueReferents(tx, g.pinned.rows, g.pinned.by)
	}
	after := g.queueCounters(tx)
	if err := tx.Flush(); err != nil {
		return err
	}
	if g.pinned != nil {
		keys := g.keys
		g.keys = lists.Filter(keys, func(k *catalog.ForeignKey) bool {
			return now.digests[slices.Index(keys, k)] != g.pinned.digests[slices.Index(keys, k)]
		})
	}
	if len(g.keys) == 0 {
		return nil
	}
	if !tx.Facts().TrackCounts {
		return fault.New(v1.ReasonRowReferenced,
			"track_counts is off, so the operator cannot make sure that foreign keys leave other rows than those of %s alone; turn it on", g.table)
	}
	for _, k := range g.keys {
		var changed int
		for _, child := range k.ChildTree {
			changed += after[child] - before[child]
		}
		if k.SelfReferring() {
			changed -= affected
		}
		if changed > 0 {
			return cascadeError{k}
		}
	}
	return nil
}

func (g guard) queueCounters(tx *session.Tx) map[uint32]int {
	var children []uint32
	for _, k := range g.keys {
		children = append(children, k.ChildTree...)
	}
	counts := map[uint32]int{}
	tx.Queue(session.Raw(`SELECT id::int8,
			pg_catalog.pg_stat_get_xact_tuples_updated(id) + pg_catalog.pg_stat_get_xact_tuples_deleted(id)
		FROM unnest($1::oid[]) AS id`, children), func(result session.Row) error {
		var child uint32
		var count int
		err := result.Scan(&child, &count)
		counts[child] = count
		return err
	})
	return counts
}

// mayActOnUpdate picks the keys that an update of the records could set off. Any assigned column counts, since the
// application may have changed it since it was read, and triggers and generated columns change what nobody assigned.
// A row that moves to another partition is deleted from its own, which can set off a key's ON DELETE.
func mayActOnUpdate(t *catalog.Table, keys *catalog.ForeignKeys, all []recordset.Record) []*catalog.ForeignKey {
	return lists.Filter(keys.Children, func(k *catalog.ForeignKey) bool {
		if t.Kind == catalog.PartitionedTable {
			return k.ActsOnUpdate || k.ActsOnDelete
		}
		return k.ActsOnUpdate && (t.HasTriggers || slices.ContainsFunc(k.ParentColumns, func(name string) bool {
			c := t.Column(name)
			return c.AlwaysDerive || slices.ContainsFunc(all, func(r recordset.Record) bool { return declared.FindCell(r.Cells, c) != nil })
		}))
	})
}

// pinnedRows are locked for an update, with their referents from before it.
type pinnedRows struct {
	rows recordset.Batch
	by   recordset.Addressing
	*referents
}

// referents counts rows, and digests for each of a guard's keys what it refers to in them.
type referents struct {
	count   int
	digests []sql.NullString
}

// pin locks rows that are about to be updated, so that whatever then differs about them is the update's doing.
// The guard it returns passes over keys whose referenced values stay, so that a trigger that touches children on
// purpose is not taken for a cascade.
func (g guard) pin(tx *session.Tx, rows []recordset.Record, by recordset.Addressing) guard {
	addresses := lists.Map(rows, func(r recordset.Record) recordset.Record { return recordset.Record{N: r.N, Address: r.Address} })
	g.pinned = &pinnedRows{addresses, by, g.queueReferents(tx, addresses, by)}
	tx.Then(func() error {
		if g.pinned.count != len(rows) {
			return session.ErrRaced
		}
		return nil
	})
	return g
}

// queueReferents also locks the rows.
func (g guard) queueReferents(tx *session.Tx, rows recordset.Batch, by recordset.Addressing) *referents {
	read, summed := []string{"d.n"}, []string{"count(*)"}
	found := &referents{digests: make([]sql.NullString, len(g.keys))}
	into := []any{&found.count}
	for i, k := range g.keys {
		read = append(read, fmt.Sprintf("ROW(t.tableoid, %s)::text AS k%d",
			sqltext.Commas(lists.Map(k.ParentColumns, func(name string) string { return "t." + sqltext.Quote(name) })), i))
		summed = append(summed, fmt.Sprintf("sha256(textsend(string_agg(k%d, '' ORDER BY n)))::text", i))
		into = append(into, &found.digests[i])
	}
	tx.Queue(rows.OnTable(fmt.Sprintf("SELECT %s FROM (SELECT %s FROM d JOIN %s AS t ON %s FOR NO KEY UPDATE OF t) AS locked",
		sqltext.Commas(summed), sqltext.Commas(read), g.table.Only(), by.Join())), session.Into(into...))
	return found
}
