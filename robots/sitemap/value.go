package sitemap

import (
	"bytes"
	"html"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// appendBounded appends, but stops one byte past maxValue, so that the length
// tells whether the value is whole.
func appendBounded(value, more []byte) []byte {
	return append(value, more[:min(len(more), max(0, maxValue+1-len(value)))]...)
}

// trim removes white space, and the invisible characters that come along when
// text is pasted or files are joined.
func trim(b []byte) []byte {
	return bytes.TrimFunc(b, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' })
}

func isAbsolute(url []byte) bool {
	scheme, _, ok := bytes.Cut(url[:min(len(url), len("https://"))], []byte("://"))
	return ok && (bytes.EqualFold(scheme, []byte("https")) || bytes.EqualFold(scheme, []byte("http")))
}

// appendUnescaped undoes character references. Unlike in HTML, one counts only
// with its semicolon, so the bare "&" of ?a=1&copy=2 stays.
func appendUnescaped(dst, text []byte) []byte {
	const longest = len("&#x0010FFFF;")
	for {
		i := bytes.IndexByte(text, '&')
		if i < 0 {
			return appendBounded(dst, text)
		}
		dst, text = appendBounded(dst, text[:i]), text[i:]
		n := 1 + bytes.IndexAny(text[1:min(len(text), longest)], "&;") + 1
		char := "&"
		if ref := text[:n]; string(ref) != "&amp;" {
			// A semicolon is left over when only the start of the name is known.
			if char = html.UnescapeString(string(ref)); ref[n-1] != ';' || len(char) > 1 && strings.HasSuffix(char, ";") {
				char, n = "&", 1
			}
		}
		dst, text = appendBounded(dst, []byte(char)), text[n:]
	}
}

var htmlTag = regexp.MustCompile(`</?[a-zA-Z][^<>]*>`)

// parseTitle returns plain text on one line, without control characters.
func parseTitle(text []byte, isHTML bool) string {
	title := string(text)
	if isHTML {
		title = html.UnescapeString(htmlTag.ReplaceAllString(title, ""))
	}
	words := strings.FieldsFunc(title, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return strings.ToValidUTF8(strings.Join(words, " "), "\uFFFD")
}

func parseChangeFreq(text []byte) ChangeFreq {
	for _, f := range [...]ChangeFreq{Daily, Weekly, Monthly, Yearly, Hourly, Always, Never} {
		if bytes.EqualFold(text, []byte(f)) {
			return f
		}
	}
	return ""
}

func parsePriority(text []byte) float64 {
	// Generators write a decimal comma when their server's locale has one.
	p, err := strconv.ParseFloat(strings.Replace(string(text), ",", ".", 1), 64)
	if err == nil && 0 <= p && p <= 1 {
		return p
	}
	return DefaultPriority
}
