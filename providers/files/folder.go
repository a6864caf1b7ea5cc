package files

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/mimetype"
	"github.com/mcpres/mcpres/providers/internal/policy"
	"github.com/mcpres/mcpres/resources"
)

type listing struct {
	Entries []entry `json:"entries"`
	pageEnd
}

type entry struct {
	Name     string `json:"name"`
	Path     string `json:"path,omitempty"` // only for a glob
	Type     string `json:"type"`           // "file" or "folder"
	URI      string `json:"uri"`
	MIMEType string `json:"mime_type,omitempty"`
	Size     *int64 `json:"size,omitempty"`

	found confine.Entry
}

func (s *scope) readFolder(ctx context.Context, name string, q query) (*mcp.ReadResourceResult, error) {
	dir, err := s.root.OpenDir(ctx, name)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	s.root.Refused = func(name string, isDir bool, why *policy.Refusal) {
		if itself, inside := q.wants(dir, name, isDir); itself || inside {
			s.passOver(ctx, name, isDir, why.Kind())
		}
	}
	switch {
	case q.grep != nil:
		return s.grepFolder(ctx, dir, q)
	case q.glob != nil:
		return s.globFolder(ctx, dir, q)
	case q.paged:
		return s.pageOfFolder(ctx, dir, q)
	}
	return s.wholeFolder(ctx, dir)
}

func (s *scope) wholeFolder(ctx context.Context, dir *confine.Dir) (*mcp.ReadResourceResult, error) {
	limit := s.req.MaxResultBytes()
	if err := resources.Reserve(ctx, min(int64(dir.Len())*itemBytes, 3*int64(limit))); err != nil {
		return nil, err
	}
	entries, size := []entry{}, 0
	err := s.eachEntry(ctx, dir, "", func(e entry) bool {
		entries = append(entries, e)
		size += leastEncodedSize(e)
		return size <= limit
	})
	if err != nil {
		return nil, err
	}
	if size > limit {
		return nil, resources.Failf("the listing is over the limit of %d bytes (MaxResultBytes); read it in pages, with ?limit=%d", limit, defaultLimit)
	}
	// Only now that the listing may fit is the system asked about each file.
	present := entries[:0]
	for _, e := range entries {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if s.addDetails(&e) {
			present = append(present, e)
		}
	}
	return resources.JSON(listing{present, pageEnd{Skipped: s.skipped.lines()}})
}

// leastEncodedSize returns how much of a reply e takes, if nothing in it needs
// escaping.
func leastEncodedSize(e entry) int {
	size := len(`{\"name\":\"\",\"type\":\"\",\"uri\":\"\"},`) + len(e.Name) + len(e.Type) + len(e.URI)
	if e.MIMEType != "" {
		size += len(`,\"mime_type\":\"\"`) + len(e.MIMEType)
	}
	if !e.found.IsDir() {
		size += len(`,\"size\":0`)
	}
	return size
}

func (s *scope) pageOfFolder(ctx context.Context, dir *confine.Dir, q query) (*mcp.ReadResourceResult, error) {
	found := findings[entry]{}
	err := s.eachEntry(ctx, dir, q.page.After, func(e entry) bool { return !s.addDetails(&e) || found.add(q, e.Name, e) })
	if err != nil {
		return nil, err
	}
	return s.pageOfEntries(q, found)
}

func (s *scope) globFolder(ctx context.Context, dir *confine.Dir, q query) (*mcp.ReadResourceResult, error) {
	found, late := findings[entry]{}, outOfTime(ctx)
	err := s.search(ctx, dir, q, q.page.After, func(match confine.Entry) bool {
		e, ok := s.newEntry(ctx, match)
		e.Path = match.Path
		if e.Path == q.page.After || !ok || !s.addDetails(&e) {
			return true
		}
		if late() {
			found.stoppedAt = e.Path
		}
		return found.add(q, e.Path, e) && found.stoppedAt == ""
	})
	if err != nil {
		return nil, err
	}
	return s.pageOfEntries(q, found)
}

func (s *scope) pageOfEntries(q query, found findings[entry]) (*mcp.ReadResourceResult, error) {
	entries, end, err := found.page(q, s.skipped.lines())
	if err != nil {
		return nil, err
	}
	return resources.JSON(listing{entries, end})
}

// eachEntry yields the entries of a listing whose names come after the given one.
func (s *scope) eachEntry(ctx context.Context, dir *confine.Dir, after string, yield func(entry) bool) error {
	for found := range dir.Entries(after) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if found.Name() == after || !s.has(found.Path) {
			continue
		}
		if e, ok := s.newEntry(ctx, found); ok && !yield(e) {
			break
		}
	}
	return nil
}

// newEntry returns what the name of found tells, and whether the caller may see it.
func (s *scope) newEntry(ctx context.Context, found confine.Entry) (entry, bool) {
	uri, allowed := s.uriOf(ctx, found.Path, found.IsDir())
	e := entry{Name: found.Name(), Type: "folder", URI: uri, found: found}
	if !found.IsDir() {
		e.Type = "file"
		e.MIMEType, _ = mimetype.ByName(e.Name)
	}
	return e, allowed
}

// addDetails fills in a file's size and checks its type. It returns false if the
// file is gone.
func (s *scope) addDetails(e *entry) bool {
	if e.found.IsDir() {
		return true
	}
	info, err := e.found.Info()
	if err != nil {
		return false
	}
	size := info.Size()
	e.Size, e.MIMEType = &size, s.listedType(e.found, size)
	return true
}
