package meta

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
)

// The tokenizer holds a whole token, and some hundred bytes for each attribute.
// So it is stopped at maxToken, and a new one goes on from a short text that
// puts it in the same state. Only attribute values that are too long for any
// use are lost on the way, such as an image in a data URL.
const (
	maxToken = 512 << 10
	maxValue = 16 << 10 // in an overlong tag
	maxName  = 32       // longer than any name that means something
	keptTail = 64       // longer than an end tag or a character reference
)

// shorten goes on from a token that has reached maxToken.
func (l *lexer) shorten(kind html.TokenType) {
	raw := l.raw
	switch {
	case kind == html.ErrorToken:
		l.resume(nil, l.shortTag(raw))
	case kind != html.TextToken && bytes.HasPrefix(raw, []byte("<!--")):
		l.resume(nil, append([]byte("<!--x"), raw[len(raw)-len("--!"):]...))
	case kind != html.TextToken:
		l.resume(nil, []byte("<?x"))
	case l.rawText != nil && l.rawText.role == roleScript:
		l.resume(l.rawText, shortScript(raw))
	default:
		n := pieceLength(raw)
		l.resume(l.rawText, raw[n:])
		l.raw, l.piece, l.rawNext = raw[:n], true, l.rawText
	}
}

// resume starts a new tokenizer on start and all that is yet to be read, inside
// an element of raw text if one is given.
func (l *lexer) resume(inside *element, start []byte) {
	var tag []byte
	if inside != nil {
		tag = []byte("<" + inside.name + ">")
	}
	l.pending = slices.Concat(tag, start, l.z.Buffered(), l.pending)
	l.z, l.fed, l.overlong = html.NewTokenizer(l), -len(start), false
	if inside != nil {
		l.z.Next()
	}
}

// pieceLength finds a place near the end of text that splits no word, character
// reference, line end or tag.
func pieceLength(text []byte) int {
	n := len(text) - keptTail
	if i := bytes.LastIndexAny(text[n-keptTail:n], " <&"); i >= 0 {
		return n - keptTail + i
	}
	if text[n-1] == '\r' {
		return n - 1
	}
	return runeStart(text, n)
}

// runeStart returns the start of the character that holds text[i], or i if that
// is a stray byte too far from any start to belong to one.
func runeStart(text []byte, i int) int {
	for start := i; start >= max(i-(utf8.UTFMax-1), 0); start-- {
		if utf8.RuneStart(text[start]) {
			return start
		}
	}
	return i
}

// shortScript keeps of a script what decides its end: after "<!--" and then
// "<script>", the next "</script>" is not it.
func shortScript(script []byte) []byte {
	n := max(len(bytes.TrimRight(script, "-")), len(script)-len("--"))
	if i := bytes.LastIndexByte(script[len(script)-len("</script>"):], '<'); i >= 0 {
		n = len(script) - len("</script>") + i
	}
	script, tail := script[:n], script[n:]
	switch {
	case !bytes.Contains(script, []byte("<!--")) || scriptEnds(script, "_<script></script>"):
		return tail
	case scriptEnds(script, "_</script>"):
		return append([]byte("<!-- "), tail...)
	}
	return append([]byte("<!-- <script>"), tail...)
}

// scriptEnds asks the tokenizer whether a script would end within what follows.
func scriptEnds(script []byte, follows string) bool {
	z := html.NewTokenizer(io.MultiReader(strings.NewReader("<script>"), bytes.NewReader(script), strings.NewReader(follows)))
	z.Next()
	z.Next()
	return z.Next() == html.EndTagToken
}

// shortTag keeps of an unfinished tag the attributes that are wanted, and the
// one that is being read.
func (l *lexer) shortTag(raw []byte) []byte {
	_, n := lookup(raw[2:])
	short, rest := bytes.Clone(raw[:min(2+n, maxName)]), raw[2+n:]
	var seen attrSet
	for !onlySeparators(rest) {
		var name, value []byte
		name, value, rest = cutAttribute(rest)
		a := attrNamed(name)
		first := a != attrOther && !seen.has(a)
		if seen.add(a); !first && !onlySeparators(rest) {
			continue
		}
		// After a bare name, a slash keeps a name that starts with = from becoming its value.
		short = append(append(short, " /"...), name[:min(len(name), maxName)]...)
		if len(value) > maxValue {
			if value = []byte{value[0], value[len(value)-1]}; first {
				l.dropped.add(a)
			}
		}
		if value != nil {
			short = append(append(short, '='), value...)
		}
	}
	if len(rest) > 0 {
		if short = append(short, ' '); bytes.IndexByte(rest, '/') >= 0 {
			short = append(short, '/', rest[len(rest)-1])
		}
	}
	return short
}

func onlySeparators(s []byte) bool { return len(skip(s, space|slash)) == 0 }

// The tokenizer clears a table of attribute names at each tag, and the table
// never shrinks. After a tag with very many, it takes a new tokenizer to keep
// the page's time in line with its size.
const (
	crowdedSize  = 512
	crowdedCount = 64
)

func isCrowded(attributes []byte) bool {
	for range crowdedCount {
		if _, _, attributes = cutAttribute(attributes); len(attributes) == 0 {
			return false
		}
	}
	return true
}
