package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const stamp = "[04/Jan/2027:00:00:07 +0000]"

var lines = []struct {
	name, line    string
	target, agent string
	err           error
}{
	{"plain", `::1 - - ` + stamp + ` "GET /a?b HTTP/2.0" 200 5 "-" "a/1"`, "/a?b", "a/1", nil},
	{"nginx's escapes", `::1 - - ` + stamp + ` "GET /\xC3\xA7\x22 HTTP/1.1" 200 0 "\x22" "a \x22b\x5C"`, `/ç"`, `a "b\`, nil},
	{"Apache's escapes", `::1 - "" ` + stamp + ` "GET /\xc3\xa7\" HTTP/1.1" 200 - "\" \"c\\" "a\t\"b\\"`, `/ç"`, "a\t\"b\\", nil},
	{"an escaped backslash before x", `::1 - - ` + stamp + ` "GET /\\x41 HTTP/1.1" 200 5 "-" "\x5Cx41"`, `/\x41`, `\x41`, nil},
	{"no escapes of either", `::1 - - ` + stamp + ` "GET /\q\xZ HTTP/1.1" 200 5 "-" "ç"`, `/\q\xZ`, "ç", nil},
	{"a user who poses as the time", `::1 - a [01/Jan/2000:00:00:00 +0000] \"b ` + stamp + ` "GET / HTTP/1.1" 200 5 "-" "a"`, "/", "a", nil},
	{"an ident", `::1 someone me ` + stamp + ` "GET / HTTP/1.1" 200 5 "-" "a"`, "/", "a", nil},
	{"another zone", `::1 - - [03/Jan/2027:20:30:07 -0330] "GET / HTTP/1.1" 200 5 "-" "a"`, "/", "a", nil},
	{"spaces in the target", `::1 - - ` + stamp + ` "GET  /a b HTTP/1.1" 200 5 "-" "a"`, "/a b", "a", nil},
	{"HTTP/0.9", `::1 - - ` + stamp + ` "GET /a" 200 5 "-" "-"`, "/a", "-", nil},
	{"no request", `::1 - - ` + stamp + ` "" 200 0 "" ""`, "", "", nil},
	{"TLS on a plain port", `::1 - - ` + stamp + ` "\x16\x03\x01" 200 0 "-" "-"`, "", "-", nil},
	{"no such day", `::1 - - [31/Feb/2027:00:00:07 +0000] "GET / HTTP/1.1" 200 5 "-" "a"`, "", "", errNoTime},
	{"no such second", `::1 - - [04/Jan/2027:00:00:6x +0000] "GET / HTTP/1.1" 200 5 "-" "a"`, "", "", errNoTime},
	{"no status", `::1 - - ` + stamp + ` "GET / HTTP/1.1" 5 "-" "a"`, "", "", errFields},
	{"cut in the agent", `::1 - - ` + stamp + ` "GET / HTTP/1.1" 200 5 "-" "a\"`, "", "", errFields},
	{"two lines run together", `::1 - - ` + stamp + ` "GET / HTTP/1.1" 200 5 "-" "Moz::1 - - ` + stamp + ` "GET / HTTP/1.1" 200 5 "-" "a"`, "", "", errFields},
}

func TestParse(t *testing.T) {
	var p parser
	for _, c := range lines {
		got, err := p.parse(c.line)
		if assert.Equal(t, c.err, err, c.name) && err == nil {
			assert.Equal(t, request{at(7).Unix(), 200, "::1", c.target, c.agent}, got, c.name)
		}
	}
}

// escaped writes s as nginx does, or as Apache does.
func escaped(s string, apache bool) string {
	var b strings.Builder
	for _, c := range []byte(s) {
		switch i := strings.IndexByte("\"\\\b\n\r\t\v", c); {
		case apache && i >= 0:
			b.WriteString(`\` + `"\bnrtv`[i:i+1])
		case i >= 0 || c < ' ' || c > '~':
			fmt.Fprintf(&b, `\x%02X`, c)
		default:
			b.WriteByte(c)
		}
	}
	return b.String()
}

func FuzzParse(f *testing.F) {
	for _, c := range lines {
		f.Add(c.line)
	}
	f.Fuzz(func(t *testing.T, s string) {
		// As a line, s reads the same whatever minute the parser remembers.
		var fresh, used parser
		_, err := used.parse(lines[0].line)
		require.NoError(t, err)
		want, wantErr := fresh.parse(s)
		got, err := used.parse(s)
		require.Equal(t, wantErr, err)
		require.Equal(t, want, got)
		if err == nil {
			_, err = time.Unix(got.time, 0).UTC().MarshalText()
			require.NoError(t, err)
		}

		// As what a client sends, s comes back whole and moves no other field.
		for _, apache := range []bool{false, true} {
			got, err := used.parse(fmt.Sprintf(`::1 - u%s %s "GET /%[1]s/ HTTP/1.1" 404 5 "%[1]s" "%[1]s"`, escaped(s, apache), stamp))
			require.NoError(t, err)
			require.Equal(t, request{at(7).Unix(), 404, "::1", "/" + s + "/", s}, got)
		}
		require.Contains(t, strings.ToLower(s), strings.ToLower(robotName(s)), "a name is part of its User-Agent")
	})
}
