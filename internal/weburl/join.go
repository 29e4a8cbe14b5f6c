package weburl

import (
	"bytes"
	"net/netip"
	"strings"
)

// Nearly all real links need no more than to be joined to their base and
// escaped. This file does that without allocating, and declines the rest.
// FuzzJoin holds it equal to the whole parser.

// The parts of a URL in which a byte stands for itself.
const (
	inHost = 1 << iota
	inPath
	inQuery
	inFragment
)

var plain = func() (t [256]uint8) {
	for c := byte('!'); c <= '~'; c++ {
		for part, special := range map[uint8]string{inPath: "\"#<>?^`{}|%\\.", inQuery: `"#<>'`, inFragment: "\"<>`"} {
			if strings.IndexByte(special, c) < 0 {
				t[c] |= part
			}
		}
	}
	for _, c := range "abcdefghijklmnopqrstuvwxyz0123456789-._" {
		t[c] |= inHost
	}
	return t
}()

// join is Append for the common forms. It reports false when it does not know.
func (b *Base) join(dst, ref []byte) (_ []byte, ok bool) {
	ref = trim(ref)
	switch {
	case hasPrefix(ref, "https://"):
		dst, ref, ok = appendOrigin(dst, "https", ref[len("https://"):])
	case hasPrefix(ref, "http://"):
		dst, ref, ok = appendOrigin(dst, "http", ref[len("http://"):])
	case b.url == "":
	case len(ref) == 0 || ref[0] == '#':
		dst, ok = append(dst, b.url...), true
	case ref[0] == '?':
		dst, ok = append(dst, b.url[:b.query]...), true
	case hasPrefix(ref, "//"):
		dst, ref, ok = appendOrigin(dst, b.url[:strings.IndexByte(b.url, ':')], ref[len("//"):])
	case ref[0] == '/':
		dst, ok = append(dst, b.url[:b.root]...), true
	case schemeLength(ref) == 0:
		dir := b.dir
		for ref = bytes.TrimPrefix(ref, []byte("./")); hasPrefix(ref, "../"); ref = ref[len("../"):] {
			dir = max(strings.LastIndexByte(b.url[:dir-1], '/'), b.root) + 1
		}
		dst, ok = append(dst, b.url[:dir]...), true
	}
	if !ok {
		return nil, false
	}
	return appendEscaped(dst, ref)
}

// appendOrigin takes a host and port in normal form from the start of ref.
func appendOrigin(dst []byte, scheme string, ref []byte) (_, rest []byte, ok bool) {
	n := span(ref, inHost)
	if !isNormalHost(ref[:n]) {
		return nil, nil, false
	}
	if hasPrefix(ref[n:], ":") {
		port := 0
		for n++; n < len(ref) && isDigit(ref[n]); n++ {
			if port = port*10 + int(ref[n]-'0'); port == 0 || port > 65535 {
				return nil, nil, false
			}
		}
		if port == 0 || port == 80 || port == 443 {
			return nil, nil, false
		}
	}
	dst = append(append(append(dst, scheme...), "://"...), ref[:n]...)
	if rest = ref[n:]; len(rest) == 0 || rest[0] == '?' || rest[0] == '#' {
		return append(dst, '/'), rest, true
	}
	return dst, rest, rest[0] == '/'
}

func isNormalHost(host []byte) bool {
	last := host[bytes.LastIndexByte(host, '.')+1:]
	if len(last) == 0 || len(host) >= maxHost {
		return false
	}
	if isDigit(last[0]) { // perhaps an IPv4 address, which has many spellings
		_, err := netip.ParseAddr(string(host))
		return err == nil
	}
	return true
}

// appendEscaped appends a path, a query and a fragment, any of them empty.
func appendEscaped(dst, ref []byte) ([]byte, bool) {
	for part := uint8(inPath); ; ref = ref[1:] {
		n := span(ref, part)
		if dst, ref = append(dst, ref[:n]...), ref[n:]; len(ref) == 0 {
			return dst, true
		}
		switch c := ref[0]; {
		case c == '?':
			dst, part = append(dst, c), inQuery
		case c == '#':
			dst, part = append(dst, c), inFragment
		case c < ' ' || c == '\\':
			return nil, false
		case c == '.' || c == '%' && startsEscape(ref):
			if dst[len(dst)-1] == '/' && (c == '.' || ref[1] == '2' && ref[2]|0x20 == 'e') {
				return nil, false // perhaps a dot segment
			}
			dst = append(dst, c)
		default:
			dst = appendEscape(dst, c)
		}
	}
}

// span returns how many bytes at the start of s stand for themselves in part.
func span(s []byte, part uint8) int {
	for i, c := range s {
		if plain[c]&part == 0 {
			return i
		}
	}
	return len(s)
}

// schemeLength returns the length of ref's scheme, or 0 if it shows none.
func schemeLength(ref []byte) int {
	for i, c := range ref {
		if c == ':' {
			return i
		}
		if !isLetter(c) && (i == 0 || !isDigit(c) && c != '+' && c != '-' && c != '.') {
			break
		}
	}
	return 0
}

// hasOtherScheme spares mailto:, javascript: and data: the whole parser.
func hasOtherScheme(ref []byte) bool {
	return len(ref) > 0 && ref[0]|0x20 != 'h' && schemeLength(ref) > 0
}

func trim(ref []byte) []byte {
	for len(ref) > 0 && ref[0] <= ' ' {
		ref = ref[1:]
	}
	for len(ref) > 0 && ref[len(ref)-1] <= ' ' {
		ref = ref[:len(ref)-1]
	}
	return ref
}

func appendEscape(dst []byte, c byte) []byte {
	const hex = "0123456789ABCDEF"
	return append(dst, '%', hex[c>>4], hex[c&15])
}

func startsEscape[S string | []byte](s S) bool { return len(s) > 2 && isHex(s[1]) && isHex(s[2]) }

func hasPrefix(s []byte, prefix string) bool {
	return len(s) >= len(prefix) && string(s[:len(prefix)]) == prefix
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
func isHex(c byte) bool    { return isDigit(c) || (c|0x20)-'a' < 6 }
