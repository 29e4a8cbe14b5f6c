package meta

import "bytes"

// The tokenizer takes a call for each byte and an allocation for each attribute,
// and most of a page is scripts, or markup that says nothing of its head and
// links. The lexer passes over what is surely so, and leaves the rest, and every
// doubt, to the tokenizer. FuzzLexer holds the result equal to reading it all.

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
		if len(s)-at < len("</p>") {
			return at
		}
		name, isEnd := s[at+1:], s[at+1] == '/'
		if isEnd {
			name = name[1:]
		}
		if toLower(name[0])-'a' >= 26 {
			return at
		}
		el, n := lookup(name)
		if !isEnd && el.is(wanted|rawText) {
			return at
		}
		rest, ok := afterTag(name[n:])
		if !ok {
			return at
		}
		at = len(s) - len(rest)
	}
}

// afterTag takes what follows a tag's name and returns what follows the tag. It
// reports false if the tag does not end in s, or an = in it may start a name.
func afterTag(s []byte) (rest []byte, ok bool) {
	for {
		if rest = skipUntil(s, equals|closeAngle); len(rest) == 0 {
			return nil, false
		}
		if rest[0] == '>' {
			return rest[1:], true
		}
		if len(rest) == len(s) || is(s[len(s)-len(rest)-1], space|slash) {
			return nil, false
		}
		if s = skip(rest[1:], space); len(s) == 0 || !is(s[0], quote) {
			s = skipUntil(s, space|closeAngle)
		} else if _, s, ok = bytes.Cut(s[1:], s[:1]); !ok {
			return nil, false
		}
	}
}
