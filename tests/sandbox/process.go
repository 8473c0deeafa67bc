package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	startTimeout = 3 * time.Minute
	stopTimeout  = time.Minute
	logTailLines = 30
)

var errExitedCleanly = errors.New("exit status 0")

// A launch describes a program to run in the background.
type launch struct {
	path    string
	args    []string
	env     []string            // the whole environment; none is inherited
	account *syscall.Credential // nil: our own
	log     string              // file that both outputs are appended to
	dir     string              // working folder; default: the log's
	abort   syscall.Signal      // ends the program at once; default: SIGKILL
}

// A process is a launched program, in a process group of its own so that Ctrl-C reaches only us.
type process struct {
	launch
	pid    int
	exited chan struct{}
	err    error // set before exited is closed
}

func (l launch) start() (*process, error) {
	log, err := os.OpenFile(l.log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	if l.abort == 0 {
		l.abort = syscall.SIGKILL
	}
	if l.dir == "" {
		l.dir = filepath.Dir(l.log)
	}
	cmd := exec.Command(l.path, l.args...) //nolint:noctx // A server outlives the context of its start.
	cmd.Dir = l.dir
	cmd.Env = append([]string{}, l.env...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: l.account}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", l.path, err)
	}
	p := &process{launch: l, pid: cmd.Process.Pid, exited: make(chan struct{})}
	j, err := startJanitor(`kill -"$1" -"$2"`, strconv.Itoa(int(l.abort)), strconv.Itoa(p.pid))
	if err != nil {
		p.signal(l.abort)
		_ = cmd.Wait()
		return nil, err
	}
	go func() {
		p.err = cmd.Wait()
		j.dismiss()
		close(p.exited)
	}()
	return p, nil
}

// run runs the program to its end.
func (l launch) run(ctx context.Context) error {
	p, err := l.start()
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		p.kill()
		return ctx.Err()
	case <-p.exited:
	}
	if p.err != nil {
		return p.failure(p.err)
	}
	return nil
}

// serve starts a server and returns once ready reports no error.
func (l launch) serve(ctx context.Context, ready func(context.Context) error) (*process, error) {
	p, err := l.start()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	go func() {
		select {
		case <-p.exited:
			cancel()
		case <-ctx.Done():
		}
	}()
	if err := Await(ctx, ready); err != nil {
		if !p.running() {
			return nil, p.failure(fmt.Errorf("ended while starting: %w", p.exitError()))
		}
		p.kill()
		return nil, p.failure(fmt.Errorf("not ready: %w", err))
	}
	return p, nil
}

func (p *process) running() bool {
	if p == nil {
		return false
	}
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func (p *process) exitError() error {
	if p.err == nil {
		return errExitedCleanly
	}
	return p.err
}

func (p *process) signal(sig syscall.Signal) {
	if p.running() {
		_ = syscall.Kill(-p.pid, sig)
	}
}

// stop sends sig and waits. It fails unless the program ends in time with status 0.
func (p *process) stop(sig syscall.Signal) error {
	if p == nil {
		return nil
	}
	p.signal(sig)
	select {
	case <-p.exited:
	case <-time.After(stopTimeout):
		p.signal(syscall.SIGKILL)
		<-p.exited
		return p.failure(fmt.Errorf("still running %s after signal %q", stopTimeout, sig))
	}
	if p.err != nil {
		return p.failure(p.err)
	}
	return nil
}

func (p *process) kill() {
	if p != nil {
		_ = p.stop(p.abort)
	}
}

func (p *process) failure(cause error) error {
	return fmt.Errorf("%s: %w; its output ends:\n%s", filepath.Base(p.path), cause, Tail(readLog(p.log), logTailLines))
}

// Tail is the last lines of a log.
func Tail(log string, lines int) string {
	all := strings.Split(strings.TrimSpace(log), "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}

func readLog(path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	return string(text)
}
