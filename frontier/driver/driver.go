// Package driver defines what a store of package frontier does. Only the
// author of a store needs it; package storetest checks the result.
//
// A store keeps state and decides as little as it can. It never sees a URL:
// the Frontier names each one by a host and an ID, and packs the rest into a
// payload. Normalising, traps, tries and revisit intervals are the Frontier's.
//
// # The model
//
// A store holds hosts. Each has a [Mode], a time before which it rests, the
// caller's state, at most one lease, and a set of URLs. A URL is in exactly
// one of five conditions:
//
//	queued   in the host's queue
//	leased   held, with its whole host, under a token
//	waiting  to be queued again at a set time: a revisit
//	done     only its ID is kept
//	failed   only its ID is kept
//
// A queue has a front, which is a stack, and behind that the other records by
// falling priority and then in order of arrival.
//
// A host is due when it is [Active], not leased, has rested, and has a queued
// URL or a waiting one whose time has come. Hosts are served in the order in
// which they fell due, so they take turns.
//
// Times cross the interface as durations from now, so that only the store's
// clock counts. None that a store is given exceeds [MaxDuration].
package driver

import (
	"context"
	"errors"
	"iter"
	"time"
)

const (
	// Forever stands for a time that never comes.
	Forever time.Duration = -1

	// MaxDuration is the longest duration that a store is given. Added to
	// the present, it fits in 64 bits of nanoseconds since 1970.
	MaxDuration = 100 * 365 * 24 * time.Hour

	// MaxDueRevisits is the most waiting URLs that one claim moves into the
	// queue, which bounds its work after a long stop.
	MaxDueRevisits = 32
)

var (
	// ErrDrained is returned by [Store.Take] when no host is leased and none
	// falls due within the horizon.
	ErrDrained = errors.New("frontier: drained")

	// ErrLeaseExpired is returned by [Store.Extend] and [Store.Finish] when
	// the token is not that of the host's lease, or the lease's time is up.
	ErrLeaseExpired = errors.New("frontier: the lease has expired or ended")
)

// A Store keeps a frontier's state.
//
// Its methods are called concurrently. What a call has changed is as durable
// as the store can make it when the call returns. A store must not keep or
// change a slice or map that it is given, and callers do not change those that
// it returns. No method waits for a host.
type Store interface {
	// Add applies a's entries in order, as [Addition] describes.
	Add(ctx context.Context, a Addition) (Added, error)

	// Take leases up to r.Max hosts, each until r.LeaseTime from now and
	// under a new random token.
	//
	// A host whose lease has expired is claimed first, whatever its mode, with
	// the record that it held and with Lapses one higher. A store that knows
	// the holders to be gone, as when it opens a file, expires their leases.
	//
	// For a host that is due, Take first moves up to [MaxDueRevisits] waiting
	// URLs whose time has come, the earliest first, to the back of their
	// priorities. It then claims the first record of the queue.
	//
	// Take may return fewer claims than it could, but at least one if there
	// is one that it knows of. With none, it returns ErrDrained or else how
	// long the caller may sleep if it makes no other call to this Store: until
	// a host falls due or a lease expires, or Forever. A store that other
	// processes change too names a time at which it will look again.
	// It never returns both claims and an error.
	Take(ctx context.Context, r Request) (claims []Claim, wait time.Duration, err error)

	// Extend makes a lease expire d from now, which with 0 is at once.
	Extend(ctx context.Context, host string, token uint64, d time.Duration) error

	// Finish adds r.Links, while r's URL still counts as leased, and then
	// ends the lease. After a crash the lease has not ended unless the links
	// are in. With ErrLeaseExpired nothing changes, except that a store on
	// several servers may have added links to other hosts.
	Finish(ctx context.Context, r Report) error

	// SetMode sets a host's mode. An unknown host is created, unless the mode
	// is Active.
	SetMode(ctx context.Context, host string, m Mode) error

	// Stats returns the sums over all hosts, without reading any URL.
	Stats(ctx context.Context, horizon time.Duration) (Stats, error)

	// Host returns one host's figures, or the zero value if it is unknown.
	Host(ctx context.Context, host string) (HostStats, error)

	// Hosts yields, in any order and once each, at least the hosts that were
	// known when it began. The loop's body may call the Store.
	Hosts(ctx context.Context) iter.Seq2[HostStats, error]

	// Share appends to the shared list those values that it lacks, in order.
	// A value is any bytes, from none to 16 KiB.
	Share(ctx context.Context, values []string) error

	// Shared returns the shared list from a position on, counted from 0.
	// Past its end there is nothing.
	Shared(ctx context.Context, from int) ([]string, error)

	// Close frees what the store holds. It can be called twice, and while
	// other calls run; those and later ones either succeed or return an error.
	Close() error
}

// A Record is a URL as a store sees it.
type Record struct {
	ID       uint64 // evenly spread, and unique within its host; 0 is valid
	Priority int    // higher goes first
	Visited  bool   // it has been done before
	Payload  []byte // opaque; some tens of bytes as a rule, and under 1 MiB
}

// An Entry is a record to be added to a host.
type Entry struct {
	Host   string // any bytes, from 1 to 255
	Budget int    // the most URLs that the host may hold; 0 is no limit
	Record
}

// An Addition is a list of URLs to add. The first line that fits an entry says
// what happens to it, and how it is counted in [Added]:
//
//	the host is Dropped                    refused as HostDropped
//	unknown, the host holds Budget URLs    refused as OverHostBudget
//	unknown, the store holds MaxURLs       refused as OverTotalBudget
//	unknown                                queued; New
//	failed, and Kind is not Discover       queued; New
//	done, and Kind is Hasten               queued with Visited set; Seen
//	queued or waiting, and Kind is Hasten  the stored record moves; Seen
//	anything else                          nothing; Seen
//
// Hasten puts records at the front of the queue, the other kinds at the back of
// their priority. Budgets count URLs in all five conditions. A refused entry
// leaves no trace but its count, and creates no host.
type Addition struct {
	Kind    Kind
	Entries []Entry

	// MaxURLs is the most URLs that the store may hold; 0 is no limit. Where
	// processes share a store, it may be passed by what they add at one time.
	MaxURLs int

	// Refused counts what the Frontier has turned away itself. The store adds
	// it to its own refusals, in Added and in Stats.
	Refused map[Reason]int
}

// A Kind says what an [Addition] does with URLs that the store knows.
type Kind uint8

// The kinds of [Addition].
const (
	Discover Kind = iota // leaves them alone
	Submit               // queues the failed ones again
	Hasten               // puts all but a leased one at the front
)

// Added counts what became of the entries of an [Addition].
type Added struct {
	New, Seen int
	Refused   map[Reason]int // nil if there are none
}

// A Reason says why a URL was refused. A store counts any that it is given.
type Reason string

// The reasons for which a store itself refuses a URL.
const (
	HostDropped     Reason = "host dropped"
	OverHostBudget  Reason = "over the host's budget"
	OverTotalBudget Reason = "over the total budget"
)

// A Request asks for leases.
type Request struct {
	Max       int // at least 1
	LeaseTime time.Duration
	Horizon   time.Duration // with Forever, Take never returns ErrDrained
}

// A Claim is a lease as a store sees it.
type Claim struct {
	Host  string
	Token uint64 // never 0
	Record
	HostState   []byte // from the last Report that had one
	Interrupted bool   // from the host's last Report
	Lapses      int    // leases of this host that have expired since its last Report
}

// A Report ends a lease.
type Report struct {
	Host  string
	Token uint64
	Links Addition // of Kind Discover

	// Fate is what becomes of the leased URL. If the host is Dropped, the URL
	// is forgotten instead.
	Fate   Fate
	Record Record        // replaces the leased record, and has its ID
	After  time.Duration // for Wait

	Rest        time.Duration // the host is not due before this
	HostState   []byte        // nil leaves the stored state alone; empty clears it
	Interrupted bool          // kept for the host's next Claim
}

// A Fate is what becomes of a leased URL.
type Fate uint8

// The fates of a leased URL.
const (
	Done  Fate = iota // it is done
	Fail              // it has failed
	Front             // it goes to the front of the queue
	Back              // it goes to the back of its priority
	Wait              // it waits for Report.After
)

// A Mode says whether a host is served.
type Mode uint8

const (
	// Active is the mode of a new host.
	Active Mode = iota

	// Paused hosts take URLs and are never due. A lease runs on.
	Paused

	// Dropped hosts refuse URLs. Setting the mode forgets all the host's URLs,
	// done and failed ones too, except one that is leased. The lease, the
	// host's rest and its state remain.
	Dropped
)

// Counts are numbers of URLs in each condition.
type Counts struct {
	Queued, Leased, Waiting, Done, Failed int
}

// Total returns the number of URLs in any condition.
func (c Counts) Total() int { return c.Queued + c.Leased + c.Waiting + c.Done + c.Failed }

// Stats are a store's figures. A lease counts until it is finished, even if it
// has expired.
type Stats struct {
	Counts
	Refused map[Reason]int // nil if there are none
	Hosts   int

	// ParkedHosts counts the hosts that have queued URLs and no lease, and are
	// Paused or rest beyond the horizon. ParkedURLs counts those URLs.
	ParkedHosts, ParkedURLs int

	// NextHost is the host that fell or will fall due first, if there is one,
	// and NextIn the time until then, or 0 if it is due.
	NextHost string
	NextIn   time.Duration
}

// HostStats are one host's figures.
type HostStats struct {
	Host string
	Mode Mode
	Counts
	Rest time.Duration // what is left of it, or 0
}
