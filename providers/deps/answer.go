package deps

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/resources"
)

// A project can have thousands of packages, so nothing that is empty is sent.

type usage struct {
	Direct     bool   `json:"direct,omitempty"`
	Indirect   bool   `json:"indirect,omitempty"`
	Dev        bool   `json:"dev,omitempty"`
	Optional   bool   `json:"optional,omitempty"`
	Workspace  bool   `json:"workspace,omitempty"`
	Path       string `json:"path,omitempty"`
	ReplacedBy string `json:"replaced_by,omitempty"`
}

type summaryJSON struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	usage
	Source   string `json:"source,omitempty"`
	Checksum string `json:"checksum,omitempty"`
	Note     string `json:"note,omitempty"`
}

type packageJSON struct {
	Name             string            `json:"name"`
	Version          string            `json:"version,omitempty"`
	InstalledVersion string            `json:"installed_version,omitempty"`
	Description      string            `json:"description,omitempty"`
	Author           string            `json:"author,omitempty"`
	License          string            `json:"license,omitempty"`
	Repository       string            `json:"repository,omitempty"`
	Homepage         string            `json:"homepage,omitempty"`
	Keywords         []string          `json:"keywords,omitempty"`
	Source           string            `json:"source,omitempty"`
	Dependencies     map[string]string `json:"dependencies,omitempty"`
	usage
	Checksum         string            `json:"checksum,omitempty"`
	Note             string            `json:"note,omitempty"`
	Code             string            `json:"code,omitempty"`
	Readme           string            `json:"readme,omitempty"`
	Changelog        string            `json:"changelog,omitempty"`
	Types            string            `json:"types,omitempty"`
	DevDependencies  map[string]string `json:"dev_dependencies,omitempty"`
	PeerDependencies map[string]string `json:"peer_dependencies,omitempty"`
	OtherVersions    []string          `json:"other_versions,omitempty"`
	Why              [][]string        `json:"why,omitempty"`
	RequiredBy       []dependentJSON   `json:"required_by,omitempty"`
}

type dependentJSON struct {
	Name     string `json:"name"`
	Version  string `json:"version,omitempty"`
	Requires string `json:"requires,omitempty"`
}

// summaryBytes is about what one entry of the list takes while it is encoded.
const summaryBytes = 512

func (s *Provider) readList(ctx context.Context, req *resources.Request, _ struct{}) ([]summaryJSON, error) {
	_, x, err := s.open(ctx, req)
	if err != nil {
		return nil, err
	}
	if err := resources.Reserve(ctx, int64(len(x.list))*summaryBytes); err != nil {
		return nil, err
	}
	list := make([]summaryJSON, len(x.list))
	for i, n := range x.list {
		list[i] = summaryJSON{Name: n.Name, Version: n.Version, usage: n.usage, Checksum: n.Checksum}
		if !n.FromRegistry {
			list[i].Source = n.Source
		}
		// Notes on dependencies, such as deprecations, would only take up room.
		if n.Workspace {
			list[i].Note = n.Note
		}
	}
	if x.Note != "" {
		if len(list) == 0 {
			return nil, resources.Failf("%s", x.Note)
		}
		// The list has no place of its own for a note, so the first entry has it.
		list[0].Note = joinNotes(list[0].Note, x.Note)
	}
	return list, nil
}

func (s *Provider) readPackage(ctx context.Context, req *resources.Request, _ struct{}) (*packageJSON, error) {
	p, x, err := s.open(ctx, req)
	var copies []*node
	if err == nil {
		copies = x.find(req.Var("name"), p)
	}
	if len(copies) == 0 {
		return nil, s.miss(ctx, req, func(x *index, p *Project) bool { return x.find(req.Var("name"), p) != nil })
	}
	n := copies[0]
	d, _, err := p.describe(ctx, x.Graph, n.Package)
	if err != nil {
		return nil, err
	}
	out := &packageJSON{
		Name: n.Name, Version: n.Version, Source: n.Source, Checksum: n.Checksum, usage: n.usage,
		Description: d.Description, Author: d.Author, License: cmp.Or(n.License, d.License),
		Repository: d.Repository, Homepage: d.Homepage, Keywords: d.Keywords,
		OtherVersions: x.otherVersions(n), RequiredBy: requiredBy(copies),
	}
	// One copy that is needed in production is enough to make the package so.
	for _, other := range copies[1:] {
		out.Direct = out.Direct || other.usage.Direct
		out.Dev = out.Dev && other.usage.Dev
		out.Optional = out.Optional && other.usage.Optional
	}
	out.addRequirements(n.Requires)
	out.addLinks(req, n, d)

	notes := []string{n.Note, d.Note, x.Note}
	if d.Version != "" && d.Version != n.Version {
		out.InstalledVersion = d.Version
		notes = append(notes, fmt.Sprintf("the code on disk is of version %s, and not the locked one%s", d.Version, x.howToFetch()))
	}
	var total int
	if out.Why, total = x.why(copies, p); total > len(out.Why) {
		notes = append(notes, fmt.Sprintf("why has %d of the %d direct dependencies that lead to it", len(out.Why), total))
	}
	if total == 0 && !n.own && len(x.own) > 0 {
		notes = append(notes, "no chain of requirements is known that leads to it from a direct dependency")
	}
	if len(out.OtherVersions) > 0 {
		notes = append(notes, fmt.Sprintf("for another version, use a name such as %s@%s", n.Name, out.OtherVersions[0]))
	}
	out.Note = joinNotes(notes...)
	return out, nil
}

func (out *packageJSON) addRequirements(edges []Edge) {
	for _, edge := range edges {
		kind := &out.Dependencies
		switch {
		case edge.Peer:
			kind = &out.PeerDependencies
		case edge.Dev:
			kind = &out.DevDependencies
		}
		if *kind == nil {
			*kind = map[string]string{}
		}
		// One package may require several versions of another.
		if ranges, ok := (*kind)[edge.Name]; !ok {
			(*kind)[edge.Name] = edge.Range
		} else if !slices.Contains(strings.Split(ranges, "; "), edge.Range) {
			(*kind)[edge.Name] = joinNotes(ranges, edge.Range)
		}
	}
}

func requiredBy(copies []*node) []dependentJSON {
	var list []dependentJSON
	seen := map[dependentJSON]bool{}
	for _, n := range copies {
		for _, d := range n.dependents {
			one := dependentJSON{Name: d.from.Name, Version: d.from.Version, Requires: d.edge.Range}
			if !seen[one] {
				seen[one] = true
				list = append(list, one)
			}
		}
	}
	return list
}

func joinNotes(notes ...string) string {
	return strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "; ")
}
