package main

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

const caveat = "A User-Agent is only a claim: anyone can send any name. Check an address before you trust or block it."

// A report is the result, in the shape of its JSON.
type report struct {
	Version         int      `json:"version"`
	Caveat          string   `json:"caveat"`
	RobotsFile      string   `json:"robots_file,omitzero"`
	Requests        int      `json:"requests"`
	RobotRequests   int      `json:"robot_requests"`
	Robots          []robot  `json:"robots"`
	Unlisted        int      `json:"unlisted_robot_requests,omitzero"`
	Unreadable      int      `json:"unreadable_lines"`
	FirstUnreadable *badLine `json:"first_unreadable,omitzero"`
	Repeated        int      `json:"repeated_lines,omitzero"`
	Jumps           int      `json:"jumps_back_in_time,omitzero"`
	Errors          []string `json:"errors,omitzero"` // of logs that were not read whole
}

type robot struct {
	Name          string    `json:"name"`       // "" if it gives none
	Agent         string    `json:"user_agent"` // the first that it sent
	Addresses     []string  `json:"addresses"`
	MoreAddresses bool      `json:"more_addresses,omitzero"`
	Requests      int       `json:"requests"`
	First         time.Time `json:"first"`
	Last          time.Time `json:"last"`
	UsualGap      *float64  `json:"usual_gap_seconds,omitzero"` // the median; nil after one request
	Busiest       busiest   `json:"busiest_minute"`
	RobotsTxt     string    `json:"robots_txt"` // "read", "asked" (and did not get it) or "unread"
	Verdict       *verdict  `json:"verdict,omitzero"`
}

type busiest struct {
	Start    time.Time `json:"start"`
	Requests int       `json:"requests"`
}

type verdict struct {
	Breached   bool         `json:"breached"`
	Group      string       `json:"group"` // the User-agent line that binds it
	Disallowed int          `json:"disallowed_requests"`
	Rules      []brokenRule `json:"broken_rules"`
	Delay      float64      `json:"delay_seconds,omitzero"`
	TooSoon    breach       `json:"too_soon,omitzero"`
	// Together counts as if its addresses were one. It is no breach by itself.
	Together int `json:"too_soon_together,omitzero"`
	Unjudged int `json:"unjudged_requests,omitzero"`
}

func newReport(t *tally, inputs []*input, robotsFile string) *report {
	r := &report{Version: 1, Caveat: caveat, RobotsFile: robotsFile, Requests: t.requests,
		RobotRequests: t.dropped, Unlisted: t.dropped, Jumps: t.jumps}
	for _, v := range t.robots {
		r.RobotRequests += v.requests
		r.Robots = append(r.Robots, v.summary(robotsFile != ""))
	}
	slices.SortFunc(r.Robots, func(a, b robot) int {
		return cmp.Or(cmp.Compare(b.Requests, a.Requests), a.First.Compare(b.First),
			strings.Compare(a.Agent, b.Agent), slices.Compare(a.Addresses, b.Addresses))
	})
	for _, in := range inputs {
		r.Unreadable += in.unreadable
		r.Repeated += in.repeated
		r.FirstUnreadable = cmp.Or(r.FirstUnreadable, in.firstUnreadable)
		if failure := in.failure(); failure != "" {
			r.Errors = append(r.Errors, failure)
		}
	}
	return r
}

func (v *visitor) summary(judged bool) robot {
	r := robot{
		Name: v.name, Agent: v.agent, Addresses: v.addresses, MoreAddresses: v.moreAddresses,
		Requests: v.requests, First: utc(v.first), Last: utc(v.last),
		Busiest: busiest{utc(v.busiest.start), v.busiest.requests}, RobotsTxt: "unread",
	}
	if gap, ok := v.gaps.median(); ok {
		r.UsualGap = new(gap.Seconds())
	}
	if v.didRead {
		r.RobotsTxt = "read"
	} else if v.askedFor {
		r.RobotsTxt = "asked"
	}
	if judged {
		slices.SortFunc(v.broken, func(a, b brokenRule) int { return cmp.Compare(a.Line, b.Line) })
		r.Verdict = &verdict{
			Breached: v.disallowed+v.tooSoon.Requests > 0, Group: v.rules.Agent(),
			Disallowed: v.disallowed, Rules: v.broken, Unjudged: v.unjudged,
			Delay: v.rules.Delay().Seconds(), TooSoon: v.tooSoon, Together: v.tooSoonTogether,
		}
	}
	return r
}
