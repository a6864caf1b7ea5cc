// Package builtins serves the reference of a language: its filters, tests and
// functions, or the kinds that a host names. Package jinja has a [Source] for Jinja.
// Each kind has two routes:
//
//	builtins/filters      all of them, in brief
//	docs/filter/{name}    one, in full
package builtins

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpres/mcpres/resources"
)

// A Source knows a language's builtins.
type Source interface {
	// Builtins returns all of one kind, in the order in which to list them. The
	// caller does not change the result.
	Builtins(ctx context.Context, kind Kind) ([]Doc, error)
}

// A Kind is a kind of builtin, with names of its own. It is a singular noun that
// can stand in a URI, such as "directive".
type Kind string

// The default kinds.
const (
	Filter   Kind = "filter"
	Test     Kind = "test"
	Function Kind = "function"
)

// A Doc describes a builtin.
type Doc struct {
	Name string `json:"name"`

	// Signature has the form
	//
	//	(value: string, width: int = 80, fill?: string, *args, **kwargs) -> string
	//
	// with one line for each overload. A filter's or a test's subject is first.
	Signature string `json:"signature"`

	Description string      `json:"description"`
	Parameters  []Parameter `json:"parameters"`
	Examples    []Example   `json:"examples"`
	Related     []string    `json:"related"`              // names of builtins of any kind
	Deprecated  string      `json:"deprecated,omitempty"` // if set, what to use instead
	Aliases     []string    `json:"aliases,omitempty"`    // other names, which are not listed but lead to this page
}

// A Parameter is a parameter of a builtin.
type Parameter struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	Description string `json:"description"`
	Default     string `json:"default,omitempty"` // as a template spells it: text has quotes
}

// An Example is a whole template and what it prints.
type Example struct {
	Template    string `json:"template"`
	Output      string `json:"output"`
	Description string `json:"description"`
}

// Routes returns two routes for each of the kinds, which are by default [Filter],
// [Test] and [Function]. A kind is listed only while src has something of it.
func Routes(src Source, kinds ...Kind) []resources.Route {
	if len(kinds) == 0 {
		kinds = []Kind{Filter, Test, Function}
	}
	var lists, docs []resources.Route
	for _, kind := range kinds {
		s, word := section{src, kind}, string(kind)
		lists = append(lists, resources.Typed(resources.Route{
			Pattern:     "builtins/" + kind.plural(),
			Name:        "Builtin " + capitalize(kind.plural()),
			Description: "Every " + word + ", with its signature, description and examples.",
			MIMEType:    "application/json",
			Present:     s.present,
		}, s.entries))
		docs = append(docs, resources.Typed(resources.Route{
			Pattern:     "docs/" + word + "/{name}",
			Name:        capitalize(word) + " Documentation",
			Description: "One " + word + ": its parameters, examples with their output, and related names.",
			MIMEType:    "application/json",
			Present:     s.present,
			// No List: a hundred instances would bury a server's other resources.
			Complete: s.complete,
		}, s.doc))
	}
	return append(lists, docs...)
}

var (
	endsLikeClass    = regexp.MustCompile(`(s|x|ch|sh)$`)
	endsLikeProperty = regexp.MustCompile(`[^aeiou]y$`)
)

func (k Kind) plural() string {
	word := string(k)
	switch {
	case endsLikeClass.MatchString(word):
		return word + "es"
	case endsLikeProperty.MatchString(word):
		return strings.TrimSuffix(word, "y") + "ies"
	}
	return word + "s"
}

func capitalize(word string) string {
	_, size := utf8.DecodeRuneInString(word)
	return strings.ToUpper(word[:size]) + word[size:]
}

// A section serves the builtins of one kind.
type section struct {
	src  Source
	kind Kind
}

// present keeps a kind that fails in the list, so that a read can tell why.
func (s section) present(ctx context.Context) bool {
	docs, err := s.src.Builtins(ctx, s.kind)
	return len(docs) > 0 || err != nil
}

type entry struct {
	Name        string   `json:"name"`
	Signature   string   `json:"signature"`
	Description string   `json:"description"`
	Examples    []string `json:"examples"`
}

func (s section) entries(ctx context.Context, _ *resources.Request, _ struct{}) (map[string][]entry, error) {
	docs, err := s.src.Builtins(ctx, s.kind)
	if err != nil {
		return nil, err
	}
	entries := make([]entry, len(docs))
	for i, doc := range docs {
		entries[i] = entry{doc.Name, doc.Signature, doc.Description, make([]string, len(doc.Examples))}
		for j, example := range doc.Examples {
			entries[i].Examples[j] = example.Template
		}
	}
	return map[string][]entry{s.kind.plural(): entries}, nil
}

func (s section) doc(ctx context.Context, _ *resources.Request, in struct{ Name string }) (Doc, error) {
	docs, err := s.src.Builtins(ctx, s.kind)
	if err != nil {
		return Doc{}, err
	}
	i := slices.IndexFunc(docs, func(doc Doc) bool { return doc.Name == in.Name })
	if i < 0 {
		i = slices.IndexFunc(docs, func(doc Doc) bool { return slices.Contains(doc.Aliases, in.Name) })
	}
	if i < 0 {
		return Doc{}, resources.ErrNotFound
	}
	doc := docs[i] // JSON gets [] for nil
	doc.Parameters = append([]Parameter{}, doc.Parameters...)
	doc.Examples = append([]Example{}, doc.Examples...)
	doc.Related = append([]string{}, doc.Related...)
	return doc, nil
}

func (s section) complete(ctx context.Context, _ *resources.Request, _, prefix string) ([]string, error) {
	docs, err := s.src.Builtins(ctx, s.kind)
	var names []string
	for _, doc := range docs {
		if strings.HasPrefix(strings.ToLower(doc.Name), strings.ToLower(prefix)) {
			names = append(names, doc.Name)
		}
	}
	return names, err
}
