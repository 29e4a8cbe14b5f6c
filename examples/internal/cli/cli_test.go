package cli_test

import (
	"context"
	"encoding/json/v2"
	"errors"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/nazik-go/nazik/examples/internal/cli"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func ExampleText() {
	fmt.Println(cli.Text("ışık\x1b[2J\u009b\u202e\n"))
	// Output: ışık\x1b[2J\u009b\u202e\n
}

func TestJSONLineIsInertAndReadsBack(t *testing.T) {
	const title = "a\x1b[2J\x7f\u009b\u2028\u202eş\n"
	line, err := cli.JSONLine(title + "\xff")
	require.NoError(t, err)
	assert.Equal(t, `"a\u001b[2J\u007f\u009b\u2028\u202eş\n`+"\uFFFD\"\n", line)
	var back string
	require.NoError(t, json.Unmarshal([]byte(line), &back))
	assert.Equal(t, title+"\uFFFD", back)
}

func TestAddress(t *testing.T) {
	for typed, want := range map[string]string{
		" example.org ":           "https://example.org/",
		"Example.org/a b?q=1#f":   "https://example.org/a%20b?q=1",
		"example.org/?u=http://a": "https://example.org/?u=http://a",
		"bücher.example":          "https://xn--bcher-kva.example/",
		"HTTP://example.org":      "http://example.org/",
		"example.org:443":         "https://example.org/",
		"example.org:8080/x":      "http://example.org:8080/x",
		"localhost":               "http://localhost/",
		"127.0.0.1:8080":          "http://127.0.0.1:8080/",
		"[::1]:8080":              "http://[::1]:8080/",
		"http://intranet/":        "http://intranet/",
		"":                        "",
		"URL":                     "",
		"Sites.":                  "",
		"my seed list":            "",
		"1.5":                     "",
		"12:30":                   "",
		"./seeds.txt":             "",
		"/docs/":                  "",
		"someone@example.org":     "",
		"mailto:a@example.org":    "",
		"ftp://example.org/":      "",
		"http://":                 "",
		"a.example,b.example":     "",
	} {
		got, err := cli.Address(typed)
		assert.Equal(t, want, got, typed)
		assert.Equal(t, want == "", err != nil, typed)
	}
}

func TestTypedHostsOpensOnlyLiteralHostsAndTheirPorts(t *testing.T) {
	open := cli.TypedHosts("http://127.0.0.1:8080/a", "https://localhost/", "http://[::1]/", "http://intranet.example/")
	for hostport, want := range map[string]bool{
		"127.0.0.1:8080": true, "localhost:443": true, "[::1]:80": true,
		"127.0.0.1:8081": false, "localhost:80": false, "intranet.example:80": false,
	} {
		assert.Equal(t, want, open(hostport), hostport)
	}
}

func TestRedact(t *testing.T) {
	assert.Equal(t, "redis://:xxxxx@a b/0", cli.Redact("redis://:p@ss@a b/0"))
	assert.Equal(t, "http://a:80/b:c@d", cli.Redact("http://a:80/b:c@d"))
}

func TestExitStatuses(t *testing.T) {
	cmd := func(_ context.Context, args []string, std cli.Streams) error {
		flags := flag.NewFlagSet("x", flag.ContinueOnError)
		fail := flags.Bool("fail", false, "end badly")
		rest, err := cli.ParseFlags(flags, args, "Usage: x", std.Out)
		if *fail {
			return errors.New("two\nlines")
		}
		if err == nil {
			fmt.Fprint(std.Out, rest)
		}
		return err
	}
	for args, want := range map[string]string{
		"a - b":         "0 [a - b]",
		"a -- -fail -x": "0 [a -fail -x]",
		"a -fail":       "1 x: two\\nlines\n",
		"-nope":         "2 x: flag provided but not defined: -nope (see x -h)\n",
		"-h":            "0 Usage: x\n\n  -fail\n    \tend badly\n",
	} {
		var out strings.Builder
		status := cli.Run(t.Context(), "x", cmd, strings.Fields(args), cli.Streams{Out: &out, Err: &out})
		assert.Equal(t, want, fmt.Sprint(status, " ", out.String()), args)
	}
}
