package write

import (
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// Blocked is what cannot be written while some stored rows stay as they are.
type Blocked struct {
	// Rows are those of updates and inserts, and Deletes the addresses of rows to delete.
	Rows    map[*declared.Row]bool
	Deletes map[recordset.Address]bool
}

// FindBlocked finds the changes that need a unique value of a row that stays, the deletes of its parents, and whatever has to
// follow those. No constraint counts as deferred, since Executor.Write checks them all. It locks the table, and writes nothing.
func (t Target) FindBlocked(tx *session.Tx, changes []*Row, deletes, staying []*recordset.Located) (blocked Blocked, err error) {
	// Rows that stay count as deletes too. Those give up all of their values, so whatever needs one gets an edge.
	obstacles := asDeletes(staying)
	if len(changes) == 0 || len(obstacles) == 0 {
		return blocked, nil
	}
	writes, err := t.Writes(tx, slices.Concat(obstacles, asDeletes(deletes)), changes)
	if err != nil {
		return blocked, err
	}
	g, err := readDependencies(tx, t.Table, writes, checkedNow)
	if err != nil {
		return blocked, err
	}
	stays := func(n node) bool { return slices.Contains(obstacles, n.write) }
	blocked = Blocked{Rows: map[*declared.Row]bool{}, Deletes: map[recordset.Address]bool{}}
	// A row that stays may be waiting for its parent's rename, and so does not hold that up.
	for _, n := range g.following(stays, func(n node, e edge) bool {
		return e.rule.strict || n.write.action == deleting || !stays(g.nodes[e.first])
	}) {
		if n.write.action == deleting {
			blocked.Deletes[n.record.Address] = true
		} else {
			blocked.Rows[n.record.Row] = true
		}
	}
	return blocked, nil
}

// asDeletes are only for a graph, and cannot be run.
func asDeletes(all []*recordset.Located) []*Write {
	all = lists.Filter(all, func(rows *recordset.Located) bool { return len(rows.Records) > 0 })
	return lists.Map(all, func(rows *recordset.Located) *Write {
		return &Write{table: rows.Table, action: deleting, records: rows.Records, by: rows.By}
	})
}

// following returns the nodes that come after any of the starting ones, along the edges that count.
func (g *graph) following(start func(node) bool, counts func(node, edge) bool) (found []node) {
	followers, reached := make([][]int, len(g.nodes)), make([]bool, len(g.nodes))
	var queue []int
	for n, follower := range g.nodes {
		if start(follower) {
			queue, reached[n] = append(queue, n), true
		}
		for _, e := range follower.after {
			if counts(follower, e) {
				followers[e.first] = append(followers[e.first], n)
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, n := range followers[queue[0]] {
			if !reached[n] {
				queue, reached[n], found = append(queue, n), true, append(found, g.nodes[n])
			}
		}
	}
	return found
}
