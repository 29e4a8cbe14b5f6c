// Package testweb serves made-up sites to tests and to the examples' -demo,
// and notes each request as the server saw it.
package testweb

import (
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/nazik-go/nazik/internal/hostkey"
)

// A Visit is one request, as it arrived.
type Visit struct {
	Time   time.Time
	Path   string // with its query
	Header http.Header
}

// A Log is a handler that notes the visits to each host, and passes them on.
type Log struct {
	http.Handler

	mu     sync.Mutex // guards visits
	visits map[string][]Visit
}

// ServeHTTP notes the request, and gives it to l.Handler.
func (l *Log) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	host, visit := hostkey.Of(r.Host), Visit{time.Now(), r.URL.RequestURI(), r.Header}
	l.mu.Lock()
	if l.visits == nil {
		l.visits = map[string][]Visit{}
	}
	l.visits[host] = append(l.visits[host], visit)
	l.mu.Unlock()
	l.Handler.ServeHTTP(w, r)
}

// Visits returns the requests to a host, oldest first.
func (l *Log) Visits(host string) []Visit {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.visits[host])
}

// Paths returns the paths that a host was asked for, in order.
func (l *Log) Paths(host string) []string {
	var paths []string
	for _, v := range l.Visits(host) {
		paths = append(paths, v.Path)
	}
	return paths
}

// Gaps returns the times between a host's requests. The first is the gap
// after robots.txt.
func (l *Log) Gaps(host string) []time.Duration {
	var gaps []time.Duration
	visits := l.Visits(host)
	for i := 1; i < len(visits); i++ {
		gaps = append(gaps, visits[i].Time.Sub(visits[i-1].Time))
	}
	return gaps
}
