package view_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/view"
)

func benchmarkRead(b *testing.B, mux *resources.Mux, uri string) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := mux.Read(context.Background(), uri); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkUnusedView shows what a View adds to a read that has no use for it.
func BenchmarkUnusedView(b *testing.B) {
	route := textRoute("users/{id}", "application/json", `{"name":"Ada"}`)
	b.Run("off", func(b *testing.B) { benchmarkRead(b, newMux(b, resources.Options{}, route), "app://users/7") })
	b.Run("on", func(b *testing.B) {
		benchmarkRead(b, newMux(b, resources.Options{View: view.New(40_000)}, route), "app://users/7")
	})
}

// logOnDisk returns a source of that many megabytes in a real file.
func logOnDisk(b *testing.B, megabytes int) view.Source {
	f, err := os.Create(filepath.Join(b.TempDir(), "log"))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { f.Close() })
	source := view.Source{Data: f}
	for ; source.Size < int64(megabytes)*1e6; source.Size += int64(len(logBlock)) {
		if _, err := f.WriteString(logBlock); err != nil {
			b.Fatal(err)
		}
	}
	return source
}

func BenchmarkTailOf200MB(b *testing.B) {
	benchmarkRead(b, newMux(b, resources.Options{View: view.New(40_000)}, sourceRoute("log", logOnDisk(b, 200))), "app://log?lines=-20")
}

// BenchmarkPaging follows next through a file with a real client. If that is
// linear, the MB/s are the same for each size.
func BenchmarkPaging(b *testing.B) {
	for _, megabytes := range []int{10, 100} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			source := logOnDisk(b, megabytes)
			c := connect(b, 40_000, sourceRoute("log", source))
			b.SetBytes(source.Size)
			for b.Loop() {
				for uri := "app://log"; uri != ""; {
					part, _ := view.PartOf(read(b, c, uri)[0])
					uri = part.Next
				}
			}
		})
	}
}

func BenchmarkSelect(b *testing.B) {
	const item = `{"id":1234,"name":"a name","tags":["one","two"],"place":{"x":1.5,"y":2.5}}`
	document := &mcp.ResourceContents{Text: `{"stats":{"n":1},"items":[` + strings.Repeat(item+",", 13_000) + item + "]}"}
	mux := newMux(b, resources.Options{View: view.New(0)}, contentsRoute("doc", document))
	for name, selector := range map[string]string{"key": "$.stats", "descent": "$..x", "filter": "$.items[?@.id>1].name"} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(document.Text)))
			benchmarkRead(b, mux, selectURI(selector))
		})
	}
}
