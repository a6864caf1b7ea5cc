package router

import (
	"fmt"
	"slices"
	"strings"
)

// How much of a value is escaped. A level is used only if the ones before it
// give a URI that would be read another way.
type escapeLevel int

const (
	escapeUsual    escapeLevel = iota
	escapeLiterals             // also what looks like the literal between two variables
	escapeSlashes              // also the slashes in {+x}
)

// URI returns the canonical URI for the values: the pattern's literals, with
// the values escaped so that matching the URI gives them back. It fails if a
// required value is missing, or the pattern cannot hold the values.
func (p *Pattern) URI(values Values) (string, error) {
	for _, v := range values {
		if !slices.ContainsFunc(p.vars, func(w Var) bool { return w.Name == v.Name }) {
			return "", fmt.Errorf("pattern %q has no variable %q", p, v.Name)
		}
	}
	for _, v := range p.vars {
		if text, ok := values.Lookup(v.Name); !v.Optional && (!ok || text == "" && !v.Query) {
			return "", fmt.Errorf("pattern %q needs a value for %q", p, v.Name)
		}
	}
	var buf [128]byte
	for _, f := range p.forms {
		if !p.fits(f.ops, values, false) {
			continue
		}
		for level := escapeUsual; level <= escapeSlashes; level++ {
			uri := string(p.appendURI(buf[:0], f, values, level))
			if f.alwaysRoundTrips && len(p.forms) == 1 || p.roundTrips(uri, values) {
				return uri, nil
			}
		}
	}
	return "", fmt.Errorf("pattern %q cannot hold the values %q", p, slices.Clone(values))
}

// fits reports whether ops, a form of the path or the fragment, have a place for
// exactly the values that belong there. Of the forms of "d{/x}", "d/{x}" fits if
// x has a value, and "d" fits if it has none.
func (p *Pattern) fits(ops []op, values Values, fragment bool) bool {
	fullest := p.forms[0].ops
	if fragment {
		fullest = p.fragments[0]
	}
	for i := range fullest {
		if !fullest[i].captures() {
			continue
		}
		name := fullest[i].name
		count, empty := 0, false
		for _, v := range values {
			if v.Name == name {
				count, empty = count+1, v.Text == ""
			}
		}
		at := slices.IndexFunc(ops, func(o op) bool { return o.name == name })
		hasPlace, hasValue := at >= 0, count > 0
		switch {
		case hasPlace != hasValue:
			return false
		case count > 1 && ops[at].sep == "": // several values, and no list
			return false
		case count == 1 && empty != (ops[at].kind == opEmpty):
			return false
		}
	}
	return true
}

func (p *Pattern) appendURI(dst []byte, f *form, values Values, level escapeLevel) []byte {
	dst = append(append(dst, p.scheme...), ':')
	dst = p.appendOps(dst, f.ops, values, level)
	lead := byte('?')
	for _, q := range p.query {
		if q.name == "" {
			dst, lead = append(append(dst, lead), q.raw...), '&'
		}
		for _, v := range values {
			if v.Name == q.name {
				dst, lead = append(append(append(dst, lead), q.raw...), '='), '&'
				dst = appendEscaped(dst, v.Text, unreserved)
			}
		}
	}
	for _, ops := range p.fragments {
		if p.fits(ops, values, true) {
			return p.appendOps(append(dst, '#'), ops, values, level)
		}
	}
	return dst
}

func (p *Pattern) appendOps(dst []byte, ops []op, values Values, level escapeLevel) []byte {
	for i := range ops {
		o := &ops[i]
		dst = append(dst, o.raw...)
		if o.kind != opVar {
			continue
		}
		keep := unreserved
		if o.reserved {
			keep = inPath
		}
		if level >= escapeLiterals {
			keep = p.withoutLiterals(keep)
			keep['/'] = o.reserved && level < escapeSlashes
		}
		sep := ""
		for _, v := range values {
			if v.Name == o.name {
				dst = appendEscaped(append(dst, sep...), v.Text, keep)
				sep = o.sep
			}
		}
	}
	return dst
}

// withoutLiterals returns set less the bytes that separate variables anywhere in
// the pattern. For {a}-{b} it takes out "-".
func (p *Pattern) withoutLiterals(set *byteSet) *byteSet {
	keep := *set
	all := slices.Clone(p.fragments)
	for _, f := range p.forms {
		all = append(all, f.ops)
	}
	for _, ops := range all {
		for _, o := range ops {
			text := o.sep
			if o.strict {
				text = o.text
			}
			if o.fold {
				text += strings.ToUpper(text)
			}
			for _, c := range []byte(text) {
				keep[c] = false
			}
		}
	}
	return &keep
}

// roundTrips reports whether matching uri gives the values back.
func (p *Pattern) roundTrips(uri string, values Values) bool {
	_, got, err := p.ownTree().Match(uri, nil)
	return err == nil && !slices.ContainsFunc(p.vars, func(v Var) bool {
		return !slices.Equal(got.All(v.Name), values.All(v.Name))
	})
}
