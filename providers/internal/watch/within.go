package watch

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// treeSettle is longer than settle, because each round walks the tree again.
const treeSettle = 200 * time.Millisecond

// A Plan says what to watch in a folder. Names are slash-separated, from there.
type Plan struct {
	// A change to one of Names is announced, unless Hides accepts the file that
	// changed.
	Names []string
	Hides func(name string) bool

	// A new plan is also made when an entry of Folders comes or goes, and when a
	// file at one of the absolute Paths changes. That is announced only if the new
	// plan has another Sum.
	Folders []string
	Paths   []string
	Sum     uint64
}

// Within is like [Paths] for what is in dir, an absolute path that need not
// exist. A link that leads out of dir is watched only as a link.
func Within(ctx context.Context, dir string, plan func() Plan, changed func()) error {
	return subscribeWithin(ctx, settle, dir, plan, changed)
}

// Tree is like [Within] for a plan that is slow to make.
func Tree(ctx context.Context, dir string, plan func() Plan, changed func()) error {
	return subscribeWithin(ctx, treeSettle, dir, plan, changed)
}

func subscribeWithin(ctx context.Context, delay time.Duration, dir string, plan func() Plan, changed func()) error {
	// A subscription never calls its two functions at once.
	var before, now *layout
	return subscribe(ctx, delay, func() stepSet {
		now = newLayout(dir, plan())
		if before == nil {
			before = now
		}
		return now.steps
	}, func(causes []cause) {
		announce := now.Sum != before.Sum ||
			slices.ContainsFunc(causes, func(c cause) bool { return !before.quiet[c.at] && !now.quiet[c.at] && now.shows(c) })
		before = now
		if announce {
			changed()
		}
	})
}

// A layout is the steps of a plan.
type layout struct {
	Plan
	prefix string // the folder's path, free of links, and a separator; "" if it is missing
	steps  stepSet
	quiet  map[step]bool // those that are not for Names
}

func newLayout(dir string, plan Plan) *layout {
	l := &layout{Plan: plan, steps: findSteps(plan.Paths), quiet: map[step]bool{}}
	named := stepSet{}
	if top, ok := named.follow(dir, anywhere); ok {
		l.prefix = strings.TrimSuffix(top, string(filepath.Separator)) + string(filepath.Separator)
		inside := func(at step) bool { return strings.HasPrefix(at.dir+string(filepath.Separator), l.prefix) }
		for _, name := range plan.Names {
			named.addPath(l.prefix+filepath.FromSlash(name), anyName, inside)
		}
		for _, name := range plan.Folders {
			l.steps.addPath(l.prefix+filepath.FromSlash(name), nameList, inside)
		}
	}
	for at := range l.steps {
		_, isNamed := named[at]
		l.quiet[at] = !isNamed
	}
	maps.Copy(l.steps, named)
	return l
}

// shows reports whether a change may have been to something that is not hidden.
func (l *layout) shows(c cause) bool {
	name, inside := strings.CutPrefix(filepath.Join(c.at.dir, c.name), l.prefix)
	return len(l.Names) > 0 && (l.prefix == "" || !inside || !l.Hides(filepath.ToSlash(name)))
}
