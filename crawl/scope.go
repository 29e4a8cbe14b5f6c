package crawl

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nazik-go/nazik/fetch"
	"github.com/nazik-go/nazik/frontier"
)

// A Scope says which URLs a seed brings into the crawl. The crawl covers what
// any of its seeds brings. That is kept in the frontier's store, so it survives
// a restart, is shared by a fleet, and only ever grows.
type Scope int

// The scopes. None heeds a URL's scheme or port.
const (
	// ScopeHost is the seed's host.
	ScopeHost Scope = iota
	// ScopePrefix is the seed's folder: /docs/ for the seeds /docs/, /docs
	// and /docs/intro.html.
	ScopePrefix
	// ScopeDomain is the seed's registered domain, with its subdomains.
	ScopeDomain
	// ScopeAny is the whole web.
	ScopeAny
)

var scopeNames = []string{ScopeHost: "host", ScopePrefix: "prefix", ScopeDomain: "domain", ScopeAny: "any"}

// String returns "host", "prefix", "domain" or "any".
func (s Scope) String() string {
	if s < 0 || int(s) >= len(scopeNames) {
		return "Scope(" + strconv.Itoa(int(s)) + ")"
	}
	return scopeNames[s]
}

// MarshalText returns the scope's name.
func (s Scope) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a scope's name in any letter case.
func (s *Scope) UnmarshalText(name []byte) error {
	i := slices.Index(scopeNames, strings.ToLower(string(name)))
	if i < 0 {
		return fmt.Errorf("%q is no scope: want prefix, host, domain or any", name)
	}
	*s = Scope(i)
	return nil
}

// scopeRefresh is how soon a seed that another process adds counts here.
const scopeRefresh = time.Second

// An area is what one seed brings into the crawl.
type area struct {
	kind   Scope
	name   string // a host or a domain
	folder string // for ScopePrefix: a path without its last slash
}

func areaOf(kind Scope, seed string) area {
	a := area{kind: kind}
	switch kind {
	case ScopeHost:
		a.name = fetch.HostOf(seed)
	case ScopeDomain:
		a.name = fetch.ByDomain(fetch.HostOf(seed))
	case ScopePrefix:
		_, path := splitURL(seed)
		folder, last, _ := strings.CutLast(path, "/")
		if last != "" && !strings.Contains(last, ".") {
			folder = path
		}
		a.name, a.folder = fetch.HostOf(seed), folder
	}
	return a
}

// areaMark tells crawl's values in the frontier's shared set from the caller's.
const areaMark = "crawl/"

// encode gives such as "crawl/1 prefix example.org /docs".
func (a area) encode() string {
	return fmt.Sprintf("%s%d %s %s %s", areaMark, formatVersion, a.kind, a.name, a.folder)
}

func decodeArea(value string) (a area, err error) {
	fields := strings.SplitN(value, " ", 4)
	if len(fields) != 4 || fields[0] != areaMark+strconv.Itoa(formatVersion) || a.kind.UnmarshalText([]byte(fields[1])) != nil {
		return a, fmt.Errorf("crawl: the store's scope has %q: %w", value, errFormat)
	}
	a.name, a.folder = fields[2], fields[3]
	return a, nil
}

// splitURL cuts a URL that meta has resolved into what precedes its path, and
// its path without the query.
func splitURL(url string) (origin, path string) {
	_, rest, _ := strings.Cut(url, "://")
	slash := strings.IndexByte(rest, '/')
	if slash < 0 {
		return url, "/"
	}
	path, _, _ = strings.Cut(rest[slash:], "?")
	return url[:len(url)-len(rest)+slash], path
}

// A scope is this process's copy of the areas in the frontier's store.
type scope struct {
	store *frontier.Frontier

	mu       sync.RWMutex // guards what follows
	areas    map[area]struct{}
	prefixed map[string]struct{} // the hosts that have a ScopePrefix area
	kinds    [ScopeAny + 1]bool  // which kinds areas holds
	loaded   int                 // how many of the store's values are in areas
	loadedAt time.Time
}

func newScope(store *frontier.Frontier) *scope {
	return &scope{store: store, areas: map[area]struct{}{}, prefixed: map[string]struct{}{}}
}

// widen adds the seeds' areas to the store and to this copy.
func (s *scope) widen(ctx context.Context, kind Scope, seeds ...string) error {
	values := make([]string, len(seeds))
	for i, seed := range seeds {
		values[i] = areaOf(kind, seed).encode()
	}
	// Loading first leaves a store of a newer format untouched.
	if err := s.load(ctx); err != nil {
		return err
	}
	if err := s.store.Share(ctx, slices.Compact(values)...); err != nil {
		return err
	}
	return s.load(ctx)
}

// load reads the areas that the store has gained.
func (s *scope) load(ctx context.Context) error {
	s.mu.Lock()
	from := s.loaded
	s.loadedAt = time.Now()
	s.mu.Unlock()
	values, err := s.store.Shared(ctx, from)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		if !strings.HasPrefix(value, areaMark) {
			continue
		}
		a, err := decodeArea(value)
		if err != nil {
			return err
		}
		s.areas[a], s.kinds[a.kind] = struct{}{}, true
		if a.kind == ScopePrefix {
			s.prefixed[a.name] = struct{}{}
		}
	}
	s.loaded = max(s.loaded, from+len(values))
	return nil
}

// refresh loads before a page's links are judged, if the copy is old or if the
// page itself shows that another process has widened the scope.
func (s *scope) refresh(ctx context.Context, page string) error {
	s.mu.RLock()
	fresh := time.Since(s.loadedAt) < scopeRefresh
	s.mu.RUnlock()
	if judge := (judge{scope: s}); fresh && judge.covers(page) {
		return nil
	}
	return s.load(ctx)
}

// A judge says which URLs a scope covers. Links come in runs of one origin, so
// it remembers the last.
type judge struct {
	scope  *scope
	origin string
	host   string
	whole  bool // all of host is covered
}

func (j *judge) covers(url string) bool {
	origin, path := splitURL(url)
	if origin == j.origin && j.whole {
		return true
	}
	s := j.scope
	s.mu.RLock()
	defer s.mu.RUnlock()
	has := func(a area) bool { _, ok := s.areas[a]; return ok }
	if origin != j.origin {
		j.origin, j.host = origin, fetch.HostOf(origin)
		j.whole = s.kinds[ScopeAny] || has(area{kind: ScopeHost, name: j.host}) ||
			s.kinds[ScopeDomain] && has(area{kind: ScopeDomain, name: fetch.ByDomain(j.host)})
	}
	if j.whole || !s.kinds[ScopePrefix] {
		return j.whole
	}
	for more := true; more; path, _, more = strings.CutLast(path, "/") {
		if has(area{ScopePrefix, j.host, path}) {
			return true
		}
	}
	return false
}

// coversHost reports whether any of the URL's host is covered. A list may lie
// outside the folder whose pages it names.
func (j *judge) coversHost(url string) bool {
	if j.covers(url) {
		return true
	}
	j.scope.mu.RLock()
	defer j.scope.mu.RUnlock()
	_, ok := j.scope.prefixed[j.host]
	return ok
}
