// Visitors lists the robots in a web server's access logs and, given the site's
// robots.txt, the rules and delays that each of them broke.
//
//	go run ./examples/visitors -robots robots.txt /var/log/nginx/access.log*
//
// One goroutine reads the logs (input.go, line.go) and puts their lines in order
// of time (order.go). Another decides who sent each (name.go) and counts
// (tally.go, visitor.go, pace.go). Every table on the way has a limit, so memory
// does not grow with the logs.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/nazik-go/nazik/examples/internal/cli"
	"github.com/nazik-go/nazik/robots"
	"golang.org/x/term"
)

const help = `Usage: visitors [flags] [LOG...]

Lists the robots in access logs of nginx's and Apache's combined format. The logs
may be gzipped, and in any order. With none, or for "-", it reads standard input.`

func main() { cli.Main("visitors", visitors) }

func visitors(ctx context.Context, args []string, std cli.Streams) error {
	flags := flag.NewFlagSet("visitors", flag.ContinueOnError)
	robotsPath := flags.String("robots", "", "judge the robots by this robots.txt `file`")
	asJSON := flags.Bool("json", false, "write the report as JSON")
	var since time.Time
	flags.Func("since", "leave out what came before this `day` (UTC), such as 2026-12-31", func(day string) (err error) {
		if since, err = time.Parse(time.DateOnly, day); err != nil {
			return errors.New("write it as 2026-12-31")
		}
		return nil
	})
	paths, err := cli.ParseFlags(flags, args, help, std.Out)
	if err != nil {
		return err
	}
	if len(paths) == 0 {
		if f, ok := std.In.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
			return cli.Usage(errors.New("name a log, or pipe one in"))
		}
		paths = []string{"-"}
	}
	file, err := readRobots(*robotsPath, std)
	if err != nil {
		return err
	}
	inputs, err := openAll(paths, std.In)
	defer closeAll(inputs)
	if err != nil {
		return err
	}

	t := newTally(file)
	if err := readInOrder(ctx, inputs, since, t.add); err != nil {
		return err
	}
	r := newReport(t, inputs, *robotsPath)
	if r.Requests > 0 || len(r.Errors) == 0 {
		if err := r.write(std.Out, *asJSON); err != nil {
			return err
		}
	}
	for _, problem := range r.Errors {
		fmt.Fprintln(std.Err, "visitors:", cli.Text(problem))
	}
	if len(r.Errors) > 0 {
		return cli.Exit(1)
	}
	return nil
}

// readRobots warns of a file that is empty or has errors, since it clears robots
// that its owner expects to see accused.
func readRobots(path string, std cli.Streams) (*robots.File, error) {
	if path == "" {
		return new(robots.File), nil
	}
	if strings.Contains(path, "://") {
		return nil, cli.Usage(errors.New("-robots takes a file: save the site's robots.txt first"))
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, robots.MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) == 0 {
		fmt.Fprintf(std.Err, "visitors: %s is empty, which allows everything\n", cli.Text(path))
	}
	for _, problem := range robots.Lint(data) {
		if problem.Severity == robots.Error {
			fmt.Fprintf(std.Err, "visitors: %s: %s\n", cli.Text(path), problem)
			break
		}
	}
	return robots.Parse(data), nil
}
