package crawl

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"net"
	"time"

	"github.com/nazik-go/nazik/fetch"
	"github.com/nazik-go/nazik/frontier"
)

const (
	// parkAfter failures in a row park a host.
	parkAfter = 5
	// firstPark is beyond the frontier's default horizon, so a crawl that has
	// nothing else to do ends. It doubles with each further failure.
	firstPark   = 10 * time.Minute
	longestPark = 24 * time.Hour
)

// A host's state in the frontier is the format version, the checksum of an
// origin whose robots.txt could be had (or 0), and the transport's state.
const hostStateHeader = 5

func encodeHostState(working uint32, state []byte) []byte {
	b := append(make([]byte, 0, hostStateHeader+len(state)), formatVersion)
	return append(binary.BigEndian.AppendUint32(b, working), state...)
}

func decodeHostState(b []byte) (working uint32, state []byte) {
	if len(b) < hostStateHeader || b[0] != formatVersion {
		return 0, nil
	}
	return binary.BigEndian.Uint32(b[1:]), b[hostStateHeader:]
}

func originSum(url string) uint32 {
	origin, _ := splitURL(url)
	return crc32.ChecksumIEEE([]byte(origin))
}

// A hostVisit is what a visit learns of its host.
type hostVisit struct {
	working  uint32    // see hostStateHeader
	changed  bool      // working has
	revision uint64    // the transport's, when the visit began
	free     time.Time // the host is not free before
	answered bool
	failure  error
	noRobots *fetch.RobotsError
}

// enterHost gives the transport what the frontier remembers of the host.
func (v *visit) enterHost() error {
	working, state := decodeHostState(v.lease.HostState)
	if len(state) > 0 {
		if err := v.transport.ImportHost(v.lease.Host, state); err != nil {
			v.config.Logger.Warn("a host's stored state is ignored", "host", v.lease.Host, "error", err)
		}
	}
	stats := v.transport.HostStats(v.lease.Host)
	v.host = hostVisit{working: working, revision: stats.Revision}
	if gap := max(stats.Gap, v.config.Fetch.Delay); v.lease.Interrupted && gap > 0 {
		// Whoever held the host last may have sent a request just now.
		v.host.free = time.Now().Add(gap)
		return errNotNow
	}
	return nil
}

// noteRobots is called once the rules of the URL's origin are in hand, and
// reports whether they are new to the frontier.
func (v *visit) noteRobots() bool {
	if v.host.working != 0 && v.transport.HostStats(v.lease.Host).Revision == v.host.revision {
		return false
	}
	v.host.working, v.host.changed = originSum(v.lease.URL), true
	return true
}

// refusal sorts an error of the transport by what it means for the URL.
func (v *visit) refusal(err error) error {
	if v.ctx.Err() != nil {
		return err
	}
	if noRobots, ok := errors.AsType[*fetch.RobotsError](err); ok {
		v.host.noRobots, v.host.failure = noRobots, err
		return errNotNow
	}
	for _, final := range []error{fetch.ErrDisallowed, fetch.ErrPrivateAddress, fetch.ErrTooLarge, fetch.ErrUnsupportedURL} {
		if errors.Is(err, final) {
			return err
		}
	}
	if busy, ok := errors.AsType[*fetch.BusyError](err); ok {
		v.host.free = busy.RetryAt
		return errNotNow
	}
	v.host.failure = err
	return passingError{err}
}

// leaveHost says in out when the host is next free, and what is new of it.
func (v *visit) leaveHost(out *frontier.Outcome) {
	h, stats := &v.host, v.transport.HostStats(v.lease.Host)
	if h.changed || stats.Revision != h.revision {
		out.HostState = encodeHostState(h.working, v.transport.ExportHost(v.lease.Host))
	}
	out.HostFree = later(h.free, stats.Free)
	if h.failure == nil {
		if h.answered {
			v.tally.recovered(v.lease.Host)
		}
		return
	}

	var rest time.Time
	dns, _ := errors.AsType[*net.DNSError](h.failure)
	unknown := dns != nil && dns.IsNotFound && v.config.Fetch.Group == nil
	parked := stats.Failures >= parkAfter || unknown
	if parked {
		doublings := min(max(stats.Failures-parkAfter, 0), 16)
		rest = time.Now().Add(min(firstPark<<doublings, longestPark))
		v.config.Logger.Warn("parked", "host", v.lease.Host, "until", rest, "error", h.failure)
	}
	// A link to a dead port of a working site holds up only itself.
	wholeHost := h.noRobots == nil || h.working == 0 || h.working == originSum(v.lease.URL)
	if h.noRobots != nil {
		if rest = later(rest, h.noRobots.RetryAt); !parked || !wholeHost {
			out.Due = rest // the URL steps aside for those of other origins
		}
	}
	if wholeHost {
		out.HostFree = later(out.HostFree, rest)
	}
	v.tally.failing(FailingHost{v.lease.Host, h.failure, later(out.HostFree, rest), parked})
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
