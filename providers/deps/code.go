package deps

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/resources"
)

// A description is a package's [Details], checked against the disk: Dir is ""
// or a folder that may be served, and the files that it names are there.
type description struct {
	Details
	changelog string
}

// describe also returns the record of what it read. It fails only if ctx ends.
func (s *Provider) describe(ctx context.Context, p *Project, x *index, n *node) (*description, *Project, error) {
	key := strings.Join([]string{"package", n.id(), n.Dir, n.Path}, "\x00")
	return keep(ctx, p, key, func(ctx context.Context, p *Project) (*description, error) {
		d := &description{Details: Details{Dir: n.Dir}}
		var err error
		if s.format.Describe != nil {
			d.Details, err = s.format.Describe(ctx, p, n.Package)
		}
		if err != nil {
			d.Note = joinNotes(d.Note, err.Error())
		}
		if len(s.format.Markers) == 0 {
			return d, nil
		}
		if problem := d.findCode(p, x); err == nil {
			d.Note = joinNotes(d.Note, problem)
		}
		return d, nil
	})
}

var (
	readmeName    = regexp.MustCompile(`(?i)^readme(\.(md|markdown|rst|txt|adoc))?$`)
	changelogName = regexp.MustCompile(`(?i)^(changelog|changes|history|news|release[-_]?notes|releases)(\.(md|markdown|rst|txt|adoc))?$`)
)

// findCode checks Dir, and finds the files in it. If there is no code to serve,
// it says why.
func (d *description) findCode(p *Project, x *index) (problem string) {
	named := d.Dir
	d.Dir = ""
	if named == "" {
		return "its code is not on disk" + x.howToFetch()
	}
	dir, ok := p.RealPath(named)
	if !ok {
		if _, allowed := p.holder(p.abs(named)); !allowed || exists(p.abs(named)) {
			return "its code is not served: " + errOutside.Error()
		}
		return "its code is not on disk" + x.howToFetch()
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

func (x *index) howToFetch() string {
	if x.Fetch == "" {
		return ""
	}
	return " (" + x.Fetch + " fetches it)"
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
	return uriFor(req, codeRoute, req.Var(projectKey), resources.Vars{"path": (&node{Package: pkg}).id() + "/" + name})
}
