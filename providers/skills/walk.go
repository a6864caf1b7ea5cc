package skills

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/parsed"
	"github.com/mcpres/mcpres/providers/internal/policy"
)

const (
	skillFile = "SKILL.md"

	// maxEntries bounds the walk of one folder at the top of a Location, so that
	// a huge one hides no other.
	maxEntries = 10_000
)

// notContent are folders that tools make when a skill's scripts are run.
var notContent = []string{"node_modules", "__pycache__", "venv"}

// sharedFolders are where installers keep the skills that they link to.
var sharedFolders = []string{".agents/skills", ".claude/skills"}

// A source is a Location that is open for one request.
type source struct {
	*Location
	root *confine.Root
	top  string // Path, with its links resolved
}

// folderOf returns the place to read a Location from, and the name of its skills there.
func (l *Library) folderOf(ctx context.Context, at *Location) (folder confine.Folder, top string) {
	folder, top = confine.Folder{Dir: at.Dir, FS: at.FS, Policy: policy.Options{ShowIgnored: true, Hidden: true}}, at.Path
	// If Path is a link, it is the folder behind it that holds the skills.
	if root, err := folder.Open(ctx); err == nil {
		defer root.Close()
		if target, err := root.Resolve(at.Path); err == nil {
			top = target
		}
	}
	folder.Policy, folder.Own = policy.Options(l.policy), append([]string{at.Path, top}, sharedFolders...)
	return folder, top
}

func (l *Library) openSource(ctx context.Context, at *Location) (*source, error) {
	folder, top := l.folderOf(ctx, at)
	root, err := folder.Open(ctx)
	if err != nil {
		return nil, err
	}
	root.Refused = func(name string, _ bool, why *policy.Refusal) {
		if base := path.Base(name); base[0] != '.' && !slices.Contains(notContent, base) {
			l.warn(ctx, fileLeftOut, at, name, why.Error())
		}
	}
	return &source{Location: at, root: root, top: top}, nil
}

// A file is a regular file of a source.
type file struct {
	path   string // in its URI
	source *source
	name   string // from the source's root, free of links
	info   fs.FileInfo
}

// toParse returns f as a cache takes it.
func (f *file) toParse(limit int64) parsed.File {
	return parsed.File{
		Key:  fmt.Sprintf("%p/%s", f.source.Location, f.name),
		Info: f.info,
		Read: func(ctx context.Context) ([]byte, error) { return f.source.root.Read(ctx, f.name, limit) },
	}
}

// A walker finds the files under one folder.
type walker struct {
	library *Library
	source  *source
	files   []*file  // a folder's files are next to each other
	folders []string // all that were entered, by path in URIs
	met     []string // those, and links, by name from the root
	entries int
}

// A place is a folder that is being walked.
type place struct {
	name, path string // as in a file
	parent     *place
	skillDir   string // the name of the outermost skill that it is in, or ""
}

var errTooManyEntries = fmt.Errorf("it has over %d files and folders", maxEntries)

func (w *walker) walk(ctx context.Context, at place) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w.met = append(w.met, at.name)
	entries, err := w.source.root.ReadDir(at.name)
	if err != nil {
		w.leaveOut(ctx, at.name, err)
		return nil
	}
	w.folders = append(w.folders, at.path)
	w.entries += len(entries)
	if w.entries > maxEntries {
		return errTooManyEntries
	}
	if at.skillDir == "" && hasSkillFile(entries) {
		at.skillDir = at.name
	}
	for _, e := range entries {
		if err := w.visit(ctx, &at, e); err != nil {
			return err
		}
	}
	return nil
}

func hasSkillFile(entries []fs.DirEntry) bool {
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == skillFile && !e.IsDir() })
}

// visit adds a file that is in a skill, or walks a folder.
func (w *walker) visit(ctx context.Context, in *place, e fs.DirEntry) error {
	name := path.Join(in.name, e.Name())
	if slices.Contains(notContent, e.Name()) {
		return nil
	}
	if in.skillDir == "" && e.Type().IsRegular() {
		if strings.EqualFold(e.Name(), skillFile) {
			w.library.warn(ctx, skillLeftOut, w.source.Location, name, "the file must be named "+skillFile+", in that case")
		}
		return nil
	}
	target, info, err := w.follow(in, name, e)
	switch {
	case err != nil:
		w.leaveOut(ctx, name, err)
	case info.IsDir():
		return w.walk(ctx, place{name: target, path: path.Join(in.path, e.Name()), parent: in, skillDir: in.skillDir})
	case !info.Mode().IsRegular():
		w.leaveOut(ctx, name, confine.ErrNotRegular)
	case in.skillDir != "":
		w.files = append(w.files, &file{path: path.Join(in.path, e.Name()), source: w.source, name: target, info: info})
	}
	return nil
}

// follow returns what an entry leads to. A link to a skill may lead anywhere in
// the root. A link inside a skill must stay among the skills, or else a skill
// that someone else wrote could serve any of the project's files as its own.
func (w *walker) follow(in *place, name string, e fs.DirEntry) (string, fs.FileInfo, error) {
	if !fs.ValidPath(e.Name()) || strings.ContainsFunc(e.Name(), func(r rune) bool { return r == '\\' || unicode.IsControl(r) }) {
		return "", nil, errors.New("its name does not fit in a URI")
	}
	if e.Type()&fs.ModeSymlink == 0 {
		info, err := e.Info()
		return name, info, err
	}
	target, err := w.source.root.Resolve(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil, errors.New("it is a link to something that does not exist")
	}
	if err != nil {
		return "", nil, err
	}
	if in.skillDir != "" && !isUnder(in.skillDir, target) && !isUnder(w.source.top, target) {
		return "", nil, errors.New("it is a link to something outside the folder of skills")
	}
	for above := in; above != nil; above = above.parent {
		if above.name == target {
			return "", nil, errors.New("it is a link to a folder that it is in")
		}
	}
	w.met = append(w.met, name)
	info, err := w.source.root.Stat(target)
	return target, info, err
}

func (w *walker) leaveOut(ctx context.Context, name string, cause error) {
	if errors.Is(cause, fs.ErrNotExist) { // It was just deleted.
		return
	}
	w.library.warn(ctx, fileLeftOut, w.source.Location, name, cause.Error())
}

// isUnder reports whether name is in dir or a folder below it.
func isUnder(dir, name string) bool {
	return dir == "." || len(name) > len(dir) && name[len(dir)] == '/' && strings.HasPrefix(name, dir)
}
