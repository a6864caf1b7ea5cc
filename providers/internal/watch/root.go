package watch

import (
	"context"
	"path/filepath"
	"strings"
)

// A Root is a folder whose watches tell nothing about what lies outside it.
// The names that its methods take are slash-separated, from the root.
type Root struct {
	// Dir is an absolute path. It need not exist, and may be a link.
	Dir string

	// Hides, if not nil, says which names are not watched, even through a link.
	Hides func(name string) bool
}

// Names is like [Paths], but a link that leads out of the root is watched
// only as a link.
func (r Root) Names(ctx context.Context, names func() []string, changed func()) error {
	return subscribe(ctx, settle, func() stepSet { return r.findSteps(names(), nil) }, func([]cause) { changed() })
}

// Tree is like [Root.Names] for files. For folders, it calls changed only when
// an entry comes or goes, and not when one is written.
func (r Root) Tree(ctx context.Context, list func() (files, folders []string), changed func()) error {
	return subscribe(ctx, treeSettle, func() stepSet { return r.findSteps(list()) }, func([]cause) { changed() })
}

func (r Root) findSteps(names, folders []string) stepSet {
	steps := stepSet{}
	top, ok := steps.follow(r.Dir, anywhere)
	if !ok {
		return steps
	}
	prefix := strings.TrimSuffix(top, string(filepath.Separator)) + string(filepath.Separator)
	inside := func(at step) bool {
		dir, ok := strings.CutPrefix(at.dir+string(filepath.Separator), prefix)
		return ok && (r.Hides == nil || !r.Hides(filepath.ToSlash(filepath.Join(dir, at.name))))
	}
	for last, group := range map[string][]string{anyName: names, nameList: folders} {
		for _, name := range group {
			steps.addPath(prefix+filepath.FromSlash(name), last, inside)
		}
	}
	return steps
}
