package pairs

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in %s", part, text)
		}
	}
}

func lacks(t *testing.T, text, part string) {
	t.Helper()
	if strings.Contains(text, part) {
		t.Errorf("want no %q in %s", part, text)
	}
}

func TestNotesProvider(t *testing.T) {
	dir := t.TempDir()
	writeNote(t, dir, note{ID: "a", Password: secret})
	resourcetest.Check(t, noteRoutes(dir), nil)
}

func TestPairs(t *testing.T) {
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(version, func(t *testing.T) {
			h := newHost(t, version)
			for _, pair := range []struct {
				name string
				test func(t *testing.T, h host, acme, bolt *client)
			}{
				{"collection, budget and Authorize", testPages},
				{"strict queries and paging", testStrictPages},
				{"budget, cache and masking", testCutFiles},
				{"masking, views and search", testMaskedViews},
				{"remote and views", testRemoteViews},
				{"skills and views", testSkillViews},
				{"tenants and discovery", testDiscovery},
				{"scopes and the cache", testScopedCache},
				{"scopes and tools", testScopedTools},
				{"code, grep and the budget", testCodeSearch},
				{"code, views and masking", testCodeViews},
				// These come last, as they change the files.
				{"tenants, cache and subscriptions", testChanges},
				{"since, tenants and the cache", testTenantsChanges},
				{"since and masking", testMaskedChanges},
				{"since, an upstream and the budget", testRemoteChanges},
			} {
				t.Run(pair.name, func(t *testing.T) {
					pair.test(t, h, h.connect(t, "acme"), h.connect(t, "bolt"))
				})
			}
		})
	}
}

type notePage struct {
	Items []note
	Next  string
}

func (c *client) page(uri string) (page notePage) {
	c.t.Helper()
	check.Must(c.t, json.Unmarshal([]byte(c.read(uri)[0].Text), &page)) // a page is sized to fit, and not cut
	return page
}

func testPages(t *testing.T, _ host, acme, _ *client) {
	var got, want []string
	for uri := "app://acme/notes?tag=odd&limit=1000"; uri != ""; {
		page := acme.page(uri)
		for _, n := range page.Items {
			got = append(got, n.ID+" "+n.Password)
		}
		uri = page.Next
	}
	for i := 1; i < noteCount; i += 2 {
		if i%10 != 7 {
			want = append(want, fmt.Sprintf("acme%02d ***", i))
		}
	}
	equal(t, "odd notes", got, want)
}

func testStrictPages(t *testing.T, _ host, acme, bolt *client) {
	next := acme.page("app://acme/notes?limit=2").Next
	equal(t, "second page", acme.join(next+"&select=$.items[*].id"), `["acme02","acme03"]`)
	for _, refused := range [][2]string{
		{acme.refusal(next + "&tga=odd"), "takes tag, limit, cursor"},
		{acme.refusal(next + "&tag=odd"), "the same query"},
		{bolt.refusal(strings.Replace(next, "acme", "bolt", 1)), "the same query"},
		{bolt.refusal(next), "Resource not found"},
	} {
		contains(t, refused[0], refused[1])
	}
}

func testCutFiles(t *testing.T, _ host, acme, bolt *client) {
	for range 2 { // the second time from the cache
		equal(t, "acme's log", acme.join("app://acme/files/log.txt"), longText("acme")+"password: ***\n")
		equal(t, "bolt's log", bolt.join("app://bolt/files/log.txt"), longText("bolt")+"password: ***\n")
	}
	denied, missing := bolt.refusal("app://acme/files/log.txt"), bolt.refusal("app://none/files/log.txt")
	equal(t, "another tenant's cached file", denied, strings.ReplaceAll(missing, "none", "acme"))
}

func testMaskedViews(t *testing.T, _ host, acme, _ *client) {
	equal(t, "select", acme.join("app://acme/notes/acme01?select=$.password"), `["***"]`)
	equal(t, "filter", acme.join("app://acme/notes?select=$.items[?@.password=='"+secret+"']"), `[]`)
	equal(t, "grep", acme.join("app://acme/files/?grep="+secret), `{"matches":[]}`)
	equal(t, "tool", acme.tool("read_resource", map[string]any{"uri": "app://acme/files/log.txt", "lines": "-1"}), "password: ***\n")
}

func testRemoteViews(t *testing.T, _ host, acme, _ *client) {
	lines := strings.SplitAfter(longText("wiki"), "\n")
	equal(t, "whole", acme.join("team+wiki:///long.txt"), longText("wiki"))
	equal(t, "lines", acme.join("team+wiki:///long.txt?lines=5-250"), strings.Join(lines[4:250], ""))
	equal(t, "select", acme.join("team+wiki:///?select=$.entries[*].name"), `["long.txt"]`)
}

func testSkillViews(t *testing.T, _ host, acme, _ *client) {
	equal(t, "line 2", strings.TrimSpace(acme.join("skill://greet/SKILL.md?lines=2")), "name: greet")
}

// listByTool returns all the pages of list_resources.
func (c *client) listByTool(prefix string) (pages string) {
	c.t.Helper()
	for cursor := ""; ; {
		text := c.tool("list_resources", map[string]any{"prefix": prefix, "cursor": cursor})
		var page struct{ NextCursor string }
		check.Must(c.t, json.NewDecoder(strings.NewReader(text)).Decode(&page))
		pages, cursor = pages+text, page.NextCursor
		if cursor == "" {
			return pages
		}
	}
}

func testDiscovery(t *testing.T, _ host, acme, _ *client) {
	const notes = "app://{tenant}/notes/{id}"
	equal(t, "tenants", acme.complete(notes, "tenant", "", nil), []string{"acme"})
	equal(t, "own notes", len(acme.complete(notes, "id", "acme0", nil)), 9)
	equal(t, "bolt's notes", len(acme.complete(notes, "id", "", map[string]string{"tenant": "bolt"})), 0)

	list, err := acme.ListResources(t.Context(), nil)
	check.Must(t, err)
	if size := len(encode(list.Resources)); size > budget || list.NextCursor != "" {
		t.Errorf("the list has %d bytes and the cursor %q; want one page within the budget", size, list.NextCursor)
	}
	for what, answer := range map[string]string{
		"list":        encode(list),
		"list tool":   acme.listByTool("app://"),
		"search":      acme.tool("search_resources", map[string]any{"query": "acme01 bolt01 acme07"}),
		"suggestions": acme.refusal("app://acme/notes/acme0"),
	} {
		if !strings.Contains(answer, "acme01") || strings.Contains(answer, "bolt") || strings.Contains(answer, "acme07") {
			t.Errorf("%s: want acme01, and neither acme07 nor any of bolt's: %s", what, answer)
		}
	}
}

// await repeats a change until it is heard of, since under 2026-07-28 the SDK's
// client does not wait for a subscription to start.
func await[T any](t *testing.T, heard <-chan T, change func()) (notice T) {
	t.Helper()
	for range 100 {
		change()
		select {
		case notice = <-heard:
			return notice
		case <-time.After(200 * time.Millisecond):
		}
	}
	t.Fatal("no notification")
	return notice
}

func testChanges(t *testing.T, h host, acme, bolt *client) {
	const acmes, bolts = "app://acme/notes/acme01?select=$.body", "app://bolt/notes/bolt01"
	save := func(tenant, id string) func() {
		return func() { writeNote(t, filepath.Join(h.dir, "notes", tenant), note{ID: id, Body: "new"}) }
	}
	acme.read(acmes) // fills the cache
	check.Must(t, acme.Subscribe(t.Context(), &mcp.SubscribeParams{URI: acmes}))
	_ = bolt.Subscribe(t.Context(), &mcp.SubscribeParams{URI: acmes}) // under 2026-07-28 the client hides the refusal
	check.Must(t, bolt.Subscribe(t.Context(), &mcp.SubscribeParams{URI: bolts}))

	equal(t, "acme's update", await(t, acme.updated, save("acme", "acme01")), acmes)
	equal(t, "acme's note", acme.join(acmes), `["new"]`)
	equal(t, "bolt's first update", await(t, bolt.updated, save("bolt", "bolt01")), bolts)
	await(t, acme.listed, save("acme", "added"))
}
