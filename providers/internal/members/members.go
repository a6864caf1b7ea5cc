// Package members finds the members of a workspace, which a manifest gives as
// patterns such as "packages/*" and "!packages/old".
package members

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Matching tries each choice of a pattern's braces in turn, and cannot be stopped.
const (
	maxLength  = 1024
	maxChoices = 20_000 // of all patterns together
)

// Patterns apply in order, so that a later one overrules an earlier one.
type Patterns []pattern

type pattern struct {
	glob    string
	negated bool
}

// Parse takes patterns as people write them: "./libs/*", "/libs/one", "libs\two\".
func Parse(written []string) (Patterns, error) {
	var patterns Patterns
	choices := 0
	for _, glob := range written {
		glob, negated := strings.CutPrefix(glob, "!")
		if len(glob) > maxLength {
			return nil, fmt.Errorf("a workspace pattern is longer than the limit of %d bytes", maxLength)
		}
		if choices += countChoices(glob); choices > maxChoices {
			return nil, fmt.Errorf("with their braces expanded, there are more than the limit of %d workspace patterns", maxChoices)
		}
		glob = strings.TrimLeft(strings.ReplaceAll(glob, `\`, "/"), "/")
		patterns = append(patterns, pattern{path.Clean(glob), negated})
	}
	return patterns, nil
}

// countChoices returns at least as many as glob has, up to just over the limit.
func countChoices(glob string) int {
	choices := 1
	for group := range strings.SplitSeq(glob, "}") {
		choices = min(choices*(1+strings.Count(group, ",")), maxChoices+1)
	}
	return choices
}

// Match reports whether dir, a path with slashes from the workspace's root, is a member.
func (patterns Patterns) Match(dir string) bool {
	for _, p := range slices.Backward(patterns) {
		if matches, _ := doublestar.Match(p.glob, dir); matches {
			return !p.negated
		}
	}
	return false
}

// Find returns the folders that match, in order, but for the root itself. No
// wildcard leads into node_modules, a hidden folder or a link's target.
func (patterns Patterns) Find(ctx context.Context, readDir func(dir string) ([]fs.DirEntry, error)) ([]string, error) {
	const anyDepth = 64
	searched := map[string]int{} // to which depth
	var search func(dir string, depth int) error
	search = func(dir string, depth int) error {
		if done, ok := searched[dir]; ok && done >= depth {
			return nil
		}
		searched[dir] = depth
		if depth == 0 {
			return nil
		}
		entries, err := readDir(dir)
		for _, entry := range entries {
			switch name := entry.Name(); {
			case err != nil || name == "node_modules" || name[0] == '.':
			case entry.IsDir():
				err = search(path.Join(dir, name), depth-1)
			case entry.Type() == fs.ModeSymlink:
				err = search(path.Join(dir, name), 0)
			}
		}
		if err != nil {
			return err
		}
		return ctx.Err()
	}
	for _, p := range patterns {
		if p.negated {
			continue
		}
		base, rest := doublestar.SplitPattern(p.glob)
		depth := 1 + strings.Count(rest, "/")
		switch {
		case strings.Contains(rest, "**"):
			depth = anyDepth
		case !strings.ContainsAny(rest, "*?[{"):
			base, depth = p.glob, 0
		}
		if err := search(base, depth); err != nil {
			return nil, err
		}
	}

	var found []string
	for dir := range searched {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if dir != "." && patterns.Match(dir) {
			found = append(found, dir)
		}
	}
	slices.Sort(found)
	return found, nil
}
