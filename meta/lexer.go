package meta

import (
	"bytes"
	"io"

	"golang.org/x/net/html"
)

// A lexer is html.Tokenizer in bounded memory. It finds names and attributes in
// a token's raw bytes, because the tokenizer's own methods copy each of them.
type lexer struct {
	source
	tokenLimit int // maxToken, but for tests of what happens there

	z        *html.Tokenizer
	pending  []byte // goes to the tokenizer before the rest of the source
	fed      int    // bytes given to the tokenizer since the last token
	overlong bool   // it has been stopped for that

	tagByTag bool // give it one tag at a time, so that skipPlain can act between any two

	raw     []byte   // the current token
	rawText *element // whose content the current token is, if that holds no tags
	rawNext *element // the same for the next token
	piece   bool     // raw is a piece of an overlong text
	crowded bool     // the last tag had very many attributes

	attributes
}

// readSize keeps the tokenizer from reading far ahead, so that most of a script
// is left to be skipped.
const readSize = 512

func (l *lexer) open(r io.Reader, contentType string) {
	l.source.open(r, contentType)
	l.start()
}

// start begins at the start of the source.
func (l *lexer) start() {
	*l = lexer{source: l.source, tokenLimit: l.tokenLimit}
	l.z = html.NewTokenizer(l)
}

func (l *lexer) close() {
	l.source.close()
	*l = lexer{source: l.source, tokenLimit: l.tokenLimit}
}

// Read feeds the tokenizer, and stops it in an overlong token. SetMaxBuf would
// do that at a cost for every byte.
func (l *lexer) Read(p []byte) (n int, err error) {
	p = p[:min(len(p), readSize)]
	switch {
	case l.fed >= l.tokenLimit:
		l.overlong, err = true, html.ErrBufferExceeded
	case len(l.pending) > 0:
		n = copy(p, l.pending)
		l.pending = l.pending[n:]
	default:
		var ahead []byte
		ahead, err = l.ahead()
		ahead = ahead[:min(len(ahead), len(p))]
		if l.tagByTag {
			if i := bytes.IndexByte(ahead, '>'); i >= 0 {
				ahead = ahead[:i+1]
			}
		}
		n = copy(p, ahead)
		l.advance(n)
	}
	l.fed += n
	return n, err
}

// next moves to the next token.
func (l *lexer) next() html.TokenType {
	if l.crowded {
		l.crowded = false
		l.resume(l.rawNext, nil)
	}
	l.rawText, l.rawNext, l.piece, l.dropped = l.rawNext, nil, false, 0
	if l.tagByTag {
		if kind, ok := l.takePlainTag(); ok {
			return kind
		}
	}
	for {
		kind := l.z.Next()
		if l.raw = l.z.Raw(); !l.overlong {
			l.fed = 0
			return kind
		}
		if l.shorten(kind); l.piece {
			return html.TextToken
		}
	}
}

// element returns the element of the current start or end tag.
func (l *lexer) element() *element {
	name := l.raw[1 : len(l.raw)-1]
	if name[0] == '/' {
		el, _ := lookup(name[1:])
		return el
	}
	el, n := lookup(name)
	l.unread, l.scanned = name[n:], false
	l.crowded = len(l.unread) > crowdedSize && isCrowded(l.unread)
	return el
}

// text returns the text of the current text token.
func (l *lexer) text() []byte {
	if !l.piece {
		if bytes.IndexByte(l.raw, '&') < 0 && l.rawText == nil {
			return valid(l.raw)
		}
		return valid(l.z.Text())
	}
	text := l.raw
	if l.rawText != nil {
		text = bytes.ReplaceAll(text, []byte{0}, []byte("\uFFFD"))
	}
	if l.rawText == nil || l.rawText.role == roleTitle {
		text = []byte(html.UnescapeString(string(text)))
	}
	return valid(text)
}

// expectRawText notes that the tokenizer takes el's content as one text.
func (l *lexer) expectRawText(el *element) { l.rawNext = el }
