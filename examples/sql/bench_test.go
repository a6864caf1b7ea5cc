package main

import (
	"context"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

const tableRows = 1_000_000

func BenchmarkSQLite(b *testing.B) { benchmark(b, filepath.Join(b.TempDir(), "users.db")) }

// benchmark shows, through a client, that a page costs the same from anywhere in
// the table, and that each listed instance costs the same however many there are.
func benchmark(b *testing.B, source string) {
	db := openWithRows(b, source, tableRows)
	users := newUsers(db.DB)
	var fetched atomic.Int64
	fetch := users.GetPage
	users.GetPage = func(ctx context.Context, req *resources.Request, after string, limit int) ([]user, error) {
		rows, err := fetch(ctx, req, after, limit)
		fetched.Add(int64(len(rows)))
		return rows, err
	}
	connect := func(b *testing.B, opts *resources.Options) (*resourcetest.Client, *resources.Mux) {
		mux := resources.NewMux(opts)
		check.Must(b, mux.Add("db://", users.Routes()...))
		return resourcetest.Connect(b, mux.NewServer(&mcp.Implementation{Name: "sql"}, nil), nil), mux
	}

	for _, at := range []int{0, tableRows / 2, tableRows - 100} {
		b.Run(fmt.Sprint("page/after=", at), func(b *testing.B) {
			c, mux := connect(b, nil)
			first := check.Value(check.Value(mux.Lookup("db://users?limit=100")).Page(100, 100))
			uri := check.Value(first.Next(id(at)))
			if items := readPage(b, c, uri).Items; len(items) != 100 || items[0].ID != id(at+1) {
				b.Fatalf("the page after row %d holds %v", at, items)
			}
			for b.Loop() {
				c.Text(uri)
			}
		})
	}

	for _, instances := range []int{5_000, 15_000, 50_000} {
		b.Run(fmt.Sprint("list/instances=", instances), func(b *testing.B) {
			c, _ := connect(b, &resources.Options{MaxInstances: instances})
			fetched.Store(0)
			for b.Loop() {
				count := 0
				for _, err := range c.Resources(b.Context(), nil) {
					check.Must(b, err)
					count++
				}
				if count != 1+instances {
					b.Fatalf("%d resources are listed, want the list and %d rows", count, instances)
				}
			}
			total := float64(b.N * instances)
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/total, "ns/instance")
			b.ReportMetric(float64(fetched.Load())/total, "rows/instance")
		})
	}
}
