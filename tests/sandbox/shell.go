package sandbox

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// ShellLine joins words into a line that a POSIX shell splits into the same words.
func ShellLine(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case plainWord.MatchString(word):
			quoted[i] = word
		case strings.Contains(word, "'") && !strings.ContainsAny(word, "\"$`\\!"):
			quoted[i] = `"` + word + `"`
		default:
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// ClientEnv is this process's environment without the settings that would point psql or kubectl at other servers.
func ClientEnv() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return slices.ContainsFunc([]string{"PG", "PSQL", "DATABASE_URL=", "KUBECONFIG=", "KUBERNETES_", "KUBECTL_"},
			func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})
}
