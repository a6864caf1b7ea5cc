package project

import (
	"context"
	"embed"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
	"github.com/mcpres/mcpres/providers/jinja/internal/lint"
)

//go:embed docs/*.json
var docFiles embed.FS

var kinds = []builtins.Kind{builtins.Filter, builtins.Test, builtins.Function}

// A page is an entry of the files in docs.
type page struct {
	builtins.Doc
	AliasOf        string            `json:"aliasOf"` // it has only a name and examples of its own
	PositionalOnly bool              `json:"positionalOnly"`
	Foreign        map[string]string `json:"foreign"` // see lint.Builtin
}

// standardPages returns Jinja's builtins of each kind, by name. They are read on
// first use, so that a server starts quickly.
var standardPages = sync.OnceValue(func() map[builtins.Kind]map[string]page {
	all := map[builtins.Kind]map[string]page{}
	for _, kind := range kinds {
		all[kind] = readPages(kind)
	}
	return all
})

func readPages(kind builtins.Kind) map[string]page {
	var list []page
	data, err := docFiles.ReadFile("docs/" + string(kind) + "s.json")
	if err == nil {
		err = json.Unmarshal(data, &list)
	}
	if err != nil {
		panic(err) // the files are part of the program
	}
	pages := map[string]page{}
	for _, p := range list {
		pages[p.Name] = p
	}
	for _, alias := range list {
		if p, ok := pages[alias.AliasOf]; ok {
			p.Description = "Another name for `" + p.Name + "`. " + p.Description
			p.Related = slices.DeleteFunc(append([]string{p.Name}, p.Related...), func(name string) bool { return name == alias.Name })
			p.Name, p.Examples = alias.Name, alias.Examples
			pages[p.Name] = p
		}
	}
	return pages
}

// A vocabulary is all that is declared for the templates of one dialect: by
// Jinja, the dialect, the project's schema and the host, the later ones winning.
type vocabulary struct {
	names lint.Names
	tags  map[string]string
}

func (s *Snapshot) vocabulary(d *dialect.Dialect) *vocabulary {
	return s.settings.vocabularies.get(d, func() *vocabulary {
		v := &vocabulary{tags: map[string]string{}}
		maps.Copy(v.tags, d.Tags)
		maps.Copy(v.tags, s.settings.schema.Tags)
		for _, tag := range s.project.opts.Tags {
			v.tags[tag] = ""
		}
		for kind, pages := range standardPages() {
			for _, name := range slices.Sorted(maps.Keys(pages)) {
				v.names.Of(kind).Add(name, pages[name].builtin())
			}
		}
		// Where two entries have one name, the first keeps it.
		for _, e := range slices.Backward(d.Names()) {
			b := page{Doc: e.Doc}.builtin()
			b.MayDiffer = d.Entries == nil
			v.add(e, b)
		}
		for _, name := range s.settings.schema.Globals {
			v.names.Functions.Add(name, lint.Builtin{})
		}
		for _, e := range s.declaredEntries() {
			v.add(e, page{Doc: e.Doc}.builtin())
		}
		return v
	})
}

func (v *vocabulary) add(e dialect.Entry, b lint.Builtin) {
	for _, name := range append([]string{e.Name}, e.Aliases...) {
		v.names.Of(e.Kind).Add(name, b)
	}
}

func (s *Snapshot) declaredEntries() []dialect.Entry {
	return slices.Concat(s.settings.schema.Entries, s.project.opts.Entries)
}

func (p page) builtin() lint.Builtin {
	overloads := lint.ParseSignatures(p.Signature)
	for i := range overloads {
		overloads[i].PositionalOnly = p.PositionalOnly
	}
	return lint.Builtin{Overloads: overloads, Deprecated: p.Deprecated, Foreign: p.Foreign}
}

// Builtins returns the pages of one kind, sorted by name: Jinja's, those of the
// dialects that are in use, and those that the project and the host declare.
func (p *Project) Builtins(ctx context.Context, kind builtins.Kind) ([]builtins.Doc, error) {
	docs := map[string]builtins.Doc{}
	for name, page := range standardPages()[kind] {
		docs[name] = page.Doc
	}
	// A folder that cannot be read adds nothing, and its templates report why.
	declared, err := With(ctx, p, nil, func(s *Snapshot) ([]dialect.Entry, error) {
		var entries []dialect.Entry
		for _, d := range slices.Backward(s.dialectsInUse()) {
			entries = append(entries, documented(d, kind)...)
		}
		return append(entries, s.declaredEntries()...), nil
	})
	if err != nil {
		declared = p.opts.Entries
	}
	for _, e := range declared {
		if e.Kind == kind {
			docs[e.Name] = e.Doc
		}
	}
	return slices.SortedFunc(maps.Values(docs), func(a, b builtins.Doc) int { return strings.Compare(a.Name, b.Name) }), ctx.Err()
}

// documented returns the entries of a dialect that have pages. One whose short
// name is taken goes by its dotted name.
func documented(d *dialect.Dialect, kind builtins.Kind) (entries []dialect.Entry) {
	if d.Entries != nil {
		return d.Entries
	}
	taken := map[string]bool{}
	for _, e := range d.Names() {
		if e.Kind != kind || e.Undocumented {
			continue
		}
		if taken[e.Name] {
			e.Name, e.Aliases = e.Aliases[0], e.Aliases[1:]
		}
		taken[e.Name] = true
		if standard, ok := standardPages()[kind][e.Name]; ok {
			// Templates of other dialects may be beside this one's, so Jinja's page stays.
			standard.Description += " In the " + d.Name + " dialect it is " + e.Name + e.Signature + ": " + e.Description
			standard.Aliases = e.Aliases
			e.Doc = standard.Doc
		} else {
			e.Description += " From the " + d.Name + " dialect."
			e.Parameters = lint.Parameters(e.Signature)
		}
		entries = append(entries, e)
	}
	return entries
}
