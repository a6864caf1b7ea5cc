package gomod

import (
	"path/filepath"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
)

// A vendoredModule is an entry of vendor/modules.txt.
type vendoredModule struct {
	version     string
	hasPackages bool
}

// usesVendor reports whether the go command would use a vendor folder, if there is one.
func usesVendor(env goEnv, ws *workspace) bool {
	if mode := env.flag("mod"); mode != "" {
		return mode == "vendor"
	}
	if ws.work != nil {
		return isAtLeast(ws.work.Go, "1.14")
	}
	return isAtLeast(ws.modules[0].file.Go, "1.14")
}

// readVendor returns nil if there is no vendor/modules.txt, or if it was made for
// a module and this is a workspace, or the other way round.
func readVendor(p *deps.Project, forWorkspace bool) (modules map[string]vendoredModule, err error) {
	_, err = p.Read("vendor/modules.txt", func(text string) error {
		err := checkSize(len(text), maxListBytes)
		if err == nil && strings.HasPrefix(text, "## workspace") == forWorkspace {
			modules = parseVendor(text)
		}
		return err
	})
	return modules, err
}

// parseVendor reads lines such as "# example.com/a v1.2.0 => ../a", each followed
// by the module's packages. Like the go command, it passes over any other.
func parseVendor(text string) map[string]vendoredModule {
	modules := map[string]vendoredModule{}
	path := ""
	for line := range strings.Lines(text) {
		switch fields := strings.Fields(line); {
		case len(fields) >= 3 && fields[0] == "#" && fields[2] != "=>":
			path = fields[1]
			if !modules[path].hasPackages {
				modules[path] = vendoredModule{version: fields[2]}
			}
		case len(fields) == 1 && fields[0][0] != '#' && path != "":
			modules[path] = vendoredModule{version: modules[path].version, hasPackages: true}
		}
	}
	return modules
}

func isVendored(p *deps.Project, pkg *deps.Package) bool {
	return pkg.Dir == filepath.Join(p.Root, "vendor", pkg.Name)
}
