package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nazik-go/nazik/internal/testenv"
)

func TestAsAProcess(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "crawl")
	output, err := exec.Command(testenv.Program(t, "go"), "build", "-o", program, ".").CombinedOutput()
	require.NoError(t, err, "%s", output)
	t.Run("kill -9", func(t *testing.T) { testKill(t, program) })
	t.Run("Ctrl-C", func(t *testing.T) { testInterrupt(t, program) })
	t.Run("endless pages", func(t *testing.T) { testEndless(t, program) })
}

func testKill(t *testing.T, program string) {
	const pages = 150
	asked := make(chan struct{}, 10*pages)
	url, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		chain(pages)(w, r)
		fmt.Fprint(w, strings.Repeat("a long line is the likeliest to be torn ", 2000))
		asked <- struct{}{}
	})
	dir := t.TempDir()
	out := filepath.Join(dir, "pages.jsonl")
	args := []string{"-delay", "0", "-text", "-state", filepath.Join(dir, "crawl.db"), "-out", out, url}
	random := rand.New(rand.NewPCG(1, 2))
	for range 12 {
		for len(asked) > 0 {
			<-asked
		}
		cmd := exec.Command(program, args...)
		require.NoError(t, cmd.Start())
		for range 3 + random.IntN(3) {
			select {
			case <-asked:
			case <-time.After(5 * time.Second): // a quick run has left no pages
			}
		}
		time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	require.NoError(t, exec.Command(program, args...).Run())

	written, err := os.ReadFile(out)
	require.NoError(t, err)
	lines := linesOf(t, string(written))
	assert.Len(t, lines, 1+pages)
	for url, l := range lines {
		assert.Equal(t, http.StatusOK, l.Status, url)
	}
}

func testInterrupt(t *testing.T, program string) {
	hanging := make(chan struct{})
	url, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if chain(5)(w, r); r.URL.Path == "/2" {
			close(hanging)
			<-r.Context().Done()
		}
	})
	state := filepath.Join(t.TempDir(), "crawl.db")
	var stdout, stderr strings.Builder
	cmd := exec.Command(program, "-delay", "0", "-state", state, url)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	require.NoError(t, cmd.Start())
	<-hanging
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	require.NoError(t, cmd.Wait())
	assert.Len(t, linesOf(t, stdout.String()), 2)
	assert.Contains(t, stderr.String(), "Stopped with 1 URL left. To resume, run the same command again, with -state "+state)
}

func testEndless(t *testing.T, program string) {
	// Each loopback address is a host of its own.
	var seeds []string
	for i := range 16 {
		listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.%d:0", i+1))
		require.NoError(t, err)
		server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			for piece := strings.Repeat("<a href=/x>", 10_000); r.URL.Path == "/" && r.Context().Err() == nil; {
				_, _ = io.WriteString(w, "<html>"+piece)
			}
		})}
		go func() { _ = server.Serve(listener) }()
		defer server.Close()
		seeds = append(seeds, listener.Addr().String())
	}
	// A child's rusage starts from its parent's peak, so -continuous keeps it
	// alive until /proc has been read.
	cmd := exec.Command(program, append(seeds, "-continuous")...)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	defer func() { _ = cmd.Process.Kill(); _ = cmd.Wait() }()
	lines := bufio.NewScanner(stdout)
	for range seeds {
		require.True(t, lines.Scan())
		assert.Contains(t, lines.Text(), "too large")
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	require.NoError(t, err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes int
	_, err = fmt.Sscan(peak, &kilobytes)
	require.NoError(t, err)
	t.Logf("peak resident size: %d MB", kilobytes*1024/1e6)
	assert.Less(t, kilobytes*1024, 200_000_000)
}
