package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/nazik-go/nazik/examples/internal/cli"
	"github.com/nazik-go/nazik/frontier"
)

var (
	lineEnd = regexp.MustCompile(`\r*\n|\r`)
	// A # within a URL starts its fragment.
	comment = regexp.MustCompile(`(^|\s)#.*`)
)

// readSeeds reads a list of URLs, and reports each line that is none.
func readSeeds(path string, std cli.Streams) ([]string, error) {
	in, name := std.In, "standard input"
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		in, name = f, path
	}
	text, err := io.ReadAll(transform.NewReader(in, xunicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	var seeds []string
	for i, line := range lineEnd.Split(string(text), -1) {
		switch seed, err := parseSeed(line); {
		case err != nil:
			fmt.Fprintf(std.Err, "crawl: %s, line %d: %s\n", cli.Text(name), i+1, cli.Text(err.Error()))
		case seed != "":
			seeds = append(seeds, seed)
		}
	}
	return seeds, nil
}

// parseSeed returns "" for a line that holds nothing.
func parseSeed(line string) (string, error) {
	// Spreadsheets add quotes, and separators for their empty columns.
	trim := func(s string) string {
		return strings.TrimFunc(s, func(r rune) bool {
			return unicode.IsSpace(r) || unicode.In(r, unicode.Cf, unicode.Cc) || strings.ContainsRune(`"<>,;`, r)
		})
	}
	switch line = trim(comment.ReplaceAllString(trim(line), "")); {
	case line == "":
		return "", nil
	case len(line) > maxLine:
		return "", fmt.Errorf("%d bytes are too many for a URL", len(line))
	case strings.ContainsFunc(line, unicode.IsSpace):
		return "", fmt.Errorf("%q is not one URL: put each on its own line, and write a space in it as %%20", cli.Redact(line))
	}
	return cli.Address(line)
}

// maxLine keeps a file that is no list from flooding the terminal.
const maxLine = 16 << 10

// typedMark starts the values in the frontier's shared set that hold a seed
// written as an IP address or localhost, and carries their format's version.
const typedMark = "typed-seed/1 "

// typedHosts opens the private hosts of this run's seeds and of earlier ones,
// or else a resumed crawl would fail each URL that they led to.
func typedHosts(ctx context.Context, f *frontier.Frontier, seeds []string) (func(hostport string) bool, error) {
	var values []string
	for _, origin := range cli.TypedOrigins(seeds...) {
		values = append(values, typedMark+origin)
	}
	if err := f.Share(ctx, values...); err != nil {
		return nil, err
	}
	values, err := f.Shared(ctx, 0)
	values = slices.DeleteFunc(values, func(v string) bool { return !strings.HasPrefix(v, typedMark) })
	for i, v := range values {
		values[i] = strings.TrimPrefix(v, typedMark)
	}
	return cli.TypedHosts(values...), err
}
