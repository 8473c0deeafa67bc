// Package report prints plans: as text for a terminal, as Markdown for a pull request, and as JSON for programs.
package report

import (
	"fmt"
	"slices"
	"strings"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/terminal"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

// Report is the plans of an input's writers.
type Report struct {
	// Writers are in the order in which they would be carried out.
	Writers []*Writer
	// Errors are mistakes in the input that belong to no writer, and that kept all from being planned.
	Errors []string
	// BaseProblems are mistakes that may hide writers of the base.
	BaseProblems []string
}

// Writer is the plan of one writer.
type Writer struct {
	Namespace, Name string
	// Table is as the spec spells it.
	Table string
	// OnlyInBase says that the writer is planned as deleted.
	OnlyInBase bool
	postgres.Counts
	// Changes leave out the rows that need nothing. Key names the columns of their keys.
	Changes []postgres.Change
	Key     []string
	// Approval is the token of a prune beyond maxPrune. Held says that the writer does not have it yet.
	Approval string
	Held     bool
	// Skipped says why the operator would write nothing.
	Skipped string
	// NotChecked names the absent Secrets, and what is unknown without each.
	NotChecked       []string
	Errors, Warnings []string
}

func (w *Writer) String() string { return w.Namespace + "/" + w.Name }

func (w *Writer) prunes() bool { return w.Deleted+w.Retired > 0 }

// Failed says that some writer could not be planned.
func (r *Report) Failed() bool { return len(r.AllErrors()) > 0 }

// Writes says that some row would be inserted, updated, deleted or retired.
func (r *Report) Writes() bool {
	return slices.ContainsFunc(r.Writers, func(w *Writer) bool { return w.Total() > 0 })
}

// AllErrors has each error once, though many writers may share a file or a database.
func (r *Report) AllErrors() []string {
	all, seen := slices.Clone(r.Errors), map[string]bool{}
	for _, w := range r.Writers {
		for _, message := range w.Errors {
			if !seen[message] {
				all, seen[message] = append(all, message), true
			}
		}
	}
	return all
}

// Notes are what a reader must know besides the rows.
func (r *Report) Notes() (notes []string) {
	for _, problem := range r.BaseProblems {
		notes = append(notes, "not checked: which writers are deleted, since the base has a mistake: "+problem)
	}
	for _, w := range r.Writers {
		if w.Held {
			notes = append(notes, fmt.Sprintf("held: %s would remove more rows than maxPrune allows, and writes nothing until it has the "+
				"annotation %s: %q", w, v1.ApprovePruneAnnotation, w.Approval))
		}
		if w.OnlyInBase {
			notes = append(notes, "deleted: "+w.String()+" is only in the base")
		}
		if w.Skipped != "" {
			notes = append(notes, "skipped: "+w.String()+" "+w.Skipped)
		}
		for _, message := range w.NotChecked {
			notes = append(notes, "not checked: "+message)
		}
		for _, message := range w.Warnings {
			notes = append(notes, "warning: "+message)
		}
	}
	return notes
}

// tallies are in the order of the summary: removals first.
var tallies = []struct {
	action postgres.Action
	words  string
}{
	{postgres.ActionDelete, "to delete"}, {postgres.ActionRetire, "to retire"}, {postgres.ActionRename, "to rename"},
	{postgres.ActionUpdate, "to update"}, {postgres.ActionInsert, "to insert"},
	{postgres.ActionClaim, "to adopt"}, {postgres.ActionRelease, "to let go of"}, {postgres.ActionAbandon, "to abandon"},
}

// tally is as in "1 to delete, 2 to insert".
func tally(writers ...*Writer) string {
	counts := map[postgres.Action]int{}
	for _, w := range writers {
		for _, change := range w.Changes {
			counts[change.Action]++
		}
	}
	var parts []string
	for _, t := range tallies {
		if counts[t.action] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[t.action], t.words))
		}
	}
	return strings.Join(parts, ", ")
}

// summary is one line, which never says "No changes" without saying what it does not know.
func (r *Report) summary() string {
	rows := tally(r.Writers...)
	var line string
	switch {
	case r.Writes():
		line = "Plan: " + rows + "."
	case r.Failed():
		line = "No plan."
	case rows != "":
		line = "No changes: " + rows + "."
	default:
		line = "No changes."
	}
	for _, caveat := range []struct {
		words   string
		applies func(*Writer) bool
	}{
		{"held by maxPrune", func(w *Writer) bool { return w.Held }},
		{"not checked in full", func(w *Writer) bool { return len(w.NotChecked) > 0 }},
		{"failed", func(w *Writer) bool { return len(w.Errors) > 0 }},
	} {
		if n := len(lists.Filter(r.Writers, caveat.applies)); n > 0 {
			line += " " + terminal.Count(n, "writer") + " " + caveat.words + "."
		}
	}
	if len(r.BaseProblems) > 0 {
		line += " The base could not be read in full."
	}
	return line
}
