// Hop is the command line of the Hop link shortener: a client of its API, and a server for one machine.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"hoplink/internal/cli"
	"hoplink/internal/cli/console"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second Ctrl-C ends the process at once.
	os.Exit(cli.Run(ctx, os.Args[1:], console.System{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Getenv: os.Getenv}))
}
