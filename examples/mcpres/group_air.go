package main

import (
	"context"
	"flag"

	"github.com/mcpres/mcpres/providers/air"
)

type airFlags struct {
	allowWrite bool
}

var airGroup = &group{
	name:         "air",
	base:         "air://",
	byDefault:    true,
	instructions: "has the AIR review project: its status, config, tasks and context. The air__ tools act on it.",
	flags: func(fs *flag.FlagSet, s *settings) {
		fs.BoolVar(&s.air.allowWrite, "allow-write", false, "also offer the AIR tools that change files")
	},
	needs: ".air folder, there or above (\"air init\" makes one)",
	useful: func(ctx context.Context, w *workspace) bool {
		// Every route is present exactly when there is a project.
		return air.New(w.project, &air.Options{Home: w.home}).Routes()[0].Present(ctx)
	},
	add: func(_ context.Context, b *builder, base string) error {
		// With no folder given, AIR looks at AIR_PROJECT_ROOT first.
		project := air.New(b.project, &air.Options{Home: b.home, AllowWrite: b.air.allowWrite, Logger: b.log})
		b.options = project.ServerOptions(b.options)
		b.addToServer(project.AddTools)
		b.addToServer(project.AddPrompts)
		return b.mux.Add(base, project.Routes()...)
	},
}
