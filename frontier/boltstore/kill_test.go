package boltstore

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/nazik-go/nazik/frontier"
	"github.com/nazik-go/nazik/frontier/driver"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"
)

const (
	victimPath = "BOLTSTORE_TEST_VICTIM"
	killHosts  = 40
)

func TestMain(m *testing.M) {
	if path := os.Getenv(victimPath); path != "" {
		log.Fatal(crawlUntilKilled(path))
	}
	m.Run()
}

// crawlUntilKilled writes a line for each step that the store has acknowledged,
// and "doing" before it finishes a URL, since that may take effect unheard.
func crawlUntilKilled(path string) error {
	fmt.Println("opening")
	store, err := Open(path)
	if err != nil {
		return err
	}
	f, err := frontier.New(frontier.Config{Store: store, MaxTries: frontier.NoLimit, RetryDelay: frontier.NoDelay, Horizon: frontier.Forever})
	if err != nil {
		return err
	}
	fmt.Println("open")
	ctx, failed := context.Background(), make(chan error)
	newItems := func() (items []frontier.Item, urls string) {
		for range 4 {
			// The data makes the journal fill, so that kills fall inside sweeps too.
			url := fmt.Sprintf("https://h%d.example/%x", rand.IntN(killHosts), rand.Uint64())
			items, urls = append(items, frontier.Item{URL: url, Data: make([]byte, rand.IntN(1500))}), urls+" "+url
		}
		return items, urls
	}
	addSome := func() error {
		items, urls := newItems()
		if _, err := f.Add(ctx, items...); err != nil {
			return err
		}
		fmt.Println("added" + urls)
		return nil
	}
	visit := func() error {
		lease, err := f.Next(ctx)
		if err != nil {
			return err
		}
		links, urls := newItems()
		fmt.Println("doing", lease.URL)
		if err := lease.Done(ctx, frontier.Outcome{Links: links}); err != nil {
			return err
		}
		fmt.Println("done " + lease.URL + "\nadded" + urls)
		return nil
	}
	for _, step := range []func() error{addSome, visit, visit, visit} {
		go func() {
			for {
				if err := step(); err != nil {
					failed <- err
				}
			}
		}()
	}
	return <-failed
}

// killOnce runs a victim, kills it at a random moment, and returns its lines.
// It counts in lines, not in time, so that a slow machine gets as far.
func killOnce(t *testing.T, path string, rng *rand.Rand) (lines []string) {
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self)
	cmd.Env = append(os.Environ(), victimPath+"="+path)
	var complaints strings.Builder
	cmd.Stderr = &complaints
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	killAt := 1 // while it opens the file
	if rng.IntN(5) > 0 {
		killAt += rng.IntN(150)
	}
	for r := bufio.NewReader(out); ; {
		line, err := r.ReadString('\n')
		if err != nil {
			break
		}
		if lines = append(lines, line); len(lines) == killAt {
			time.Sleep(time.Duration(rng.IntN(2000)) * time.Microsecond)
			require.NoError(t, cmd.Process.Kill())
		}
	}
	require.Error(t, cmd.Wait())
	require.Empty(t, complaints.String())
	require.GreaterOrEqual(t, len(lines), killAt)
	return lines
}

func TestAKilledProcessLosesNothingThatWasAcknowledged(t *testing.T) {
	path, rng := tempPath(t), rand.New(rand.NewPCG(3, 4))
	heard := map[string]map[string]bool{"added": {}, "doing": {}, "done": {}}
	for range 50 {
		for _, line := range killOnce(t, path, rng) {
			words := strings.Fields(line)
			for _, url := range words[1:] {
				require.False(t, words[0] == "doing" && heard["done"][url], "%s is handed out after it is done", url)
				heard[words[0]][url] = true
			}
		}
	}
	require.Greater(t, len(heard["done"]), 200)

	s := mustOpen(t, path)
	inspect(t, s, func(tx *bolt.Tx) {
		require.NoError(t, <-tx.Check())
		require.Positive(t, tx.Bucket(blocksBucket).Stats().KeyN, "no sweep has run")
	})
	stats, err := s.Stats(t.Context(), driver.Forever)
	require.NoError(t, err)
	s.db.NoSync = true
	f, err := frontier.New(frontier.Config{Store: s, MaxTries: frontier.NoLimit, RetryDelay: frontier.NoDelay})
	require.NoError(t, err)
	defer f.Close()
	left := map[string]bool{}
	for {
		lease, err := f.Next(t.Context())
		if err != nil {
			require.ErrorIs(t, err, frontier.ErrDrained)
			break
		}
		require.False(t, left[lease.URL] || heard["done"][lease.URL], "%s comes twice", lease.URL)
		left[lease.URL] = true
		require.NoError(t, lease.Done(t.Context(), frontier.Outcome{}))
	}
	assert.Equal(t, stats.Queued+stats.Leased, len(left))
	finished := 0
	for url := range heard["doing"] {
		finished += int(bit(!left[url]))
	}
	assert.Equal(t, stats.Done, finished, "a URL that was being visited is neither done nor queued")
	for url := range heard["added"] {
		require.True(t, left[url] || heard["doing"][url], "%s is lost", url)
	}
}
