package kit

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/policy"
	"github.com/mcpres/mcpres/providers/internal/textenc"
	"github.com/mcpres/mcpres/resources"
)

// FolderOptions configures a [Folder]. Zero values are the defaults.
type FolderOptions struct {
	// MaxFileBytes is the size of the largest file read. The default is 8 MiB.
	MaxFileBytes int64

	// Policy loosens the rules for which files are served.
	Policy Policy
}

// A Folder reads and watches files that others control. It never leaves the
// folder, blocks on a special file, or reads without bound, and it refuses
// the files that the [Policy] does not serve.
//
// Names are slash-separated and relative to the folder, as in [io/fs].
// Symbolic links work as long as they stay inside it. The error for a missing
// file is both [fs.ErrNotExist] and [resources.ErrNotFound]. That for a refused
// one is only the latter, and names the rule.
//
// A Folder holds nothing open, and is safe for concurrent use.
type Folder struct {
	place        confine.Folder
	maxFileBytes int64
}

// NewFolder returns the folder dir, which need not exist yet. A relative dir is
// taken from the working directory of now. Nil opts are the defaults.
func NewFolder(dir string, opts *FolderOptions) *Folder {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	opts = cmp.Or(opts, &FolderOptions{})
	return &Folder{confine.Folder{Dir: dir, Policy: policy.Options(opts.Policy)}, opts.MaxFileBytes}
}

// Own returns a folder like f that also reads the named files and folders, which
// a provider exists to read, even if they are ignored, start with a dot or hold
// credentials. The policy still holds for the names inside them, and for what they
// link to. Never pass it a name that a client chose.
func (f *Folder) Own(names ...string) *Folder {
	owner := *f
	owner.place.Own = slices.Concat(f.place.Own, names)
	return &owner
}

// Dir returns the folder's absolute path.
func (f *Folder) Dir() string { return f.place.Dir }

// ReadFile returns the bytes of a regular file. Before it reads a large one, it
// waits for room with [resources.Reserve]. It reads again if the file was written
// meanwhile.
func (f *Folder) ReadFile(ctx context.Context, name string) ([]byte, error) {
	return withRoot(ctx, f, name, func(root *confine.Root) ([]byte, error) {
		return root.Read(ctx, name, f.maxFileBytes)
	})
}

// ReadText returns a file as UTF-8 with no byte order mark. The file is UTF-8,
// or UTF-16 with a mark; anything else is an error that gives the line. Line
// ends are kept.
func (f *Folder) ReadText(ctx context.Context, name string) (string, error) {
	data, err := f.ReadFile(ctx, name)
	if err != nil {
		return "", err
	}
	text, _, err := textenc.Decode(data)
	if err != nil {
		return "", resources.Failf("%s: %w", name, err)
	}
	return string(text), nil
}

// ReadDir returns the regular files and the folders in the named folder, sorted
// by name. A link is described by what it leads to, and is left out if it is
// broken or leads outside. The folder itself is ".".
func (f *Folder) ReadDir(ctx context.Context, name string) ([]fs.DirEntry, error) {
	return withRoot(ctx, f, name, func(root *confine.Root) ([]fs.DirEntry, error) {
		dir, err := root.OpenDir(ctx, name)
		if err != nil {
			return nil, err
		}
		defer dir.Close()
		var entries []fs.DirEntry
		for e := range dir.Entries("") {
			e.DirEntry = laterEntry{e.DirEntry, f, e.Path}
			entries = append(entries, e)
		}
		return entries, nil
	})
}

// A laterEntry can be described after its folder is closed.
type laterEntry struct {
	fs.DirEntry
	folder *Folder
	path   string
}

func (e laterEntry) Info() (fs.FileInfo, error) { return e.folder.Stat(e.path) }

// Stat describes the file or folder that name leads to.
func (f *Folder) Stat(name string) (fs.FileInfo, error) {
	return withRoot(context.Background(), f, name, func(root *confine.Root) (fs.FileInfo, error) { return root.Stat(name) })
}

// withRoot calls use with the folder open, and makes any error one about name
// that a client may see.
func withRoot[T any](ctx context.Context, f *Folder, name string, use func(*confine.Root) (T, error)) (T, error) {
	var none T
	root, err := f.place.Open(ctx)
	if err != nil {
		return none, confine.Explain(confine.Rename(err, name))
	}
	defer root.Close()
	result, err := use(root)
	if err != nil {
		return none, confine.Explain(err)
	}
	return result, nil
}
