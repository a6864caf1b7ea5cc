// Package project knows all the templates under one folder: the dialect of each,
// which ones it refers to, and what is wrong with it.
//
// A [Project] lives as long as the server, and caches what was worked out from
// each file. A [Snapshot] serves one request. It looks at the disk only as far as
// the request needs, and uses a cached result only if the file is unchanged and
// every question that was asked on the way still has the same answer (cache.go).
package project

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/ignore"
	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
	"github.com/mcpres/mcpres/providers/jinja/internal/lint"
	"github.com/mcpres/mcpres/providers/kit"
	"github.com/mcpres/mcpres/resources"
)

// DefaultEndings are those of the files that are templates in any project.
var DefaultEndings = []string{".j2", ".jinja", ".jinja2", ".html", ".htm", ".xml", ".sql"}

// Options are the host's settings. Package jinja documents them.
type Options struct {
	Endings      []string
	Dialect      string
	Dialects     []*dialect.Dialect
	Entries      []dialect.Entry
	Tags         []string
	HideIgnored  bool
	MaxFileBytes int64
	MaxDepth     int
	MaxFindings  int
}

// A Project is a folder of templates. It is safe for concurrent use.
type Project struct {
	folder   *kit.Folder
	opts     Options
	dialects []*dialect.Dialect // the host's, then the applications
	byMarker []*dialect.Dialect // those and the foreign ones, in the order in which markers count
	endings  []string           // of all dialects
	defaults *settings          // for a project that declares nothing

	mu       sync.Mutex
	records  map[string]*record // by path
	settings *settings          // the last that were read

	linted atomic.Int64
}

// New returns the project in dir, which need not exist yet.
func New(dir string, opts Options) *Project {
	p := &Project{
		folder:   kit.NewFolder(dir, nil),
		opts:     opts,
		dialects: slices.Concat(opts.Dialects, dialect.Applications),
		byMarker: slices.Concat(opts.Dialects, dialect.Foreign, dialect.Applications),
		records:  map[string]*record{},
	}
	if p.opts.MaxFileBytes <= 0 {
		p.opts.MaxFileBytes = confine.DefaultLimit
	}
	for _, d := range p.dialects {
		p.endings = append(p.endings, d.Endings...)
	}
	p.defaults = p.newSettings(settingsText{})
	return p
}

// Linted returns how many times a file has been linted, and not found in the cache.
func (p *Project) Linted() int64 { return p.linted.Load() }

// A Snapshot is the project as one request sees it. It looks at each file and
// folder once, so its answers agree with each other. It is safe for concurrent use.
type Snapshot struct {
	ctx      context.Context
	project  *Project
	settings *settings
	allows   func(path string) bool
	all      *confine.Root // with hidden files
	root     *confine.Root // without them

	opened openFolders

	ignoreMu sync.Mutex
	ignore   *ignore.Matcher

	// maxEntries bounds the walk that a question about one file can set off.
	maxEntries int
	walkWasCut bool // it is set by the time that files returns

	heldBytes     atomic.Int64 // of the texts and trees that are kept for later
	reservedBytes atomic.Int64

	folders    memo[string, *folder]
	walked     once[[]string]
	versions   memo[string, *version]
	allowed    memo[string, bool]
	markers    memo[string, []placedMarker]
	confirmed  memo[placedMarker, bool]
	claims     memo[string, claim]
	summaries  memo[string, *summary]
	targets    memo[[2]string, lint.Target]
	nearFiles  memo[string, []string]
	byBaseName once[map[string][]string]
	python     memo[*dialect.Dialect, *pythonIndex]
	templates  once[*templateIndex]
	referrers  once[map[string][]string]
	macros     memo[*dialect.GlobalMacros, *macroIndex]
}

// With calls use with a snapshot for the request in ctx. Only the templates that
// allows accepts are checked, named or looked into; nil accepts all. The error
// is [resources.ErrNotFound] if the folder does not exist.
func With[T any](ctx context.Context, p *Project, allows func(path string) bool, use func(*Snapshot) (T, error)) (T, error) {
	var none T
	root, err := confine.Open(p.folder.Dir())
	if err != nil {
		return none, explain(err)
	}
	defer root.Close()
	s := &Snapshot{ctx: ctx, project: p, allows: allows, all: root, root: root.Visible(), ignore: ignore.New(root), maxEntries: 100_000}
	defer s.opened.close()
	s.settings = s.readSettings()
	result, err := use(s)
	if ctx.Err() != nil {
		return none, ctx.Err()
	}
	return result, err
}

func isMissing(err error) bool {
	return slices.ContainsFunc([]error{fs.ErrNotExist, confine.ErrOutside, confine.ErrIsDir, confine.ErrNotDir},
		func(cause error) bool { return errors.Is(err, cause) })
}

// explain makes the error of a file one that a client may see.
func explain(err error) error {
	if isMissing(err) {
		return resources.ErrNotFound
	}
	return resources.Failf("%w", err)
}

func (s *Snapshot) isAllowed(name string) bool {
	return s.allows == nil || s.allowed.get(name, func() bool { return s.allows(name) })
}

// isWithheld reports whether the host hides a file because it is ignored, or holds credentials.
func (s *Snapshot) isWithheld(name string) bool {
	if !s.project.opts.HideIgnored {
		return false
	}
	s.ignoreMu.Lock()
	defer s.ignoreMu.Unlock()
	return s.ignore.Withheld(name)
}
