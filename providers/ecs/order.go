package ecs

import (
	"cmp"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/snapshot"
	"github.com/mcpres/mcpres/resources"
)

// An order is what sort asks for.
type order struct {
	by       *path // nil for none
	reversed bool
}

func parseOrder(text string) (order, error) {
	if text == "" {
		return order{}, nil
	}
	spelling, reversed := strings.CutPrefix(text, "-")
	by, err := parsePath(strings.TrimSpace(spelling))
	if err != nil {
		return order{}, resources.Invalidf("sort is %q: %w. Expected a path such as Hull.health, or -transform.y for the greatest first", text, err)
	}
	return order{by, reversed}, nil
}

// A rank is an object's place in the answer to a query with sort or near.
type rank struct {
	lacking bool         // it has nothing to be sorted by
	key     snapshot.Key // its value, or else its distance
	id      string
}

// compare puts what is lacking last, and ties in order of id, in either direction.
func (o order) compare(a, b rank) int {
	if a.lacking != b.lacking {
		if a.lacking {
			return 1
		}
		return -1
	}
	byKey := a.key.Compare(b.key)
	if o.reversed {
		byKey = -byKey
	}
	return cmp.Or(byKey, strings.Compare(a.id, b.id))
}

// A place is where an object stands in a query.
type place struct {
	rank
	distance float64
	sortedBy string // the component type that gave the rank, if any
}

// isRanked reports whether the search must go through every object to know the first.
func (s *search) isRanked() bool { return s.near != "" || s.order.by != nil }

// placeOf returns false for an object that is too far, or cannot be on this page.
func (s *search) placeOf(e *Entity) (place, bool) {
	p := place{rank: rank{id: e.ID}}
	if s.near != "" {
		if e.Transform == nil || e.ID == s.near {
			return p, false
		}
		p.distance = s.start.centre.distanceTo(e.Transform)
		if inRange := p.distance <= s.radius; !inRange { // false for NaN
			return p, false
		}
	}
	by := s.order.by
	if by == nil {
		p.key.Number = p.distance
		return p, s.near == "" || s.mayBeOnPage(p.rank)
	}

	lacking := rank{lacking: true, id: e.ID}
	component, ok := by.find(e, s.maxValues)
	if ok {
		p.key, ok = by.found.Key()
		p.sortedBy = component
	}
	if !ok {
		p.rank = lacking
	}
	// A value that the caller may not see counts as lacking. Only take can ask.
	return p, s.mayBeOnPage(p.rank) || s.may.restricted && s.mayBeOnPage(lacking)
}

// mayBeOnPage is false for a rank of an earlier page, or beyond a page that is full.
func (s *search) mayBeOnPage(r rank) bool {
	if len(s.matches) > s.limit && s.order.compare(r, s.matches[s.limit].rank) >= 0 {
		return false
	}
	return s.firstPage || s.order.compare(r, s.start.rank) >= 0
}
