package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nazik-go/nazik/examples/internal/cli"
	"github.com/nazik-go/nazik/robots"
)

// A report is all that a run has found. Its fields are the JSON output.
type report struct {
	OK       bool             `json:"ok"`
	Source   string           `json:"source"`
	Status   int              `json:"status,omitzero"`
	Agents   []agentReport    `json:"agents"`
	Sitemaps []string         `json:"sitemaps"`
	Problems []robots.Problem `json:"problems"`
}

type agentReport struct {
	Agent        string    `json:"agent"`
	Group        string    `json:"group"` // the name that it is addressed by; empty if no group applies
	DelaySeconds float64   `json:"delay_seconds"`
	Verdicts     []verdict `json:"verdicts"`
	delay        time.Duration
}

type verdict struct {
	question
	robots.Decision
	Usage  robots.Usage `json:"usage,omitzero"`
	Failed bool         `json:"failed,omitzero"` // it is not the verdict that was wanted
}

func verdictOf(allowed bool) string {
	if allowed {
		return "allowed"
	}
	return "disallowed"
}

func check(src source, o options) report {
	file := robots.Parse(src.data)
	r := report{Source: src.name, Status: src.status, Sitemaps: file.Sitemaps(), Problems: append(src.problems, robots.Lint(src.data)...)}
	r.OK = !slices.ContainsFunc(r.Problems, func(p robots.Problem) bool { return o.strict || p.Severity == robots.Error })
	for _, agent := range o.agents {
		rules := file.For(agent)
		a := agentReport{Agent: agent, Group: rules.Agent(), DelaySeconds: rules.Delay().Seconds(), delay: rules.Delay()}
		for _, q := range o.questions {
			v := verdict{question: q, Decision: rules.Explain(q.URL), Usage: rules.Usage(q.URL)}
			v.Failed = q.Want != "" && q.Want != verdictOf(v.Allowed)
			r.OK = r.OK && !v.Failed
			a.Verdicts = append(a.Verdicts, v)
		}
		r.Agents = append(r.Agents, a)
	}
	return r
}

// text returns the report for a person to read.
func (r report) text() string {
	var lines []string
	line := func(format string, args ...any) { lines = append(lines, cli.Text(fmt.Sprintf(format, args...))) }

	if r.Status >= 300 {
		line("%s: status %d, so the site has no rules", r.Source, r.Status)
	} else {
		line("%s", r.Source)
	}
	for _, sitemap := range r.Sitemaps {
		line("  sitemap: %s", sitemap)
	}
	for _, a := range r.Agents {
		line("")
		line("%s", a.heading())
		for _, v := range a.Verdicts {
			line("  %s", v.text())
		}
	}
	line("")
	for _, p := range r.Problems {
		line("%s", p)
	}
	if len(r.Problems) == 0 {
		line("no problems in the file")
	}
	return strings.Join(lines, "\n")
}

func (a agentReport) heading() string {
	text := robots.Token(a.Agent)
	if text == "" {
		text = "any robot that is not named"
	}
	if a.Group == "" {
		return text + ": no group applies, so everything is allowed"
	}
	text += ": obeys User-agent: " + a.Group
	if a.delay > 0 {
		text += fmt.Sprintf(", with %v between requests", a.delay)
	}
	return text
}

func (v verdict) text() string {
	text := v.URL + " is " + v.String()
	if signal := v.Usage.ContentSignal(); signal != "" {
		text += " (" + signal + ")"
	}
	if v.Failed {
		return "FAILED: " + text + ", but should be " + v.Want
	}
	return text
}
