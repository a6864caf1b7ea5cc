package lint

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
)

// A Loader returns the template that the one at from calls name, and its path.
// The file is nil if it cannot be seen.
type Loader func(from, name string) (path string, file *File)

// Context returns the names that a render of a template looks up and does not set
// on the way, and the names of the templates that it could not follow, both sorted.
func Context(path string, file *File, load Loader) (names, unseen []string) {
	r := &render{load: load, found: map[string]bool{}, unseen: map[string]bool{}, active: map[*File]bool{}, nodesLeft: maxRenderedNodes}
	r.template(path, file, nil)
	return slices.Sorted(maps.Keys(r.found)), slices.Sorted(maps.Keys(r.unseen))
}

// maxRenderedNodes bounds a render, in which a template can be included many times.
const maxRenderedNodes = 2_000_000

type render struct {
	load          Loader
	found, unseen map[string]bool
	active        map[*File]bool // so that a template that includes itself is read once
	nodesLeft     int
}

// A page is a template and its ancestors, which are rendered as one.
type page struct {
	*render
	layers []layer // the template first
	whole  bool    // the last one extends nothing
	top    *scope  // has what their top levels set
	placed map[string]bool
}

type layer struct {
	*File
	path   string
	blocks map[string]*ast.Node
	supers map[*ast.Node]bool // the blocks that call super
}

func (r *render) template(path string, file *File, outer *scope) {
	p := &page{render: r, top: outer, placed: map[string]bool{}}
	for file != nil && !r.active[file] {
		r.active[file] = true
		defer delete(r.active, file)
		l := layer{file, path, map[string]*ast.Node{}, map[*ast.Node]bool{}}
		for _, n := range file.blocks {
			l.blocks[file.Text(n)] = n
		}
		for _, n := range file.superBlocks {
			l.supers[n] = true
		}
		p.layers = append(p.layers, l)
		extends := slices.IndexFunc(file.references, func(n *ast.Node) bool { return n.Kind == ast.Extends })
		if p.whole = extends < 0; p.whole {
			break
		}
		path, file = r.follow(l, file.references[extends])
	}
	// A child's top level runs before its parent's.
	for i, l := range p.layers {
		p.top = newScope(p.top, "self")
		p.finder(i).scanFields(l.Node(ast.Root), p.top, ast.InBody)
	}
	for i := 0; i < len(p.layers) && !p.whole; i++ {
		for _, n := range p.layers[i].outerBlocks {
			p.show(p.layers[i].Text(n), p.top)
		}
	}
}

// follow returns the first template that a reference may name and that can be seen.
func (r *render) follow(from layer, reference *ast.Node) (string, *File) {
	names := from.mayName(from.Child(reference, ast.InTemplate))
	_, _, constant := from.targets(reference)
	for i, name := range names {
		if !strings.Contains(name, "*") && r.nodesLeft > 0 {
			if path, file := r.load(from.path, name); file != nil {
				r.nodesLeft -= len(file.Nodes)
				for _, other := range names[i+1:] {
					if !constant { // in a list, the first that exists is used
						r.unseen[other] = true
					}
				}
				return path, file
			}
		}
		r.unseen[name] = true
	}
	return "", nil
}

func (p *page) finder(layer int) variableFinder {
	return variableFinder{Tree: p.layers[layer].Tree, found: p.found, page: p, layer: layer}
}

func (p *page) include(layer int, reference *ast.Node, at *scope) {
	path, file := p.follow(p.layers[layer], reference)
	p.template(path, file, at)
}

// place is told of a block's tag. One at the top of a child, which is read before
// any block is shown, only defines the block.
func (p *page) place(layer int, block *ast.Node, at *scope) {
	if (layer < len(p.layers)-1 || !p.whole) && len(p.placed) == 0 {
		return
	}
	if block.Flags&ast.Scoped == 0 {
		at = p.top
	}
	p.show(p.layers[layer].Text(block), at)
}

// show reads the block that wins, and those that it calls with super.
func (p *page) show(name string, at *scope) {
	if p.placed[name] {
		return
	}
	p.placed[name] = true
	for i, l := range p.layers {
		if n := l.blocks[name]; n != nil {
			p.finder(i).scanFields(n, newScope(at, "self", "super"), ast.InBody)
			if !l.supers[n] {
				return
			}
		}
	}
}
