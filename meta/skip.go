package meta

import (
	"bytes"

	"golang.org/x/net/html"
)

// The tokenizer takes a call for each byte and an allocation for each attribute,
// and most of a page is scripts, or markup that says nothing of its head and
// links. The lexer passes over what is surely so, takes plain tags as they stand,
// and leaves the rest, and every doubt, to the tokenizer. FuzzLexer holds the
// result equal to reading it all.

// skipRawText passes over as much of el's content as cannot end it.
func (l *lexer) skipRawText(el *element) {
	inert := func(text []byte) int { return inertLength(text, el.name) }
	if ahead := l.z.Buffered(); inert(ahead) == len(ahead) {
		l.skip(inert)
	}
}

// skipPlain passes over text, end tags and the start tags that are not wanted.
func (l *lexer) skipPlain() {
	if l.rawNext == nil && len(l.z.Buffered()) == 0 {
		l.skip(plainLength)
	}
}

// takePlainTag makes the next bytes the current token if they are a whole tag
// that has nothing to unescape and starts no raw text.
func (l *lexer) takePlainTag() (kind html.TokenType, ok bool) {
	if l.rawText != nil || len(l.pending) > 0 || len(l.z.Buffered()) > 0 {
		return 0, false
	}
	ahead, _ := l.ahead() // the tokenizer meets an error too
	el, isEnd, afterName := startOfTag(ahead)
	if el == nil || el.is(rawText) {
		return 0, false
	}
	rest, selfClosing, ok := afterTag(afterName)
	tag := ahead[:len(ahead)-len(rest)]
	switch {
	case !ok || needsUnescaping(tag):
		return 0, false
	case isEnd:
		kind = html.EndTagToken
	case selfClosing:
		kind = html.SelfClosingTagToken
	case tag[len(tag)-2] == '/': // the end of a value without quotes
		return 0, false
	default:
		kind = html.StartTagToken
	}
	l.raw = tag
	l.advance(len(tag))
	return kind, true
}

func needsUnescaping(tag []byte) bool {
	return bytes.IndexByte(tag, '&') >= 0 || bytes.IndexByte(tag, '\r') >= 0 || bytes.IndexByte(tag, 0) >= 0
}

// skip drops bytes from the source for as long as length takes all that it is shown.
func (l *lexer) skip(length func([]byte) int) {
	for len(l.pending) == 0 {
		ahead, _ := l.ahead() // the tokenizer meets an error too
		n := length(ahead)
		if l.advance(n); n == 0 || n < len(ahead) {
			return
		}
	}
}

// inertLength returns how much of text comes before anything that might be the
// named end tag, or the "<!--" that changes how a script ends.
func inertLength(text []byte, name string) int {
	for at := 0; ; at++ {
		i := bytes.IndexByte(text[at:], '<')
		if i < 0 {
			return len(text)
		}
		at += i
		after := text[at+1:]
		if len(after) <= len(name) || string(after[:3]) == "!--" || after[0] == '/' && equalFold(after[1:1+len(name)], name) {
			return at
		}
	}
}

// plainLength returns how much of s skipPlain can pass over.
func plainLength(s []byte) int {
	for at := 0; ; {
		if at < len(s) && s[at] != '<' {
			i := bytes.IndexByte(s[at:], '<')
			if i < 0 {
				return len(s)
			}
			at += i
		}
		el, isEnd, afterName := startOfTag(s[at:])
		if el == nil || !isEnd && el.is(wanted|rawText) {
			return at
		}
		rest, _, ok := afterTag(afterName)
		if !ok {
			return at
		}
		at = len(s) - len(rest)
	}
}

// startOfTag reads a tag's name. The element is nil if s does not surely start a tag.
func startOfTag(s []byte) (el *element, isEnd bool, afterName []byte) {
	if len(s) < len("</p>") || s[0] != '<' {
		return nil, false, nil
	}
	name, isEnd := s[1:], s[1] == '/'
	if isEnd {
		name = name[1:]
	}
	if toLower(name[0])-'a' >= 26 {
		return nil, false, nil
	}
	el, n := lookup(name)
	return el, isEnd, name[n:]
}

// afterTag takes what follows a tag's name and returns what follows the tag. It
// reports false if the tag does not end in s, or an = in it may start a name.
func afterTag(s []byte) (rest []byte, selfClosing, ok bool) {
	for {
		if rest = skipUntil(s, equals|closeAngle); len(rest) == 0 {
			return nil, false, false
		}
		if rest[0] == '>' {
			return rest[1:], len(rest) < len(s) && s[len(s)-len(rest)-1] == '/', true
		}
		if len(rest) == len(s) || is(s[len(s)-len(rest)-1], space|slash) {
			return nil, false, false
		}
		if s = skip(rest[1:], space); len(s) == 0 || !is(s[0], quote) {
			s = skipUntil(s, space|closeAngle)
		} else if _, s, ok = bytes.Cut(s[1:], s[:1]); !ok {
			return nil, false, false
		}
	}
}
