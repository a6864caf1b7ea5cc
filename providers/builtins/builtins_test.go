package builtins_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

func TestRoutes(t *testing.T) {
	routes := builtins.Routes(language{
		builtins.Filter: {{Name: "truncate"}, {Name: "trim"}, {Name: "upper"}},
		builtins.Test:   {{Name: ">="}},
	})
	resourcetest.Check(t, routes, nil, "docs/filter/trim", "docs/test/%3E%3D")

	mux := resources.NewMux(nil)
	if err := mux.Add("x://", routes...); err != nil {
		t.Fatal(err)
	}
	c := resourcetest.Connect(t, mux.NewServer(&mcp.Implementation{Name: "x"}, nil), nil)
	for uri, want := range map[string]string{
		"x://builtins/functions": `{"functions":[]}`,
		"x://builtins/tests":     `{"tests":[{"name":">=","signature":"","description":"","examples":[]}]}`,
		"x://docs/test/%3E%3D":   `{"name":">=","signature":"","description":"","parameters":[],"examples":[],"related":[]}`,
	} {
		if got := c.Text(uri); got != want {
			t.Errorf("%s: %s", uri, got)
		}
	}
	if err := c.Error("x://docs/filter/trunacte"); !strings.Contains(string(err.Data), "x://docs/filter/truncate") {
		t.Errorf("no suggestion: %v %s", err, err.Data)
	}
	if err := c.Error("x://docs/test/trim"); !strings.Contains(err.Message, "not found") {
		t.Errorf("a filter as a test: %v", err)
	}
	got, err := c.Complete(t.Context(), &mcp.CompleteParams{
		Ref:      &mcp.CompleteReference{Type: "ref/resource", URI: "x://docs/filter/{name}"},
		Argument: mcp.CompleteParamsArgument{Name: "name", Value: "Tr"},
	})
	if err != nil || !slices.Equal(slices.Sorted(slices.Values(got.Completion.Values)), []string{"trim", "truncate"}) {
		t.Errorf("completion: %+v, %v", got, err)
	}
}

func TestKindsOfAHost(t *testing.T) {
	mux := resources.NewMux(nil)
	src := language{"directive": {{Name: "listen"}}, "property": {{Name: "color"}}, "class": {{Name: "Map"}}, builtins.Test: {{Name: "odd"}}}
	check.Must(t, mux.Add("x://", builtins.Routes(src, "directive", "property", "class", builtins.Filter)...))
	check.Must(t, mux.Add("y://", builtins.Routes(src)...))
	c := resourcetest.Connect(t, mux.NewServer(&mcp.Implementation{Name: "x"}, nil), nil)
	var listed []string
	for _, r := range check.Value(c.ListResources(t.Context(), nil)).Resources {
		listed = append(listed, r.URI)
	}
	for _, r := range check.Value(c.ListResourceTemplates(t.Context(), nil)).ResourceTemplates {
		listed = append(listed, r.URITemplate)
	}
	slices.Sort(listed)
	want := "x://builtins/classes x://builtins/directives x://builtins/properties " +
		"x://docs/class/{name} x://docs/directive/{name} x://docs/property/{name} y://builtins/tests y://docs/test/{name}"
	if got := strings.Join(listed, " "); got != want {
		t.Errorf("listed: %s", got)
	}
	if got := c.Text("x://builtins/properties") + c.Text("x://docs/directive/listen"); !strings.HasPrefix(got, `{"properties":[{"name":"color"`) || !strings.Contains(got, `"listen"`) {
		t.Error(got)
	}
}
