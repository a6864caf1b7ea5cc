package view

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

// errNotJSON marks content that a waiting read outlasts, since a file is not
// valid while it is being written.
var errNotJSON = errors.New("needs JSON")

// document returns the first content that is JSON, and its compact text.
func (r *read) document(ctx context.Context, contents []*mcp.ResourceContents, key string) (*mcp.ResourceContents, rawJSON, error) {
	hint := "use lines=10-20 on text, or bytes=0-999"
	if key == keyUntil {
		hint = "to wait for any change, use since=now&wait=20"
	}
	i := slices.IndexFunc(contents, mayBeJSON)
	if i < 0 {
		found := "empty"
		if len(contents) > 0 {
			found = contents[0].MIMEType
		}
		return nil, "", resources.Invalidf("%s %w, and this is %s: %s", key, errNotJSON, found, hint)
	}
	// The content, two passing copies, and the compact text or the matches.
	const copies = 4
	if err := r.mux.Hold(ctx, copies*int64(len(contents[i].Text))); err != nil {
		return nil, "", err
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(contents[i].Text)); err != nil {
		return nil, "", resources.Invalidf("%s %w, and this is not valid (%w): %s", key, errNotJSON, err, hint)
	}
	return contents[i], rawJSON(compact.String()), nil
}

// mayBeJSON goes by the text as well as the type, since files such as
// Pipfile.lock and notebooks are served as plain text.
func mayBeJSON(c *mcp.ResourceContents) bool {
	kind := rawJSON(strings.TrimLeft(c.Text, jsonSpace)).kind()
	return c.Blob == nil && (isJSON(c.MIMEType) || kind == '{' || kind == '[')
}

// selectFrom returns a JSON array of the matches. If they are from one page of
// a list and do not show that, the reminder says so.
func (r *read) selectFrom(ctx context.Context, contents []*mcp.ResourceContents, sel *selector) (matches *mcp.ResourceContents, reminder string, err error) {
	from, document, err := r.document(ctx, contents, sel.key)
	if err != nil {
		return nil, "", err
	}
	maxBytes := max(r.req.MaxResultBytes(), 2*len(document))
	var array strings.Builder
	array.WriteByte('[')
	err = sel.find(ctx, document, func(match rawJSON) error {
		if array.Len()+len(match) > maxBytes {
			return resources.Invalidf("select matches over %d bytes: name more of the path, as in select=$.items[0:10].name", maxBytes)
		}
		if array.Len() > len("[") {
			array.WriteByte(',')
		}
		array.WriteString(string(match))
		return nil
	})
	if err != nil {
		return nil, "", err
	}
	array.WriteByte(']')
	matches = &mcp.ResourceContents{URI: from.URI, Meta: from.Meta, MIMEType: "application/json", Text: array.String()}
	if next, written := nextPage(document, r.req.SentURI()); next != "" && !strings.Contains(matches.Text, string(written)) {
		reminder = pageReminder(next)
	}
	return matches, reminder, nil
}

func pageReminder(next string) string {
	return "[This is from one page of a list. Its next page is " + next + " ]"
}

// nextPage returns the URI of the next page, and the text that gives it, if the
// document at uri is one page of a list.
func nextPage(document rawJSON, uri string) (next string, written rawJSON) {
	if document.kind() != '{' || !strings.Contains(string(document), `"next"`) {
		return "", ""
	}
	path, _, _ := strings.Cut(uri, "?")
	for key, value := range document.children() {
		if key != `"next"` || value.kind() != '"' {
			continue
		}
		// A server that is mounted under a prefix writes its URIs without that.
		nextPath, query, hasQuery := strings.Cut(value.unquote(), "?")
		if hasQuery && strings.Contains(nextPath, ":") && strings.HasSuffix(path, nextPath) {
			return path + "?" + query, value
		}
	}
	return "", ""
}
