package view

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/theory/jsonpath/spec"

	"github.com/mcpres/mcpres/resources"
)

const selectExample = "write a JSONPath, as in select=$.stats, select=$.items[0:10] or select=$.items[?@.size>100].name"

// A selection is what a selector matched in a document.
type selection struct {
	document rawJSON
	matches  *mcp.ResourceContents // as a JSON array
}

// selectFrom applies a selector to the first content that is JSON. The matches
// may take up to maxBytes.
func selectFrom(ctx context.Context, contents []*mcp.ResourceContents, selector string, maxBytes int) (*selection, error) {
	path, err := parseSelector(ctx, selector)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(contents, mayBeJSON)
	if i < 0 {
		return nil, resources.Invalidf("select needs JSON, and this is %s: use lines=10-20 on text, or bytes=0-999", contents[0].MIMEType)
	}
	from := *contents[i]
	s := &search{ctx: ctx, maxBytes: max(maxBytes, 2*len(from.Text))}
	root, err := parseDocument(from.Text, path.hasFilter)
	if err != nil {
		return nil, resources.Invalidf("select needs JSON, and this is not valid (%v): use lines=10-20 or bytes=0-999", err)
	}
	s.root = root.value
	if path.rescans {
		s.filterWork = rescanWork * len(root.raw)
	}
	if err := s.follow(root, path.segments); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err // a filter may have given up
	}
	from.Text, from.MIMEType = "["+s.matches.String()+"]", "application/json"
	return &selection{root.raw, &from}, nil
}

// pageReminder returns a note if the document is one page of a list, and the
// matches leave out its "next". They would look like those of the whole list.
func (s *selection) pageReminder(uri string, budget int) string {
	path, _, _ := strings.Cut(uri, "?")
	for key, value := range s.document.children() {
		if key != `"next"` || value.kind() != '"' {
			continue
		}
		// A server that is mounted under a prefix writes its URIs without that.
		nextPath, query, hasQuery := strings.Cut(value.unquote(), "?")
		if !hasQuery || !strings.Contains(nextPath, ":") || !strings.HasSuffix(path, nextPath) {
			continue
		}
		note := "[These matches are from one page of a list. Its next page is " + path + "?" + query + " ]"
		if strings.Contains(s.matches.Text, string(value)) || budget > 0 && len(note) > budget/2 {
			return ""
		}
		return note
	}
	return ""
}

// mayBeJSON goes by the text as well as the type, since files such as
// Pipfile.lock and notebooks are served as plain text.
func mayBeJSON(c *mcp.ResourceContents) bool {
	kind := rawJSON(strings.TrimLeft(c.Text, jsonSpace)).kind()
	return c.Blob == nil && (isJSON(c.MIMEType) || kind == '{' || kind == '[')
}

// A node is a value of the document. Matches are copied from raw. Value is the
// decoded form, which only filters need; without one it is nil.
type node struct {
	raw   rawJSON
	value any
}

func parseDocument(text string, decode bool) (node, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(text)); err != nil {
		return node{}, err
	}
	root := node{raw: rawJSON(compact.String())}
	if !decode {
		return root, nil
	}
	// A number beyond float64 is the only error left. To a filter it is null.
	err := json.Unmarshal(compact.Bytes(), &root.value)
	if errors.As(err, new(*json.UnmarshalTypeError)) {
		err = nil
	}
	return root, err
}

// child returns a child of n, given its place and its text.
func (n node) child(index int, key, raw rawJSON) node {
	switch value := n.value.(type) {
	case map[string]any:
		return node{raw, value[key.unquote()]}
	case []any:
		if index < len(value) { // a repeated key can pair one array's text with another's value
			return node{raw, value[index]}
		}
	}
	return node{raw: raw}
}

// A search follows a path through one document.
//
// The JSONPath library parses the path and judges filters. The walk is ours,
// because the library's takes an object's members in random order, and can
// neither be stopped nor limited.
type search struct {
	ctx        context.Context
	root       any
	maxBytes   int
	filterWork int // what each use of a filter costs, beside the value that it judges

	matches strings.Builder // with commas between them
	work    int
}

const (
	// maxWork is the most bytes that a search scans, which takes a few seconds.
	maxWork = 1 << 29
	// nodeWork is what visiting a node costs, beside scanning it.
	nodeWork = 64
	// rescanWork is how much slower than our scan the library's search is.
	rescanWork = 16
)

func (s *search) spend(n node) error {
	s.work += nodeWork + len(n.raw)
	if s.work > maxWork {
		return resources.Invalidf("select would take too long on this content: name more of the path, as in select=$.items[*].name")
	}
	return s.ctx.Err()
}

// follow adds what the segments match from n on, in the order of the document.
func (s *search) follow(n node, segments []*spec.Segment) error {
	if len(segments) == 0 {
		return s.add(n)
	}
	if n.raw.kind() != '{' && n.raw.kind() != '[' {
		return nil
	}
	segment := segments[0]
	for _, selector := range segment.Selectors() {
		err := s.pick(n, selector, func(child node) error { return s.follow(child, segments[1:]) })
		if err != nil {
			return err
		}
	}
	if !segment.IsDescendant() {
		return nil
	}
	return s.eachChild(n, func(_ int, _ rawJSON, child node) error { return s.follow(child, segments) })
}

func (s *search) add(n node) error {
	if s.matches.Len()+len(n.raw) > s.maxBytes {
		return resources.Invalidf("select matches over %d bytes: name more of the path, as in select=$.items[0:10].name", s.maxBytes)
	}
	if s.matches.Len() > 0 {
		s.matches.WriteByte(',')
	}
	s.matches.WriteString(string(n.raw))
	return nil
}

func (s *search) eachChild(n node, f func(index int, key rawJSON, child node) error) error {
	if err := s.spend(n); err != nil {
		return err
	}
	index := 0
	for key, raw := range n.raw.children() {
		s.work += nodeWork
		if err := f(index, key, n.child(index, key, raw)); err != nil {
			return err
		}
		index++
	}
	return nil
}

// pick calls found with each child of n that the selector matches.
func (s *search) pick(n node, selector spec.Selector, found func(node) error) error {
	switch selector := selector.(type) {
	case spec.Name:
		return s.pickMember(n, string(selector), found)
	case spec.Index:
		if selector == -1 {
			return s.pickItems(n, spec.Slice(-1), found)
		}
		return s.pickItems(n, spec.Slice(int(selector), int(selector)+1), found)
	case spec.SliceSelector:
		return s.pickItems(n, selector, found)
	case *spec.FilterSelector:
		return s.eachChild(n, func(_ int, _ rawJSON, child node) error {
			s.work += s.filterWork
			if err := s.spend(child); err != nil || !selector.Eval(child.value, s.root) {
				return err
			}
			return found(child)
		})
	}
	return s.eachChild(n, func(_ int, _ rawJSON, child node) error { return found(child) }) // the wildcard
}

// pickMember takes the last of repeated keys, as encoding/json does.
func (s *search) pickMember(n node, name string, found func(node) error) error {
	if n.raw.kind() != '{' {
		return nil
	}
	var member node
	err := s.eachChild(n, func(_ int, key rawJSON, child node) error {
		if key.unquote() == name {
			member = child
		}
		return nil
	})
	if err != nil || member.raw == "" {
		return err
	}
	return found(member)
}

func (s *search) pickItems(n node, slice spec.SliceSelector, found func(node) error) error {
	if n.raw.kind() != '[' || slice.Step() == 0 {
		return nil
	}
	step := slice.Step()
	lower, upper := slice.Bounds(n.raw.length())
	var backward []node
	err := s.eachChild(n, func(i int, _ rawJSON, child node) error {
		switch {
		case step > 0 && lower <= i && i < upper && (i-lower)%step == 0:
			return found(child)
		case step < 0 && lower < i && i <= upper && (upper-i)%step == 0:
			backward = append(backward, child)
		}
		return nil
	})
	for i := len(backward) - 1; i >= 0 && err == nil; i-- {
		err = found(backward[i])
	}
	return err
}
