package resources

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// checkSize measures a result as the SDK will encode it, without encoding it.
func checkSize(res *mcp.ReadResourceResult, limit int) error {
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
	if size+len(`\u0000`)*text <= limit { // even if every byte is escaped
		return nil
	}
	size += text
	for _, c := range res.Contents {
		size += escapeCost(c.URI) + escapeCost(c.MIMEType) + escapeCost(c.Text)
	}
	if size > limit {
		return Failf("the result is %d bytes when encoded, over the limit of %d (MaxResultBytes)", size, limit)
	}
	return nil
}

// escapeCost returns how many bytes encoding/json's escapes add to s.
func escapeCost(s string) int {
	cost := 0
	for _, r := range s {
		switch {
		case r == '"', r == '\\', r == '\n', r == '\r', r == '\t', r == '\b', r == '\f':
			cost++
		case r < ' ', r == '<', r == '>', r == '&':
			cost += 5
		case r == '\u2028', r == '\u2029':
			cost += 3
		}
	}
	return cost
}
