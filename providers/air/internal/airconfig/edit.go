package airconfig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Add appends a resource to a list, which is made if need be. The file must
// be a valid config.
func (f *File) Add(list string, r Resource) {
	if f.root.field("resources").kind() == 0 {
		f.apply(f.append(f.root, "resources", json.RawMessage(`{"review":[],"develop":[]}`)))
	}
	if lists := f.root.field("resources"); lists.field(list).kind() == 0 {
		f.apply(f.append(lists, list, []Resource{r}))
	} else {
		f.apply(f.append(lists.field(list), "", r))
	}
}

// Reclassify asks for the type and stack of each resource, by its place in
// Config.Lists, and stores those that are not "". The file must be a valid config.
func (f *File) Reclassify(classify func(list, index int) (typ, stack string)) {
	lists := f.root.field("resources")
	if lists.kind() == 0 {
		return
	}
	var edits []splice
	set := func(r node, key, value string) {
		switch old := r.field(key); {
		case value == "" || old.kind() == '"' && unquote(old) == value:
		case old.kind() == 0:
			edits = append(edits, f.append(r, key, value))
		default:
			edits = append(edits, splice{old.start, old.end, encode(value, "", "")})
		}
	}
	for l, list := range lists.fields() {
		for i, r := range slices.Collect(list.members) {
			typ, stack := classify(l, i)
			set(r, "type", typ)
			set(r, "technology_stack", stack)
		}
	}
	f.apply(edits...)
}

// A splice puts text in the place of doc[from:to].
type splice struct {
	from, to int
	text     string
}

// apply makes edits that do not overlap.
func (f *File) apply(edits ...splice) {
	slices.SortFunc(edits, func(a, b splice) int { return a.from - b.from })
	var doc []byte
	at := 0
	for _, e := range edits {
		doc, at = append(append(doc, f.root.doc[at:e.from]...), e.text...), e.to
	}
	doc = append(doc, f.root.doc[at:]...)
	f.root.doc, f.root.end = doc, f.root.end+len(doc)-len(f.root.doc)
}

// append adds a last member to an object, or with no key to an array, laid
// out like its neighbours.
func (f *File) append(parent node, key string, value any) splice {
	doc := f.root.doc
	_, unit := f.lineBreakBefore(skip(doc, f.root.start+1, space))
	from, to := parent.start+1, parent.end-1
	var eol, indent, open, closing string

	var last node
	for last = range parent.members {
	}
	if last.kind() != 0 {
		eol, indent = f.lineBreakBefore(last.keyStart)
		from, to, open = last.end, last.end, ","
	} else if eol, _ = f.lineBreakBefore(skip(doc, f.root.start+1, space)); eol != "" {
		line := bytes.LastIndexAny(doc[:parent.start], "\r\n") + 1
		outer := string(doc[line:skip(doc, line, " \t")])
		indent, closing = outer+unit, eol+outer
	}

	if eol == "" {
		unit = ""
	}
	text := encode(value, indent, unit)
	if key != "" {
		text = encode(key, "", "") + ": " + text
	}
	return splice{from, to, open + eol + indent + strings.ReplaceAll(text, "\n", eol) + closing}
}

// lineBreakBefore returns the line ending and indentation that lead up to an
// offset, or nothing if the offset is not the first thing on its line.
func (f *File) lineBreakBefore(offset int) (eol, indent string) {
	before := bytes.TrimRight(f.root.doc[:offset], " \t")
	for _, eol := range []string{"\r\n", "\n", "\r"} {
		if bytes.HasSuffix(before, []byte(eol)) {
			return eol, string(f.root.doc[len(before):offset])
		}
	}
	return "", ""
}

// encode writes ASCII only, which Python reads alike under every code page.
func encode(value any, prefix, indent string) string {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	enc.SetIndent(prefix, indent)
	_ = enc.Encode(value) // Strings and Resources always encode.
	var out strings.Builder
	for _, r := range strings.TrimSuffix(buf.String(), "\n") {
		if r < utf8.RuneSelf {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}
