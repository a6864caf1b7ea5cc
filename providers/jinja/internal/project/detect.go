package project

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
	"github.com/mcpres/mcpres/providers/jinja/internal/playbook"
)

// A claim is what the folders around a file say about it.
type claim struct {
	dialect *dialect.Dialect // nil if no marker claims it
	foreign *dialect.Dialect // if the nearest marker is of another language
	served  bool             // it is a template whatever its ending
}

// A placedMarker is a marker whose name is in a folder.
type placedMarker struct {
	dir     string
	dialect *dialect.Dialect
	*dialect.Marker
}

// markersIn returns the markers that a folder has by name. What they must
// contain is looked at later, by confirm, and only if a file depends on it.
func (s *Snapshot) markersIn(dir string) []placedMarker {
	return s.markers.get(dir, func() (found []placedMarker) {
		f := s.folder(dir)
		for _, d := range s.project.byMarker {
			for i := range d.Markers {
				m := placedMarker{dir, d, &d.Markers[i]}
				if len(s.markerFiles(f, m, 1)) > 0 {
					found = append(found, m)
				}
			}
		}
		return found
	})
}

// markerFiles returns the first paths that have a marker's name.
func (s *Snapshot) markerFiles(f *folder, m placedMarker, limit int) (paths []string) {
	ending, isGlob := strings.CutPrefix(m.Name, "*")
	if !isGlob {
		first, _, _ := strings.Cut(m.Name, "/")
		if _, ok := f.find(first); !ok {
			return nil
		}
		if _, ok := s.entry(join(m.dir, m.Name)); !ok {
			return nil
		}
		return []string{join(m.dir, m.Name)}
	}
	for e := range f.endingIn(ending) {
		if len(paths) == limit {
			break
		}
		if !e.isDir {
			paths = append(paths, join(m.dir, e.name))
		}
	}
	return paths
}

func (s *Snapshot) confirm(m placedMarker) bool {
	const maxFilesRead = 50
	return m.Contains == nil || s.confirmed.get(m, func() bool {
		return slices.ContainsFunc(s.markerFiles(s.folder(m.dir), m, maxFilesRead), func(name string) bool {
			contains, _ := derive(s, name, resultKey{marker: m.Marker}, func(text string, _ *questions) (bool, error) {
				return dialect.ContainsAny(text, m.Contains), nil
			})
			return contains
		})
	})
}

// claim returns the claim of the nearest marker that has one on the file.
func (s *Snapshot) claim(name string) claim {
	return s.claims.get(name, func() claim {
		forced := s.settings.forced
		c := claim{dialect: forced}
		for dir := range ancestors(name) {
			relative, _ := below(dir, name)
			for _, m := range s.markersIn(dir) {
				if forced != nil && m.dialect != forced || !dialect.MatchAny(m.Claims, relative) || !s.confirm(m) {
					continue
				}
				if m.dialect.Language == "" {
					c.dialect, c.served = m.dialect, dialect.MatchAny(m.Serves, relative)
					return c
				}
				c.foreign = cmp.Or(c.foreign, m.dialect)
			}
		}
		return c
	})
}

// jinjaEndings leave no doubt about a file's language.
var jinjaEndings = []string{".j2", ".jinja", ".jinja2"}

// identify returns the dialect of a template, before it is parsed.
func (s *Snapshot) identify(name, text string, c claim) *dialect.Dialect {
	if c.foreign != nil && !hasEnding(name, jinjaEndings) && dialect.BySign([]*dialect.Dialect{dialect.JinjaSigns}, name, text) == nil {
		return c.foreign
	}
	d := c.dialect
	if d == nil {
		d = cmp.Or(dialect.BySign(s.project.dialects, name, text), dialect.Plain)
	}
	if d.Shebang && hasEnding(name, d.Endings) {
		line, _, _ := strings.Cut(strings.TrimPrefix(text, lexer.BOM), "\n")
		if strings.HasPrefix(line, "#!") && !strings.Contains(line, "jinja") && !strings.Contains(line, "stateconf") {
			return dialect.Other
		}
	}
	return d
}

// A role is what a file is to the project.
type role uint8

const (
	notServed role = iota
	isTemplate
	isTaskList // YAML with Jinja in its strings
)

var yamlEndings = []string{".yml", ".yaml"}

// notPlaybooks are the folders whose YAML is data.
var notPlaybooks = []string{"defaults", "vars", "meta", "files", "templates", "group_vars", "host_vars"}

// roleByName ignores links. Endings that the host gives are all that is served.
func (s *Snapshot) roleByName(name string) role {
	if hasEnding(name, s.settings.endings) {
		return isTemplate
	}
	mayHoldTasks := hasEnding(name, yamlEndings) && !slices.Contains(notPlaybooks, path.Base(parent(name)))
	if len(s.project.opts.Endings) > 0 || !mayHoldTasks && !hasEnding(name, s.project.endings) && !strings.Contains(name, "templates/") {
		return notServed
	}
	switch c := s.claim(name); {
	case c.dialect == nil || c.foreign != nil:
		return notServed
	case c.served || hasEnding(name, c.dialect.Endings):
		return isTemplate
	case mayHoldTasks && c.dialect.Tasks != nil && s.holdsTasks(name, c.dialect):
		return isTaskList
	}
	return notServed
}

func (s *Snapshot) holdsTasks(name string, d *dialect.Dialect) bool {
	if dialect.MatchAny(d.Tasks, name) {
		return true
	}
	isPlaybook, _ := derive(s, name, resultKey{what: "playbook"}, func(text string, _ *questions) (bool, error) {
		return playbook.IsPlaybook(text), nil
	})
	return isPlaybook
}

// role returns what a file is. A link cannot make a template of another file.
func (s *Snapshot) role(name string) role {
	r := s.roleByName(name)
	if r == notServed || s.isDirect(name) {
		return r
	}
	// If there is an error, a read reports it.
	if target, err := s.root.Resolve(name); err == nil && s.roleByName(target) != r {
		return notServed
	}
	return r
}

// dialectsInUse returns the dialects that the markers show, in the project's order.
func (s *Snapshot) dialectsInUse() []*dialect.Dialect {
	if s.settings.forced != nil {
		return []*dialect.Dialect{s.settings.forced}
	}
	used := map[*dialect.Dialect]bool{}
	for _, m := range s.markersIn(".") {
		used[m.dialect] = used[m.dialect] || s.confirm(m)
	}
	for _, name := range s.files() {
		if s.ctx.Err() != nil || s.roleByName(name) == notServed {
			continue
		}
		d := s.claim(name).dialect
		if d == nil && hasEnding(name, jinjaEndings) {
			d = s.summary(name).dialect
		}
		used[d] = true
	}
	return slices.DeleteFunc(slices.Clone(s.project.dialects), func(d *dialect.Dialect) bool { return !used[d] })
}
