package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/nazik-go/nazik/examples/internal/cli"
	"github.com/nazik-go/nazik/fetch"
	"github.com/nazik-go/nazik/frontier"
)

// An answer tells a visitor what became of a submission.
type answer struct {
	Status        int // for HTTP
	Heading, Text string
	Site          string // set if the status page has it
}

func refused(format string, args ...any) answer {
	return answer{Status: http.StatusUnprocessableEntity, Heading: "Not added", Text: fmt.Sprintf(format, args...)}
}

// submit invites the robot to an address that a stranger typed.
func (e *engine) submit(ctx context.Context, typed string) (answer, error) {
	url, err := cli.Address(typed)
	site := siteOf(url)
	switch {
	case err != nil:
		return refused("That is not a web address. One looks like https://example.org/"), nil
	case hasUser(url):
		return refused("An address with a user name or password cannot be listed."), nil
	case len(cli.TypedOrigins(url)) > 0:
		// The operator's own seeds can open such addresses, but not to strangers.
		return refused("The robot does not go to private addresses or bare IP addresses. Give the site's public name."), nil
	case e.own[site]:
		// These have no budget, so a stranger may add nothing to them.
		return answer{http.StatusOK, "Known", site + " is one of this search engine's own sites. The robot finds its pages by their links.", site}, nil
	}
	if stats, err := e.crawler.Frontier().HostStats(ctx, site); err != nil || stats.Dropped {
		return refused("This search engine does not list %s.", site), err
	}

	url, err = e.knock(ctx, url, !strings.Contains(typed, "://"))
	if closed, ok := errors.AsType[*fetch.DisallowedError](err); ok {
		a := refused("Line %d of the site's robots.txt keeps the robot from %s: “%s”", closed.Line, url, clip(closed.Rule, maxDetail))
		a.Heading = "Closed by robots.txt"
		return a, nil
	} else if errors.Is(err, fetch.ErrPrivateAddress) {
		return refused("The robot does not go to private addresses, and %s leads to one.", fetch.HostOf(url)), nil
	} else if err != nil {
		return refused("The robot could not reach %s to read its robots.txt. Check the address, or try again later.", fetch.HostOf(url)), nil
	}

	added, err := e.crawler.Add(ctx, url)
	switch {
	case added.New > 0:
		return answer{http.StatusOK, "Queued", fmt.Sprintf("The robot will visit %s, and up to %d addresses on that site.", url, e.budget), site}, err
	case added.Seen > 0:
		return answer{http.StatusOK, "Known", "The robot has " + url + " already.", site}, err
	case added.Refused[frontier.OverHostBudget] > 0:
		return answer{http.StatusOK, "Known", fmt.Sprintf("%s has used its budget of %d addresses.", site, e.budget), site}, err
	}
	return refused("That address is too long, or repeats itself too often."), err
}

// knock asks robots.txt whether the robot may fetch url, and fails as that
// request would. If the scheme was a guess, it tries http after https, and
// returns the URL that it settled on.
func (e *engine) knock(ctx context.Context, url string, guessed bool) (string, error) {
	// The crawl's transport keeps the site's pace, and the file for the crawl.
	patience, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	rules, err := e.crawler.Transport().Rules(patience, url)
	if rest, ok := strings.CutPrefix(url, "https://"); ok && guessed && errors.Is(err, fetch.ErrRobotsUnavailable) {
		return e.knock(ctx, "http://"+rest, false)
	} else if err != nil {
		return url, err
	}
	if verdict := rules.Explain(url); !verdict.Allowed {
		return url, &fetch.DisallowedError{URL: url, Rule: verdict.Rule, Line: verdict.Line}
	}
	return url, nil
}

// The submissions that are taken in an hour, from one visitor and from all.
const quotaEach, quotaAll = 10, 100

// A quota counts the submissions of the current hour.
type quota struct {
	mu    sync.Mutex // guards the rest
	ends  time.Time
	total int
	used  map[netip.Addr]int // at most quotaAll of them
}

// take counts a submission from a client's address and port, or else returns
// how long that client has to wait.
func (q *quota) take(remote string) (wait time.Duration) {
	addrPort, _ := netip.ParseAddrPort(remote)
	client := addrPort.Addr().Unmap()
	if client.Is6() {
		// One visitor has a whole /64.
		network, _ := client.Prefix(64)
		client = network.Addr()
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	now := time.Now()
	if !now.Before(q.ends) {
		q.ends, q.total, q.used = now.Add(time.Hour), 0, map[netip.Addr]int{}
	}
	if q.total >= quotaAll || q.used[client] >= quotaEach {
		return q.ends.Sub(now)
	}
	q.total++
	q.used[client]++
	return 0
}
