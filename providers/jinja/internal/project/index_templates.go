package project

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/lint"
)

// A templateIndex says which templates use each name.
type templateIndex struct {
	paths   []string
	modules map[string]*lint.Module
	unread  []string // the templates that have no module
	cutAt   string   // the last template that it has, if there was no room for more

	called, blocks, mentioned usage

	// imports has, for each name that an import binds, one such import of each template.
	imports map[string][]placedImport

	// These are the names that any template binds, and those that a base layout does.
	bound, inLayouts map[string]bool

	// passedTo has, for a name, the constant starts of the computed includes of the templates that bind it.
	passedTo map[string][]string
}

type placedImport struct {
	from string
	lint.Import
}

// A usage has, for each name, the first two templates that use it.
type usage struct {
	users  map[string][2]string
	shared once[[]string] // the names that several use, sorted
}

func (u *usage) add(user string, names ...string) {
	if u.users == nil {
		u.users = map[string][2]string{}
	}
	for _, name := range names {
		switch users := u.users[name]; {
		case users[0] == "":
			u.users[name] = [2]string{user}
		case users[1] == "" && users[0] != user:
			u.users[name] = [2]string{users[0], user}
		}
	}
}

// usedBesides reports whether a template other than user uses the name.
func (u *usage) usedBesides(user, name string) bool {
	users := u.users[name]
	return users[1] != "" || users[0] != "" && users[0] != user
}

// lookUp takes a name for a near miss only of one that several templates agree on.
func (u *usage) lookUp(user, name string) lint.Lookup {
	if u.usedBesides(user, name) {
		return lint.Lookup{Known: true}
	}
	return lookUp(u.shared.get(func() (names []string) {
		for name, users := range u.users {
			if users[1] != "" {
				names = append(names, name)
			}
		}
		return sortedSet(names)
	}), name)
}

// indexedModule is like module, for a file that the walk found.
func (s *Snapshot) indexedModule(name string) *lint.Module {
	if !s.isAllowed(name) {
		return nil
	}
	return s.summary(name).module
}

func (s *Snapshot) templateIndex() *templateIndex {
	return s.templates.get(func() *templateIndex {
		index := &templateIndex{
			modules: map[string]*lint.Module{}, imports: map[string][]placedImport{},
			bound: map[string]bool{}, inLayouts: map[string]bool{}, passedTo: map[string][]string{},
		}
		paths := slices.DeleteFunc(slices.Clone(s.files()), func(name string) bool {
			return s.ctx.Err() != nil || s.role(name) != isTemplate || !s.isAllowed(name)
		})
		if len(paths) > maxTemplates {
			paths, index.cutAt = paths[:maxTemplates], paths[maxTemplates-1]
		}
		for i, module := range mapParallel(s.ctx, paths, s.indexedModule) {
			if module != nil {
				index.add(paths[i], module)
			} else {
				index.unread = append(index.unread, paths[i])
			}
		}
		return index
	})
}

// unseen says which part of the project the answers so far have left out, or
// returns "" if they have left out none.
func (s *Snapshot) unseen() string {
	if index, ok := s.templates.peek(); ok && index.cutAt != "" {
		return fmt.Sprintf("the project has more than %d templates, and those after %s were not looked at", maxTemplates, index.cutAt)
	}
	if _, ok := s.walked.peek(); ok && s.walkWasCut {
		return fmt.Sprintf("the project has more than %d files and folders, and some folders were not looked at", s.maxEntries)
	}
	return ""
}

func (index *templateIndex) add(name string, m *lint.Module) {
	const maxImports = 8
	index.paths, index.modules[name] = append(index.paths, name), m
	index.called.add(name, m.Called...)
	index.blocks.add(name, m.Blocks...)
	index.mentioned.add(name, m.Called...)
	index.mentioned.add(name, m.Members...)
	for _, imported := range m.Imports {
		index.mentioned.add(name, imported.Member)
		known := index.imports[imported.Name]
		isNew := !slices.ContainsFunc(known, func(other placedImport) bool { return other.Import == imported })
		if isNew && imported.Template != "" && len(known) < maxImports {
			index.imports[imported.Name] = append(known, placedImport{name, imported})
		}
	}
	for _, bound := range m.Bound {
		index.bound[bound] = true
		if len(m.Blocks) > 0 && m.Parent == "" {
			index.inLayouts[bound] = true
		}
		for _, computed := range m.Computed {
			if start, _, _ := strings.Cut(computed.Name, "*"); computed.Kind == ast.Include && !slices.Contains(index.passedTo[bound], start) {
				index.passedTo[bound] = append(index.passedTo[bound], start)
			}
		}
	}
}

// referrersOf returns the templates that extend, include or import one, in the order of a walk.
func (s *Snapshot) referrersOf(name string) []string {
	return s.referrers.get(func() map[string][]string {
		index, referrers := s.templateIndex(), map[string][]string{}
		targets := mapParallel(s.ctx, index.paths, func(from string) (paths []string) {
			for _, reference := range index.modules[from].References {
				paths = append(paths, s.resolve(from, reference.Name).Path)
			}
			return sortedSet(paths)
		})
		for i, paths := range targets {
			for _, target := range paths {
				referrers[target] = append(referrers[target], index.paths[i])
			}
		}
		return referrers
	})[name]
}

// provider says where a name that the template at from does not bind may come from.
func (s *Snapshot) provider(from, name, member string) lint.Provider {
	var provider lint.Provider
	for _, imported := range s.templateIndex().imports[name] {
		if (imported.Member == "") == (member == "") {
			continue
		}
		module := s.resolve(imported.from, imported.Template).Module
		if module != nil && module.Macro(cmp.Or(member, imported.Member)) != nil {
			provider.Template = imported.Template
			break
		}
	}
	if member != "" && provider.Template == "" {
		return provider // the caller has nothing to report, whoever binds it
	}
	if s.inherits(from, name) {
		return lint.Provider{Inherited: true}
	}
	return provider
}

// inherits reports whether a name may be bound by the time that a template is
// rendered. The template shares a context with its ancestors, with those that
// refer to it, and with their ancestors.
func (s *Snapshot) inherits(from, name string) bool {
	index := s.templateIndex()
	if !index.bound[name] {
		return false
	}
	seen, climbed := map[string]bool{from: true}, map[string]bool{}
	for queue := []string{from}; len(queue) > 0 && s.ctx.Err() == nil; queue = queue[1:] {
		if slices.ContainsFunc(index.passedTo[name], func(start string) bool { return strings.Contains(queue[0], start) }) {
			return true
		}
		for at := queue[0]; at != "" && !climbed[at]; {
			climbed[at] = true
			module := s.module(at)
			if module == nil || lint.Has(module.Bound, name) {
				return true
			}
			if !module.HasExtends {
				break
			}
			parent := s.resolve(at, module.Parent)
			if (module.Parent == "" || parent.Module == nil) && index.inLayouts[name] {
				return true
			}
			at = parent.Path
		}
		for _, referrer := range s.referrersOf(queue[0]) {
			if !seen[referrer] && s.passesContext(referrer, queue[0]) {
				seen[referrer], queue = true, append(queue, referrer)
			}
		}
	}
	return false
}

// passesContext reports whether referrer renders the target with its own names.
func (s *Snapshot) passesContext(referrer, target string) bool {
	return slices.ContainsFunc(s.templateIndex().modules[referrer].References, func(r lint.Reference) bool {
		return r.SharesContext && s.resolve(referrer, r.Name).Path == target
	})
}
