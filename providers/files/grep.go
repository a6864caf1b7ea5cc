package files

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/mimetype"
	"github.com/mcpres/mcpres/providers/mask"
	"github.com/mcpres/mcpres/resources"
)

type grepResult struct {
	Matches []match `json:"matches"`
	pageEnd
}

// A match is a line that matches, with the lines around it. In an answer, those
// of one file are joined.
type match struct {
	URI   string   `json:"uri,omitempty"`   // only in a file's first
	Lines []string `json:"lines,omitempty"` // as grep prints them: "12:matches" and "13-is context"
	Count int      `json:"count,omitempty"` // in place of Lines

	line  int
	masks int
}

// A position is where a page of matches ends, as its cursor holds it.
type position struct {
	path string
	line int // math.MaxInt once the file is done
}

func (p position) key() string { return strconv.Itoa(p.line) + ":" + p.path }

func parsePosition(key string) position {
	digits, path, _ := strings.Cut(key, ":")
	line, _ := strconv.Atoi(digits) // the first page has no key, and starts at 0
	return position{path, line}
}

// A grepJob is the search of one file.
type grepJob struct {
	file
	uri  string // see uriOfJob
	open func() (fs.File, fs.FileInfo, error)
	dir  *confine.Dir // held open for the job; nil for a file searched alone

	done  int // the last line that has been searched, on this page or an earlier one
	shown int // the last line that is in matches

	matches []match
	err     error // why the file, or the rest of it, was not searched
}

func (s *scope) grepFile(ctx context.Context, f file, q query) (*mcp.ReadResourceResult, error) {
	job := &grepJob{file: f, done: parsePosition(q.page.After).line}
	job.open = func() (fs.File, fs.FileInfo, error) { return s.root.OpenFile(f.name) }
	scanner := s.newScanner(q)
	defer scanner.close()
	scanner.scan(ctx, job)
	if job.err != nil && len(job.matches) == 0 {
		return nil, job.err
	}
	return s.pageOfMatches(ctx, q, []*grepJob{job}, "")
}

func (s *scope) grepFolder(ctx context.Context, dir *confine.Dir, q query) (*mcp.ReadResourceResult, error) {
	after := parsePosition(q.page.After)
	pool := s.startGrepPool(ctx, q)
	defer pool.stop()
	err := s.search(pool.ctx, dir, q, after.path, func(e confine.Entry) bool {
		job := s.newGrepJob(ctx, e, after)
		return job == nil || pool.submit(job)
	})
	if err != nil && pool.ctx.Err() == nil {
		return nil, err
	}
	reports, stoppedAt := pool.results()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return s.pageOfMatches(ctx, q, reports, stoppedAt)
}

// newGrepJob returns nil if e is not to be searched.
func (s *scope) newGrepJob(ctx context.Context, e confine.Entry, after position) *grepJob {
	switch _, binary := mimetype.ByName(e.Path); {
	case binary:
		s.passOver(ctx, e.Path, false, binaryFiles)
		return nil
	case e.Link:
		s.passOver(ctx, e.Path, false, links)
		return nil
	case after == position{e.Path, math.MaxInt}:
		return nil
	}
	job := &grepJob{file: file{name: e.Path, maskedAs: e.Path}, open: e.OpenFile, dir: e.Dir}
	if restricted := !s.req.Allows(ctx, ""); restricted { // Only a Mux that denies nothing allows "".
		var allowed bool
		if job.uri, allowed = s.uriOf(ctx, e.Path, false); !allowed {
			return nil
		}
	}
	if e.Path == after.path {
		job.done = after.line
	}
	return job
}

// uriOfJob makes a URI only when it is needed, since most files have no match.
func (s *scope) uriOfJob(ctx context.Context, job *grepJob) string {
	if job.uri == "" {
		job.uri, _ = s.uriOf(ctx, job.name, false)
	}
	return job.uri
}

func (s *scope) pageOfMatches(ctx context.Context, q query, jobs []*grepJob, stoppedAt string) (*mcp.ReadResourceResult, error) {
	found := findings[match]{stoppedAt: stoppedAt}
	for _, job := range jobs {
		for _, m := range job.matches {
			found.add(q, position{job.name, m.line}.key(), m)
		}
		if len(found.items) > q.page.Limit {
			break
		}
		if errors.Is(job.err, errBinary) {
			s.passOver(ctx, job.name, false, binaryFiles)
		} else if job.err != nil {
			s.skipped.addFailure(job.err)
		}
	}
	matches, end, err := found.page(q, s.skipped.lines())
	if err != nil {
		return nil, err
	}
	byFile, masks := []match{}, 0
	for _, m := range matches {
		masks += m.masks
		if last := len(byFile) - 1; m.URI == "" {
			byFile[last].Lines = append(byFile[last].Lines, m.Lines...)
		} else {
			byFile = append(byFile, m)
		}
	}
	res, err := resources.JSON(grepResult{byFile, end})
	mask.Mark(res, masks)
	return res, err
}
