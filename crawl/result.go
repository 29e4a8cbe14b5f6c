package crawl

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/nazik-go/nazik/meta"
	"github.com/nazik-go/nazik/robots"
)

// A Kind says how a URL ended.
type Kind int

// The kinds of Result.
const (
	// Fetched means an answer with a 2xx status.
	Fetched Kind = iota + 1
	// Redirected means that the URL points to Result.Location, which is
	// queued like a link. URLs that redirect in a circle all end so, since
	// each is taken once.
	Redirected
	// Unchanged means that a revisit found what the last visit did.
	Unchanged
	// Disallowed means that robots.txt closes the URL, so it was not asked
	// for. Result.Err is a *fetch.DisallowedError, which has the rule.
	Disallowed
	// Failed means any other status, or an error after the last try.
	Failed
)

var kindNames = []string{Fetched: "fetched", Redirected: "redirected", Unchanged: "unchanged", Disallowed: "disallowed", Failed: "failed"}

// String returns the kind's name in lower case.
func (k Kind) String() string {
	if k < Fetched || k > Failed {
		return "Kind(" + strconv.Itoa(int(k)) + ")"
	}
	return kindNames[k]
}

// A Result is the end of one URL, or in a continuous crawl of one visit to it.
// Its content is behind methods, which withhold what the page forbids.
type Result struct {
	URL   string
	Depth int // links between a seed and this URL
	Kind  Kind
	Err   error // why, if Kind is Disallowed or Failed

	// Temporary marks a failure that may pass: a network error, 408, 429 or 5xx.
	Temporary bool

	Status   int         // 0 if no answer came
	Header   http.Header // nil if no answer came
	Location string      // where a redirect points: an absolute URL

	// List marks a sitemap or a feed. Its entries are queued, and it has no
	// page or body.
	List bool

	// Changed marks a revisit that fetched new content. Gone marks a revisit
	// that failed with 404 or 410.
	Changed, Gone bool

	// Rules are what the site's robots.txt asks of this robot, such as its
	// delay. They are nil if the URL failed before that was known.
	Rules *robots.Rules

	// Directives are what the page and its header ask of this robot. For an
	// unchanged page they include those of the last visit.
	Directives meta.Directives

	// Usage is what the site permits for search and AI, from robots.txt and
	// the page together.
	Usage meta.Usage

	// Links are all the page's links, followed or not. On a page that may not
	// be indexed they have no text.
	Links []meta.Link

	page    *meta.Page
	hasText bool
	body    *body
	noPage  error // why page is withheld
	noBody  error // why body is withheld
}

// ErrWithheld matches each [*WithheldError].
var ErrWithheld = errors.New("crawl: withheld")

// ErrNotRead is returned when a Result is asked for content that the crawl did
// not read. The error that wraps it says why.
var ErrNotRead = errors.New("crawl: not read")

// A WithheldError is returned when a Result is asked for what the page forbids
// a robot to keep. [Config.IgnoreDirectives] turns it off.
type WithheldError struct {
	Directive string // such as "noindex" or "noarchive"
}

// Error names the directive.
func (e *WithheldError) Error() string {
	return ErrWithheld.Error() + ": the page says " + e.Directive
}

// Is matches [ErrWithheld].
func (e *WithheldError) Is(target error) bool { return target == ErrWithheld }

// Page returns all that was taken from an HTML page, unless the page may not
// be indexed.
func (r *Result) Page() (*meta.Page, error) {
	switch {
	case r.noPage != nil:
		return nil, r.noPage
	case r.page == nil:
		return nil, fmt.Errorf("%w: the result is no HTML page", ErrNotRead)
	}
	return r.page, nil
}

// Title returns the page's title, on the terms of [Result.Page].
func (r *Result) Title() (string, error) {
	page, err := r.Page()
	if err != nil {
		return "", err
	}
	return page.Title, nil
}

// Text returns the page's visible text, on the terms of [Result.Page]. It
// needs Config.Page.Text.
func (r *Result) Text() (string, error) {
	page, err := r.Page()
	switch {
	case err != nil:
		return "", err
	case !r.hasText:
		return "", fmt.Errorf("%w: text needs Config.Page.Text", ErrNotRead)
	}
	return page.Text(), nil
}

// Body returns a copy of the bytes that the server sent, unless the page may
// not be indexed or archived. Call it before the handler returns: the memory
// then goes to other pages.
func (r *Result) Body() ([]byte, error) {
	switch {
	case r.noBody != nil:
		return nil, r.noBody
	case r.body == nil:
		return nil, fmt.Errorf("%w: only HTML pages and what Config.Download accepts have a body", ErrNotRead)
	}
	return r.body.bytes()
}
