// Package cli holds what the example programs share: how they start and exit,
// how they read an address that a person typed, and how they print text that
// came from a site.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
)

// Streams are a program's standard input, output and error.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// A Command is a whole program. Its context ends on Ctrl-C.
type Command func(ctx context.Context, args []string, std Streams) error

// Exit is an error that ends a program with that status and no message.
type Exit int

func (e Exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

type usageError struct{ error }

// Usage marks err as a mistake on the command line, which exits with 2.
func Usage(err error) error { return usageError{err} }

// Main runs cmd as the process, and exits. A second Ctrl-C ends it at once.
func Main(name string, cmd Command) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(Run(ctx, name, cmd, os.Args[1:], Streams{os.Stdin, os.Stdout, os.Stderr}))
}

// Run runs cmd, prints its error as one line, and returns its exit status:
// 0, 2 for a [Usage] error, an [Exit]'s own, or else 1.
func Run(ctx context.Context, name string, cmd Command, args []string, std Streams) int {
	err := cmd(ctx, args, std)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[Exit](err); ok {
		return int(status)
	}
	if _, ok := errors.AsType[usageError](err); ok {
		fmt.Fprintf(std.Err, "%s: %s (see %[1]s -h)\n", name, Text(err.Error()))
		return 2
	}
	fmt.Fprintf(std.Err, "%s: %s\n", name, Text(err.Error()))
	return 1
}

// ParseFlags reads flags wherever they stand among args, and returns the other
// arguments. For -h it prints help and the flags to out, and returns Exit(0).
// The flags must be made with [flag.ContinueOnError].
func ParseFlags(flags *flag.FlagSet, args []string, help string, out io.Writer) ([]string, error) {
	flags.SetOutput(io.Discard)
	var others []string
	for {
		switch err := flags.Parse(args); {
		case errors.Is(err, flag.ErrHelp):
			fmt.Fprintf(out, "%s\n\n", help)
			flags.SetOutput(out)
			flags.PrintDefaults()
			return nil, Exit(0)
		case err != nil:
			return nil, Usage(err)
		}
		rest := flags.Args()
		if read := len(args) - len(rest); len(rest) == 0 || read > 0 && args[read-1] == "--" {
			return append(others, rest...), nil
		}
		others, args = append(others, rest[0]), rest[1:]
	}
}

// Agent returns the User-Agent of the example program with that name.
func Agent(name string) string { return "nazik-" + name + "/1.0 (+https://github.com/nazik-go/nazik)" }
