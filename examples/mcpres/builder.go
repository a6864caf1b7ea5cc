package main

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/view"
)

// A builder collects what the groups bring to the server.
type builder struct {
	*workspace
	log *slog.Logger
	mux *resources.Mux

	// options are those of the server that will be made. A group may change them.
	options *mcp.ServerOptions

	// idle is true while a group is added that has nothing to serve under
	// -assistant. Its tools would only take up the model's room.
	idle bool

	instructions []string
	extras       []func(*mcp.Server)
	cleanups     []func()
}

// addToServer arranges for add to put a group's tools or prompts on the server.
func (b *builder) addToServer(add func(*mcp.Server)) {
	if !b.idle {
		b.extras = append(b.extras, add)
	}
}

// instruct adds a line about the resources under base to the server's instructions.
func (b *builder) instruct(base, line string) {
	if !b.idle && line != "" {
		b.instructions = append(b.instructions, "- "+base+" "+line)
	}
}

// onExit arranges for f to run when the server is done with, last added first.
func (b *builder) onExit(f func()) { b.cleanups = append(b.cleanups, f) }

func (b *builder) cleanUp() {
	for _, f := range slices.Backward(b.cleanups) {
		f()
	}
}

// withServer calls use with a server of the chosen groups, and then cleans up.
// If -groups was not given, it sets s.groups to those that it chose.
func withServer(ctx context.Context, s *settings, use func(*mcp.Server) error) error {
	return withWorkspace(s, func(w *workspace) error { return w.withServer(ctx, use) })
}

func (w *workspace) withServer(ctx context.Context, use func(*mcp.Server) error) error {
	b := &builder{workspace: w, log: w.logger(), options: &mcp.ServerOptions{}}
	defer b.cleanUp()
	server, err := b.build(ctx)
	if err != nil {
		return err
	}
	return use(server)
}

func (b *builder) build(ctx context.Context) (*mcp.Server, error) {
	b.mux = resources.NewMux(b.muxOptions())
	b.detected = b.groups == nil
	if b.detected {
		b.groups = chooseGroups(ctx, b.workspace)
	}
	for _, g := range groups {
		if !b.serves(g) {
			continue
		}
		b.idle = b.assistant && !b.detected && !g.isUseful(ctx, b.workspace)
		b.instruct(g.base, g.instructions)
		if err := g.add(ctx, b, g.base); err != nil {
			return nil, err
		}
	}

	b.options.Instructions = b.instructionText()
	server := b.mux.NewServer(&mcp.Implementation{Name: "mcpres", Version: version()}, b.options)
	for _, add := range b.extras {
		add(server)
	}
	if b.tools {
		b.mux.AddTools(server)
	}
	return server, nil
}

func (b *builder) muxOptions() *resources.Options {
	opts := &resources.Options{Logger: b.log, View: view.New(b.budget)}
	if n := b.serve.maxMessageBytes; n > 0 {
		opts.MaxResultBytes = n - min(n/8, 64<<10) // The rest is for the message around it.
	}
	if b.verbose {
		opts.Observers = []resources.Observer{resources.Log(b.log)}
	}
	return opts
}

// instructionText tells a model which groups there are, and how to ask for less.
// Claude Code keeps only its first 2,048 characters.
func (b *builder) instructionText() string {
	lines := append([]string{"A project's resources, each read by its URI:"}, b.instructions...)
	if b.tools {
		lines = append(lines, "Find a URI with search_resources or list_resources; read it with read_resource.")
	}
	lines = append(lines,
		"Any URI takes ?lines=10-20, ?lines=-20 (the last 20), ?bytes=0-999 and, on JSON, ?select=$.key (a JSONPath).",
		"What changed: read ?since=now, and later its `next`, for a diff (&wait=20 waits for one).",
		"Wait for something: ?until=JSONPATH, as in file:///build.log?grep=FAIL&until=$.matches[0]",
		"*** is a masked secret: never write it back.")
	if b.budget > 0 {
		lines = append(lines, fmt.Sprintf("A reply over %d bytes is cut, and ends with the URI to go on.", b.budget))
	}
	return strings.Join(lines, "\n")
}
