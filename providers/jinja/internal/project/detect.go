package project

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/jinja/internal/config"
	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
	"github.com/mcpres/mcpres/providers/jinja/internal/playbook"
	"github.com/mcpres/mcpres/resources"
)

// A claim is what the folders around a file say about it.
type claim struct {
	dialect *dialect.Dialect // nil if no marker claims it
	dir     string           // the folder of that marker
	foreign *dialect.Dialect // if a nearer marker says that it is not Jinja
	served  bool             // it is a template whatever its ending

	// These are for a dialect that has Answers.
	answers *config.Cookiecutter
	err     error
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

// markersAbove returns the markers of a folder and of those that hold it, in the
// order in which they count.
func (s *Snapshot) markersAbove(dir string) []placedMarker {
	return s.above.get(dir, func() []placedMarker {
		var outer []placedMarker
		if dir != "." {
			outer = s.markersAbove(parent(dir))
		}
		if len(s.markersIn(dir)) == 0 {
			return outer
		}
		first := 0
		for first < len(outer) && outer[first].dialect.Answers != "" {
			first++
		}
		return slices.Concat(outer[:first], s.markersIn(dir), outer[first:])
	})
}

// claim returns the claim of the first marker that has one on the file.
func (s *Snapshot) claim(name string) claim {
	return s.claims.get(name, func() claim {
		forced := s.settings.forced
		c := claim{dialect: forced, dir: "."}
		for _, m := range s.markersAbove(parent(name)) {
			relative, _ := below(m.dir, name)
			if forced != nil && m.dialect != forced || !dialect.MatchAny(m.Claims, relative) || !s.confirm(m) {
				continue
			}
			if m.dialect.NotJinja != "" {
				c.foreign = cmp.Or(c.foreign, m.dialect)
				continue
			}
			c.dialect, c.dir, c.served = m.dialect, m.dir, dialect.MatchAny(m.Serves, relative)
			if m.dialect.Answers != "" {
				s.readAnswers(&c, join(m.dir, m.Name), relative)
			}
			break
		}
		return c
	})
}

var errSettings = errors.New("the template's settings cannot be read")

// readAnswers completes the claim that a cookiecutter.json has on a file.
func (s *Snapshot) readAnswers(c *claim, marker, relative string) {
	type outcome struct { // so that a mistake is kept too
		answers *config.Cookiecutter
		err     error
	}
	read, err := derive(s, marker, resultKey{what: "answers"}, func(text string, _ *questions) (outcome, error) {
		answers, err := config.ParseCookiecutter(strings.TrimPrefix(text, lexer.BOM))
		return outcome{answers, err}, nil
	})
	c.foreign, c.answers, err = nil, read.answers, cmp.Or(err, read.err)
	folder, inside, _ := strings.Cut(relative, "/")
	if err != nil {
		c.err = resources.Failf("%w: %s: %s", errSettings, marker, strings.TrimPrefix(err.Error(), marker+": "))
	} else if strings.Contains(folder, c.dialect.Answers) && c.answers.Copies(inside) {
		c.foreign = dialect.Copied
	}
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

func mayHoldTasks(name string) bool {
	return hasEnding(name, yamlEndings) && !slices.Contains(notPlaybooks, path.Base(parent(name)))
}

// mayHaveRole rules out most files by their name. Endings that the host gives
// are all that is served.
func (s *Snapshot) mayHaveRole(name string) bool {
	return hasEnding(name, s.settings.endings) ||
		len(s.project.opts.Endings) == 0 && (mayHoldTasks(name) || hasEnding(name, s.project.endings) || dialect.MayBeServed(name))
}

// roleByName ignores links.
func (s *Snapshot) roleByName(name string) role {
	if hasEnding(name, s.settings.endings) {
		return isTemplate
	}
	if !s.mayHaveRole(name) {
		return notServed
	}
	switch c := s.claim(name); {
	case c.dialect == nil || c.foreign != nil:
		return notServed
	case c.served || hasEnding(name, c.dialect.Endings):
		return isTemplate
	case mayHoldTasks(name) && c.dialect.Tasks != nil && s.holdsTasks(name, c.dialect):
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
