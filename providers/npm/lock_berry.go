package npm

import (
	"cmp"
	"context"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
)

// isBerryLock reports whether a yarn.lock is of yarn 2 or later, which is called Berry.
func isBerryLock(text string) bool {
	return strings.HasPrefix(text, "__metadata:") || strings.Contains(text, "\n__metadata:")
}

// A berryReader reads such a file. Each key lists requests, as "name@npm:^1",
// and its value has the resolution that meets them, as "name@npm:1.2.0".
type berryReader struct {
	byRequest    map[string]*entry
	byResolution map[string]*entry
	byName       map[string][]*entry
	overrides    map[string]string // from the manifest's resolutions
	catalogs     map[string]string
}

func readBerryLock(ctx context.Context, p *deps.Project, root *manifest, text string) (*deps.Graph, error) {
	top, err := parseYAML(p, text)
	if err != nil {
		return nil, err
	}
	r := &berryReader{byRequest: map[string]*entry{}, byResolution: map[string]*entry{}, byName: map[string][]*entry{}, overrides: root.Resolutions}
	if r.catalogs, err = readCatalogs(p); err != nil {
		return nil, err
	}
	self := &entry{Package: *ownPackage(".", root), own: true, wants: wantsOf(root.edges(true))}
	entries := []*entry{self}
	resolutions := map[*entry]string{}
	for requests, n := range top.members {
		if requests == "__metadata" {
			continue
		}
		resolution := unpatched(n.get("resolution").text())
		e := r.byResolution[resolution]
		if e == nil {
			if e = berryEntry(p, resolution, n); e.own && e.Dir == "." {
				*self, e = *e, self
			} else {
				entries = append(entries, e)
			}
			r.byResolution[resolution], resolutions[e] = e, resolution
			r.byName[e.Name] = append(r.byName[e.Name], e)
		}
		for request := range strings.SplitSeq(requests, ", ") {
			request, owner := cutOwner(request)
			r.byRequest[request], r.byRequest[request+" "+owner] = e, e
		}
	}
	for _, e := range entries {
		for i := range e.wants {
			if w := &e.wants[i]; !w.Peer {
				w.to = r.find(e.Name, resolutions[e], &w.Edge)
			}
		}
	}
	return link(ctx, entries)
}

// cutOwner takes from a request with a relative path the package that makes it.
func cutOwner(request string) (plain, owner string) {
	plain, query, _ := strings.Cut(request, "::")
	if _, locator, found := strings.Cut(query, "locator="); found {
		owner, _ = url.PathUnescape(locator)
	}
	return plain, owner
}

// unpatched gives "a@npm:1.0.0" for "a@patch:a@npm%3A1.0.0#fix.patch". The file
// has both, and they are one package.
func unpatched(resolution string) string {
	_, reference := cutVersion(resolution)
	if inner, ok := strings.CutPrefix(reference, "patch:"); ok {
		inner, _, _ = strings.Cut(inner, "#")
		if plain, err := url.PathUnescape(inner); err == nil {
			return plain
		}
	}
	return resolution
}

func berryEntry(p *deps.Project, resolution string, n node) *entry {
	plain, owner := cutOwner(resolution)
	name, reference := cutVersion(plain)
	e := &entry{Package: deps.Package{Name: name, Version: n.get("version").text(), Checksum: n.get("checksum").text()}}
	r := requirements{
		Dependencies: n.get("dependencies").texts(), OptionalDependencies: looseMap{},
		PeerDependencies: n.get("peerDependencies").texts(), PeerDependenciesMeta: n.get("peerDependenciesMeta").meta(),
	}
	for name, meta := range n.get("dependenciesMeta").meta() {
		if asked, ok := r.Dependencies[name]; ok && meta.Optional {
			r.OptionalDependencies[name] = asked
		}
	}
	e.wants = wantsOf(r.edges(false))

	// For a folder the file has no true version, and does not tell what is for development.
	switch protocol, target, _ := strings.Cut(reference, ":"); protocol {
	case "npm":
	case "workspace":
		m, pkg, _ := readMember(p, path.Clean(target))
		e.Package, e.own = *pkg, true
		for i, w := range e.wants {
			_, dev := m.DevDependencies[w.Name]
			_, needed := m.Dependencies[w.Name]
			e.wants[i].Dev = dev && !needed
		}
	case "link", "portal":
		_, ownerDir, _ := strings.Cut(owner, "@workspace:")
		_, pkg, _ := readMember(p, path.Join(ownerDir, target))
		e.Version, e.Dir, e.Path = pkg.Version, pkg.Dir, pkg.Dir
	case "file":
		e.Source, _, _ = strings.Cut(reference, "#")
	default:
		e.Source = reference
	}
	return e
}

// find returns what meets the edge of a package, and makes the edge's range the
// one that a manifest would show.
func (r *berryReader) find(from, resolution string, edge *deps.Edge) *entry {
	name := edge.Name
	if catalog, ok := strings.CutPrefix(edge.Range, "catalog:"); ok {
		edge.Range = cmp.Or(r.catalogs[catalog+" "+name], edge.Range)
	}
	asked := edge.Range
	if plain, ok := strings.CutPrefix(asked, "npm:"); ok && !strings.Contains(plain, "@") {
		edge.Range = plain
	}
	// The file has a package's own ranges, but its keys have those that override them.
	ranges := []string{r.overrides[from+"/"+name], r.overrides[name+"@"+asked], r.overrides[name+"@"+edge.Range], r.overrides[name], asked}
	for _, candidate := range slices.DeleteFunc(ranges, func(s string) bool { return s == "" }) {
		request := name + "@" + candidate
		if e := cmp.Or(r.byRequest[request+" "+resolution], r.byRequest[request], r.byRequest[name+"@npm:"+candidate]); e != nil {
			return e
		}
	}
	if len(r.byName[name]) == 1 {
		return r.byName[name][0]
	}
	return nil
}

// readCatalogs returns the ranges of .yarnrc.yml, by a catalog's and a package's name.
func readCatalogs(p *deps.Project) (map[string]string, error) {
	ranges := map[string]string{}
	_, err := p.Read(berryRC, func(text string) error {
		top, err := parseYAML(p, text)
		for name, asked := range top.get("catalog").members {
			ranges[" "+name] = asked.text()
		}
		for catalog, n := range top.get("catalogs").members {
			for name, asked := range n.members {
				ranges[catalog+" "+name] = asked.text()
			}
		}
		return err
	})
	return ranges, err
}
