package project

import (
	"strings"

	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
	"github.com/mcpres/mcpres/providers/jinja/internal/lint"
)

// An asker is the [lint.Project] of one file. It notes each question that the
// linter asks, so that the findings can be cached.
type asker struct {
	snapshot *Snapshot
	path     string
	dialect  *dialect.Dialect
	asked    *questions
	answers  map[[3]string]any // so that a question is noted once
}

// askOnce is ask for a question that the key stands for. The question must not
// refer to the asker, or the cache would keep its snapshot alive.
func askOnce[T comparable](a *asker, key [3]string, question func(*Snapshot) T) T {
	if answer, ok := a.answers[key].(T); ok {
		return answer
	}
	if a.answers == nil {
		a.answers = map[[3]string]any{}
	}
	answer := ask(a.snapshot, a.asked, question)
	a.answers[key] = answer
	return answer
}

// The methods copy their arguments, which are parts of a file's text.

func (a *asker) Resolve(from, name string) lint.Target {
	name = strings.Clone(name)
	return askOnce(a, [3]string{"resolve", from, name}, func(s *Snapshot) lint.Target { return s.resolve(from, name) })
}

func (a *asker) Registered(kind builtins.Kind, name string) lint.Lookup {
	d, name := a.dialect, strings.Clone(name)
	return askOnce(a, [3]string{"registered", string(kind), name}, func(s *Snapshot) lint.Lookup { return s.pythonIndex(d).lookUp(kind, name) })
}

func (a *asker) Called(name string) lint.Lookup {
	from, name := a.path, strings.Clone(name)
	return askOnce(a, [3]string{"called", name}, func(s *Snapshot) lint.Lookup { return s.templateIndex().called.lookUp(from, name) })
}

func (a *asker) Block(name string) lint.Lookup {
	from, name := a.path, strings.Clone(name)
	return askOnce(a, [3]string{"block", name}, func(s *Snapshot) lint.Lookup { return s.templateIndex().blocks.lookUp(from, name) })
}

func (a *asker) Mentioned(name string) bool {
	from, name := a.path, strings.Clone(name)
	return askOnce(a, [3]string{"mentioned", name}, func(s *Snapshot) bool { return s.templateIndex().mentioned.usedBesides(from, name) })
}

func (a *asker) Provider(name, member string) lint.Provider {
	from, name, member := a.path, strings.Clone(name), strings.Clone(member)
	return askOnce(a, [3]string{"provider", name, member}, func(s *Snapshot) lint.Provider { return s.provider(from, name, member) })
}

func (a *asker) GlobalMacro(namespace, name string) lint.GlobalMacro {
	from, rules, namespace, name := a.path, a.dialect.Macros, strings.Clone(namespace), strings.Clone(name)
	return askOnce(a, [3]string{"macro", namespace, name}, func(s *Snapshot) lint.GlobalMacro {
		return s.macroIndex(rules).lookUp(from, namespace, name)
	})
}

func (a *asker) Dispatched(name string) lint.Lookup {
	rules, name := a.dialect.Macros, strings.Clone(name)
	return askOnce(a, [3]string{"dispatched", name}, func(s *Snapshot) lint.Lookup { return s.macroIndex(rules).lookUpDispatched(name) })
}
