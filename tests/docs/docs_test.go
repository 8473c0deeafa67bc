// Package docs checks the manual against itself and against the code.
package docs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root = "../.."

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// pages are the README, and then the manual.
func pages(t *testing.T) []string {
	t.Helper()
	manual, err := filepath.Glob(filepath.Join(root, "docs/*.md"))
	require.NoError(t, err)
	return append([]string{filepath.Join(root, "README.md")}, manual...)
}

func captures(pattern, text string) []string {
	var all []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		all = append(all, match[1])
	}
	return all
}

func TestEveryReasonHasATroubleshootingEntry(t *testing.T) {
	public := captures(`Reason = "(\w+)"`, read(t, filepath.Join(root, "api/v1/conditions.go")))
	require.NotEmpty(t, public)
	firstCells := strings.Join(captures(`(?m)^\| ([^|]+) \|`, read(t, filepath.Join(root, "docs/troubleshooting.md"))), " ")
	require.ElementsMatch(t, public, captures("`(\\w+)`", firstCells))
}

func TestEveryPageIsListedAndEveryLinkLeadsSomewhere(t *testing.T) {
	readme, manual := pages(t)[0], pages(t)[1:]
	_, table, _ := strings.Cut(read(t, readme), "\n## Manual\n")
	for _, page := range manual {
		assert.Contains(t, table, "(docs/"+filepath.Base(page)+")")
	}
	for _, page := range pages(t) {
		prose := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`").ReplaceAllString(read(t, page), "code")
		for _, link := range captures(`\]\(([^):]+)\)`, prose) {
			file, anchor, _ := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); assert.NoError(t, err, "in %s", page) && anchor != "" {
				assert.Contains(t, anchors(read(t, target)), anchor, "%s links to %s", page, link)
			}
		}
	}
}

func anchors(page string) []string {
	headings := captures(`(?m)^#+ (.+)$`, page)
	for i, heading := range headings {
		headings[i] = strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	}
	return headings
}

func TestEveryTestThatTheGuaranteesNameExists(t *testing.T) {
	project, defined := os.DirFS(root), map[string]bool{}
	definition := regexp.MustCompile(`(?m)^func (Test\w+)\(`)
	require.NoError(t, fs.WalkDir(project, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(project, name)
		for _, match := range definition.FindAllSubmatch(source, -1) {
			defined[string(match[1])] = true
		}
		return err
	}))

	named := captures(`\b(Test[A-Z]\w+)`, read(t, filepath.Join(root, "docs/guarantees.md")))
	require.NotEmpty(t, named)
	for _, name := range named {
		assert.True(t, defined[name], "docs/guarantees.md names %s, which does not exist", name)
	}
}
