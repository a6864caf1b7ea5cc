package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
)

type command struct {
	name       string
	takesURI   bool
	takesPaths bool
	summary    string
	help       string
	flags      func(*flag.FlagSet, *settings)
	run        func(context.Context, *settings) error
}

var commands = []command{
	serveCommand,
	listCommand,
	readCommand,
	watchCommand,
	checkCommand,
}

var listCommand = command{
	name:    "list",
	summary: "print the resources and templates",
	help: `Print the resources and the URI templates that a client would see.

Examples:
  mcpres list -demo
  mcpres list -groups files -json`,
	flags: func(fs *flag.FlagSet, s *settings) {
		fs.BoolVar(&s.json, "json", false, "print the protocol's JSON instead of tables")
	},
	run: list,
}

var readCommand = command{
	name:     "read",
	takesURI: true,
	summary:  "print a resource",
	help: `Print the content of a resource. "mcpres list" shows the URIs.

Examples:
  mcpres read -demo aam://packages/installed
  mcpres read -demo libregnum://screenshot/current -o frame.png`,
	flags: outputFlag,
	run:   read,
}

var watchCommand = command{
	name:     "watch",
	takesURI: true,
	summary:  "print a resource again at each change",
	help: `Print the content of a resource, and again whenever it changes, until
interrupted. While it is missing or broken, the reason goes to standard error.

Examples:
  mcpres watch crinkle://template/page.html/diagnostics
  mcpres watch -diff crinkle://project/diagnostics`,
	flags: func(fs *flag.FlagSet, s *settings) {
		outputFlag(fs, s)
		fs.BoolVar(&s.diff, "diff", false, "print the content once, and then only a diff of each change")
	},
	run: watch,
}

func outputFlag(fs *flag.FlagSet, s *settings) {
	fs.StringVar(&s.output, "o", "", "write the exact content to `file` instead of standard output")
}

func overview() string {
	var b strings.Builder
	b.WriteString("mcpres serves a workspace as MCP resources, and shows what a client sees.\n\nUsage:\n")
	for _, cmd := range commands {
		fmt.Fprintf(&b, "  %-32s%s\n", cmd.synopsis(), cmd.summary)
	}
	fmt.Fprintf(&b, "  %-32s%s\n", "mcpres -version", "print the version")
	b.WriteString("\nTry:\n  mcpres list -demo\n\nRun \"mcpres COMMAND -h\" for a command's flags.")
	return b.String()
}

func (c command) synopsis() string {
	if c.takesURI {
		return "mcpres " + c.name + " [flags] URI"
	}
	if c.takesPaths {
		return "mcpres " + c.name + " [flags] [PATH...]"
	}
	return "mcpres " + c.name + " [flags]"
}

func (c command) execute(ctx context.Context, args []string) error {
	var s settings
	fs := flag.NewFlagSet(c.name, flag.ContinueOnError)
	fs.SetOutput(io.Discard)
	s.addCommonFlags(fs)
	c.flags(fs, &s)
	switch err := c.parse(fs, args, &s); {
	case errors.Is(err, flag.ErrHelp):
		fmt.Printf("Usage: %s\n\n%s\n\nFlags:\n", c.synopsis(), c.help)
		fs.SetOutput(os.Stdout)
		fs.PrintDefaults()
		return nil
	case err != nil:
		return usagef("%w\nRun \"mcpres %s -h\" for help.", err, c.name)
	}
	return c.run(ctx, &s)
}

// parse takes flags from both sides of the URI.
func (c command) parse(fs *flag.FlagSet, args []string, s *settings) error {
	if err := fs.Parse(s.connect.cutCommand(args)); err != nil {
		return err
	}
	if c.takesURI {
		s.uri = fs.Arg(0)
		if s.uri == "" {
			return errors.New("no URI given")
		}
		if err := fs.Parse(fs.Args()[1:]); err != nil {
			return err
		}
	}
	for c.takesPaths && fs.NArg() > 0 {
		s.paths = append(s.paths, fs.Arg(0))
		if err := fs.Parse(fs.Args()[1:]); err != nil {
			return err
		}
	}
	if fs.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q", fs.Arg(0))
	}
	if s.assistant {
		s.applyAssistant(fs)
	}
	return s.check()
}
