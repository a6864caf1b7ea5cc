package router

import (
	"slices"
	"sync/atomic"
)

// A leaf is a form that ends at a node. It repeats what most matches need of
// the pattern and the form, so that they touch neither.
type leaf struct {
	value   any      // a *T
	names   []string // of the form's captures
	query   []queryKey
	hasList bool // a capture is a list, to be split
	// needsQueryCheck says that the pattern has a required query key or a
	// fragment, so that a matching path is not enough.
	needsQueryCheck bool

	next    atomic.Pointer[leaf]
	pattern *Pattern
	form    *form
}

func newLeaf[T any](p *Pattern, f *form, value T) *leaf {
	block := &struct { // one allocation for all three
		value T
		names [2]string
		leaf
	}{value: value}
	l := &block.leaf
	l.value = &block.value
	l.names = block.names[:0]
	l.query, l.pattern, l.form = p.query, p, f
	l.needsQueryCheck = p.fragments != nil || slices.ContainsFunc(p.query, func(q queryKey) bool { return q.required })
	for _, o := range f.captures {
		l.names = append(l.names, o.name)
		l.hasList = l.hasList || o.sep != ""
	}
	return l
}

// addLeaf puts l after every leaf that ranks as high.
func (n *node) addLeaf(l *leaf) {
	at := &n.leaves
	for next := at.Load(); next != nil && slices.Compare(next.form.rank, l.form.rank) >= 0; next = at.Load() {
		at = &next.next
	}
	l.next.Store(at.Load())
	at.Store(l)
}

// removeLeaves unlinks p's leaves. Each keeps its own next pointer, since a
// reader may be at it.
func (n *node) removeLeaves(p *Pattern) {
	at := &n.leaves
	for l := at.Load(); l != nil; l = at.Load() {
		if l.pattern.text == p.text {
			at.Store(l.next.Load())
		} else {
			at = &l.next
		}
	}
}
