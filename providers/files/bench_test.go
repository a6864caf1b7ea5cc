package files_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/files"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

// BenchmarkFolder shows how each request grows with the files in one folder.
func BenchmarkFolder(b *testing.B) {
	for _, n := range []int{5_000, 50_000} {
		b.Run(fmt.Sprint("files=", n), func(b *testing.B) {
			dir := b.TempDir()
			for i := range n {
				check.Must(b, os.WriteFile(filepath.Join(dir, fmt.Sprintf("note-%05d.md", i)), nil, 0o600))
			}
			mux := newMux(b, files.New(dir, nil))
			c := resourcetest.Connect(b, mux.NewServer(&mcp.Implementation{Name: "bench"}, nil), nil)
			measure := func(name string, do func() error) {
				b.Run(name, func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						check.Must(b, do())
					}
				})
			}
			measure("read-file", func() error {
				_, err := mux.Read(b.Context(), "file:///note-00042.md")
				return err
			})
			measure("read-folder", func() error {
				_, err := mux.Read(b.Context(), "file:///")
				return err
			})
			measure("list", func() error {
				_, err := c.ListResources(b.Context(), nil)
				return err
			})
			measure("complete", func() error {
				_, err := c.Complete(b.Context(), &mcp.CompleteParams{
					Ref:      &mcp.CompleteReference{Type: "ref/resource", URI: template},
					Argument: mcp.CompleteParamsArgument{Name: "path", Value: "note-000"},
				})
				return err
			})
			measure("miss", func() error {
				_ = c.Error("file:///note-00042.mdx")
				return nil
			})
		})
	}
}
