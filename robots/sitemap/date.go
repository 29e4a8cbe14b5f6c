package sitemap

import (
	"strings"
	"time"
	"unicode"
)

// The layouts of a day: W3C Datetime, which sitemaps and Atom use, and RFC 822,
// which RSS uses. Forms such as 01/02/2024 are left out because they are
// ambiguous.
var (
	numericDays = []string{"2006-1-2", "2006-1", "2006", "2006/1/2", "2006.1.2", "20060102"}
	namedDays   = []string{"2 Jan 2006", "2 Jan 06", "2 January 2006", "Jan 2, 2006", "January 2, 2006"}
)

// zoneHours has the names of RFC 822, section 5.1. RFC 5322, section 4.3, reads
// the other names as UTC.
var zoneHours = map[string]int{
	"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}

// parseDate returns the zero time for what it cannot read. The day, the time
// and the zone are read apart, since sites combine their forms freely.
func parseDate(text []byte) time.Time {
	const longest = 64
	if len(text) > longest {
		return time.Time{}
	}
	s := string(text)
	if len(s) >= len("2006-01-02T15:04:05Z") && s[10] == 'T' {
		if t, err := time.Parse(time.RFC3339, s); err == nil {
			return t.UTC()
		}
	}
	// XML Schema lets a day have a zone without a time.
	if n := len(time.DateOnly); len(s) > n && s[4] == '-' && strings.Contains("Z+-", s[n:n+1]) {
		s = s[:n] + "T00:00" + s[n:]
	}
	var sinceMidnight time.Duration
	if colon := strings.IndexByte(s, ':'); colon >= 0 {
		day := strings.TrimRight(s[:colon], "0123456789")
		clock, ok := parseClock(s[len(day):])
		if !ok {
			return time.Time{}
		}
		s, sinceMidnight = strings.TrimRight(day, "Tt"+space), clock
	}
	layouts := numericDays
	if strings.Contains(s, " ") {
		layouts = namedDays
		if weekday, rest, ok := strings.Cut(s, ","); ok && !strings.ContainsFunc(weekday, unicode.IsDigit) {
			s = strings.TrimSpace(rest)
		}
	}
	if day, ok := parseAny(layouts, s); ok {
		return day.Add(sinceMidnight)
	}
	return time.Time{}
}

// parseClock reads a time of day with its zone, as the time since midnight UTC.
func parseClock(s string) (time.Duration, bool) {
	zone := strings.TrimLeft(s, "0123456789:.")
	clock, ok := parseAny([]string{"15:04:05", "15:04"}, s[:len(s)-len(zone)])
	if !ok {
		return 0, false
	}
	d := clock.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC))
	zone, _, _ = strings.Cut(strings.ToUpper(zone), "(")
	zone = strings.TrimSpace(zone)
	if half := zone[:min(2, len(zone))]; half == "AM" || half == "PM" {
		d, zone = d%(12*time.Hour), strings.TrimSpace(zone[2:])
		if half == "PM" {
			d += 12 * time.Hour
		}
	}
	sign := strings.IndexAny(zone, "+-")
	if sign < 0 {
		return d - time.Duration(zoneHours[zone])*time.Hour, true
	}
	t, ok := parseAny([]string{"-0700", "-07:00", "-07"}, zone[sign:])
	_, offset := t.Zone()
	return d - time.Duration(offset)*time.Second, ok
}

func parseAny(layouts []string, s string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, s); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
