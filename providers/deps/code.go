package deps

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/kit"
	"github.com/mcpres/mcpres/resources"
)

// A description is a package's [Details], checked against the disk: Dir is ""
// or a folder that may be served, and the files that it names are there.
type description struct {
	Details
	changelog string
}

// describe also returns the record of what it read. It fails only if ctx ends.
func (p *Project) describe(ctx context.Context, g *Graph, pkg *Package) (*description, *Project, error) {
	format := p.provider.format
	key := strings.Join([]string{"package", pkg.id(), pkg.Dir, pkg.Path}, "\x00")
	return keep(ctx, p, key, func(ctx context.Context, p *Project) (*description, error) {
		d := &description{Details: Details{Dir: pkg.Dir}}
		var err error
		if format.Describe != nil {
			d.Details, err = format.Describe(ctx, p, pkg)
		}
		if err != nil {
			d.Note = joinNotes(d.Note, err.Error())
		}
		if len(format.Markers) == 0 {
			return d, nil
		}
		if problem := d.check(p, g); err == nil {
			d.Note = joinNotes(d.Note, problem)
		}
		return d, nil
	})
}

var (
	readmeName    = regexp.MustCompile(`(?i)^readme(\.(md|markdown|rst|txt|adoc))?$`)
	changelogName = regexp.MustCompile(`(?i)^(changelog|changes|history|news|release[-_]?notes|releases)(\.(md|markdown|rst|txt|adoc))?$`)
)

// check checks Dir, and finds the files in it. If there is no code to serve,
// it says why.
func (d *description) check(p *Project, g *Graph) (problem string) {
	named := d.Dir
	d.Dir = ""
	if named == "" {
		return "its code is not on disk" + g.howToFetch()
	}
	dir, ok := p.RealPath(named)
	if !ok {
		if _, allowed := p.holder(p.abs(named)); !allowed || exists(p.abs(named)) {
			return "its code is not served: " + errOutside.Error()
		}
		return "its code is not on disk" + g.howToFetch()
	}
	if holder, _ := p.holder(dir); slices.ContainsFunc(strings.Split(relative(holder, dir), "/"), isGitDir) {
		return "its code is not served: it is in .git"
	}
	entries, err := p.ReadDir(dir)
	if err != nil {
		return "its code is not served: " + err.Error()
	}
	d.Dir = dir

	for _, name := range []*string{&d.Readme, &d.Types} {
		if !filepath.IsLocal(*name) || !p.Exists(filepath.Join(dir, *name)) {
			*name = ""
		} else {
			*name = filepath.ToSlash(filepath.Clean(*name))
		}
	}
	for _, e := range entries {
		switch name := e.Name(); {
		case e.IsDir() || d.Only != nil && !slices.Contains(d.Only, name):
		case d.Readme == "" && readmeName.MatchString(name):
			d.Readme = name
		case d.changelog == "" && changelogName.MatchString(name):
			d.changelog = name
		}
	}
	return ""
}

func isGitDir(name string) bool { return strings.EqualFold(name, ".git") }

func (g *Graph) howToFetch() string {
	if g.Fetch == "" {
		return ""
	}
	return " (" + g.Fetch + " fetches it)"
}

func (out *packageJSON) addLinks(req *resources.Request, n *node, d *description) {
	if d.Dir == "" {
		return
	}
	link := func(name string) string {
		if name == "" {
			return ""
		}
		return CodeURI(req, n.Package, name)
	}
	out.Code = CodeURI(req, n.Package, "")
	out.Readme, out.Changelog, out.Types = link(d.Readme), link(d.changelog), link(d.Types)
}

// CodeURI returns the URI of a file in a package's code, in the project that req
// asks for. With the name "", it is that of the package's folder. It returns "" if
// no URI can spell it.
func CodeURI(req *resources.Request, pkg *Package, name string) string {
	return uriFor(req, codeRoute, req.Var(projectKey), resources.Vars{"path": pkg.id() + "/" + name})
}

// installedPolicy is for what a tool has installed. The project's ignore rules
// were not written for it, and would hide folders such as dist.
var installedPolicy = kit.Policy{ShowIgnored: true, Hidden: true}

var defaultInstallFolders = []string{"node_modules", "site-packages", "vendor"}

// policyOf returns the policy for a package's code, which is in dir.
func (p *Project) policyOf(pkg *Package, dir string) kit.Policy {
	installFolders := p.provider.format.InstallFolders
	if installFolders == nil {
		installFolders = defaultInstallFolders
	}
	isInstall := func(name string) bool { return slices.Contains(installFolders, name) }
	if !pkg.Workspace && (p.inStore(dir) || slices.ContainsFunc(strings.Split(relative(p.Root, dir), "/"), isInstall)) {
		return installedPolicy
	}
	return p.provider.opts.Policy
}

// Code returns the folder of a package's code, with only the files that are
// served. The error says why there is none. p is from [Provider.Open].
func (p *Project) Code(ctx context.Context, g *Graph, pkg *Package) (*kit.Folder, error) {
	d, err := p.findCode(ctx, g, pkg)
	if err != nil {
		return nil, err
	}
	return kit.NewFolder(d.Dir, &kit.FolderOptions{Policy: p.policyOf(pkg, d.Dir)}), nil
}

// findCode is describe for a caller that needs the package's code.
func (p *Project) findCode(ctx context.Context, g *Graph, pkg *Package) (*description, error) {
	d, _, err := p.describe(ctx, g, pkg)
	if err == nil && d.Dir == "" {
		err = p.provider.shown(fmt.Errorf("%s: %s", pkg.id(), d.Note))
	}
	return d, err
}
