package gomod

import (
	"context"
	"runtime/debug"
	"strings"

	"golang.org/x/mod/module"

	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/resources"
)

// BuildRoutes returns the routes for manifest, packages/installed and
// packages/{+name}, which describe the modules that a program was built from.
// If info is nil, that is the running program. They read no file.
func BuildRoutes(info *debug.BuildInfo) []resources.Route {
	if info == nil {
		info, _ = debug.ReadBuildInfo() // A read says that there is none.
	}
	b := program{info}
	return deps.New(&deps.Format{Title: "Go build", Manifest: b.manifest, Graph: b.graph}, ".", nil).Routes()
}

type program struct{ info *debug.BuildInfo }

type buildJSON struct {
	Module   string            `json:"module,omitempty"`
	Version  string            `json:"version,omitempty"`
	Package  string            `json:"package,omitempty"`
	Go       string            `json:"go"`
	Settings map[string]string `json:"settings,omitempty"`
}

func (b program) manifest(context.Context, *deps.Project) (any, error) {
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

func (b program) graph(context.Context, *deps.Project) (*deps.Graph, error) {
	if b.info == nil {
		return nil, resources.Failf("the program has no build information")
	}
	g := &deps.Graph{}
	for _, dep := range b.info.Deps {
		pkg := &deps.Package{
			Name: dep.Path, Version: dep.Version, Checksum: dep.Sum,
			Note: "a program's build information has no requirements or licences",
		}
		if with := dep.Replace; with != nil {
			pkg.Checksum = with.Sum
			// A folder has the version "(devel)".
			version := strings.TrimPrefix(with.Version, "(devel)")
			pkg.ReplacedBy = module.Version{Path: with.Path, Version: version}.String()
		}
		g.Packages = append(g.Packages, pkg)
	}
	return g, nil
}
