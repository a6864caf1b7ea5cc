package router

import (
	"fmt"
	"maps"
	"slices"
)

// checkConflicts returns an error if some URI would match both a new form and a
// pattern in the tree, and precedence would not choose between them.
//
// It follows the form down from the root n, and looks for the two such cases: a
// sibling segment of equal rank, as {a}.x and x.{a} are, and a form of equal
// rank that ends at the same node, as a/{x} and a/{y} do.
func (n *node) checkConflicts(p *Pattern, f *form) error {
	steps := p.steps(f)
	for i, s := range steps {
		for _, sibling := range n.tiedChildren(s) {
			if other := sibling.findOverlap(p, f, steps[i+1:]); other != nil {
				return conflict(p, other)
			}
		}
		n = n.child(s)
		if n == nil {
			return nil
		}
	}
	for l := n.leaves.Load(); l != nil; l = l.next.Load() {
		// The last number of a rank counts fixed values. It settles a tie only between
		// patterns with the same keys: ?a=1 wins over ?a={a}, but not over ?b={b}.
		tied := slices.Equal(l.form.rank[:len(l.form.rank)-1], f.rank[:len(f.rank)-1])
		if !tied || !queriesOverlap(p, l.pattern) {
			continue
		}
		settled := !slices.Equal(l.form.rank, f.rank) && (refines(p, l.pattern) || refines(l.pattern, p))
		if !settled {
			return conflict(p, l.pattern)
		}
	}
	return nil
}

func conflict(p, other *Pattern) error {
	advice := ""
	for _, pair := range [][2]*Pattern{{p, other}, {other, p}} {
		if wider, narrower := pair[0], pair[1]; addsOptionalKeys(wider, narrower) {
			advice = fmt.Sprintf("; keep only %q, whose query keys are optional", wider)
		}
	}
	return fmt.Errorf("pattern %q conflicts with %q: some URIs match both, and neither is more specific%s", p, other, advice)
}

// addsOptionalKeys reports whether p is q with further optional query keys, as
// x{?format} is x. It then matches every URI that q does.
func addsOptionalKeys(p, q *Pattern) bool {
	pPath, _, pFragment := cutSections(p.text)
	qPath, _, qFragment := cutSections(q.text)
	if pPath != qPath || pFragment != qFragment || len(p.query) <= len(q.query) {
		return false
	}
	shared := 0
	for _, key := range p.query {
		if slices.Contains(q.query, key) {
			shared++
		} else if key.required {
			return false
		}
	}
	return shared == len(q.query)
}

// tiedChildren returns the children that rank as s does, differ from it, and may
// match the same text.
func (n *node) tiedChildren(s *segment) []*node {
	d := n.dynamic.Load()
	if d == nil || s.rank == nil {
		return nil
	}
	e := d.ofKind(s.kind)
	var tied []*node
	for mask := range e.count {
		if mask == s.mask.key { // With the same mask, only the same text can overlap.
			tied = e.slots.Load().appendAll(tied, s.hash)
		} else {
			tied = slices.AppendSeq(tied, maps.Keys(e.byRank[s.rankWith(mask)]))
		}
	}
	return slices.DeleteFunc(tied, func(r *node) bool {
		return r.segment.key == s.key || !slices.Equal(r.segment.rank, s.rank)
	})
}

// findOverlap returns a pattern at or below n that shares a URI with form f of
// p. The steps, which are f's from here on, only narrow the search.
func (n *node) findOverlap(p *Pattern, f *form, steps []*segment) *Pattern {
	for l := n.leaves.Load(); l != nil; l = l.next.Load() {
		if queriesOverlap(p, l.pattern) && overlap(f.ops, l.form.ops) {
			return l.pattern
		}
	}
	var children []*node
	if len(steps) > 0 && steps[0].kind == literalSegment {
		children = append(children, n.child(steps[0]))
	} else {
		children = n.literals.all()
	}
	children = append(children, n.variable.Load())
	if d := n.dynamic.Load(); d != nil {
		children = slices.Concat(children, d.mixed.all(), d.spans.all())
	}
	for _, child := range children {
		if child == nil {
			continue
		}
		if other := child.findOverlap(p, f, steps[min(1, len(steps)):]); other != nil {
			return other
		}
	}
	return nil
}

// refines reports whether p requires all that q does, with the values that q fixes.
func refines(p, q *Pattern) bool {
	return p.fragmentRequired == q.fragmentRequired && !slices.ContainsFunc(q.query, func(b queryKey) bool {
		return b.required && !slices.ContainsFunc(p.query, func(a queryKey) bool {
			return a.required && a.key == b.key && (a.name == "" || b.name != "")
		})
	})
}

// queriesOverlap reports whether one query and fragment can suit both patterns.
func queriesOverlap(p, q *Pattern) bool {
	for _, a := range p.query {
		for _, b := range q.query {
			if a.key == b.key && a.name == "" && b.name == "" && a.value != b.value {
				return false
			}
		}
	}
	if !p.fragmentRequired || !q.fragmentRequired {
		return true
	}
	return slices.ContainsFunc(p.fragments, func(a []op) bool {
		return slices.ContainsFunc(q.fragments, func(b []op) bool { return overlap(a, b) })
	})
}

// An atom is a part of an op that matches one decoded byte: c for a literal or a
// slash, and any byte for a variable.
type atom struct {
	*op
	c      byte
	repeat bool // any number of times
}

// atoms splits ops into atoms. A variable is one byte, and then any number more.
func atoms(ops []op) []atom {
	var out []atom
	for i := range ops {
		o := &ops[i]
		for j := range len(o.text) {
			out = append(out, atom{op: o, c: o.text[j]})
		}
		if o.kind == opVar {
			out = append(out, atom{op: o}, atom{op: o, repeat: true})
		}
	}
	return out
}

// sharesByte reports whether some byte matches both atoms.
func (a atom) sharesByte(b atom) bool {
	switch {
	case a.kind == opVar:
		return b.kind != opSlash || a.spans
	case b.kind == opVar:
		return b.sharesByte(a)
	case a.fold || b.fold:
		return a.kind == b.kind && lower(a.c) == lower(b.c)
	}
	return a.kind == b.kind && a.c == b.c
}

// overlap reports whether some text matches both lists of ops, by walking them
// side by side. It ignores prefix lengths, and so errs towards true.
func overlap(x, y []op) bool {
	as, bs := atoms(x), atoms(y)
	seen := map[[2]int]bool{}
	var walk func(i, j int) bool
	walk = func(i, j int) bool {
		if seen[[2]int{i, j}] {
			return false
		}
		seen[[2]int{i, j}] = true
		if i < len(as) && as[i].repeat && walk(i+1, j) || j < len(bs) && bs[j].repeat && walk(i, j+1) {
			return true
		}
		if i == len(as) || j == len(bs) {
			return i == len(as) && j == len(bs)
		}
		return as[i].sharesByte(bs[j]) && walk(as[i].after(i), bs[j].after(j))
	}
	return walk(0, 0)
}

// after returns the index of the atom to try next, once a, at index i, has matched.
func (a atom) after(i int) int {
	if a.repeat {
		return i
	}
	return i + 1
}
