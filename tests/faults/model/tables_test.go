package model

import (
	"fmt"
	"slices"
	"strings"
)

// A world has three tables with the same columns. The primary key of students is id; that of the others is a serial.
// In members an id is unique. In accounts it is unique only within a country, so the key (id) can have duplicates.
// In a family world, students and the application's table visits have foreign keys to members.
const (
	students = iota
	members
	accounts
	tableCount
)

// A world has four writers. The first two declare one row each, named after them, and the others any of the ids.
const (
	oneRowWriters = 2
	writerCount   = 4
	// A family world has only these two, on members and on students.
	parentWriter, childWriter = 2, 3
	// idCount includes a last id that no writer ever declares.
	idCount      = 5
	countryCount = 3
	placeCount   = idCount * (accounts + countryCount)
)

var (
	tableNames  = [tableCount]string{"students", "members", "accounts"}
	writerNames = [writerCount]string{"ann", "bob", "red", "blue"}
	idNames     = [idCount]string{"ann", "bob", "cat", "dan", "staff"}
	countries   = [countryCount]string{"canada", "india", "kenya"}
)

// person is the columns that writers declare. The zero value is no row.
type person struct {
	name    string
	age     int32
	country string
	// mentor is the name in idNames of the member that a student refers to, if any.
	mentor string
}

// retiredAge is what deletionPolicy Retire sets. Nobody declares it.
const retiredAge = 0

func (p person) exists() bool { return p != person{} }

// A position numbers the rows that the unique indexes have room for: one for each id, and in accounts for each country too.
type position int

func positionOf(table, id int, country string) position {
	if table == accounts {
		table += slices.Index(countries[:], country)
	}
	return position(table*idCount + id)
}

// positionsOf are those of all rows with an id.
func positionsOf(table, id int) []position {
	all := make([]position, countryCount)
	for n, country := range countries {
		all[n] = positionOf(table, id, country)
	}
	return slices.Compact(all)
}

func (at position) table() int { return min(int(at)/idCount, accounts) }
func (at position) id() int    { return int(at) % idCount }

// country is empty where the id alone tells rows apart.
func (at position) country() string {
	if at.table() != accounts {
		return ""
	}
	return countries[int(at)/idCount-accounts]
}

func (at position) String() string {
	return strings.TrimSpace(tableNames[at.table()] + " " + idNames[at.id()] + " " + at.country())
}

// place is the row at a position, if there is one, and the claim on its primary key.
type place struct {
	person
	// note is a column that only the application writes: the number of the step that did.
	note  int
	claim claim
	// visited says that a row of visits refers to this one.
	visited bool
}

type database [placeCount]place

// claimed says whether the claim at a position still fits the row.
func (d *database) claimed(at position) bool {
	p := &d[at]
	return p.exists() && p.claim.origin != "" && p.claim.id == at.id() && (p.claim.country == "" || p.claim.country == p.country)
}

// rowsOf are the positions of the stored rows with an id.
func (d *database) rowsOf(table, id int) []position {
	return slices.DeleteFunc(positionsOf(table, id), func(at position) bool { return !d[at].exists() })
}

// studentsOf are the rows that refer to the one at a position.
func (d *database) studentsOf(mentor position) (found []position) {
	for id := range idCount {
		at := positionOf(students, id, "")
		if mentor.table() == members && d[at].mentor == idNames[mentor.id()] {
			found = append(found, at)
		}
	}
	return found
}

func (d *database) referenced(at position) bool { return d[at].visited || len(d.studentsOf(at)) > 0 }

// shift is a change of a row's id or country. A claim goes by the primary key, so it follows a serial and stays with an id.
func (d *database) shift(from, to position) {
	if from == to {
		return
	}
	d[to].person, d[to].note, d[to].visited = d[from].person, d[from].note, d[from].visited
	for _, student := range d.studentsOf(from) {
		d[student].mentor = idNames[to.id()]
	}
	if from.table() != students {
		d[to].claim = d[from].claim
	}
	d.vacate(from)
}

// vacate removes a row. An id can come back and revive its claim, a serial cannot.
func (d *database) vacate(at position) {
	left := place{}
	if at.table() == students {
		left.claim = d[at].claim
	}
	d[at] = left
}

func (d database) String() string {
	var text strings.Builder
	for at, p := range d {
		if p == (place{}) {
			continue
		}
		fmt.Fprintf(&text, "    %s: %v note %d, visited: %t", position(at), p.person, p.note, p.visited)
		if c := p.claim; c.origin != "" {
			fmt.Fprintf(&text, ", %s by %s as (%s %s), abandoned: %t, copied: %t",
				c.origin, writerNames[c.writer], idNames[c.id], c.country, c.abandoned, c.copied)
		}
		text.WriteString("\n")
	}
	return text.String()
}
