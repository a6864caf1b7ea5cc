package npm

import (
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/internal/yamljson"
)

// A node is a part of a YAML file. One that is missing reads as empty.
type node struct{ *yamljson.Value }

func parseYAML(p *deps.Project, text string) (node, error) {
	top, err := yamljson.ParseStrings(p.Context(), text, yamljson.Limits{})
	return node{top}, err
}

func (n node) is(kind yamljson.Kind) bool { return n.Value != nil && n.Kind == kind }

func (n node) get(key string) node { return node{n.Get(key)} }

// members iterates over a mapping.
func (n node) members(yield func(string, node) bool) {
	if n.Value != nil {
		n.Members(func(key, value *yamljson.Value) bool { return yield(key.Text, node{value}) })
	}
}

// text returns a scalar, or "".
func (n node) text() string {
	if !n.is(yamljson.String) {
		return ""
	}
	return n.Text
}

// list returns a list of scalars.
func (n node) list() []string {
	var items []string
	if n.is(yamljson.List) {
		for _, item := range n.Items {
			items = append(items, node{item}.text())
		}
	}
	return items
}

// texts returns a mapping of scalars.
func (n node) texts() map[string]string {
	if n.Value == nil {
		return nil
	}
	m := make(map[string]string, len(n.Items)/2)
	for key, value := range n.members {
		m[key] = value.text()
	}
	return m
}

// meta returns a dependenciesMeta or a peerDependenciesMeta.
func (n node) meta() looseMeta {
	if n.Value == nil {
		return nil
	}
	meta := looseMeta{}
	for name, value := range n.members {
		meta[name] = struct{ Optional bool }{strings.EqualFold(value.get("optional").text(), "true")}
	}
	return meta
}

// setting returns the node as a value of [settings].
func (n node) setting() any {
	switch {
	case n.is(yamljson.Map):
		m := settings{}
		for key, value := range n.members {
			m[key] = value.setting()
		}
		return m
	case n.is(yamljson.List):
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = node{item}.setting()
		}
		return items
	}
	return scalar(n.text())
}
