// Package ast is the syntax tree of a Jinja template, and its JSON form.
//
// A tree is one slice of small nodes that hold no pointers, so building it takes
// a few allocations and gives the garbage collector nothing to scan. A node
// links to its first child and its next sibling, in source order, and each child
// is marked with the field of its parent that it belongs to. Names and values
// stay in the source until they are asked for.
package ast

import (
	"iter"
	"strings"

	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// A Tree is a parsed template.
type Tree struct {
	Source string
	Nodes  []Node // indexed by ID
}

// An ID is the index of a node in its tree.
type ID int32

const (
	// Nil stands for no node. Its place in Nodes holds a zero Node.
	Nil ID = iota
	// Root is the Template.
	Root
)

// A Node is a statement, an expression, or a record such as a keyword argument.
type Node struct {
	lexer.Span
	Text        lexer.Span // the name, operator, literal or text
	First, Next ID
	Height      uint16 // levels of the subtree; records do not count
	Flags       Flags
	Kind        Kind
	Field       Field
}

// Flags are a node's options, and the type of a literal.
type Flags uint16

// The flags. A Literal with none of IsString to IsFalse is null.
const (
	Broken Flags = 1 << iota // in a tag that has a syntax error
	IsString
	IsNumber
	IsTrue
	IsFalse
	Negated
	Recursive
	Scoped
	Required
	WithContext
	IgnoreMissing
	Trimmed
	HasParams // parentheses follow "call"
	HasPlural
)

// Node returns a node by its ID.
func (t *Tree) Node(id ID) *Node { return &t.Nodes[id] }

// Text returns the source of a node's name, operator, literal or text.
func (t *Tree) Text(n *Node) string { return t.Source[n.Text.Start:n.Text.End] }

// Name returns a node's name. That of a filter or test may have dots.
func (t *Tree) Name(n *Node) string {
	name := t.Text(n)
	if strings.Contains(name, ".") {
		return strings.Join(lexer.Words(name), "")
	}
	return name
}

// Children yields all of a node's children.
func (t *Tree) Children(n *Node) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for id := n.First; id != Nil && yield(&t.Nodes[id]); {
			id = t.Nodes[id].Next
		}
	}
}

// Child returns the first child in a field, or nil.
func (t *Tree) Child(n *Node, field Field) *Node {
	for child := range t.Children(n) {
		if child.Field == field {
			return child
		}
	}
	return nil
}

// Walk visits n and, while visit returns true, its descendants, in source order.
func (t *Tree) Walk(n *Node, visit func(*Node) bool) {
	if visit(n) {
		for id := n.First; id != Nil; id = t.Nodes[id].Next {
			t.Walk(&t.Nodes[id], visit)
		}
	}
}

// Ungroup returns the expression inside any parentheses.
func (t *Tree) Ungroup(n *Node) *Node {
	for n.Kind == Group {
		n = t.Node(n.First)
	}
	return n
}

// StringValue returns the value of a string literal.
func (t *Tree) StringValue(n *Node) (value string, ok bool) {
	if n = t.Ungroup(n); n.Flags&IsString == 0 {
		return "", false
	}
	return lexer.Unquote(t.Text(n)), true
}

// Targets returns the string literals that an Extends, Include, Import or
// FromImport names, directly or as items of a list or tuple, and whether it
// names nothing else.
func (t *Tree) Targets(n *Node) (names []string, constant bool) {
	target := t.Ungroup(t.Child(n, InTemplate))
	if name, ok := t.StringValue(target); ok {
		return []string{name}, true
	}
	if target.Kind != ListLiteral && target.Kind != TupleLiteral {
		return nil, false
	}
	constant = true
	for item := range t.Children(target) {
		if name, ok := t.StringValue(item); ok {
			names = append(names, name)
		} else {
			constant = false
		}
	}
	return names, constant
}
