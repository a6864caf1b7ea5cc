package yamljson

import (
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"
)

// A builder turns the syntax tree into Values. An alias shares its anchor's
// Value and is only charged for its size, so growth is refused before it happens.
type builder struct {
	Limits
	strings  bool                 // scalars are not resolved
	hidden   bool                 // hideEscapes changed the text
	tabLines bool                 // markTabLines changed the text
	anchors  map[*yaml.Node]built // Value is nil while the anchor is being built
	size     int64                // of the JSON so far
	copied   int64                // keys and values, by merges
}

type built struct {
	*Value
	size   int64
	height int
}

func fault(n *yaml.Node, cause string) *Error { return &Error{Line: n.Line, Cause: cause} }

// build converts n, which lies inside depth lists and mappings.
func (b *builder) build(n *yaml.Node, depth int) (out built, err error) {
	if n.Kind == yaml.AliasNode {
		return b.alias(n, depth)
	}
	start := b.size
	switch {
	case n.Kind == yaml.ScalarNode:
		if b.hidden {
			restoreEscapes(n)
		}
		if b.tabLines {
			err = unmarkTabLines(n)
		}
		switch {
		case err != nil:
		case b.strings && !isEmpty(n):
			out.Value = &Value{Kind: String, Text: n.Value, Line: int32(n.Line)}
		default:
			out.Value, err = scalar(n)
		}
	case depth >= b.MaxDepth:
		err = depthError(n.Line, b.MaxDepth)
	default:
		out, err = b.collection(n, depth)
	}
	if err != nil {
		return built{}, err
	}
	b.size += int64(len(out.Text)) + 1 // with the comma, colon or bracket after it
	if out.Kind >= List {
		b.size++
	} else if out.Kind > Float {
		b.size += 2
	}
	out.size = b.size - start
	b.remember(n, out)
	return out, nil
}

func (b *builder) remember(n *yaml.Node, v built) {
	if n.Anchor == "" {
		return
	}
	if b.anchors == nil {
		b.anchors = map[*yaml.Node]built{}
	}
	b.anchors[n] = v
}

func (b *builder) alias(n *yaml.Node, depth int) (built, error) {
	target, ok := b.anchors[n.Alias]
	b.size += target.size
	switch {
	case !ok:
		return built{}, fault(n, "an alias has no usable anchor in this document")
	case target.Value == nil:
		return built{}, fault(n, "an alias refers to a value that contains it")
	case depth+target.height > b.MaxDepth:
		return built{}, depthError(n.Line, b.MaxDepth)
	case b.size > b.MaxBytes:
		return built{}, b.growthError(n)
	}
	return target, nil
}

func (b *builder) growthError(n *yaml.Node) *Error {
	return &Error{Line: n.Line, Cause: fmt.Sprintf("aliases or merges expand past the limit of %d bytes", b.MaxBytes), Limit: true}
}

func (b *builder) collection(n *yaml.Node, depth int) (built, error) {
	b.remember(n, built{})
	out := built{Value: &Value{Kind: List, Line: int32(n.Line), Items: make([]*Value, 0, len(n.Content))}, height: 1}
	if n.Kind == yaml.MappingNode {
		out.Kind = Map
	}
	var merged []*Value
	for i := 0; i < len(n.Content); i++ {
		child, isKey := n.Content[i], out.Kind == Map && i%2 == 0
		isMerge := isKey && child.Kind == yaml.ScalarNode && child.Tag == "!!merge"
		if isMerge {
			i++
		} else if isKey && child.Kind == yaml.ScalarNode && child.Style == 0 && child.Value == "=" {
			child.Style = yaml.SingleQuotedStyle // "=" is special only as a value.
		}
		if err := fixFlowColon(n, i); err != nil {
			return built{}, err
		}
		child = n.Content[i]
		n.Content[i] = nil // The collector can have the tree as we go.
		item, err := b.build(child, depth+1)
		if err != nil {
			return built{}, err
		}
		out.height = max(out.height, item.height+1)
		switch {
		case isMerge:
			if merged, err = b.merge(merged, item.Value, child); err != nil {
				return built{}, err
			}
		case isKey && hasStrayNoBreak(child):
			return built{}, fault(child, noBreakCause)
		case isKey && item.Kind >= List:
			return built{}, fault(child, item.Kind.String()+" cannot be a key; quote a value that starts with {{")
		default:
			out.Items = append(out.Items, item.Value)
		}
	}
	if out.Kind == Map {
		if merged != nil {
			out.Items = append(merged, out.Items...)
		}
		if err := dropRepeats(out.Value); err != nil {
			return built{}, err
		}
	}
	return out, applyTag(n, out.Value)
}

// merge appends the members that "<<: from" brings in. Later members win, and
// in a list of mappings the first must.
func (b *builder) merge(members []*Value, from *Value, at *yaml.Node) ([]*Value, error) {
	maps := []*Value{from}
	if from.Kind == List {
		maps = from.Items
	}
	for _, m := range slices.Backward(maps) {
		if m.Kind != Map {
			return nil, fault(at, "<< needs a mapping or a list of mappings, not "+m.Kind.String())
		}
		// Merges inside merges copy the same members once for each level.
		b.copied += int64(len(m.Items))
		if b.copied > b.MaxBytes {
			return nil, b.growthError(at)
		}
		members = append(members, m.Items...)
	}
	return members, nil
}

// dropRepeats gives a repeated key its first place and its last value.
func dropRepeats(m *Value) error {
	const scanned = 32 // Up to this size a scan is faster than a map.
	var index map[string]int
	if len(m.Items) > scanned {
		index = make(map[string]int, len(m.Items)/2)
	}
	kept := m.Items[:0]
	for i := 0; i < len(m.Items); i += 2 {
		key, value := m.Items[i], m.Items[i+1]
		at, seen := index[key.Text]
		for j := 0; index == nil && j < len(kept) && !seen; j += 2 {
			at, seen = j, kept[j].Text == key.Text
		}
		switch {
		case !seen:
			if index != nil {
				index[key.Text] = len(kept)
			}
			kept = append(kept, key, value)
		case kept[at].Kind != key.Kind:
			return &Error{Line: int(key.Line), Cause: fmt.Sprintf("this key and the one on line %d are the same in JSON; quote both or rename one", kept[at].Line)}
		default:
			kept[at], kept[at+1] = key, value
		}
	}
	m.Items = kept
	return nil
}

// applyTag turns a set into a list, and an ordered mapping into a list of pairs.
func applyTag(n *yaml.Node, v *Value) error {
	switch {
	case n.Tag == "!!map" && v.Kind == Map, n.Tag == "!!seq" && v.Kind == List:
	case n.Tag == "!!set" && v.Kind == Map:
		var keys []*Value
		for key := range v.Members {
			keys = append(keys, key)
		}
		v.Kind, v.Items = List, keys
	case (n.Tag == "!!omap" || n.Tag == "!!pairs") && v.Kind == List:
		for i, pair := range v.Items {
			if pair.Kind != Map || len(pair.Items) != 2 {
				return fault(n, "each item of "+n.Tag+" must be a mapping with one key")
			}
			v.Items[i] = &Value{Kind: List, Line: pair.Line, Items: pair.Items}
		}
	default:
		return fault(n, badTag)
	}
	return nil
}
