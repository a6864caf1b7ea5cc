package confine

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"
)

// An Entry is a regular file or a folder, or a link to one inside the root.
// Its methods describe the link's target, but for Name.
type Entry struct {
	fs.DirEntry
	Path string // from the root
	Link bool
}

// Name returns the last element of e.Path.
func (e Entry) Name() string { return path.Base(e.Path) }

// List returns the entries of a folder, sorted by name. It leaves out what
// cannot be served: special files, links that are broken or lead outside, and
// names that no URI can hold.
func (r *Root) List(dir string) ([]Entry, error) { return r.list(dir, "") }

func (r *Root) list(dir, prefix string) ([]Entry, error) {
	all, err := r.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	if prefix == "" {
		entries = make([]Entry, 0, len(all))
	}
	for _, d := range all {
		if !strings.HasPrefix(d.Name(), prefix) || !fitsURI(d.Name()) {
			continue
		}
		e := Entry{DirEntry: d, Path: path.Join(dir, d.Name()), Link: d.Type()&fs.ModeSymlink != 0}
		if e.Link {
			info, err := r.Stat(e.Path)
			if err != nil {
				continue
			}
			e.DirEntry = fs.FileInfoToDirEntry(info)
		}
		if e.IsDir() || e.Type().IsRegular() {
			entries = append(entries, e)
		}
	}
	return entries, nil
}

// fitsURI reports whether name is UTF-8, and free of the ".." between
// backslashes that a Mux refuses on every system.
func fitsURI(name string) bool {
	return validName(name) && !strings.Contains(`\`+name+`\`, `\..\`)
}

// Walk calls visit for each file and folder whose path starts with prefix, in
// order of name, a folder before its contents. It reads a folder only on
// reaching it; visit may return fs.SkipDir for a folder, or fs.SkipAll.
//
// Linked folders are visited but not entered, unless prefix leads through
// them: their files have a name without the link. Folders that cannot be read
// count as empty, except for the root.
func (r *Root) Walk(ctx context.Context, prefix string, visit func(Entry) error) error {
	dir, base := path.Split(prefix)
	if dir != "" && !validName(dir[:len(dir)-1]) {
		return nil
	}
	if err := r.walk(ctx, dir, base, visit); !errors.Is(err, fs.SkipAll) {
		return err
	}
	return nil
}

func (r *Root) walk(ctx context.Context, dir, prefix string, visit func(Entry) error) error {
	entries, err := r.list(dir, prefix)
	if err != nil && dir == "" {
		return err
	}
	for _, e := range entries {
		if err := ctx.Err(); err != nil {
			return err
		}
		err := visit(e)
		if err == nil && e.IsDir() && !e.Link {
			err = r.walk(ctx, e.Path, "", visit)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

// Complete completes a path by one element, as a shell does. Folders end in a
// slash. If keep is not nil, it chooses among the files.
func (r *Root) Complete(ctx context.Context, prefix string, keep func(path string) bool) ([]string, error) {
	var paths []string
	err := r.Walk(ctx, prefix, func(e Entry) error {
		if e.IsDir() {
			paths = append(paths, e.Path+"/")
			return fs.SkipDir
		}
		if keep == nil || keep(e.Path) {
			paths = append(paths, e.Path)
		}
		return nil
	})
	return paths, err
}
