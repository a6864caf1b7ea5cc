package parser_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/providers/jinja/internal/jinjatest"
	"github.com/mcpres/mcpres/providers/jinja/internal/parser"
)

func benchmarkParse(b *testing.B, sources ...string) {
	size := 0
	for _, src := range sources {
		size += len(src)
	}
	b.SetBytes(int64(size))
	b.ReportAllocs()
	for b.Loop() {
		for _, src := range sources {
			if _, _, err := parser.Parse(src, parser.Options{MaxFindings: 10_000}); err != nil {
				b.Fatal(err)
			}
		}
	}
}

func BenchmarkParseCorpus(b *testing.B) {
	_, _, sources := jinjatest.Corpus(b)
	benchmarkParse(b, sources...)
}

func BenchmarkParse(b *testing.B) {
	for _, shape := range jinjatest.Shapes {
		for _, size := range jinjatest.Sizes {
			b.Run(shape.Name+"/"+size.Name, func(b *testing.B) { benchmarkParse(b, shape.Text(size.Bytes)) })
		}
	}
}

func TestAllocationsDoNotGrowWithSize(t *testing.T) {
	src := jinjatest.Shapes[0].Text(200_000)
	if n := testing.AllocsPerRun(3, func() { parse(t, src) }); n > 8 {
		t.Errorf("%v allocations", n)
	}
}

func TestLongTagNameIsNotCopiedForEachFinding(t *testing.T) {
	name := strings.Repeat("a", 100_000)
	src := "{% " + name + " %}" + strings.Repeat("{% endif %}{% endx %}{% y %}", 1000) + "{% end" + name + " %}"
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	parse(t, src)
	runtime.ReadMemStats(&after)
	if n := after.TotalAlloc - before.TotalAlloc; n > 10<<20 {
		t.Errorf("allocated %d bytes for %d", n, len(src))
	}
}
