package deps

import (
	"context"
	"fmt"
	"hash/maphash"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/providers/internal/parsed"
	"github.com/mcpres/mcpres/resources"
)

// A record is what one call of a format's function looked at.
type record struct {
	reach
	inputs   []input
	bytes    int64 // of the files that were read
	doubtful bool  // the result may not be used again
}

// An input is something that a result depends on.
type input struct {
	path string // to watch; "" for a variable
	same func() bool
}

func (r *record) isCurrent() bool {
	return !r.doubtful && !slices.ContainsFunc(r.inputs, func(in input) bool { return !in.same() })
}

func (r *record) paths() []string {
	var paths []string
	for _, in := range r.inputs {
		if in.path != "" {
			paths = append(paths, in.path)
		}
	}
	return paths
}

// A stamped is a file or folder as it was before it was read, so that a change
// during the read makes the result stale.
type stamped struct {
	path    string
	stamp   parsed.Stamp
	settled bool        // any change gives it another stamp
	reread  func() bool // until then, reports whether the content is the same; may be nil
}

func (f *stamped) same() bool {
	info, err := os.Stat(f.path)
	if err != nil || parsed.StampOf(info) != f.stamp {
		return false
	}
	if f.settled {
		return true
	}
	settled := f.stamp.Settled(time.Now())
	if f.reread == nil || !f.reread() {
		return false
	}
	f.settled = settled
	return true
}

// stamp records a file or folder that is about to be read. It returns nil if its
// content is of no concern: it is missing, or in a store.
func (r *record) stamp(path string) *stamped {
	info, err := os.Stat(path)
	if err != nil {
		r.inputs = append(r.inputs, input{path, func() bool { return !exists(path) }})
		return nil
	}
	if !info.IsDir() && r.inStore(path) {
		return nil
	}
	f := &stamped{path: path, stamp: parsed.StampOf(info)}
	f.settled = f.stamp.Settled(time.Now())
	r.inputs = append(r.inputs, input{path, f.same})
	return f
}

// readFile records the file at path, and returns what read makes of it.
func (r *record) readFile(ctx context.Context, path string, read func(context.Context) ([]byte, error)) ([]byte, error) {
	f := r.stamp(path)
	data, err := read(ctx)
	r.bytes += int64(len(data))
	if f != nil && !f.settled && err == nil {
		seed := maphash.MakeSeed()
		hash := maphash.Bytes(seed, data)
		f.reread = func() bool {
			again, err := read(context.Background())
			return err == nil && maphash.Bytes(seed, again) == hash
		}
	}
	return data, err
}

// exists records whether there is anything at path.
func (r *record) exists(path string) bool {
	found := exists(path)
	r.inputs = append(r.inputs, input{path, func() bool { return exists(path) == found }})
	return found
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// resolve records where path leads.
func (r *record) resolve(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	in := input{same: func() bool {
		now, _ := filepath.EvalSymlinks(path)
		return now == resolved
	}}
	// To watch a folder that is there would be to watch all of its files.
	if err != nil {
		in.path = path
	}
	r.inputs = append(r.inputs, in)
	return resolved, err
}

// A result is what a format's function returned.
type result struct {
	value any
	err   error
	*record
	base *record // that of the result on which it was built, if any
}

// About how many bytes a result keeps for each of these.
const (
	perByteRead = 4
	perInput    = 256
	perPackage  = 700
	perEdge     = 100
)

func (r *result) size() int64 {
	size := r.bytes*perByteRead + int64(len(r.inputs))*perInput
	if x, ok := r.value.(*index); ok && x != nil {
		for pkg := range x.nodes {
			size += perPackage + int64(len(pkg.Requires))*perEdge
		}
	}
	return size
}

// Keep returns what read returns, and calls it again only when something that
// it looked at has changed. Callers share the value. It is for a route of a
// format's own, with the Project from [Provider.Open]; key tells its results apart.
func Keep[T any](ctx context.Context, p *Project, key string, read func(context.Context, *Project) (T, error)) (T, error) {
	value, _, err := keep(ctx, p, "format's "+key, read)
	return value, err
}

// keep is [Keep], and also returns a Project with the record of the call. That
// is nil only if ctx has ended.
func keep[T any](ctx context.Context, from *Project, key string, read func(context.Context, *Project) (T, error)) (T, *Project, error) {
	var value T
	isCurrent := func(r *result) bool {
		return r.isCurrent() && (r.base == from.record || r.base.isBare() && from.isBare() && slices.Equal(r.base.folders, from.folders))
	}
	key += "\x00" + from.Dir + "\x00" + from.Root + "\x00" + from.Home
	r, err := from.provider.results.Make(ctx, key, isCurrent, func(ctx context.Context) (r *result, _ error) {
		p := *from
		p.ctx = ctx
		p.record = &record{reach: reach{slices.Clone(from.folders), slices.Clone(from.stores), map[string]string{}}}
		maps.Copy(p.files, from.files)
		r = &result{record: p.record, base: from.record}
		// A watch calls this too, where nothing else would stop a panic.
		defer func() {
			if cause := recover(); cause != nil {
				r.err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		r.value, r.err = read(ctx, &p)
		r.err = p.provider.shown(r.err)
		return r, nil
	})
	if err != nil {
		return value, nil, err
	}
	p := *from
	p.record = r.record
	value, _ = r.value.(T)
	return value, &p, r.err
}

// isBare reports whether r only says what may be read, and is of no call.
func (r *record) isBare() bool { return r.files == nil }

// shown makes a format's error one that clients see. It may quote a file, and not
// every route masks its errors.
func (s *Provider) shown(err error) error {
	if err == nil {
		return nil
	}
	return resources.Failf("%s", s.masked(err.Error()))
}

func (s *Provider) masked(text string) string { return (*redact.Redactor)(s.opts.Mask).Text(text) }
