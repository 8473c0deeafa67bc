package model

import (
	"fmt"
	"slices"
	"strconv"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// pruneID is equal for the prunes that one token approves.
type pruneID string

func (o *outcome) pruneID(s spec) pruneID {
	return pruneID(fmt.Sprint("retire: ", s.deletion == v1.DeletionRetire, slices.Sorted(slices.Values(o.pruned))))
}

func (s spec) declared() int {
	return len(slices.DeleteFunc(slices.Clone(s.rows[:]), func(row person) bool { return !row.exists() }))
}

func (s spec) isParent() bool { return s.family && s.table == members }
func (s spec) isChild() bool  { return s.family && s.table == students }

// prune deletes or retires the rows that are the writer's to prune, and ends its claims. A living writer keeps those on the
// retired rows of its table.
func (o *outcome) prune(writer int, s spec, living bool, declared func(position) bool) {
	retiring := s.deletion == v1.DeletionRetire
	for at := range position(placeCount) {
		c, fits := o.after[at].claim, o.after.claimed(at)
		if !c.heldBy(writer) || declared(at) {
			continue
		}
		if fits && (retiring || s.deletion == v1.DeletionDelete && c.origin.under(s.adoption) != managed) {
			o.remove(s, at, c.country)
		}
		if !fits || !retiring || !living || at.table() != s.table {
			o.after[at].claim = claim{}
		} else {
			o.retired++
		}
	}
}

// remove deletes or retires one row. country is empty unless it is part of the row's key.
func (o *outcome) remove(s spec, at position, country string) {
	p := &o.after[at]
	switch {
	case s.deletion != v1.DeletionRetire:
		o.hasStudents, o.hasVisits = o.hasStudents || len(o.after.studentsOf(at)) > 0, o.hasVisits || p.visited
		if o.after.referenced(at) {
			o.refuse(v1.ReasonRowReferenced)
		}
		o.write("DELETE", at, person{}, 0)
		*p = place{}
	case p.age == retiredAge:
		return
	default:
		p.age = retiredAge
		o.write("UPDATE", at, p.person, at.id())
	}
	o.pruned = append(o.pruned, fmt.Sprintf("%s %s %s", tableNames[at.table()], idNames[at.id()], country))
}

// pruneUndeclared spares every row whose primary key has a claim, whoever's it is and whether or not it still fits.
func (o *outcome) pruneUndeclared(s spec, found matches) {
	for at := range position(placeCount) {
		p := o.after[at]
		inScope := !s.withinCountry || slices.ContainsFunc(s.rows[:], func(row person) bool { return row.country == p.country })
		if at.table() != s.table || !p.exists() || !inScope || p.claim.origin != "" || found.keeps(at) {
			continue
		}
		switch s.undeclared {
		case v1.UndeclaredReport:
			o.undeclared++
		case v1.UndeclaredPrune:
			if s.deletion == v1.DeletionRetire {
				o.retired++
			}
			if !s.wideKey {
				p.country = ""
			}
			o.remove(s, at, p.country)
		}
	}
}

func (o *outcome) checkLimit(s spec) {
	most, err := strconv.Atoi(string(s.maxPrune))
	if err == nil && len(o.pruned) > most && o.pruneID(s) != s.approved {
		o.refuse(v1.ReasonPruneHeld)
	}
}

// syncWithoutPrune is the exception to "all rows or none": the rows to delete have children in a table where another writer
// holds rows, and in no other. It is a second transaction, so the children may have moved by then.
func (d database) syncWithoutPrune(writer int, s spec, found matches, whole outcome) (rest outcome, allowed bool) {
	childrenHeld := slices.ContainsFunc(d[:idCount], func(student place) bool { return student.claim.origin != "" })
	if !s.isParent() || !childrenHeld || whole.hasVisits || slices.Contains(whole.refusals, v1.ReasonPruneHeld) {
		return rest, false
	}
	rest = d.sync(writer, s, found, false)
	allowed, rest.outdated = len(rest.refusals) == 0, !whole.hasStudents
	rest.refuse(v1.ReasonRowReferenced)
	return rest, allowed
}

// cleanups lists the ways in which a deletion may end: none, while it is blocked. Retain does not wait for a database that is
// away or busy. Neither maxPrune nor undeclared has a say.
func (d database) cleanups(writer int, s spec) []outcome {
	clean := outcome{after: d}
	clean.prune(writer, s, false, func(position) bool { return false })
	switch {
	case len(clean.refusals) > 0:
		return nil
	case s.deletion != v1.DeletionRetain:
		return []outcome{clean}
	}
	for at := range d {
		if c := &d[at].claim; c.heldBy(writer) {
			c.abandoned = true
		}
	}
	return []outcome{clean, {after: d}}
}
