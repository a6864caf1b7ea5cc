// Mcpres serves a workspace as MCP resources, and shows what a client sees.
//
//	mcpres serve [flags]       over stdio, or HTTP with -http
//	mcpres list  [flags]       the resources and templates
//	mcpres read  [flags] URI   one resource
//	mcpres watch [flags] URI   one resource, again at each change
//	mcpres check [flags] PATH  the mistakes in Jinja templates
//
// To try it with no files of your own:
//
//	mcpres read -demo aam://packages/installed
//
// docs/cli.md describes the flags.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"
)

func main() {
	// Every usual way of being stopped unwinds, so that -demo cleans up. That
	// includes a closed pipe, which becomes a failed write.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second signal kills
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	err := run(ctx, os.Args[1:])
	if err == nil || errors.Is(err, syscall.EPIPE) {
		return
	}
	fmt.Fprintln(os.Stderr, "mcpres:", err)
	if errors.As(err, new(usageError)) {
		os.Exit(2)
	}
	os.Exit(1)
}

// A usageError is a mistake on the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func run(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return usagef("no command given\n\n%s", overview())
	}
	name, args := args[0], args[1:]
	switch name {
	case "-version", "--version", "version":
		_, err := fmt.Printf("mcpres %s (%s %s/%s)\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		return err
	case "-h", "-help", "--help", "help":
		if len(args) == 0 {
			_, err := fmt.Println(overview())
			return err
		}
		name, args = args[0], []string{"-h"}
	}
	for _, cmd := range commands {
		if cmd.name == name {
			return cmd.execute(ctx, args)
		}
	}
	return usagef("unknown command %q\n\n%s", name, overview())
}

// abandonable runs f, but gives up on it soon after ctx ends. A write to a pipe
// that nobody reads cannot be cancelled.
func abandonable(ctx context.Context, f func() error) error {
	done := make(chan error, 1)
	go func() { done <- f() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(time.Second):
		return ctx.Err()
	}
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
