package crawl

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"net/http"

	"github.com/nazik-go/nazik/fetch"
	"github.com/nazik-go/nazik/frontier"
	"github.com/nazik-go/nazik/meta"
)

const (
	// sumSize is how much of a body's SHA-256 is kept.
	sumSize = 12
	// maxMisses is how often in a row a page that has gone is asked for. One
	// 404 during a site's deployment must not drop it for good.
	maxMisses = 5
)

// A pageMemo is what one visit leaves for the next, in Lease.Validators.
type pageMemo struct {
	Version    int              `json:"v"`
	Validators fetch.Validators `json:"validators,omitzero"`
	Sum        []byte           `json:"sum,omitzero"`
	Directives meta.Directives  `json:"directives,omitzero"`
	Header     string           `json:"header,omitzero"` // the directives of the header alone
	Usage      meta.Usage       `json:"usage,omitzero"`  // from robots.txt
	List       bool             `json:"list,omitzero"`
	Misses     int              `json:"misses,omitzero"`
}

// decodePageMemo gives the zero value, and so a full fetch, for what it cannot read.
func decodePageMemo(data []byte) (m pageMemo) {
	if len(data) == 0 || json.Unmarshal(data, &m) != nil || m.Version != formatVersion {
		return pageMemo{}
	}
	return m
}

// revisits reports whether the URL is on a schedule. A run that is not
// continuous keeps the schedule of one that was.
func (v *visit) revisits() bool { return v.config.Continuous || v.last.Version != 0 }

// makeConditional asks only for what has changed. If robots.txt now permits
// other uses, the page counts as changed, since the handler may have dropped it.
func (v *visit) makeConditional(req *http.Request, permitted meta.Usage) {
	if v.next.Usage = permitted; permitted != v.last.Usage {
		v.last.Validators, v.last.Sum = fetch.Validators{}, nil
	}
	v.last.Validators.Apply(req)
}

// notModified deals with a 304.
func (v *visit) notModified(res *Result, resp *http.Response) {
	header := v.next.Header
	v.next = v.last
	v.next.Validators.Update(resp)
	if header != v.last.Header {
		// Only a whole answer tells a lifted directive from one that the
		// server leaves out of a 304.
		v.next.Validators = fetch.Validators{}
	}
	res.Kind, res.List = Unchanged, v.last.List
	res.Directives = v.last.Directives.Merge(res.Directives)
}

// compareWithLast says in res what a revisit found.
func (v *visit) compareWithLast(res *Result) {
	if v.last.Version == 0 {
		return
	}
	res.Gone = res.Status == http.StatusNotFound || res.Status == http.StatusGone
	if res.Kind != Fetched {
		return
	}
	// Many servers send no validators, or new ones each time.
	same := bytes.Equal(v.next.Sum, v.last.Sum) && v.next.Header == v.last.Header
	if v.next.Sum == nil { // the body was not read
		same = same && v.next.Validators == v.last.Validators && v.next.Validators != fetch.Validators{}
	}
	if res.Changed = !same; same {
		res.Kind = Unchanged
	}
}

// outcome is what the frontier is told when the handler has taken res.
func (v *visit) outcome(res *Result) frontier.Outcome {
	out := frontier.Outcome{Redirect: v.redirect}
	if !v.revisits() {
		return out
	}
	memo := v.next
	memo.Directives, memo.List = res.Directives, res.List
	if res.Kind != Fetched && res.Kind != Unchanged {
		// The handler may drop its copy now, so the page must come whole again.
		memo = pageMemo{}
	}
	if res.Kind == Failed && !res.Temporary {
		if memo.Misses = v.last.Misses + 1; v.last.Version == 0 || memo.Misses >= maxMisses || errors.Is(res.Err, fetch.ErrTooLarge) {
			return out
		}
	}
	out.Revisit = frontier.Unchanged
	if res.Kind == Fetched {
		out.Revisit = frontier.Changed
	}
	memo.Version = formatVersion
	out.Validators, _ = json.Marshal(memo, jsontext.AllowInvalidUTF8(true)) // without them the page is fetched whole
	return out
}
