package deps

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/parsed"
	"github.com/mcpres/mcpres/providers/internal/policy"
	"github.com/mcpres/mcpres/providers/internal/textenc"
)

// parseGrowth is about the most memory that a parse takes for each byte of a file.
const parseGrowth = 50

// A Project gives a [Format] the files of one project, and records what it looks
// at. It is for one call of one function, and not for concurrent use.
//
// A path is absolute, or from Root. Whatever a path or a link says, a Project
// reads only in the repository, in the folders given to [Project.AddStore] and
// [Project.Allow], and the files that [Project.Above] found. With no repository,
// the served folder and Root stand in for it.
type Project struct {
	Dir  string // the folder that has one of the format's Markers
	Root string // the folder of its workspace, or else Dir
	Home string // the user's home folder, or "" if there is none

	ctx      context.Context
	provider *Provider
	*record
}

// A reach is what a Project may read.
type reach struct {
	folders []string          // with all below them
	stores  []string          // those of the folders whose files never change
	files   map[string]string // further files, each with the folder that it must not leave
}

// holder returns the allowed folder that has path, which is clean and absolute.
func (r *reach) holder(path string) (string, bool) {
	i := slices.IndexFunc(r.folders, func(dir string) bool { return within(dir, path) })
	if i < 0 {
		return "", false
	}
	return r.folders[i], true
}

func (r *reach) inStore(path string) bool {
	return slices.ContainsFunc(r.stores, func(dir string) bool { return within(dir, path) })
}

// within reports whether path is dir or is below it. Both are clean.
func within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, string(filepath.Separator)))
	return ok && (rest == "" || rest[0] == filepath.Separator)
}

var errOutside = errors.New("it is outside the repository and the tool's own stores")

// Allow lets p read a file or folder that the user's own settings name. It must never
// come from a project's file.
func (p *Project) Allow(dir string) { p.allow(dir) }

// AddStore is [Project.Allow] for the tool's own store of packages, whose files
// are named by version. Once one is found, it is not checked again or watched.
func (p *Project) AddStore(dir string) { p.stores = append(p.stores, p.allow(dir)...) }

// allow returns the spellings of dir that it added.
func (p *Project) allow(dir string) []string {
	if dir == "" {
		return nil
	}
	spellings := []string{p.abs(dir)}
	if resolved, err := p.resolve(spellings[0]); err == nil && resolved != spellings[0] {
		spellings = append(spellings, resolved)
	}
	p.folders = append(p.folders, spellings...)
	return spellings
}

func (p *Project) abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(p.Root, path)
}

// Name returns what to call a file in a message: its path from the served folder,
// or from the store that has it.
func (p *Project) Name(path string) string {
	path = p.abs(path)
	from := p.provider.served()
	if i := slices.IndexFunc(p.stores, func(dir string) bool { return within(dir, path) }); i >= 0 && !within(from, path) {
		from = p.stores[i]
	}
	return relative(from, path)
}

func relative(from, path string) string {
	name, err := filepath.Rel(from, path)
	if err != nil {
		return filepath.Base(path)
	}
	return filepath.ToSlash(name)
}

// Above yields the path of each file called name in Dir or a folder above it,
// nearest first. These may be read even if they are outside the repository.
func (p *Project) Above(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := range upFrom(p.Dir) {
			path := filepath.Join(dir, name)
			if !p.exists(path) {
				continue
			}
			p.files[path] = dir
			if !yield(path) {
				return
			}
		}
	}
}

// upFrom yields dir and each folder above it.
func upFrom(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(dir) && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
	}
}

// find returns an allowed folder, and the name in it that path leads to. The
// error is [errOutside], or that of the system.
func (p *Project) find(path string) (dir, name string, err error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		resolved = path
	}
	dir, ok := p.holder(resolved)
	if !ok {
		dir, ok = p.files[path]
		if filepath.Dir(path) == p.Root { // which may be above the repository
			dir, ok = p.Root, true
		}
	}
	if !ok || !within(dir, resolved) {
		return "", "", errOutside
	}
	if dir == resolved { // It may be a single file that was allowed.
		dir = filepath.Dir(dir)
	}
	return dir, relative(dir, resolved), err
}

// RealPath returns the absolute path, free of links, that path leads to. It
// returns false if that is missing, or may not be read.
func (p *Project) RealPath(path string) (string, bool) {
	resolved, err := p.resolve(p.abs(path))
	if _, ok := p.holder(resolved); err != nil || !ok {
		return "", false
	}
	return resolved, true
}

// Exists reports whether there is a file or folder that p may read.
func (p *Project) Exists(path string) bool {
	path = p.abs(path)
	if !p.exists(path) {
		return false
	}
	_, _, err := p.find(path)
	return err == nil
}

// ReadDir returns a folder's entries, sorted by name. A link is an entry of its
// own. A missing folder has none.
func (p *Project) ReadDir(path string) ([]fs.DirEntry, error) {
	path = p.abs(path)
	p.stamp(path)
	entries, err := withFile(p.ctx, p, path, (*confine.Root).ReadDir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, confine.ErrNotDir) {
		return nil, nil
	}
	if err != nil {
		return nil, p.readError(err, p.Name(path))
	}
	return entries, nil
}

// ReadBytes returns a file's bytes. The error for a missing one is [fs.ErrNotExist].
func (p *Project) ReadBytes(path string) ([]byte, error) {
	path = p.abs(path)
	data, err := p.readFile(p.ctx, path, func(ctx context.Context) ([]byte, error) {
		return withFile(ctx, p, path, func(root *confine.Root, name string) ([]byte, error) {
			return root.Read(ctx, name, p.provider.opts.MaxFileBytes)
		})
	})
	if err != nil {
		return nil, p.readError(err, p.Name(path))
	}
	return data, nil
}

// withFile calls use for what path leads to, if p may read that.
func withFile[T any](ctx context.Context, p *Project, path string, use func(root *confine.Root, name string) (T, error)) (T, error) {
	var none T
	if err := ctx.Err(); err != nil {
		return none, err
	}
	dir, name, err := p.find(path)
	if err != nil {
		return none, err
	}
	// No project can swap a store's folders for links, so each step to the file
	// need not be checked again. That halves the time for a thousand files.
	if resolved := filepath.Join(dir, name); p.inStore(resolved) {
		dir, name = filepath.Split(resolved)
	}
	// A file that is asked for by name is read even if it is hidden, as .npmrc is.
	// A link to a credential file of another name is not.
	folder := confine.Folder{Dir: dir, Policy: policy.Options(installedPolicy)}
	if filepath.Base(name) == filepath.Base(path) {
		folder.Own = []string{name}
	}
	root, err := folder.Open(ctx)
	if err != nil {
		return none, err
	}
	defer root.Close()
	return use(root, name)
}

// readError names the file as a client knows it. A failure may pass, as a lack of
// file descriptors does, so the result that it leads to is not kept.
func (p *Project) readError(err error, shown string) error {
	if errors.Is(err, errOutside) {
		return fmt.Errorf("%s: %w", shown, err)
	}
	err = confine.Rename(err, shown)
	lasting := []error{fs.ErrNotExist, fs.ErrPermission, confine.ErrNotDir, confine.ErrNotRegular, confine.ErrTooLarge}
	if !slices.ContainsFunc(lasting, func(cause error) bool { return errors.Is(err, cause) }) {
		p.doubtful = true
	}
	return err
}

// Read calls parse with the text of a file, if there is such a file. The text is
// UTF-8, with no byte order mark and with "\n" for "\r\n". An error of parse, such
// as "line 3: no version", gets the file's name in front. A file with git's merge
// markers is an error that says so.
func (p *Project) Read(path string, parse func(text string) error) (found bool, err error) {
	path = p.abs(path)
	var size int64
	if info, err := os.Stat(path); err == nil {
		size = min(info.Size(), p.provider.opts.MaxFileBytes)
	}
	return p.parse(path, "", size, p.ReadBytes, parse)
}

// ReadUser is [Project.Read] for the user's or the machine's settings file, which
// may be anywhere. Its path must never come from a project's file. Errors call it
// shownName. If path is "" or /dev/null, there is no such file.
func (p *Project) ReadUser(path, shownName string, parse func(text string) error) (found bool, err error) {
	if path == "" {
		return false, nil
	}
	read := func(path string) ([]byte, error) {
		data, err := p.readFile(p.ctx, path, func(ctx context.Context) ([]byte, error) {
			return confine.ReadPath(ctx, path, shownName, maxUserFileBytes)
		})
		switch {
		case errors.Is(err, confine.ErrNotRegular):
			return nil, fs.ErrNotExist
		case err != nil:
			return nil, p.readError(err, shownName)
		}
		return data, nil
	}
	return p.parse(p.abs(path), shownName, 0, read, parse)
}

const maxUserFileBytes = 1 << 20

func (p *Project) parse(path, shownName string, size int64, read func(string) ([]byte, error), parse func(string) error) (found bool, err error) {
	ctx, done, err := parsed.Room(p.ctx, size*parseGrowth)
	if err != nil {
		return false, err
	}
	defer done()
	// What parse itself reads must not wait for room again.
	defer func(outer context.Context) { p.ctx = outer }(p.ctx)
	p.ctx = ctx

	data, err := read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	data, _, err = textenc.Decode(data)
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	if err == nil && !p.inStore(path) {
		err = checkMerged(text)
	}
	if err == nil {
		err = parse(text)
	}
	if err != nil {
		if shownName == "" {
			shownName = p.Name(path)
		}
		return true, fmt.Errorf("%s: %w", shownName, err)
	}
	return true, nil
}

// checkMerged fails if git left a conflict in text. Some formats would still
// parse, and give the versions of both sides.
func checkMerged(text string) error {
	const marker = "<<<<<<< "
	at := 0
	if !strings.HasPrefix(text, marker) {
		if at = strings.Index(text, "\n"+marker) + 1; at == 0 {
			return nil
		}
	}
	return fmt.Errorf("line %d: the file has merge conflict markers; finish the merge", strings.Count(text[:at], "\n")+1)
}

// Getenv returns a variable of the server's environment.
func (p *Project) Getenv(key string) string {
	value := os.Getenv(key)
	p.inputs = append(p.inputs, input{same: func() bool { return os.Getenv(key) == value }})
	return value
}

// Variables yields the name and value of each variable of the server's environment
// that starts with prefix and is not empty.
func (p *Project) Variables(prefix string) iter.Seq2[string, string] {
	all := os.Environ()
	p.inputs = append(p.inputs, input{same: func() bool { return slices.Equal(os.Environ(), all) }})
	return func(yield func(name, value string) bool) {
		for _, variable := range all {
			name, value, _ := strings.Cut(variable, "=")
			if strings.HasPrefix(name, prefix) && value != "" && !yield(name, value) {
				return
			}
		}
	}
}

// Context returns the context for work inside the parse function of
// [Project.Read]. It holds the memory that Read has set aside for that.
func (p *Project) Context() context.Context { return p.ctx }
