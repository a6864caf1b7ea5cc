package packages_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/packages"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

var awkward = plugins{
	{Name: "ink", Version: "1.2"},
	{Name: "installed"},
	{Name: "@é/a b", Repository: "https://t@example.com/a", Dependencies: map[string]string{"token": "^1"}},
}

func connect(t *testing.T, src packages.Source) *resourcetest.Client {
	t.Helper()
	mux := resources.NewMux(nil)
	if err := mux.Add("tool://", packages.Routes(src)...); err != nil {
		t.Fatal(err)
	}
	return resourcetest.Connect(t, mux.NewServer(&mcp.Implementation{Name: "test"}, nil), nil)
}

func TestContract(t *testing.T) { resourcetest.Check(t, packages.Routes(awkward), nil) }

func TestUnsetFields(t *testing.T) {
	const want = `{"name":"ink","version":"1.2","description":"","author":null,"license":null,"repository":null,"homepage":null,` +
		`"keywords":[],"artifacts":{},"dependencies":{},"platforms":{},"installed":true,"installed_version":"1.2",` +
		`"source":"","source_name":null,"source_commit":null}`
	if got := connect(t, awkward).Text("tool://packages/ink"); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got := connect(t, plugins(nil)).Text("tool://packages/installed"); got != "[]" {
		t.Errorf("with no packages: got %s", got)
	}
}

func TestListsEachReachablePackageOnce(t *testing.T) {
	c := connect(t, awkward)
	var uris []string
	for r, err := range c.Resources(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		uris = append(uris, r.URI)
	}
	slices.Sort(uris)
	want := []string{"tool://packages/%40%C3%A9%2Fa%20b", "tool://packages/ink", "tool://packages/installed"}
	if !slices.Equal(uris, want) {
		t.Fatalf("got %q, want %q", uris, want)
	}
	if got := c.Text(want[0]); !strings.Contains(got, `"https://***@example.com/a"`) || !strings.Contains(got, `{"token":"^1"}`) {
		t.Errorf("want the URL masked and the dependency not: %s", got)
	}
}

// changing is a Watcher that holds its lock while it announces a change.
type changing struct {
	mu       sync.Mutex
	names    []string
	changed  func()
	listings chan struct{}
}

func (c *changing) Packages(context.Context) ([]packages.Summary, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var list []packages.Summary
	for _, name := range c.names {
		list = append(list, packages.Summary{Name: name})
	}
	c.listings <- struct{}{}
	return list, nil
}

func (c *changing) Package(context.Context, string) (*packages.Package, error) { return nil, nil }

func (c *changing) WatchPackages(_ context.Context, _ string, changed func()) error {
	c.changed = changed
	return nil
}

// set returns once the new names have been asked for.
func (c *changing) set(names ...string) {
	c.mu.Lock()
	c.names = names
	c.changed()
	c.mu.Unlock()
	<-c.listings
}

func TestOnlyAChangeOfNamesChangesTheList(t *testing.T) {
	src := &changing{names: []string{"a"}, listings: make(chan struct{}, 1)}
	announced := make(chan struct{}, 10)
	if err := packages.Routes(src)[1].WatchList(t.Context(), nil, func() { announced <- struct{}{} }); err != nil {
		t.Fatal(err)
	}
	<-src.listings
	src.set("a")
	src.set("a", "b")
	src.set("a", "b")
	if len(announced) != 1 {
		t.Errorf("got %d announcements, want 1", len(announced))
	}
	if packages.Routes(awkward)[1].WatchList != nil {
		t.Error("a source that is no Watcher has its list watched")
	}
}
