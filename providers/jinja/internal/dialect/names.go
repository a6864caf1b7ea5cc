package dialect

import (
	"embed"
	"strings"

	"github.com/mcpres/mcpres/providers/builtins"
)

// A file in names has sections, each with one entry to a line:
//
//	[filter community.general]
//	json_query(value, expr) # Picks data out with a JMESPath expression.
//	failed, failure(result) # Several names can share a line.
//	get_merge_sql get_drop_sql
//
// After the kind, or several with commas, a section lists the collections that its
// names are in. A line with no signature holds names that are not worth a page.
//
//go:embed names/*.txt
var nameFiles embed.FS

// Names returns the filters, tests and functions that the dialect adds.
func (d *Dialect) Names() []Entry {
	data, err := nameFiles.ReadFile("names/" + d.Name + ".txt")
	if d.Entries != nil || err != nil {
		return d.Entries
	}
	var entries []Entry
	var section []string
	for line := range strings.Lines(string(data)) {
		line = strings.TrimSpace(line)
		switch {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			section = words(strings.Trim(line, "[]"))
		default:
			for kind := range strings.SplitSeq(section[0], ",") {
				entries = appendEntries(entries, line, builtins.Kind(kind), section[1:])
			}
		}
	}
	return entries
}

func appendEntries(entries []Entry, line string, kind builtins.Kind, collections []string) []Entry {
	head, description, documented := strings.Cut(line, ") # ")
	names, parameters, _ := strings.Cut(head, "(")
	for _, name := range words(strings.ReplaceAll(names, ",", " ")) {
		entry := Entry{Kind: kind, Doc: builtins.Doc{Name: name}, Undocumented: !documented}
		if documented {
			entry.Signature, entry.Description = "("+parameters+") -> any", description
		}
		for _, collection := range collections {
			entry.Aliases = append(entry.Aliases, collection+"."+name)
		}
		entries = append(entries, entry)
	}
	return entries
}
