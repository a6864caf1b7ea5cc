package confine

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// List returns the [Dir.Entries] of a folder.
func (r *Root) List(name string) ([]Entry, error) {
	d, err := r.OpenDir(context.Background(), name)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	return slices.Collect(d.Entries("")), nil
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
	if dir != "" && (dir == "./" || !validName(dir[:len(dir)-1])) {
		return nil
	}
	d, err := r.OpenDir(ctx, dir)
	if err != nil && dir != "" {
		return ctx.Err()
	}
	if err != nil {
		return err
	}
	defer d.Close()
	return endOfWalk(ctx, d.walk(ctx, base, visit))
}

func (d *Dir) walk(ctx context.Context, prefix string, visit func(Entry) error) error {
	for e := range d.Starting(prefix) {
		enter, err := visitEntry(ctx, e, visit)
		if enter {
			err = e.inside(ctx, func(Entry, error) {}, func(sub *Dir) error { return sub.walk(ctx, "", visit) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// WalkFrom is like [Root.Walk] for all that is in d, but in the byte order of
// whole paths, as git has it: a, a.txt, a/b. It visits the paths from the first
// that is not before from, and also the folders that it enters to get there.
// It tells unreadable of each folder that it could not enter.
func (d *Dir) WalkFrom(ctx context.Context, from string, visit func(Entry) error, unreadable func(Entry, error)) error {
	return endOfWalk(ctx, d.walkFrom(ctx, from, visit, unreadable))
}

func (d *Dir) walkFrom(ctx context.Context, from string, visit func(Entry) error, unreadable func(Entry, error)) error {
	// A folder waits here until the paths that sort before its contents are
	// done. The one that is due first is on top.
	var waiting []Entry
	enterBefore := func(next string) error {
		for len(waiting) > 0 {
			folder := waiting[len(waiting)-1]
			if next != "" && next < folder.Path+"/" {
				break
			}
			waiting = waiting[:len(waiting)-1]
			if err := folder.inside(ctx, unreadable, func(sub *Dir) error { return sub.walkFrom(ctx, from, visit, unreadable) }); err != nil {
				return err
			}
		}
		return nil
	}
	step := func(e Entry) error {
		if err := enterBefore(e.Path); err != nil {
			return err
		}
		enter, err := visitEntry(ctx, e, visit)
		if enter {
			waiting = append(waiting, e)
		}
		return err
	}

	rest, within := from, true
	if d.path != "" {
		rest, within = strings.CutPrefix(from, d.path+"/")
	}
	if !within {
		rest = ""
	}
	// A folder before from can hold paths after it, if its name starts from's.
	for i := 1; i < len(rest) && rest[i-1] != '/'; i++ {
		at, found := d.search(rest[:i])
		if !found || rest[i] > '/' || !d.names[at].kind.IsDir() {
			continue
		}
		if e, ok := d.entry(d.names[at]); ok {
			if err := step(e); err != nil {
				return err
			}
		}
	}
	for e := range d.Entries(rest) {
		if err := step(e); err != nil {
			return err
		}
	}
	return enterBefore("")
}

// visitEntry calls visit, and reports whether e is a folder to walk into.
func visitEntry(ctx context.Context, e Entry, visit func(Entry) error) (enter bool, err error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	err = visit(e)
	if errors.Is(err, fs.SkipDir) {
		return false, nil
	}
	return err == nil && e.IsDir() && !e.Link, err
}

// inside calls walk with the folder e open, or else unreadable with the cause.
func (e Entry) inside(ctx context.Context, unreadable func(Entry, error), walk func(*Dir) error) error {
	d, err := e.OpenDir(ctx)
	if err != nil {
		if ctx.Err() == nil {
			unreadable(e, err)
		}
		return ctx.Err()
	}
	defer d.Close()
	return walk(d)
}

func endOfWalk(ctx context.Context, err error) error {
	if errors.Is(err, fs.SkipAll) {
		return nil
	}
	return cmp.Or(err, ctx.Err()) // The policy refuses all once time is up.
}
