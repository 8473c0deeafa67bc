package model

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

type action string

const (
	create    action = "create"
	edit      action = "edit"
	rekey     action = "re-key"
	move      action = "move"
	adopt     action = "set adoptionPolicy"
	retain    action = "set deletionPolicy"
	remove    action = "delete"
	limit     action = "set maxPrune"
	scope     action = "set undeclared"
	renameRow action = "rename a row"
	appInsert action = "application inserts"
	appUpdate action = "application updates"
	appDelete action = "application deletes"
	// appReuse gives a row's primary key, if it is a serial, to a row with another id.
	appReuse action = "application changes an id"
	// appDuplicate gives each id in accounts a row in one more country.
	appDuplicate  action = "application duplicates the ids"
	appEmpty      action = "application empties the table"
	appVisit      action = "application refers to a member"
	appEndVisits  action = "application ends its references"
	appEndMentors action = "application clears the mentors"

	approve action = "approve a held prune"
	dump    action = "dump the database"
	refresh action = "refresh the database from the dump, as a copy of production"

	// These stand for several steps, which chance alone would seldom put in that order.
	createAndDelete action = "create, and delete at once"
	widenKey        action = "widen a key that has duplicates"
	retireRow       action = "retire a row"
	cutFile         action = "cut a file that has maxPrune"
	sweep           action = "prune undeclared rows beside a rival's"
	replaceParent   action = "replace or rename a parent in both writers"
	removeFamily    action = "delete parent and child"
)

// deck has each action as often as it should come up. A writer that does not exist is created instead.
var deck = []action{
	edit, edit, edit, edit, rekey, rekey, move, move, adopt, adopt, retain, remove, remove, remove,
	appInsert, appInsert, appUpdate, appUpdate, appUpdate, appDelete, appDelete, appDelete, appReuse, appReuse, appDuplicate,
	createAndDelete, createAndDelete, createAndDelete, widenKey,
	limit, scope, renameRow, renameRow, retireRow, cutFile, sweep, refresh,
}

// firstWrite is how long the operator waits before it writes a new writer's rows.
const firstWrite = time.Second

// A step is one thing that a user or the application does.
type step struct {
	action action
	// pause comes before the step. It spreads the steps over the sync that the previous one started.
	pause time.Duration
	// startsRound lets the world settle first.
	startsRound bool

	writer int
	spec   spec
	// legacy means through v1alpha1.
	legacy bool

	at    position
	newID int
	// values are what the application writes. An update sets the name, the age, the country or else the note.
	values person
}

func (s step) byApplication() bool {
	return strings.HasPrefix(string(s.action), "application ")
}

func (s step) String() string {
	switch {
	case s.action == appReuse:
		return fmt.Sprintf("%s: %s to %s", s.action, s.at, idNames[s.newID])
	case s.action == appDuplicate || s.action == appEmpty:
		return fmt.Sprintf("%s: %s %v", s.action, tableNames[accounts], s.values)
	case s.byApplication():
		return fmt.Sprintf("%s: %s %v", s.action, s.at, s.values)
	}
	return fmt.Sprintf("%s %s (v1alpha1: %t): %s", s.action, writerNames[s.writer], s.legacy, s.spec)
}

// scripts generates about n steps. Only the rows that the application ends up choosing depend on more than the seed.
func scripts(n int, family bool) *rapid.Generator[[]step] {
	return rapid.Custom(func(t *rapid.T) []step {
		sc, cards := &script{family: family}, deck
		if family {
			cards = familyDeck
		}
		series := map[action]func(*rapid.T){
			createAndDelete: sc.createAndDelete, widenKey: sc.widenKey, cutFile: sc.cutFile, sweep: sc.sweep, refresh: sc.refresh,
			retireRow: sc.retireRow, replaceParent: sc.replaceParent, removeFamily: sc.removeFamily,
		}
		for len(sc.steps) < n {
			switch s := (step{action: pick(t, cards...), pause: drawPause(t)}); {
			case series[s.action] != nil:
				series[s.action](t)
			case s.byApplication():
				s.drawStatement(t, family)
				sc.add(s)
			case family:
				sc.add(sc.change(t, s.action, pick(t, parentWriter, parentWriter, childWriter)))
			default:
				sc.add(sc.change(t, s.action, below(t, writerCount)))
			}
		}
		return sc.steps
	})
}

// script is the steps so far, and the writers that they leave.
type script struct {
	family, dumped bool
	steps          []step
	specs          [writerCount]*spec
}

// change draws a user's step.
func (sc *script) change(t *rapid.T, a action, writer int) step {
	s := step{action: a, writer: writer, pause: drawPause(t)}
	s.drawChange(t, sc.specs[writer])
	if sc.family {
		sc.joinFamily(t, &s)
	}
	return s
}

func (sc *script) add(s step) {
	s.spec.makeValid(s.writer)
	sc.steps = append(sc.steps, s)
	switch {
	case s.action == remove:
		sc.specs[s.writer] = nil
	case !s.byApplication() && !slices.Contains([]action{approve, dump, refresh}, s.action):
		sc.specs[s.writer] = &s.spec
	}
}

// makeValid drops what the API or the connection would refuse. The token of a one-row writer's prune leaves out its key, which
// the model does not follow.
func (s *spec) makeValid(writer int) {
	if writer < oneRowWriters {
		s.maxPrune, s.undeclared, s.rename = "", "", nil
	}
	if !s.connected {
		s.undeclared = ""
	}
	if !s.connected && s.deletion == v1.DeletionRetire {
		s.deletion = v1.DeletionDelete
	}
	if s.undeclared == v1.UndeclaredPrune && s.deletion == v1.DeletionRetain {
		s.undeclared = v1.UndeclaredReport
	}
	if s.undeclared == v1.UndeclaredPrune && s.maxPrune == "" {
		s.maxPrune = "9"
	}
}

// createAndDelete aims a DELETE at the operator's first patch, or at its first write. The API server removes an object
// that had no finalizer when the request began, even if it has one by now.
func (sc *script) createAndDelete(t *rapid.T) {
	s := step{writer: slices.Index(sc.specs[:], nil)}
	if s.writer < 0 {
		s.writer = below(t, writerCount)
		sc.add(step{action: remove, writer: s.writer, spec: *sc.specs[s.writer]})
	}
	s.drawChange(t, nil)
	sc.add(s)
	s.action, s.pause, s.legacy = remove, time.Duration(below(t, pick(t, 20, 50, 150)))*time.Millisecond, pick(t, false, true)
	s.pause += pick(t, 0, 0, 0, firstWrite)
	sc.add(s)
}

// widenKey has a writer hold rows by their ids, the application add rows with the same ids, and the user follow the
// advice of InvalidKey: add the country to the key.
func (sc *script) widenKey(t *rapid.T) {
	s := step{action: edit, writer: drawDocumentWriter(t)}
	if current := sc.specs[s.writer]; current != nil {
		s.spec = *current
	} else {
		s.drawChange(t, nil)
	}
	order := rapid.Permutation(countries[:]).Draw(t, "countries")
	declare := func(country string) {
		for id := range idCount - 1 {
			s.spec.rows[id] = person{name: writerNames[s.writer], age: 40, country: country}
		}
	}
	table := positionOf(accounts, 0, countries[0])
	sc.add(step{action: appEmpty, at: table})
	s.spec.table, s.spec.wideKey, s.spec.rename, s.spec.undeclared = accounts, false, nil, ""
	declare(order[0])
	sc.add(s)
	sc.add(step{action: appDuplicate, at: table, values: theirs(order[1]), startsRound: true})
	// An update moves a row behind the newer ones, in the order in which a scan meets them.
	sc.add(step{action: appUpdate, at: positionOf(accounts, below(t, idCount-1), order[0])})
	s.action, s.pause, s.spec.wideKey = rekey, drawPause(t), true
	declare(order[2])
	sc.add(s)
}

func drawPause(t *rapid.T) time.Duration {
	return time.Duration(pick(t, 0, 0, 2, 5, 10, 20, 50, 150))*time.Millisecond + pick(t, 0, 0, 0, 0, 0, 0, 0, 0, 0, firstWrite)
}

func theirs(country string) person { return person{name: "theirs", age: 99, country: country} }

func (s *step) drawStatement(t *rapid.T, family bool) {
	table, row := below(t, tableCount), theirs(drawCountry(t))
	switch s.action {
	case appInsert:
		s.values = row
	case appUpdate:
		s.values = pick(t, person{name: row.name}, person{age: row.age}, person{country: row.country}, person{})
	case appReuse:
		table = pick(t, members, accounts, students)
	case appDuplicate:
		table, s.values = accounts, row
	case appVisit:
		table = members
	default:
	}
	if family {
		table = min(table, members)
	}
	s.at, s.newID = positionOf(table, below(t, idCount), row.country), below(t, idCount)
}

func (s *step) drawChange(t *rapid.T, current *spec) {
	oneRow, legacy := s.writer < oneRowWriters, pick(t, false, true)
	if current == nil {
		s.action, s.legacy = create, legacy && oneRow
		s.spec = drawSpec(t, s.writer, s.legacy)
		return
	}
	s.spec = *current
	// The default connection lets only a one-row writer adopt, and only by its id.
	if !s.spec.connected && (s.action == adopt && !oneRow || s.action == rekey && oneRow) {
		s.action = edit
	}
	if oneRow && slices.Contains([]action{limit, scope, renameRow}, s.action) {
		s.action = edit
	}
	switch s.action {
	case limit:
		s.spec.maxPrune = pick[v1.PruneLimit](t, "", "", "0", "1", "2")
	case scope:
		s.spec.drawUndeclared(t)
	case renameRow:
		s.spec.drawRename(t, s.spec.ids(true))
	case edit:
		s.spec.drawRows(t, s.writer)
		// A writer whose prune stays held would write nothing more.
		s.spec.maxPrune, s.legacy = pick(t, s.spec.maxPrune, ""), legacy && oneRow
	case rekey:
		if s.spec.wideKey = !s.spec.wideKey; pick(t, false, true) {
			s.spec.drawRows(t, s.writer)
		}
	case move:
		s.spec.table, s.legacy = (s.spec.table+pick(t, 1, 2))%tableCount, legacy
	case adopt:
		s.spec.adoption = drawAdoption(t)
	case retain:
		s.spec.deletion = pick(t, v1.DeletionRetain, v1.DeletionRetain, v1.DeletionRetire, v1.DeletionRetire, v1.DeletionDelete)
	default:
		s.legacy = legacy
	}
}

func drawSpec(t *rapid.T, writer int, legacy bool) spec {
	s := spec{table: below(t, tableCount), adoption: v1.AdoptionTakeOver, deletion: v1.DeletionDelete}
	s.drawRows(t, writer)
	if legacy {
		return s
	}
	oneRow := writer < oneRowWriters
	s.connected, s.adoption = pick(t, true, true, true, false), v1.AdoptionNever
	s.deletion = pick(t, v1.DeletionDelete, v1.DeletionDelete, v1.DeletionDelete, v1.DeletionRetain, v1.DeletionRetire)
	if s.connected || oneRow {
		s.adoption = drawAdoption(t)
	}
	if s.connected || !oneRow {
		s.wideKey = pick(t, false, false, true)
	}
	return s
}

// drawRows edits a one-row writer's row, and adds, edits or drops some of any other's.
func (s *spec) drawRows(t *rapid.T, writer int) {
	row := func() person {
		return person{name: writerNames[writer], age: rapid.Int32Range(1, 90).Draw(t, "age"), country: drawCountry(t)}
	}
	if writer < oneRowWriters {
		s.rows[writer] = row()
		return
	}
	for id := range idCount - 1 {
		if pick(t, false, true, true) {
			s.rows[id] = pick(t, row(), person{})
		}
	}
	// An entry whose old key is declared again stops the writer, so most users remove it.
	if s.rename != nil && s.rows[s.rename.from].exists() && pick(t, false, true, true, true) {
		s.rename = nil
	}
}

func drawCountry(t *rapid.T) string { return countries[pick(t, 0, 0, 0, 0, 1, 2)] }

func drawAdoption(t *rapid.T) v1.AdoptionPolicy {
	return pick(t, v1.AdoptionNever, v1.AdoptionManage, v1.AdoptionManage, v1.AdoptionTakeOver, v1.AdoptionTakeOver)
}

func pick[T any](t *rapid.T, choices ...T) T { return choices[below(t, len(choices))] }

// below draws evenly. rapid's own integers favour small values, which would starve the end of the deck.
func below(t *rapid.T, n int) int {
	drawn := 0
	for _, bit := range rapid.SliceOfN(rapid.Bool(), 10, 10).Draw(t, "bits") {
		if drawn *= 2; bit {
			drawn++
		}
	}
	return drawn % n
}
