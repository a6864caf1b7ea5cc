// Package confine reads files that others control, without leaving their
// folder, blocking, or reading without bound, and only those that the policy
// serves. Every provider opens a user's files through a [Folder].
//
// Names are slash-separated and relative to a root, as in io/fs; "" and "."
// are the root itself. Symbolic links work, absolute ones too, as long as they
// stay inside the root. Apart from a context's, every error is an [*Error],
// whose text is fit to show to a client.
package confine

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"math"
	"os"

	"github.com/mcpres/mcpres/providers/internal/policy"
	"github.com/mcpres/mcpres/resources"
)

// DefaultLimit is the size limit that a limit of zero or less stands for.
const DefaultLimit = 8 << 20

// A Root is an open folder. It is safe for concurrent use. Hold one for a
// request, not for longer: it does not notice that the folder was replaced.
type Root struct {
	// Refused, if it is set, is called for each entry that a listing or a walk
	// leaves out by the policy. Git's own folder is not worth a mention.
	Refused func(name string, isDir bool, why *policy.Refusal)

	fsys  fs.FS
	os    *os.Root // nil for a Folder's FS
	judge *policy.Judge
}

// Close closes r.
func (r *Root) Close() error {
	if r.os == nil {
		return nil
	}
	return r.os.Close()
}

// ReadPath reads a regular file at a path that the host chose, such as the user's
// own settings. It follows links anywhere, and applies no policy. Errors call the
// file shown.
func ReadPath(ctx context.Context, path, shown string, limit int64) ([]byte, error) {
	return read(ctx, shown, limit, func() (fs.File, error) { return os.OpenFile(path, openFlags, 0) })
}

// Read reads a regular file of at most limit bytes. Inside a read of a
// resource, it first waits for room to hold them.
func (r *Root) Read(ctx context.Context, name string, limit int64) ([]byte, error) {
	return read(ctx, name, limit, func() (fs.File, error) { return r.open(name) })
}

// ReadDir is like [Root.List], but follows no link, and leaves out only what
// the policy refuses.
func (r *Root) ReadDir(name string) ([]fs.DirEntry, error) {
	d, err := r.OpenDir(context.Background(), name)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	var entries []fs.DirEntry
	for _, n := range d.names {
		if d.serves(n) {
			entries = append(entries, lazyEntry{n, d})
		}
	}
	return entries, nil
}

// OpenFile opens a regular file of any size.
func (r *Root) OpenFile(name string) (fs.File, fs.FileInfo, error) {
	f, err := r.open(name)
	return describeOpened(name, f, err)
}

// describeOpened takes the results of opening name, and checks that it is
// still a regular file.
func describeOpened(name string, f fs.File, err error) (fs.File, fs.FileInfo, error) {
	if err != nil {
		return nil, nil, newError(name, err)
	}
	info, err := f.Stat()
	if err == nil {
		err = checkRegular(info)
	}
	if err != nil {
		f.Close()
		return nil, nil, newError(name, err)
	}
	return f, info, nil
}

// Stat describes what name leads to.
func (r *Root) Stat(name string) (fs.FileInfo, error) {
	_, info, err := r.resolve(name)
	return info, newError(name, err)
}

// Resolve returns the name, free of links, of what name leads to.
func (r *Root) Resolve(name string) (string, error) {
	resolved, _, err := r.resolve(name)
	return resolved, newError(name, err)
}

func (r *Root) open(name string) (fs.File, error) {
	resolved, info, err := r.resolve(name)
	if err != nil {
		return nil, err
	}
	if err := checkRegular(info); err != nil {
		return nil, err
	}
	return r.fsys.Open(resolved)
}

// read tries again if the file is written meanwhile, which could mix two
// versions. A file that never rests, such as a log, is returned as last read.
func read(ctx context.Context, name string, limit int64, open func() (fs.File, error)) ([]byte, error) {
	if limit <= 0 {
		limit = DefaultLimit
	}
	var reserved int64
	reserve := func(size int64) error {
		more := max(size-reserved, 0)
		reserved += more
		return resources.Reserve(ctx, more)
	}
	for try := 1; ; try++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		f, err := open()
		if err != nil {
			return nil, newError(name, err)
		}
		data, steady, err := readOnce(f, min(limit, math.MaxInt-bytes.MinRead), reserve)
		f.Close()
		if err != nil && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil || steady || try == 3 {
			return data, newError(name, err)
		}
	}
}

func readOnce(f fs.File, limit int64, reserve func(size int64) error) (data []byte, steady bool, err error) {
	before, err := f.Stat()
	if err != nil {
		return nil, false, err
	}
	if err := checkRegular(before); err != nil {
		return nil, false, err
	}
	if before.Size() > limit {
		return nil, false, TooLarge(limit)
	}
	if err := reserve(before.Size()); err != nil {
		return nil, false, err
	}
	buf := bytes.NewBuffer(make([]byte, 0, max(before.Size(), 0)+bytes.MinRead))
	n, err := buf.ReadFrom(io.LimitReader(f, limit+1))
	if err != nil {
		return nil, false, err
	}
	if n > limit {
		return nil, false, TooLarge(limit)
	}
	after, err := f.Stat()
	if err != nil {
		return nil, false, err
	}
	return buf.Bytes(), after.Size() == before.Size() && after.ModTime().Equal(before.ModTime()), nil
}

func checkRegular(info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return ErrIsDir
	case !info.Mode().IsRegular():
		return ErrNotRegular
	}
	return nil
}

// rootFS is an os.Root whose Open cannot block.
type rootFS struct {
	fs.ReadLinkFS
	root *os.Root
}

func (f rootFS) Open(name string) (fs.File, error) {
	file, err := f.root.OpenFile(name, openFlags, 0)
	if err != nil {
		return nil, err
	}
	return file, nil
}
