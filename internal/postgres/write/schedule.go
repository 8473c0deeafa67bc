package write

import (
	"cmp"
	"fmt"
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// phase is the records of one write that can go before the next write has a turn. Only in a table that refers to itself does
// a write need more than one.
type phase struct {
	write *Write
	// records are in the order of their levels, and level has each one's by its number. Only updates have levels.
	records []recordset.Record
	level   map[int]int
	// cycle is set if one of the records is in a cycle, and describes that.
	cycle func() error
}

// turns is the order in which the kinds of write take turns.
var turns = []kind{deleting, updating, inserting}

// position is when a record is written.
type position struct{ turn, level int }

func (p position) compare(other position) int {
	return cmp.Or(p.turn-other.turn, p.level-other.level)
}

// next is the first position after p for a kind of write. Inserts or deletes that share a turn share a statement.
func (p position) next(action kind) position {
	wait := (slices.Index(turns, action) + len(turns) - p.turn%len(turns)) % len(turns)
	if wait == 0 && action == updating {
		return position{p.turn, p.level + 1}
	}
	return position{turn: p.turn + wait}
}

func later(a, b position) position {
	if a.compare(b) < 0 {
		return b
	}
	return a
}

// schedule gives each record the earliest position after those that it waits for. Records in a cycle get one too, so that the
// server has the last word: one statement satisfies foreign keys that form a cycle, and a trigger may resolve a swap.
func (g *graph) schedule() []*phase {
	group, swap := g.components(func(edge) bool { return true }), g.components(func(e edge) bool { return e.rule.strict })
	order := make([]int, len(g.nodes))
	for n := range order {
		order[n] = n
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(group[a]-group[b], swap[a]-swap[b], a-b) })
	at, cycles := make([]position, len(order)), make([][]int, len(order))
	for _, members := range runsOf(order, func(a, b int) bool { return group[a] == group[b] }) {
		g.place(members, group, swap, at)
		cycle := g.cycleAmong(members, swap)
		for _, n := range members {
			cycles[n] = cycle
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(at[a].compare(at[b]), g.compare(a, b)) })
	var phases []*phase
	for _, members := range runsOf(order, func(a, b int) bool { return at[a].turn == at[b].turn && g.nodes[a].write == g.nodes[b].write }) {
		p := &phase{write: g.nodes[members[0]].write, level: map[int]int{}}
		for _, n := range members {
			r := *g.nodes[n].record
			p.records, p.level[r.N] = append(p.records, r), at[n].level
			if p.cycle == nil && cycles[n] != nil {
				p.cycle = func() error { return g.cycleFailure(cycles[n]) }
			}
		}
		phases = append(phases, p)
	}
	return append(phases, lists.Map(g.elsewhere, func(w *Write) *phase { return &phase{write: w, records: w.records} })...)
}

// place positions a component of the graph. Inside it only the edges of indexes count.
func (g *graph) place(members, group, swap []int, at []position) {
	var start position
	for _, n := range members {
		for _, e := range g.nodes[n].after {
			if group[e.first] != group[n] {
				start = later(start, at[e.first])
			}
		}
	}
	for _, n := range members {
		latest := start
		for _, e := range g.nodes[n].after {
			if e.rule.strict && swap[e.first] != swap[n] {
				latest = later(latest, at[e.first])
			}
		}
		at[n] = latest.next(g.nodes[n].write.action)
	}
}

// compare puts nodes in the declared order, write by write.
func (g *graph) compare(a, b int) int {
	if g.nodes[a].write != g.nodes[b].write {
		return a - b
	}
	return g.nodes[a].record.N - g.nodes[b].record.N
}

// cycleAmong returns members of a component that cannot be written: those that swap unique values, or else all if they wait for
// each other and cannot share a statement.
func (g *graph) cycleAmong(members, swap []int) []int {
	if len(members) == 1 {
		return nil
	}
	for _, run := range runsOf(members, func(a, b int) bool { return swap[a] == swap[b] }) {
		if len(run) > 1 {
			return run
		}
	}
	if slices.ContainsFunc(members, func(n int) bool { return g.nodes[n].write != g.nodes[members[0]].write }) {
		return members
	}
	return nil
}

func (g *graph) cycleFailure(members []int) error {
	const mostNamed = 5
	members = slices.Sorted(slices.Values(members))
	var constraints []string
	for _, n := range members {
		for _, e := range g.nodes[n].after {
			_, inside := slices.BinarySearch(members, e.first)
			if inside && e.first != n {
				constraints = append(constraints, sqltext.Display(e.rule.constraint))
			}
		}
	}
	slices.Sort(constraints)
	slices.SortFunc(members, g.compare)
	rows := sqltext.Commas(lists.Map(members[:min(len(members), mostNamed)], func(n int) string {
		return g.nodes[n].write.name(*g.nodes[n].record)
	}))
	if len(members) > mostNamed {
		rows += fmt.Sprintf(" and %d more", len(members)-mostNamed)
	}
	return fault.New(v1.ReasonConstraintViolation,
		"%d rows wait for each other under constraint %s of table %s, as in a swap, so no order of writing them works: %s; "+
			"replace the constraint with a DEFERRABLE one, or make the change in two steps, by way of a value that is free",
		len(members), fault.List(slices.Compact(constraints)), g.nodes[members[0]].write.table, rows)
}

// runsOf splits a list between neighbours that do not belong together.
func runsOf[T any](all []T, together func(a, b T) bool) (runs [][]T) {
	start := 0
	for i := range all {
		if i == len(all)-1 || !together(all[i], all[i+1]) {
			runs, start = append(runs, all[start:i+1:i+1]), i+1
		}
	}
	return runs
}

// try writes some of the phase's records, level by level.
func (p *phase) try(part []recordset.Record) error {
	if p.write.action != updating {
		return p.write.try(part)
	}
	return p.write.tryLevels(runsOf(part, func(a, b recordset.Record) bool { return p.level[a.N] == p.level[b.N] }))
}

// runPhases is runInOrder for records whose order has been worked out.
func runPhases(tx *session.Tx, phases []*phase) error {
	// Many subtransactions slow the whole server's snapshots, so many phases get one each only to find which of them fails.
	const mostSavepoints = 16
	if len(phases) > mostSavepoints {
		if err := tx.Savepoint(func() error { return tryPhases(phases) }); !refusal(err) {
			return err
		}
	}
	for _, p := range phases {
		err := tx.Savepoint(func() error { return p.try(p.records) })
		if err = p.write.searchOrder(tx, p.records, err); err != nil {
			return p.explain(tx, err)
		}
	}
	return nil
}

func tryPhases(phases []*phase) error {
	for _, p := range phases {
		if err := p.try(p.records); err != nil {
			return err
		}
	}
	return nil
}

// explain leaves the failure with the whole write, where the executor looks for it.
func (p *phase) explain(tx *session.Tx, cause error) error {
	w := p.write
	if p.cycle != nil && (clash(cause) || w.failedOnItself(cause)) {
		w.cause, w.inCycle = cause, true
		return p.cycle()
	}
	part := *w
	part.records, part.try = p.records, p.try
	err := part.nameCulprit(tx, cause)
	w.cause, w.culprit = part.cause, part.culprit
	return err
}
