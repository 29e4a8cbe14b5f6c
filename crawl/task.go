package crawl

import "errors"

// formatVersion starts each value that crawl keeps in the frontier: a task, a
// host's memo, a page's memo and an entry of the scope.
const formatVersion = 1

var errFormat = errors.New("it was not written by this version of crawl")

// soon is the priority of seeds, feeds and their entries. All else has 0.
const soon = 1

// A role says why a URL was queued.
type role uint8

const (
	rolePage    role = iota // something in scope led to it
	roleSeed                // the caller added it, or a seed moved to it
	roleLone                // a seed redirected to it on another site
	roleSitemap             // robots.txt or an index named it
	roleFeed                // a page declared it
)

// A task is what a queued URL carries in its Item.Data.
type task struct {
	role    role
	scope   Scope // of a seed: what its redirect brings in
	hops    uint8 // redirects that led here
	nesting uint8 // sitemap indexes that led here
}

func (t task) isList() bool { return t.role == roleSitemap || t.role == roleFeed }

// encode gives nil for an ordinary link, which is nearly every URL.
func (t task) encode() []byte {
	if t == (task{}) {
		return nil
	}
	return []byte{formatVersion, byte(t.role), byte(t.scope), t.hops, t.nesting}
}

// decodeTask takes an item that was put in the frontier by hand for a link.
func decodeTask(data []byte) task {
	if len(data) != 5 || data[0] != formatVersion || Scope(data[2]) > ScopeAny {
		return task{}
	}
	return task{role(data[1]), Scope(data[2]), data[3], data[4]}
}
