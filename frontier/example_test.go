package frontier_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/nazik-go/nazik/frontier"
)

func ExampleFrontier() {
	// This stands in for fetching a page and reading its links.
	web := map[string][]string{
		"https://a.example/":     {"https://a.example/news", "https://A.example/#top"},
		"https://a.example/news": {"https://a.example/", "https://b.example/"},
	}

	ctx := context.Background()
	f, err := frontier.New(frontier.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()
	if _, err := f.Add(ctx, frontier.Item{URL: "https://a.example/"}); err != nil {
		log.Fatal(err)
	}
	for {
		lease, err := f.Next(ctx)
		if errors.Is(err, frontier.ErrDrained) {
			break
		} else if err != nil {
			log.Fatal(err)
		}
		fmt.Println(lease.Depth, lease.URL)

		outcome := frontier.Outcome{HostFree: time.Now().Add(10 * time.Millisecond)}
		for _, link := range web[lease.URL] {
			outcome.Links = append(outcome.Links, frontier.Item{URL: link, Depth: lease.Depth + 1})
		}
		if err := lease.Done(ctx, outcome); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// 0 https://a.example/
	// 1 https://a.example/news
	// 2 https://b.example/
}

func ExampleLease_Retry() {
	ctx := context.Background()
	f, _ := frontier.New(frontier.Config{RetryDelay: time.Millisecond})
	defer f.Close()
	_, _ = f.Add(ctx, frontier.Item{URL: "https://down.example/"})
	for {
		lease, err := f.Next(ctx)
		if err != nil {
			break
		}
		fmt.Println("try", lease.Tries+1)
		if err := lease.Retry(ctx, frontier.Outcome{}); errors.Is(err, frontier.ErrOutOfTries) {
			fmt.Println("giving up on", lease.URL)
		}
	}
	// Output:
	// try 1
	// try 2
	// try 3
	// giving up on https://down.example/
}

func ExampleRevisit() {
	ctx := context.Background()
	f, _ := frontier.New(frontier.Config{MinRevisit: time.Millisecond, Horizon: frontier.Forever})
	defer f.Close()
	_, _ = f.Add(ctx, frontier.Item{URL: "https://a.example/feed"})

	lease, _ := f.Next(ctx)
	_ = lease.Done(ctx, frontier.Outcome{Revisit: frontier.Changed, Validators: []byte(`"v1"`)})

	lease, _ = f.Next(ctx)
	fmt.Printf("%s %t %s\n", lease.URL, lease.Visited, lease.Validators)
	// Output: https://a.example/feed true "v1"
}

func ExampleFrontier_Add() {
	f, _ := frontier.New(frontier.Config{})
	defer f.Close()
	added, _ := f.Add(context.Background(),
		frontier.Item{URL: "https://a.example/p"},
		frontier.Item{URL: "https://a.example/p?utm_source=mail"},
		frontier.Item{URL: "https://a.example/x/x/x/x/x/x/"},
	)
	fmt.Printf("%+v\n", added)
	// Output: {New:1 Seen:1 Refused:map[repeated path segment:1]}
}

func ExampleKey() {
	fmt.Println(frontier.Key("HTTPS://Example.org:443/a/../%7Euser?utm_source=x&page=2#top"))
	// Output: https://example.org/~user?page=2
}
