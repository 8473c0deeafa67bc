// Package app is what all commands of the command line share: the terminal, the cluster, the databases and the exit codes.
package app

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/postgreswriter/postgres-writer-operator/internal/cli/cluster"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/database"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/terminal"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
)

// App is given to each command. It reaches the cluster and a database only when a command asks for them.
type App struct {
	Terminal  *terminal.Terminal
	Cluster   *cluster.Cluster
	Databases *database.Chooser
}

// New returns an App whose flags are not yet parsed.
func New(t *terminal.Terminal) *App {
	c := cluster.New()
	return &App{Terminal: t, Cluster: c, Databases: database.NewChooser(c)}
}

// Close ends the database sessions.
func (a *App) Close() { a.Databases.Close() }

// The exit codes. The first three are those of kubectl diff.
const (
	ExitOK = 0
	// ExitFound says that the command worked and found something: changes, or mistakes in manifests.
	ExitFound = 1
	// ExitFailed is the code of any error but an ExitError.
	ExitFailed      = 2
	ExitInterrupted = 130
)

// ExitError ends a command that has already said all there is to say, with this code.
type ExitError int

func (e ExitError) Error() string { return "exit code " + strconv.Itoa(int(e)) }

var (
	// operatorPhrases are in the engine's messages, and are untrue of a command.
	operatorPhrases = strings.NewReplacer(
		". The operator keeps trying", "", "; the operator keeps trying", "", ". It keeps trying", "",
		"the operator met", "the command met", "; the operator's log has the cause", "", ". The operator's log has the cause", "",
	)
	// urlPassword may be in an error that quotes a misplaced argument.
	urlPassword = regexp.MustCompile(`(://[^:/\s]*:)\S+@|(password=)[^&\s"]+`)
)

// Explain is an error's text for the user of a command.
func Explain(err error) string {
	text := urlPassword.ReplaceAllString(operatorPhrases.Replace(err.Error()), "${1}${2}...")
	if known := fault.As(err); known != nil && known.Cause != "" {
		text += " (" + known.Cause + ")"
	}
	return text
}
