package gomod_test

import (
	"fmt"
	"os/exec"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/locktest"
	"github.com/mcpres/mcpres/internal/testing/projecttest"
	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/gomod"
)

var format = locktest.Format(func(dir string, opts *deps.Options) *deps.Provider { return gomod.New(dir, opts).Provider })

func BenchmarkModules(b *testing.B) {
	isolate(b)
	b.Setenv("GOPATH", "") // The cache is then in the project's stand-in for a home folder.
	format.Bench(b, func(count int) files {
		project := files{
			"go.mod": "module app\ngo 1.25\nrequire (\n" + locktest.Repeat(count, "\tx.io/m%d v1.0.0 // indirect\n") + ")\n",
			"go.sum": locktest.Repeat(count, "x.io/m%[1]d v1.0.0 h1:"+strings.Repeat("A", 44)+"\nx.io/m%[1]d v1.0.0/go.mod h1:"+strings.Repeat("B", 44)+"\n"),
		}
		project["go.mod"] = strings.Replace(project["go.mod"], " // indirect", "", 60)
		for i := range count {
			project[fmt.Sprintf("home/go/pkg/mod/cache/download/x.io/m%d/@v/v1.0.0.mod", i)] =
				fmt.Sprintf("module x.io/m%d\ngo 1.21\n", i) + locktest.Each(locktest.Requires(i, count), "require x.io/m%d v1.0.0\n")
		}
		return project
	})
}

func BenchmarkReal(b *testing.B) {
	b.Setenv("GOMODCACHE", strings.TrimSpace(string(check.Value(exec.Command("go", "env", "GOMODCACHE").Output()))))
	format.BenchReal(b)
}

// BenchmarkAgainstTheGoCommand reads this project's own dependencies through a
// client, and reports how many times as long the go command takes.
func BenchmarkAgainstTheGoCommand(b *testing.B) {
	const dir = "../.."
	c := projecttest.Connect(b, "go://", gomod.New(dir, nil).Routes())
	for _, pair := range []struct{ name, uri, command string }{
		{"why", "go://packages/github.com/segmentio/asm", "mod why -m github.com/segmentio/asm"},
		{"package", "go://docs/golang.org/x/mod/modfile", "doc golang.org/x/mod/modfile"},
		{"symbol", "go://docs/golang.org/x/mod/modfile?symbol=File.AddGoStmt", "doc golang.org/x/mod/modfile.File.AddGoStmt"},
		{"standard", "go://docs/net/http?symbol=Client.Do", "doc net/http.Client.Do"},
	} {
		b.Run(pair.name, func(b *testing.B) {
			fastest := time.Hour
			for range 5 {
				start := time.Now()
				check.Must(b, exec.Command("go", append([]string{"-C", dir}, strings.Fields(pair.command)...)...).Run())
				fastest = min(fastest, time.Since(start))
			}
			c.Text(pair.uri)
			for b.Loop() {
				c.Text(pair.uri)
			}
			b.ReportMetric(float64(fastest)/float64(b.Elapsed())*float64(b.N), "times-as-fast")
		})
	}
}

const smallGoMod = "module a\ngo 1.25\n"

func BenchmarkWorst(b *testing.B) {
	isolate(b)
	for name, text := range map[string]string{
		"go.mod":             smallGoMod + "require (\n" + locktest.Repeat(35_000, "a.b/%d v1\n") + ")\n",
		"go.sum":             locktest.Repeat(380_000, "%d v h\n"),
		"vendor/modules.txt": locktest.Repeat(380_000, "# %d v\n"),
	} {
		b.Run(path.Base(name), func(b *testing.B) {
			project := files{"go.mod": smallGoMod}
			project[name] = text
			format.BenchWorst(b, "packages/installed", project)
		})
	}
}

// BenchmarkWorstDocs reads 64 times at once from packages that only just pass the limits.
func BenchmarkWorstDocs(b *testing.B) {
	isolate(b)
	for name, source := range map[string]string{
		"declarations": locktest.Repeat(240_000, "var A%d int\n"),
		"body":         "func A1() { f(" + strings.Repeat("a,", 4_990_000) + ") }\n",
		"embedding":    "type t struct{}\n" + locktest.Repeat(300, "func (t) M%d() {}\ntype A%[1]d struct{ t }\n"),
	} {
		b.Run(name, func(b *testing.B) {
			dir := files{"go.mod": smallGoMod, "a.go": "package a\n" + source}.Dir(b)
			projecttest.Settle(b, dir)
			var used uint64
			for b.Loop() {
				c := projecttest.Connect(b, "go://", gomod.New(dir, nil).Routes())
				used = projecttest.Allocated(func() {
					var reads sync.WaitGroup
					for range 64 {
						reads.Go(func() { c.Text("go://docs/a?symbol=A1") })
					}
					reads.Wait()
				})
			}
			b.ReportMetric(float64(used>>20), "allocated-MiB")
		})
	}
}
