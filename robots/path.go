package robots

import (
	"encoding/hex"
	"net/netip"
	"strings"
)

// Paths and rules are compared in one normal form (RFC 9309 §2.2.2), in which
// each byte is written in just one way. A class says which.
type class uint8

const (
	// A byte of no class is a delimiter, such as "/" or "=". It differs from its
	// escape, so both stay as they are.

	bare    class = 1 << iota // never escaped
	escaped                   // always escaped
	star
	dollar
	control // in no URL
	hostly  // may stand in a host name

	// These are escaped in a path, so that a rule can name them (§2.2.3).
	special = star | dollar
)

var classes = func() (table [256]class) {
	for c := range table {
		is := func(set string) bool { return strings.IndexByte(set, byte(c)) >= 0 }
		switch {
		case 'a' <= c|0x20 && c|0x20 <= 'z', is("0123456789-._~"):
			table[c] = bare | hostly
		case is("!'()[]"):
			// These are reserved, but delimit nothing in a path or query, and
			// browsers and net/url disagree on when to escape them.
			table[c] = bare
		case c == '*':
			table[c] = star
		case c == '$':
			table[c] = dollar
		case c < ' ' || c == 0x7F:
			table[c] = escaped | control
		case c > 0x7F:
			table[c] = escaped | hostly
		case !is("/?:@&=+,;"):
			table[c] = escaped
		}
	}
	return table
}()

// classify returns the classes of all bytes in s.
func classify(s string) (all class) {
	if len(s) < 8 {
		for i := range len(s) {
			all |= classes[s[i]]
		}
		return all
	}
	// The last eight bytes overlap those before, which spares a loop for the rest.
	for i := 0; i < len(s); i += 8 {
		w := s[min(i, len(s)-8):][:8]
		all |= classes[w[0]] | classes[w[1]] | classes[w[2]] | classes[w[3]] |
			classes[w[4]] | classes[w[5]] | classes[w[6]] | classes[w[7]]
	}
	return all
}

// pathOf returns the path and query of a URL, and whether they are in normal
// form already. net/url would allocate, and refuses paths such as "/50%off" that
// sites do serve.
func pathOf(url string) (path string, normal, ok bool) {
	path = url
	if url != "" && url[0] != '/' && url[0] != '?' {
		if path, ok = cutOrigin(url); !ok {
			return "", false, false
		}
	}
	if path == "" {
		return "/", true, true
	}
	all := classify(path)
	return path, all&(escaped|special) == 0 && path[0] == '/', all&control == 0
}

// cutOrigin returns what follows the scheme and the host of an absolute URL.
func cutOrigin(url string) (rest string, ok bool) {
	const usual = "https://"
	if len(url) > len(usual) && url[:len(usual)] == usual {
		rest = url[len(usual):]
	} else {
		var scheme string
		if scheme, rest, ok = strings.Cut(url, "://"); !ok || !isName(scheme) {
			return "", false
		}
	}
	end := nameLength(rest)
	if end < len(rest) && rest[end] == '/' {
		return rest[end:], end > 0
	}
	for end < len(rest) && rest[end] != '/' && rest[end] != '?' && rest[end] != '#' {
		end++
	}
	return rest[end:], isAuthority(rest[:end])
}

// isAuthority reports whether s is a host, perhaps with a user and a port.
func isAuthority(s string) bool {
	if classify(s)&control != 0 {
		return false
	}
	host := s[strings.LastIndexByte(s, '@')+1:]
	if name, port, ok := strings.CutLast(host, ":"); ok && strings.Trim(port, "0123456789") == "" {
		host = name
	}
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		_, err := netip.ParseAddr(host[1 : len(host)-1])
		return err == nil
	}
	return isName(host)
}

func isName(s string) bool { return s != "" && nameLength(s) == len(s) }

func nameLength(s string) (n int) {
	for n < len(s) && classes[s[n]]&hostly != 0 {
		n++
	}
	return n
}

// appendPath appends the normal form of what pathOf returned.
func appendPath(dst []byte, path string) []byte {
	path, _, _ = strings.Cut(path, "#")
	if !strings.HasPrefix(path, "/") {
		dst = append(dst, '/')
	}
	return appendNormal(dst, path)
}

// A shape says how a rule is matched. A rule of no shape matches nothing.
type shape uint8

const (
	prefixShape shape = 1 << iota
	patternShape
	// rewritten marks a rule that is not in normal form as the file has it. That
	// text follows the normal form in table.text.
	rewritten
)

func isPath(value string) bool { return value != "" && (value[0] == '/' || value[0] == '*') }

// appendPattern appends the normal form of a rule's value, in which every "*"
// and "$" is an operator.
func appendPattern(dst []byte, value string) ([]byte, shape) {
	if !isPath(value) {
		return append(dst, value...), 0
	}
	all, start := classify(value), len(dst)
	if all&escaped == 0 && (all&dollar == 0 || !hasInnerDollar(value)) {
		return append(dst, value...), shapeOf(len(value), all)
	}

	body, anchored := strings.CutSuffix(value, "$")
	for more := true; more; {
		var piece string
		piece, body, more = strings.Cut(body, "*")
		// An open-ended "%" stands for the start of any escape, as in "/*%".
		if open, ok := strings.CutSuffix(piece, "%"); ok && (more || !anchored) {
			dst = append(appendNormal(dst, open), '%')
		} else {
			dst = appendNormal(dst, piece)
		}
		if more {
			dst = append(dst, '*')
		}
	}
	if anchored {
		dst = append(dst, '$')
	}
	normal := view(dst[start:])
	if normal != value {
		return dst, shapeOf(len(normal), classify(normal)) | rewritten
	}
	return dst, shapeOf(len(normal), all)
}

func hasInnerDollar(value string) bool { return strings.IndexByte(value[:len(value)-1], '$') >= 0 }

// shapeOf returns the shape of a normalised rule whose bytes have these classes.
func shapeOf(length int, all class) shape {
	if all&special != 0 || length > maxPrefix {
		return patternShape
	}
	return prefixShape
}

func appendNormal(dst []byte, s string) []byte {
	const digits = "0123456789ABCDEF"
	for i := 0; i < len(s); i++ {
		c := [1]byte{s[i]}
		escape := classes[c[0]]&(escaped|special) != 0
		if c[0] == '%' && i+2 < len(s) {
			if _, err := hex.Decode(c[:], []byte{s[i+1], s[i+2]}); err == nil {
				escape = classes[c[0]]&bare == 0
				i += 2
			}
		}
		if escape {
			dst = append(dst, '%', digits[c[0]>>4], digits[c[0]&15])
		} else {
			dst = append(dst, c[0])
		}
	}
	return dst
}
