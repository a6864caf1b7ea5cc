package skills

import (
	"context"
	"fmt"
	"path"
	"strings"
	"sync"

	"github.com/mcpres/mcpres/resources"
)

// maxWatchedFolders spares the system's watches, for each Location.
const maxWatchedFolders = 2000

// watchFile announces a change to one file or folder, or that its skill came or went.
func (l *Library) watchFile(ctx context.Context, req *resources.Request, changed func()) error {
	wanted := strings.TrimSuffix(req.Var(pathVar), "/")
	return l.watch(ctx, wanted, changed, func(c *catalog) string {
		var state strings.Builder
		for _, folder := range c.folders {
			if folder == wanted || path.Dir(folder) == wanted {
				fmt.Fprintln(&state, folder)
			}
		}
		for _, s := range c.skills {
			for _, f := range s.files {
				switch {
				case f.path == wanted:
					sum, _ := c.digestOf(ctx, s, f) // One that cannot be read differs too.
					return sum.sum
				case isUnder(wanted, f.path):
					fmt.Fprintln(&state, f.path, f.info.Size(), s.digest.sum)
				}
			}
		}
		return state.String()
	})
}

// watchList announces that a skill came or went, or that its SKILL.md changed.
func (l *Library) watchList(ctx context.Context, _ *resources.Request, changed func()) error {
	return l.watch(ctx, "", changed, func(c *catalog) string {
		var state strings.Builder
		for _, s := range c.skills {
			fmt.Fprintln(&state, s.path, s.digest.sum)
		}
		return state.String()
	})
}

// watch watches the folders that a scan near a path enters. After an event in
// one, it calls changed if describe gives another text than before.
func (l *Library) watch(ctx context.Context, near string, changed func(), describe func(*catalog) string) error {
	var (
		mu   sync.Mutex
		last string
	)
	// update reports whether the description has changed.
	update := func() bool {
		mu.Lock()
		defer mu.Unlock()
		c, err := l.scan(ctx, near)
		if err != nil {
			return false // ctx has ended.
		}
		defer c.close()
		before := last
		last = describe(c)
		return last != before
	}
	announce := func() {
		if update() {
			changed()
		}
	}

	update()
	for _, location := range l.locations {
		if location.FS != nil {
			continue
		}
		names := func() []string { return l.namesToWatch(ctx, location, near) }
		folder, _ := l.folderOf(ctx, location)
		if err := folder.Watch(ctx, names, announce); err != nil {
			return err
		}
	}
	announce() // for a change while the watches were being set up
	return nil
}

func (l *Library) namesToWatch(ctx context.Context, location *Location, near string) []string {
	c, err := l.scanLocations(ctx, []*Location{location}, near)
	if err != nil {
		return nil
	}
	defer c.close()
	names := append([]string{location.Path}, c.walked...)
	if len(names) > maxWatchedFolders {
		l.warn(ctx, "some changes to skills will not be announced", location, location.Path, fmt.Sprintf("it has over %d folders", maxWatchedFolders))
		return names[:maxWatchedFolders]
	}
	return names
}
