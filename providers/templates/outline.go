package templates

import (
	"context"
	"slices"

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
	Variables []string `json:"variables"` // the names that it needs from its caller
	UsedBy    []string `json:"used_by"`   // the paths of the templates that refer to it

	// UsedByNote says why UsedBy may lack some. It is empty if UsedBy is complete.
	UsedByNote string `json:"used_by_note,omitempty"`
}

// A Macro is a macro that a template defines.
type Macro struct {
	Name      string `json:"name"`
	Signature string `json:"signature"` // its parameters, in parentheses
	Line      int    `json:"line"`
}

type outlineReport struct {
	Path string `json:"path"`
	Outline
}

func outlineRoute(src Outliner, templates lister) resources.Route {
	route := resources.Route{
		Pattern:     "template/{+path}/outline",
		Name:        outlineName,
		Description: "A template in brief: its parent, blocks, macros, imports and includes, the variables that it needs, and the templates that use it.",
		MIMEType:    "application/json",
		Complete:    templates.complete, // The other two routes list each template.
	}
	if w, ok := src.(ProjectWatcher); ok {
		route.Watch = watchPath(w.WatchOutline)
	}
	return resources.Typed(route, func(ctx context.Context, req *resources.Request, in file) (outlineReport, error) {
		ctx = withAllowed(ctx, req, outlineName)
		o, err := src.Outline(ctx, in.Path)
		o.UsedBy = slices.DeleteFunc(slices.Clone(o.UsedBy), func(path string) bool { return !Allowed(ctx, path) })
		o.Blocks, o.Macros, o.Variables = orEmpty(o.Blocks), orEmpty(o.Macros), orEmpty(o.Variables)
		o.Imports, o.Includes, o.UsedBy = orEmpty(o.Imports), orEmpty(o.Includes), orEmpty(o.UsedBy)
		return outlineReport{in.Path, o}, notFound(err)
	})
}
