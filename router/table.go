package router

import (
	"math/bits"
	"sync/atomic"
)

// A table is a hash table of nodes with one writer and any number of readers,
// which take no lock. It is open-addressed so that an insert is one atomic
// store; growing copies it, which doubling makes cheap on average.
type table struct {
	slots atomic.Pointer[slots]
	only  atomic.Pointer[node] // set if the table has one node, to save hashing
}

type slots struct {
	nodes      []atomic.Pointer[node]
	shift      uint8
	live, used int // used counts tombstones too
}

// tombstone keeps a probe going past a deleted node.
var tombstone = new(node)

func hashByte(h uint32, c byte) uint32 { return h*33 + uint32(c) }

func hashText(h uint32, s string) uint32 {
	for i := range len(s) {
		h = hashByte(h, s[i])
	}
	return h
}

func hashDecoded(h uint32, raw string, fold bool) uint32 {
	for i := 0; i < len(raw); {
		var c byte
		c, i = byteAt(raw, i)
		if fold {
			c = lower(c)
		}
		h = hashByte(h, c)
	}
	return h
}

// start returns the first slot to try for a hash. The constant, 2^32 divided by
// the golden ratio, spreads hashes that are close together.
func (s *slots) start(hash uint32) int { return int(hash * 0x9E3779B1 >> (s.shift & 31)) }

func (s *slots) next(i int) int { return (i + 1) & (len(s.nodes) - 1) }

func (s *slots) get(hash uint32, key string) *node {
	for i := s.start(hash); ; i = s.next(i) {
		n := s.nodes[i].Load()
		if n == nil || n.hash == hash && n != tombstone && n.hasKey(key) {
			return n
		}
	}
}

// getDecoded is get for a key that has escapes, or whose case does not count.
func (s *slots) getDecoded(raw string, fold bool) *node {
	hash := hashDecoded(0, raw, fold)
	for i := s.start(hash); ; i = s.next(i) {
		n := s.nodes[i].Load()
		if n == nil || n.hash == hash && n != tombstone && decodesTo(raw, n.segment.key, fold) {
			return n
		}
	}
}

// appendAll appends every node that has the hash.
func (s *slots) appendAll(dst []*node, hash uint32) []*node {
	for i := s.start(hash); ; i = s.next(i) {
		n := s.nodes[i].Load()
		if n == nil {
			return dst
		}
		if n.hash == hash && n != tombstone {
			dst = append(dst, n)
		}
	}
}

func (s *slots) put(n *node) {
	i := s.start(n.hash)
	for s.nodes[i].Load() != nil {
		i = s.next(i)
	}
	s.nodes[i].Store(n)
	s.live++
	s.used++
}

func (t *table) get(hash uint32, key string) *node {
	if s := t.slots.Load(); s != nil {
		return s.get(hash, key)
	}
	return nil
}

func (t *table) all() []*node {
	var all []*node
	if s := t.slots.Load(); s != nil {
		for i := range s.nodes {
			if n := s.nodes[i].Load(); n != nil && n != tombstone {
				all = append(all, n)
			}
		}
	}
	return all
}

// put adds a node. If that would make the table over half full, it publishes a
// larger copy, with no tombstones.
func (t *table) put(n *node) {
	if s := t.slots.Load(); s != nil && 2*(s.used+1) <= len(s.nodes) {
		s.put(n)
		t.only.Store(nil)
		return
	}
	all := append(t.all(), n)
	width := bits.Len(uint(3*len(all) - 2))
	s := &slots{nodes: make([]atomic.Pointer[node], 1<<width), shift: uint8(32 - width)}
	for _, n := range all {
		s.put(n)
	}
	t.slots.Store(s)
	if len(all) == 1 {
		t.only.Store(n)
	} else {
		t.only.Store(nil)
	}
}

func (t *table) delete(n *node) {
	s := t.slots.Load()
	i := s.start(n.hash)
	for s.nodes[i].Load() != n {
		i = s.next(i)
	}
	s.nodes[i].Store(tombstone)
	t.only.Store(nil)
	s.live--
	if s.live == 0 {
		t.slots.Store(nil)
	}
}
