package ignore

import (
	"context"
	"hash/maphash"
	"path"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/watch"
)

// A tree is watched only so far, nearest the root first. Each folder costs one
// of the system's watches, and each change a look at all the entries.
const (
	maxWatchedFolders = 1000
	maxWatchedEntries = 20_000
)

var seed = maphash.MakeSeed()

// A Tree is the files under a folder that are not ignored.
type Tree struct {
	// Dir is an absolute path. It need not exist yet.
	Dir string

	// Hides is as for [confine.Root.Hiding].
	Hides func(elem string) bool

	// Keep, if not nil, chooses the files that count, by their path.
	Keep func(name string) bool
}

// Watch calls changed when a file of the tree comes or goes, until ctx ends.
// It returns once the watch is in place. Writing to a file is no change, unless
// it alters what is ignored. In a huge tree, changes far from the root are missed.
func (t Tree) Watch(ctx context.Context, changed func()) error {
	// The watch never calls its two functions at once.
	var latest, announced uint64
	first := true
	return watch.Root{Dir: t.Dir}.Tree(ctx, func() (files, folders []string) {
		files, folders, latest = t.survey(ctx)
		if first {
			announced, first = latest, false
		}
		return files, folders
	}, func() {
		if latest != announced {
			announced = latest
			changed()
		}
	})
}

// survey returns the ignore files and the folders to watch, and a hash of the
// paths of the tree's files.
func (t Tree) survey(ctx context.Context) (ignoreFiles, folders []string, sum uint64) {
	folders = []string{"."}
	root, err := confine.Open(t.Dir)
	if err != nil {
		return nil, folders, 0
	}
	defer root.Close()
	m, visible := New(root), root.Hiding(t.Hides)
	sum = 1 // an empty root is not a missing one
	entries := 0
	for i := 0; i < len(folders); i++ {
		if entries >= maxWatchedEntries {
			return ignoreFiles, folders[:i], sum
		}
		d, err := visible.OpenDir(ctx, folders[i])
		if err != nil {
			continue
		}
		if d.Has(ignoreFile) {
			ignoreFiles = append(ignoreFiles, path.Join(folders[i], ignoreFile))
		}
		if d.Has(".git") {
			ignoreFiles = append(ignoreFiles, path.Join(folders[i], excludeFile))
		}
		for e := range d.Entries("") {
			entries++
			if entries > maxWatchedEntries {
				break
			}
			switch {
			case m.IgnoredEntry(e):
			case e.IsDir():
				if !e.Link && len(folders) < maxWatchedFolders {
					folders = append(folders, e.Path)
				}
			case t.Keep == nil || t.Keep(e.Path):
				sum += maphash.String(seed, e.Path)
			}
		}
		d.Close()
	}
	return ignoreFiles, folders, sum
}
