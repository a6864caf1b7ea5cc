package skills

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpres/mcpres/providers/internal/confine"
)

const (
	skillFile = "SKILL.md"

	// maxEntries bounds the walk of one folder at the top of a Location, so that
	// a huge one hides no other.
	maxEntries = 10_000
)

// notContent are folders that tools make when a skill's scripts are run.
var notContent = []string{"node_modules", "__pycache__", "venv"}

// A source is a Location that is open for one request.
type source struct {
	*Location
	root *confine.Root
	// entries is for listing alone. Unlike root it shows the links that cannot
	// be followed, so that they can be logged.
	entries fs.FS
	top     string // Path, with its links resolved
}

func openSource(f *Location) (*source, error) {
	s := &source{Location: f, root: confine.FromFS(f.FS), entries: f.FS}
	var err error
	if f.FS == nil {
		s.entries = os.DirFS(f.Dir)
		s.root, err = confine.Open(f.Dir)
		if err != nil {
			return nil, err
		}
	}
	s.top, err = s.root.Resolve(f.Path)
	if err != nil {
		s.root.Close()
		return nil, err
	}
	return s, nil
}

// A file is a regular file of a source.
type file struct {
	path   string // in its URI
	source *source
	name   string // from the source's root, free of links
	info   fs.FileInfo
}

// A walker finds the files under one folder.
type walker struct {
	library *Library
	source  *source
	files   []*file  // a folder's files are next to each other
	folders []string // all that were entered, and links, by name from the root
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
	w.folders = append(w.folders, at.name)
	entries, err := fs.ReadDir(w.source.entries, at.name)
	if err != nil {
		w.leaveOut(at.name, err)
		return nil
	}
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
	if confine.Hidden(e.Name()) || slices.Contains(notContent, e.Name()) {
		return nil
	}
	if in.skillDir == "" && e.Type().IsRegular() {
		if strings.EqualFold(e.Name(), skillFile) {
			w.library.warn(skillLeftOut, w.source.Location, name, "the file must be named "+skillFile+", in that case")
		}
		return nil
	}
	target, info, err := w.follow(in, name, e)
	switch {
	case err != nil:
		w.leaveOut(name, err)
	case info.IsDir():
		return w.walk(ctx, place{name: target, path: path.Join(in.path, e.Name()), parent: in, skillDir: in.skillDir})
	case !info.Mode().IsRegular():
		w.leaveOut(name, confine.ErrNotRegular)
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
	if in.skillDir != "" && !isVisibleIn(in.skillDir, target) && !isVisibleIn(w.source.top, target) {
		return "", nil, errors.New("it is a link to something hidden, or outside the folder of skills")
	}
	for above := in; above != nil; above = above.parent {
		if above.name == target {
			return "", nil, errors.New("it is a link to a folder that it is in")
		}
	}
	w.folders = append(w.folders, name)
	info, err := w.source.root.Stat(target)
	return target, info, err
}

func (w *walker) leaveOut(name string, cause error) {
	if errors.Is(cause, fs.ErrNotExist) { // It was just deleted.
		return
	}
	w.library.warn("a file or folder is left out of the skills", w.source.Location, name, cause.Error())
}

// isVisibleIn reports whether name is under dir, with nothing hidden between.
func isVisibleIn(dir, name string) bool {
	return isUnder(dir, name) && !confine.Hidden(strings.TrimPrefix(name, dir+"/"))
}

// isUnder reports whether name is in dir or a folder below it.
func isUnder(dir, name string) bool {
	return dir == "." || len(name) > len(dir) && name[len(dir)] == '/' && strings.HasPrefix(name, dir)
}
