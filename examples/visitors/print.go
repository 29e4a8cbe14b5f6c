package main

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/nazik-go/nazik/examples/internal/cli"
)

const toMinute = "2006-01-02 15:04"

func (r *report) write(out io.Writer, asJSON bool) error {
	if asJSON {
		line, err := cli.JSONLine(r)
		if err == nil {
			_, err = io.WriteString(out, line)
		}
		return err
	}
	w := bufio.NewWriter(out)
	fmt.Fprintf(w, "%s made %d of %s.\n", plural(len(r.Robots), "robot"), r.RobotRequests-r.Unlisted, plural(r.Requests, "request"))
	if len(r.Robots) > 0 {
		r.writeTable(w)
	}
	for _, robot := range r.Robots {
		writeList(w, robot.label(), robot.findings())
	}
	writeList(w, "Notes", r.notes())
	return w.Flush()
}

func (r *report) writeTable(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "\nROBOT\tREQUESTS\tFIRST (UTC)\tLAST\tUSUAL GAP\tBUSIEST MINUTE\tROBOTS.TXT")
	if r.RobotsFile != "" {
		fmt.Fprint(table, "\tBROKE")
	}
	for _, robot := range r.Robots {
		fmt.Fprintf(table, "\n%s\t%d\t%s\t%s\t%s\t%d at %s\t%s", cli.Text(robot.label()), robot.Requests,
			robot.First.Format(toMinute), robot.Last.Format(toMinute), robot.gap(),
			robot.Busiest.Requests, robot.Busiest.Start.Format(toMinute), robot.RobotsTxt)
		if robot.Verdict != nil {
			fmt.Fprint(table, "\t", robot.Verdict.broke())
		}
	}
	fmt.Fprintln(table)
	table.Flush() // w keeps the error
}

func writeList(w io.Writer, title string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(w, "\n%s:\n", cli.Text(title))
	}
	for _, line := range lines {
		fmt.Fprintf(w, "  %s\n", cli.Text(line))
	}
}

// label is short, since one long name would widen every row.
func (r *robot) label() string {
	switch {
	case r.Name != "":
		return fmt.Sprintf("%.40s", r.Name)
	case r.Agent == "-" || r.Agent == "":
		return fmt.Sprintf("nameless at %.45s", r.Addresses[0])
	}
	return fmt.Sprintf("browser at %.45s", r.Addresses[0])
}

func (r *robot) gap() string {
	if r.UsualGap == nil {
		return "-"
	} else if *r.UsualGap == 0 {
		return "<1s"
	}
	gap := time.Duration(*r.UsualGap) * time.Second
	unit, symbol := unitOf(gap)
	return fmt.Sprintf("%d%s", gap/unit, symbol)
}

func (v *verdict) broke() string {
	var broke []string
	if v.Disallowed > 0 {
		broke = append(broke, plural(len(v.Rules), "rule"))
	}
	if v.TooSoon.Requests > 0 {
		broke = append(broke, "the delay")
	}
	switch {
	case broke != nil:
		return strings.Join(broke, ", ")
	case v.Unjudged > 0:
		return "not judged"
	}
	return "nothing"
}

func (r *robot) findings() []string {
	v := r.Verdict
	if v == nil {
		return nil
	}
	var lines []string
	others := v.Disallowed
	for _, rule := range v.Rules {
		lines = append(lines, fmt.Sprintf("%s (line %d): %s, %s", rule.Rule, rule.Line, plural(rule.Requests, "request"), rule.example()))
		others -= rule.Requests
	}
	if others > 0 {
		lines = append(lines, "Further rules: "+plural(others, "request"))
	}
	if v.TooSoon.Requests > 0 {
		lines = append(lines, fmt.Sprintf("Delay of %gs: %s too many, %s", v.Delay, plural(v.TooSoon.Requests, "request"), v.TooSoon.example()))
	}
	if v.Together > v.TooSoon.Requests && len(r.Addresses) > 1 {
		lines = append(lines, fmt.Sprintf("If all its addresses are one robot, %s too many for the delay of %gs", plural(v.Together, "request"), v.Delay))
	}
	if v.Unjudged > 0 {
		lines = append(lines, fmt.Sprintf("Not judged: %s after the server had denied it robots.txt", plural(v.Unjudged, "request")))
	}
	return lines
}

func (b breach) example() string {
	return fmt.Sprintf("first %s from %s at %s", b.Path, b.Address, b.First.Format(time.DateTime))
}

func (r *report) notes() []string {
	var notes []string
	note := func(when bool, format string, args ...any) {
		if when {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	note(len(r.Robots) > 0, caveat)
	note(len(r.Robots) > 0 && r.RobotsFile == "", "To see which rules and delays they broke, give the site's robots.txt with -robots.")
	note(len(r.Robots) > 0 && r.RobotsFile != "", "Every line is taken for one site's, and judged by %s as it is now. If that has changed, use -since.", r.RobotsFile)
	note(r.Unlisted > 0, "There were over %d robots: %s of the quietest are left out.", maxRobots, plural(r.Unlisted, "request"))
	note(r.Repeated > 0, "%s stood in more than one log, and counted once.", plural(r.Repeated, "line"))
	note(r.Jumps > 0, "Time jumps back in %s, so gaps are rough and a breach of the delay may be missed. Name rotated logs one by one.", plural(r.Jumps, "place"))
	if bad := r.FirstUnreadable; bad != nil {
		note(true, "%s could not be read. The first is line %d of %s; %s:", plural(r.Unreadable, "line"), bad.Line, bad.File, bad.Reason)
		note(true, "  %s", bad.Text)
	}
	return notes
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
