// Package playbook finds the Jinja in Ansible's YAML: in strings that have a
// tag, and in conditions such as "when", which are expressions without braces.
package playbook

import (
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// A Fragment is one string of a YAML file, as a template.
type Fragment struct {
	Source string

	node   *yaml.Node
	prefix int // how many bytes were put before the string's value
}

// A SyntaxError says that a file is not valid YAML.
type SyntaxError struct {
	Line    int
	Message string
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

// Fragments returns the templates in a list of plays or tasks, in order.
func Fragments(text string) ([]Fragment, *SyntaxError) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		syntax := &SyntaxError{Line: 1, Message: strings.TrimPrefix(err.Error(), "yaml: ")}
		if _, err := fmt.Sscanf(syntax.Message, "line %d:", &syntax.Line); err == nil {
			_, syntax.Message, _ = strings.Cut(syntax.Message, ": ")
		}
		return nil, syntax
	}
	var f finder
	if len(document.Content) > 0 && document.Content[0].Kind == yaml.SequenceNode {
		f.tasks(document.Content[0])
	}
	return f.found, f.err
}

type finder struct {
	found []Fragment
	err   *SyntaxError
}

// tasks reads a list of plays, roles or tasks.
func (f *finder) tasks(list *yaml.Node) {
	if list.Kind != yaml.SequenceNode {
		f.values(list)
		return
	}
	for _, task := range list.Content {
		if task.Kind != yaml.MappingNode {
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
			default:
				f.values(value)
			}
		}
	}
}

func (f *finder) assertion(arguments *yaml.Node) {
	if arguments.Kind != yaml.MappingNode {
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

// conditions reads one expression, or a list of them.
func (f *finder) conditions(n *yaml.Node) {
	const prefix = "{% if "
	switch {
	case n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			f.conditions(item)
		}
	case n.Kind != yaml.ScalarNode || hasTag(n.Value):
		f.values(n)
	case n.Tag == "!!str" && strings.TrimSpace(n.Value) != "":
		f.found = append(f.found, Fragment{prefix + n.Value + " %}{% endif %}", n, len(prefix)})
	}
}

// values reads all the strings under n.
func (f *finder) values(n *yaml.Node) {
	if n.Tag == "!unsafe" || n.Tag == "!vault" {
		return
	}
	if n.Kind == yaml.ScalarNode && hasTag(n.Value) {
		f.found = append(f.found, Fragment{Source: n.Value, node: n})
	}
	if n.Kind == yaml.MappingNode && len(n.Content) > 0 && n.Content[0].Kind == yaml.MappingNode && f.err == nil {
		f.err = &SyntaxError{n.Line, "a value that starts with `{{` must be in quotes"}
	}
	for _, child := range n.Content {
		f.values(child)
	}
}

func hasTag(value string) bool { return strings.Contains(value, "{{") || strings.Contains(value, "{%") }

func pairs(mapping *yaml.Node) func(yield func(key, value *yaml.Node) bool) {
	return func(yield func(key, value *yaml.Node) bool) {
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
