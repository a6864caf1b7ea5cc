package main

import (
	"context"
	"flag"
	"fmt"
	"strings"

	"github.com/mcpres/mcpres/providers/jinja"
)

type crinkleFlags struct {
	endings []string
}

var crinkleGroup = &group{
	name:         "crinkle",
	base:         "crinkle://",
	byDefault:    true,
	instructions: "has the diagnostics and syntax trees of the project's Jinja templates, and a reference of Jinja's filters, tests and functions.",
	flags: func(fs *flag.FlagSet, s *settings) {
		fs.Func("jinja-ext", "the `list` of file endings that crinkle serves (default .j2,.jinja,.jinja2,.html,.htm,.xml,.sql)",
			func(value string) (err error) {
				s.crinkle.endings, err = parseEndings(value)
				return err
			})
	},
	needs: "template (-jinja-ext sets the file endings)",
	useful: func(ctx context.Context, w *workspace) bool {
		found := false
		err := w.jinja().Templates(ctx, "", func(string) bool {
			found = true
			return false
		})
		return err == nil && found
	},
	add: func(_ context.Context, b *builder, base string) error {
		return b.mux.Add(base, b.jinja().Routes()...)
	},
}

func (w *workspace) jinja() *jinja.Workspace {
	return jinja.New(w.root(), &jinja.Options{Endings: w.crinkle.endings})
}

func parseEndings(value string) ([]string, error) {
	endings, err := splitList(value)
	for i, ending := range endings {
		if strings.ContainsAny(ending, `*/\`) {
			return nil, fmt.Errorf("%q is not a file ending such as .j2", ending)
		}
		endings[i] = "." + strings.TrimPrefix(ending, ".")
	}
	return endings, err
}
