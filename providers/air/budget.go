package air

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/jsonsize"
)

// cutKey is the key that says what was cut from a tool's output.
const cutKey = "cut"

// fitBudget returns the output to send, and changes c.content to match. A result
// that is over the budget is kept whole in memory. What is sent then has its long
// strings and lists cut to one length, the greatest that fits, and a note such as
// "changes.diff: 9000 of 52000 bytes. The whole is the resource air://review/ID".
func (c *call) fitBudget(out any) any {
	if c.opts.Budget == 0 || textSize(c.content)+wireSize(out) <= c.opts.Budget {
		return out
	}
	whole := encode(out)
	var summary []mcp.Content // the line of text before an embedded resource
	var leftOut []string
	kept := &mcp.ResourceContents{Text: whole, MIMEType: jsonType}
	if embedded, ok := c.content[len(c.content)-1].(*mcp.EmbeddedResource); ok {
		summary, kept = c.content[:1], embedded.Resource
		if kept.Text != whole {
			leftOut = []string{"the text of the file: left out"}
		}
	}
	if c.wholeURI == "" {
		id := randomID()
		c.results.add(storedResult{id: id, text: kept.Text, mimeType: kept.MIMEType}, c.opts.MaxReviews)
		c.wholeURI = c.uri("result/", id)
	}

	var tree map[string]any
	dec := json.NewDecoder(bytes.NewReader([]byte(whole)))
	dec.UseNumber()
	_ = dec.Decode(&tree) // It is what encode made of a struct.

	cutTo := func(limit int) (map[string]any, []mcp.Content) {
		cutter := cutter{limit: limit, cuts: slices.Clone(leftOut)}
		cut := cutter.object("", tree)
		content := slices.Clone(summary)
		for i, line := range content {
			content[i] = &mcp.TextContent{Text: shorten(line.(*mcp.TextContent).Text, minCutString)}
		}
		content = append(content, &mcp.TextContent{Text: encode(cut)})
		note := cutter.note(c.opts.Budget, c.wholeURI)
		cut[cutKey] = note
		return cut, append(content, &mcp.TextContent{Text: note})
	}
	tooLong := sort.Search(c.opts.Budget, func(limit int) bool {
		cut, content := cutTo(limit)
		return textSize(content)+wireSize(cut) > c.opts.Budget
	})
	cut, content := cutTo(max(0, tooLong-1))
	c.content = content
	return cut
}

func textSize(content []mcp.Content) int {
	size := 0
	for _, c := range content {
		switch c := c.(type) {
		case *mcp.TextContent:
			size += jsonsize.Text(c.Text)
		case *mcp.EmbeddedResource:
			size += jsonsize.Text(c.Resource.Text)
		}
	}
	return size
}

// A cutter copies decoded JSON with each string, list and map cut to about limit bytes.
type cutter struct {
	limit int
	cuts  []string
}

const (
	minCutString = 100 // An id or a short name is never cut.
	maxCutsNamed = 4
)

var (
	// These objects have names for keys, so they can lose members. The others are structs.
	cuttableMaps = []string{"context.standards", "resources"}
	// A review has flags of its own for these.
	truncatedFlags = map[string]string{"changes.diff": "diff_truncated", "changes.files": "files_truncated"}
)

func (c *cutter) value(path string, v any) any {
	switch v := v.(type) {
	case string:
		return c.string(path, v)
	case []any:
		return c.list(path, v)
	case map[string]any:
		return c.object(path, v)
	}
	return v
}

func (c *cutter) string(path, s string) string {
	limit := max(c.limit, minCutString)
	if path == "changes.diff" { // It is what a review is for.
		limit *= 4
	}
	if len(s) <= limit {
		return s
	}
	kept := strings.ToValidUTF8(s[:limit], "")
	if end := strings.LastIndexByte(kept, '\n'); end >= 0 {
		kept = kept[:end+1]
	}
	c.record(path, len(kept), len(s), "bytes")
	return kept
}

func (c *cutter) list(path string, items []any) []any {
	kept, size := []any{}, 0
	for i, item := range items {
		if size >= c.limit {
			c.record(path, i, len(items), "items")
			break
		}
		item = c.value(fmt.Sprintf("%s[%d]", path, i), item)
		kept = append(kept, item)
		size += wireSize(item)
	}
	return kept
}

func (c *cutter) object(path string, members map[string]any) map[string]any {
	kept, size := map[string]any{}, 0
	canLoseMembers := slices.Contains(cuttableMaps, path)
	for i, key := range slices.Sorted(maps.Keys(members)) {
		if canLoseMembers && size >= c.limit {
			c.record(path, i, len(members), "entries")
			break
		}
		keyPath := strings.TrimPrefix(path+"."+key, ".")
		cutsBefore := len(c.cuts)
		kept[key] = c.value(keyPath, members[key])
		if flag := truncatedFlags[keyPath]; flag != "" && len(c.cuts) > cutsBefore {
			kept[flag] = true
		}
		if canLoseMembers {
			size += len(key) + wireSize(kept[key])
		}
	}
	return kept
}

func (c *cutter) record(path string, kept, total int, unit string) {
	c.cuts = append(c.cuts, fmt.Sprintf("%s: %d of %d %s", shorten(path, 60), kept, total, unit))
}

func (c *cutter) note(budget int, uri string) string {
	cuts := c.cuts
	if len(cuts) > maxCutsNamed {
		cuts = append(slices.Clone(cuts[:maxCutsNamed]), fmt.Sprintf("and %d more", len(cuts)-maxCutsNamed))
	}
	if len(cuts) == 0 {
		cuts = []string{"the summary line"}
	}
	return fmt.Sprintf("Cut to fit %d bytes (%s). The whole is the resource %s, which can be read in parts.", budget, strings.Join(cuts, "; "), uri)
}
