package redisstore

import (
	"context"

	"github.com/nazik-go/nazik/frontier/driver"
)

// Add implements [driver.Store].
func (s *Store) Add(ctx context.Context, a driver.Addition) (driver.Added, error) {
	adder := adder{store: s, Addition: a}
	if err := adder.run(ctx); err != nil {
		return driver.Added{}, err
	}
	for reason, n := range a.Refused {
		count(&adder.added.Refused, reason, n)
	}
	return adder.added, nil
}

// An adder spreads one addition over the shards.
type adder struct {
	store *Store
	driver.Addition
	added driver.Added

	// When the entries are the links of a lease:
	home        *shard // that of its host
	host, token string
	ending      []any // what the op finish takes beyond the op add
}

func (a *adder) run(ctx context.Context) error {
	if a.MaxURLs > 0 && len(a.Entries) > 0 {
		release, err := a.budget(ctx)
		if err != nil {
			return err
		}
		defer release()
	}
	if a.home == nil {
		ops := a.ops(a.Entries, nil)
		if len(a.Refused) > 0 {
			ops = append(ops, a.op(a.store.shards[0], nil, a.Refused))
		}
		return a.send(ctx, ops...)
	}
	var own []byte
	ops := a.ops(a.Entries, &own)
	if err := a.send(ctx, ops...); err != nil {
		return err
	}
	last := a.op(a.home, own, a.Refused)
	last.name, last.args = "finish", append(last.args, a.ending...)
	return a.send(ctx, last)
}

// ops returns the ops that add entries. Given own, it packs the entries of the
// home shard there instead.
func (a *adder) ops(entries []driver.Entry, own *[]byte) []*op {
	type part struct {
		packed []byte
		n      int
	}
	var (
		ops   []*op
		parts = map[*shard]*part{}
		sh    *shard
		p     *part
	)
	for i := range entries {
		e := &entries[i]
		if i == 0 || e.Host != entries[i-1].Host {
			sh = a.store.shardOf(e.Host)
			if p = parts[sh]; p == nil {
				p = new(part)
				parts[sh] = p
			}
		}
		if own != nil && sh == a.home {
			*own = appendEntry(*own, e)
			continue
		}
		p.packed = appendEntry(p.packed, e)
		if p.n++; p.n == maxWeight {
			ops = append(ops, a.op(sh, p.packed, nil))
			*p = part{}
		}
	}
	for sh, p := range parts {
		if p.n > 0 {
			ops = append(ops, a.op(sh, p.packed, nil))
		}
	}
	return ops
}

func (a *adder) op(sh *shard, entries []byte, refused map[driver.Reason]int) *op {
	var token string
	if sh == a.home {
		token = a.token
	}
	o := sh.op("add", a.host, token, int(a.Kind), a.most(sh), entries, packRefusals(refused))
	o.weight += len(entries) / 100 // about the bytes of an entry
	return o
}

func (a *adder) send(ctx context.Context, ops ...*op) error {
	if err := a.store.do(ctx, ops...); err != nil {
		return err
	}
	for _, o := range ops {
		a.added.New += o.reply.int()
		a.added.Seen += o.reply.int()
		for _, reason := range []driver.Reason{driver.HostDropped, driver.OverHostBudget, driver.OverTotalBudget} {
			count(&a.added.Refused, reason, o.reply.int())
		}
	}
	return nil
}

func count(m *map[driver.Reason]int, reason driver.Reason, n int) {
	if n == 0 {
		return
	}
	if *m == nil {
		*m = map[driver.Reason]int{}
	}
	(*m)[reason] += n
}
