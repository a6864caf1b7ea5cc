package view_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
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

// BenchmarkUnusedView shows what a View adds to a client's read that has no use for it.
func BenchmarkUnusedView(b *testing.B) {
	route := textRoute("users/{id}", "application/json", `{"name":"Ada"}`)
	for name, v := range map[string]*resources.View{"off": nil, "on": view.New(40_000)} {
		b.Run(name, func(b *testing.B) {
			c := resourcetest.Connect(b, newMux(b, resources.Options{View: v}, route).NewServer(impl, nil), nil)
			b.ReportAllocs()
			for b.Loop() {
				c.Text("app://users/7")
			}
		})
	}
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

// peakMemory runs f, and reports the most that the heap and the stacks held.
func peakMemory(b *testing.B, f func()) {
	runtime.GC()
	var peak uint64
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	for running := true; running; {
		select {
		case <-done:
			running = false
		case <-time.After(5 * time.Millisecond):
		}
		peak = max(peak, inUse())
	}
	b.ReportMetric(float64(peak>>20), "peak-MiB")
}

func inUse() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapInuse + stats.StackInuse
}

// BenchmarkSelect64AtOnce filters 8 MB of small objects, of which each read has
// a copy of its own, as it would of a file.
func BenchmarkSelect64AtOnce(b *testing.B) {
	mux := newMux(b, resources.Options{View: view.New(0), ReadTimeout: time.Hour}, resources.Route{Pattern: "doc", Name: "doc",
		Read: func(ctx context.Context, _ *resources.Request) (*mcp.ReadResourceResult, error) {
			if err := resources.Reserve(ctx, int64(len(smallObjects))); err != nil {
				return nil, err
			}
			return resources.Text(strings.Clone(smallObjects))
		}})
	for b.Loop() {
		peakMemory(b, func() {
			var reads sync.WaitGroup
			for range 64 {
				reads.Go(func() {
					if _, err := mux.Read(b.Context(), selectURI("$[?@.a==1]")); err != nil {
						b.Error(err)
					}
				})
			}
			reads.Wait()
		})
	}
}

// BenchmarkDiff times the read of next, to the first page of its answer.
func BenchmarkDiff(b *testing.B) {
	repeat := func(format string, size int) string {
		var text strings.Builder
		for i := 0; text.Len() < size; i++ {
			fmt.Fprintf(&text, format, i)
		}
		return text.String()
	}
	text, items := repeat("this is line %d of the text\n", 1e6), "["+repeat(`{"id":%d,"name":"a name","tags":["one","two"]},`, 1e6)+"0]"
	for _, tt := range []struct{ name, mimeType, before, after string }{
		{"1MB text", "text/plain", text, strings.Replace(text, "line 9000 ", "changed", 1)},
		{"1MB JSON", "application/json", items, strings.Replace(items, ":9000,", ":-1,", 1)},
		{"unrelated 8MB", "text/plain", repeat("this is line %d of the text\n", 8e6), repeat("and %d is of another one\n", 8e6)},
		{"unrelated 8MB of short lines", "text/plain", repeat("a line: %07d\n", 8e6), repeat("another %07d\n", 8e6)},
		{"unrelated 8MB of tiny lines", "text/plain", strings.Repeat("a\n", 4e6), strings.Repeat("b\n", 4e6)},
	} {
		b.Run(tt.name, func(b *testing.B) {
			doc := newDocument(tt.mimeType, "")
			for b.Loop() {
				b.StopTimer()
				c := connect(b, 40_000, doc.route()) // which has remembered nothing
				doc.set(tt.before)
				next := readChange(b, c, "app://doc?since=now").Next
				doc.set(tt.after)
				b.StartTimer()
				contains(b, c.Text(next)[:200], `"diff":`)
				c.Close()
			}
		})
	}
}

// BenchmarkWake times a waiting read from a watched change to the client.
func BenchmarkWake(b *testing.B) {
	doc := newDocument("", "")
	c := connect(b, 40_000, doc.route())
	var total time.Duration
	for i := 0; b.Loop(); i++ {
		changed := make(chan time.Time, 1)
		time.AfterFunc(20*time.Millisecond, func() {
			changed <- time.Now()
			doc.set(fmt.Sprint(i))
		})
		contains(b, c.Text("app://doc?since=now&wait=5"), `"changed":true`)
		total += time.Since(<-changed)
	}
	b.ReportMetric(total.Seconds()*1000/float64(b.N), "ms/wake")
}

// BenchmarkBeside1000Waiting times a plain read while others wait on the same
// connection. Their memory includes the client's.
func BenchmarkBeside1000Waiting(b *testing.B) {
	doc := newDocument("", "[]")
	for _, tt := range []struct {
		name    string
		route   resources.Route
		waiting int
	}{{"none", doc.route(), 0}, {"watching", doc.route(), 1000}, {"polling", doc.unwatched(), 1000}} {
		b.Run(tt.name, func(b *testing.B) {
			c := connect(b, 40_000, tt.route)
			ctx, cancel := context.WithCancel(b.Context())
			defer cancel()
			runtime.GC()
			before, reads := inUse(), doc.reads.Load()
			for range tt.waiting {
				go func() { _, _ = c.ReadResource(ctx, &mcp.ReadResourceParams{URI: "app://doc?until=$[0]"}) }()
			}
			check.Eventually(b, "all wait", func() bool { return doc.reads.Load() >= reads+2*int64(tt.waiting) })
			runtime.GC()
			used := max(before, inUse()) - before
			for b.Loop() {
				c.Text("app://doc")
			}
			b.ReportMetric(float64(used>>20), "MiB")
		})
	}
}
