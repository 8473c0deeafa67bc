package model

import (
	"fmt"
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// This file is the contract: what one sync may do to a database. It shares no code with the operator.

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
	// id and country are the key that the row was matched by. country is empty if it was not part of the key.
	id      int
	country string
}

func (c claim) heldBy(writer int) bool { return c.origin != "" && c.writer == writer && !c.abandoned }

// write is one row changed by the operator. note tells which of the application's versions of the row it was.
type write struct {
	action string
	at     position
	note   int
	after  person
}

// outcome is the end of a sync. One with refusals has changed nothing, and may report any of them.
type outcome struct {
	after    database
	writes   []write
	refusals []v1.Reason
}

// syncs lists the ways in which a sync may end. They differ only where the contract is silent: whether a
// predecessor's row is resumed when the key has changed as well, and does not fit the row yet.
func (d database) syncs(writer int, s spec) [2]outcome {
	return [2]outcome{d.sync(writer, s, false), d.sync(writer, s, true)}
}

func (d database) sync(writer int, s spec, resumeAcrossKeys bool) outcome {
	var found [idCount][]position
	for id, want := range s.rows {
		if want.exists() {
			found[id] = d.find(writer, s, id, resumeAcrossKeys)
		}
	}
	o := outcome{after: d}
	o.prune(writer, s, func(at position) bool { return slices.Contains(found[at.id()], at) && d.claimed(at) })
	for id, want := range s.rows {
		switch {
		case len(found[id]) > 1:
			o.refusals = append(o.refusals, v1.ReasonInvalidKey)
		case len(found[id]) == 1:
			o.keep(writer, s, found[id][0])
		case want.exists():
			o.insert(writer, s, id)
		}
	}
	if len(o.refusals) > 0 {
		return outcome{after: d, refusals: o.refusals}
	}
	return o
}

// find returns the stored rows that have a declared row's key. If there is none, it is the row that the writer holds by
// its former key, however many others have that key.
func (d *database) find(writer int, s spec, id int, resumeAcrossKeys bool) []position {
	rows := d.rowsOf(s.table, id)
	if !s.wideKey {
		return rows
	}
	heldByID := func(at position) bool {
		return d.claimed(at) && d[at].claim.writer == writer && d[at].claim.country == ""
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

// prune ends the writer's claims, and deletes the rows that are the writer's to delete.
func (o *outcome) prune(writer int, s spec, declared func(position) bool) {
	for at := range position(placeCount) {
		p := &o.after[at]
		if !p.claim.heldBy(writer) || declared(at) {
			continue
		}
		if o.after.claimed(at) && s.deletion != v1.DeletionRetain && p.claim.origin.under(s.adoption) != managed {
			o.writes = append(o.writes, write{action: "DELETE", at: at, note: p.note})
			*p = place{}
		}
		p.claim = claim{}
	}
}

func (o *outcome) insert(writer int, s spec, id int) {
	want := s.rows[id]
	at := positionOf(s.table, id, want.country)
	if o.after[at].exists() { // The id is unique, and a row with another key has it.
		o.refusals = append(o.refusals, v1.ReasonConstraintViolation)
	}
	o.writes = append(o.writes, write{action: "INSERT", at: at, after: want})
	o.after[at] = place{person: want, claim: s.claim(writer, id, inserted)}
}

// keep makes a stored row true, and the writer's.
func (o *outcome) keep(writer int, s spec, at position) {
	p, want, held := &o.after[at], s.rows[at.id()], managed
	claimed := o.after.claimed(at)
	switch {
	case claimed && p.claim.writer == writer:
		held = p.claim.origin
	case claimed && !p.claim.abandoned:
		o.refusals = append(o.refusals, v1.ReasonRowConflict)
	case s.adoption == v1.AdoptionNever:
		o.refusals = append(o.refusals, v1.ReasonRowExists)
	}
	if p.person != want {
		o.writes = append(o.writes, write{action: "UPDATE", at: at, note: p.note, after: want})
	}
	p.person, p.claim = want, s.claim(writer, at.id(), held.under(s.adoption))
	o.after.shift(at, positionOf(s.table, at.id(), want.country))
}

// claim is the writer's on a declared row.
func (s spec) claim(writer, id int, as origin) claim {
	c := claim{origin: as, writer: writer, id: id}
	if s.wideKey {
		c.country = s.rows[id].country
	}
	return c
}

// cleanups lists the ways in which a deletion may end. Retain does not wait for a database that is away or busy.
func (d database) cleanups(writer int, s spec) []outcome {
	clean := outcome{after: d}
	clean.prune(writer, s, func(position) bool { return false })
	if s.deletion != v1.DeletionRetain {
		return []outcome{clean}
	}
	for at := range d {
		if c := &d[at].claim; c.heldBy(writer) {
			c.abandoned = true
		}
	}
	return []outcome{clean, {after: d}}
}

func (s spec) String() string {
	text := fmt.Sprintf("%s connected=%t wideKey=%t %s %s", tableNames[s.table], s.connected, s.wideKey, s.adoption, s.deletion)
	for id, row := range s.rows {
		if row.exists() {
			text += fmt.Sprintf(" %s=%v", idNames[id], row)
		}
	}
	return text
}
