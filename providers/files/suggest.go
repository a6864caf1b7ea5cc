package files

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"github.com/mcpres/mcpres/internal/editdist"
	"github.com/mcpres/mcpres/resources"
)

const (
	// maxSuggestions is more than a client is sent, since some may be denied to it.
	maxSuggestions = 50

	// maxCompared keeps a miss cheap in a huge folder.
	maxCompared = 10_000
)

// suggest returns what a missing path may have meant, the likeliest first.
func (t *Tree) suggest(ctx context.Context, req *resources.Request) ([]resources.Vars, error) {
	s, err := t.open(req)
	if err != nil {
		return nil, unlessMissing(err)
	}
	defer s.close()
	asked := req.Var("path")
	paths, err := s.nearPaths(ctx, asked)
	if rel, ok := s.fromAbsolute(asked); ok && err == nil {
		// Without its slash, a folder is found among its neighbours.
		var near []string
		near, err = s.nearPaths(ctx, strings.TrimSuffix(rel, "/"))
		paths = append(near, paths...)
	}
	var suggestions []resources.Vars
	for _, p := range paths {
		suggestions = append(suggestions, resources.Vars{"path": p})
	}
	return suggestions, err
}

// fromAbsolute takes asked for a path of the machine, as in an editor's
// file:///home/ann/project/a.go, and returns the part inside the root.
func (s *scope) fromAbsolute(asked string) (rel string, ok bool) {
	tenant, err := s.tenant(s.req)
	if s.fsys != nil || err != nil {
		return "", false
	}
	roots := []string{filepath.Join(s.dir, tenant)}
	if resolved, err := filepath.EvalSymlinks(roots[0]); err == nil {
		roots = append(roots, resolved)
	}
	for _, root := range roots {
		if rel, ok := strings.CutPrefix(strings.TrimLeft(asked, "/"), strings.Trim(filepath.ToSlash(root), "/")+"/"); ok {
			return rel, true
		}
	}
	return "", false
}

// nearPaths returns the entries of asked's folder whose paths are a likely slip
// for it, or hold it or are held by it. The nearest come first.
func (s *scope) nearPaths(ctx context.Context, asked string) ([]string, error) {
	folder, name := path.Split(asked)
	dir, err := s.openOffered(ctx, folder)
	if dir == nil {
		return nil, err
	}
	defer dir.Close()

	name = strings.ToLower(name)
	slipLimit := min(max(2, len(name)/3), 6)
	limit := slipLimit + 1 // which a part counts as; it shrinks once there are enough
	distanceTo := func(other string) int {
		other = strings.ToLower(other)
		distance := editdist.Distance(name, other, min(limit, slipLimit))
		if distance > slipLimit && !isPart(folder, name, other) {
			return limit + 1
		}
		return distance
	}
	mayBeNear := func(other string) bool {
		other = strings.ToLower(other)
		return ctx.Err() == nil && (editdist.Distance(name, other, limit) <= limit || isPart(folder, name, other))
	}
	var paths []string
	var distances []int
	for e := range dir.SelectNear(path.Base(asked), maxCompared, mayBeNear) {
		offered := offeredPath(e)
		distance := distanceTo(offered[len(e.Path)-len(e.Name()):])
		if distance > limit || s.leavesOut(e) {
			continue
		}
		at := sort.SearchInts(distances, distance+1)
		paths, distances = slices.Insert(paths, at, offered), slices.Insert(distances, at, distance)
		if len(paths) >= maxSuggestions {
			paths, distances = paths[:maxSuggestions], distances[:maxSuggestions]
			limit = distances[maxSuggestions-1] - 1
		}
		if limit < 0 {
			break
		}
	}
	return paths, ctx.Err()
}

// isPart reports whether the path of one name in folder is a fair part of the
// other's.
func isPart(folder, a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	if folder != "" {
		return len(folder)+len(a) >= 3 && strings.HasPrefix(b, a)
	}
	return len(a) >= 3 && strings.Contains(b, a)
}
