package cli

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"github.com/nazik-go/nazik/meta"
)

var hasScheme = regexp.MustCompile(`^[A-Za-z]+://`)

// Address turns what a person typed into a URL. A bare host name such as
// example.org/docs gets https, or http if it is an IP address, localhost or
// has a port of its own.
func Address(typed string) (string, error) {
	text := strings.TrimSpace(typed)
	if !hasScheme.MatchString(text) {
		text = withScheme(text)
	}
	address, err := meta.Resolve("", text)
	if err != nil {
		return "", fmt.Errorf("%q is not a web address such as https://example.org/", Redact(typed))
	}
	return address, nil
}

// withScheme returns "" for words, numbers, paths and mail addresses, which a
// URL parser would all take for hosts.
func withScheme(bare string) string {
	u, err := url.Parse("//" + bare[:strings.IndexAny(bare+"/", "/?#")])
	if err != nil || u.User != nil || strings.ContainsAny(u.Host, `!"$&'()*+,;=<>`) {
		return ""
	}
	switch name, port := u.Hostname(), u.Port(); {
	case port == "443":
		return "https://" + bare
	case isLiteral(name), port != "" && strings.ContainsFunc(name, unicode.IsLetter):
		return "http://" + bare
	case strings.Index(strings.TrimRight(name, "."), ".") > 0 && strings.ContainsFunc(name, unicode.IsLetter):
		return "https://" + bare
	}
	return ""
}

func isLiteral(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil || strings.EqualFold(host, "localhost")
}

// TypedHosts returns a fetch.Config.AllowPrivateHost that opens the host and
// port of each URL written with an IP address or localhost. Whoever types such
// an address means it; a name that resolves to a private one stays refused.
func TypedHosts(urls ...string) func(hostport string) bool {
	typed := map[string]bool{}
	for _, origin := range TypedOrigins(urls...) {
		_, hostport, _ := strings.Cut(origin, "://")
		typed[hostport] = true
	}
	return func(hostport string) bool { return typed[hostport] }
}

// TypedOrigins returns the scheme, host and port of each URL that [TypedHosts]
// opens.
func TypedOrigins(urls ...string) []string {
	var origins []string
	for _, raw := range urls {
		if u, err := url.Parse(raw); err == nil && isLiteral(u.Hostname()) {
			port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
			origins = append(origins, u.Scheme+"://"+net.JoinHostPort(strings.ToLower(u.Hostname()), port))
		}
	}
	return origins
}

// Redact hides the password in a URL, also in one too broken to parse.
func Redact(address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	at := strings.LastIndex(rest[:strings.IndexAny(rest+"/", "/?#")], "@")
	user, _, hasPassword := strings.Cut(rest[:max(at, 0)], ":")
	if !hasPassword {
		return address
	}
	return scheme + "://" + user + ":xxxxx" + rest[at:]
}
