package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/nazik-go/nazik/crawl"
	"github.com/nazik-go/nazik/examples/internal/cli"
)

const (
	progressEvery = 250 * time.Millisecond
	rateWindow    = 10 * time.Second
	eraseLine     = "\r\x1b[K"
)

// A screen keeps the progress line below the lines of output.
type screen struct {
	terminal *os.File // nil if standard error is none

	mu       sync.Mutex // guards progress, and keeps lines whole
	progress string
}

func newScreen(stderr io.Writer) *screen {
	if f, ok := stderr.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		return &screen{terminal: f}
	}
	return &screen{}
}

type sharedWriter struct {
	*screen
	w io.Writer
}

// share returns a writer of whole lines to w, which may be the same terminal.
func (s *screen) share(w io.Writer) io.Writer { return sharedWriter{s, w} }

func (s sharedWriter) Write(line []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.progress != "" {
		fmt.Fprint(s.terminal, eraseLine)
		s.progress = ""
	}
	return s.w.Write(line)
}

func (s *screen) draw(progress string) {
	if width, _, err := term.GetSize(int(s.terminal.Fd())); err == nil && width > 0 {
		// A line that wraps cannot be erased.
		progress = fmt.Sprintf("%.*s", width-1, progress)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.progress = progress
	fmt.Fprint(s.terminal, eraseLine, progress)
}

// showProgress keeps the line up to date, on a terminal, until stop is called.
func (s *screen) showProgress(ctx context.Context, c *crawl.Crawler) (stop func()) {
	if s.terminal == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		defer s.draw("")
		type sample struct {
			at      time.Time
			fetched int
		}
		window := []sample{{at: time.Now()}}
		for tick := time.Tick(progressEvery); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			stats, err := c.Stats(ctx)
			if err != nil {
				s.draw("waiting for the state: " + cli.Text(err.Error()))
				continue
			}
			now := sample{time.Now(), stats.Fetched + stats.Unchanged}
			rate := float64(now.fetched-window[0].fetched) / max(now.at.Sub(window[0].at).Seconds(), 1)
			window = slices.DeleteFunc(append(window, now), func(s sample) bool { return now.at.Sub(s.at) > rateWindow })
			s.draw(progressLine(stats, rate))
		}
	})
	return func() { cancel(); running.Wait() }
}

func progressLine(s crawl.Stats, rate float64) string {
	f := s.Frontier
	line := fmt.Sprintf("%d fetched, %d queued, %d skipped, %.1f/s",
		s.Fetched+s.Unchanged, f.Queued+f.Leased+f.Waiting, s.Disallowed+s.Failed, rate)
	switch wait := time.Until(f.NextAt); {
	case f.NextHost != "" && wait > 0:
		line += fmt.Sprintf("; waiting %s for %s", wait.Round(100*time.Millisecond), f.NextHost)
		if i := slices.IndexFunc(s.Failing, func(h crawl.FailingHost) bool { return h.Host == f.NextHost }); i >= 0 {
			line += " after: " + s.Failing[i].Err.Error()
		}
	case f.Leased > 0:
		line += fmt.Sprintf("; waiting for %s to answer", count(f.Leased, "host"))
	}
	return cli.Text(line)
}
