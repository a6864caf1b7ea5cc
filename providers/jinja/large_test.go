package jinja_test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
)

// Requests share the names of a large folder, and completions and checks look only so far.
func TestLargeFolder(t *testing.T) {
	const files = 25_001
	s := newSite(t, nil)
	s.save("a.html", "{% include 'page-7.html' %}{% include 'page-7.htmx' %}")
	s.save("empty.html", "")
	s.save(".crinkle/config.yaml", "")
	for i := range files {
		check.Must(t, os.Link(s.path("empty.html"), s.path(fmt.Sprintf("page-%d.html", i))))
	}
	if found := s.diagnostics("a.html"); len(found) != 1 || found[0].Code != "Linter/MissingTemplate" {
		t.Errorf("got %+v, want one missing template", found)
	}

	res, err := s.Complete(t.Context(), &mcp.CompleteParams{
		Ref: &mcp.CompleteReference{Type: "ref/resource", URI: "crinkle://template/{+path}/ast"}, Argument: mcp.CompleteParamsArgument{Name: "path"},
	})
	check.Must(t, err)
	if c := res.Completion; len(c.Values) != 100 || !c.HasMore || c.Total != 0 {
		t.Errorf("got %d values of %d, want 100 of an unknown number", len(c.Values), c.Total)
	}

	s.refuses("crinkle://project/diagnostics", "more than 25000 templates")
	s.Text("crinkle://project/diagnostics?path=page-7.html")

	// The last template is past the limit, so what it refers to and calls is not known.
	s.save("library.html", "{% macro row() %}{% endmacro %}text")
	s.save("z.html", "{% import 'library.html' as library %}{{ library.row() }}")
	const cause = "more than 25000 templates, and those after page-"
	if o := s.outline("library.html"); len(o.UsedBy) != 0 || !strings.Contains(o.UsedByNote, cause) {
		t.Errorf("got users %q with the note %q", o.UsedBy, o.UsedByNote)
	}
	found := s.diagnostics("library.html")
	if len(found) != 2 || !strings.Contains(found[0].Message, cause) || found[1].Code != "Linter/UnusedMacro" {
		t.Errorf("got %+v, want a note and an unused macro", found)
	}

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
