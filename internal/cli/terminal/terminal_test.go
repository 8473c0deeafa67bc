package terminal_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/internal/cli/terminal"
)

func TestSafeEscapesWhatATerminalWouldActOnOrHide(t *testing.T) {
	for text, want := range map[string]string{
		`Türkiye 東京 "a" \ 🙂`:     `Türkiye 東京 "a" \ 🙂`,
		"a\r\n\tb\x00":           `a\r\n\tb\x00`,
		"\x1b]0;title\a\u009b2J": `\x1b]0;title\a\u009b2J`,
		"a\u202eb\u200b\u2028":   `a\u202eb\u200b\u2028`,
		"caf\xe9":                `caf\xe9`,
	} {
		require.Equal(t, want, terminal.Safe(text))
	}
}

func TestColourAndProgressAreForATerminalOnly(t *testing.T) {
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "")
	require.NoError(t, os.Unsetenv("NO_COLOR"))
	screen, tty, err := pty.Open()
	require.NoError(t, err)
	defer screen.Close()
	defer tty.Close()
	require.Equal(t, "a", terminal.New(nil, io.Discard, tty).Paint(terminal.Red, "a"))
	require.Equal(t, "\x1b[31ma\x1b[0m", terminal.New(nil, tty, io.Discard).Paint(terminal.Red, "a"))
	t.Setenv("NO_COLOR", "1")
	require.Equal(t, "a", terminal.New(nil, tty, io.Discard).Paint(terminal.Red, "a"))

	term, shown := terminal.New(nil, io.Discard, tty), bufio.NewReader(screen)
	progress := term.Progress("Reading %s", "a\x1b")
	line, err := shown.ReadString(')')
	require.NoError(t, err)
	require.Regexp(t, `^Reading a\\x1b \(\d+s\)$`, line)
	progress.Stop()
	term.Notef("done")
	line, err = shown.ReadString('\n')
	require.NoError(t, err)
	require.True(t, strings.HasSuffix(line, "\r\x1b[Kdone\r\n"), "%q", line)
}

func TestCtrlCEndsAQuestion(t *testing.T) {
	silent, open := io.Pipe()
	defer open.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	require.ErrorIs(t, terminal.New(silent, io.Discard, io.Discard).Confirm(ctx, "Go on?"), context.Canceled)
}
