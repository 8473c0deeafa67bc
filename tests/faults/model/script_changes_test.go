package model

import (
	"cmp"
	"slices"

	"pgregory.net/rapid"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// familyDeck is deck for a family world, whose writers stay on their tables.
var familyDeck = []action{
	edit, edit, edit, rekey, adopt, retain, limit, scope, renameRow, renameRow, retireRow, cutFile, refresh, removeFamily,
	replaceParent, replaceParent, replaceParent, replaceParent, replaceParent, replaceParent,
	appInsert, appUpdate, appUpdate, appDelete, appReuse, appVisit, appVisit, appEndVisits, appEndVisits,
}

// endReferences leave nothing but the child's own rows in the way of the parent's deletion.
var endReferences = []step{{action: appEndVisits}, {action: appEndMentors}}

// joinFamily fits a step to a family world. The child deletes what it holds, so that deleting it frees the parent.
func (sc *script) joinFamily(t *rapid.T, s *step) {
	s.spec.family, s.spec.connected, s.spec.table = true, true, members
	if s.writer == parentWriter {
		return
	}
	s.spec.table, s.spec.wideKey, s.spec.deletion, s.spec.adoption = students, false, v1.DeletionDelete, v1.AdoptionTakeOver
	mentors := []string{""}
	if parent := sc.specs[parentWriter]; parent != nil {
		for _, id := range parent.ids(true) {
			mentors = append(mentors, idNames[id], idNames[id])
		}
	}
	for _, id := range s.spec.ids(true) {
		if s.action == create || s.action == edit {
			s.spec.rows[id].mentor = pick(t, mentors...)
		}
	}
}

// ids are those that the spec declares, or else those that it could.
func (s spec) ids(declared bool) (ids []int) {
	for id, row := range s.rows[:idCount-1] {
		if row.exists() == declared {
			ids = append(ids, id)
		}
	}
	return ids
}

// drawRename gives one of some declared rows a free id, if there is one of each.
func (s *spec) drawRename(t *rapid.T, from []int) {
	to := s.ids(false)
	if len(from) > 0 && len(to) > 0 {
		r := &rename{from: pick(t, from...), to: pick(t, to...)}
		r.country = s.rows[r.from].country
		s.rename, s.rows[r.to], s.rows[r.from] = r, s.rows[r.from], person{}
	}
}

func (s *spec) drawUndeclared(t *rapid.T) {
	s.undeclared, s.withinCountry = pick(t, "", v1.UndeclaredReport, v1.UndeclaredPrune, v1.UndeclaredPrune), pick(t, false, true)
}

func drawDocumentWriter(t *rapid.T) int { return oneRowWriters + below(t, writerCount-oneRowWriters) }

// ensure returns a step that edits the writer and changes nothing yet. It creates the writer if need be.
func (sc *script) ensure(t *rapid.T, writer int) step {
	if sc.specs[writer] == nil {
		sc.add(sc.change(t, create, writer))
	}
	return step{action: edit, writer: writer, spec: *sc.specs[writer], pause: drawPause(t)}
}

// replaceParent gives a member another id, with or without a rename, and has the students follow. Either writer may go first.
func (sc *script) replaceParent(t *rapid.T) {
	parent, child := sc.ensure(t, parentWriter), sc.ensure(t, childWriter)
	parent.spec.rename, parent.spec.maxPrune, child.spec.maxPrune = nil, "", ""
	mentors := slices.DeleteFunc(parent.spec.ids(true), func(id int) bool {
		return !slices.ContainsFunc(child.spec.rows[:], func(student person) bool { return student.mentor == idNames[id] })
	})
	unready := len(mentors) == 0 || len(parent.spec.ids(false)) == 0
	if unready {
		// No member has both students and an id to go to, so these steps see to that.
		parent.spec.rows[0], parent.spec.rows[1] = person{name: writerNames[parentWriter], age: 50, country: countries[0]}, person{}
		child.spec.rows = [idCount]person{2: {name: writerNames[childWriter], age: 20, country: countries[0], mentor: idNames[0]}}
		child.spec.rename, mentors = nil, []int{0}
		sc.add(parent)
		sc.add(child)
	}
	parent.spec.drawRename(t, mentors)
	r := parent.spec.rename
	parent.spec.rename = pick(t, r, nil)
	for _, id := range child.spec.ids(true) {
		mentor := &child.spec.rows[id].mentor
		if *mentor != "" && !parent.spec.rows[slices.Index(idNames[:], *mentor)].exists() {
			*mentor = idNames[r.to]
		}
	}
	both := rapid.Permutation([]step{parent, child}).Draw(t, "order")
	// Settling in between shows the state in which the first one waits for the second.
	both[0].startsRound, both[1].startsRound = unready, pick(t, false, true)
	sc.add(both[0])
	sc.add(both[1])
}

// removeFamily takes one round, since the parent's deletion may have to wait for the child's.
func (sc *script) removeFamily(t *rapid.T) {
	for n, s := range endReferences {
		s.startsRound = n == 0
		sc.add(s)
	}
	for _, writer := range rapid.Permutation([]int{parentWriter, childWriter}).Draw(t, "order") {
		if current := sc.specs[writer]; current != nil {
			sc.add(step{action: remove, writer: writer, spec: *current, pause: drawPause(t)})
		}
	}
}

// cutFile drops rows under a limit, and approves that. The token stays, and must approve no later cut of other rows.
func (sc *script) cutFile(t *rapid.T) {
	s := sc.ensure(t, drawDocumentWriter(t))
	s.spec.maxPrune, s.spec.rename = pick[v1.PruneLimit](t, "0", "0", "1"), nil
	for n := range 2 {
		ids := s.spec.ids(true)
		if len(ids) == 0 {
			break
		}
		s.spec.rows[pick(t, ids...)] = person{}
		sc.add(s)
		if n == 0 {
			sc.add(step{action: approve, startsRound: true})
		}
	}
}

// retireRow drops a row under Retire. Then the application may revive it.
func (sc *script) retireRow(t *rapid.T) {
	writer := parentWriter
	if !sc.family {
		writer = drawDocumentWriter(t)
	}
	s := sc.ensure(t, writer)
	s.spec.deletion, s.spec.rename = v1.DeletionRetire, nil
	id := pick(t, append(s.spec.ids(true), 0)...)
	at := positionOf(s.spec.table, id, cmp.Or(s.spec.rows[id].country, countries[0]))
	s.spec.rows[id] = person{}
	sc.add(s)
	if pick(t, false, true) {
		sc.add(step{action: appUpdate, at: at, values: person{age: 99}, pause: drawPause(t)})
	}
}

// sweep prunes the undeclared rows of a table that has rows of the application's and of a rival, who may have abandoned them.
func (sc *script) sweep(t *rapid.T) {
	s := sc.ensure(t, drawDocumentWriter(t))
	rival := sc.ensure(t, below(t, oneRowWriters))
	rival.spec.table, s.spec.rows[rival.writer] = s.spec.table, person{}
	sc.add(rival)
	for _, country := range countries[:2] {
		at := positionOf(s.spec.table, below(t, idCount), country)
		sc.add(step{action: appInsert, at: at, values: theirs(country), pause: drawPause(t)})
	}
	s.spec.drawUndeclared(t)
	s.spec.undeclared, s.spec.maxPrune = v1.UndeclaredPrune, ""
	sc.add(s)
}

// refresh restores an earlier dump, or one that it takes now.
func (sc *script) refresh(t *rapid.T) {
	if !sc.dumped || pick(t, false, false, false, true) {
		sc.add(step{action: dump, startsRound: true})
		sc.dumped = true
	}
	sc.add(step{action: refresh, pause: drawPause(t)})
}
