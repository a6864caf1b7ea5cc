package jinja_test

import (
	"fmt"
	"os"
	"runtime"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Requests share the names of a large folder, and completions and checks look only so far.
func TestLargeFolder(t *testing.T) {
	const files = 25_001
	s := newSite(t, nil)
	s.save("a.html", "{% include 'page-7.html' %}{% include 'page-7.htmx' %}")
	s.save("empty.html", "")
	for i := range files {
		must(t, os.Link(s.path("empty.html"), s.path(fmt.Sprintf("page-%d.html", i))))
	}
	if found := s.diagnostics("a.html"); len(found) != 1 || found[0].Code != "Linter/MissingTemplate" {
		t.Errorf("got %+v, want one missing template", found)
	}

	res, err := s.Complete(t.Context(), &mcp.CompleteParams{
		Ref: &mcp.CompleteReference{Type: "ref/resource", URI: "crinkle://template/{+path}/ast"}, Argument: mcp.CompleteParamsArgument{Name: "path"},
	})
	must(t, err)
	if c := res.Completion; len(c.Values) != 100 || !c.HasMore || c.Total != 0 {
		t.Errorf("got %d values of %d, want 100 of an unknown number", len(c.Values), c.Total)
	}

	s.refuses("crinkle://project/diagnostics", "more than 25000 templates")
	s.Text("crinkle://project/diagnostics?path=page-7.html")

	least := ^uint64(0)
	for range 20 { // at first the folder is too fresh for its names to be trusted
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		s.ast("page-7.html")
		runtime.ReadMemStats(&after)
		least = min(least, after.Mallocs-before.Mallocs)
	}
	if least > files {
		t.Errorf("a read made %d allocations in a folder of %d files", least, files)
	}
}
