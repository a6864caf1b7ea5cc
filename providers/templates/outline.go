package templates

import (
	"context"
	"slices"

	"github.com/mcpres/mcpres/providers/internal/allowed"
	"github.com/mcpres/mcpres/resources"
)

// An Outliner is a [Source] that can sum a template up, far more briefly than
// its syntax tree does.
type Outliner interface {
	Outline(ctx context.Context, path string) (Outline, error)
}

// An Outline is what a template defines, needs and refers to.
type Outline struct {
	Dialect   string   `json:"dialect"` // the variety of the language that it is in
	Extends   *string  `json:"extends"` // nil if it extends nothing
	Blocks    []string `json:"blocks"`
	Macros    []Macro  `json:"macros"`
	Imports   []string `json:"imports"`   // as the template names them
	Includes  []string `json:"includes"`  // likewise
	Variables []string `json:"variables"` // the names that its own text looks up

	// Context has the names that whoever renders it must pass: those that it, its
	// parents and what it includes need, less those that are set on the way.
	// ContextNote says why it may lack some, and is empty if it is complete.
	Context     []string `json:"context"`
	ContextNote string   `json:"context_note,omitempty"`

	// UsedBy has the paths of the files that refer to it, templates or not.
	// UsedByNote is to it as ContextNote is to Context.
	UsedBy     []string `json:"used_by"`
	UsedByNote string   `json:"used_by_note,omitempty"`

	Masked int `json:"-"` // how many secrets in it were replaced with ***
}

// A Macro is a macro that a template defines.
type Macro struct {
	Name      string `json:"name"`
	Signature string `json:"signature"` // its parameters, in parentheses
	Line      int    `json:"line"`
	Calls     []Call `json:"calls"` // sorted by path and line
}

// A Call is a place where a macro is called.
type Call struct {
	Path string `json:"path"`
	Line int    `json:"line"`
}

type outlineReport struct {
	Path string `json:"path"`
	Outline
}

func (r outlineReport) masks() int { return r.Masked }

func outlineRoute(src Outliner, templates lister) resources.Route {
	route := resources.Route{
		Pattern:     "template/{+path}/outline",
		Name:        outlineName,
		Description: "A template in brief: its parent, blocks, macros, imports and includes, the names that a render must be given, and the files that use it.",
		MIMEType:    "application/json",
		Complete:    templates.complete, // The other two routes list each template.
	}
	if w, ok := src.(Watcher); ok {
		route.Watch = watch(w, OutlineTopic)
	}
	return typed(route, func(ctx context.Context, req *resources.Request, in file) (outlineReport, error) {
		ctx = withAllowed(ctx, req, outlineName)
		o, err := src.Outline(ctx, in.Path)
		o.UsedBy = slices.DeleteFunc(slices.Clone(o.UsedBy), func(path string) bool { return !allowed.Path(ctx, path) })
		o.Macros = slices.Clone(o.Macros)
		for i, macro := range o.Macros {
			o.Macros[i].Calls = orEmpty(slices.DeleteFunc(slices.Clone(macro.Calls), func(c Call) bool { return !allowed.Path(ctx, c.Path) }))
		}
		o.Blocks, o.Macros, o.Variables, o.Context = orEmpty(o.Blocks), orEmpty(o.Macros), orEmpty(o.Variables), orEmpty(o.Context)
		o.Imports, o.Includes, o.UsedBy = orEmpty(o.Imports), orEmpty(o.Includes), orEmpty(o.UsedBy)
		return outlineReport{in.Path, o}, notFound(err)
	})
}
