package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/resources"
)

// This file has what a glob and a grep share: the walk, and the end of a page.

// search yields what the query wants under dir. It goes in order of path, from
// the first that is not before from.
func (s *scope) search(ctx context.Context, dir *confine.Dir, q query, from string, yield func(confine.Entry) bool) error {
	visit := func(e confine.Entry) error {
		itself, inside := q.wants(dir, e.Path, e.IsDir())
		if inside && e.Link {
			s.passOver(ctx, e.Path, true, links)
		}
		switch {
		case !s.has(e.Path):
			return fs.SkipDir
		case itself && e.Path >= from && !yield(e):
			return fs.SkipAll
		case !inside:
			return fs.SkipDir
		}
		return nil
	}
	return dir.WalkFrom(ctx, from, visit, func(folder confine.Entry, err error) {
		if _, allowed := s.uriOf(ctx, folder.Path, true); allowed {
			s.skipped.addFailure(err)
		}
	})
}

// outOfTime returns a function that reports whether a search should send what
// it has, before the deadline of ctx takes all of it.
func outOfTime(ctx context.Context) func() bool {
	deadline, ok := ctx.Deadline()
	stop := deadline.Add(-time.Until(deadline) / 4)
	return func() bool { return ok && time.Now().After(stop) }
}

// findings are the items that may go on a page, each with the key of its cursor.
type findings[T any] struct {
	keys  []string
	items []T

	// stoppedAt, if not "", is the key up to which a search had looked when its
	// time ran out.
	stoppedAt string
}

// add reports whether more are wanted. One past the limit shows that there is a next page.
func (f *findings[T]) add(q query, key string, item T) bool {
	f.keys, f.items = append(f.keys, key), append(f.items, item)
	return len(f.items) <= q.page.Limit
}

// A pageEnd is what follows the items of an answer.
type pageEnd struct {
	Skipped []string `json:"skipped,omitempty"` // what was not looked at, and why
	Next    string   `json:"next,omitempty"`
	Note    string   `json:"note,omitempty"`
}

// page returns the items that fit.
func (f *findings[T]) page(q query, skipped []string) ([]T, pageEnd, error) {
	end := pageEnd{Skipped: skipped}
	switch {
	case f.stoppedAt != "":
		var err error
		if end.Next, err = q.page.Next(f.stoppedAt); err != nil {
			return nil, end, err
		}
		end.Note = "The search ran out of time. Read next to go on."
	case len(f.items) == 0 && q.page.After == "":
		end.Note = q.glob.note()
	}
	items, next, err := resources.Fill(q.page.Beside(end), func(yield func(string, T) bool) {
		for i, item := range f.items {
			if !yield(f.keys[i], item) {
				return
			}
		}
	})
	if next != "" {
		end.Next, end.Note = next, ""
	}
	return items, end, err
}

// These kinds of file are passed over, besides those that the policy refuses.
const (
	links       = "symbolic links (their targets have paths of their own)"
	binaryFiles = "binary files"
)

// maxFailures is how many unreadable files and folders a page names.
const maxFailures = 5

// A skipList holds why parts of a tree were not searched, so that their lack of
// results is not taken for an answer.
type skipList struct {
	kinds    []string
	failures []string
	more     int
}

// passOver notes the kind of a file that is left out, unless the caller may not know of the file.
func (s *scope) passOver(ctx context.Context, name string, isDir bool, kind string) {
	if slices.Contains(s.skipped.kinds, kind) || !s.has(name) {
		return
	}
	if _, allowed := s.uriOf(ctx, name, isDir); allowed {
		s.skipped.kinds = append(s.skipped.kinds, kind)
	}
}

func (l *skipList) addFailure(err error) {
	switch {
	case errors.Is(err, fs.ErrNotExist): // it has just been removed
	case len(l.failures) < maxFailures:
		l.failures = append(l.failures, err.Error())
	default:
		l.more++
	}
}

func (l *skipList) lines() []string {
	lines := append(slices.Sorted(slices.Values(l.kinds)), l.failures...)
	if l.more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", l.more))
	}
	return lines
}
