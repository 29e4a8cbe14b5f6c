package main

import (
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/nazik-go/nazik/fetch"
	"github.com/nazik-go/nazik/internal/testweb"
)

// A demo is the built-in sites, served on loopback.
type demo struct {
	*testweb.Server
	log *testweb.Log
}

// startDemo starts the sites, and points o at them.
func startDemo(o *options) (*demo, error) {
	log := &testweb.Log{Handler: http.HandlerFunc(testweb.Demo)}
	server, err := testweb.Start(log)
	if err != nil {
		return nil, err
	}
	o.seeds = testweb.DemoSeeds
	o.config.Fetch.Base, o.config.Fetch.AllowPrivate = server.Base(), true
	return &demo{server, log}, nil
}

// report tells of the crawl from the servers' side.
func (d *demo) report(w io.Writer) {
	fmt.Fprintln(w, "As the demo's servers saw it (slow.test asks for Crawl-delay: 2):")
	for _, seed := range testweb.DemoSeeds {
		host := fetch.HostOf(seed)
		if gaps := d.log.Gaps(host); len(gaps) > 1 {
			fmt.Fprintf(w, "  %-14s %d requests, pages at least %.2fs apart\n", host, len(gaps)+1, slices.Min(gaps[1:]).Seconds())
		}
	}
}
