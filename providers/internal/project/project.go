// Package project has what the sources for a language's package manager share.
package project

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/mcpres/mcpres/providers/config"
	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/textenc"
	"github.com/mcpres/mcpres/providers/kit"
	"github.com/mcpres/mcpres/providers/manifest"
	"github.com/mcpres/mcpres/providers/packages"
	"github.com/mcpres/mcpres/providers/registries"
	"github.com/mcpres/mcpres/resources"
)

// A Source serves all four group packages, and announces every change.
type Source interface {
	config.Source
	config.Watcher
	manifest.Source
	manifest.Watcher
	packages.Source
	packages.Watcher
	packages.LibrarySource
	registries.Source
	registries.Watcher
}

// Routes returns the routes of the four group packages, titled after the tool.
func Routes(tool string, src Source) []resources.Route {
	return Titled(tool, config.Routes(src), manifest.Routes(src), packages.Routes(src), registries.Routes(src))
}

// Titled joins groups, and starts each title with the tool's name, since a
// client may show the routes beside another tool's.
func Titled(tool string, groups ...[]resources.Route) []resources.Route {
	routes := slices.Concat(groups...)
	for i := range routes {
		routes[i].Title = tool + ": " + routes[i].Title
	}
	return routes
}

// ReadOptional reads a text file that need not exist.
func ReadOptional(ctx context.Context, folder *kit.Folder, name string) (text string, found bool, err error) {
	text, err = folder.ReadText(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", false, nil
	}
	return text, err == nil, err
}

// ReadUserFile reads one of the user's own settings files, which is empty if it
// is missing or path is "". Unlike a project's file it may be a link to
// anywhere, as dotfiles often are. Errors call it shownName.
func ReadUserFile(ctx context.Context, path, shownName string) (string, error) {
	if path == "" {
		return "", nil
	}
	data, err := confine.ReadPath(ctx, filepath.Clean(path), shownName, 0)
	// A tool is told to use no settings file by giving it /dev/null.
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, confine.ErrNotRegular) {
		return "", nil
	}
	if err != nil {
		return "", confine.Explain(err)
	}
	text, _, err := textenc.Decode(data)
	if err != nil {
		return "", resources.Failf("%s: %w", shownName, err)
	}
	return string(text), nil
}

// Rank orders a list of packages so that its start is the most useful part:
// the project's own packages, then those that it asks for, then the rest.
func Rank(usage packages.Usage) int {
	switch {
	case usage.Workspace:
		return 0
	case usage.Direct:
		return 1
	}
	return 2
}
