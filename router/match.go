package router

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrNoMatch is the error for a well-formed URI that no pattern matches.
var ErrNoMatch = errors.New("no pattern matches")

var errNoScheme = fmt.Errorf(`%w: want a scheme at the start, such as "app:"`, errInvalidURI)

// Match finds the most specific pattern for a URI. It returns that pattern's
// value, and the URI's variables appended to buf. The error is [ErrNoMatch], or
// says why the URI is invalid.
//
// If buf has room, Match allocates only for values that need decoding.
func (t *Tree[T]) Match(uri string, buf Values) (T, Values, error) {
	found, buf, err := t.root.match(uri, buf)
	if err == ErrNoMatch { //nolint:errorlint // match returns the sentinel itself
		if usual, ok := usualFileURI(uri); ok {
			found, buf, err = t.root.match(usual, buf)
		}
	}
	if err != nil {
		var zero T
		return zero, buf, err
	}
	return *found.value.(*T), buf, nil
}

// match finds the leaf for a URI below the root n. If the path ends in one slash
// and has no leaf, it tries again without the slash.
func (n *node) match(uri string, buf Values) (*leaf, Values, error) {
	var l lookup
	if err := l.split(uri); err != nil {
		return nil, buf, err
	}
	colon, hash := 0, uint32(0)
	for ; colon < len(uri) && uri[colon] != ':'; colon++ {
		hash = hashByte(hash, uri[colon])
	}
	scheme := n.literals.get(hash, uri[:colon])
	if scheme == nil || colon == len(uri) {
		// The scheme is missing, unknown, or not in lower case.
		if schemeEnd(uri) < 0 {
			return nil, buf, errNoScheme
		}
		if s := n.literals.slots.Load(); s != nil {
			scheme = s.getDecoded(uri[:colon], true)
		}
		if scheme == nil {
			return nil, buf, ErrNoMatch
		}
	}
	found := scheme.find(&l, colon+1, 0)
	if found == nil && strings.HasSuffix(l.path, "/") && !strings.HasSuffix(l.path, "//") {
		l.path = l.path[:len(l.path)-1]
		found = scheme.find(&l, colon+1, 0)
	}
	if found == nil {
		return nil, buf, ErrNoMatch
	}
	return found, l.appendValues(buf, found), nil
}

// find returns the best leaf below n for the path from pos on, or nil. pos is the
// start of a segment, or is past the end. captured is the number of variables
// that the earlier segments have captured.
//
// For each segment it tries the literal child, then the mixed ones, then {x},
// then the spans. With a://f/b/z and a://f/{x}/c, the path "b/c" fails under the
// literal "b" and succeeds under {x}. This is the hot path, so it is one loop.
func (n *node) find(l *lookup, pos, captured int) *leaf {
	path := l.path
	for pos <= len(path) {
		// Find the end of the segment, and its literal child.
		end := pos
		var literal *node
		if only := n.literals.only.Load(); only != nil && !l.escaped && !n.fold {
			end = endOfSegment(path, pos)
			if only.hasKey(path[pos:end]) {
				literal = only
			}
		} else if s := n.literals.slots.Load(); s != nil {
			hash := uint32(0)
			for ; end < len(path) && path[end] != '/'; end++ {
				hash = hashByte(hash, path[end])
			}
			if !l.escaped {
				literal = s.get(hash, path[pos:end])
			}
			if literal == nil && (l.escaped || n.fold) {
				literal = s.getDecoded(path[pos:end], n.fold)
			}
		} else {
			end = endOfSegment(path, pos)
		}
		variable, dyn := n.variable.Load(), n.dynamic.Load()
		if end == pos {
			variable = nil // {x} does not match an empty segment.
		}

		// Recurse only where there is something to back out to.
		if literal != nil {
			if variable == nil && dyn == nil {
				n, pos = literal, end+1
				continue
			}
			if found := literal.find(l, end+1, captured); found != nil {
				return found
			}
		}
		if dyn != nil {
			if found := dyn.mixed.find(l, pos, end, captured); found != nil {
				return found
			}
		}
		if variable != nil {
			l.capture(captured, pos, end)
			if dyn == nil {
				n, pos, captured = variable, end+1, captured+1
				continue
			}
			if found := variable.find(l, end+1, captured+1); found != nil {
				return found
			}
		}
		if dyn != nil {
			return dyn.spans.find(l, pos, len(path), captured)
		}
		return nil
	}

	// The path is used up.
	for found := n.leaves.Load(); found != nil; found = found.next.Load() {
		if !found.needsQueryCheck || l.hasRequiredKeys(found.pattern) && l.matchFragment(found.pattern, captured) {
			return found
		}
	}
	return nil
}

func endOfSegment(path string, pos int) int {
	for pos < len(path) && path[pos] != '/' {
		pos++
	}
	return pos
}

// find tries the children whose literal text fits the path between pos and end,
// the most specific first.
func (e *maskedTable) find(l *lookup, pos, end, captured int) *leaf {
	var buf [8]*node
	children := buf[:0]
	if only := e.only.Load(); only != nil {
		children = append(children, only)
	} else if s, masks := e.slots.Load(), e.masks.Load(); s != nil && masks != nil {
		for i := range *masks {
			if hash, ok := (*masks)[i].hash(l.path[pos:end]); ok {
				children = s.appendAll(children, hash)
			}
		}
	}
	if len(children) > 1 {
		slices.SortFunc(children, func(a, b *node) int {
			if c := slices.Compare(b.segment.rank, a.segment.rank); c != 0 {
				return c
			}
			// Only forms of one pattern can tie. Any fixed order will do.
			return strings.Compare(a.segment.key, b.segment.key)
		})
	}
	for _, child := range children {
		if l.matchOps(child.segment.ops, pos, end, captured) {
			if found := child.find(l, end+1, captured+child.segment.captures); found != nil {
				return found
			}
		}
	}
	return nil
}

func (l *lookup) capture(i, start, end int) {
	l.captures[i].start, l.captures[i].end = int32(start), int32(end)
}

// hasRequiredKeys reports whether the query has every key that p requires.
func (l *lookup) hasRequiredKeys(p *Pattern) bool {
	for i := range p.query {
		if q := &p.query[i]; q.required && !l.hasKey(q) {
			return false
		}
	}
	return true
}

func (l *lookup) hasKey(q *queryKey) bool {
	for rest := l.query; rest != ""; {
		var key, value string
		key, value, rest = nextField(rest)
		if l.equals(key, q.key) {
			return q.name != "" || l.equals(value, q.value)
		}
	}
	return false
}

// matchFragment reports whether the URI's fragment suits p, and captures its variables.
func (l *lookup) matchFragment(p *Pattern, captured int) bool {
	if l.fragment > 0 {
		for _, ops := range p.fragments {
			if l.matchOps(ops, l.fragment, len(l.uri), captured) {
				l.fragmentOps = ops
				return true
			}
		}
	}
	return !p.fragmentRequired
}

// appendValues names and decodes what was captured on the way to a leaf.
func (l *lookup) appendValues(buf Values, found *leaf) Values {
	for i, name := range found.names {
		raw := l.uri[l.captures[i].start:l.captures[i].end]
		if found.hasList {
			buf = l.appendList(buf, found.form.captures[i], raw)
		} else {
			buf = append(buf, Value{name, l.decode(raw)})
		}
	}
	if keys := found.query; keys != nil {
		for rest := l.query; rest != ""; {
			var key, value string
			key, value, rest = nextField(rest)
			for i := range keys {
				if keys[i].name != "" && l.equals(key, keys[i].key) {
					buf = append(buf, Value{keys[i].name, l.decode(value)})
				}
			}
		}
	}
	next := len(found.names)
	for i := range l.fragmentOps {
		if o := &l.fragmentOps[i]; o.captures() {
			buf = l.appendList(buf, o, l.uri[l.captures[next].start:l.captures[next].end])
			next++
		}
	}
	return buf
}

// appendList appends a value for each item of raw, or one if o is not a list.
func (l *lookup) appendList(buf Values, o *op, raw string) Values {
	for o.sep != "" {
		item, rest, found := strings.Cut(raw, o.sep)
		if !found {
			break
		}
		buf = append(buf, Value{o.name, l.decode(item)})
		raw = rest
	}
	return append(buf, Value{o.name, l.decode(raw)})
}
