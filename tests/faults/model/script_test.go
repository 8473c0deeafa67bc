package model

import (
	"fmt"
	"slices"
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
	appInsert action = "application inserts"
	appUpdate action = "application updates"
	appDelete action = "application deletes"
	// appReuse gives a row's primary key, if it is a serial, to a row with another id.
	appReuse action = "application changes an id"
	// appDuplicate gives each id in accounts a row in one more country.
	appDuplicate action = "application duplicates the ids"
	appEmpty     action = "application empties the table"

	// These two stand for several steps, which chance alone would seldom put in that order.
	createAndDelete action = "create, and delete at once"
	widenKey        action = "widen a key that has duplicates"
)

// deck has each action as often as it should come up. A writer that does not exist is created instead.
var deck = []action{
	edit, edit, edit, edit, rekey, rekey, move, move, adopt, adopt, retain, remove, remove, remove,
	appInsert, appInsert, appUpdate, appUpdate, appUpdate, appDelete, appDelete, appDelete, appReuse, appReuse, appDuplicate,
	createAndDelete, createAndDelete, createAndDelete, widenKey,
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
	// values are what the application writes. An update sets the name, the country or, with neither, the note.
	values person
}

func (s step) byApplication() bool {
	return slices.Contains([]action{appInsert, appUpdate, appDelete, appReuse, appDuplicate, appEmpty}, s.action)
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

// scripts generates n steps. Only the rows that the application ends up choosing depend on more than the seed.
func scripts(n int) *rapid.Generator[[]step] {
	return rapid.Custom(func(t *rapid.T) []step {
		var sc script
		for len(sc.steps) < n {
			switch s := (step{action: pick(t, deck...), pause: drawPause(t)}); {
			case s.action == createAndDelete:
				sc.createAndDelete(t)
			case s.action == widenKey:
				sc.widenKey(t)
			case s.byApplication():
				s.drawStatement(t)
				sc.add(s)
			default:
				s.writer = below(t, writerCount)
				s.drawChange(t, sc.specs[s.writer])
				sc.add(s)
			}
		}
		return sc.steps[:n]
	})
}

// script is the steps so far, and the writers that they leave.
type script struct {
	steps []step
	specs [writerCount]*spec
}

func (sc *script) add(s step) {
	sc.steps = append(sc.steps, s)
	switch {
	case s.action == remove:
		sc.specs[s.writer] = nil
	case !s.byApplication():
		sc.specs[s.writer] = &s.spec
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
	s := step{action: edit, writer: oneRowWriters + below(t, writerCount-oneRowWriters)}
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
	s.spec.table, s.spec.wideKey = accounts, false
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

func (s *step) drawStatement(t *rapid.T) {
	table, row := below(t, tableCount), theirs(drawCountry(t))
	switch s.action {
	case appInsert:
		s.values = row
	case appUpdate:
		s.values = pick(t, person{name: row.name}, person{country: row.country}, person{})
	case appReuse:
		table = pick(t, members, accounts, students)
	case appDuplicate:
		table, s.values = accounts, row
	default:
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
	switch s.action {
	case edit:
		s.spec.drawRows(t, s.writer)
		s.legacy = legacy && oneRow
	case rekey:
		if s.spec.wideKey = !s.spec.wideKey; pick(t, false, true) {
			s.spec.drawRows(t, s.writer)
		}
	case move:
		s.spec.table, s.legacy = (s.spec.table+pick(t, 1, 2))%tableCount, legacy
	case adopt:
		s.spec.adoption = drawAdoption(t)
	case retain:
		s.spec.deletion = pick(t, v1.DeletionRetain, v1.DeletionRetain, v1.DeletionDelete)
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
	s.deletion = pick(t, v1.DeletionDelete, v1.DeletionDelete, v1.DeletionDelete, v1.DeletionRetain)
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
