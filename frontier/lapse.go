package frontier

import (
	"context"
	"math"

	"github.com/nazik-go/nazik/frontier/driver"
)

// spent, as a visit's tries, says that its last lease has expired and that only
// the call of OnFail remains.
const spent = math.MaxInt32

// lapse settles a claim whose last lease expired. The URL goes to the back, so
// that those which were leased when a bad page brought the process down do not
// share its next tries.
func (f *Frontier) lapse(ctx context.Context, c driver.Claim, v visit) error {
	if err := ctx.Err(); err != nil {
		f.giveBack(c)
		return err
	}
	if v.tries != spent && v.tries+1 < f.config.MaxTries {
		v.tries++
		f.config.Logger.InfoContext(ctx, "lease expired", "url", loggedURL(v.URL), "tries", v.tries)
		return f.settle(c, driver.Back, v.replace(c.Record, c.Host))
	}
	f.config.Logger.WarnContext(ctx, "URL is out of tries: its last lease expired", "url", loggedURL(v.URL))
	// Any lapse but that of the last try is of a process which died right here.
	if f.config.OnFail != nil && (c.Lapses == 0 || c.Lapses == 1 && v.tries != spent) {
		f.config.OnFail(ctx, v.Item)
	}
	return f.settle(c, driver.Fail, c.Record)
}

// giveBack undoes a claim that no caller has seen. If that fails, it expires.
func (f *Frontier) giveBack(c driver.Claim) {
	fate, r := driver.Front, c.Record
	if v, err := parseVisit(r, c.Host); err == nil && c.Lapses > 0 && v.tries != spent {
		// The store forgets the lapse, so its try is counted now.
		if v.tries++; v.tries < f.config.MaxTries {
			fate = driver.Back
		} else {
			v.tries = spent
		}
		r = v.replace(r, c.Host)
	}
	_ = f.settle(c, fate, r)
}

// settle ends a claim without a visit to its host.
func (f *Frontier) settle(c driver.Claim, fate driver.Fate, r driver.Record) error {
	return f.finish(f.background, driver.Report{
		Host: c.Host, Token: c.Token, Fate: fate, Record: r, Interrupted: c.Interrupted || c.Lapses > 0,
	})
}
