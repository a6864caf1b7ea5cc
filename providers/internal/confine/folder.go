package confine

import (
	"context"
	"hash/maphash"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/mcpres/mcpres/providers/internal/policy"
	"github.com/mcpres/mcpres/providers/internal/watch"
)

// A Folder is a place to serve files from. It holds nothing open.
type Folder struct {
	// Dir is an absolute path. It may be a link, and need not exist yet.
	Dir string

	// FS, if it is set, is read in place of Dir, and cannot be watched. Only it can
	// guard against a file that is swapped for a link while it is opened.
	FS fs.FS

	Policy policy.Options

	// Own names the files and folders that the caller exists to read, as
	// [policy.New] describes.
	Own []string
}

// Open opens f for the request in ctx.
func (f Folder) Open(ctx context.Context) (*Root, error) {
	root := &Root{fsys: f.FS, judge: policy.New(ctx, f.Dir, f.FS, f.Policy, f.Own)}
	if f.FS != nil {
		return root, nil
	}
	// The separator makes a FIFO fail instead of block.
	dir, err := os.OpenRoot(filepath.Clean(f.Dir) + string(filepath.Separator))
	if err != nil {
		return nil, newError(".", err)
	}
	root.fsys, root.os = rootFS{dir.FS().(fs.ReadLinkFS), dir}, dir
	return root, nil
}

// Watch calls changed after any change to the files or folders that names
// returns, as [watch.Paths] does. It says nothing of a file that the policy
// refuses, but does announce one that starts or stops being refused.
func (f Folder) Watch(ctx context.Context, names func() []string, changed func()) error {
	return watch.Within(ctx, f.Dir, func() watch.Plan {
		plan := watch.Plan{Names: names(), Hides: func(name string) bool { return f.refuses(ctx, name) }}
		f.survey(ctx, &plan, func(root *Root) {
			for _, name := range plan.Names {
				if _, err := root.Stat(name); err == nil {
					plan.Sum += maphash.String(seed, name)
				}
				entries, _ := root.List(name) // none, if it is a file
				for _, e := range entries {
					plan.Sum += maphash.String(seed, e.Path)
				}
			}
		})
		return plan
	}, changed)
}

func (f Folder) refuses(ctx context.Context, name string) bool {
	root, err := f.Open(ctx)
	if err != nil {
		return false
	}
	defer root.Close()
	_, err = root.Stat(path.Clean(name))
	return refusalIn(err) != nil
}

// A tree is watched only so far, nearest the root first. Each folder costs one
// of the system's watches, and each change a look at all the entries.
const (
	maxWatchedFolders = 1000
	maxWatchedEntries = 20_000
)

// WatchTree calls changed when a file that f serves comes or goes, until ctx
// ends. It returns once the watch is in place. It covers the 20,000 entries and
// 1,000 folders nearest the root.
func (f Folder) WatchTree(ctx context.Context, changed func()) error {
	return watch.Tree(ctx, f.Dir, func() watch.Plan { return f.planTree(ctx) }, changed)
}

func (f Folder) planTree(ctx context.Context) watch.Plan {
	var plan watch.Plan
	f.survey(ctx, &plan, func(root *Root) {
		queue := []string{"."}
		for seen := 0; len(queue) > 0 && seen < maxWatchedEntries && len(plan.Folders) < maxWatchedFolders; queue = queue[1:] {
			plan.Folders = append(plan.Folders, queue[0])
			entries, _ := root.List(queue[0])
			seen += len(entries)
			for _, e := range entries {
				if !e.IsDir() {
					plan.Sum += maphash.String(seed, e.Path)
				} else if !e.Link {
					queue = append(queue, e.Path)
				}
			}
		}
	})
	return plan
}

var seed = maphash.MakeSeed()

// survey calls look with f open, and adds to plan the files that the policy's
// answers rested on.
func (f Folder) survey(ctx context.Context, plan *watch.Plan, look func(*Root)) {
	root, err := f.Open(ctx)
	if err != nil {
		return
	}
	defer root.Close()
	plan.Sum++ // an empty folder is not a missing one
	look(root)
	plan.Paths = root.judge.Sources()
}
