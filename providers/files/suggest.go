package files

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/internal/near"
	"github.com/mcpres/mcpres/providers/internal/confine"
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
	s, err := t.open(ctx, req)
	if err != nil {
		return nil, unlessMissing(err)
	}
	defer s.close()
	asked := req.Var("path")
	paths, err := s.nearPaths(ctx, asked)
	if rel, ok := s.fromAbsolute(asked); ok && err == nil {
		var likelier []string
		likelier, err = s.nearPaths(ctx, rel)
		paths = append(likelier, paths...)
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
	if s.dir == "" {
		return "", false
	}
	roots := []string{s.folder.Dir}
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

// nearPaths returns the entries of asked's folder whose paths are near to it,
// the nearest first.
func (s *scope) nearPaths(ctx context.Context, asked string) ([]string, error) {
	folder, name := path.Split(strings.TrimSuffix(asked, "/"))
	dir, err := s.openOffered(ctx, folder)
	if dir == nil {
		return nil, err
	}
	defer dir.Close()

	distances := map[string]int{}
	isNear := func(other string) bool {
		distance, ok := near.Distance(name, other)
		if ok {
			distances[other] = distance
		}
		return ok && ctx.Err() == nil
	}
	entries := slices.Collect(dir.SelectNear(name, maxCompared, isNear))
	slices.SortStableFunc(entries, func(a, b confine.Entry) int { return distances[a.Name()] - distances[b.Name()] })
	var paths []string
	for _, e := range entries {
		if len(paths) < maxSuggestions && s.has(e.Path) {
			paths = append(paths, s.offeredPath(e))
		}
	}
	return paths, ctx.Err()
}
