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
	"github.com/mcpres/mcpres/resources"
)

type grepResult struct {
	Matches []match  `json:"matches"`
	Skipped []string `json:"skipped,omitempty"` // what could not be searched, each with the cause
	Next    string   `json:"next,omitempty"`
	Note    string   `json:"note,omitempty"`
}

type match struct {
	Path string `json:"path"`
	URI  string `json:"uri"`
	Line int    `json:"line"`
	Text string `json:"text"`
	Cut  bool   `json:"cut,omitempty"` // Text is not the whole line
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
	path, uri string
	afterLine int
	open      func() (fs.File, fs.FileInfo, error)
	dir       *confine.Dir // held open for the job; nil for a file searched alone

	matches []match
	err     error // why the file, or the rest of it, was not searched
}

func (s *scope) grepFile(ctx context.Context, name string, q query) (*mcp.ReadResourceResult, error) {
	uri, _ := s.uriOf(ctx, name, false)
	job := &grepJob{path: name, uri: uri, afterLine: parsePosition(q.page.After).line}
	job.open = func() (fs.File, fs.FileInfo, error) { return s.root.OpenFile(name) }
	scanner := s.newScanner(ctx, q)
	defer scanner.close()
	scanner.scan(ctx, job)
	if job.err != nil && len(job.matches) == 0 {
		return nil, job.err
	}
	return s.pageOfMatches(q, []*grepJob{job}, "")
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
	return s.pageOfMatches(q, reports, stoppedAt)
}

// newGrepJob returns nil if e is not to be searched. A link is not,
// because its file has another name.
func (s *scope) newGrepJob(ctx context.Context, e confine.Entry, after position) *grepJob {
	if _, binary := mimetype.ByName(e.Path); binary || e.Link || after == (position{e.Path, math.MaxInt}) {
		return nil
	}
	uri, allowed := s.uriOf(ctx, e.Path, false)
	if !allowed {
		return nil
	}
	job := &grepJob{path: e.Path, uri: uri, open: e.OpenFile, dir: e.Dir}
	if e.Path == after.path {
		job.afterLine = after.line
	}
	return job
}

func (s *scope) pageOfMatches(q query, jobs []*grepJob, stoppedAt string) (*mcp.ReadResourceResult, error) {
	p := newPager[match](s.req, q.page)
	p.stoppedAt = stoppedAt
	for _, job := range jobs {
		for _, m := range job.matches {
			if !p.add(position{m.Path, m.Line}.key(), m) {
				break
			}
		}
		if p.more {
			break
		}
		if job.err != nil && !errors.Is(job.err, errBinary) {
			s.skipped.add(job.err)
		}
	}
	result := grepResult{Skipped: s.skipped.lines()}
	var err error
	result.Matches, result.Next, err = p.finish(jsonSize(result.Skipped))
	if err != nil {
		return nil, err
	}
	result.Note = p.note(q.glob)
	return resources.JSON(result)
}
