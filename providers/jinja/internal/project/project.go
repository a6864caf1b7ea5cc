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
	"path"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/parsed"
	"github.com/mcpres/mcpres/providers/internal/policy"
	"github.com/mcpres/mcpres/providers/jinja/internal/config"
	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
	"github.com/mcpres/mcpres/providers/jinja/internal/lint"
	"github.com/mcpres/mcpres/resources"
)

// DefaultEndings are those of the files that may be templates in any project.
var DefaultEndings = slices.Concat(jinjaEndings, generalEndings)

var (
	jinjaEndings   = []string{".j2", ".jinja", ".jinja2"} // which leave no doubt about a file's language
	generalEndings = []string{".html", ".htm", ".xml", ".sql"}
)

// Options are the host's settings. Package jinja documents them.
type Options struct {
	Endings      []string
	Dialect      string
	Dialects     []*dialect.Dialect
	Entries      []dialect.Entry
	Tags         []string
	Policy       policy.Options
	Mask         *redact.Redactor
	MaxFileBytes int64
	MaxDepth     int
	MaxFindings  int
}

// A Project is a folder of templates. It is safe for concurrent use.
type Project struct {
	folder   confine.Folder
	opts     Options
	dialects []*dialect.Dialect // the host's, then the applications
	byMarker []*dialect.Dialect // those and the foreign ones, in the order in which markers count
	endings  []string           // of all dialects
	defaults *settings          // for a project that declares nothing

	records parsed.Cache[*record] // by path

	mu         sync.Mutex
	settings   *settings // the last that were read
	lastConfig struct {
		text   string
		config config.Config
		err    error
	}

	linted atomic.Int64
}

// New returns the project in dir, which need not exist yet.
func New(dir string, opts Options) *Project {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	p := &Project{
		folder:   confine.Folder{Dir: dir, Policy: opts.Policy, Own: []string{path.Dir(config.File), config.File, config.SchemaFile}},
		opts:     opts,
		dialects: slices.Concat(opts.Dialects, dialect.Applications),
		byMarker: slices.Concat(dialect.Applications[:1], opts.Dialects, dialect.Foreign, dialect.Applications[1:]),
		records:  parsed.Cache[*record]{Growth: 2, Size: func(r *record) int64 { return int64(r.room) }},
	}
	if p.opts.MaxFileBytes <= 0 {
		p.opts.MaxFileBytes = confine.DefaultLimit
	}
	for _, d := range p.dialects {
		p.endings = append(p.endings, d.Endings...)
	}
	p.defaults = p.newSettings(settingsText{}, config.Config{})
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
	root     *confine.Root

	opened openFolders

	passedMu   sync.Mutex
	passedOver map[string]passedOver // by path

	// maxEntries bounds the walk that a question about one file can set off.
	maxEntries int
	walkWasCut bool // these two are set by the time that files returns
	walkErr    error

	heldBytes     atomic.Int64 // of the texts and trees that are kept for later
	reservedBytes atomic.Int64

	folders    memo[string, *folder]
	walked     once[[]string]
	versions   memo[string, *version]
	allowed    memo[string, bool]
	markers    memo[string, []placedMarker]
	above      memo[string, []placedMarker]
	platforms  memo[string, platform]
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
	return withFolder(ctx, p, p.folder, allows, use)
}

func withFolder[T any](ctx context.Context, p *Project, f confine.Folder, allows func(path string) bool, use func(*Snapshot) (T, error)) (T, error) {
	var none T
	root, err := f.Open(ctx)
	if err != nil {
		return none, explain(err)
	}
	defer root.Close()
	s := &Snapshot{ctx: ctx, project: p, allows: allows, root: root, maxEntries: 100_000}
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
	return confine.Explain(err)
}

func (s *Snapshot) isAllowed(name string) bool {
	return s.allows == nil || s.allowed.get(name, func() bool { return s.allows(name) })
}

// refusal returns the error for a name that the folder's policy does not serve, or nil.
func (s *Snapshot) refusal(name string) error {
	if _, err := s.root.Stat(name); errors.As(err, new(*policy.Refusal)) {
		return explain(err)
	}
	return nil
}
