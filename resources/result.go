package resources

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/jsonsize"
)

const (
	scopePrivate = "private"
	scopePublic  = "public"
	jsonType     = "application/json"
)

// JSON returns a result that holds v as compact JSON. Its type is
// application/json, or the route's if that is a kind of JSON.
func JSON(v any) (*mcp.ReadResourceResult, error) {
	text, err := compactJSON(v)
	if err != nil {
		return nil, fmt.Errorf("encoding the result: %w", err)
	}
	return single(&mcp.ResourceContents{Text: text, MIMEType: jsonType})
}

func compactJSON(v any) (string, error) {
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return strings.TrimSuffix(text.String(), "\n"), err
}

// Text returns a result that holds s. Its type is the route's, or text/plain.
// The error is always nil; it is there so that a handler can return Text(s).
func Text(s string) (*mcp.ReadResourceResult, error) {
	return single(&mcp.ResourceContents{Text: s})
}

// Blob returns a result that holds binary data. If mimeType is "", the type is
// the route's, or application/octet-stream. The error is always nil.
func Blob(data []byte, mimeType string) (*mcp.ReadResourceResult, error) {
	if data == nil {
		data = []byte{} // nil would be sent as text
	}
	return single(&mcp.ResourceContents{Blob: data, MIMEType: mimeType})
}

func single(c *mcp.ResourceContents) (*mcp.ReadResourceResult, error) {
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{c}}, nil
}

func asksForInput(res *mcp.ReadResourceResult) bool {
	return res.InputRequests != nil || res.RequestState != ""
}

// cloneResult copies all that the SDK or a middleware would write to.
func cloneResult(res *mcp.ReadResourceResult) *mcp.ReadResourceResult {
	clone := *res
	clone.Meta = maps.Clone(res.Meta)
	clone.Contents = make([]*mcp.ResourceContents, 0, len(res.Contents))
	for _, c := range res.Contents {
		if c != nil {
			copied := *c
			clone.Contents = append(clone.Contents, &copied)
		}
	}
	return &clone
}

// invalidTextToBlobs keeps the bytes that JSON would replace.
func invalidTextToBlobs(res *mcp.ReadResourceResult) {
	for _, c := range res.Contents {
		if c.Blob == nil && !utf8.ValidString(c.Text) {
			c.Blob, c.Text = []byte(c.Text), ""
		}
	}
}

// fillDefaults sets what a handler may leave out of a result.
func (e *entry) fillDefaults(res *mcp.ReadResourceResult, req *Request) {
	res.CacheScope = cmp.Or(res.CacheScope, e.route.Cacheable.CacheScope, scopePrivate)
	res.TTLMs = cmp.Or(res.TTLMs, e.route.Cacheable.TTLMs)
	if asksForInput(res) && len(res.Contents) == 0 {
		res.Contents = nil
	}
	for _, c := range res.Contents {
		if c.URI == "" || c.URI == req.SentURI() {
			c.URI = req.URI
		}
		fallback := "text/plain"
		if c.Blob != nil {
			fallback = "application/octet-stream"
		}
		c.MIMEType = cmp.Or(c.MIMEType, e.route.MIMEType, fallback)
	}
}

// refineJSONType gives plain JSON the route's kind of JSON, such as
// application/geo+json.
func (e *entry) refineJSONType(res *mcp.ReadResourceResult, uri string) {
	for _, c := range res.Contents {
		if c.MIMEType == jsonType && c.URI == uri && isJSONType(e.route.MIMEType) {
			c.MIMEType = e.route.MIMEType
		}
	}
}

func isJSONType(mimeType string) bool {
	media, _, _ := strings.Cut(mimeType, ";")
	media = strings.ToLower(strings.TrimSpace(media))
	return strings.HasSuffix(media, "/json") || strings.HasSuffix(media, "+json")
}

// withClientURI returns res with the client's spelling in place of the
// canonical one.
func withClientURI(res *mcp.ReadResourceResult, canonical, rawURI string) *mcp.ReadResourceResult {
	if canonical == rawURI || len(res.Contents) == 0 {
		return res
	}
	res = cloneResult(res)
	for _, c := range res.Contents {
		if c.URI == canonical {
			c.URI = rawURI
		}
	}
	return res
}

// isPart reports whether a content is only a part of its resource.
func isPart(c *mcp.ResourceContents) bool { return c != nil && c.Meta["mcpres/part"] != nil }

func contentBytes(res *mcp.ReadResourceResult) int {
	size := 0
	for _, c := range res.Contents {
		if c != nil {
			size += len(c.Text) + len(c.Blob)
		}
	}
	return size
}

// checkSize measures a result as the SDK will encode it, without encoding it.
func checkSize(res *mcp.ReadResourceResult, limit int, hint string) error {
	size := len(`{"ttlMs":0,"cacheScope":"private","contents":[]}`) + len(res.RequestState)
	text := 0
	addMeta := func(meta mcp.Meta) error {
		if len(meta) == 0 {
			return nil
		}
		data, err := json.Marshal(meta)
		size += len(`"_meta":,`) + len(data)
		return err
	}
	err := addMeta(res.Meta)
	for _, c := range res.Contents {
		err = cmp.Or(err, addMeta(c.Meta))
		size += len(`{"uri":"","mimeType":"","text":""},`) + base64.StdEncoding.EncodedLen(len(c.Blob))
		text += len(c.URI) + len(c.MIMEType) + len(c.Text)
	}
	if err != nil {
		return fmt.Errorf("encoding the result's _meta: %w", err)
	}
	if size+jsonsize.MaxGrowth*text <= limit { // even if every byte is escaped
		return nil
	}
	for _, c := range res.Contents {
		size += jsonsize.Text(c.URI) + jsonsize.Text(c.MIMEType) + jsonsize.Text(c.Text)
	}
	if size > limit {
		return Failf("the result is %d bytes when encoded, over the limit of %d (MaxResultBytes): %s", size, limit, cmp.Or(hint, "ask for less"))
	}
	return nil
}

// withMeta returns a copy of meta, which may be nil, with one more key unless
// it has that.
func withMeta(meta mcp.Meta, key string, value any) mcp.Meta {
	all := mcp.Meta{key: value}
	maps.Copy(all, meta)
	return all
}
