package jinja_test

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/jinja"
	"github.com/mcpres/mcpres/resources"
)

// peakMiB returns the most that the heap grows by while n calls of read run at once.
func peakMiB(n int, read func(i int)) int {
	heap := func() int {
		sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		metrics.Read(sample)
		return int(sample[0].Value.Uint64() >> 20)
	}
	runtime.GC()
	start, peak := heap(), 0
	var running atomic.Int32
	running.Store(int32(n))
	for i := range n {
		go func() {
			defer running.Add(-1)
			read(i)
		}()
	}
	for ; running.Load() > 0; time.Sleep(time.Millisecond) {
		peak = max(peak, heap()-start)
	}
	return peak
}

func TestManyLargeTreesAtOnce(t *testing.T) {
	// This tests memory. On a busy machine the last read waits past the default timeout.
	s := serveWith(t, nil, &resources.Options{ReadTimeout: 10 * time.Minute})
	for i := range 64 {
		s.save(fmt.Sprint(i, ".j2"), "{{["+strings.Repeat("a,", 55_000)+"]}}")
	}
	peak := peakMiB(64, func(i int) {
		if result, err := s.mux.Read(t.Context(), uri(fmt.Sprint(i, ".j2"), "ast")); err != nil || len(result.Contents[0].Text) < 4<<20 {
			t.Errorf("no whole tree: %v", err)
		}
	})
	// Half of the 768 MiB that a server may take, since sending makes copies.
	if peak > 384 {
		t.Errorf("the heap grew by %d MiB", peak)
	}
	t.Logf("%d MiB", peak)
}

func misspeltBlocks(count int) tree {
	var base, page strings.Builder
	for i := range count {
		fmt.Fprintf(&base, "{%% block section_%d_body %%}{%% endblock %%}", i)
		fmt.Fprintf(&page, "{%% block sectoin_%d_body %%}{%% endblock %%}", i)
	}
	return tree{"base.j2": base.String(), "page.j2": "{% extends 'base.j2' %}" + page.String()}
}

// Each search looks at every name of the parent, so their number must not grow with the file.
func TestSuggestionsAreBounded(t *testing.T) {
	count := map[string]int{}
	for _, d := range newProject(t, nil, misspeltBlocks(8000)).diagnostics("page.j2") {
		count[d.Code]++
		count["suggestions"] += strings.Count(d.Message, "did you mean")
	}
	if want := "map[Linter/TooManyFindings:1 Linter/UnknownBlock:8000 suggestions:200]"; fmt.Sprint(count) != want {
		t.Errorf("got %v, want %s", count, want)
	}
}

func BenchmarkMisspeltBlocks(b *testing.B) {
	for _, count := range []int{2000, 8000} {
		s := newProject(b, nil, misspeltBlocks(count))
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				check.Value(jinja.New(s.dir, nil).Diagnostics(b.Context(), "page.j2"))
			}
		})
	}
}

// BenchmarkWorstFiles reads 64 times at once beside the worst file that each parser may get.
func BenchmarkWorstFiles(b *testing.B) {
	fillTo := func(size int, unit string) string { return strings.Repeat(unit, (size-100)/len(unit)) }
	fill := func(unit string) string { return fillTo(8<<20, unit) }
	const page, cut = "a.j2", "{{cookiecutter.a}}/a"
	for _, c := range []struct {
		name, uri string
		files     tree
	}{
		{"template", uri(page, "diagnostics"), tree{page: "{{[" + fill("a,") + "]}}"}},
		{"calls", uri(page, "outline"), tree{page: "{% macro a() %}{% endmacro %}", "b.j2": "{{[" + fill("a(),") + "]}}"}},
		{"tasks", uri("tasks/main.yml", "diagnostics"), tree{"tasks/main.yml": strings.Repeat("- a: '{{b}}'\n", 120_000)}},
		{"python", uri(page, "outline"), tree{page: "{{ a() }}", "a.py": fill("render_template('a.b',c=1)\n")}},
		{"config", uri(page, "diagnostics"), tree{page: "", ".crinkle/config.yaml": "ignore: [" + fillTo(256<<10, "a,") + "]"}},
		{"schema", uri(page, "diagnostics"), tree{page: "", ".crinkle/schema.json": `{"version":2,"filters":{"a":{"params":[` + fillTo(1<<20, "{},") + "{}]}}}"}},
		{"cookiecutter", uri(cut, "diagnostics"), tree{cut: "", "cookiecutter.json": `{"_copy_without_render":["` + fillTo(256<<10, "*b") + `"]}`}},
	} {
		b.Run(c.name, func(b *testing.B) {
			dir, peak := newProject(b, nil, c.files).dir, 0
			for b.Loop() {
				s := serve(b, dir, nil)
				peak = max(peak, peakMiB(64, func(i int) {
					if _, err := s.mux.Read(b.Context(), c.uri); err != nil && i == 0 {
						b.Logf("%.150s", err)
					}
				}))
			}
			b.ReportMetric(float64(peak), "peak-MiB")
			if peak > 768 {
				b.Error("that is over 768 MiB")
			}
		})
	}
}
