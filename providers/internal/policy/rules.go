package policy

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/text/unicode/norm"

	"github.com/mcpres/mcpres/providers/internal/git"
	"github.com/mcpres/mcpres/providers/internal/parsed"
	"github.com/mcpres/mcpres/providers/internal/textenc"
)

const maxRulesBytes = 4 << 20

// gitRules are what git would apply to the entries of one folder.
type gitRules struct {
	repo     *repository // nil outside of one
	prefix   string      // of the entries' paths from the top of the work tree
	foldCase bool
	files    *ruleFile // the strongest
	failure  string    // why they cannot be read, in words for a client
}

// A ruleFile has the patterns of one file, and through outer all that it overrides.
type ruleFile struct {
	skip     int // the length of its folder's prefix
	patterns []pattern
	unless   string // as for lastMatch
	outer    *ruleFile
}

// git returns the rules for the entries of f, whose listing may be nil.
func (f *Folder) git(listing Listing) *gitRules {
	f.load.Do(func() {
		j := f.judge
		var outer gitRules
		if f.parent == nil {
			outer = j.rulesAbove()
		} else {
			outer = f.parent.git(nil).inside(path.Base(f.name))
		}
		if f.owned && f.parent != nil {
			outer.files = outer.withoutBlanket(f.parent.rule >= ignored)
		}
		// A repository that is hidden as a whole cannot show itself by tracking files.
		mayBeTop := f.rule == none || f.submodule
		f.rules = j.addRules(outer, j.pathOf(f.name, "."), mayBeTop, listing)
	})
	return &f.rules
}

// rulesAbove returns the rules that reach the root from the folders above it.
func (j *Judge) rulesAbove() gitRules {
	rules := gitRules{foldCase: runtime.GOOS == "darwin" || runtime.GOOS == "windows"}
	if j.fsys != nil {
		return rules
	}
	dir, err := filepath.EvalSymlinks(j.dir)
	if err != nil {
		return gitRules{failure: describe("the folder", err)}
	}
	var below []string // the way from dir back down to the root
	for {
		if repo, failure := j.repositoryAt(dir); repo != nil || failure != "" {
			break
		}
		if dir == filepath.Dir(dir) {
			return rules
		}
		dir, below = filepath.Dir(dir), append(below, filepath.Base(dir))
	}
	isIgnored := false
	for i, base := range slices.Backward(below) {
		rules = j.addRules(rules, dir, i == len(below)-1, nil)
		isIgnored = isIgnored || rules.ignore(base, true)
		rules, dir = rules.inside(base), filepath.Join(dir, base)
	}
	if len(below) > 0 {
		rules.files = rules.withoutBlanket(isIgnored)
	}
	return rules
}

// addRules returns the rules in dir, given those that reach it from above.
func (j *Judge) addRules(rules gitRules, dir string, mayBeTop bool, listing Listing) gitRules {
	if mayBeTop && j.fsys == nil && (listing == nil || listing.Has(".git")) {
		repo, failure := j.repositoryAt(dir)
		if failure != "" {
			return gitRules{failure: failure}
		}
		if repo != nil { // A repository inside another has only its own rules.
			rules = gitRules{repo: repo, foldCase: repo.IgnoresCase()}
			for _, file := range repo.ExcludeFiles() {
				j.addFile(&rules, file, os.Stat)
			}
		}
	}
	if listing == nil || listing.Has(".gitignore") {
		// Git does not follow a link of this name.
		j.addFile(&rules, filepath.Join(dir, ".gitignore"), j.lstat)
	}
	return rules
}

// The patterns of ignore files, as they are written and in lower case.
var exactPatterns, foldedPatterns parsed.Cache[[]pattern]

// addFile puts the patterns of a file, if there is one, in front of the others.
func (j *Judge) addFile(rules *gitRules, file string, stat func(string) (fs.FileInfo, error)) {
	if j.opts.ShowIgnored {
		return
	}
	j.restsOn(file)
	info, err := stat(file)
	if isMissing(err) || err == nil && !info.Mode().IsRegular() {
		return
	}
	var patterns []pattern
	if err == nil {
		patterns, err = j.patternsOf(file, info, rules.foldCase)
	}
	if err != nil {
		rules.failure = describe(filepath.Base(file), err)
		return
	}
	rules.files = &ruleFile{skip: len(rules.prefix), patterns: patterns, outer: rules.files}
}

func (j *Judge) patternsOf(file string, info fs.FileInfo, foldCase bool) ([]pattern, error) {
	if info.Size() > maxRulesBytes {
		return nil, errTooLarge
	}
	cache := &exactPatterns
	if foldCase {
		cache = &foldedPatterns
	}
	read := func(context.Context) ([]byte, error) { return j.readFile(file) }
	if j.fsys != nil { // Its files have nothing that tells them from another's but their content.
		data, err := read(j.ctx)
		if err != nil {
			return nil, err
		}
		file, read = fmt.Sprintf("%x", sha256.Sum256(data)), func(context.Context) ([]byte, error) { return data, nil }
	}
	return cache.Get(j.ctx, parsed.File{Key: file, Info: info, Read: read}, func(_ context.Context, data []byte) ([]pattern, error) {
		// What is not Unicode text is still bytes to git.
		if text, _, err := textenc.Decode(data); err == nil {
			data = text
		}
		return parse(spell(string(data), foldCase)), nil
	})
}

// inside returns what of r reaches into its entry base.
func (r *gitRules) inside(base string) gitRules {
	inner := *r
	inner.prefix += spell(base, r.foldCase) + "/"
	return inner
}

// ignore reports whether the patterns match the entry base.
func (r *gitRules) ignore(base string, isDir bool) bool {
	if r.files == nil {
		return false
	}
	return r.ignorePath(r.prefix+spell(base, r.foldCase), isDir)
}

func (r *gitRules) ignorePath(name string, isDir bool) bool {
	for file := r.files; file != nil; file = file.outer {
		if p := lastMatch(file.patterns, name[file.skip:], isDir, file.unless); p != nil {
			return !p.negated
		}
	}
	return false
}

// withoutBlanket returns the files of r for a folder that is read in any case. If
// it is ignored as a whole, they lack the patterns such as * that would hide all
// that is in it.
func (r *gitRules) withoutBlanket(inIgnored bool) *ruleFile {
	if !inIgnored && !r.ignorePath(strings.TrimSuffix(r.prefix, "/"), true) {
		return r.files
	}
	var thin func(*ruleFile) *ruleFile
	thin = func(file *ruleFile) *ruleFile {
		if file == nil {
			return nil
		}
		return &ruleFile{file.skip, file.patterns, r.prefix[file.skip:] + anyName, thin(file.outer)}
	}
	return thin(r.files)
}

// tracks reports whether git tracks the entry base itself, and anything inside it.
func (r *gitRules) tracks(base string) (itself, inside bool, failure string) {
	if r.repo == nil {
		return false, false, ""
	}
	paths, err := r.repo.tracked()
	if err != nil {
		return false, false, describe("git's index", err)
	}
	name := r.prefix + spell(base, r.foldCase)
	_, itself = slices.BinarySearch(paths, name)
	next, _ := slices.BinarySearch(paths, name+"/")
	return itself, next < len(paths) && strings.HasPrefix(paths[next], name+"/"), ""
}

// spell returns s in the form that names are compared in. As in git, only ASCII
// letters have a case, and on macOS é is one character however it is stored.
func spell(s string, foldCase bool) string {
	if runtime.GOOS == "darwin" {
		s = norm.NFC.String(s)
	}
	if !foldCase {
		return s
	}
	lower := []byte(s)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return string(lower)
}

// pathOf returns what to give lstat or readFile for an entry of a folder.
func (j *Judge) pathOf(folder, base string) string { return filepath.Join(j.dir, folder, base) }

func (j *Judge) lstat(file string) (fs.FileInfo, error) {
	if j.fsys != nil {
		return fs.Lstat(j.fsys, filepath.ToSlash(file))
	}
	return os.Lstat(file)
}

func (j *Judge) readFile(file string) ([]byte, error) {
	var f fs.File
	var err error
	if j.fsys != nil {
		f, err = j.fsys.Open(filepath.ToSlash(file))
	} else {
		f, err = os.OpenFile(file, os.O_RDONLY|syscall.O_NONBLOCK, 0) // it could be a FIFO by now
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxRulesBytes))
}

func (j *Judge) restsOn(files ...string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.sources = append(j.sources, files...)
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG)
}

var errTooLarge = fmt.Errorf("is larger than the limit of %d MiB", maxRulesBytes>>20)

// describe says why a file could not be read, with no path of the machine.
func describe(what string, err error) string {
	var problem git.Problem
	var errno syscall.Errno
	switch {
	case errors.As(err, &problem):
		return problem.Error()
	case errors.Is(err, context.DeadlineExceeded):
		return "time ran out on " + what
	case errors.Is(err, errTooLarge):
		return what + " " + err.Error()
	case errors.As(err, &errno):
		return what + ": " + errno.Error()
	case errors.As(err, new(*exec.ExitError)):
		return "git fails on " + what + `; run "git status" there to see why`
	}
	return what + " cannot be read"
}
