package router

// The tree has one level for the scheme and one for each "/"-separated segment
// after it. A node's children are tried from the most specific kind to the
// least, and a branch that fails further down is backed out of. With
//
//	a://f/b/z   a://f/{x}/c   a://f/{+path}
//
// the URI a://f/b/c goes down the literal "b", finds no "c" there, backs out
// and succeeds under {x}. The span is never tried.
//
// Literal children are found by hash. Mixed and span children are found by a
// hash of their literal text (see literalMask), so neither depends on how many
// siblings there are. segment.go defines these kinds. Writers publish with
// atomic stores, and readers take no lock.
//
// In a large tree the cost of a match is in cache misses. So a node fills one
// cache line, and the nodes that a form adds lie side by side.

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// A Tree maps patterns to values of type T. The zero Tree is empty and ready.
// It is safe for concurrent use, and [Tree.Match] never waits for a writer.
type Tree[T any] struct {
	mu   sync.Mutex // held by writers
	root node
}

// A node is the place in the tree that a series of segments leads to.
type node struct {
	// These repeat parts of segment, so that most matches need not load it.
	hash   uint32
	fold   bool     // the children are authorities, whose case does not count
	keyLen uint8    // one more than len(key) if the segment's key does not fit
	key    [10]byte // the start of segment.key

	literals table                   // the children for literal segments
	variable atomic.Pointer[node]    // the child for a segment that is one variable
	dynamic  atomic.Pointer[dynamic] // the other children
	leaves   atomic.Pointer[leaf]    // the forms that end here, best first

	segment *segment // the last segment of the series
}

func (n *node) hasKey(key string) bool {
	if int(n.keyLen) > len(n.key) {
		return n.segment.key == key
	}
	return string(n.key[:n.keyLen]) == key
}

// dynamic holds a node's mixed and span children.
type dynamic struct{ mixed, spans maskedTable }

// A maskedTable holds a node's mixed children, or its span children. They are
// hashed by their literal text, so a lookup tries one hash for each mask.
type maskedTable struct {
	table
	masks atomic.Pointer[[]literalMask] // the distinct masks of the children

	// Only writers use these, to keep masks up to date and to find conflicts.
	count  map[string]int // how many children have each mask
	byRank map[rankAndMask]map[*node]bool
}

// A rankAndMask is the key of the children that have one rank and one mask.
type rankAndMask struct{ rank, mask string }

// Add adds a pattern. It fails, naming both patterns, if some URI would match
// this and an earlier one with neither the more specific.
func (t *Tree[T]) Add(p *Pattern, value T) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, f := range p.forms {
		if err := t.root.checkConflicts(p, f); err != nil {
			return err
		}
	}
	t.insert(p, value)
	return nil
}

// insert adds a leaf for each of p's forms, and the nodes that lead to it.
func (t *Tree[T]) insert(p *Pattern, value T) {
	for _, f := range p.forms {
		n, steps := &t.root, p.steps(f)
		var unused []node // allocated together, to lie side by side
		for depth, s := range steps {
			child := n.child(s)
			if child == nil {
				if unused == nil {
					unused = make([]node, len(steps)-depth)
				}
				child, unused = &unused[0], unused[1:]
				child.hash, child.segment = s.hash, s
				child.keyLen = uint8(min(len(s.key), len(child.key)+1))
				copy(child.key[:], s.key)
				// In "a://host", the two segments before the authority are empty.
				child.fold = depth == 2 && n.segment.isEmpty() && s.isEmpty()
				n.link(child)
			}
			n = child
		}
		n.addLeaf(newLeaf(p, f, value))
	}
}

// Remove removes the pattern that was written as p is, if there is one.
func (t *Tree[T]) Remove(p *Pattern) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, f := range p.forms {
		t.root.remove(p, p.steps(f))
	}
}

// steps returns the segments that lead from the root to one of p's forms.
func (p *Pattern) steps(f *form) []*segment {
	return append([]*segment{newLiteral(lowerASCII(p.scheme))}, f.segments...)
}

// remove removes p's leaves at the end of steps, and the nodes that this leaves empty.
func (n *node) remove(p *Pattern, steps []*segment) {
	if len(steps) == 0 {
		n.removeLeaves(p)
		return
	}
	child := n.child(steps[0])
	if child == nil {
		return
	}
	child.remove(p, steps[1:])
	if child.isEmpty() {
		n.unlink(child)
	}
}

func (n *node) isEmpty() bool {
	return n.leaves.Load() == nil && n.literals.slots.Load() == nil && n.variable.Load() == nil && n.dynamic.Load() == nil
}

func (d *dynamic) ofKind(kind segmentKind) *maskedTable {
	if kind == mixedSegment {
		return &d.mixed
	}
	return &d.spans
}

func (n *node) child(s *segment) *node {
	switch s.kind {
	case literalSegment:
		return n.literals.get(s.hash, s.key)
	case variableSegment:
		return n.variable.Load()
	}
	if d := n.dynamic.Load(); d != nil {
		return d.ofKind(s.kind).get(s.hash, s.key)
	}
	return nil
}

func (n *node) link(child *node) {
	switch kind := child.segment.kind; kind {
	case literalSegment:
		n.literals.put(child)
	case variableSegment:
		n.variable.Store(child)
	default:
		n.dynamic.CompareAndSwap(nil, new(dynamic))
		n.dynamic.Load().ofKind(kind).add(child)
	}
}

func (n *node) unlink(child *node) {
	switch kind := child.segment.kind; kind {
	case literalSegment:
		n.literals.delete(child)
	case variableSegment:
		n.variable.Store(nil)
	default:
		d := n.dynamic.Load()
		d.ofKind(kind).remove(child)
		if len(d.mixed.count)+len(d.spans.count) == 0 {
			n.dynamic.Store(nil)
		}
	}
}

func (s *segment) rankWith(mask string) rankAndMask { return rankAndMask{fmt.Sprint(s.rank), mask} }

func (e *maskedTable) add(n *node) {
	if e.count == nil {
		e.count, e.byRank = map[string]int{}, map[rankAndMask]map[*node]bool{}
		e.masks.Store(new([]literalMask))
	}
	key := n.segment.rankWith(n.segment.mask.key)
	if e.byRank[key] == nil {
		e.byRank[key] = map[*node]bool{}
	}
	e.byRank[key][n] = true
	e.put(n)
	e.count[key.mask]++
	if e.count[key.mask] == 1 {
		masks := append(slices.Clone(*e.masks.Load()), n.segment.mask)
		e.masks.Store(&masks)
	}
}

func (e *maskedTable) remove(n *node) {
	key := n.segment.rankWith(n.segment.mask.key)
	delete(e.byRank[key], n)
	if len(e.byRank[key]) == 0 {
		delete(e.byRank, key)
	}
	e.delete(n)
	e.count[key.mask]--
	if e.count[key.mask] == 0 {
		delete(e.count, key.mask)
		masks := slices.DeleteFunc(slices.Clone(*e.masks.Load()), func(m literalMask) bool { return m.key == key.mask })
		e.masks.Store(&masks)
	}
}
