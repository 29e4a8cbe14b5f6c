package meta

import "iter"

// HTML's white space and letter case are ASCII's alone: a no-break space is text.

// A class is a set of kinds of byte.
type class uint8

const (
	space class = 1 << iota
	slash
	equals
	closeAngle
	quote
	comma
	escape // the tokenizer must rewrite it in an attribute's value
	nonASCII
)

var classes = func() [256]class {
	t := [256]class{
		' ': space, '\t': space, '\n': space, '\f': space, '\r': space | escape,
		'/': slash, '=': equals, '>': closeAngle, '"': quote, '\'': quote, ',': comma, '&': escape, 0: escape,
	}
	for c := 0x80; c < len(t); c++ {
		t[c] = nonASCII
	}
	return t
}()

func is(c byte, k class) bool { return classes[c]&k != 0 }

// skip returns s from its first byte that is not in k.
func skip(s []byte, k class) []byte {
	for i, c := range s {
		if !is(c, k) {
			return s[i:]
		}
	}
	return s[len(s):]
}

// skipUntil returns s from its first byte that is in k.
func skipUntil(s []byte, k class) []byte {
	for i, c := range s {
		if is(c, k) {
			return s[i:]
		}
	}
	return s[len(s):]
}

func trimSpace(s []byte) []byte {
	for s = skip(s, space); len(s) > 0 && is(s[len(s)-1], space); {
		s = s[:len(s)-1]
	}
	return s
}

// words splits a list such as rel, in which people also write commas.
func words(s []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for s = skip(s, space|comma); len(s) > 0; {
			rest := skipUntil(s, space|comma)
			if !yield(s[:len(s)-len(rest)]) {
				return
			}
			s = skip(rest, space|comma)
		}
	}
}

func toLower(c byte) byte {
	if c-'A' < 26 {
		return c + ('a' - 'A')
	}
	return c
}

// equalFold reports whether s is lower, in any letter case.
func equalFold(s []byte, lower string) bool {
	if len(s) != len(lower) {
		return false
	}
	for i, c := range s {
		if toLower(c) != lower[i] {
			return false
		}
	}
	return true
}

// appendCollapsed appends text with each run of white space as one space, and
// none at the start of dst[from:] or after other white space.
func appendCollapsed(dst []byte, from int, text []byte) []byte {
	afterSpace := len(dst) == from || is(dst[len(dst)-1], space)
	if afterSpace {
		text = skip(text, space)
	}
	n := len(dst)
	dst = append(dst, text...)
	for _, c := range text {
		switch {
		case c > ' ' || c != 0 && !is(c, space):
			afterSpace = false
		case c == 0 || afterSpace:
			continue
		default:
			c, afterSpace = ' ', true
		}
		dst[n] = c
		n++
	}
	return dst[:n]
}

// appendUpTo is appendCollapsed for a text that is cut at limit bytes. It
// reports whether there is room for more.
func appendUpTo(dst []byte, from, limit int, text []byte) ([]byte, bool) {
	if dst = appendCollapsed(dst, from, text); len(dst)-from > limit {
		return dst[:runeStart(dst, from+limit)], false
	}
	return dst, true
}
