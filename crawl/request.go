package crawl

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/nazik-go/nazik/fetch"
	"github.com/nazik-go/nazik/meta"
	"github.com/nazik-go/nazik/robots/sitemap"
)

// maxDrain is how much of an error page or a redirect's body is read, so that
// the connection can serve the next request.
const maxDrain = 64 << 10

// fetch asks for the lease's URL, fills in res, and collects what to queue.
func (v *visit) fetch(res *Result) error {
	if err := v.enterHost(); err != nil {
		return err
	}
	req, err := v.newRequest()
	if err != nil {
		return err
	}
	if err := v.scope.refresh(v.ctx, res.URL); err != nil {
		return storeError{err}
	}
	if res.Rules, err = v.transport.Rules(v.ctx, res.URL); err != nil {
		return v.refusal(err)
	}
	if v.noteRobots() || v.task.role == roleSeed {
		if err := v.followSitemaps(); err != nil {
			return v.refusal(err)
		}
	}
	res.Usage = res.Rules.Usage(res.URL)
	v.makeConditional(req, res.Usage)

	// The transport alone follows no redirect: each goes through the frontier.
	resp, err := v.transport.RoundTrip(req)
	if err != nil {
		return v.refusal(err)
	}
	defer resp.Body.Close()
	v.host.answered = true
	res.Status, res.Header = resp.StatusCode, resp.Header
	res.Directives = meta.FromHeader(resp.Header, v.config.Fetch.UserAgent)
	v.next.Validators.Update(resp)
	v.next.Header = res.Directives.String()
	err = v.answer(res, resp)
	res.Usage = res.Usage.Merge(res.Directives.Usage)
	if !res.List && !res.Directives.CanIndex(time.Now()) {
		res.Usage.Search = meta.No
	}
	return err
}

func (v *visit) newRequest() (*http.Request, error) {
	ctx := v.ctx
	if v.task.role == roleSitemap {
		ctx = fetch.WithMaxBytes(ctx, sitemap.MaxSize)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, v.lease.URL, nil)
	if err != nil {
		return nil, err
	}
	req.Header["Accept"] = []string{"text/html,application/xhtml+xml,*/*;q=0.8"}
	if v.task.isList() {
		req.Header["Accept"][0] = "*/*"
	}
	if user := req.URL.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	return req, nil
}

// answer deals with a response by its status.
func (v *visit) answer(res *Result, resp *http.Response) error {
	code := resp.StatusCode
	if code/100 == 2 {
		res.Kind = Fetched
		return v.read(res, resp)
	}
	_, _ = io.CopyN(io.Discard, resp.Body, maxDrain)
	location := resp.Header.Get("Location")
	switch {
	case code == http.StatusNotModified && v.last.Validators != (fetch.Validators{}):
		v.notModified(res, resp)
		return nil
	case code/100 == 3 && location != "":
		return v.followRedirect(res, location)
	}
	err := fmt.Errorf("the server answered %d %s", code, http.StatusText(code))
	if code == http.StatusTooManyRequests || code >= 500 {
		v.host.failure = err
	}
	if v.host.failure != nil || code == http.StatusRequestTimeout {
		return passingError{err}
	}
	return err
}

// redact hides a URL's password from errors and logs.
func redact(address string) string {
	if u, err := url.Parse(address); err == nil && u.User != nil {
		return u.Redacted()
	}
	return address
}
