// Package policy decides which of a folder's files may be served. The table is
// in the documentation of kit.Policy.
//
// Git says where a repository's rules are and which files it tracks, and is
// asked again only when its index or configuration changes. The ignore patterns
// are matched here, because a new file or rule must count at once, and must do so
// for a name that does not exist and in a folder that git knows nothing of.
package policy

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
)

// Options loosen the policy. They are the fields of kit.Policy.
type Options struct {
	ShowIgnored bool
	Hidden      bool
	Include     []string
}

// A Judge applies the policy to one folder. It looks at each rule once, so use
// one for a request. It is safe for concurrent use.
//
// Names are clean paths from the folder, free of links but for the last element.
type Judge struct {
	ctx     context.Context
	dir     string
	fsys    fs.FS // nil for a folder on disk
	opts    Options
	include []pattern
	own     []string

	repositories sync.Map // by the path of their work tree

	mu      sync.Mutex
	folders map[string]*Folder
	sources []string
}

// New returns a judge for fsys, or if that is nil for the absolute path dir.
//
// own names the files and folders that the caller exists to read. Like the folder
// itself they are served whatever the rules say, which still hold for the names
// inside them. Inside node_modules or a virtual environment, git's rules are not
// among those: they were written for the project, not for what it installed.
func New(ctx context.Context, dir string, fsys fs.FS, opts Options, own []string) *Judge {
	if fsys != nil {
		dir = ""
	}
	j := &Judge{ctx: ctx, dir: dir, fsys: fsys, opts: opts, own: own}
	for _, glob := range opts.Include {
		if rest, ok := strings.CutPrefix(glob, "./"); ok {
			glob = "/" + rest
		}
		j.include = append(j.include, parse(glob)...)
	}
	j.folders = map[string]*Folder{".": {judge: j, name: "."}}
	return j
}

// A Folder is what a judge knows of one folder.
type Folder struct {
	judge  *Judge
	parent *Folder // nil for the root
	name   string
	standing

	load  sync.Once
	rules gitRules
}

// A standing is how an entry fares. A folder passes most of it on to its own.
type standing struct {
	rule      rule   // the greatest that holds. It may be served all the same
	cause     string // if the rule is unreadable
	refused   bool
	owned     bool
	included  bool
	dotted    bool // the rule dot holds, whatever else does
	installed bool // it is, or is in, node_modules or a virtual environment
	submodule bool // git tracks the folder itself
}

func (s *standing) add(r rule, holds bool) {
	if holds {
		s.rule = max(s.rule, r)
	}
}

func (s *standing) addFailure(cause string) {
	if cause != "" {
		s.rule, s.cause = unreadable, cause
	}
}

// A Listing is an open folder, which answers sooner than the system would.
type Listing interface {
	Has(name string) bool    // for an entry
	Exists(name string) bool // for a path further down
}

// Check returns why name is refused, or nil. kind has the type bits of name
// itself, not of what it leads to.
func (j *Judge) Check(name string, kind fs.FileMode) *Refusal {
	return j.folder(path.Dir(name)).Check(path.Base(name), kind, nil)
}

// CheckMissing is like [Judge.Check] for a name that could be a file or a folder.
func (j *Judge) CheckMissing(name string) *Refusal {
	if name == "." {
		return nil
	}
	asFile := j.folder(path.Dir(name)).judgeEntry(path.Base(name), 0, nil)
	if asFile.refused && !j.leadsOn(name, true) {
		return &Refusal{asFile.rule, asFile.cause}
	}
	return j.Check(name, fs.ModeDir)
}

// Open returns a folder that is being listed. The error is a [*Refusal] if its
// rules cannot be read.
func (j *Judge) Open(name string, listing Listing) (*Folder, error) {
	f := j.folder(name)
	if f.usesIgnoreRules() && len(j.include) == 0 {
		if cause := f.git(listing).failure; cause != "" {
			return nil, &Refusal{unreadable, cause}
		}
	}
	return f, nil
}

// Sources returns the absolute paths of the files that the answers so far rest on.
func (j *Judge) Sources() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.sources)
}

func (j *Judge) folder(name string) *Folder {
	if f := j.known(name); f != nil {
		return f
	}
	return j.folder(path.Dir(name)).subfolder(path.Base(name), nil)
}

func (j *Judge) known(name string) *Folder {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.folders[name]
}

// subfolder returns the folder base of f, and judges it if that is still to do.
func (f *Folder) subfolder(base string, listing Listing) *Folder {
	j, name := f.judge, join(f.name, base)
	if sub := j.known(name); sub != nil {
		return sub
	}
	sub := &Folder{judge: j, parent: f, name: name, standing: f.judgeEntry(base, fs.ModeDir, listing)}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.folders[name] = cmp.Or(j.folders[name], sub)
	return j.folders[name]
}

// Check is [Judge.Check] for an entry of f. The listing of f may be nil.
func (f *Folder) Check(base string, kind fs.FileMode, listing Listing) *Refusal {
	var s standing
	if kind.IsDir() {
		s = f.subfolder(base, listing).standing
	} else {
		s = f.judgeEntry(base, kind, listing)
	}
	if !s.refused {
		return nil
	}
	return &Refusal{s.rule, s.cause}
}

func (f *Folder) judgeEntry(base string, kind fs.FileMode, listing Listing) standing {
	j, name, isDir := f.judge, join(f.name, base), kind.IsDir()
	s := f.judgeByName(base, kind, listing)
	if slices.Contains(j.own, name) {
		return standing{owned: true, included: s.included, installed: s.installed}
	}
	// What is included needs no word from git, unless a ! may exclude a part of it.
	if s.included && !slices.ContainsFunc(j.include, func(p pattern) bool { return p.negated }) {
		return s
	}
	if s.rule < unreadable && f.usesIgnoreRules() {
		rules := f.git(listing)
		s.addFailure(rules.failure)
		if err := j.ctx.Err(); err != nil { // There may be a million patterns.
			s.addFailure(describe(".gitignore", err))
		}
		s.add(ignored, s.rule < ignored && rules.ignore(base, isDir))
	}
	needsNaming := s.rule == installed || s.rule >= credential || !isDir
	if s.rule == none || s.included || !kind.IsRegular() && j.leadsOn(name, needsNaming) {
		return s
	}
	s.refused = true
	if s.rule >= unreadable || f.refused {
		return s
	}
	itself, inside, failure := f.git(listing).tracks(base)
	if !j.opts.ShowIgnored {
		s.addFailure(failure)
	}
	s.refused = !itself && (!inside || !isDir)
	if itself && isDir && f.holds(base, ".git", listing) { // The ignore rules around a submodule end there.
		s.rule, s.submodule = none, true
		s.add(dot, s.dotted)
	}
	return s
}

// judgeByName applies the rules that git has no part in.
func (f *Folder) judgeByName(base string, kind fs.FileMode, listing Listing) standing {
	j, isDir := f.judge, kind.IsDir()
	s := standing{rule: f.rule, cause: f.cause, included: f.included}
	if len(j.include) > 0 {
		if p := lastMatch(j.include, join(f.name, base), isDir, ""); p != nil {
			s.included = !p.negated
		}
	}
	s.rule = max(s.rule, ruleOfName(f.name, base, isDir))

	// Package managers keep their stores in folders such as node_modules/.pnpm.
	isStore := isDir && path.Base(f.name) == "node_modules"
	s.dotted = f.dotted || base[0] == '.' && !isStore && !j.opts.Hidden
	s.add(dot, s.dotted)

	if !f.installed && !j.opts.ShowIgnored {
		s.installed = base == "node_modules" && !kind.IsRegular() || isDir && !f.refused && f.isEnvironment(base, listing)
		s.add(installed, s.installed)
	}
	s.installed = s.installed || f.installed
	return s
}

// usesIgnoreRules reports whether git's patterns matter to the entries of f.
func (f *Folder) usesIgnoreRules() bool {
	return !f.judge.opts.ShowIgnored && !f.refused && !f.installed
}

// leadsOn reports whether the folder name is on the way to something that is
// owned or included. With spelled, a ** does not lead into it.
func (j *Judge) leadsOn(name string, spelled bool) bool {
	return slices.ContainsFunc(j.own, func(own string) bool { return strings.HasPrefix(own, name+"/") }) ||
		slices.ContainsFunc(j.include, func(p pattern) bool { return !p.negated && p.reaches(name, spelled) })
}

// isEnvironment reports whether the entry base of f is a Python virtual environment.
func (f *Folder) isEnvironment(base string, listing Listing) bool {
	return slices.ContainsFunc(environmentSigns, func(sign string) bool { return f.holds(base, sign, listing) })
}

// holds reports whether the entry base of f has an entry named inner.
func (f *Folder) holds(base, inner string, listing Listing) bool {
	if listing != nil {
		return listing.Exists(base + "/" + inner)
	}
	_, err := f.judge.lstat(f.judge.pathOf(join(f.name, base), inner))
	return err == nil
}

// join is path.Join for a clean folder and one element.
func join(folder, base string) string {
	if folder == "." {
		return base
	}
	return folder + "/" + base
}
