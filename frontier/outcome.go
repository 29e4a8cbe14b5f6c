package frontier

import (
	"time"

	"github.com/nazik-go/nazik/frontier/driver"
)

// An Outcome is what a visit has shown. The zero value says: no links, the host
// is free, no revisit.
type Outcome struct {
	// Links are queued as by Frontier.AddLinks, and are in the store before
	// the lease ends. Their refusals are counted in Stats.
	Links []Item

	// Redirect is where the URL leads. It is queued like a link and, by Done,
	// even if it has the lease's own key, as when /p?utm_source=x leads to /p.
	// It then takes the place of the leased URL, at the front. A redirect to the
	// very same URL, or a sixth such hop, is refused as a RedirectLoop.
	Redirect *Item

	// HostFree is when the host may be visited again. Zero is now.
	HostFree time.Time

	// HostState is kept for the host's later leases, even while its queue is
	// empty. With nil the last one stays, and nothing is written.
	HostState []byte

	// Revisit asks Done to bring the page back. On the last try it makes Retry
	// keep the page for its next revisit instead of marking it failed.
	Revisit Revisit

	// Validators, up to 64 KiB, are kept by Done for the revisit.
	Validators []byte

	// Due, unless zero, keeps the URL waiting until then while its host goes
	// on, after which it joins the back of the queue. With Done it asks for a
	// revisit at that time, whatever the bounds.
	Due time.Time
}

// Revisit says whether a page is to come back, and how it has fared. The first
// revisit follows after [Config.MinRevisit]. From then on the interval halves
// when the page has changed and doubles when it has not, within the bounds.
type Revisit uint8

// The values of [Outcome.Revisit].
const (
	NoRevisit Revisit = iota
	Changed
	Unchanged
)

func (o *Outcome) report(fate driver.Fate) driver.Report {
	return driver.Report{Fate: fate, Rest: until(o.HostFree), HostState: o.HostState}
}

// until turns a time of this machine into a duration for the store.
func until(t time.Time) time.Duration {
	if t.IsZero() {
		return 0
	}
	return min(max(time.Until(t), 0), driver.MaxDuration)
}
