package router

// A pattern with optional parts stands for several forms with none:
//
//	a://d{/x}{.ext}   is   a://d/{x}.{ext}   a://d/{x}   a://d.{ext}   a://d
//
// The tree holds each form on its own, so matching need not know about optional
// parts.

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

type opKind uint8

const (
	opLiteral opKind = iota
	opSlash
	opVar
	opEmpty // a variable that is present and empty: ";x"
	opGap   // where an absent {/x*} was; it matches nothing and ranks as a span
)

// An op is one step of a form. "/{name}.txt" has three: a slash, a variable and
// a literal.
type op struct {
	kind opKind

	// For a literal or a slash:
	text   string // decoded
	raw    string // as a URI writes it
	strict bool   // it matches only unescaped, as "-" does in {a}-{b}
	fold   bool   // its case does not count

	// For a variable:
	name     string
	sep      string // what separates the items of a list; "" for one value
	max      int    // the most characters that it takes; 0 for any number
	stop     byte   // a byte that ends the value unless it is escaped
	spans    bool   // the value may hold "/"
	reserved bool   // it is {+x}, whose value is written with less escaping
}

func (o *op) captures() bool { return o.kind == opVar || o.kind == opEmpty }

// A form is one way to write a pattern's path.
type form struct {
	ops      []op
	segments []*segment
	captures []*op
	// rank orders the forms that have the same segments. The greater wins.
	rank []int
	// alwaysRoundTrips says that a URI built with the usual escaping is sure to
	// match with the same values.
	alwaysRoundTrips bool
}

// A partialForm is the start of a form, while a pattern is being read.
type partialForm struct {
	ops     []op
	omitted []int // a rank for each optional variable left out
}

func (d partialForm) with(ops ...op) partialForm {
	return partialForm{slices.Concat(d.ops, ops), d.omitted}
}

// without records that a variable is left out at this point. A form is the more
// specific the later it leaves one out, and if that one does not span segments.
func (d partialForm) without(spans bool) partialForm {
	rank := 1
	if spans {
		rank = 0
	}
	for _, o := range d.ops {
		if o.kind == opSlash {
			rank += 2
		}
	}
	return partialForm{d.ops, append(slices.Clip(d.omitted), rank)}
}

// allForms returns every form of a path or a fragment, fullest first. For "d{/x}"
// they are "d/{x}" and "d".
func allForms(parts []part, fragment bool) ([]partialForm, error) {
	forms := []partialForm{{}}
	for i, p := range parts {
		slashFollows := !fragment && i+1 < len(parts) && strings.HasPrefix(parts[i+1].literal, "/")
		var next []partialForm
		for _, d := range forms {
			if p.vars == nil {
				next = append(next, d.with(literalOps(p.literal)...))
			} else {
				next = p.appendForms(next, d, 0, slashFollows)
			}
		}
		forms = next
		if len(forms) > maxForms {
			return nil, fmt.Errorf("its optional parts combine in more than %d ways", maxForms)
		}
	}
	return forms, nil
}

// appendForms appends each way that the expression's variables from i on can
// continue d.
func (p part) appendForms(out []partialForm, d partialForm, i int, slashFollows bool) []partialForm {
	if i == len(p.vars) || len(out) > maxForms {
		return append(out, d)
	}
	v := p.vars[i]
	lead, sep, named := p.punctuation()
	if i > 0 {
		lead = sep
	}
	value := op{kind: opVar, name: v.name, max: v.max, spans: p.operator == '+', reserved: p.operator == '+'}
	switch {
	case v.explode && named:
		value.sep = sep + v.name + "="
	case v.explode:
		value.sep, value.spans = sep, value.spans || sep == "/"
	case p.operator == '.' || p.operator == ';':
		value.stop = p.operator
	}

	if named { // names tell the variables apart, so any of them may be absent
		out = p.appendForms(out, d.with(punctuationOp(lead+v.name+"="), value), i+1, false)
		out = p.appendForms(out, d.with(punctuationOp(lead+v.name), op{kind: opEmpty, name: v.name}), i+1, false)
		return p.appendForms(out, d.without(false), i+1, false)
	}
	if lead == "" {
		return p.appendForms(out, d.with(value), i+1, false)
	}
	out = p.appendForms(out, d.with(punctuationOp(lead), value), i+1, slashFollows)
	d = d.without(value.spans)
	if value.spans && slashFollows {
		d = d.with(op{kind: opGap})
	}
	return append(out, d)
}

// punctuationOp returns the op for punctuation that an expression writes, such as
// the "." of {.ext}.
func punctuationOp(s string) op {
	if s == "/" {
		return op{kind: opSlash, text: s, raw: s}
	}
	return op{text: unescape(s), raw: s, strict: true}
}

func literalOps(literal string) []op {
	var ops []op
	for i, s := range strings.Split(literal, "/") {
		if i > 0 {
			ops = append(ops, punctuationOp("/"))
		}
		if s != "" {
			ops = append(ops, op{text: unescape(s), raw: string(appendReserved(nil, s))})
		}
	}
	return ops
}

// markStrictLiterals makes strict each literal that stands between two variables
// of one segment. In {a}-{b}, that lets a value hold "-" as %2D.
func markStrictLiterals(ops []op) []op {
	ops = slices.Clone(ops)
	lastVar := -1
	for i, o := range ops {
		switch o.kind {
		case opSlash:
			lastVar = -1
		case opVar:
			for j := lastVar + 1; lastVar >= 0 && j < i; j++ {
				ops[j].strict, ops[j].raw = true, string(appendEscaped(nil, ops[j].text, inSegment))
			}
			lastVar = i
		}
	}
	return ops
}

// newForm completes one of p's forms, with its segments and its rank.
func newForm(p *Pattern, d partialForm) *form {
	f := &form{ops: markStrictLiterals(d.ops), alwaysRoundTrips: len(p.forms) == 0 && p.fragments == nil}
	// After "//" comes the authority, whose case does not count.
	if len(f.ops) > 2 && f.ops[0].kind == opSlash && f.ops[1].kind == opSlash {
		for i := 2; i < len(f.ops) && f.ops[i].kind != opSlash && !f.ops[i].spans; i++ {
			f.ops[i].fold, f.ops[i].text = true, lowerASCII(f.ops[i].text)
		}
	}
	for i := range f.ops {
		if o := &f.ops[i]; o.captures() {
			f.captures = append(f.captures, o)
		}
	}
	f.segments = cutSegments(f.ops)
	for _, o := range f.ops {
		f.alwaysRoundTrips = f.alwaysRoundTrips && !o.strict && o.sep == "" && o.max == 0
	}

	// Of forms with the same segments, the one that leaves out least comes first,
	// then the one that requires most keys, then the one that fixes most values.
	required, fixed := 0, 0
	for _, q := range p.query {
		if q.required {
			required++
		}
		if q.name == "" {
			fixed++
		}
	}
	if p.fragmentRequired {
		required++
		fixed += literalLen(p.fragments[0])
	}
	f.rank = slices.Concat(d.omitted, []int{math.MaxInt, required, fixed})
	return f
}
