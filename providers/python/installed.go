package python

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/internal/tomlfile"
)

// metadata are the headers of an installed package's METADATA file, by their
// names in lower case. Of a value with several lines, it has the first.
type metadata map[string][]string

const maxHeaderBytes = 512 << 10

func (m metadata) get(key string) string {
	if len(m[key]) == 0 || m[key][0] == "UNKNOWN" {
		return ""
	}
	return m[key][0]
}

// parseMetadata takes what net/mail refuses: licences have all kinds of bytes.
func parseMetadata(data []byte) (metadata, error) {
	m := metadata{}
	size := 0
	for line := range bytes.Lines(data) {
		if len(bytes.TrimRight(line, "\r\n")) == 0 {
			break
		}
		if key, value, ok := bytes.Cut(line, []byte(":")); ok && line[0] != ' ' && line[0] != '\t' {
			if size += len(line); size > maxHeaderBytes {
				return m, fmt.Errorf("more than the limit of %d bytes of headers", maxHeaderBytes)
			}
			name := strings.ToLower(string(key))
			m[name] = append(m[name], string(bytes.TrimSpace(value)))
		}
	}
	return m, nil
}

// metadataFile returns its path from the site.
func metadataFile(info string) string {
	if path.Ext(info) == ".egg-info" {
		return info + "/PKG-INFO"
	}
	return info + "/METADATA"
}

func (s site) readMetadata(p *deps.Project, info string) (metadata, error) {
	data, err := p.ReadBytes(filepath.Join(s.dir, metadataFile(info)))
	if err != nil {
		return nil, err
	}
	m, err := parseMetadata(data)
	if err != nil {
		err = fmt.Errorf("%s: %w", metadataFile(info), err)
	}
	return m, err
}

// readDist returns an installed package. One that is broken says so, and hides no other.
func (s site) readDist(p *deps.Project, info string) *dist {
	name, version := cutInfo(info)
	m, err := s.readMetadata(p, info)
	d := &dist{
		Package:  deps.Package{Name: cmp.Or(normalize(m.get("name")), name), Version: cmp.Or(m.get("version"), version)},
		requires: parseRequirements(m["requires-dist"]),
	}
	if err != nil {
		d.Note = err.Error()
	}

	// Only a package that is not from a registry has this file.
	var origin struct {
		URL     string
		DirInfo struct{ Editable bool } `json:"dir_info"`
		VCSInfo struct {
			Commit string `json:"commit_id"`
		} `json:"vcs_info"`
	}
	data, _ := p.ReadBytes(filepath.Join(s.dir, info, "direct_url.json"))
	_ = json.Unmarshal(data, &origin)
	d.Source = strings.TrimSuffix(origin.URL+"#"+origin.VCSInfo.Commit, "#")
	if u, err := url.Parse(origin.URL); err == nil && origin.DirInfo.Editable {
		if dir, err := filepath.Rel(p.Root, filepath.FromSlash(u.Path)); err == nil {
			d.setFolder(filepath.ToSlash(dir))
			d.Source = ""
		}
	}
	return d
}

// describe returns what the package's own files tell.
func describe(_ context.Context, p *deps.Project, pkg *deps.Package) (deps.Details, error) {
	if pkg.Dir != "" && (p.Exists(pkg.Dir) || pkg.Workspace) {
		file, err := tomlfile.Read(p, filepath.Join(pkg.Dir, pyproject))
		return deps.Details{
			Dir: pkg.Dir, Version: field(file, "version"), Description: field(file, "description"),
			License: cmp.Or(field(file, "license"), tomlfile.Get[string](file, "project", "license", "text")),
		}, err
	}
	s, err := findSite(p)
	found := ""
	for _, info := range s.infos {
		if name, version := cutInfo(info); name == normalize(pkg.Name) && (found == "" || version == pkg.Version) {
			found = info
		}
	}
	if found == "" {
		return deps.Details{Dir: pkg.Dir}, err
	}

	m, err := s.readMetadata(p, found)
	d := deps.Details{
		Dir: s.dir, Only: s.topLevel(p, found), Version: m.get("version"),
		Readme:      metadataFile(found), // The readme follows the headers.
		Description: m.get("summary"),
		Author:      cmp.Or(m.get("author"), m.get("author-email")),
		License:     m.license(),
		Homepage:    cmp.Or(m.get("home-page"), m.url("homepage", "home")),
		Repository:  m.url("source", "source code", "repository", "code", "github"),
	}
	separator := " "
	if strings.Contains(m.get("keywords"), ",") {
		separator = ","
	}
	for word := range strings.SplitSeq(m.get("keywords"), separator) {
		if word = strings.TrimSpace(word); word != "" && len(d.Keywords) < 50 {
			d.Keywords = append(d.Keywords, word)
		}
	}
	return d, err
}

// license prefers a classifier to the header License, which may be a whole text.
func (m metadata) license() string {
	var names []string
	for _, classifier := range m["classifier"] {
		if strings.HasPrefix(classifier, "License ::") {
			names = append(names, strings.TrimSpace(classifier[strings.LastIndex(classifier, "::")+2:]))
		}
	}
	return cmp.Or(m.get("license-expression"), strings.Join(names, ", "), m.get("license"))
}

// url returns the first of the project's URLs that has one of the labels.
func (m metadata) url(labels ...string) string {
	for _, value := range m["project-url"] {
		if label, address, _ := strings.Cut(value, ","); slices.Contains(labels, strings.ToLower(label)) {
			return strings.TrimSpace(address)
		}
	}
	return ""
}

// topLevel returns the entries of the site that a package installed.
func (s site) topLevel(p *deps.Project, info string) []string {
	const most = 1000
	names := map[string]bool{info: true}
	record, _ := p.ReadBytes(filepath.Join(s.dir, info, "RECORD")) // An egg has the other file.
	for line := range bytes.Lines(record) {
		if end := bytes.IndexAny(line, "/,"); end > 0 && len(names) < most {
			names[strings.TrimPrefix(string(line[:end]), `"`)] = true
		}
	}
	if record == nil {
		modules, _ := p.ReadBytes(filepath.Join(s.dir, info, "top_level.txt"))
		for name := range bytes.FieldsSeq(modules) {
			if len(names) < most {
				names[string(name)], names[string(name)+".py"] = true, true
			}
		}
	}
	for _, shared := range []string{"", ".", "..", "__pycache__"} {
		delete(names, shared)
	}
	return slices.Sorted(maps.Keys(names))
}
