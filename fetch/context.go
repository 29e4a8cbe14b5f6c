package fetch

import "context"

// options are the settings of a single request, which its context carries.
type options struct {
	noWait   bool
	noRobots bool
	maxBytes int64
}

type optionsKey struct{}

func optionsOf(ctx context.Context) options {
	o, _ := ctx.Value(optionsKey{}).(options)
	return o
}

// WithoutWait returns a context whose requests never queue for a host: they
// go at once or fail with a [*BusyError], and are not retried. It suits a
// caller who has other hosts to get on with.
//
// Such a request still fetches robots.txt if the host is free, and waits for
// [Config.MaxRate], which no other host would escape. Each hop of a redirect
// is a request of its own, so one within a host meets the gap: follow
// redirects yourself.
func WithoutWait(ctx context.Context) context.Context {
	o := optionsOf(ctx)
	o.noWait = true
	return context.WithValue(ctx, optionsKey{}, o)
}

// WithoutRobots returns a context whose requests, and their redirects, neither
// fetch nor obey the rules of robots.txt. It is for a URL that the site has
// given you leave to fetch. The requests are paced and guarded like any other.
func WithoutRobots(ctx context.Context) context.Context {
	o := optionsOf(ctx)
	o.noRobots = true
	return context.WithValue(ctx, optionsKey{}, o)
}

// WithMaxBytes returns a context whose requests have n in place of
// [Config.MaxBytes]. With 0 that setting holds, with [NoLimit] none does, and
// with any other negative n the requests fail.
func WithMaxBytes(ctx context.Context, n int64) context.Context {
	o := optionsOf(ctx)
	o.maxBytes = n
	return context.WithValue(ctx, optionsKey{}, o)
}
