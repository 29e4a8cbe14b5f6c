package boltstore_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/nazik-go/nazik/frontier"
	"github.com/nazik-go/nazik/frontier/boltstore"
)

// Each run of this program adds the same seeds and visits one page. The second
// goes on where the first stopped.
func ExampleOpen() {
	dir, err := os.MkdirTemp("", "crawl")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	run := func(ctx context.Context) error {
		store, err := boltstore.Open(filepath.Join(dir, "crawl.db"))
		if err != nil {
			return err
		}
		f, err := frontier.New(frontier.Config{Store: store})
		if err != nil {
			store.Close()
			return err
		}
		defer f.Close()

		added, err := f.Add(ctx, frontier.Item{URL: "https://example.org/"}, frontier.Item{URL: "https://example.org/about"})
		if err != nil {
			return err
		}
		lease, err := f.Next(ctx)
		if err != nil {
			return err
		}
		fmt.Println(added.New, "new; visiting", lease.URL)
		return lease.Done(ctx, frontier.Outcome{})
	}
	for range 2 {
		if err := run(context.Background()); err != nil {
			fmt.Println(err)
		}
	}
	// Output:
	// 2 new; visiting https://example.org/
	// 0 new; visiting https://example.org/about
}
