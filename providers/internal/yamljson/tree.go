package yamljson

import (
	"context"

	"gopkg.in/yaml.v3"
)

// A Node is a part of a syntax tree.
type Node = yaml.Node

// The kinds and styles of a Node.
const (
	ScalarNode   = yaml.ScalarNode
	SequenceNode = yaml.SequenceNode
	MappingNode  = yaml.MappingNode
	AliasNode    = yaml.AliasNode

	SingleQuotedStyle = yaml.SingleQuotedStyle
	DoubleQuotedStyle = yaml.DoubleQuotedStyle
	LiteralStyle      = yaml.LiteralStyle
	FoldedStyle       = yaml.FoldedStyle
)

// Tree is like [Parse], for a reader that needs columns, styles or tags, or that
// gives scalars another meaning. The tree of an empty text is nil.
//
// Aliases are not expanded. A caller that follows them must bound that itself.
func Tree(ctx context.Context, text string, limits Limits) (*Node, error) {
	limits = limits.withDefaults()
	ctx, done, err := admit(ctx, text, limits)
	if err != nil {
		return nil, err
	}
	defer done()
	return document(ctx, text, limits)
}
