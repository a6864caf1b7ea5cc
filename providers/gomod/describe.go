package gomod

import (
	"context"
	"fmt"
	"path/filepath"

	"golang.org/x/mod/modfile"

	"github.com/mcpres/mcpres/providers/deps"
)

func describe(_ context.Context, p *deps.Project, pkg *deps.Package) (deps.Details, error) {
	d := deps.Details{Dir: pkg.Dir}
	switch {
	case isVendored(p, pkg):
		_, err := p.Read("vendor/modules.txt", func(text string) error {
			d.Version = parseVendor(text)[pkg.Name].version
			return nil
		})
		if err != nil {
			return d, err
		}
		if d.Version != pkg.Version {
			d.Note = "vendor is out of date, and go mod vendor renews it"
		}
	case modfile.IsDirectoryPath(pkg.ReplacedBy) && !p.Exists(filepath.Join(pkg.Dir, "go.mod")):
		// A replace directive must not open just any folder.
		return deps.Details{}, fmt.Errorf("its code is not served: %s is not a module inside the repository", pkg.ReplacedBy)
	}
	if pkg.Dir == "" || !p.Exists(pkg.Dir) {
		return d, nil
	}
	var err error
	if d.License, err = readLicense(p, pkg.Dir); err != nil {
		err = fmt.Errorf("its licence is unknown: %w", err)
	}
	return d, err
}
