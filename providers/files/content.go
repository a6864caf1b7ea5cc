package files

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/mimetype"
	"github.com/mcpres/mcpres/providers/internal/textenc"
	"github.com/mcpres/mcpres/providers/mask"
	"github.com/mcpres/mcpres/resources"
)

const (
	// headBytes is how much of a file is looked at to tell text from binary
	// data. It is what git looks at.
	headBytes = 8000

	// maxSniffed bounds the files that one list opens to check their type.
	maxSniffed = 1000

	utf8Mark = "\uFEFF"
	anyBytes = "application/octet-stream"
)

// content gives text where the encoding is certain, and otherwise the bytes.
func (s *scope) content(ctx context.Context, f file, data []byte) (*mcp.ReadResourceResult, error) {
	mimeType, binary := mimetype.ByName(f.name)
	if binary {
		return resources.Blob(data, mimeType)
	}
	text, notText := decode(data)
	if notText != nil {
		return s.blob(ctx, f, data, notText)
	}
	masked, count, err := s.mask(ctx, f.maskedAs, text)
	if err != nil {
		return nil, err
	}
	res, err := resources.Text(masked)
	if err == nil {
		res.Contents[0].MIMEType = mimeType
		mask.Mark(res, count)
	}
	return res, err
}

// blob serves data that is not UTF-8, for the given reason. It may still be text
// in another encoding, and hold secrets.
func (s *scope) blob(ctx context.Context, f file, data []byte, notText error) (*mcp.ReadResourceResult, error) {
	mimeType, _ := typeOf(f.name, data)
	// Without its NULs, ASCII in a wide encoding reads as ASCII.
	narrow := bytes.ReplaceAll(data, []byte{0}, nil)
	masked, count, err := s.mask(ctx, f.maskedAs, narrow)
	switch {
	case err != nil:
		return nil, err
	case count > 0 && len(narrow) < len(data):
		return nil, resources.Failf("%s holds a secret that cannot be masked (-mask=false serves it): %w", f.name, notText)
	case count > 0:
		data = []byte(masked)
	}
	res, err := resources.Blob(data, cmp.Or(mimeType, detectType(data)))
	mask.Mark(res, count)
	return res, err
}

// decode returns data as UTF-8. If its only line ends are CRs, they become LFs,
// so that it has lines to search and to ask for.
func decode(data []byte) ([]byte, error) {
	text, _, err := textenc.Decode(data)
	return withLineEnds(text), err
}

func withLineEnds(text []byte) []byte {
	if bytes.IndexByte(text, '\n') >= 0 || bytes.IndexByte(text, '\r') < 0 {
		return text
	}
	return bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
}

// typeOf is like [mimetype.ByName], but does not believe a text ending on binary data.
// The data may be just the start of the file.
func typeOf(name string, data []byte) (mimeType string, binary bool) {
	mimeType, binary = mimetype.ByName(name)
	if binary {
		return mimeType, true
	}
	// Text in an old encoding is not UTF-8 either, but has no control bytes.
	if hasNUL(data) || !startsAsUTF8(data) && !strings.HasPrefix(http.DetectContentType(data), "text/") {
		return detectType(data), true
	}
	return mimeType, false
}

// detectType goes by the first bytes of data that is not UTF-8 text.
func detectType(data []byte) string {
	if mimeType := http.DetectContentType(data); !strings.HasPrefix(mimeType, "text/") {
		return mimeType
	}
	return anyBytes // a text type would claim a charset
}

// startsAsUTF8 allows for a last character that is cut short.
func startsAsUTF8(data []byte) bool {
	for cut := range min(utf8.UTFMax, len(data)+1) {
		if utf8.Valid(data[:len(data)-cut]) {
			return true
		}
	}
	return false
}

// hasNUL reports whether data holds a NUL character, which no text does.
func hasNUL(data []byte) bool {
	if !isUTF16(data) {
		return bytes.IndexByte(data, 0) >= 0
	}
	for i := 0; i+1 < len(data); i += 2 {
		if data[i] == 0 && data[i+1] == 0 {
			return true
		}
	}
	return false
}

func isUTF16(data []byte) bool { return hasPrefix(data, "\xff\xfe") || hasPrefix(data, "\xfe\xff") }

func hasPrefix(data []byte, prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }

// listedType returns the type of a file for a list, or "" if its name does not
// tell. A text ending is checked against the file's first bytes. In a very long
// list only .ts is, which is also the ending of a video format.
func (s *scope) listedType(e confine.Entry, size int64) string {
	mimeType, binary := mimetype.ByName(e.Path)
	if mimeType == "" || binary || size == 0 || s.sniffed >= maxSniffed && !strings.EqualFold(path.Ext(e.Path), ".ts") {
		return mimeType
	}
	s.sniffed++
	f, _, err := e.OpenFile()
	if err != nil {
		return mimeType
	}
	defer f.Close()
	var head [512]byte
	n, _ := io.ReadFull(f, head[:min(size, int64(len(head)))]) // what was read is all that there is to go by
	mimeType, _ = typeOf(e.Path, head[:n])
	return mimeType
}
