// Package terminal talks to the person who runs a command: results on standard output; notes, progress and questions on
// standard error.
package terminal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"k8s.io/cli-runtime/pkg/printers"
)

// Terminal is the standard streams, which need not be a terminal.
type Terminal struct {
	In  io.Reader
	Out io.Writer

	colour bool
	// mu guards err and progressShown, since progress is drawn by a goroutine.
	mu  sync.Mutex
	err io.Writer
	// redraws says that standard error is a terminal, on which a line of progress can replace the one before.
	redraws, progressShown bool
}

// New looks at what the streams are.
func New(in io.Reader, out, err io.Writer) *Terminal {
	redraws := printers.IsTerminal(err) && os.Getenv("TERM") != "dumb"
	return &Terminal{In: in, Out: out, err: err, colour: printers.AllowsColorOutput(out), redraws: redraws}
}

// Notef prints to standard error, and ends the line. Each line is made Safe.
func (t *Terminal) Notef(format string, args ...any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.eraseProgress()
	for line := range strings.SplitSeq(strings.TrimSuffix(fmt.Sprintf(format, args...), "\n"), "\n") {
		fmt.Fprintln(t.err, Safe(strings.ReplaceAll(line, "\t", "    ")))
	}
}

// Confirm asks a question, and returns an error unless the answer is y or yes.
func (t *Terminal) Confirm(ctx context.Context, question string) error {
	t.prompt(Safe(question) + " [y/N] ")
	answers := make(chan string, 1)
	// A read cannot be cancelled, so after Ctrl-C it is left to end with the process.
	go func() {
		line, _ := bufio.NewReader(t.In).ReadString('\n')
		answers <- line
	}()
	select {
	case <-ctx.Done():
		t.prompt("\n")
		return ctx.Err()
	case line := <-answers:
		if !printers.IsTerminal(t.In) || !strings.HasSuffix(line, "\n") {
			t.prompt("\n")
		}
		switch answer := strings.ToLower(strings.TrimSpace(line)); {
		case answer == "y", answer == "yes":
			return nil
		case line == "":
			return errors.New("nothing was changed, since standard input has no answer; pass --yes to go on without being asked")
		}
		return errors.New("nothing was changed, since the answer was not yes")
	}
}

func (t *Terminal) prompt(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.eraseProgress()
	fmt.Fprint(t.err, text)
}
