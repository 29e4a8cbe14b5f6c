package cli

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// steers reports whether a terminal acts on r instead of showing it.
func steers(r rune) bool {
	return unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// escape replaces each character that steers a terminal by its spelling.
func escape(s string, spell func(rune) string) string {
	if !strings.ContainsFunc(s, steers) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if steers(r) {
			b.WriteString(spell(r))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Text makes s safe to print within one line of a terminal: characters that
// would move the cursor or reorder the line are written as Go escapes.
func Text(s string) string {
	return escape(strings.ToValidUTF8(s, "\uFFFD"), func(r rune) string {
		return strings.Trim(strconv.QuoteRuneToASCII(r), "'")
	})
}

// JSONLine returns v as one line of JSON that is as safe to print as [Text].
func JSONLine[T any](v T) (string, error) {
	line, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true))
	return escape(string(line), func(r rune) string { return fmt.Sprintf(`\u%04x`, r) }) + "\n", err
}
