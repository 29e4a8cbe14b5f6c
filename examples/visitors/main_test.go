package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json/v2"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nazik-go/nazik/examples/internal/cli"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const (
	chrome      = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"
	sampleLog   = "testdata/access.log"
	sampleRules = "testdata/robots.txt"
)

var epoch = time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)

func at(second int) time.Time { return epoch.Add(time.Duration(second) * time.Second) }

func logLine(second int, address, target string, status int, agent string) string {
	return fmt.Sprintf("%s - - [%s] \"GET %s HTTP/1.1\" %d 512 \"-\" \"%s\"\n", address, at(second).Format(timeLayout), target, status, agent)
}

// visits returns a line for each of the seconds, all from one address.
func visits(agent string, seconds ...int) string {
	var log strings.Builder
	for i, second := range seconds {
		log.WriteString(logLine(second, "192.0.2.1", fmt.Sprint("/", i), 200, agent))
	}
	return log.String()
}

func run(tb testing.TB, stdin io.Reader, args ...string) (stdout, stderr string, status int) {
	var out, errs strings.Builder
	status = cli.Run(tb.Context(), "visitors", visitors, args, cli.Streams{In: stdin, Out: &out, Err: &errs})
	return out.String(), errs.String(), status
}

// reportOf runs the program with -json, and requires that it succeeds.
func reportOf(tb testing.TB, stdin string, args ...string) (r report) {
	tb.Helper()
	out, errs, status := run(tb, strings.NewReader(stdin), append(args, "-json")...)
	require.Zero(tb, status, errs)
	require.NoError(tb, json.Unmarshal([]byte(out), &r))
	return r
}

func save(tb testing.TB, name, content string) string {
	path := filepath.Join(tb.TempDir(), name)
	require.NoError(tb, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func load(tb testing.TB, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(tb, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func gzipped(s string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, s)
	w.Close()
	return b.String()
}

func TestTheREADMEShowsWhatItPrints(t *testing.T) {
	t.Chdir("testdata")
	out, errs, status := run(t, nil, "-robots", "robots.txt", "access.log")
	assert.Zero(t, status)
	assert.Empty(t, errs)
	assert.Contains(t, out, "A User-Agent is only a claim")
	assert.Contains(t, load(t, "../README.md"), "```\n"+out+"```\n")
}

func TestJSON(t *testing.T) {
	log := logLine(0, "192.0.2.1", "/robots.txt", 200, "a/1") + strings.Repeat(logLine(61, "192.0.2.1", "/private/x", 200, "A/2"), 3) + "oops\n"
	out, _, _ := run(t, strings.NewReader(log), "-json", "-robots", sampleRules)
	first := `"first": "2027-01-04T00:01:01Z", "address": "192.0.2.1", "path": "/private/x"`
	assert.JSONEq(t, `{
		"version": 1, "caveat": "`+caveat+`", "robots_file": "testdata/robots.txt", "requests": 4, "robot_requests": 4,
		"robots": [{
			"name": "a", "user_agent": "a/1", "addresses": ["192.0.2.1"], "requests": 4,
			"first": "2027-01-04T00:00:00Z", "last": "2027-01-04T00:01:01Z", "usual_gap_seconds": 0,
			"busiest_minute": {"start": "2027-01-04T00:01:00Z", "requests": 3}, "robots_txt": "read",
			"verdict": {
				"breached": true, "group": "*", "disallowed_requests": 3,
				"broken_rules": [{"rule": "Disallow: /private/", "line": 2, "requests": 3, `+first+`}],
				"delay_seconds": 10, "too_soon": {"requests": 1, `+first+`}, "too_soon_together": 1}}],
		"unreadable_lines": 1,
		"first_unreadable": {"file": "standard input", "line": 5, "text": "oops", "reason": "`+errNoTime.Error()+`"}}`, out)
}

func TestLogsAsPeopleSaveThem(t *testing.T) {
	log := strings.Repeat(load(t, sampleLog), 30) // several blocks
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(log)
	require.NoError(t, err)
	want := reportOf(t, log, "-robots", sampleRules)
	require.Equal(t, 630, want.Requests)
	half := len(log) / 2
	for name, saved := range map[string]string{
		"CRLF":                 strings.ReplaceAll(log, "\n", "\r\n"),
		"CR":                   strings.ReplaceAll(log, "\n", "\r"),
		"blank lines, indents": strings.ReplaceAll(log, "\n", " \n\n\t"),
		"no last line end":     strings.TrimSpace(log),
		"byte order marks":     "\ufeff" + log[:half] + "\ufeff" + log[half:],
		"UTF-16":               utf16,
		"gzip":                 gzipped(log),
		"gzip in two members":  gzipped(log[:100]) + gzipped(log[100:]),
		"after copytruncate":   strings.Repeat("\x00", 3*maxLine-20) + log,
		"with more fields":     strings.ReplaceAll(log, "\n", ` "203.0.113.9" 0.004`+"\n"),
	} {
		assert.Equal(t, want, reportOf(t, saved, "-robots", sampleRules), name)
		assert.Equal(t, want, reportOf(t, "", "-robots", sampleRules, save(t, "log", saved)), name)
	}
}

func TestUnreadableLinesAreCountedAndTheFirstIsShown(t *testing.T) {
	good := visits("a", 0)
	out, _, status := run(t, strings.NewReader(good+"\nMy log\n"+good+good[:70]))
	assert.Zero(t, status)
	assert.Contains(t, out, "1 robot made 2 of 2 requests.")
	assert.Contains(t, out, "2 lines could not be read. The first is line 3 of standard input")
	assert.Contains(t, out, "    My log\n")
}

func TestLongLines(t *testing.T) {
	fits := visits(strings.Repeat("a", maxLine-100), 0)
	r := reportOf(t, fits+visits(strings.Repeat("b", 10*maxLine), 1)+visits("c", 2)+"oops")
	assert.Equal(t, 2, r.Requests)
	assert.Equal(t, 2, r.Unreadable)
	assert.Equal(t, 2, r.FirstUnreadable.Line)
	assert.Equal(t, errTooLong.Error(), r.FirstUnreadable.Reason)
	assert.Less(t, len(r.FirstUnreadable.Text)+len(r.Robots[0].Agent), 1000)
}

func TestALogInAnotherFormatIsNamed(t *testing.T) {
	good := visits("a", 0)
	for log, want := range map[string]string{
		`192.0.2.1 - - [04/Jan/2027:00:00:00 +0000] "GET / HTTP/1.1" 200 5`: `the "common" format`,
		"example.org:443 " + good:                                        "a site's name",
		"Jan  4 00:00:00 web nginx: " + good:                             "syslog",
		`{"remote_addr":"192.0.2.1"}`:                                    "JSON",
		"#Software: Microsoft Internet Information Services 10.0":        "W3C",
		`2027/01/04 00:00:00 [error] 7#7: *1 open() failed`:              "error log",
		`[Mon Jan 04 00:00:00.000001 2027] [core:notice] [pid 1] AH0009`: "error log",
		"BZh91AY&SY":            "compressed",
		"\xfd7zXZ\x00":          "compressed",
		"\x28\xb5\x2f\xfd\x04a": "compressed",
		"PK\x03\x04":            "compressed",
		load(t, sampleRules):    "goes after -robots",
		strings.Replace(good, "04/Jan/2027:", "2027-01-04T", 1): "no time such as",
	} {
		out, errs, status := run(t, strings.NewReader(log))
		assert.Equal(t, 1, status, log)
		assert.Empty(t, out, log)
		assert.Contains(t, errs, "standard input is not in nginx's and Apache's combined log format: line 1", log)
		assert.Contains(t, errs, want, log)
	}
}

func TestOneBadLogFailsTheRunButNotTheOthers(t *testing.T) {
	packed := gzipped(visits("a", 0, 1, 2))
	for content, want := range map[string]string{
		"2027/01/04 00:00:00 [error] 7#7": "error log",
		packed[:len(packed)-4]:            "cannot read past line 3: unexpected EOF",
		packed[:4]:                        "unexpected EOF",
	} {
		out, errs, status := run(t, nil, sampleLog, save(t, "other.log", content))
		assert.Equal(t, 1, status)
		assert.Contains(t, out, "GentleBot")
		assert.Contains(t, errs, "other.log")
		assert.Contains(t, errs, want)
	}
}

func TestCommandLine(t *testing.T) {
	for _, c := range []struct {
		args   []string
		status int
		says   string
	}{
		{nil, 0, "0 robots made 0 of 0 requests."},
		{[]string{"-h"}, 0, "Usage: visitors"},
		{[]string{sampleLog}, 0, "give the site's robots.txt with -robots"},
		{[]string{sampleLog, "-", "-since", "2027-01-04"}, 0, "of 21 requests"},
		{[]string{sampleLog, "-since", "2027-01-05"}, 0, "of 0 requests"},
		{[]string{"-since", "01/02/2027"}, 2, "write it as 2026-12-31"},
		{[]string{sampleLog, "missing.log"}, 1, "missing.log"},
		{[]string{"testdata"}, 1, "testdata"},
		{[]string{"-robots", "missing.txt"}, 1, "missing.txt"},
		{[]string{"-robots", "https://example.org/robots.txt"}, 2, "takes a file"},
		{[]string{"-robots", save(t, "empty", "")}, 0, "is empty, which allows everything"},
		{[]string{"-robots", sampleLog}, 0, "access.log: line 1: error"},
	} {
		out, errs, status := run(t, strings.NewReader(""), c.args...)
		assert.Equal(t, c.status, status, c.args)
		assert.Contains(t, out+errs, c.says, c.args)
	}
}

func TestTextFromTheLogCannotSteerTheTerminal(t *testing.T) {
	const evil = `\x1b[2J\x0d\x0a\t\xc2\x9b\xe2\x80\xae`
	log := logLine(0, "\x1b[1m", `/private/\xc2\x9b`, 200, "a"+evil) + logLine(0, "\x1b[1m", "/robots.txt", 200, chrome+evil) + "\x1b[2J\n"
	for _, format := range []string{"-json=true", "-json=false"} {
		out, _, _ := run(t, strings.NewReader(log), format, "-robots", sampleRules)
		assert.Contains(t, out, "/private/")
		assert.False(t, strings.ContainsAny(out, "\x1b\r\t\u009b\u202e"), out)
	}
}

func TestCtrlCEndsARunThatWaitsForInput(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	stdin, w := io.Pipe()
	defer w.Close()
	go func() {
		_, _ = io.WriteString(w, visits("a", slices.Repeat([]int{0}, 10)...))
		cancel()
	}()
	assert.EqualError(t, visitors(ctx, nil, cli.Streams{In: stdin, Out: io.Discard, Err: io.Discard}), "interrupted")
}
