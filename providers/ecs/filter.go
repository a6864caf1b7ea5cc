package ecs

import (
	"slices"
	"strings"

	"github.com/mcpres/mcpres/resources"
)

const maxConditions = 16

// A filter is the part of a query that tests one object at a time.
type filter struct {
	with, without []string
	name          string // in lower case
	conditions    []*condition
}

func parseFilter(in queryVars) (*filter, error) {
	f := &filter{with: splitTypes(in.With), without: splitTypes(in.Without), name: strings.ToLower(in.Name)}
	if len(in.Where) > maxConditions {
		return nil, resources.Invalidf("there are %d values of where; expected at most %d", len(in.Where), maxConditions)
	}
	for _, text := range in.Where {
		if text == "" { // a form that was left blank
			continue
		}
		c, err := parseCondition(text)
		if err != nil {
			return nil, resources.Invalidf("where is %q: %w. Expected a comparison such as Hull.health<10", text, err)
		}
		f.conditions = append(f.conditions, c)
	}
	return f, nil
}

// splitTypes returns the types in values such as "Hull,Lamp", each once. The
// comma in a generic type, Pair[int,int], does not split it.
func splitTypes(values []string) (types []string) {
	for _, rest := range values {
		for rest != "" {
			name := rest
			rest = ""
			if comma := indexOutsideBrackets(name, ","); comma >= 0 {
				name, rest = name[:comma], name[comma+1:]
			}
			name = strings.TrimSpace(name)
			if name != "" && !slices.Contains(types, name) {
				types = append(types, name)
			}
		}
	}
	return types
}

// keeps reports whether an object passes. It appends to compared the component
// types whose values decided that.
func (f *filter) keeps(e *Entity, maxValues int, compared []string) ([]string, bool) {
	for _, component := range f.with {
		if !e.has(component) {
			return compared, false
		}
	}
	if slices.ContainsFunc(f.without, e.has) || f.name != "" && !strings.Contains(strings.ToLower(e.Name), f.name) {
		return compared, false
	}
	for _, c := range f.conditions {
		component, ok := c.find(e, maxValues)
		if !ok || !c.holds() {
			return compared, false
		}
		compared = append(compared, component)
	}
	return compared, true
}

// narrowest returns a component type that every match must have, or "". If counts
// is not nil, it is the rarest one, and conditions count too.
func (f *filter) narrowest(counts map[string]int) string {
	required := slices.Clone(f.with)
	for _, c := range f.conditions {
		if component := c.onlyType(counts); component != "" {
			required = append(required, component)
		}
	}
	if len(required) == 0 {
		return ""
	}
	return slices.MinFunc(required, func(a, b string) int { return counts[a] - counts[b] })
}
