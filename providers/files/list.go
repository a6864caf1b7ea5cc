package files

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"path"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/text/unicode/norm"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/resources"
)

// maxCompletions bounds the values that one completion makes. A client is sent
// only the first 100, with the count.
const maxCompletions = 10_000

// list goes breadth first: the list is capped, and one deep folder would
// otherwise fill it.
func (t *Tree) list(ctx context.Context, req *resources.Request, yield func(resources.Instance) bool) error {
	s, err := t.open(ctx, req)
	if err != nil {
		return unlessMissing(err)
	}
	defer s.close()
	for queue := []string{"."}; len(queue) > 0; queue = queue[1:] {
		dir, err := s.root.OpenDir(ctx, queue[0])
		if err != nil {
			if queue[0] == "." || ctx.Err() != nil {
				return unlessMissing(err)
			}
			continue
		}
		folders, goOn := s.listFiles(ctx, dir, yield)
		if !goOn {
			return ctx.Err()
		}
		queue = append(queue, folders...)
	}
	return nil
}

// listFiles yields the files in dir, closes it, and returns its folders.
func (s *scope) listFiles(ctx context.Context, dir *confine.Dir, yield func(resources.Instance) bool) (folders []string, goOn bool) {
	defer dir.Close()
	for e := range dir.Entries("") {
		if ctx.Err() != nil {
			return nil, false
		}
		// A linked folder's files have another name, and it may lead back up.
		if e.IsDir() && e.Link {
			continue
		}
		if e.IsDir() {
			folders = append(folders, e.Path)
			continue
		}
		info, err := e.Info()
		if err != nil || info.Size() > s.opts.MaxFileBytes {
			continue
		}
		instance := resources.Instance{
			Vars:     resources.Vars{"path": e.Path},
			Name:     e.Path,
			MIMEType: s.listedType(e, info.Size()),
			Size:     info.Size(),
		}
		if !info.ModTime().IsZero() { // as it is in an embed.FS
			instance.Annotations = &mcp.Annotations{LastModified: info.ModTime().UTC().Format(time.RFC3339)}
		}
		if !yield(instance) {
			return nil, false
		}
	}
	return folders, true
}

// complete completes a path by one element, as a shell does. Folders end in a
// slash.
func (t *Tree) complete(ctx context.Context, req *resources.Request, variable, prefix string) ([]string, error) {
	if variable != "path" {
		return nil, nil // a variable of the base
	}
	s, err := t.open(ctx, req)
	if err != nil {
		return nil, unlessMissing(err)
	}
	defer s.close()
	folder, start := path.Split(prefix)
	dir, err := s.openOffered(ctx, folder)
	if dir == nil {
		return nil, err
	}
	defer dir.Close()
	var paths []string
	for e := range startingWith(dir, start) {
		if ctx.Err() != nil {
			break
		}
		if len(paths) == maxCompletions {
			return paths, resources.ErrMore
		}
		if s.has(e.Path) {
			paths = append(paths, s.offeredPath(e))
		}
	}
	return paths, ctx.Err()
}

// startingWith yields the entries whose names start with start, in any Unicode form.
func startingWith(dir *confine.Dir, start string) iter.Seq[confine.Entry] {
	if isASCII(start) {
		return dir.Starting(start)
	}
	start = norm.NFC.String(start)
	return dir.Select(func(name string) bool { return strings.HasPrefix(norm.NFC.String(name), start) })
}

// offeredPath returns the value of the variable path for e.
func (s *scope) offeredPath(e confine.Entry) string {
	if e.IsDir() {
		return s.prefix + e.Path + "/"
	}
	return s.prefix + e.Path
}

// openOffered opens a folder for completion or suggestions. The folder is as a
// client wrote it: "", or with a slash at its end. The result is nil if it has
// nothing to offer.
func (s *scope) openOffered(ctx context.Context, folder string) (*confine.Dir, error) {
	folder, hasPrefix := strings.CutPrefix(folder, s.prefix)
	if folder == "" && hasPrefix {
		dir, err := s.root.OpenDir(ctx, ".")
		return dir, unlessMissing(err)
	}
	name := strings.TrimSuffix(folder, "/")
	if !fs.ValidPath(name) || name == "." || !hasPrefix {
		return nil, nil
	}
	dir, err := s.root.OpenDir(ctx, s.storedName(ctx, name))
	if err != nil {
		return nil, ctx.Err()
	}
	return dir, nil
}

// unlessMissing lets a root that does not exist yet count as empty.
func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, resources.ErrNotFound) {
		return nil
	}
	return confine.Explain(err)
}
