package main

import (
	"bytes"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nazik-go/nazik/internal/testenv"
)

const pythonDocs = "/usr/share/doc/python3.11/html"

func isClosed(path string) bool {
	return strings.HasPrefix(path, "/c-api/") && path != "/c-api/intro.html" || strings.HasPrefix(path, "/library/") && strings.Contains(path, "xml")
}

// openPages finds, without the library, the pages that open pages link to.
func openPages(t *testing.T) (open map[string]bool, closedLinks int) {
	anchor := regexp.MustCompile(`<a\s[^>]*href="([^"]*)"`)
	open = map[string]bool{"/index.html": true}
	for queue := []string{"/index.html"}; len(queue) > 0; queue = queue[1:] {
		page, err := os.ReadFile(filepath.Join(pythonDocs, queue[0]))
		if os.IsNotExist(err) {
			continue // a broken link, which is asked for all the same
		}
		require.NoError(t, err)
		for _, match := range anchor.FindAllSubmatch(page, -1) {
			to, err := (&url.URL{Path: queue[0]}).Parse(strings.TrimSpace(string(match[1])))
			switch {
			case err != nil || to.Scheme != "" || !strings.HasSuffix(to.Path, ".html") || open[to.Path]:
			case isClosed(to.Path):
				closedLinks++
			default:
				open[to.Path], queue = true, append(queue, to.Path)
			}
		}
	}
	return open, closedLinks
}

func TestRealSiteBehindNginx(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat(pythonDocs); err != nil {
		testenv.Missing(t, "python3.11-doc")
	}
	nginx := testenv.StartNginx(t, "", fmt.Sprintf(`root %s;
		location = /robots.txt { return 200 "User-agent: *\nDisallow: /c-api/\nAllow: /c-api/intro.html\nDisallow: /library/*xml\n"; }`, pythonDocs))
	got := crawlWith(t, "", "-delay", "0", nginx.URL+"/index.html")
	require.Zero(t, got.status, got.stderr)

	var log []byte
	require.Eventually(t, func() bool { // nginx logs a request after it has answered
		log, _ = os.ReadFile(nginx.AccessLog)
		return bytes.Count(log, []byte("\n")) > strings.Count(got.stdout, `"status":`)
	}, time.Minute, 10*time.Millisecond)
	asked := map[string]int{}
	for entry := range strings.Lines(string(log)) {
		asked[strings.Fields(entry)[6]]++
	}
	for path, times := range asked {
		assert.Equal(t, 1, times, path)
		assert.False(t, isClosed(path), path)
	}
	assert.Contains(t, asked, "/robots.txt")
	open, closedLinks := openPages(t)
	require.Greater(t, len(open), 400)
	require.Positive(t, closedLinks)
	for path := range open {
		assert.Equal(t, 1, asked[path], path)
	}
}
