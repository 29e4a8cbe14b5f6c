package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nazik-go/nazik/robots"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestABrowserIsListedOnlyWhereItAsksForRobotsTxt(t *testing.T) {
	r := reportOf(t, logLine(0, "192.0.2.1", "/private/a", 200, chrome)+
		logLine(1, "192.0.2.2", "/private/b", 200, chrome)+
		logLine(2, "192.0.2.1", "/private/c", 200, chrome+" Vivaldi/7")+
		logLine(3, "192.0.2.1", "/robots.txt", 304, chrome)+
		logLine(4, "192.0.2.3", "/robots.txt?x", 301, "-")+
		logLine(5, "192.0.2.4", "/docs/robots.txt", 200, chrome), "-robots", sampleRules)
	require.Len(t, r.Robots, 2)
	browser, nameless := r.Robots[0], r.Robots[1]
	assert.Equal(t, "browser at 192.0.2.1 read", browser.label()+" "+browser.RobotsTxt)
	assert.Equal(t, 2, browser.Requests)
	assert.Equal(t, "/private/a", browser.Verdict.Rules[0].Path, "what it did before counts")
	assert.Equal(t, "nameless at 192.0.2.3 asked", nameless.label()+" "+nameless.RobotsTxt)
}

func TestEachRobotIsHeldToItsOwnGroup(t *testing.T) {
	rules := save(t, "robots.txt", "User-agent: *\nDisallow: /\n\nUser-agent: Googlebot\nAllow: /\n\nUser-agent: Shy\nAllow: /\n")
	for agent, group := range map[string]string{
		"googlebot/2.1": "Googlebot", "Googlebot-Image/1.0": "Googlebot", "Applebot/0.1": "Googlebot",
		chrome + " Shy/1.0": "Shy", "Shy-Cousin/1": "*", "curl/8": "*",
	} {
		verdict := reportOf(t, visits(agent, 0), "-robots", rules).Robots[0].Verdict
		assert.Equal(t, strings.ToLower(group), strings.ToLower(verdict.Group), agent)
		assert.Equal(t, group == "*", verdict.Breached, agent)
	}
}

func TestWhatIsNoBreach(t *testing.T) {
	line := func(target string, status int) string { return logLine(0, "192.0.2.1", target, status, "a") }
	var fleet string
	for i := range 20 {
		fleet += logLine(0, fmt.Sprint("192.0.2.", i), "/", 200, "a")
	}
	for name, c := range map[string]struct{ log, remark string }{
		"robots.txt and redirects are not paced": {strings.Repeat(line("/robots.txt", 200)+line("/a", 301), 5) + line("/", 200), ""},
		"a target that is no path":               {line("*", 400), ""},
		"a robot that was denied robots.txt":     {line("/robots.txt", 404) + strings.Repeat(line("/private/", 200), 5), "Not judged: 5 requests"},
		"strangers who share a name":             {fleet, "If all its addresses are one robot, 18 requests too many"},
	} {
		robot := reportOf(t, c.log, "-robots", sampleRules).Robots[0]
		assert.False(t, robot.Verdict.Breached, name)
		assert.Contains(t, fmt.Sprint(robot.findings()), "["+c.remark, name)
	}
}

func TestARefusedRobotsTxtExcusesForADayOrUntilItIsRead(t *testing.T) {
	broke := func(then string) string {
		return reportOf(t, logLine(0, "::1", "/robots.txt", 403, "a")+then, "-robots", sampleRules).Robots[0].Verdict.broke()
	}
	assert.Equal(t, "not judged", broke(logLine(86399, "::1", "/private/", 200, "a")))
	assert.Equal(t, "1 rule", broke(logLine(86400, "::1", "/private/", 200, "a")))
	assert.Equal(t, "1 rule", broke(logLine(1, "::1", "/robots.txt", 200, "a")+logLine(2, "::1", "/private/", 200, "a")))
}

func TestAVisitorKeepsLittle(t *testing.T) {
	rules, log := "User-agent: *\n", ""
	for i := range maxBrokenRules + 7 {
		rules += fmt.Sprintf("Disallow: /%d$\n", i)
		log += logLine(i, fmt.Sprint("192.0.2.", i), fmt.Sprint("/", i), 200, "a")
	}
	robot := reportOf(t, log, "-robots", save(t, "robots.txt", rules)).Robots[0]
	assert.Len(t, robot.Addresses, maxAddresses)
	assert.True(t, robot.MoreAddresses)
	assert.Len(t, robot.Verdict.Rules, maxBrokenRules)
	assert.Contains(t, robot.findings(), "Further rules: 7 requests")
}

func TestAFloodOfNamesAndAddressesHidesNoBusyRobot(t *testing.T) {
	tally := newTally(new(robots.File))
	const flood = 150_000
	for i := range flood {
		r := request{time: int64(i), status: 200, address: fmt.Sprint(i), target: "/", agent: fmt.Sprint("bot", i)}
		tally.add(&r)
		if i%1000 == 0 && i >= flood/3 {
			r.agent = "late"
			tally.add(&r)
		}
		if len(tally.robots) > maxRobots {
			t.Fatal("too many robots")
		}
	}
	assert.LessOrEqual(t, len(tally.claims.young)+len(tally.claims.old), 2*maxRecent)
	assert.LessOrEqual(t, len(tally.clients.young)+len(tally.clients.old), 2*maxRecent)
	r := newReport(tally, nil, "")
	assert.Equal(t, "late", r.Robots[0].Name)
	assert.Equal(t, 100, r.Robots[0].Requests)
	assert.Equal(t, flood+100, r.RobotRequests)
	assert.Contains(t, fmt.Sprint(r.notes()), "of the quietest are left out")
}
