package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/nazik-go/nazik/crawl"
	"github.com/nazik-go/nazik/examples/internal/cli"
	"github.com/nazik-go/nazik/fetch"
)

const help = `Usage: crawl [flags] [URL...]

Crawl fetches the URLs and what they lead to, obeying robots.txt and robots
meta tags, and writes one JSON object a line. Try: crawl -demo

It exits with 0 when the crawl has ended or was stopped, 1 if it could not run
or nothing could be fetched, and 2 on wrong usage.`

// options are the command line.
type options struct {
	config                crawl.Config
	seeds                 []string
	seedsFile, state, out string
	demo                  bool
}

func parseOptions(args []string, helpTo io.Writer) (*options, error) {
	o := &options{}
	c := &o.config
	flags := flag.NewFlagSet("crawl", flag.ContinueOnError)
	flags.StringVar(&c.Fetch.UserAgent, "agent", cli.Agent("crawl"), "the `User-Agent`: your robot's name, and where to read about it")
	flags.StringVar(&o.seedsFile, "seeds", "", "a `file` of URLs, one a line; - is standard input")
	flags.TextVar(&c.Scope, "scope", crawl.ScopeHost, "which links to follow: `prefix|host|domain|any`")
	flags.Func("delay", "least `gap` between requests to a host; with 0, Crawl-delay still holds (default 1s)", func(s string) (err error) {
		if c.Fetch.Delay, err = time.ParseDuration(s); err != nil || c.Fetch.Delay < 0 {
			return errors.New("want a time with its unit, such as 2s or 500ms")
		} else if c.Fetch.Delay == 0 {
			c.Fetch.Delay = fetch.NoDelay
		}
		return nil
	})
	countFlag(flags, "workers", "`number` of URLs in hand at once (default 1000)", func(n int) { c.Workers = n })
	countFlag(flags, "max-pages", "stop after this `number` of pages (default no limit)", func(n int) { c.MaxPages = n })
	countFlag(flags, "depth", "follow at most this `number` of links from a seed; 0 fetches the seeds alone", func(n int) {
		c.Frontier.MaxDepth, c.SeedsOnly = n, n == 0
	})
	flags.StringVar(&o.state, "state", "", "keep the queue at this `path` to resume, or at redis://HOST:PORT to join a fleet")
	flags.StringVar(&o.out, "out", "", "append to this `file` instead of standard output")
	flags.BoolVar(&c.Page.Text, "text", false, "include each page's text")
	flags.BoolVar(&c.Continuous, "continuous", false, "go on revisiting pages, and say which changed")
	flags.BoolVar(&c.Fetch.AllowPrivate, "allow-private", false, "allow any private address, not only a seed written as an IP address or localhost")
	flags.BoolVar(&o.demo, "demo", false, "crawl a few built-in sites on loopback")

	typed, err := cli.ParseFlags(flags, args, help, helpTo)
	if err != nil {
		return nil, err
	}
	for _, text := range typed {
		seed, err := cli.Address(text)
		if err != nil {
			return nil, cli.Usage(err)
		}
		o.seeds = append(o.seeds, seed)
	}
	switch hasSeeds := len(o.seeds) > 0 || o.seedsFile != ""; {
	case o.demo && hasSeeds:
		return nil, cli.Usage(errors.New("-demo crawls its own sites, and takes no seeds"))
	case !o.demo && !hasSeeds && o.state == "":
		return nil, cli.Usage(errors.New("give a URL, -seeds FILE or -demo"))
	}
	if _, err := fetch.NewTransport(c.Fetch); err != nil {
		return nil, cli.Usage(fmt.Errorf("-agent: %w", err))
	}
	return o, nil
}

func countFlag(flags *flag.FlagSet, name, usage string, set func(int)) {
	flags.Func(name, usage, func(s string) error {
		n, err := strconv.Atoi(s)
		if err != nil || n < 0 {
			return errors.New("want a whole number, 0 or more")
		}
		set(n)
		return nil
	})
}
