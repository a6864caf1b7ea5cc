package view

import (
	"encoding/json"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const partMeta = "mcpres/part"

// A Part says which bytes of a resource a reply holds. It is in the
// content's _meta, under "mcpres/part". Any text after the first End-Start bytes
// is a note for the model.
//
// The offsets are in the whole content or, after select, in the array of matches.
type Part struct {
	Start int64 `json:"start"`
	End   int64 `json:"end"` // exclusive
	Total int64 `json:"total"`

	// Next is the URI that goes on from End, if the reply was cut.
	Next string `json:"next,omitempty"`

	// MIMEType is the type of the whole, if the part has another. A part of
	// JSON is text/plain, and a part of a blob is application/octet-stream.
	MIMEType string `json:"mimeType,omitempty"`
}

// PartOf returns the Part of a reply's first content, if the reply is partial.
// It serves clients as well as hosts.
func PartOf(c *mcp.ResourceContents) (Part, bool) {
	if c == nil || c.Meta[partMeta] == nil {
		return Part{}, false
	}
	// It is a Part in this process, and a map once it has crossed the wire.
	var part Part
	data, err := json.Marshal(c.Meta[partMeta])
	if err != nil || json.Unmarshal(data, &part) != nil {
		return Part{}, false
	}
	return part, true
}

// split returns the bytes of the resource that c holds, and the note that
// follows them. It fails if c is not what the Part describes.
func (p Part) split(c *mcp.ResourceContents) (data, note string, ok bool) {
	data = c.Text + string(c.Blob)
	size := p.End - p.Start
	ok = 0 <= p.Start && p.Start <= p.End && p.End <= p.Total && size <= int64(len(data))
	if !ok || c.Blob != nil && size < int64(len(data)) || p.Next != "" && size == 0 {
		return "", "", false
	}
	return data[:size], strings.TrimPrefix(data[size:], "\n"), true
}
