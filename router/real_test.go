package router_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/refdata"
	"github.com/mcpres/mcpres/router"
)

func TestConflictSaysWhichToKeep(t *testing.T) {
	for _, c := range []struct{ a, b, keep string }{
		{"a://x", "a://x{?format}", "a://x{?format}"},
		{"a://x/{id}{?a}", "a://x/{id}{?b,a}", "a://x/{id}{?b,a}"},
		{"a://x?q={q}", "a://x?q={q}{&page}", "a://x?q={q}{&page}"},
		{"a://x{?a}", "a://x{?b,c}", ""},
		{"a://x{?a}", "a://x{?a}", ""},
		{"a://{a}.x", "a://x.{a}{?format}", ""},
	} {
		for _, pair := range [][2]string{{c.a, c.b}, {c.b, c.a}} {
			err := newTree(t, pair[0]).Add(parse(t, pair[1]), "")
			if err == nil {
				t.Fatalf("%q: no conflict", pair)
			}
			_, advice, advises := strings.Cut(err.Error(), "keep only ")
			if advises != (c.keep != "") || advises && !strings.HasPrefix(advice, `"`+c.keep+`"`) {
				t.Errorf("%q: got %v, want to keep %q", pair, err, c.keep)
			}
		}
	}
}

// The patterns of public MCP servers are accepted, or refused with a remedy, and
// each accepted one gets its own URIs.
func TestRealPatterns(t *testing.T) {
	data, err := os.ReadFile(refdata.Path(t, "real-patterns.json"))
	if err != nil {
		t.Fatal(err)
	}
	var servers []struct{ Patterns []string }
	if err := json.Unmarshal(data, &servers); err != nil {
		t.Fatal(err)
	}
	var accepted, noScheme, redundant int
	for _, server := range servers {
		var tree router.Tree[string]
		var added []*router.Pattern
		for _, text := range server.Patterns {
			p, err := router.Parse(text)
			if err == nil {
				err = tree.Add(p, text)
			}
			switch {
			case err == nil:
				added = append(added, p)
			case strings.Contains(err.Error(), "no scheme"):
				noScheme++
			case strings.Contains(err.Error(), fmt.Sprintf("keep only %q", text)):
				redundant++
			default:
				t.Error(err)
			}
		}
		accepted += len(added)
		for _, p := range added {
			checkRoundTrip(t, &tree, p, false)
			checkRoundTrip(t, &tree, p, true)
		}
	}
	if accepted != 120 || noScheme != 2 || redundant != 6 {
		t.Errorf("%d accepted, %d with no scheme and %d redundant; want 120, 2 and 6", accepted, noScheme, redundant)
	}
}

func checkRoundTrip(t *testing.T, tree *router.Tree[string], p *router.Pattern, withOptional bool) {
	t.Helper()
	var values router.Values
	for _, v := range p.Vars() {
		if withOptional || !v.Optional {
			values = append(values, router.Value{Name: v.Name, Text: "é @/#" + v.Name})
		}
	}
	uri, err := p.URI(values)
	if err != nil {
		t.Fatal(err)
	}
	if pattern, got, err := tree.Match(uri, nil); pattern != p.String() || !slices.Equal(got, values) {
		t.Errorf("%s matches %q with %v, %v; want %q", uri, pattern, got, err, p)
	}
}
