package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/nazik-go/nazik/examples/internal/cli"
)

func seedsOf(t *testing.T, list string) (seeds []string, complaints string) {
	var stderr strings.Builder
	seeds, err := readSeeds("-", cli.Streams{In: strings.NewReader(list), Err: &stderr})
	require.NoError(t, err)
	return seeds, stderr.String()
}

func TestSeedListsAsPeopleSaveThem(t *testing.T) {
	const clean = "https://a.test/\nhttps://b.test/ş\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, list := range map[string]string{
		"clean":       clean,
		"BOM":         "\uFEFF" + clean,
		"UTF-16":      utf16,
		"joined":      "\uFEFFhttps://a.test/\n\uFEFFhttps://b.test/ş",
		"CRLF":        strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":          strings.ReplaceAll(clean, "\n", "\r"),
		"spaces":      "\n  https://a.test/\t\n\n\u00a0https://b.test/ş \n \n\x1a",
		"comments":    "# mine\nhttps://a.test/#top # the first\n  #https://c.test/\nhttps://b.test/ş",
		"bare":        "A.test\nb.test/ş",
		"spreadsheet": "\"https://a.test/\",,\n,,\nhttps://b.test/ş;",
	} {
		seeds, complaints := seedsOf(t, list)
		assert.Equal(t, []string{"https://a.test/", "https://b.test/%C5%9F"}, seeds, name)
		assert.Empty(t, complaints, name)
	}
}

func TestLineThatIsNoURLIsReportedAndTheRestGoOn(t *testing.T) {
	seeds, complaints := seedsOf(t, "URL\r\n\r\na.test\r\nhttps://b.test/ my blog\r\n\x1b[2Jx\r\nc.test")
	assert.Equal(t, []string{"https://a.test/", "https://c.test/"}, seeds)
	assert.Regexp(t, `^.*line 1: "URL".*\n.*line 4: .*%20\n.*line 5: .*\n$`, complaints)
}

func FuzzSeeds(f *testing.F) {
	f.Add("\uFEFFa.test # x\r\n\"https://b.test/\",\nno url")
	f.Fuzz(func(t *testing.T, list string) {
		seeds, complaints := seedsOf(t, list)
		assert.NotContains(t, complaints, "\x1b")
		for _, seed := range seeds {
			again, err := cli.Address(seed)
			require.NoError(t, err)
			assert.Equal(t, seed, again)
		}
	})
}

func TestOutFileLosesOnlyOurOwnTornLine(t *testing.T) {
	const whole = `{"url":"a"}` + "\n"
	for before, after := range map[string]string{
		"":            "",
		whole:         whole,
		whole + `{"u`: whole,
		whole + `{"url":"` + strings.Repeat("x", 100_000): whole,
		`{"url":"b`:              "",
		strings.TrimSpace(whole): whole,
		"my notes":               "my notes\n",
	} {
		path := filepath.Join(t.TempDir(), "out")
		require.NoError(t, os.WriteFile(path, []byte(before), 0o600))
		f, err := openOutFile(path, true)
		require.NoError(t, err)
		_, err = f.Write([]byte("next\n"))
		require.NoError(t, err)
		require.NoError(t, f.Close())
		got, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, after+"next\n", string(got))
	}
}
