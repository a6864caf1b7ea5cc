// Package playbook finds the Jinja in Ansible's YAML: in strings that have a
// tag, and in conditions such as "when", which are expressions without braces.
// It also finds the templates that tasks render.
package playbook

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/yamljson"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// A Fragment is one string of a YAML file, as a template.
type Fragment struct {
	Source string

	node   *yamljson.Node
	prefix int // how many bytes were put before the string's value
}

// IsPlaybook reports whether text looks like a list of plays.
func IsPlaybook(text string) bool {
	for line := range strings.Lines(strings.TrimPrefix(text, lexer.BOM)) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' && !strings.HasPrefix(line, "---") {
			return line[0] == '-' && (strings.Contains(text, "- hosts:") || strings.Contains(text, "\n  hosts:") || strings.Contains(text, "import_playbook:"))
		}
	}
	return false
}

// Tasks are what a list of plays or tasks holds.
type Tasks struct {
	Fragments []Fragment       // in order
	Sources   []*yamljson.Node // the src of each template task
	Invalid   *yamljson.Error  // if it is not valid YAML
}

// Read reads a list of plays or tasks. The error is that of a limit, or of ctx.
func Read(ctx context.Context, text string) (Tasks, error) {
	root, err := yamljson.Tree(ctx, text, yamljson.Limits{})
	var f finder
	if errors.As(err, &f.Invalid) && !f.Invalid.Limit {
		return f.Tasks, nil
	}
	if root != nil && root.Kind == yamljson.SequenceNode {
		f.tasks(root)
	}
	return f.Tasks, err
}

type finder struct{ Tasks }

// tasks reads a list of plays, roles or tasks.
func (f *finder) tasks(list *yamljson.Node) {
	if list.Kind != yamljson.SequenceNode {
		f.values(list)
		return
	}
	for _, task := range list.Content {
		if task.Kind != yamljson.MappingNode {
			f.values(task)
			continue
		}
		for key, value := range pairs(task) {
			switch key.Value {
			case "block", "rescue", "always", "tasks", "pre_tasks", "post_tasks", "handlers", "roles":
				f.tasks(value)
			case "when", "changed_when", "failed_when", "until":
				f.conditions(value)
			case "assert", "ansible.builtin.assert":
				f.assertion(value)
			case "template", "ansible.builtin.template", "win_template", "ansible.windows.win_template":
				f.source(value)
				f.values(value)
			default:
				f.values(value)
			}
		}
	}
}

func (f *finder) assertion(arguments *yamljson.Node) {
	if arguments.Kind != yamljson.MappingNode {
		f.values(arguments)
		return
	}
	for key, value := range pairs(arguments) {
		if key.Value == "that" {
			f.conditions(value)
		} else {
			f.values(value)
		}
	}
}

var freeFormSource = regexp.MustCompile(`\bsrc=["']?((\{\{.*?\}\}|[^\s"'])+)`)

// source reads a template task's arguments: a mapping, or "src=a dest=b".
func (f *finder) source(arguments *yamljson.Node) {
	if match := freeFormSource.FindStringSubmatch(arguments.Value); match != nil {
		f.Sources = append(f.Sources, &yamljson.Node{Value: match[1], Line: arguments.Line})
	}
	for key, value := range pairs(arguments) {
		if key.Value == "src" {
			f.Sources = append(f.Sources, value)
		}
	}
}

// conditions reads one expression, or a list of them.
func (f *finder) conditions(n *yamljson.Node) {
	const prefix = "{% if "
	switch {
	case n.Kind == yamljson.SequenceNode:
		for _, item := range n.Content {
			f.conditions(item)
		}
	case n.Kind != yamljson.ScalarNode || hasTag(n.Value):
		f.values(n)
	case n.Tag == "!!str" && strings.TrimSpace(n.Value) != "":
		f.Fragments = append(f.Fragments, Fragment{prefix + n.Value + " %}{% endif %}", n, len(prefix)})
	}
}

// values reads all the strings under n.
func (f *finder) values(n *yamljson.Node) {
	if n.Tag == "!unsafe" || n.Tag == "!vault" {
		return
	}
	if n.Kind == yamljson.ScalarNode && hasTag(n.Value) {
		f.Fragments = append(f.Fragments, Fragment{Source: n.Value, node: n})
	}
	if n.Kind == yamljson.MappingNode && len(n.Content) > 0 && n.Content[0].Kind == yamljson.MappingNode && f.Invalid == nil {
		f.Invalid = &yamljson.Error{Line: n.Line, Cause: "a value that starts with `{{` must be in quotes"}
	}
	for _, child := range n.Content {
		f.values(child)
	}
}

func hasTag(value string) bool { return strings.Contains(value, "{{") || strings.Contains(value, "{%") }

func pairs(mapping *yamljson.Node) func(yield func(key, value *yamljson.Node) bool) {
	return func(yield func(key, value *yamljson.Node) bool) {
		for i := 0; i+1 < len(mapping.Content); i += 2 {
			if !yield(mapping.Content[i], mapping.Content[i+1]) {
				return
			}
		}
	}
}

// Reword makes a message about a condition fit the file, which has no tag around it.
func (f Fragment) Reword(message string) string {
	if f.prefix == 0 {
		return message
	}
	return strings.ReplaceAll(message, "`%}`", "the end of the condition")
}
