package npm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
)

// A pnpmReader reads pnpm-lock.yaml. There a package's id is "name@version",
// followed by a choice of peers in parentheses. Version 6 starts it with "/".
type pnpmReader struct {
	project *deps.Project
	entries []*entry
	byID    map[string]*entry // without peers: all choices are one package
	byDir   map[string]*entry
}

func readPnpmLock(ctx context.Context, p *deps.Project, _ *manifest, text string) (*deps.Graph, error) {
	top, err := parseYAML(p, lastDocument(withNewlines(text)))
	if err != nil {
		return nil, err
	}
	version := top.get("lockfileVersion")
	if version.Value == nil {
		return nil, errors.New(`line 1: there is no lockfileVersion; "pnpm install" writes the file again`)
	}
	if major, _, _ := strings.Cut(version.text(), "."); major != "6" && major != "9" {
		return nil, fmt.Errorf("line %d: lockfileVersion is %.10s, but only 6 and 9 are read", version.Line, version.text())
	}

	if packages := top.get("packages"); packages.Value != nil && len(packages.Items) > 2*maxObjects {
		return nil, errManyPackages
	}

	r := &pnpmReader{project: p, byID: map[string]*entry{}, byDir: map[string]*entry{}}
	r.folder(".", true)
	for dir := range top.get("importers").members {
		r.folder(path.Clean(dir), true)
	}
	peers := map[*entry]*requirements{}
	for id, n := range top.get("packages").members {
		if r.byID[bareID(id)] == nil {
			peers[r.addPackage(bareID(id), n)] = &requirements{
				PeerDependencies: n.get("peerDependencies").texts(), PeerDependenciesMeta: n.get("peerDependenciesMeta").meta(),
			}
		}
	}

	catalogs := map[string]string{}
	for catalog, n := range top.get("catalogs").members {
		for name, choice := range n.members {
			catalogs[catalog+" "+name] = choice.get("specifier").text()
		}
	}
	r.addImporter(".", top, catalogs) // Version 6 has no importers if there is only one.
	for dir, n := range top.get("importers").members {
		r.addImporter(path.Clean(dir), n, catalogs)
	}
	r.addEdges(cmp.Or(top.get("snapshots"), top.get("packages")), peers)
	return link(ctx, r.entries)
}

// lastDocument blanks the document in which pnpm may first lock its own plug-ins.
func lastDocument(text string) string {
	if end := strings.LastIndex(text, "\n---"); end >= 0 && strings.Contains(text[end:], "lockfileVersion") {
		return strings.Repeat("\n", strings.Count(text[:end], "\n")) + text[end:]
	}
	return text
}

func bareID(id string) string {
	if strings.HasSuffix(id, ")") {
		id, _, _ = strings.Cut(id, "(")
	}
	return strings.TrimPrefix(id, "/")
}

// folder returns the entry of a member, or of another folder that is linked to.
func (r *pnpmReader) folder(dir string, own bool) *entry {
	if r.byDir[dir] == nil {
		_, pkg, _ := readMember(r.project, dir)
		pkg.Workspace = own && dir != "."
		r.byDir[dir] = &entry{Package: *pkg, own: own}
		r.entries = append(r.entries, r.byDir[dir])
	}
	return r.byDir[dir]
}

func (r *pnpmReader) addPackage(id string, n node) *entry {
	name, version := cutVersion(id)
	resolution := n.get("resolution")
	e := &entry{Package: deps.Package{
		Name:     cmp.Or(n.get("name").text(), name),
		Checksum: resolution.get("integrity").text(),
		Note:     deprecation(n.get("deprecated").text()),
	}}
	if e.Version = n.get("version").text(); e.Version == "" && !strings.Contains(version, ":") {
		e.Version = version
	}
	setSource(&e.Package, resolution.get("tarball").text())
	if repo := resolution.get("repo").text(); repo != "" {
		e.Source = repo + "#" + resolution.get("commit").text()
	}
	if dir := resolution.get("directory").text(); dir != "" {
		_, pkg, _ := readMember(r.project, dir)
		e.Version, e.Path = cmp.Or(e.Version, pkg.Version), dir
	}
	r.byID[id] = e
	r.entries = append(r.entries, e)
	return e
}

// find returns what a requirement is locked to: a link from dir, a version, or
// the whole id of a package with another name.
func (r *pnpmReader) find(dir, name, locked string) *entry {
	if target, ok := strings.CutPrefix(locked, "link:"); ok {
		return r.folder(path.Join(dir, target), false)
	}
	return cmp.Or(r.byID[name+"@"+bareID(locked)], r.byID[bareID(locked)])
}

func (r *pnpmReader) addImporter(dir string, n node, catalogs map[string]string) {
	e := r.byDir[dir]
	for _, kind := range []string{"dependencies", "optionalDependencies", "devDependencies"} {
		for name, choice := range n.get(kind).members {
			asked := choice.get("specifier").text()
			if catalog, ok := strings.CutPrefix(asked, "catalog:"); ok {
				asked = cmp.Or(catalogs[cmp.Or(catalog, "default")+" "+name], asked)
			}
			edge := deps.Edge{Name: name, Range: asked, Dev: kind == "devDependencies", Optional: kind == "optionalDependencies"}
			e.wants = append(e.wants, want{edge, r.find(dir, name, choice.get("version").text())})
		}
	}
}

// addEdges adds those between packages. The file has ranges only for peers, so
// the locked version stands in for the others.
func (r *pnpmReader) addEdges(snapshots node, peers map[*entry]*requirements) {
	type link struct {
		from, to *entry
		name     string
	}
	seen := map[link]bool{}
	for id, n := range snapshots.members {
		e := r.byID[bareID(id)]
		if e == nil {
			continue
		}
		for _, kind := range []string{"dependencies", "optionalDependencies"} {
			for name, locked := range n.get(kind).members {
				w := want{deps.Edge{Name: name, Optional: kind == "optionalDependencies"}, r.find(".", name, locked.text())}
				if w.Range, w.Peer = peers[e].PeerDependencies[name]; !w.Peer && w.to != nil {
					w.Range = w.to.Version
				}
				if !seen[link{e, w.to, name}] {
					e.wants = append(e.wants, w)
				}
				seen[link{e, w.to, name}], seen[link{e, nil, name}] = true, true
			}
		}
	}
	for e, declared := range peers {
		for _, edge := range declared.edges(false) {
			if !seen[link{e, nil, edge.Name}] {
				e.wants = append(e.wants, want{Edge: edge})
			}
		}
	}
}
