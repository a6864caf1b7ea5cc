package jinja

import (
	"context"
	"embed"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja/internal/lint"
)

//go:embed docs/*.json
var docFiles embed.FS

// A record is an entry of the files in docs.
type record struct {
	builtins.Doc
	AliasOf        string            `json:"aliasOf"` // it has only a name and examples of its own
	PositionalOnly bool              `json:"positionalOnly"`
	Foreign        map[string]string `json:"foreign"` // see lint.Builtin
}

// A reference holds the builtins of each kind.
type reference map[builtins.Kind]section

type section struct {
	docs    []builtins.Doc
	catalog *lint.Catalog
}

// newReference puts the work off until the first use, so a server starts quickly.
func newReference(opts *Options) func() reference {
	own := map[builtins.Kind][]builtins.Doc{
		builtins.Filter:   slices.Clone(opts.Filters),
		builtins.Test:     slices.Clone(opts.Tests),
		builtins.Function: slices.Clone(opts.Functions),
	}
	return sync.OnceValue(func() reference {
		ref := reference{}
		for kind, docs := range own {
			records := standard(kind)
			for _, doc := range docs {
				records[doc.Name] = record{Doc: doc}
			}
			ref[kind] = newSection(records)
		}
		return ref
	})
}

// standard returns Jinja's builtins of a kind, by name.
func standard(kind builtins.Kind) map[string]record {
	var list []record
	data, err := docFiles.ReadFile("docs/" + string(kind) + "s.json")
	if err == nil {
		err = json.Unmarshal(data, &list)
	}
	if err != nil {
		panic(err) // the files are part of the program
	}
	records := map[string]record{}
	for _, r := range list {
		records[r.Name] = r
	}
	for _, alias := range list {
		if r, ok := records[alias.AliasOf]; ok {
			r.Description = "Another name for `" + r.Name + "`. " + r.Description
			r.Related = slices.DeleteFunc(append([]string{r.Name}, r.Related...), func(name string) bool { return name == alias.Name })
			r.Name, r.Examples = alias.Name, alias.Examples
			records[r.Name] = r
		}
	}
	return records
}

func newSection(records map[string]record) section {
	s := section{catalog: &lint.Catalog{}}
	for _, name := range slices.Sorted(maps.Keys(records)) {
		r := records[name]
		overloads := lint.ParseSignatures(r.Signature)
		for i := range overloads {
			overloads[i].PositionalOnly = r.PositionalOnly
		}
		s.docs = append(s.docs, r.Doc)
		s.catalog.Add(name, lint.Builtin{Overloads: overloads, Deprecated: r.Deprecated, Foreign: r.Foreign})
	}
	return s
}

// Builtins implements [builtins.Source]. The result is sorted by name, and is
// shared: do not change it.
func (w *Workspace) Builtins(_ context.Context, kind builtins.Kind) ([]builtins.Doc, error) {
	return slices.Clip(w.reference()[kind].docs), nil
}
