package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	blockSize = 32 << 10
	// Both servers take 8 KiB each of request, Referer and User-Agent by default,
	// and escapes make that 96 KiB at most.
	maxLine = 256 << 10
)

var errTooLong = errors.New("it is longer than 256 KiB")

// An input is one log, read a request at a time.
type input struct {
	name   string
	source io.Reader
	closer io.Closer
	text   *bufio.Reader
	block  string // the lines that are left of the last block
	inLong bool   // the block ends within a line that is too long
	parser parser

	line    string // the current one,
	request        // and what it says
	size    int    // the bytes read to get from the request before to this one

	lines, unreadable, repeated int
	readable                    bool // some line is
	firstUnreadable             *badLine
	err                         error // why it was not read to its end
}

// A badLine is a line that cannot be read.
type badLine struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Text   string `json:"text"`
	Reason string `json:"reason"`
}

// openAll returns the inputs that it has opened even with an error.
func openAll(paths []string, stdin io.Reader) ([]*input, error) {
	var inputs []*input
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if path == "-" {
			inputs = append(inputs, &input{name: "standard input", source: stdin, closer: io.NopCloser(stdin)})
			continue
		}
		f, err := os.Open(path)
		if err != nil {
			return inputs, err
		}
		inputs = append(inputs, &input{name: path, source: f, closer: f})
	}
	return inputs, nil
}

func closeAll(inputs []*input) {
	for _, in := range inputs {
		in.closer.Close()
	}
}

// start moves to the first request, and reports whether there is one.
func (in *input) start() bool {
	buffered := bufio.NewReaderSize(in.source, blockSize)
	var text io.Reader = buffered
	magic, err := buffered.Peek(2)
	if string(magic) == "\x1f\x8b" {
		text, err = gzip.NewReader(buffered)
	} else if errors.Is(err, io.EOF) {
		err = nil
	}
	if in.err = err; err != nil {
		return false
	}
	in.text = bufio.NewReaderSize(transform.NewReader(text, unicode.BOMOverride(transform.Nop)), maxLine)
	return in.next()
}

// next moves to the next request, and reports whether there is one.
func (in *input) next() bool {
	for in.size = 0; in.block != "" || in.readBlock(); {
		line, rest, _ := strings.Cut(in.block, "\n")
		in.block, in.size = rest, in.size+len(line)+1
		in.lines++
		// Files that were joined have byte order marks in the middle.
		if in.line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")); in.line == "" {
			continue
		}
		err := errTooLong
		if len(line) < maxLine {
			if in.request, err = in.parser.parse(in.line); err == nil {
				in.readable = true
				return true
			}
		}
		if in.unreadable++; in.firstUnreadable == nil {
			in.firstUnreadable = &badLine{in.name, in.lines, clip(in.line), explain(in.line, err)}
		}
	}
	return false
}

// readBlock reads many whole lines, which become strings in one allocation. Of a
// line that is too long it gives the first maxLine bytes.
func (in *input) readBlock() bool {
	for in.block == "" {
		data, err := in.text.Peek(blockSize)
		if err == nil && !bytes.ContainsAny(data[:len(data)-1], "\r\n") {
			data, err = in.text.Peek(maxLine)
		}
		if len(data) == 0 {
			if !errors.Is(err, io.EOF) {
				in.err = err
			}
			return false
		}
		end := len(data)
		if zeros := end - len(bytes.TrimLeft(data, "\x00")); zeros > 0 {
			// These start a log that was truncated while its server wrote to it.
			_, _ = in.text.Discard(zeros)
			continue
		}
		// A last "\r" may be half of "\r\n".
		last := bytes.LastIndexAny(bytes.TrimSuffix(data, []byte("\r")), "\r\n")
		if last >= 0 && err == nil {
			end = last + 1
		}
		if in.block = string(data[:end]); strings.Contains(in.block, "\r") {
			in.block = strings.ReplaceAll(strings.ReplaceAll(in.block, "\r\n", "\n"), "\r", "\n")
		}
		if in.inLong {
			_, in.block, _ = strings.Cut(in.block, "\n")
		}
		in.inLong = last < 0
		_, _ = in.text.Discard(end)
	}
	return true
}

// otherFormats are what people give in place of a combined log, by how a line starts.
var otherFormats = []struct {
	start  *regexp.Regexp
	reason string
}{
	{regexp.MustCompile(`^\[?\{`), "it is JSON"},
	{regexp.MustCompile(`^#(Software|Version|Fields):`), "it is the W3C format of IIS and CloudFront"},
	{regexp.MustCompile(`^(\d{4}/\d\d/\d\d \S+ |\[\w{3} \w{3} [^]]+\] )\[`), "it is from an error log"},
	{regexp.MustCompile(`^(BZh\d|.7zXZ|\(./.|PK\x03\x04)`), "it is compressed, but not by gzip: unpack it into standard input"},
	{regexp.MustCompile(`(?i)^user-agent:`), "it is from a robots.txt, which goes after -robots"},
}

func explain(line string, err error) string {
	for _, format := range otherFormats {
		if format.start.MatchString(line) {
			return format.reason
		}
	}
	return err.Error()
}

// failure says why the log as a whole could not be read, or is "".
func (in *input) failure() string {
	switch bad := in.firstUnreadable; {
	case in.err != nil && in.lines == 0:
		return fmt.Sprintf("%s: %v", in.name, in.err)
	case in.err != nil:
		return fmt.Sprintf("%s: cannot read past line %d: %v", in.name, in.lines, in.err)
	case bad != nil && !in.readable:
		return fmt.Sprintf("%s is not in nginx's and Apache's combined log format: line %d is `%s`, and %s", in.name, bad.Line, bad.Text, bad.Reason)
	}
	return ""
}

// clip returns a copy of s that is short enough to keep and to show.
func clip(s string) string {
	const most = 300
	if len(s) > most {
		return s[:most] + "…"
	}
	return strings.Clone(s)
}
