package report

import (
	"fmt"
	"html"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/postgreswriter/postgres-writer-operator/internal/cli/terminal"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

const (
	// MaxMarkdownBytes leaves room for a CI job's own words in a comment, of which GitHub takes 65,536 characters.
	MaxMarkdownBytes = 60_000
	// maxBlockLines and maxLineBytes keep one writer, or one row, from using up that room.
	maxBlockLines = 200
	maxLineBytes  = 1000
	// blockBytes is the most that the errors, the notes, or the rows of one writer may take.
	blockBytes = MaxMarkdownBytes / 4
	// frameBytes is more than the words around a writer's rows and at the end can take, escapes included.
	frameBytes = 5000
)

// Markdown prints the summary, errors and notes, and below them each writer's rows, folded. Writers that remove rows
// come first and unfolded. All text from the input or the database is in code, where it is neither markup nor a mention.
func (r *Report) Markdown(out io.Writer) error {
	var page strings.Builder
	fmt.Fprintf(&page, "### %s\n", r.summary())
	for _, lines := range [][]string{lists.Map(r.AllErrors(), func(e string) string { return "error: " + e }), r.Notes()} {
		page.WriteString(codeBlock("text", len(lines), blockBytes, func(i int) string { return lines[i] }))
	}
	writers := slices.Concat(
		lists.Filter(r.Writers, (*Writer).prunes),
		lists.Filter(r.Writers, func(w *Writer) bool { return !w.prunes() && w.Total() > 0 }),
		lists.Filter(r.Writers, func(w *Writer) bool { return w.Total() == 0 && len(w.Changes) > 0 }))
	for i, w := range writers {
		room := min(MaxMarkdownBytes-frameBytes-page.Len(), blockBytes)
		if room < maxLineBytes {
			fmt.Fprintf(&page, "\nAnd %s: %s. `kubectl pgw plan` shows all rows.\n",
				terminal.Count(len(writers)-i, "more writer"), tally(writers[i:]...))
			break
		}
		open := ""
		if w.prunes() {
			open = " open"
		}
		fmt.Fprintf(&page, "\n<details%s><summary><code>%s</code>: %s</summary>\n", open, html.EscapeString(w.String()), tally(w))
		listed := w.listed()
		page.WriteString(codeBlock("diff", len(listed), room, func(i int) string { return w.line(w.Table, listed[i]) }))
		page.WriteString("\n</details>\n")
	}
	_, err := io.WriteString(out, page.String())
	return err
}

var backticks = regexp.MustCompile("`+")

// codeBlock has as many of the lines as fit, and counts the rest. No line can end it, since its fence is longer than any in them.
func codeBlock(language string, count, room int, line func(int) string) string {
	if count == 0 {
		return ""
	}
	var body strings.Builder
	for i := range count {
		text := terminal.Safe(line(i))
		if len(text) > maxLineBytes {
			text = strings.ToValidUTF8(text[:maxLineBytes-len("...")], "") + "..."
		}
		if i == maxBlockLines || body.Len()+len(text) > room {
			fmt.Fprintf(&body, "... and %d more\n", count-i)
			break
		}
		body.WriteString(text + "\n")
	}
	fence := "```"
	for _, run := range backticks.FindAllString(body.String(), -1) {
		fence = max(fence, run+"`")
	}
	return "\n" + fence + language + "\n" + body.String() + fence + "\n"
}
