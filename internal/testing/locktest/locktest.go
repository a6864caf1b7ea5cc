// Package locktest has the benchmarks and the fuzz test that each format of lock
// file goes through.
package locktest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/projecttest"
	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/resources"
)

// A Format is a function such as npm.New.
type Format func(dir string, opts *deps.Options) *deps.Provider

const listURI = "test://packages/installed"

func (format Format) mux(tb testing.TB, dir string) *resources.Mux {
	mux := resources.NewMux(nil)
	check.Must(tb, mux.Add("test://", format(dir, &deps.Options{Home: filepath.Join(dir, "home")}).Routes()...))
	return mux
}

type listed struct{ Name, Version string }

func (p listed) uri() string {
	return "test://packages/" + url.PathEscape(strings.TrimSuffix(p.Name+"@"+p.Version, "@"))
}

func list(ctx context.Context, mux *resources.Mux) (packages []listed, err error) {
	result, err := mux.Read(ctx, listURI)
	if err != nil {
		return nil, err
	}
	return packages, json.Unmarshal([]byte(result.Contents[0].Text), &packages)
}

// write makes the files, and waits until a provider may keep what it reads of them.
func write(tb testing.TB, files projecttest.Files) string {
	dir := files.Dir(tb)
	for name := range files {
		projecttest.Settle(tb, filepath.Join(dir, name))
	}
	return dir
}

// Repeat joins count copies of text, in which %[1]d is the copy's number.
func Repeat(count int, text string) string {
	var all strings.Builder
	for i := range count {
		fmt.Fprintf(&all, text, i)
	}
	return all.String()
}

// Requires returns the numbers of the packages that one of a made-up project
// requires: two on average, as in real ones. The first 60 are direct.
func Requires(i, count int) []int {
	var numbers []int
	for j := range 2 + i%3 {
		if next := 60 + 2*i + j; next < count {
			numbers = append(numbers, next)
		} else if j < i%4 {
			numbers = append(numbers, (i*7+j*13)%count)
		}
	}
	return numbers
}

// Each joins a copy of text for each number, which is %[1]d in it.
func Each(numbers []int, text string) string {
	var all strings.Builder
	for _, i := range numbers {
		fmt.Fprintf(&all, text, i)
	}
	return all.String()
}

// Bench measures made-up projects of 1,000 and 10,000 packages.
func (format Format) Bench(b *testing.B, project func(count int) projecttest.Files) {
	for _, count := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) { format.benchDir(b, write(b, project(count)), count) })
	}
}

// BenchReal measures the projects in the folders that MCPRES_PROJECTS lists.
func (format Format) BenchReal(b *testing.B) {
	dirs := filepath.SplitList(os.Getenv("MCPRES_PROJECTS"))
	if len(dirs) == 0 {
		b.Skip("MCPRES_PROJECTS is not set")
	}
	for _, dir := range dirs {
		b.Run(filepath.Base(dir), func(b *testing.B) { format.benchDir(b, dir, 1) })
	}
}

// benchDir measures the first read of the list, and a later read of one package.
func (format Format) benchDir(b *testing.B, dir string, atLeast int) {
	mux := format.mux(b, dir)
	packages := check.Value(list(b.Context(), mux))
	if len(packages) < atLeast {
		b.Fatalf("got %d packages, want %d", len(packages), atLeast)
	}
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			check.Value(format.mux(b, dir).Read(b.Context(), listURI))
		}
		b.ReportMetric(float64(len(packages)), "packages")
	})
	b.Run("later", func(b *testing.B) {
		uri := packages[len(packages)-1].uri()
		check.Value(mux.Read(b.Context(), uri))
		for b.Loop() {
			check.Value(mux.Read(b.Context(), uri))
		}
	})
}

// BenchWorst reads uri 64 times at once, from files that only just
// pass the limits. It fails if the heap passes 768 MiB, or if a read goes on for
// two seconds after it is cancelled.
func (format Format) BenchWorst(b *testing.B, uri string, files projecttest.Files) {
	dir := write(b, files)
	var peak uint64
	for b.Loop() {
		runtime.GC()
		var reads sync.WaitGroup
		mux := format.mux(b, dir)
		for range 64 {
			reads.Go(func() {
				if _, err := mux.Read(b.Context(), "test://"+uri); err != nil {
					b.Errorf("%.300v", err)
				}
			})
		}
		peak = max(peak, peakHeap(reads.Wait))
	}
	b.ReportMetric(float64(peak>>20), "peak-MiB")
	if peak > 768<<20 {
		b.Errorf("the heap reached %d MiB", peak>>20)
	}

	idle := runtime.NumGoroutine()
	ctx, cancel := context.WithTimeout(b.Context(), 100*time.Millisecond)
	defer cancel()
	start := time.Now()
	_, _ = format.mux(b, dir).Read(ctx, "test://"+uri)
	check.Eventually(b, "the read to end", func() bool { return runtime.NumGoroutine() <= idle })
	if took := time.Since(start); took > 2100*time.Millisecond {
		b.Errorf("a read that was cancelled took %v", took)
	}
}

// peakHeap returns the most bytes that objects, live or not, took during work.
func peakHeap(work func()) (peak uint64) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for {
		metrics.Read(sample)
		peak = max(peak, sample[0].Value.Uint64())
		select {
		case <-done:
			return peak
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// Fuzz varies one file of a project. No read may panic, and what is listed must be found.
func (format Format) Fuzz(f *testing.F, files projecttest.Files, name string) {
	f.Add(files[name])
	dir := files.Dir(f)
	f.Fuzz(func(t *testing.T, text string) {
		projecttest.Files{name: text}.Write(t, dir)
		mux := format.mux(t, dir)
		packages, _ := list(t.Context(), mux)
		mustExist := map[string]bool{listURI: false, "test://manifest": false, "test://config": false, "test://registries": false}
		for _, p := range packages[:min(len(packages), 10)] {
			// Other names may be masked, or be no part of a URI.
			mustExist[p.uri()] = p.Name != "" && p.Name != "installed" && strings.Trim(p.Name+"@"+p.Version, "abcdefghijklmnopqrstuvwxyz0123456789-@.") == "" &&
				p.Name[0] != '.' && !strings.Contains(p.Version, "@")
		}
		for uri, must := range mustExist {
			if _, err := mux.Read(t.Context(), uri); err != nil && (must || strings.Contains(err.Error(), "goroutine ")) {
				t.Errorf("%s: %v", uri, err)
			}
		}
	})
}
