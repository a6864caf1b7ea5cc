package ecs

import (
	"fmt"
	"slices"

	"github.com/mcpres/mcpres/resources"
)

// checkNames fails if a query names a component type or a path that no object in
// all has: with=hull is a slip, and an empty answer would be believed. It runs
// after the search, since a match proves most names. It returns a hint if a
// comparison is between different JSON types.
func (s *search) checkNames(all *scope) (hint string, err error) {
	unproven := slices.Concat(s.without, slices.DeleteFunc(slices.Clone(s.fields), func(field string) bool { return field == allFields }))
	if len(s.matches) == 0 {
		unproven = slices.Concat(s.with, unproven)
	}
	for _, component := range unproven {
		if err := all.checkType(component); err != nil {
			return "", err
		}
	}
	if by := s.order.by; by != nil && (len(s.matches) == 0 || s.matches[0].lacking) {
		found, err := all.checkPath(by)
		if err != nil {
			return "", err
		}
		if found == "object" || found == "array" {
			return "", resources.Invalidf("sort is %q, which is of type %s; expected the path of a number, a string or a boolean", by.spelling, found)
		}
	}
	if len(s.matches) > 0 {
		return "", nil
	}
	for _, c := range s.conditions {
		found, err := all.checkPath(c.path)
		if err != nil {
			return "", err
		}
		if given := c.operand.JSONType(); found != given && found != "null" && given != "null" && !isNonFinite(c) {
			hint = fmt.Sprintf("in %s, the value is of type %s, but %s is of type %s", c.text, given, c.spelling, found)
		}
	}
	return hint, nil
}

// isNonFinite reports whether c looks for NaN or an infinity, which are numbers
// that are written as strings.
func isNonFinite(c *condition) bool {
	operand, err := c.operand.MarshalJSON()
	return err == nil && !c.orders() && slices.Contains([]string{`"NaN"`, `"+Inf"`, `"-Inf"`}, string(operand))
}

func (s *scope) checkType(component string) error {
	if !s.may.restricted && s.counts[component] > 0 {
		return nil
	}
	if found, err := s.hasType(component); found || err != nil {
		return err
	}
	types, err := s.types()
	if err != nil {
		return err
	}
	return errNoSuchType(component, types)
}

func errNoSuchType(component string, types []string) error {
	return resources.Invalidf("no object has the component type %q%s", component, suggest(component, types))
}

// checkPath returns the JSON type of the first value that it finds at a path.
func (s *scope) checkPath(p *path) (string, error) {
	type found struct{ component, jsonType string }
	first, err := sample(s, p.onlyType(s.counts), 1, func(v *visit) (found, bool) {
		component, ok := p.find(v.Entity, s.maxValues)
		return found{component, p.found.JSONType()}, ok
	}, func(id string, f found) bool { return s.may.value(id, f.component) })
	if err != nil {
		return "", err
	}
	if len(first) > 0 {
		return first[0].jsonType, nil
	}

	types, err := s.types()
	if err != nil {
		return "", err
	}
	for _, r := range p.readings {
		if slices.Contains(types, r.component) || r.component == transformKey {
			paths, err := s.paths(r.component)
			if err != nil {
				return "", err
			}
			if len(paths) > 1 {
				paths = paths[1:] // the type alone, which is near to every path in it
			}
			return "", resources.Invalidf("no object has the path %q%s", p.spelling, suggest(p.spelling, paths))
		}
	}
	types = append(types, transformKey)
	// Name the reading that is nearest to a type, or else the shortest.
	component := p.readings[len(p.readings)-1].component
	for _, r := range slices.Backward(p.readings) {
		if len(nearNames(r.component, types)) > 0 {
			component = r.component
			break
		}
	}
	return "", errNoSuchType(component, types)
}
