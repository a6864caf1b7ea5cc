package main

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
)

// A group is a set of routes that the command can serve under one base. Each
// has a file of its own, and a row in [groups].
type group struct {
	name string // as given to -groups
	base string

	// flags declares the group's own flags. It may be nil.
	flags func(*flag.FlagSet, *settings)

	// enabled is set for a group that its own flags turn on, not -groups.
	enabled func(*settings) bool

	// useful reports whether the workspace has anything for the group to serve.
	// It runs at each start, so it must be quick. If it is nil,
	// the answer is always yes.
	useful func(context.Context, *workspace) bool

	// needs says what useful looks for, so that "mcpres list" can say why it
	// found nothing. It follows "found no".
	needs string

	// instructions tells a model, in one line, what to find under the base.
	instructions string

	// add puts the group's routes on the Mux, under base.
	add func(ctx context.Context, b *builder, base string) error
}

var groups = []*group{
	aamGroup,
	airGroup,
	crinkleGroup,
	libregnumGroup,
	skillsGroup,
	goGroup,
	npmGroup,
	pythonGroup,
	cargoGroup,
	filesGroup,
	connectGroup,
}

// groupNames returns the names that -groups takes, of the groups that pass keep.
func groupNames(keep func(*group) bool) []string {
	var names []string
	for _, g := range groups {
		if g.enabled == nil && keep(g) {
			names = append(names, g.name)
		}
	}
	return names
}

func allGroupNames() []string { return groupNames(func(*group) bool { return true }) }

func parseGroups(value string) ([]string, error) {
	names, err := splitList(value)
	all := allGroupNames()
	for _, name := range names {
		if !slices.Contains(all, name) {
			return nil, fmt.Errorf("no group is named %q; choose from %s", name, strings.Join(all, ", "))
		}
	}
	return names, err
}

func (g *group) isUseful(ctx context.Context, w *workspace) bool {
	return g.useful == nil || g.useful(ctx, w)
}

// chooseGroups returns the names of the groups to serve when -groups is not given.
func chooseGroups(ctx context.Context, w *workspace) []string {
	if w.connect.given() && w.dir == "" && !w.demo && len(w.skills.folders) == 0 {
		return []string{} // no folder was named, so the other server is all that is wanted
	}
	return groupNames(func(g *group) bool { return g.isUseful(ctx, w) })
}

func (s *settings) serves(g *group) bool {
	if g.enabled != nil {
		return g.enabled(s)
	}
	return slices.Contains(s.groups, g.name)
}

// withGroupHint says so if a request failed because its group is switched off.
func (s *settings) withGroupHint(err error) error {
	if s.connect.given() {
		return err // the URI may well be the other server's
	}
	scheme, _, _ := strings.Cut(strings.ToLower(s.uri), ":")
	for _, g := range groups {
		if g.enabled == nil && strings.HasPrefix(g.base, scheme+":") && !s.serves(g) {
			return fmt.Errorf("%w\nIts group is not being served: add -groups %s", explain(err), g.name)
		}
	}
	return err
}
