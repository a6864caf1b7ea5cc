package view

import (
	"cmp"
	"context"
	"slices"

	"github.com/theory/jsonpath/spec"

	"github.com/mcpres/mcpres/resources"
)

// A search follows a selector through the text of one document. The library's
// own walk takes an object's members in random order, and can neither be
// stopped nor limited.
type search struct {
	ctx  context.Context
	key  string // select or until, for errors
	root rawJSON

	fromRoot map[string]tally // paths in filters that start with $
	patterns map[patternKey]pattern

	work int
	err  error // once it is set, the search stops
}

const (
	// maxWork is the most bytes that a search scans, which takes a few seconds.
	maxWork = 1 << 29
	// nodeWork is what visiting a value costs, beside scanning it.
	nodeWork = 16
)

// find calls found with each match in a compact document, in order, and stops at
// its first error.
func (sel *selector) find(ctx context.Context, document rawJSON, found func(rawJSON) error) error {
	s := &search{ctx: ctx, key: sel.key, root: document, fromRoot: map[string]tally{}, patterns: map[patternKey]pattern{}}
	s.follow(document, sel.path, func(match rawJSON) {
		if s.err == nil {
			s.err = found(match)
		}
	})
	return cmp.Or(s.err, ctx.Err())
}

// spend counts work that is about to be done, and reports whether it may be.
func (s *search) spend(work int) bool {
	if s.err != nil {
		return false
	}
	s.work += nodeWork + work
	s.err = s.ctx.Err()
	if s.work > maxWork {
		s.err = resources.Invalidf("%s would take too long on this content, over the limit of %d MiB scanned: "+
			"name more of the path, as in %[1]s=$.items[*].name, or use a simpler filter", s.key, maxWork>>20)
	}
	return s.err == nil
}

// follow calls found with what the path matches from value on.
func (s *search) follow(value rawJSON, path []segment, found func(rawJSON)) {
	if len(path) == 0 {
		found(value)
		return
	}
	if value.kind() != '{' && value.kind() != '[' {
		s.spend(0)
		return
	}
	for _, choice := range path[0].choices {
		s.pick(value, choice, func(child rawJSON) { s.follow(child, path[1:], found) })
	}
	if path[0].descendant {
		s.eachChild(value, func(_, child rawJSON) { s.follow(child, path, found) })
	}
}

func (s *search) eachChild(value rawJSON, f func(key, child rawJSON)) {
	if !s.spend(len(value)) {
		return
	}
	for key, child := range value.children() {
		if !s.spend(0) {
			return
		}
		f(key, child)
	}
}

// pick calls found with each child of value that the choice matches.
func (s *search) pick(value rawJSON, choice spec.Selector, found func(rawJSON)) {
	switch choice := choice.(type) {
	case spec.Name:
		if member := s.member(value, string(choice)); member != "" {
			found(member)
		}
	case spec.Index:
		slice := spec.Slice(int(choice), int(choice)+1)
		if choice == -1 {
			slice = spec.Slice(-1)
		}
		s.pickItems(value, slice, found)
	case spec.SliceSelector:
		s.pickItems(value, choice, found)
	case filter:
		s.eachChild(value, func(_, child rawJSON) {
			if choice.holds(s, child) {
				found(child)
			}
		})
	default: // the wildcard
		s.eachChild(value, func(_, child rawJSON) { found(child) })
	}
}

// member takes the last of repeated keys, as encoding/json does.
func (s *search) member(object rawJSON, name string) (member rawJSON) {
	if object.kind() != '{' {
		return ""
	}
	s.eachChild(object, func(key, child rawJSON) {
		if key.unquote() == name {
			member = child
		}
	})
	return member
}

func (s *search) pickItems(array rawJSON, slice spec.SliceSelector, found func(rawJSON)) {
	step := slice.Step()
	if array.kind() != '[' || step == 0 || !s.spend(len(array)) {
		return
	}
	lower, upper := slice.Bounds(array.length())
	var backward []uint32 // offsets, which take a quarter of the memory of strings
	i, offset := 0, len("[")
	s.eachChild(array, func(_, item rawJSON) {
		switch {
		case step > 0 && lower <= i && i < upper && (i-lower)%step == 0:
			found(item)
		case step < 0 && lower < i && i <= upper && (upper-i)%step == 0:
			backward = append(backward, uint32(offset))
		}
		i++
		offset += len(item) + len(",")
	})
	for _, offset := range slices.Backward(backward) {
		item, _ := nextValue(string(array[offset:]))
		found(item)
	}
}
