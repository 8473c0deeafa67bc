package terminal

import (
	"fmt"
	"sync"
	"time"
)

const (
	redrawInterval = time.Second
	// logInterval is for a standard error that is no terminal, such as a CI job's log, where every line stays.
	logInterval = 10 * time.Second
	// maxProgressWidth keeps the line from wrapping, after which it could not be erased.
	maxProgressWidth = 70
)

// Progress is work under way. Work that ends soon shows nothing.
type Progress struct {
	mu   sync.Mutex
	step string
	stop func()
}

// Progress shows on standard error what is being done, and for how long, until Stop. Print no result before then.
func (t *Terminal) Progress(format string, args ...any) *Progress {
	interval := logInterval
	if t.redraws {
		interval = redrawInterval
	}
	started, ticker, done := time.Now(), time.NewTicker(interval), make(chan struct{})
	p := &Progress{step: fmt.Sprintf(format, args...)}
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for {
			select {
			case <-ticker.C:
				t.drawProgress(p.current(), time.Since(started))
			case <-done:
				return
			}
		}
	})
	p.stop = sync.OnceFunc(func() {
		ticker.Stop()
		close(done)
		drawing.Wait()
		t.prompt("")
	})
	return p
}

// Stepf replaces the description of the work.
func (p *Progress) Stepf(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.step = fmt.Sprintf(format, args...)
}

// Stop erases the line. It may be called more than once.
func (p *Progress) Stop() { p.stop() }

func (p *Progress) current() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.step
}

func (t *Terminal) drawProgress(step string, elapsed time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.redraws {
		fmt.Fprintf(t.err, "%s (%s)\n", Safe(step), elapsed.Round(time.Second))
		return
	}
	t.eraseProgress()
	fmt.Fprintf(t.err, "%.*s (%s)", maxProgressWidth, Safe(step), elapsed.Round(time.Second))
	t.progressShown = true
}

func (t *Terminal) eraseProgress() {
	if t.progressShown {
		fmt.Fprint(t.err, "\r\x1b[K")
		t.progressShown = false
	}
}
