package meta

import "bytes"

// An attr is an attribute that the parser looks at.
type attr uint8

const (
	attrOther attr = iota
	attrAlt
	attrCharset
	attrContent
	attrData
	attrHidden
	attrHref
	attrHreflang
	attrHTTPEquiv
	attrID
	attrLang
	attrName
	attrNoSnippet
	attrPoster
	attrProperty
	attrRel
	attrRole
	attrSrc
	attrSrcset
	attrStyle
	attrTitle
	attrType
	attrXLink
	attrCount
)

func attrNamed(name []byte) attr {
	var buf [len("data-nosnippet")]byte
	if len(name) > len(buf) {
		return attrOther
	}
	for i, c := range name {
		buf[i] = toLower(c)
	}
	switch string(buf[:len(name)]) {
	case "alt":
		return attrAlt
	case "charset":
		return attrCharset
	case "content":
		return attrContent
	case "data":
		return attrData
	case "data-nosnippet":
		return attrNoSnippet
	case "hidden":
		return attrHidden
	case "href":
		return attrHref
	case "hreflang":
		return attrHreflang
	case "http-equiv":
		return attrHTTPEquiv
	case "id":
		return attrID
	case "lang":
		return attrLang
	case "name":
		return attrName
	case "poster":
		return attrPoster
	case "property":
		return attrProperty
	case "rel":
		return attrRel
	case "role":
		return attrRole
	case "src":
		return attrSrc
	case "srcset":
		return attrSrcset
	case "style":
		return attrStyle
	case "title":
		return attrTitle
	case "type":
		return attrType
	case "xlink:href":
		return attrXLink
	}
	return attrOther
}

type attrSet uint32

func (s *attrSet) has(a attr) bool { return *s&(1<<a) != 0 }
func (s *attrSet) add(a attr)      { *s |= 1 << a }

// attributes are those of the current start tag. They are scanned when the first
// is asked for, and last until the next token.
type attributes struct {
	unread    []byte // the tag between its name and its >
	scanned   bool
	unescaped bool
	present   attrSet
	dropped   attrSet // their values were too long to keep
	values    [attrCount][]byte
}

// has reports whether the current start tag has an attribute.
func (l *lexer) has(a attr) bool {
	if !l.scanned {
		l.scan()
	}
	return l.present.has(a)
}

func (l *lexer) scan() {
	l.scanned, l.unescaped, l.present = true, false, 0
	for rest := l.unread; len(rest) > 0; {
		var name, value []byte
		name, value, rest = cutAttribute(rest)
		if a := attrNamed(name); a != attrOther && !l.present.has(a) {
			if len(value) > 1 && is(value[0], quote) {
				value = value[1 : len(value)-1]
			}
			l.present.add(a)
			l.values[a] = value
		}
	}
	l.present &^= l.dropped
}

// value returns an attribute of the current start tag, or nil.
func (l *lexer) value(a attr) []byte {
	if !l.has(a) {
		return nil
	}
	special := skipUntil(l.values[a], escape|nonASCII)
	if len(special) == 0 {
		return l.values[a]
	}
	if !l.unescaped && len(skipUntil(special, escape)) > 0 {
		l.unescaped = true
		for more := true; more; {
			var name, value []byte
			name, value, more = l.z.TagAttr()
			l.values[attrNamed(name)] = value
		}
	}
	return valid(l.values[a])
}

// cutAttribute cuts the first attribute from the inside of a tag. The value has
// its quotes, and is nil without an equals sign.
func cutAttribute(s []byte) (name, value, rest []byte) {
	if s = skip(s, space|slash); len(s) == 0 {
		return nil, nil, nil
	}
	rest = skipUntil(s[1:], space|slash|equals)
	name = s[:len(s)-len(rest)]
	if s = skip(rest, space); len(s) == 0 || s[0] != '=' {
		return name, nil, rest
	}
	if s = skip(s[1:], space); len(s) == 0 || !is(s[0], quote) {
		rest = skipUntil(s, space)
	} else if i := bytes.IndexByte(s[1:], s[0]); i >= 0 {
		rest = s[i+2:]
	} else {
		rest = nil
	}
	return name, s[:len(s)-len(rest)], rest
}
