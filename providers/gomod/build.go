package gomod

import (
	"context"
	"runtime/debug"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/mcpres/mcpres/providers/internal/project"
	"github.com/mcpres/mcpres/providers/manifest"
	"github.com/mcpres/mcpres/providers/packages"
	"github.com/mcpres/mcpres/resources"
)

// BuildRoutes returns the routes for manifest, packages/installed and
// packages/{+name}, which describe the modules that a program was built from.
// If info is nil, that is the running program. They read no file.
func BuildRoutes(info *debug.BuildInfo) []resources.Route {
	if info == nil {
		info, _ = debug.ReadBuildInfo() // A program without it gives empty answers.
	}
	return project.Titled("Go build", manifest.Routes(build{info}), packages.Routes(build{info}))
}

type build struct{ info *debug.BuildInfo }

type buildJSON struct {
	Module   string            `json:"module,omitempty"`
	Version  string            `json:"version,omitempty"`
	Package  string            `json:"package,omitempty"`
	Go       string            `json:"go"`
	Settings map[string]string `json:"settings,omitempty"`
}

func (b build) HasLibraries() bool { return true }

func (b build) Manifest(context.Context) (any, error) {
	if b.info == nil {
		return nil, nil
	}
	settings := map[string]string{}
	for _, s := range b.info.Settings {
		// Flags such as -ldflags are how secrets get into a program, under any name.
		if !strings.HasSuffix(strings.ToLower(s.Key), "flags") {
			settings[s.Key] = s.Value
		}
	}
	return buildJSON{Module: b.info.Main.Path, Version: b.info.Main.Version, Package: b.info.Path, Go: b.info.GoVersion, Settings: settings}, nil
}

func (b build) Packages(context.Context) ([]packages.Summary, error) {
	if b.info == nil {
		return nil, nil
	}
	var list []packages.Summary
	for _, dep := range b.info.Deps {
		summary := packages.Summary{Name: dep.Path, Version: dep.Version, Checksum: dep.Sum}
		if with := dep.Replace; with != nil {
			summary.Checksum = with.Sum
			// A folder has the version "(devel)".
			version := strings.TrimPrefix(with.Version, "(devel)")
			summary.Usage.ReplacedBy = module.Version{Path: with.Path, Version: version}.String()
		}
		list = append(list, summary)
	}
	slices.SortFunc(list, compareSummaries)
	return list, nil
}

func (b build) Package(ctx context.Context, name string) (*packages.Package, error) {
	list, err := b.Packages(ctx)
	if err != nil {
		return nil, err
	}
	for _, m := range list {
		if isNamed(m, name) {
			return &packages.Package{
				Name: m.Name, Version: m.Version, Checksum: m.Checksum, Usage: m.Usage,
				Note: "a program's build information has no requirements or licences",
			}, nil
		}
	}
	return nil, resources.ErrNotFound
}
