package faults

import "testing"

const firstRows = "[{code: free, price: 0}, {code: pro, price: 9}]"

var firstPlans = []string{"(free,0)", "(pro,9)", "(theirs,7)"}

// change is something that a user asks of the writer plans, and that a fault may strike.
type change struct {
	name string
	// fresh says that there is no writer before it.
	fresh   bool
	request func(*scene)
	// plans is the table afterwards, and writes is what it takes to get there.
	plans, writes []string
}

var (
	creation = change{
		name: "creation", fresh: true, request: func(s *scene) { s.create(s.writer("plans", firstRows)) },
		plans: firstPlans, writes: []string{"(INSERT,free)", "(INSERT,pro)"},
	}
	edit = change{
		name: "edit", request: func(s *scene) { s.declare("plans", "[{code: pro, price: 10}, {code: team, price: 25}]") },
		plans: []string{"(pro,10)", "(team,25)", "(theirs,7)"}, writes: []string{"(DELETE,free)", "(INSERT,team)", "(UPDATE,pro)"},
	}
	deletion = change{
		name: "deletion", request: func(s *scene) { s.remove("plans") },
		plans: []string{"(theirs,7)"}, writes: []string{"(DELETE,free)", "(DELETE,pro)"},
	}
	changes = []change{creation, edit, deletion}
)

// prepare brings about what a change starts from.
func (s *scene) prepare(c change) {
	s.t.Helper()
	if !c.fresh {
		creation.request(s)
		s.awaitReady()
		s.exec("DELETE FROM history")
	}
}

// hold requests a change, and returns once the operator is held with it at a place.
func (s *scene) hold(c change, at place) gate {
	s.t.Helper()
	g := s.closeGate(at)
	c.request(s)
	g.awaitOperator()
	return g
}

// requireOnce shows that each of a change's writes has committed once, and that the ledger has just the writer's rows.
func (s *scene) requireOnce(c change) {
	s.t.Helper()
	s.requireRows(storedPlans, c.plans...)
	s.requireRows(history, c.writes...)
	s.requireRows(`SELECT (SELECT count(*) FROM postgreswriter.claims) = count(*), count(*) = count(*) FILTER (WHERE token = '`+token+`')
		FROM plans WHERE code <> 'theirs'`, "(t,t)")
}

// allAtOnce prepares each change in a scene of its own, and then has the operator held with all of them.
func allAtOnce(t *testing.T, places ...place) (works []work) {
	t.Helper()
	for _, at := range places {
		for _, c := range changes {
			works = append(works, work{scene: newScene(t), change: c, gate: gate{place: at}})
			works[len(works)-1].scene.prepare(c)
		}
	}
	// A statement may be held for only so long, so the requests go out together.
	for i, w := range works {
		works[i].gate = w.scene.closeGate(w.gate.place)
	}
	for _, w := range works {
		w.change.request(w.scene)
	}
	for _, w := range works {
		w.gate.awaitOperator()
	}
	return works
}

// work is a change that the operator has in hand.
type work struct {
	scene  *scene
	change change
	gate   gate
}

func openGates(works []work) {
	for _, w := range works {
		w.gate.open()
	}
}

func requireEachOnce(works []work) {
	for _, w := range works {
		w.scene.awaitRecovery()
		w.scene.requireOnce(w.change)
	}
}
