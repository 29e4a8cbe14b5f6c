package robots_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The reference matcher shares no code with the real one, and takes no short cut:
// it turns each rule into a regular expression and tries them all.

var (
	refByte = regexp.MustCompile(`(?s)%[0-9A-Fa-f]{2}|.`)
	refBare = regexp.MustCompile(`[\w.~!'()\[\]-]`)
)

func refNormal(s string) string {
	var latin1 []rune // so that "." is one byte
	for _, b := range []byte(s) {
		latin1 = append(latin1, rune(b))
	}
	return refByte.ReplaceAllStringFunc(string(latin1), func(unit string) string {
		if strings.Contains("/?:@&=+,;", unit) {
			return unit
		}
		c := []rune(unit)[0]
		if len(unit) == 3 {
			n, _ := strconv.ParseUint(unit[1:], 16, 8)
			c = rune(n)
		}
		if refBare.MatchString(string(c)) {
			return string(c)
		}
		return fmt.Sprintf("%%%02X", c)
	})
}

// refLength returns the length of a rule that matches the path, or else 0.
func refLength(rule, path string) int {
	if !strings.HasPrefix(rule, "/") && !strings.HasPrefix(rule, "*") {
		return 0
	}
	body, anchored := strings.CutSuffix(rule, "$")
	pieces := strings.Split(body, "*")
	length := len(pieces) - 1
	for i, piece := range pieces {
		normal := refNormal(piece)
		if strings.HasSuffix(piece, "%") && (i < len(pieces)-1 || !anchored) {
			normal = strings.TrimSuffix(normal, "25")
		}
		length += len(normal)
		pieces[i] = regexp.QuoteMeta(normal)
	}
	expr := "^" + strings.Join(pieces, ".*")
	if anchored {
		expr, length = expr+"$", length+1
	}
	if !regexp.MustCompile(expr).MatchString(path) {
		return 0
	}
	return length
}

// compare takes the words as rules, Disallow and Allow by turns.
func compare(t *testing.T, words []string, paths ...string) {
	text := "User-agent: *\n"
	for i, word := range words {
		text += []string{"Disallow: ", "Allow: "}[i%2] + word + "\n"
	}
	rules := parse(text).For("mybot")
	for _, path := range paths {
		normal := refNormal(path)
		allowed, line, longest := true, 0, 0
		for i, word := range words {
			n := refLength(word, normal)
			if normal != "/robots.txt" && (n > longest || n == longest && !allowed && i%2 == 1) {
				allowed, line, longest = i%2 == 1, i+2, n
			}
		}
		d := rules.Explain(path)
		require.Equal(t, []any{allowed, allowed, line}, []any{rules.Allowed(path), d.Allowed, d.Line}, "%q against\n%s", path, text)
	}
}

func TestMatcherEqualsReference(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := strings.Fields("a a a b b / / * * $ ? % 2F %2f %61 %2A ş %C5%9F ( long-directory/")
	some := func(n int) []string {
		words := make([]string, n)
		for i := range words {
			words[i] = "/"
			for range random.IntN(6) {
				words[i] += parts[random.IntN(len(parts))]
			}
		}
		return words
	}
	for range 150 {
		words := some(random.IntN(30))
		compare(t, words, append(some(10), words[:len(words)/4]...)...)
	}
}

func TestEachOfManyPrefixesIsFound(t *testing.T) {
	text := []byte("User-agent: *\n")
	const n, rule = 20000, "/a/shared/start/%d/and/a/shared/end"
	for i := range n {
		text = fmt.Appendf(text, "Disallow: "+rule+"\n", i)
	}
	rules := parse(string(text)).For("mybot")
	for i := range n {
		require.Equal(t, i+2, rules.Explain(fmt.Sprintf(rule+"/page", i)).Line)
		require.True(t, rules.Allowed(fmt.Sprintf(rule, n+i)))
	}
}

var notInWords = regexp.MustCompile(`[\x00-\x1F\x7F#]`)

func FuzzMatch(f *testing.F) {
	f.Add("/a /a* /*b$ /ab", "ab")
	f.Add("/%7e /~ /ş*%2f /*% a$b /a$b", "~ş%2F$")
	f.Add("/robots /a-longer-directory/name/ /a-longer-directory/", "a-longer-directory/name/x y")
	f.Fuzz(func(t *testing.T, rules, path string) {
		if notInWords.MatchString(rules+path) || len(rules+path) > 5000 {
			t.Skip()
		}
		compare(t, strings.Split(rules, " "), "/"+path)
	})
}
