package recordset

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
)

// A declaration may be far larger than its source: spec.columns go into every row, and an alias or a select repeats a
// value. In memory the repeats share their text. They must not be spelled out for the server either, since the driver
// copies a statement's parameters twice more.

const (
	// commonBytes is what sending a column's one value only once has to save.
	commonBytes = 1 << 10
	// inlineBytes is what a statement's values may add up to before it is searched for repeats. A source is no larger.
	inlineBytes = 1 << 20
	// A text becomes a parameter of its own if its uses add up to separateBytes, unless a reference to it is as long.
	separateBytes  = 4 << 10
	referenceBytes = len("%1000$s")
	// maxSeparate leaves half of a statement's 65,535 parameters for other uses.
	maxSeparate = 1 << 15
)

// factored is a batch whose common values have been taken out of its records.
type factored struct {
	Batch
	fields []declared.Cell
	// varying are the places among fields of the cells that each record has to send.
	varying []int
	common  []declared.Cell
}

func (b Batch) factor() factored {
	f := factored{Batch: b, fields: b.Fields()}
	for i, c := range f.fields {
		differs := func(r Record) bool { return r.cell(f.fields, i).Null || r.cell(f.fields, i).Text != c.Text }
		switch {
		case c.Generator != declared.NotGenerated:
		case (len(b)-1)*(len(c.Text)+len(`"",`)) < commonBytes, slices.ContainsFunc(b, differs):
			f.varying = append(f.varying, i)
		default:
			f.common = append(f.common, c)
		}
	}
	return f
}

// texts visits every value that has to be sent.
func (f factored) texts(visit func(string)) {
	for _, c := range f.common {
		visit(c.Text)
	}
	for _, r := range f.Batch {
		for _, i := range f.varying {
			visit(r.cell(f.fields, i).Text)
		}
	}
}

// parameters are those of a statement in the making.
type parameters struct {
	args []any
	// separate has the texts that travel as parameters of their own, with the placeholder once it has been given out.
	separate map[string]string
}

// parametersFor finds the texts that are worth sending separately, in a statement that sends all the batches.
func parametersFor(all ...factored) *parameters {
	p, total := &parameters{}, 0
	for _, f := range all {
		f.texts(func(text string) { total += len(text) })
	}
	if total <= inlineBytes {
		return p
	}
	sizes := map[string]int{}
	p.separate = map[string]string{}
	for _, f := range all {
		f.texts(func(text string) {
			if len(text) <= referenceBytes || len(p.separate) == maxSeparate {
				return
			}
			sizes[text] += len(text)
			if sizes[text] >= separateBytes {
				p.separate[text] = ""
			}
		})
	}
	return p
}

// add returns the value's placeholder.
func (p *parameters) add(value string) string {
	p.args = append(p.args, value)
	return "$" + strconv.Itoa(len(p.args))
}

// quoted is SQL for a separate text as a JSON string.
func (p *parameters) quoted(text string) string {
	if p.separate[text] == "" {
		p.separate[text] = p.add(text)
	}
	return fmt.Sprintf("pg_catalog.to_json(%s::text)", p.separate[text])
}
