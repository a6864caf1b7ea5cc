package project

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
	"github.com/mcpres/mcpres/providers/jinja/internal/lint"
	"github.com/mcpres/mcpres/providers/jinja/internal/playbook"
	"github.com/mcpres/mcpres/providers/jinja/internal/pysource"
	"github.com/mcpres/mcpres/providers/templates"
)

// The uses of one template are gathered from all the files of the project.
type uses struct {
	*Snapshot
	name    string
	dialect *dialect.Dialect

	users []string
	calls map[string][]templates.Call // has a key for each of its macros

	mu     sync.Mutex
	doubts []string // why there may be other users
}

func (s *Snapshot) usesOf(name string, d *dialect.Dialect, macros []lint.Definition) *uses {
	u := &uses{Snapshot: s, name: name, dialect: d, users: slices.Clone(s.referrersOf(name)), calls: map[string][]templates.Call{}}
	for _, macro := range macros {
		u.calls[macro.Name] = nil
	}
	if d.UsedOutside != "" {
		u.doubts = append(u.doubts, d.UsedOutside)
	}
	u.findInCode()
	index := s.templateIndex()
	for _, from := range index.paths {
		for _, reference := range index.modules[from].Computed {
			u.noteComputed(from, from, reference.Name)
		}
	}
	for _, from := range index.unread {
		if sum := s.summary(from); sum.failed || slices.ContainsFunc(sum.references, func(r lint.Reference) bool { return mayMatch(withoutDots(r.Name), name) }) {
			u.doubt(from, from+" could not be read as Jinja")
		}
	}
	if d.Macros != nil {
		u.findGlobalCalls(macros)
	} else if len(macros) > 0 {
		u.findCalls()
	}
	for macro, calls := range u.calls {
		slices.SortFunc(calls, func(a, b templates.Call) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line) })
		u.calls[macro] = slices.Compact(calls)
	}
	slices.Sort(u.doubts)
	u.doubts = slices.Compact(u.doubts)
	if cut := s.unseen(); cut != "" {
		u.doubts = slices.Insert(u.doubts, 0, cut)
	}
	return u
}

// findInCode finds the Python, the tasks and the other YAML that name the template.
func (u *uses) findInCode() {
	sources := slices.DeleteFunc(slices.Clone(u.files()), func(name string) bool {
		return name == u.name || !hasEnding(name, []string{".py", ".yml", ".yaml", ".sls"}) || !u.isAllowed(name)
	})
	for i, mentions := range mapParallel(u.ctx, sources, u.mentionsIn) {
		for _, m := range mentions {
			if strings.Contains(m.Name, "*") {
				u.noteComputed(sources[i], fmt.Sprintf("%s:%d", sources[i], m.Line), m.Name)
			} else if u.isMeantBy(sources[i], withoutDots(m.Name)) {
				u.users = append(u.users, sources[i])
			}
		}
	}
}

var (
	jinjaFile = regexp.MustCompile(`[\w./@+-]+\.(j2|jinja2?)\b`)
	jinjaTag  = regexp.MustCompile(`(?s)\{\{.*?\}\}|\{%.*%\}`)
)

func (u *uses) mentionsIn(name string) []pysource.Mention {
	s := u.Snapshot
	defer s.release(name)
	mentions, err := derive(s, name, resultKey{what: "mentions"}, func(text string, asked *questions) ([]pysource.Mention, error) {
		found := pysource.Templates(text)
		if hasEnding(name, []string{".py"}) {
			return found, nil
		}
		for line := range strings.Lines(text) {
			if strings.Contains(line, ".j") && !strings.HasPrefix(strings.TrimSpace(line), "#") {
				for _, file := range jinjaFile.FindAllString(line, -1) {
					found = append(found, pysource.Mention{Name: strings.Clone(file)})
				}
			}
		}
		if strings.Contains(text, "template") && ask(s, asked, func(s *Snapshot) role { return s.role(name) }) == isTaskList {
			tasks, err := playbook.Read(s.ctx, text)
			if tasks.Invalid != nil {
				err = tasks.Invalid
			}
			if err != nil {
				return nil, err
			}
			for _, source := range tasks.Sources {
				found = append(found, pysource.Mention{Name: jinjaTag.ReplaceAllString(source.Value, "*"), Line: source.Line})
			}
		}
		return found, nil
	})
	if err != nil {
		u.doubt(name, name+" could not be read")
	}
	return mentions
}

// withoutDots leaves what a name says about the end of a path.
func withoutDots(name string) string { return path.Clean("/" + name)[1:] }

// isMeantBy reports whether the template is the best match for a name in a file
// that is no template: one in a template root, and then the nearest.
func (u *uses) isMeantBy(source, name string) bool {
	if name == "" || lastElements(u.name, name) != name {
		return false
	}
	r := resolver{Snapshot: u.Snapshot, dialect: u.dialect}
	score := func(file string) int {
		dir := r.rootFor(file, name)
		switch _, holdsSource := below(dir, source); {
		case r.mayBeRoot(dir) || holdsSource:
			return 1000 + sharedFolders(file, source)
		case strings.Contains(name, "/") || isNamedJinja(name):
			return sharedFolders(file, source)
		}
		return -1
	}
	own := score(u.name)
	return own >= 0 && !slices.ContainsFunc(u.filesEndingIn(name), func(file string) bool { return score(file) > own })
}

// noteComputed notes a computed name in a file, if it could be the template's.
func (u *uses) noteComputed(source, place, pattern string) {
	if mayMatch(withoutDots(pattern), u.name) {
		u.doubt(source, fmt.Sprintf("%s has %s, which could mean this file", place, describeTarget(pattern)))
	}
}

// doubt notes why a file may use the template unseen, if it can reach it at all.
// Ansible looks only in the role, and no application in its neighbour's folder.
func (u *uses) doubt(source, why string) {
	c := u.claim(source)
	_, isInside := below(c.dir, u.name)
	switch {
	case source == u.name:
	case c.dialect == nil && u.dialect.Tasks != nil:
	case c.dialect != nil && !isInside && (c.dialect.Tasks != nil || c.dialect != u.dialect):
	default:
		u.mu.Lock()
		defer u.mu.Unlock()
		u.doubts = append(u.doubts, why)
	}
}

// mayMatch reports whether a path can end in a name whose stars stand for any text.
func mayMatch(pattern, file string) bool {
	parts := strings.Split("/"+pattern, "*")
	rest, ok := strings.CutSuffix("/"+file, parts[len(parts)-1])
	for _, part := range parts[:len(parts)-1] {
		if ok && part != "/" { // a name that starts with a star can start anywhere
			_, rest, ok = strings.Cut(rest, part)
		}
	}
	return ok
}

func (s *Snapshot) callsIn(name string) []lint.Call {
	calls, _ := derive(s, name, resultKey{what: "calls"}, func(text string, asked *questions) ([]lint.Call, error) {
		p, err := s.takeParsed(name, text)
		if err != nil {
			return nil, err
		}
		*asked = p.asked
		return p.file.Calls(), nil
	})
	return calls
}

func (u *uses) noteCut(from string, calls []lint.Call) {
	if len(calls) >= lint.MaxCalls {
		u.doubts = append(u.doubts, fmt.Sprintf("only the first %d calls in %s were looked at", lint.MaxCalls, from))
	}
}

func (u *uses) addCall(macro, from string, line int) {
	u.calls[macro] = append(u.calls[macro], templates.Call{Path: from, Line: line})
	if from != u.name {
		u.users = append(u.users, from)
	}
}

// findCalls finds the calls of macros that must be imported.
func (u *uses) findCalls() {
	index := u.templateIndex()
	isOurs := func(name string) bool { _, ok := u.calls[name]; return ok }
	callers := slices.DeleteFunc(slices.Clone(index.paths), func(from string) bool {
		m := index.modules[from]
		imports := slices.ContainsFunc(m.Imports, func(i lint.Import) bool { return isOurs(i.Member) })
		return from != u.name && !imports && !slices.ContainsFunc(m.Called, isOurs) && !slices.ContainsFunc(m.Members, isOurs)
	})
	for i, calls := range mapParallel(u.ctx, callers, u.callsIn) {
		u.noteCut(callers[i], calls)
		for _, call := range calls {
			if isOurs(call.Name) && u.reaches(callers[i], call) {
				u.addCall(call.Name, callers[i], call.Line)
			}
		}
	}
}

// reaches reports whether a call is of this template's macro of that name.
func (u *uses) reaches(from string, call lint.Call) bool {
	switch {
	case call.Local:
		return from == u.name
	case strings.Contains(call.Template, "*"):
		return mayMatch(withoutDots(call.Template), u.name)
	case call.Template != "":
		return u.resolve(from, call.Template).Path == u.name
	case call.Owner == "" && (slices.Contains(u.referrersOf(u.name), from) || slices.Contains(u.referrersOf(from), u.name)):
		return true
	}
	// A template gets the imports of its parents, and of those that include it.
	return slices.ContainsFunc(u.referrersOf(u.name), func(importer string) bool {
		return slices.ContainsFunc(u.templateIndex().modules[importer].Imports, func(i lint.Import) bool {
			return i.Name == cmp.Or(call.Owner, call.Name)
		})
	})
}
