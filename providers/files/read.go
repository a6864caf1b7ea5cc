package files

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/mask"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/view"
)

func (t *Tree) read(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
	s, err := t.open(ctx, req)
	if err != nil {
		return nil, err
	}
	defer s.close()
	name, wantFolder, err := s.target(req)
	if err != nil {
		return nil, err
	}
	f, err := s.find(ctx, name)
	if err != nil {
		return nil, err
	}
	if wantFolder && !f.info.IsDir() {
		return nil, resources.ErrNotFound
	}
	// The query is checked last, so that a missing file answers as a denied one.
	q, err := parseQuery(req, f.info.IsDir())
	if err != nil {
		return nil, err
	}
	if err := resources.Reserve(ctx, int64(q.page.Limit*q.linesPerMatch())*itemBytes); err != nil {
		return nil, err
	}
	var res *mcp.ReadResourceResult
	switch {
	case f.info.IsDir():
		res, err = s.readFolder(ctx, f.name, q)
	case q.grep != nil:
		res, err = s.grepFile(ctx, f, q)
	default:
		res, err = s.readFile(ctx, f)
	}
	return res, confine.Explain(err)
}

// readFile returns a file whole if it can, so that middleware sees all of it.
// The Mux's View then cuts it.
func (s *scope) readFile(ctx context.Context, f file) (*mcp.ReadResourceResult, error) {
	data, err := s.root.Read(ctx, f.name, s.opts.MaxFileBytes)
	if err == nil {
		return s.content(ctx, f, data)
	}
	if !errors.Is(err, confine.ErrTooLarge) {
		return nil, err
	}
	res, partErr := s.readPart(ctx, f)
	if errors.Is(partErr, view.ErrWhole) {
		return nil, err
	}
	return res, partErr
}

// readPart serves the part of a large file that the request asks for.
func (s *scope) readPart(ctx context.Context, f file) (*mcp.ReadResourceResult, error) {
	large, err := s.openLarge(ctx, f)
	if err != nil {
		return nil, err
	}
	defer large.closer.Close()
	res, err := view.ReadPart(ctx, s.req, view.Source{
		Data:     io.NewSectionReader(large, 0, large.stored.Size()),
		Size:     large.stored.Size(),
		Revision: fmt.Sprint(large.info.Size(), large.info.ModTime().UnixNano()),
		MIMEType: large.mimeType,
		Binary:   large.binary,
	})
	if err != nil {
		return nil, err
	}
	part, _ := view.PartOf(res.Contents[0])
	count, err := large.masksIn(part.Start, part.End)
	mask.Mark(res, count)
	return res, err
}
