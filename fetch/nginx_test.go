package fetch

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nazik-go/nazik/internal/testenv"
)

func TestNginxNeverRefusesUs(t *testing.T) {
	// With no burst, nginx refuses any request that comes within 100 ms of the
	// one before. It serves a file, since return would act before limit_req.
	root := t.TempDir()
	require.NoError(t, os.WriteFile(root+"/robots.txt", []byte("User-agent: *\nCrawl-delay: 0.1\n"), 0o644))
	require.NoError(t, os.WriteFile(root+"/page", []byte("page"), 0o644))
	nginx := testenv.StartNginx(t, `limit_req_zone $http_user_agent zone=robots:1m rate=10r/s;`,
		fmt.Sprintf(`root %q; limit_req zone=robots; limit_req_status 429; limit_req_log_level info; keepalive_requests 7;`, root))

	const callers, each = 10, 4
	refusals := func(client *http.Client, agent string) int {
		defer client.CloseIdleConnections()
		var wg sync.WaitGroup
		for range callers {
			wg.Go(func() {
				for range each {
					if resp, err := client.Get(nginx.URL + "/page"); assert.NoError(t, err) {
						_, _ = io.Copy(io.Discard, resp.Body)
						resp.Body.Close()
					}
				}
			})
		}
		wg.Wait()
		var lines []string
		require.Eventually(t, func() bool { // nginx logs after it answers
			log, _ := os.ReadFile(nginx.AccessLog)
			lines = nil
			for line := range strings.Lines(string(log)) {
				if strings.Contains(line, agent) && strings.Contains(line, "/page") {
					lines = append(lines, line)
				}
			}
			return len(lines) >= callers*each
		}, 10*sec, 10*ms)
		return strings.Count(strings.Join(lines, ""), `" 429 `)
	}

	polite, err := NewClient(Config{UserAgent: testAgent, Delay: NoDelay, AllowPrivate: true})
	require.NoError(t, err)
	assert.Zero(t, refusals(polite, testAgent))
	assert.Positive(t, refusals(&http.Client{Transport: &http.Transport{}}, "Go-http-client"), "the limit is in force")
}
