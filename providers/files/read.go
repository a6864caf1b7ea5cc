package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/view"
)

func (t *Tree) read(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
	name, wantFolder, err := t.target(req)
	if err != nil {
		return nil, err
	}
	s, err := t.open(req)
	if err != nil {
		return nil, err
	}
	defer s.close()
	name, info, err := s.find(ctx, name)
	if err != nil {
		return nil, err
	}
	if wantFolder && !info.IsDir() {
		return nil, resources.ErrNotFound
	}
	// The query is checked last, so that a missing file answers as a denied one.
	q, err := parseQuery(req, info.IsDir())
	if err != nil {
		return nil, err
	}
	if err := resources.Reserve(ctx, int64(q.page.Limit)*itemBytes); err != nil {
		return nil, err
	}
	var res *mcp.ReadResourceResult
	switch {
	case q.grep != nil && !info.IsDir():
		res, err = s.grepFile(ctx, name, q)
	case info.IsDir():
		res, err = s.readFolder(ctx, name, q)
	default:
		res, err = s.readFile(ctx, name)
	}
	return res, confine.Explain(err)
}

// readFile returns a file whole if it can, so that middleware sees all of it.
// The Mux's View then cuts it.
func (s *scope) readFile(ctx context.Context, name string) (*mcp.ReadResourceResult, error) {
	data, err := s.root.Read(ctx, name, s.opts.MaxFileBytes)
	if err == nil {
		return content(name, data)
	}
	if !errors.Is(err, confine.ErrTooLarge) {
		return nil, err
	}
	res, partErr := s.readPart(ctx, name)
	if errors.Is(partErr, view.ErrWhole) {
		return nil, err
	}
	return res, partErr
}

// readPart serves the part of a large file that the request asks for.
func (s *scope) readPart(ctx context.Context, name string) (*mcp.ReadResourceResult, error) {
	f, info, err := s.root.OpenFile(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, ok := f.(io.ReaderAt)
	if !ok {
		return nil, view.ErrWhole
	}
	head, err := readHead(io.NewSectionReader(data, 0, info.Size()))
	if err != nil {
		return nil, confine.Rename(err, name)
	}
	mimeType, binary := typeOf(name, head)
	var start int64
	if !binary && hasPrefix(head, utf8Mark) {
		start = int64(len(utf8Mark))
	}
	return view.ReadPart(ctx, s.req, view.Source{
		Data:     io.NewSectionReader(data, start, info.Size()-start),
		Size:     info.Size() - start,
		Revision: revision(info),
		MIMEType: mimeType,
		Binary:   binary || isUTF16(head),
	})
}

func revision(info fs.FileInfo) string { return fmt.Sprint(info.Size(), info.ModTime().UnixNano()) }
