package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/view"
)

// emit shows a reply. Of a partial one, only the part goes to the file or to
// standard output, so that the pages of a resource join.
func emit(contents []*mcp.ResourceContents, file string) error {
	if len(contents) == 0 {
		return write(contents, file, true)
	}
	part, partial := view.PartOf(contents[0])
	if !partial {
		return write(contents, file, true)
	}
	page, note := *contents[0], ""
	if size := part.End - part.Start; page.Blob == nil {
		page.Text, note = page.Text[:size], strings.TrimSpace(page.Text[size:])
	}
	if err := write([]*mcp.ResourceContents{&page}, file, part.Next == "" || isTerminal(os.Stdout)); err != nil {
		return err
	}
	if part.Next != "" {
		fmt.Fprintf(os.Stderr, "mcpres: cut after %d of %d bytes. To go on, read:\n  %s\n", part.End, part.Total, part.Next)
	} else if note != "" {
		fmt.Fprintln(os.Stderr, "mcpres:", note)
	}
	return nil
}

// write sends contents to file exactly, or else to standard output, where a
// terminal gets JSON indented, and endLine ends each text in a newline.
func write(contents []*mcp.ResourceContents, file string, endLine bool) error {
	var out bytes.Buffer
	terminal := file == "" && isTerminal(os.Stdout)
	for _, c := range contents {
		if len(c.Blob) > 0 && terminal {
			return fmt.Errorf("%s is %d bytes of %s; save it with -o FILE", c.URI, len(c.Blob), c.MIMEType)
		}
		out.Write(c.Blob)
		if !terminal || c.MIMEType != "application/json" || json.Indent(&out, []byte(c.Text), "", "  ") != nil {
			out.WriteString(c.Text)
		}
		if endLine && file == "" && c.Text != "" && !strings.HasSuffix(c.Text, "\n") {
			out.WriteByte('\n')
		}
	}
	if file != "" {
		return os.WriteFile(file, out.Bytes(), 0o666)
	}
	_, err := out.WriteTo(os.Stdout)
	return err
}

func isTerminal(f *os.File) bool {
	info, err := f.Stat()
	null, nullErr := os.Stat(os.DevNull)
	return errors.Join(err, nullErr) == nil && info.Mode()&os.ModeCharDevice != 0 && !os.SameFile(info, null)
}
