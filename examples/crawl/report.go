package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/nazik-go/nazik/crawl"
	"github.com/nazik-go/nazik/examples/internal/cli"
	"github.com/nazik-go/nazik/fetch"
)

// listed is how many hosts or seeds the summary names.
const listed = 10

// A report becomes the summary at the end.
type report struct {
	options *options
	began   time.Time

	mu      sync.Mutex // guards what follows
	reasons map[string]int
	problem string // the first URL that was not fetched, and why
}

func newReport(o *options) *report {
	return &report{options: o, began: time.Now(), reasons: map[string]int{}}
}

// reason says why a result is not an ordinary page, or is "".
func reason(r *crawl.Result, l line) string {
	switch {
	case r.Kind == crawl.Disallowed:
		return "closed by robots.txt"
	case errors.Is(r.Err, fetch.ErrPrivateAddress):
		return "refused: a private address (see -allow-private)"
	case errors.Is(r.Err, fetch.ErrTooLarge):
		return "failed: too large"
	case r.Kind == crawl.Failed && r.Status >= 400:
		return fmt.Sprintf("failed: %d %s", r.Status, http.StatusText(r.Status))
	case r.Kind == crawl.Failed:
		return `failed otherwise: see each line's "error"`
	case r.Kind == crawl.Redirected:
		return "redirected"
	case r.List:
		return ""
	case l.Type != "":
		return "not HTML, so not downloaded"
	case l.NoIndex:
		return "noindex, so without title and text"
	}
	return ""
}

func (p *report) note(r *crawl.Result, l line) {
	why := reason(r, l)
	if why == "" {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reasons[why]++
	if p.problem == "" && r.Err != nil {
		p.problem = l.URL + ": " + l.Error + l.Skipped
		if errors.Is(r.Err, fetch.ErrPrivateAddress) {
			p.problem += " (see -allow-private)"
		}
	}
}

// write prints the summary, or returns the one reason why nothing was fetched.
func (p *report) write(ctx context.Context, w io.Writer, c *crawl.Crawler, stopped bool) error {
	s, err := c.Stats(ctx)
	if err != nil {
		return err
	}
	say := func(format string, args ...any) { fmt.Fprintln(w, cli.Text(fmt.Sprintf(format, args...))) }
	fetched, f := s.Fetched+s.Unchanged, s.Frontier
	// Other runs on the same state may have done the work.
	if ours := s.Redirected + s.Disallowed + s.Failed; fetched == 0 && f.Done <= ours && !stopped {
		return fmt.Errorf("nothing could be fetched: %s", p.cause(s))
	}

	say("Fetched %s in %s.", count(fetched, "URL"), time.Since(p.began).Round(100*time.Millisecond))
	p.reasons["links not followed: nofollow"] = s.NoFollow
	p.reasons["links not followed: out of scope"] = s.OutOfScope
	for why, n := range f.Refused {
		p.reasons["links not followed: "+string(why)] = n
	}
	for _, why := range slices.Sorted(maps.Keys(p.reasons)) {
		if n := p.reasons[why]; n > 0 {
			say("%8d %s", n, why)
		}
	}
	for _, seed := range s.MovedSeeds[:min(len(s.MovedSeeds), listed)] {
		say("%s redirects to another site, so only %s was fetched; give that as a seed to crawl it.", seed.Seed, seed.Target)
	}
	if more := len(s.MovedSeeds) - listed; more > 0 {
		say("So do %s more.", count(more, "seed"))
	}
	if f.ParkedHosts > 0 {
		say("Parked for now: %s, with %s still queued.", count(f.ParkedHosts, "host"), count(f.ParkedURLs, "URL"))
	}
	for _, h := range s.Failing[:min(len(s.Failing), listed)] {
		if h.Parked {
			say("  %s is parked until %s: %v", h.Host, h.RetryAt.Format(time.DateTime), h.Err)
		}
	}

	ending := "Ended"
	if stopped {
		ending = "Stopped"
	}
	switch left := f.Queued + f.Waiting; {
	case left == 0 && !stopped:
	case p.options.state == "":
		say("%s with %s left. To be able to resume, run with -state FILE.", ending, count(left, "URL"))
	default:
		say("%s with %s left. To resume, run the same command again, with -state %s.", ending, count(left, "URL"), cli.Redact(p.options.state))
	}
	return nil
}

func (p *report) cause(s crawl.Stats) string {
	switch f := s.Frontier; {
	case len(s.Failing) > 0:
		return s.Failing[0].Err.Error()
	case p.problem != "":
		return p.problem
	case f.NextHost != "":
		return fmt.Sprintf("%s is parked until %s", f.NextHost, f.NextAt.Format(time.DateTime))
	case len(f.Refused) > 0:
		return "the seed was refused: " + string(slices.Min(slices.Collect(maps.Keys(f.Refused))))
	case s.Redirected > 0:
		return "the seeds only redirect to each other"
	}
	return "the state holds no URL: give a seed"
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
