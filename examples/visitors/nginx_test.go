package main

import (
	"fmt"
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nazik-go/nazik/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARealLogClearsTheCrawlerAndNamesTheRudeClient(t *testing.T) {
	rules := save(t, "robots.txt", "User-agent: *\nDisallow: /private/\nDisallow: /çay\nCrawl-delay: 1\n")
	nginx := testenv.StartNginx(t, "", fmt.Sprintf(`
		location = /robots.txt { alias "%s"; }
		location = /moved { return 301 /5; }
		location / {
			default_type text/html;
			return 200 '<a href=/1></a><a href=/private/a></a><a href=/2></a><a href=/%%C3%%A7ay></a><a href=/3></a><a href=/4></a><a href=/moved></a>';
		}`, filepath.ToSlash(rules)))
	crawl := filepath.Join(t.TempDir(), "crawl.exe")
	out, err := exec.CommandContext(t.Context(), "go", "build", "-o", crawl, "../crawl").CombinedOutput()
	require.NoError(t, err, "%s", out)

	// With no delay of its own, only robots.txt slows the crawler.
	crawler := exec.CommandContext(t.Context(), crawl, "-delay", "0", "-agent", "politebot/1.0", nginx.URL)
	require.NoError(t, crawler.Start())

	// The rude client writes its own requests, so that nginx has bytes to escape.
	const rudeAgent = "rudebot/1.0 \"ç\" \\"
	get := func(target, agent string) {
		conn, err := net.Dial("tcp", strings.TrimPrefix(nginx.URL, "http://"))
		require.NoError(t, err)
		defer conn.Close()
		fmt.Fprintf(conn, "GET %s HTTP/1.0\r\nUser-Agent: %s\r\nReferer: \" \"x\r\n\r\n", target, agent)
		_, err = io.Copy(io.Discard, conn)
		require.NoError(t, err)
	}
	for i := range 60 {
		get(fmt.Sprint("/", i), rudeAgent)
	}
	get("/private/a", rudeAgent)
	get("/private/b", rudeAgent)
	get("/çay", rudeAgent)
	get("/robots.txt", chrome)
	get("/private/c", chrome+" Vivaldi/7.5")
	require.NoError(t, crawler.Wait())

	const requests = 63 + 8 + 2
	require.Eventually(t, func() bool { return strings.Count(load(t, nginx.AccessLog), "\n") >= requests }, 30*time.Second, 10*time.Millisecond)
	r := reportOf(t, "", "-robots", rules, nginx.AccessLog)
	assert.Equal(t, requests, r.Requests)
	assert.Zero(t, r.Unreadable)
	require.Len(t, r.Robots, 3)
	rude, polite, browser := r.Robots[0], r.Robots[1], r.Robots[2]

	assert.Equal(t, "politebot", polite.Name)
	assert.Equal(t, 8, polite.Requests)
	assert.Equal(t, "read", polite.RobotsTxt)
	assert.Equal(t, &verdict{Group: "*", Delay: 1, Rules: []brokenRule{}}, polite.Verdict)

	assert.Equal(t, rudeAgent, rude.Agent)
	assert.Equal(t, "unread", rude.RobotsTxt)
	assert.Equal(t, "2 rules, the delay", rude.Verdict.broke())
	findings := strings.Join(rude.findings(), "\n")
	assert.Contains(t, findings, "Disallow: /private/ (line 2): 2 requests, first /private/a from 127.0.0.1")
	assert.Contains(t, findings, "Disallow: /çay (line 3): 1 request, first /çay from 127.0.0.1")
	assert.GreaterOrEqual(t, rude.Verdict.TooSoon.Requests, 63-3-int(rude.Last.Sub(rude.First).Seconds()))

	assert.Equal(t, "browser at 127.0.0.1", browser.label())
	assert.False(t, browser.Verdict.Breached)
}
