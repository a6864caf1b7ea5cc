package main

import (
	"context"
	"errors"
	"flag"
	"os/exec"

	"github.com/mcpres/mcpres/providers/air"
)

type airFlags struct {
	allowWrite bool
}

var airGroup = &group{
	name:         "air",
	base:         "air://",
	instructions: "has the AIR review project: context, config and tasks/recent. The air__ tools act on it.",
	flags: func(fs *flag.FlagSet, s *settings) {
		fs.BoolVar(&s.air.allowWrite, "allow-write", false, "also offer the AIR tools that change files")
	},
	needs: ".air folder, there or above (\"air init\" makes one)",
	useful: func(_ context.Context, w *workspace) bool {
		return air.New(w.project, &air.Options{Home: w.home}).Exists()
	},
	add: func(ctx context.Context, b *builder, base string) error {
		if b.demo {
			// Without git the rest of the demo works, and air__review says what it lacks.
			if err := commitDemo(ctx, b.project); err != nil && ctx.Err() == nil && !errors.Is(err, exec.ErrNotFound) {
				b.log.Warn("the demo has no git repository", "error", err)
			}
		}
		// With no folder given, AIR looks at AIR_PROJECT_ROOT first.
		project := air.New(b.project, &air.Options{Home: b.home, AllowWrite: b.air.allowWrite, Logger: b.log, Budget: b.budget})
		b.options = project.ServerOptions(b.options)
		b.addToServer(project.AddTools)
		b.addToServer(project.AddPrompts)
		return b.mux.Add(base, project.Routes()...)
	},
}
