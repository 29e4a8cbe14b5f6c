package redisstore_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/nazik-go/nazik/frontier"
	"github.com/nazik-go/nazik/frontier/redisstore"
	"github.com/nazik-go/nazik/internal/testenv"
)

const (
	fleetPages, fleetHosts = 2000, 13
	fleetGap               = 5 * time.Millisecond
	fleetLease             = 4 * time.Second
)

func TestMain(m *testing.M) {
	if member := strings.Fields(os.Getenv("NAZIK_FLEET_MEMBER")); len(member) == 2 {
		if err := crawl(member[0], member[1]); !errors.Is(err, frontier.ErrDrained) {
			log.Fatal(err)
		}
		return
	}
	m.Run()
}

// crawl is a member of the fleet. Page i links to 2i+1 and 2i+2 and to no page
// that another links to, so a link that is lost stays lost.
func crawl(addr, site string) error {
	ctx := context.Background()
	store, err := redisstore.Open(ctx, redis.NewClient(&redis.Options{Addr: addr}), redisstore.Config{})
	if err != nil {
		return err
	}
	f, err := frontier.New(frontier.Config{Store: store, LeaseTime: fleetLease, MaxTries: 10})
	if err != nil {
		return err
	}
	defer f.Close()
	visit := func(l *frontier.Lease) error {
		// A request cannot be fenced, so it ends well before the lease.
		ctx, cancel := context.WithDeadline(ctx, l.Expires.Add(-fleetLease/3))
		defer cancel()
		req, _ := http.NewRequestWithContext(ctx, http.MethodGet, site+"/"+path.Base(l.URL), nil)
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			return nil // the lease expires
		}
		resp.Body.Close()
		i, _ := strconv.Atoi(path.Base(l.URL))
		return l.Done(context.Background(), frontier.Outcome{
			Links: pages(2*i+1, min(2*i+3, fleetPages), fleetHosts), HostFree: time.Now().Add(fleetGap),
		})
	}
	var g errgroup.Group
	for range 4 {
		g.Go(func() error {
			for {
				l, err := f.Next(ctx)
				if err == nil {
					err = visit(l)
				}
				if err != nil && !errors.Is(err, frontier.ErrLeaseExpired) {
					return err
				}
			}
		})
	}
	return g.Wait()
}

// The site judges: every page is asked for, and no host's requests come closer
// than its gap, though one of three processes and then Redis are killed.
func TestFleetSurvivesKills(t *testing.T) {
	t.Parallel()
	var (
		mu       sync.Mutex
		requests int
		visits   [fleetPages]int
		busy     [fleetHosts]bool
		free     [fleetHosts]time.Time
		served   [3]int
		stalled  bool
	)
	holding, restart := make(chan struct{}), make(chan struct{})
	site := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var member, page int
		_, _ = fmt.Sscanf(r.URL.Path, "/%d/%d", &member, &page)
		host := page % fleetHosts
		mu.Lock()
		assert.False(t, busy[host], "host %d is held twice", host)
		assert.False(t, time.Now().Before(free[host]), "host %d had no rest", host)
		busy[host] = true
		served[member]++
		// The first member is killed in the middle of this request.
		stall := member == 0 && requests > fleetPages/5 && !stalled
		if stall {
			stalled = true
		} else {
			visits[page]++
		}
		if requests++; requests == fleetPages*3/5 {
			close(restart)
		}
		mu.Unlock()
		if stall {
			close(holding)
			<-r.Context().Done()
		} else {
			time.Sleep(2 * time.Millisecond)
		}
		mu.Lock()
		busy[host], free[host] = false, time.Now().Add(fleetGap)
		mu.Unlock()
	}))
	t.Cleanup(site.Close)

	server := testenv.StartRedis(t, "--appendonly", "yes", "--appendfsync", "always")
	f := join(t, connect(t, server.Addr), frontier.Config{})
	add(t, f, pages(0, 1, fleetHosts))
	var members [3]*exec.Cmd
	for i := range members {
		members[i] = exec.CommandContext(t.Context(), os.Args[0])
		members[i].Env = append(os.Environ(), fmt.Sprintf("NAZIK_FLEET_MEMBER=%s %s/%d", server.Addr, site.URL, i))
		members[i].Stdout, members[i].Stderr = io.Discard, os.Stderr
		require.NoError(t, members[i].Start())
	}
	await := func(event chan struct{}) {
		select {
		case <-event:
		case <-time.After(2 * time.Minute):
			require.FailNow(t, "the fleet has stopped")
		}
	}
	await(holding)
	require.NoError(t, members[0].Process.Kill())
	require.Error(t, members[0].Wait())
	await(restart)
	server.Kill()
	server.Start()
	require.NoError(t, members[1].Wait())
	require.NoError(t, members[2].Wait())

	mu.Lock()
	defer mu.Unlock()
	assert.NotContains(t, visits, 0, "a page was never visited")
	assert.NotContains(t, served, 0, "a member did nothing")
	assert.Less(t, requests, fleetPages+50, "only pages under way may be repeated")
	assert.Equal(t, frontier.Counts{Done: fleetPages}, stats(t, f).Counts)
}
