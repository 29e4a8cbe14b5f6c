package main

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// A request is what we use of one line. Its strings share memory with a whole
// block of the log, so whoever keeps one copies it.
type request struct {
	time    int64 // Unix seconds
	status  int
	address string
	target  string // as a rule, the path and query
	agent   string
}

// The ways in which a line differs from the combined format.
var (
	errNoTime  = errors.New("it has no time such as [31/Dec/2026:23:59:59 +0000] before the request")
	errPrefix  = errors.New("something stands before the client's address, such as a site's name or syslog's prefix: cut that off")
	errNoAgent = errors.New(`it has no User-Agent, as in the "common" format`)
	errFields  = errors.New("it is cut short, or has other fields")
)

const timeLayout = "02/Jan/2006:15:04:05 -0700"

// A parser reads lines in the combined format, and ignores fields after these:
//
//	address ident user [time] "GET /target HTTP/1.1" status size "referer" "agent"
type parser struct {
	// Neighbours share their minute, which spares most calls of time.Parse.
	minute, zone string
	start        int64
}

func (p *parser) parse(line string) (request, error) {
	// The client chooses the user, with any spaces and brackets. But its quotes
	// are escaped, so the first bare quote after a bracket opens the request.
	head, rest, _ := strings.Cut(line, `] "`)
	split := max(len(head)-len(timeLayout), 0)
	who, bracket := strings.CutSuffix(head[:split], " [")
	when, ok := p.time(head[split:])
	if !ok || !bracket {
		return request{}, errNoTime
	}
	address, who, _ := strings.Cut(who, " ")
	ident, user, ok := strings.Cut(who, " ")
	if !ok || address == "" {
		return request{}, errFields
	} else if ident != "-" && strings.Contains(user, " ") {
		return request{}, errPrefix
	}

	asked, rest, _ := cutQuoted(rest)
	code, rest, _ := strings.Cut(strings.TrimPrefix(rest, " "), " ")
	status, err := strconv.Atoi(code)
	if err != nil || len(code) != 3 {
		return request{}, errFields
	}
	size, rest, ok := strings.Cut(rest, ` "`)
	if size == "" || strings.Contains(size, " ") {
		return request{}, errFields
	} else if !ok {
		return request{}, errNoAgent
	}
	_, rest, _ = cutQuoted(rest)
	rest, opened := strings.CutPrefix(rest, ` "`)
	agent, rest, closed := cutQuoted(rest)
	if !opened || !closed || rest != "" && rest[0] != ' ' && rest[0] != '\t' {
		return request{}, errFields
	}

	_, target, _ := strings.Cut(asked, " ")
	if before, version, _ := strings.CutLast(target, " "); strings.HasPrefix(version, "HTTP/") {
		target = before
	}
	return request{when, status, address, unescape(strings.TrimSpace(target)), unescape(agent)}, nil
}

func (p *parser) time(stamp string) (unix int64, ok bool) {
	if len(stamp) != len(timeLayout) {
		return 0, false
	}
	minute, tens, ones, zone := stamp[:18], stamp[18]-'0', stamp[19]-'0', stamp[20:]
	if tens > 5 || ones > 9 {
		return 0, false
	}
	second := int64(tens*10 + ones)
	if minute != p.minute || zone != p.zone {
		t, err := time.ParseInLocation(timeLayout, stamp, time.UTC)
		if err != nil || t.Unix() < 0 || t.Year() == 9999 { // in UTC that may be a year which JSON cannot hold
			return 0, false
		}
		p.minute, p.zone, p.start = minute, zone, t.Unix()-second
	}
	return p.start + second, true
}

// cutQuoted cuts s at the first quote that no backslash escapes.
func cutQuoted(s string) (field, rest string, ok bool) {
	for end := 0; ; end++ {
		i := strings.IndexByte(s[end:], '"')
		if i < 0 {
			return "", "", false
		}
		end += i
		if backslashes := end - len(strings.TrimRight(s[:end], `\`)); backslashes%2 == 0 {
			return s[:end], s[end+1:], true
		}
	}
}

// unescape gives back the bytes that the client sent. nginx writes each quote,
// backslash, control and non-ASCII byte as \xHH; Apache does too, but for \", \\,
// \b, \n, \r, \t and \v. Go's escapes include them all.
func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	sent := make([]byte, 0, len(s))
	for s != "" {
		c, rest := s[0], s[1:]
		if c == '\\' {
			if r, wide, tail, err := strconv.UnquoteChar(s, '"'); err == nil && !wide {
				c, rest = byte(r), tail
			}
		}
		sent, s = append(sent, c), rest
	}
	return string(sent)
}
