package files

import (
	"context"
	"errors"
	"io/fs"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/mimetype"
	"github.com/mcpres/mcpres/resources"
)

type folder struct {
	Entries []entry `json:"entries"`
}

type entry struct {
	Name     string `json:"name"`
	Type     string `json:"type"` // "file" or "folder"
	URI      string `json:"uri"`
	MIMEType string `json:"mime_type,omitempty"`
	Size     *int64 `json:"size,omitempty"`
}

func readFolder(ctx context.Context, req *resources.Request, root *confine.Root, name string) (*mcp.ReadResourceResult, error) {
	found, err := root.List(name)
	if err != nil {
		return nil, explain(err)
	}
	entries := make([]entry, 0, len(found))
	vars := resources.Vars{}
	for _, f := range found {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		e := entry{Name: f.Name(), Type: "folder"}
		vars["path"] = f.Path + "/"
		if !f.IsDir() {
			info, err := f.Info()
			if err != nil {
				continue // deleted meanwhile
			}
			size := info.Size()
			e.Type, e.Size, vars["path"] = "file", &size, f.Path
			e.MIMEType, _ = mimetype.ByName(e.Name)
		}
		if e.URI, err = req.URIFor(fileRoute, vars); err != nil {
			return nil, err
		}
		if req.Allows(ctx, e.URI) {
			entries = append(entries, e)
		}
	}
	return resources.JSON(folder{entries})
}

// list goes breadth first: the list is capped, and one deep folder such as
// node_modules would otherwise fill it.
func (t *Tree) list(ctx context.Context, _ *resources.Request, yield func(resources.Instance) bool) error {
	root, err := t.open()
	if err != nil {
		return ignoreMissing(err)
	}
	defer root.Close()
	for queue := []string{"."}; len(queue) > 0; queue = queue[1:] {
		if err := ctx.Err(); err != nil {
			return err
		}
		entries, err := root.List(queue[0])
		if err != nil && queue[0] == "." {
			return ignoreMissing(err)
		}
		for _, e := range entries {
			if e.IsDir() {
				if !e.Link { // its files have another name, and it may lead back up
					queue = append(queue, e.Path)
				}
				continue
			}
			info, err := e.Info()
			if err != nil || info.Size() > t.opts.MaxFileBytes {
				continue
			}
			mimeType, _ := mimetype.ByName(e.Path)
			if !yield(resources.Instance{Vars: resources.Vars{"path": e.Path}, Name: e.Path, MIMEType: mimeType, Size: info.Size()}) {
				return nil
			}
		}
	}
	return nil
}

func (t *Tree) complete(ctx context.Context, _ *resources.Request, _, prefix string) ([]string, error) {
	root, err := t.open()
	if err != nil {
		return nil, ignoreMissing(err)
	}
	defer root.Close()
	var paths []string
	err = root.Walk(ctx, prefix, func(e confine.Entry) error {
		if e.IsDir() {
			e.Path += "/"
		}
		paths = append(paths, e.Path)
		return fs.SkipDir
	})
	return paths, ignoreMissing(err)
}

func ignoreMissing(err error) error {
	var failure *confine.Error
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case errors.As(err, &failure):
		return explain(err)
	}
	return err
}
