package report

import (
	"bufio"
	"cmp"
	"database/sql"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/postgreswriter/postgres-writer-operator/internal/cli/terminal"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

// marks start the line of a row.
var marks = map[postgres.Action]struct {
	sign, remark string
	style        terminal.Style
}{
	postgres.ActionDelete:  {"-", "", terminal.Red},
	postgres.ActionRetire:  {"-", "(retired)", terminal.Red},
	postgres.ActionRename:  {"~", "(renamed)", terminal.Yellow},
	postgres.ActionUpdate:  {"~", "", terminal.Yellow},
	postgres.ActionInsert:  {"+", "", terminal.Green},
	postgres.ActionClaim:   {"=", "(adopted)", terminal.Faint},
	postgres.ActionRelease: {"=", "(let go of)", terminal.Faint},
	postgres.ActionAbandon: {"=", "(abandoned)", terminal.Faint},
}

// Text prints a line for each row, the removals of all writers first, and then notes and the summary. It leaves out errors.
func (r *Report) Text(t *terminal.Terminal) error {
	out, labels, printed := bufio.NewWriter(t.Out), r.labels(), false
	// A bufio.Writer keeps its first error for Flush.
	line := func(style terminal.Style, text string) { _, _ = out.WriteString(t.Paint(style, text) + "\n") }
	for _, removals := range []bool{true, false} {
		for _, w := range r.Writers {
			for _, change := range w.listed() {
				if change.Action.Prunes() == removals {
					line(marks[change.Action].style, w.line(labels[w], change))
					printed = true
				}
			}
		}
	}
	if printed {
		line(terminal.Plain, "")
	}
	for _, note := range r.Notes() {
		line(terminal.Yellow, terminal.Safe(note))
	}
	line(terminal.Bold, r.summary())
	return out.Flush()
}

// maxUnwritten keeps rows that are only adopted or let go of, such as all of an import, from burying an edit. JSON has the rest.
const maxUnwritten = 5

// listed are the changes that get a line. Entries at the end count those that are left out.
func (w *Writer) listed() (listed []postgres.Change) {
	unwritten := map[postgres.Action]int{}
	for _, change := range w.Changes {
		if !change.Action.Writes() {
			unwritten[change.Action]++
		}
	}
	if len(unwritten) == 0 {
		return w.Changes
	}
	seen := map[postgres.Action]int{}
	for _, change := range w.Changes {
		if seen[change.Action]++; change.Action.Writes() || seen[change.Action] <= maxUnwritten {
			listed = append(listed, change)
		}
	}
	for _, t := range tallies {
		if more := unwritten[t.action] - maxUnwritten; more > 0 {
			listed = append(listed, postgres.Change{Action: t.action, Key: "and " + strconv.Itoa(more) + " more"})
		}
	}
	return listed
}

// labels name each writer by its table, and by its own name too if another has changes in a table of that name.
func (r *Report) labels() map[*Writer]string {
	sharing, labels := map[string]int{}, map[*Writer]string{}
	for _, w := range r.Writers {
		sharing[w.Table] += min(len(w.Changes), 1)
	}
	for _, w := range r.Writers {
		if labels[w] = w.Table; sharing[w.Table] > 1 {
			labels[w] += " (" + w.String() + ")"
		}
	}
	return labels
}

// line is as in "~ plans code=pro  price: 9.90 -> 12.00".
func (w *Writer) line(table string, change postgres.Change) string {
	mark, key := marks[change.Action], change.Key
	if change.FormerKey != "" {
		key = change.FormerKey + " -> " + key
	}
	if !w.OnlyInBase {
		table = cmp.Or(change.OtherTable, table)
	}
	parts := []string{mark.sign + " " + table + " " + key}
	if mark.remark != "" {
		parts = append(parts, mark.remark)
	}
	var columns []string
	for i, name := range change.Columns {
		// The key of an update may change too, if the spec has a new one.
		if change.Action == postgres.ActionUpdate || !slices.Contains(w.Key, name) {
			columns = append(columns, name+": "+describe(change.Action, change.Values[i]))
		}
	}
	if len(columns) > 0 {
		parts = append(parts, strings.Join(columns, ", "))
	}
	return terminal.Safe(strings.Join(parts, "  "))
}

func replaces(action postgres.Action) bool {
	return action == postgres.ActionUpdate || action == postgres.ActionRename
}

func describe(action postgres.Action, value postgres.ValueChange) string {
	skip := 0
	if replaces(action) && !value.OldSecret {
		value.Old.String, value.New.String = changedMembers(value.Old.String, value.New.String)
		skip = commonStart(value.Old.String, value.New.String)
	}
	var to string
	switch {
	case value.Unchecked:
		return "(not checked)"
	case value.Secret:
		return "(hidden)"
	case value.Unknown && value.Parent != "":
		to = "(new: " + spell(sql.NullString{String: value.Parent, Valid: true}, 0) + ")"
	case value.Unknown:
		to = "(generated)"
	case value.Parent != "":
		to = spell(value.New, 0) + " (" + spell(sql.NullString{String: value.Parent, Valid: true}, 0) + ")"
	default:
		to = spell(value.New, skip)
	}
	switch {
	case !replaces(action):
		return to
	case value.OldSecret:
		return "(hidden) -> " + to
	}
	return spell(value.Old, skip) + " -> " + to
}

// maxShown is how many characters of a value a line shows. JSON has the rest.
const maxShown = 80

// commonStart is the number of bytes to leave out of both values, so that their first difference is shown.
func commonStart(old, updated string) (n int) {
	const context = 20
	for n < len(old) && n < len(updated) && old[n] == updated[n] {
		n++
	}
	if n < maxShown-context {
		return 0
	}
	for n -= context; !utf8.RuneStart(old[n]); {
		n--
	}
	return n
}

// spell quotes a value unless it can be taken for nothing else: not for NULL, a remark, or the end of the value.
func spell(value sql.NullString, skip int) string {
	if !value.Valid {
		return "NULL"
	}
	text, before, after := value.String[skip:], "", ""
	if skip > 0 {
		before = "..."
	}
	if utf8.RuneCountInString(text) > maxShown {
		text, after = string([]rune(text)[:maxShown]), "..."
	}
	plain := before+after == "" && text != "" && text != "NULL" && strings.TrimSpace(text) == text && terminal.Safe(text) == text &&
		!strings.Contains(text, "->") && (!strings.ContainsAny(text, `,"(\`) || isJSON(text))
	if plain {
		return text
	}
	return before + strconv.Quote(text) + after
}

var withoutOmissions = strings.NewReplacer(", "+omitted+"}", "}", "{"+omitted+"}", "{}")

// isJSON says that the text is an object or an array, whose brackets show where it ends. It may have members left out.
func isJSON(text string) bool {
	return (text[0] == '{' || text[0] == '[') && json.Valid([]byte(withoutOmissions.Replace(text)))
}
