package files

import (
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/internal/mimetype"
	"github.com/mcpres/mcpres/providers/internal/textenc"
	"github.com/mcpres/mcpres/resources"
)

// content gives text where the encoding is certain, and otherwise the bytes.
func content(name string, data []byte) (*mcp.ReadResourceResult, error) {
	mimeType, binary := mimetype.ByName(name)
	if !binary {
		if text, _, err := textenc.Decode(data); err == nil {
			res, err := resources.Text(string(text))
			if err == nil {
				res.Contents[0].MIMEType = mimeType
			}
			return res, err
		}
	}
	if mimeType == "" {
		if mimeType = http.DetectContentType(data); strings.HasPrefix(mimeType, "text/") {
			mimeType = "application/octet-stream" // it would claim a charset
		}
	}
	return resources.Blob(data, mimeType)
}
