package ast

// Stats sums up a tree. The names are in source order, with repeats.
type Stats struct {
	NodeCount, MaxDepth      int
	HasExtends               bool
	Blocks, Macros, Includes []string
}

// Stats walks the tree.
func (t *Tree) Stats() Stats {
	s := Stats{MaxDepth: int(t.Node(Root).Height)}
	t.Walk(t.Node(Root), func(n *Node) bool {
		if !n.Kind.IsRecord() {
			s.NodeCount++
		}
		switch n.Kind {
		case Extends:
			s.HasExtends = true
		case Block:
			s.Blocks = append(s.Blocks, t.Name(n))
		case Macro:
			s.Macros = append(s.Macros, t.Name(n))
		case Include:
			names, _ := t.Targets(n)
			s.Includes = append(s.Includes, names...)
		}
		return true
	})
	return s
}
