package robots

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// maxDelay stands in for any longer delay. It means "never" to a crawler, yet
// leaves room to add and multiply without overflow.
const maxDelay = 10 * 365 * 24 * time.Hour

const numberSyntax = `(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?`

var (
	delaySyntax = regexp.MustCompile(`^["'\[+]*` + numberSyntax + `\s*([a-z]*)["'\];.]*$`)
	// The hours that may follow a rate, as in "1/10s 0800-1700", are passed over.
	rateSyntax = regexp.MustCompile(`^(\d*\.?\d+)\s*/\s*([\d.,]*\s*[a-z]*)(\s+[\d:]+\s*-\s*[\d:]+.*)?$`)
)

var units = map[string]time.Duration{
	"ms": time.Millisecond, "millisecond": time.Millisecond,
	"": time.Second, "s": time.Second, "sec": time.Second, "second": time.Second,
	"m": time.Minute, "min": time.Minute, "minute": time.Minute,
	"h": time.Hour, "hour": time.Hour,
	"d": 24 * time.Hour, "day": 24 * time.Hour,
}

// parseDelay reads a number of seconds, and what people write for one: "0,5",
// "10 seconds", "2m".
func parseDelay(value string) (d time.Duration, ok bool) {
	if n, err := strconv.ParseUint(value, 10, 16); err == nil { // nearly all are
		return time.Duration(n) * time.Second, true
	}
	m := delaySyntax.FindStringSubmatch(strings.ToLower(value))
	if m == nil {
		return 0, false
	}
	unit, ok := units[m[3]]
	if !ok {
		unit, ok = units[strings.TrimSuffix(m[3], "s")]
	}
	if !ok {
		return 0, false
	}
	// The syntax is checked, and a number out of range comes back as infinity.
	n, _ := strconv.ParseFloat(strings.Replace(m[1], ",", ".", 1)+m[2], 64)
	return capDelay(n * float64(unit)), true
}

// parseRate returns the gap that a rate such as "1/5", "10/1m" or "30/min" asks for.
func parseRate(value string) (gap time.Duration, ok bool) {
	m := rateSyntax.FindStringSubmatch(strings.ToLower(value))
	if m == nil {
		return 0, false
	}
	requests, _ := strconv.ParseFloat(m[1], 64)
	period := m[2]
	if period != "" && period[0] >= 'a' {
		period = "1" + period
	}
	d, ok := parseDelay(period)
	if !ok || requests == 0 {
		return 0, false
	}
	return capDelay(float64(d) / requests), true
}

func capDelay(nanoseconds float64) time.Duration {
	return time.Duration(math.Round(min(nanoseconds, float64(maxDelay))))
}

func formatDelay(d time.Duration) string { return strconv.FormatFloat(d.Seconds(), 'f', -1, 64) }
