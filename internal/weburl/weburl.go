// Package weburl resolves URLs as a browser does, by the WHATWG URL Standard,
// into addresses that net/http sends as they are.
//
// The result differs from a browser's in two spellings, which a server decodes
// to the same path: a | in the path becomes %7C, or net/url would encode the
// whole path anew and turn %2F into a slash, and a % that starts no escape
// becomes %25, or net/url would refuse the URL. The query stays as written.
package weburl

import (
	"bytes"
	"net/url"
	"strings"

	whatwg "github.com/nationallibraryofnorway/whatwg-url/url"
)

const (
	// MaxLength is the longest reference, and the longest result, in bytes.
	// It is four times the request line that nginx and Apache take by default.
	MaxLength = 32 << 10

	// maxHost is twice what DNS carries. IDNA takes time that grows with the
	// square of a name's length, so a longer name is refused unread.
	maxHost = 512

	slashes = `/\` // are alike in http and https
)

// Invalid UTF-8 is escaped byte by byte: it is a query in a page's own
// charset, or a Location header that a server wrote in Latin-1.
var parser = whatwg.NewParser(whatwg.WithAcceptInvalidCodepoints(), whatwg.WithReportValidationErrors(false))

// Resolve returns the absolute http or https URL that ref names when it is
// found at base, and apart from it the fragment, without its #. It reports
// false for any other scheme, and for what a browser or net/http cannot fetch.
// With an empty or invalid base, only an absolute ref resolves.
func Resolve(base, ref string) (url, fragment string, ok bool) {
	var buf [256]byte
	var b Base
	out, ok := b.join(buf[:0], []byte(ref))
	if !ok || len(out) > MaxLength {
		b = b.Rebase(base)
		if out, ok = b.Append(buf[:0], []byte(ref)); !ok {
			return "", "", false
		}
	}
	if string(out) != ref {
		ref = string(out)
	}
	url, fragment, _ = strings.Cut(ref, "#")
	return url, fragment, true
}

// A Base resolves many references against one URL. Against the zero Base,
// only absolute references resolve. A Base is not safe for concurrent use.
type Base struct {
	url    string      // normal and without a fragment; empty if it cannot be fetched
	root   int         // where the path starts in url
	dir    int         // where its last segment starts
	query  int         // where the path ends
	parsed *whatwg.Url // made from url when a reference first needs it
}

// URL returns the base in its normal form, or "" if it cannot be fetched.
func (b *Base) URL() string { return b.url }

// Rebase returns the Base that <base href=ref> sets on a page at b.
func (b *Base) Rebase(ref string) Base {
	var buf [256]byte
	out, ok := b.Append(buf[:0], []byte(ref))
	if !ok {
		// HTML ignores a base that does not parse, or is data or a script.
		// Any other holds, and takes the relative links out of our reach.
		if u := b.parse(ref); u == nil || u.Scheme() == "data" || u.Scheme() == "javascript" {
			return *b
		}
		return Base{}
	}
	out, _, _ = bytes.Cut(out, []byte("#"))
	if string(out) != ref {
		ref = string(out)
	}
	path, _, _ := strings.Cut(ref, "?")
	host := strings.IndexByte(path, ':') + len("://")
	return Base{
		url:   ref,
		root:  host + strings.IndexByte(path[host:], '/'),
		dir:   strings.LastIndexByte(path, '/') + 1,
		query: len(path),
	}
}

// Append resolves ref as [Resolve] does and appends the result to dst, with
// its fragment after the first #. When it reports false, dst is unchanged.
func (b *Base) Append(dst, ref []byte) ([]byte, bool) {
	if len(ref) > MaxLength || hasOtherScheme(ref) {
		return dst, false
	}
	out, ok := b.join(dst, ref)
	if !ok {
		out, ok = b.appendParsed(dst, string(ref))
	}
	if !ok || len(out)-len(dst) > MaxLength {
		return dst, false
	}
	return out, true
}

// appendParsed is Append for any reference, by the standard's whole parser.
func (b *Base) appendParsed(dst []byte, ref string) ([]byte, bool) {
	u := b.parse(ref)
	if u == nil || u.Scheme() != "http" && u.Scheme() != "https" {
		return dst, false
	}
	href := u.Href(false)
	end := strings.IndexAny(href, "?#")
	if end < 0 {
		end = len(href)
	}
	out := dst
	for i := range end {
		if c := href[i]; c == '|' || c == '%' && !startsEscape(href[i:end]) {
			out = appendEscape(out, c)
		} else {
			out = append(out, c)
		}
	}
	// The standard allows more characters in a host than net/url does.
	if _, err := url.Parse(string(out[len(dst):])); err != nil {
		return dst, false
	}
	return append(out, href[end:]...), true
}

// parse returns nil if ref is no URL.
func (b *Base) parse(ref string) *whatwg.Url {
	ref = string(trim([]byte(ref)))
	if len(ref) > 1 && strings.IndexAny(ref, slashes) == 0 && strings.IndexAny(ref[1:], slashes+"\t\n\r") == 0 {
		// The parser knows the default port only of a scheme that ref names.
		ref = b.url[:strings.IndexByte(b.url, ':')+1] + ref
	}
	if len(ref) > MaxLength || hasLongHost(ref) {
		return nil
	}
	if b.parsed == nil && b.url != "" {
		b.parsed, _ = parser.Parse(b.url) // it has been parsed before
	}
	parse := parser.Parse
	if b.parsed != nil {
		parse = b.parsed.Parse
	}
	u, err := parse(ref)
	if err != nil {
		return nil
	}
	return u
}

// hasLongHost reports whether ref has a scheme and then a host past maxHost.
func hasLongHost(ref string) bool {
	if len(ref) <= maxHost {
		return false
	}
	colon := strings.IndexAny(ref, slashes+":?#")
	if colon < 0 || ref[colon] != ':' {
		return false
	}
	host := strings.TrimLeft(ref[colon+1:], slashes+"\t\n\r")
	if i := strings.IndexAny(host, slashes+"?#"); i >= 0 {
		host = host[:i]
	}
	return len(host)-strings.LastIndexByte(host, '@') > maxHost
}
