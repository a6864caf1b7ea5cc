package main

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/jinja"
)

type crinkleFlags struct {
	endings []string
	dialect string
}

var crinkleGroup = &group{
	name:         "crinkle",
	base:         "crinkle://",
	instructions: "has the mistakes in the project's Jinja templates (start at project/diagnostics), their outlines and syntax trees, and a reference of Jinja's filters, tests and functions.",
	flags: func(fs *flag.FlagSet, s *settings) {
		fs.Func("jinja-ext", "the `list` of file endings that crinkle serves (default .j2,.jinja,.jinja2,.html,.htm,.xml,.sql)",
			func(value string) (err error) {
				s.crinkle.endings, err = parseEndings(value)
				return err
			})
		dialects := strings.Join(jinja.DialectNames(), ", ")
		fs.Func("jinja-dialect", "take all templates for this `dialect` of Jinja: "+dialects+" (default: detect it)", func(name string) error {
			if !slices.Contains(jinja.DialectNames(), name) {
				return fmt.Errorf("no dialect is named %q; choose from %s", name, dialects)
			}
			s.crinkle.dialect = name
			return nil
		})
	},
	needs:  "Jinja template (-jinja-ext sets the file endings)",
	useful: func(ctx context.Context, w *workspace) bool { return w.jinja().Found(ctx) },
	add: func(_ context.Context, b *builder, base string) error {
		return b.mux.Add(base, b.jinja().Routes()...)
	},
}

func (w *workspace) jinja() *jinja.Workspace {
	return jinja.New(w.root(), &jinja.Options{Endings: w.crinkle.endings, Dialect: w.crinkle.dialect, Policy: w.policy(), Mask: w.mask()})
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
