package model

import (
	"maps"
	"slices"
)

// An oracle knows every state that a world may be in. Between two steps the operator may have made any number of
// syncs, in any order, so the oracle makes them all. When the world has settled, one state is left.
type oracle struct {
	// revisions are each writer's specs since the world last settled, oldest first.
	revisions [writerCount][]revision
	states    map[state]bool
	// writes are those that some order of syncs makes, and undeclared those of them that prune a row which nobody holds.
	writes, undeclared map[write]bool
}

type revision struct {
	spec     spec
	deleting bool
}

type state struct {
	db database
	// reached is the revision that each writer last wrote. A sync may lag behind an edit, but never goes back.
	reached [writerCount]int
	living  [writerCount]bool
}

// newOracle starts from a settled world. A nil spec is a writer that does not exist.
func newOracle(db database, specs [writerCount]*spec) *oracle {
	o, start := &oracle{writes: map[write]bool{}, undeclared: map[write]bool{}}, state{db: db}
	for writer, s := range specs {
		if s != nil {
			o.revisions[writer], start.living[writer] = []revision{{spec: *s}}, true
		}
	}
	o.explore([]state{start})
	return o
}

func (o *oracle) create(writer int, s spec) {
	o.revisions[writer] = []revision{{spec: s}}
	o.advance(func(st *state) bool {
		free := !st.living[writer]
		st.living[writer], st.reached[writer] = true, 0
		return free
	})
}

func (o *oracle) revise(writer int, r revision) {
	o.revisions[writer] = append(o.revisions[writer], r)
	o.advance(func(*state) bool { return true })
}

// advance applies a step to every state, and drops those in which it cannot have happened.
func (o *oracle) advance(step func(*state) bool) {
	var next []state
	for st := range o.states {
		if step(&st) {
			next = append(next, st)
		}
	}
	o.explore(next)
}

func (o *oracle) explore(queue []state) {
	o.states = map[state]bool{}
	for len(queue) > 0 {
		st := queue[len(queue)-1]
		if queue = queue[:len(queue)-1]; o.states[st] {
			continue
		}
		o.states[st] = true
		for writer, living := range st.living {
			if living {
				queue = append(queue, o.syncs(st, writer)...)
			}
		}
	}
}

// syncs are the states that one more sync of the writer can lead to.
func (o *oracle) syncs(from state, writer int) (next []state) {
	for n := from.reached[writer]; n < len(o.revisions[writer]); n++ {
		r, to := o.revisions[writer][n], from
		var outcomes []outcome
		if r.deleting {
			outcomes, to.living[writer], to.reached[writer] = from.db.cleanups(writer, r.spec), false, 0
		} else {
			outcomes, to.reached[writer] = from.db.syncs(writer, r.spec), n
		}
		for _, end := range outcomes {
			to.db = end.after
			for _, w := range end.writes {
				o.writes[w] = true
				if from.db[w.at].claim.origin == "" && (w.action == "DELETE" || w.after.age == retiredAge) {
					o.undeclared[w] = true
				}
			}
			if r.deleting || to.db != from.db {
				next = append(next, to)
			}
		}
	}
	return next
}

// endings are the databases that the steps may have led to, once every deletion has finished.
func (o *oracle) endings(specs [writerCount]*spec) []database {
	var living [writerCount]bool
	for writer, s := range specs {
		living[writer] = s != nil
	}
	found := map[database]bool{}
	for st := range o.states {
		if st.living == living && st.db.atRest(specs) {
			found[st.db] = true
		}
	}
	return slices.Collect(maps.Keys(found))
}

// atRest says that no writer has anything left to do.
func (d database) atRest(specs [writerCount]*spec) bool {
	for writer, s := range specs {
		if s != nil && len(d.idleSyncs(writer, *s)) == 0 {
			return false
		}
	}
	return true
}

// idleSyncs are the ends of a sync that change nothing.
func (d database) idleSyncs(writer int, s spec) []outcome {
	return slices.DeleteFunc(d.syncs(writer, s), func(o outcome) bool { return o.after != d || o.outdated })
}
