package model

import (
	"fmt"
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// This file and prune_rules_test.go are the contract: what one sync may do to a database. They share no code with the operator.

// spec is what a writer asks for.
type spec struct {
	// connected means through the world's PostgresConnection, not the default connection.
	connected bool
	table     int
	// wideKey means the key (id, country), not (id).
	wideKey  bool
	rows     [idCount]person
	adoption v1.AdoptionPolicy
	deletion v1.DeletionPolicy
	// maxPrune is empty, or a number of rows. approved is the prune whose token is in the annotation.
	maxPrune v1.PruneLimit
	approved pruneID
	rename   *rename
	// undeclared is empty if such rows are ignored. withinCountry narrows them to the countries of the declared rows.
	undeclared    v1.UndeclaredPolicy
	withinCountry bool
	// family says that the writer is in a family world.
	family bool
}

// rename changes an id. The country is the other half of both keys, if they are wide.
type rename struct {
	from, to int
	country  string
}

type origin string

const (
	inserted origin = "inserted"
	managed  origin = "managed"
	taken    origin = "taken"
)

// under is what a row counts as under a policy: an adopted one follows it, unless it is Never.
func (o origin) under(policy v1.AdoptionPolicy) origin {
	switch {
	case o == inserted || policy == v1.AdoptionNever:
		return o
	case policy == v1.AdoptionManage:
		return managed
	}
	return taken
}

// claim is an entry of the ledger. The zero value is none.
type claim struct {
	origin    origin
	writer    int
	abandoned bool
	// copied says that it is the claim of the writer's namesake in production. It then counts as abandoned too.
	copied bool
	// id and country are the key that the row was matched by. country is empty if it was not part of the key.
	id      int
	country string
}

func (c claim) heldBy(writer int) bool { return c.origin != "" && c.writer == writer && !c.abandoned }

// resumableBy says that the claim is the writer's or a predecessor's. Only the world's PostgresConnection has copyOf.
func (c claim) resumableBy(writer int, s spec) bool {
	return c.writer == writer && (!c.copied || s.connected)
}

// write is one row changed by the operator. note tells which of the application's versions of the row it was.
type write struct {
	action string
	at     position
	note   int
	// after lacks the mentor, of whom the log has only the serial. id is the row's after an update.
	after person
	id    int
}

// outcome is the end of a sync, which may report any of the refusals. With one it has changed nothing, unless its prune waits.
type outcome struct {
	after    database
	writes   []write
	refusals []v1.Reason
	// pruned has the table and key of each row that the sync deletes or retires, or would if it were allowed to.
	pruned []string
	// undeclared counts the rows to report, and retired those that are kept retired, held or not.
	undeclared, retired int
	// hasStudents and hasVisits say what refers to the rows to delete.
	hasStudents, hasVisits bool
	// outdated says that the prune waits although nothing is in its way. No writer may rest there.
	outdated bool
}

func (o *outcome) write(action string, at position, after person, id int) {
	after.mentor = ""
	o.writes = append(o.writes, write{action: action, at: at, note: o.after[at].note, after: after, id: id})
}

func (o *outcome) refuse(reason v1.Reason) { o.refusals = append(o.refusals, reason) }

// syncs lists the ways in which a sync may end. The contract is silent on whether a predecessor's row is resumed when the key
// has changed as well, and does not fit the row yet.
func (d database) syncs(writer int, s spec) (ends []outcome) {
	for _, resumeAcrossKeys := range []bool{false, true} {
		found := d.match(writer, s, resumeAcrossKeys)
		whole := d.sync(writer, s, found, true)
		rest, waits := d.syncWithoutPrune(writer, s, found, whole)
		if waits {
			ends = append(ends, rest)
		}
		if !waits || rest.outdated {
			ends = append(ends, whole)
		}
	}
	return ends
}

// matches has the stored rows of each declared one.
type matches struct {
	rows [idCount][]position
	// renamed is the row that has the old key of the rename, if that is to be carried out.
	renamed   []position
	badRename bool
}

func (d *database) match(writer int, s spec, resumeAcrossKeys bool) (found matches) {
	found.renamed, found.badRename = d.findRenamed(writer, s)
	for id, want := range s.rows {
		switch {
		case len(found.renamed) > 0 && id == s.rename.to:
			found.rows[id] = found.renamed
		case want.exists():
			found.rows[id] = d.find(writer, s, id, resumeAcrossKeys, found.renamed)
		}
	}
	return found
}

// keeps says that the row stands for a declared one.
func (m matches) keeps(at position) bool {
	return slices.Contains(m.rows[at.id()], at) || slices.Contains(m.renamed, at)
}

func (d database) sync(writer int, s spec, found matches, prune bool) outcome {
	o := outcome{after: d}
	if found.badRename {
		o.refuse(v1.ReasonInvalidKey)
	}
	if prune {
		o.prune(writer, s, true, func(at position) bool { return found.keeps(at) && d.claimed(at) })
		o.pruneUndeclared(s, found)
		o.checkLimit(s)
	}
	if len(found.renamed) > 0 {
		o.rename(writer, s, found.renamed[0])
	}
	for id, want := range s.rows {
		switch rows := found.rows[id]; {
		case len(found.renamed) > 0 && id == s.rename.to:
		case len(rows) > 1:
			o.refuse(v1.ReasonInvalidKey)
		case len(rows) == 1:
			o.keep(writer, s, rows[0])
		case want.exists():
			o.insert(writer, s, id)
		}
		if want.mentor != "" && !d[positionOf(members, slices.Index(idNames[:], want.mentor), "")].exists() {
			o.refuse(v1.ReasonLookupFailed)
		}
	}
	if len(o.refusals) > 0 {
		o.after, o.writes = d, nil
	}
	return o
}

// withKey returns the stored rows that have a key.
func (d *database) withKey(s spec, id int, country string) []position {
	return slices.DeleteFunc(d.rowsOf(s.table, id), func(at position) bool { return s.wideKey && d[at].country != country })
}

// findRenamed returns the row to rename, if any. bad says that the entry is InvalidKey.
func (d *database) findRenamed(writer int, s spec) (row []position, bad bool) {
	r := s.rename
	if r == nil {
		return nil, false
	}
	declared := func(id int) bool { return s.rows[id].exists() && (!s.wideKey || s.rows[id].country == r.country) }
	old := d.withKey(s, r.from, r.country)
	if declared(r.from) || len(old) != 1 {
		return nil, declared(r.from) || len(old) > 1
	}
	ours := d.claimed(old[0]) && d[old[0]].claim.resumableBy(writer, s)
	switch {
	case !declared(r.to):
		return nil, ours
	case !ours || len(d.withKey(s, r.to, r.country)) > 0:
		return nil, true
	}
	return old, false
}

// find returns the stored rows that have a declared row's key. If there is none, it is the row that the writer holds by
// its former key, however many others have that key.
func (d *database) find(writer int, s spec, id int, resumeAcrossKeys bool, renamed []position) []position {
	rows := slices.DeleteFunc(d.rowsOf(s.table, id), func(at position) bool { return slices.Contains(renamed, at) })
	if !s.wideKey {
		return rows
	}
	heldByID := func(at position) bool {
		return d.claimed(at) && d[at].claim.resumableBy(writer, s) && d[at].claim.country == ""
	}
	for _, fits := range []func(position) bool{
		func(at position) bool { return d[at].country == s.rows[id].country },
		func(at position) bool { return heldByID(at) && !d[at].claim.abandoned },
		func(at position) bool { return heldByID(at) && resumeAcrossKeys },
	} {
		if n := slices.IndexFunc(rows, fits); n >= 0 {
			return rows[n : n+1]
		}
	}
	return nil
}

func (o *outcome) insert(writer int, s spec, id int) {
	want := s.rows[id]
	at := positionOf(s.table, id, want.country)
	if o.after[at].exists() { // The id is unique, and a row with another key has it.
		o.refuse(v1.ReasonConstraintViolation)
	}
	o.write("INSERT", at, want, id)
	o.after[at] = place{person: want, claim: s.claim(writer, id, inserted)}
}

// keep makes a stored row true, and the writer's.
func (o *outcome) keep(writer int, s spec, at position) {
	p, want, held := &o.after[at], s.rows[at.id()], managed
	claimed := o.after.claimed(at)
	switch {
	case claimed && p.claim.resumableBy(writer, s):
		held = p.claim.origin
	case claimed && (!p.claim.abandoned || p.claim.copied && !s.connected):
		o.refuse(v1.ReasonRowConflict)
	case s.adoption == v1.AdoptionNever:
		o.refuse(v1.ReasonRowExists)
	}
	if p.person != want {
		o.write("UPDATE", at, want, at.id())
	}
	p.person, p.claim = want, s.claim(writer, at.id(), held.under(s.adoption))
	o.after.shift(at, positionOf(s.table, at.id(), want.country))
}

// rename updates a row in place, and takes its claim along even where the id is the primary key.
func (o *outcome) rename(writer int, s spec, from position) {
	id := s.rename.to
	want, held := s.rows[id], o.after[from].claim.origin
	to := positionOf(s.table, id, want.country)
	if o.after[to].exists() {
		o.refuse(v1.ReasonConstraintViolation)
	}
	o.write("UPDATE", from, want, id)
	o.after[from].person, o.after[from].claim = want, claim{}
	o.after.shift(from, to)
	o.after[to].claim = s.claim(writer, id, held.under(s.adoption))
}

// claim is the writer's on a declared row.
func (s spec) claim(writer, id int, as origin) claim {
	c := claim{origin: as, writer: writer, id: id}
	if s.wideKey {
		c.country = s.rows[id].country
	}
	return c
}

func (s spec) String() string {
	text := fmt.Sprintf("%s connected=%t wideKey=%t %s %s", tableNames[s.table], s.connected, s.wideKey, s.adoption, s.deletion)
	if s.maxPrune != "" {
		text += fmt.Sprintf(" maxPrune=%s approved=%q", s.maxPrune, s.approved)
	}
	if s.undeclared != "" {
		text += fmt.Sprintf(" undeclared=%s withinCountry=%t", s.undeclared, s.withinCountry)
	}
	if s.rename != nil {
		text += fmt.Sprintf(" renames %s to %s in %s", idNames[s.rename.from], idNames[s.rename.to], s.rename.country)
	}
	for id, row := range s.rows {
		if row.exists() {
			text += fmt.Sprintf(" %s=%v", idNames[id], row)
		}
	}
	return text
}
