package sitemap

import (
	"bytes"
	"fmt"
)

// readText reads a sitemap that has one address a line.
func readText(in *input, yield func(Entry) bool) error {
	var (
		line         []byte
		found, other bool
	)
	for {
		var err error
		// Only a true end of file completes a line: half an address is another address.
		if line, err = readLine(in, line[:0]); err != nil && !isEnd(err) {
			return in.fail(err)
		}
		switch url := firstCell(line); {
		case !isAbsolute(url):
			other = other || len(url) > 0 && url[0] != '#'
		case len(line) > maxValue:
			in.note(errLongAddress)
		default:
			found = true
			if !yield(Entry{URL: string(url), Priority: DefaultPriority}) {
				return nil
			}
		}
		if isEnd(err) {
			break
		}
		in.skip(1)
	}
	if other && !found && in.damage == nil {
		return fmt.Errorf("%w: it is not XML, and no line starts with http:// or https://", ErrFormat)
	}
	return in.damage
}

// readLine appends what comes before the next CR or LF to line.
func readLine(in *input, line []byte) ([]byte, error) {
	for {
		w, err := in.window()
		if err != nil {
			return line, err
		}
		n := 0
		for n < len(w) && w[n] != '\n' && w[n] != '\r' {
			n++
		}
		line = appendBounded(line, w[:n])
		in.skip(n)
		if n < len(w) {
			return line, nil
		}
	}
}

// firstCell frees an address from what a spreadsheet saves around it: quotes,
// and further columns after a tab.
func firstCell(line []byte) []byte {
	line = trim(line)
	end := []byte("\t")
	if rest, ok := bytes.CutPrefix(line, []byte(`"`)); ok {
		line, end = rest, []byte(`"`)
	}
	line, _, _ = bytes.Cut(line, end)
	return trim(line)
}
