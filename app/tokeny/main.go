// Command tokeny is Tokeny's command line. It needs no cgo, so it starts without loading a toolkit.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"tokeny/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal stops the work in good order; a second one ends the process.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
