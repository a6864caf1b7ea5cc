package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
)

// A Schema holds the names that a project's application adds to Jinja.
type Schema struct {
	Entries []dialect.Entry
	Tags    map[string]string // see parser.Options
	Globals []string
}

type schemaFile struct {
	Version                   int
	Filters, Tests, Functions map[string]callable
	Tags                      map[string]struct {
		HasBody bool   `json:"has_body"`
		EndTag  string `json:"end_tag"`
	}
	Globals map[string]json.RawMessage
}

type callable struct {
	Doc        string
	Deprecated json.RawMessage // true, or what to use instead
	Params     []parameter     // a filter's or test's subject is first
}

type parameter struct {
	Name, Type         string
	Required, Variadic bool
	Default            json.RawMessage
}

func isParameterName(name string) bool {
	word := strings.TrimPrefix(strings.TrimPrefix(name, "*"), "*")
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsNumber(r) })
}

// ParseSchema reads a schema file.
func ParseSchema(text string) (Schema, error) {
	var file schemaFile
	if err := json.Unmarshal([]byte(text), &file); err != nil {
		return Schema{}, withLine(text, err)
	}
	if file.Version != 2 {
		return Schema{}, errors.New("its `version` must be 2")
	}
	schema := Schema{Tags: map[string]string{}, Globals: slices.Sorted(maps.Keys(file.Globals))}
	for kind, callables := range map[builtins.Kind]map[string]callable{
		builtins.Filter: file.Filters, builtins.Test: file.Tests, builtins.Function: file.Functions,
	} {
		for name, c := range callables {
			if slices.ContainsFunc(c.Params, func(p parameter) bool { return !isParameterName(p.Name) }) {
				return Schema{}, fmt.Errorf("each parameter of the %s %q needs a `name` of letters, digits and underscores", kind, name)
			}
			schema.Entries = append(schema.Entries, dialect.Entry{Kind: kind, Doc: c.describe(name)})
		}
	}
	for name, tag := range file.Tags {
		schema.Tags[name] = ""
		if tag.HasBody {
			schema.Tags[name] = cmp.Or(tag.EndTag, "end"+name)
		}
	}
	return schema, nil
}

func withLine(text string, err error) error {
	var syntax *json.SyntaxError
	var wrongType *json.UnmarshalTypeError
	line := func(offset int64) int { return 1 + strings.Count(text[:min(int(offset), len(text))], "\n") }
	switch {
	case errors.As(err, &syntax):
		return fmt.Errorf("line %d: %w", line(syntax.Offset), err)
	case errors.As(err, &wrongType):
		return fmt.Errorf("line %d: `%s` cannot be a JSON %s", line(wrongType.Offset), strings.ToLower(wrongType.Field), wrongType.Value)
	}
	return err
}

func (c callable) describe(name string) builtins.Doc {
	doc := builtins.Doc{Name: name, Description: c.Doc}
	if string(c.Deprecated) == "true" {
		doc.Deprecated = "see its documentation"
	} else {
		_ = json.Unmarshal(c.Deprecated, &doc.Deprecated) // any other type means that it is not
	}
	if c.Params == nil {
		return doc // so that its calls are not checked
	}
	var spelled []string
	for _, p := range c.Params {
		described := builtins.Parameter{Name: p.Name, Type: cmp.Or(p.Type, "any")}
		if string(p.Default) != "null" {
			described.Default = string(p.Default)
		}
		doc.Parameters = append(doc.Parameters, described)
		switch {
		case p.Variadic:
			spelled = append(spelled, "*"+strings.TrimLeft(p.Name, "*"), "**kwargs")
		case described.Default != "":
			spelled = append(spelled, p.Name+": "+described.Type+" = "+strings.Join(strings.Fields(described.Default), " "))
		case p.Required:
			spelled = append(spelled, p.Name+": "+described.Type)
		default:
			spelled = append(spelled, p.Name+"?: "+described.Type)
		}
	}
	doc.Signature = "(" + strings.Join(spelled, ", ") + ") -> any"
	return doc
}
