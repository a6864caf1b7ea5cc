package files

import (
	"context"
	"io/fs"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/mimetype"
	"github.com/mcpres/mcpres/resources"
)

type listing struct {
	Entries []entry  `json:"entries"`
	Skipped []string `json:"skipped,omitempty"` // folders that a glob could not look into, each with the cause
	Next    string   `json:"next,omitempty"`
	Note    string   `json:"note,omitempty"`
}

type entry struct {
	Name     string `json:"name"`
	Path     string `json:"path,omitempty"` // only for a glob
	Type     string `json:"type"`           // "file" or "folder"
	URI      string `json:"uri"`
	MIMEType string `json:"mime_type,omitempty"`
	Size     *int64 `json:"size,omitempty"`
	Ignored  bool   `json:"ignored,omitempty"`

	found confine.Entry
}

func (s *scope) readFolder(ctx context.Context, name string, q query) (*mcp.ReadResourceResult, error) {
	dir, err := s.root.OpenDir(ctx, name)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	switch {
	case q.grep != nil:
		return s.grepFolder(ctx, dir, q)
	case q.glob != nil:
		return s.globFolder(ctx, dir, q)
	case q.paged:
		return s.pageOfFolder(ctx, dir, q.page)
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
	return resources.JSON(listing{Entries: present})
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

func (s *scope) pageOfFolder(ctx context.Context, dir *confine.Dir, page resources.Page) (*mcp.ReadResourceResult, error) {
	p := newPager[entry](s.req, page)
	err := s.eachEntry(ctx, dir, page.After, func(e entry) bool { return !s.addDetails(&e) || p.add(e.Name, e) })
	if err != nil {
		return nil, err
	}
	entries, next, err := p.finish(0)
	if err != nil {
		return nil, err
	}
	return resources.JSON(listing{Entries: entries, Next: next})
}

// eachEntry yields the entries of a listing whose names come after the given one.
func (s *scope) eachEntry(ctx context.Context, dir *confine.Dir, after string, yield func(entry) bool) error {
	for found := range dir.Entries(after) {
		if err := ctx.Err(); err != nil {
			return err
		}
		ignored := s.leavesOut(found)
		if found.Name() == after || ignored && s.opts.HideIgnored {
			continue
		}
		e, ok := s.newEntry(ctx, found)
		e.Ignored = ignored
		if ok && !yield(e) {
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

func (s *scope) globFolder(ctx context.Context, dir *confine.Dir, q query) (*mcp.ReadResourceResult, error) {
	p, late := newPager[entry](s.req, q.page), outOfTime(ctx)
	err := s.search(ctx, dir, q, q.page.After, func(found confine.Entry) bool {
		if found.Path == q.page.After {
			return true
		}
		e, ok := s.newEntry(ctx, found)
		e.Path = found.Path
		if ok && s.addDetails(&e) && p.add(e.Path, e) && late() {
			p.stoppedAt = e.Path
		}
		return !p.more && p.stoppedAt == ""
	})
	if err != nil {
		return nil, err
	}
	skipped := s.skipped.lines()
	entries, next, err := p.finish(jsonSize(skipped))
	if err != nil {
		return nil, err
	}
	return resources.JSON(listing{Entries: entries, Skipped: skipped, Next: next, Note: p.note(q.glob)})
}

// search yields what the query's glob, if any, matches under dir. It goes in
// order of path, from the first that is not before from. For a grep, it yields
// only files.
//
// It leaves out ignored files, unless dir is itself ignored: whoever names such
// a folder wants it searched, and an empty result would mislead them.
func (s *scope) search(ctx context.Context, dir *confine.Dir, q query, from string, yield func(confine.Entry) bool) error {
	searchAll := !s.opts.HideIgnored && s.ignore.Ignored(dir.Path(), true)
	visit := func(e confine.Entry) error {
		rel := strings.TrimPrefix(e.Path[len(dir.Path()):], "/")
		matches := e.Path >= from && (q.grep == nil || !e.IsDir()) && (q.glob == nil || q.glob.matches(rel, e.IsDir()))
		enter := e.IsDir() && (q.glob == nil || q.glob.reaches(rel))
		switch {
		case !matches && !enter:
			return fs.SkipDir
		case !searchAll && (matches && s.leavesOut(e) || !matches && s.ignore.IgnoredByName(e)):
			return fs.SkipDir
		case matches && !yield(e):
			return fs.SkipAll
		case !enter:
			return fs.SkipDir
		}
		return nil
	}
	return dir.WalkFrom(ctx, from, visit, func(folder confine.Entry, err error) {
		if _, allowed := s.uriOf(ctx, folder.Path, true); allowed {
			s.skipped.add(err)
		}
	})
}
