package fetch

import (
	"cmp"
	"net/http"
)

// Validators remember which version of a resource was fetched last, so that
// the server can answer the next request for it with a short 304 Not Modified
// (RFC 9110, section 13.1). The zero value asks for the resource in full. Store
// them as they are, with the URL that gave them: they do not follow a redirect
// to another origin.
type Validators struct {
	ETag         string `json:"etag,omitzero"`
	LastModified string `json:"last_modified,omitzero"`
}

// Apply makes req conditional on the resource having changed.
func (v Validators) Apply(req *http.Request) {
	if req.Header == nil {
		req.Header = http.Header{}
	}
	set := func(name, value string) {
		if req.Header.Del(name); value != "" {
			req.Header.Set(name, value)
		}
	}
	set("If-None-Match", v.ETag)
	set("If-Modified-Since", v.LastModified)
}

// Update takes the validators of resp. A 2xx replaces both, a 304 those that it
// gives, and any other status none. Call it once the body has been read and
// dealt with, or a version that was cut short is never sent again.
func (v *Validators) Update(resp *http.Response) {
	etag, modified := resp.Header.Get("Etag"), resp.Header.Get("Last-Modified")
	switch {
	case resp.StatusCode/100 == 2:
		*v = Validators{ETag: etag, LastModified: modified}
	case resp.StatusCode == http.StatusNotModified:
		*v = Validators{ETag: cmp.Or(etag, v.ETag), LastModified: cmp.Or(modified, v.LastModified)}
	}
}
