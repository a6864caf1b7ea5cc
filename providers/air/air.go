// Package air serves an AIR review project: its config, linked repositories
// and tasks as resources, and AIR's commands as tools and prompts.
//
// It works on the files that the AIR command line reads and writes, and sees
// them as they are at each request, so both can be used on one project. Nothing is
// written unless [Options.AllowWrite] is set.
//
// The three parts are added separately, with [Project.Routes],
// [Project.AddTools] and [Project.AddPrompts].
package air

import (
	"cmp"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/providers/air/internal/airconfig"
	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/parsed"
	"github.com/mcpres/mcpres/providers/mask"
)

// Options configure a [Project]. The zero value of a field gives its default.
type Options struct {
	// AllowWrite offers the tools that change tasks and links, and lets
	// air__validate fix links and air__classify update the config.
	AllowWrite bool

	// Home is what "~" stands for in a path. The default is the user's home folder.
	Home string

	// Base is where the host adds the routes. Tools use it to label the
	// resources in their results. The default is "air://".
	Base string

	// Logger gets the detail of tool failures that are hidden from clients.
	// The default is [slog.Default].
	Logger *slog.Logger

	// Mask names further keys to mask, and keys to leave alone.
	Mask *mask.Options

	// Budget is the most bytes that a tool's result may have, its text and its
	// structured content together. A larger one is cut, and names a resource that
	// has the whole. The default is no budget. Allow at least 3,000.
	Budget int

	MaxFileBytes   int64         // one file; 8 MiB
	MaxDepth       int           // nesting in the config; 1,000
	MaxResultBytes int           // one tool result, as encoded on the wire; that of a Mux, just under 10 MiB
	ToolTimeout    time.Duration // one tool call; 30 seconds
	MaxReviews     int           // reviews kept in memory; 16
}

// A Project is the AIR project at or above a folder. It is safe for concurrent
// use, and can be added to any number of servers.
type Project struct {
	dir  string // where the search for the root starts
	opts Options
	now  func() time.Time

	redactor *redact.Redactor
	configs  parsed.Cache[*airconfig.File]
	reviews  resultStore
	results  resultStore   // of the other tools, when the budget cut them
	running  chan struct{} // has one element for each tool call in progress
}

// defaultResultBytes fits in one message over stdio.
const defaultResultBytes = 10<<20 - 128<<10

// New returns the project at or above dir. If dir is "", the search starts at
// $AIR_PROJECT_ROOT, or else at the working directory. New reads nothing: the
// root is looked for at each request, so the project may appear later.
func New(dir string, opts *Options) *Project {
	p := &Project{now: time.Now, running: make(chan struct{}, maxRunningTools)}
	if opts != nil {
		p.opts = *opts
	}
	o := &p.opts
	if o.Home == "" {
		o.Home, _ = os.UserHomeDir() // With no home, "~" stays as it is.
	}
	o.Base = cmp.Or(o.Base, "air://")
	o.Logger = cmp.Or(o.Logger, slog.Default())
	o.MaxFileBytes = cmp.Or(max(o.MaxFileBytes, 0), confine.DefaultLimit)
	o.MaxDepth = cmp.Or(max(o.MaxDepth, 0), 1000)
	o.MaxResultBytes = cmp.Or(max(o.MaxResultBytes, 0), defaultResultBytes)
	o.ToolTimeout = cmp.Or(max(o.ToolTimeout, 0), 30*time.Second)
	o.MaxReviews = cmp.Or(max(o.MaxReviews, 0), 16)
	o.Budget = max(o.Budget, 0)
	p.redactor = (*redact.Redactor)(o.Mask)

	// Clients start the server with no shell to expand a "~" in the variable.
	p.dir = p.expandHome(cmp.Or(dir, os.Getenv("AIR_PROJECT_ROOT"), "."))
	if abs, err := filepath.Abs(p.dir); err == nil {
		p.dir = abs
	}
	return p
}

// Exists reports whether there is an AIR project at or above the folder, at this moment.
func (p *Project) Exists() bool { return findRoot(p.dir) != "" }
