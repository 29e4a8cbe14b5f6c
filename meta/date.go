package meta

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// datePattern finds where a date ends in a list of directives, which commas and
// spaces cannot show. It takes ISO 8601, RFC 822, RFC 850 and their near kin, in
// lower case. Its groups: the day, hour, minute, second, am or pm, a zone's name,
// an offset's hours and minutes, and the year that ctime puts last.
var datePattern = regexp.MustCompile(`^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? *)?` +
	`(\d{4}[-/]\d\d?[-/]\d\d?|\d{8}|\d\d?[- ]+[a-z]{3,9}[- ]+\d{2,4}|[a-z]{3,9} +\d\d?(?:,? +\d{4})?)` +
	`(?:(?:t|,? +)(\d\d?):?(\d\d)(?::?(\d\d)(?:\.\d+)?)?(?: *([ap])m\b)?)?` +
	`(?: *(z|utc?|[a-z]{1,3}[dsemw]t)\b)?(?: *([+-]\d\d?)(?::?(\d\d))?)?(?: +(\d{4})\b)?`)

// maxDate is longer than any date, and spares the pattern a long list.
const maxDate = 80

var dayLayouts = []string{"2006 1 2", "20060102", "2 Jan 2006", "2 Jan 06", "2 January 2006", "Jan 2 2006", "January 2 2006"}

// zones holds hours east of UTC: RFC 822's names, and others that have one
// meaning. time.Parse would take them all for UTC.
var zones = map[string]int{
	"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
	"hst": -10, "akst": -9, "akdt": -8, "west": 1, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3,
	"jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13,
}

// cutDate reads the date that s starts with. Without one it returns the zero
// time. A day without a time is its first moment, and the default zone is UTC.
func cutDate(s string) (t time.Time, rest string) {
	m := datePattern.FindStringSubmatch(s[:min(len(s), maxDate)])
	if m == nil {
		return time.Time{}, s
	}
	number := func(group int) int {
		n, _ := strconv.Atoi(m[group]) // a part that is left out is 0
		return n
	}
	hour, minute, second := number(2), number(3), number(4)
	if m[5] != "" {
		if hour %= 12; m[5] == "p" {
			hour += 12
		}
	}
	offset := number(8)
	if strings.HasPrefix(m[7], "-") {
		offset = -offset
	}
	offset += 60 * (number(7) + zones[m[6]])

	day := strings.Join(strings.FieldsFunc(m[1]+" "+m[9], func(r rune) bool { return strings.ContainsRune("-/, ", r) }), " ")
	for _, layout := range dayLayouts {
		t, err := time.Parse(layout, day)
		t = t.Add(time.Duration(hour*3600+(minute-offset)*60+second) * time.Second)
		// Some publishing systems write the year 1 for "never".
		if err == nil && hour <= 24 && minute < 60 && second <= 60 && t.Year() >= 1900 && t.Year() <= 9999 {
			return t, s[len(m[0]):]
		}
	}
	return time.Time{}, s
}
