// Package gomod serves a Go project's modules, their code and their documentation,
// from go.mod, go.work, vendor and the module cache. Add [Provider.Routes] under
// "go://". [BuildRoutes] serves the modules that the running program was built from.
//
// It does not run the go command, use the network or write. Settings come from the
// environment, then the file that "go env -w" writes, then $GOROOT/go.env. GOWORK,
// GOTOOLCHAIN, and -mod, -modfile and -tags in GOFLAGS count as they do for the go
// command. A module that the go.work above it does not use is read alone.
//
// Requirements come from the go.mod files in the module cache, and a note says how
// many were not there. go.mod has no field for a licence, so that is recognized
// by phrases of the licence files: Apache-2.0, MIT, BSD-2-Clause, BSD-3-Clause,
// ISC, MPL-2.0, Unlicense and the GNU licences. Several are joined with commas,
// and an unknown text gives "see LICENSE". An added clause may go unnoticed.
//
// A go.mod or go.work may have 512 KiB, and a go.sum or modules.txt 4 MiB.
package gomod

import (
	"cmp"

	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/mask"
	"github.com/mcpres/mcpres/resources"
)

var format = &deps.Format{
	Title:      "Go",
	Markers:    []string{"go.mod", "go.work"},
	Root:       findRoot,
	Manifest:   readManifest,
	Config:     readConfig,
	Registries: readRegistries,
	Graph:      readGraph,
	Describe:   describe,
}

// A Provider serves the Go projects of one folder. It is safe for concurrent use.
type Provider struct {
	*deps.Provider
	mask *mask.Options
}

// New serves the module or workspace that the folder dir is in, and those below
// it. The folder need not exist yet. Nil opts give the defaults.
func New(dir string, opts *deps.Options) *Provider {
	own := *cmp.Or(opts, &deps.Options{})
	masking := *cmp.Or(own.Mask, &mask.Options{})
	// Its value names commands, whose arguments readConfig masks.
	masking.HarmlessKeys = append([]string{"GOAUTH"}, masking.HarmlessKeys...)
	own.Mask = &masking
	return &Provider{deps.New(format, dir, &own), own.Mask}
}

// Routes returns those of [deps.Provider.Routes], and one for docs/{+package}.
func (s *Provider) Routes() []resources.Route {
	return append(s.Provider.Routes(), s.docsRoute())
}
