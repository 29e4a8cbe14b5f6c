// Get fetches one page politely and prints what it permits.
//
//	go run ./examples/get https://example.org/
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"time"

	"github.com/nazik-go/nazik/examples/internal/cli"
	"github.com/nazik-go/nazik/fetch"
	"github.com/nazik-go/nazik/meta"
)

func main() { cli.Main("get", get) }

func get(ctx context.Context, args []string, std cli.Streams) error {
	args, err := cli.ParseFlags(flag.NewFlagSet("get", flag.ContinueOnError), args, "Usage: get URL", std.Out)
	if err != nil {
		return err
	} else if len(args) != 1 {
		return cli.Usage(errors.New("give one URL"))
	}
	url, err := cli.Address(args[0])
	if err != nil {
		return cli.Usage(err)
	}
	client, err := fetch.NewClient(fetch.Config{UserAgent: cli.Agent("get"), AllowPrivateHost: cli.TypedHosts(url)})
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	resp, err := client.Do(req) // fails with fetch.ErrDisallowed if robots.txt closes it
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("%s answered %s", resp.Request.URL.Redacted(), resp.Status)
	}
	page, err := meta.ParseResponse(resp, meta.Options{})
	if err != nil {
		return err
	}
	d := page.Directives
	fmt.Fprintf(std.Out, "title: %s\nlinks: %d\n", cli.Text(page.Title), len(page.Links))
	fmt.Fprintf(std.Out, "may index: %t\nmay follow: %t\nmay archive: %t\n", d.CanIndex(time.Now()), d.CanFollow(), d.CanArchive())
	return nil
}
