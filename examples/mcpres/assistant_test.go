package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources/view"
)

func startServer(t *testing.T, version string, flags ...string) *client {
	t.Helper()
	return connect(t, &mcp.CommandTransport{Command: mcpres(t, append([]string{"serve"}, flags...)...)}, version)
}

func toolNames(t *testing.T, c *client) []string {
	var names []string
	if c.InitializeResult().Capabilities.Tools == nil {
		return nil
	}
	for tool, err := range c.Tools(t.Context(), nil) {
		check.Must(t, err)
		names = append(names, tool.Name)
	}
	return names
}

func TestAssistantChoosesGroups(t *testing.T) {
	plain := save(t, t.TempDir(), "a.txt", "a\n")
	full := save(t, save(t, save(t, t.TempDir(), "aam.yaml", "name: a"), ".air/air-config.json", "{}"), "web/a.j2", "")
	const generic = "list_resources read_resource search_resources"
	for _, tt := range []struct{ dir, flags, bases, tools string }{
		{plain, "-assistant", "file:///", generic},
		{full, "-assistant", "aam:// air:// crinkle:// file:///", "air " + generic},
		{full, "-assistant -groups aam -tools=false", "aam://", ""},
		{plain, "-assistant -groups air,files,libregnum", "libregnum:// file:///", generic},
		{full, "", "aam:// air:// crinkle:// file:///", "air"},
		{plain, "-groups air", "air://", "air"},
	} {
		for _, version := range versions {
			c := startServer(t, version, append(strings.Fields(tt.flags), "-dir", tt.dir)...)
			instructions := c.InitializeResult().Instructions
			var bases, tools []string
			for line := range strings.Lines(instructions) {
				if rest, ok := strings.CutPrefix(line, "- "); ok {
					bases = append(bases, strings.Fields(rest)[0])
				}
			}
			for _, name := range toolNames(t, c) {
				group, _, _ := strings.Cut(name, "__")
				tools = append(tools, group)
			}
			if strings.Join(bases, " ") != tt.bases || strings.Join(slices.Compact(tools), " ") != tt.tools {
				t.Errorf("%s: has %q and the tools %q, want %q and %q", tt.flags, bases, tools, tt.bases, tt.tools)
			}
			contains(t, instructions, "?lines=", "?select=", "?since=now", "?until=", "***")
			check.Must(t, c.Close())
		}
	}
}

func TestAssistantFlagsCanBeOverridden(t *testing.T) {
	long := strings.Repeat("123456789\n", 5000)
	dir := save(t, save(t, save(t, t.TempDir(), "long.txt", long), ".gitignore", "out.txt\n"), "out.txt", "built\n")
	save(t, save(t, dir, "short.txt", ""), "db.yml", "password: madeUp7Qx\n")
	for _, tt := range []struct {
		args string
		code int
		want string // in standard output or error
	}{
		{"-assistant file:///long.txt", 0, "cut after 36"},
		{"-budget 1000 -assistant file:///long.txt", 0, "cut after 6"},
		{"-assistant -budget 0 file:///long.txt", 0, long},
		{"file:///long.txt?line=1", 1, "lines"},
		{"file:///out.txt", 1, "-hide-ignored=false"},
		{"-hide-ignored=false file:///out.txt", 0, "built"},
		{"-include out.* file:///out.txt", 0, "built"},
		{"file:///.gitignore", 1, "-hidden"},
		{"-hidden file:///.gitignore", 0, "out.txt"},
		{"file:///db.yml", 0, "password: ***"},
		{"-mask=false file:///db.yml", 0, "password: madeUp7Qx"},
		{"-assistant file:///?glob=*.txt&limit=1&select=$.entries[*].name", 0, "[\"long.txt\"]\nmcpres: [This is from one page"},
		{"-groups files file:///long.txt", 0, long},
		{"file:///long.txt#", 1, "fragment"},
		{"-budget -1 file:///long.txt", 2, "-budget is a number of bytes"},
	} {
		stdout, stderr := output(t, mcpres(t, append([]string{"read", "-dir", dir}, strings.Fields(tt.args)...)...), tt.code)
		if !strings.Contains(stdout+stderr, tt.want) {
			t.Errorf("%s: no %.40q in %.100q and %q", tt.args, tt.want, stdout, stderr)
		}
	}
}

// Claude Code keeps only so much of a server's instructions.
func TestInstructionsFit(t *testing.T) {
	c := startServer(t, versions[1], "-tools", "-budget", "40000", "-groups", strings.Join(allGroupNames(), ","))
	if text := c.InitializeResult().Instructions; len(text) > 2048 {
		t.Errorf("%d bytes:\n%s", len(text), text)
	}
}

func TestReadShowsPagesThatJoin(t *testing.T) {
	text := strings.Repeat("é", 1000) + "\n"
	dir := save(t, t.TempDir(), "a.txt", text)
	var joined string
	pages := 0
	for uri := "file:///a.txt"; uri != ""; pages++ {
		stdout, stderr := output(t, mcpres(t, "read", "-dir", dir, "-groups", "files", "-budget", "1000", uri), 0)
		joined += stdout
		_, uri, _ = strings.Cut(strings.TrimSpace(stderr), "To go on, read:\n  ")
	}
	if joined != text || pages < 3 {
		t.Errorf("%d pages join to %q", pages, joined)
	}
}

func TestListSaysWhyItFoundNothing(t *testing.T) {
	for flags, wants := range map[string][]string{
		"":                      {"found nothing to serve in", "aam found no aam.yaml", "air found no .air folder", "crinkle found no Jinja template", "-demo"},
		"-groups air -json":     {"air found no .air folder"},
		"-assistant":            {"files found no file"},
		"-groups go,npm,skills": {"go found no go.mod", "npm found no package.json", "skills found no SKILL.md"},
	} {
		_, stderr := output(t, mcpres(t, strings.Fields("list "+flags)...), 0)
		contains(t, stderr, wants...)
	}
	for _, args := range [][]string{{"-demo"}, {"-groups", "libregnum"}, {"-dir", save(t, t.TempDir(), "a.j2", "")}} {
		if _, stderr := output(t, mcpres(t, append([]string{"list"}, args...)...), 0); stderr != "" {
			t.Errorf("%s: %s", args, stderr)
		}
	}
}

// TestEverythingFitsTheBudget walks a project as an assistant would. To walk
// real ones, list their folders in MCPRES_TEST_PROJECTS, as in PATH.
func TestEverythingFitsTheBudget(t *testing.T) {
	dirs, budget := filepath.SplitList(os.Getenv("MCPRES_TEST_PROJECTS")), assistantBudget
	if len(dirs) == 0 {
		dir := save(t, t.TempDir(), "page.html", strings.Repeat("<p>{{ user.name|title }} é</p>\n", 300))
		for i := range 40 {
			save(t, dir, fmt.Sprintf("notes/%d.md", i), "a note\n")
		}
		dirs, budget = []string{save(t, dir, "data.bin", strings.Repeat("\x00\xff", 5000))}, 8000
	}
	for _, dir := range dirs {
		for _, version := range versions {
			w := &walk{T: t, budget: budget,
				cut:   startServer(t, version, "-assistant", "-dir", dir, "-budget", fmt.Sprint(budget)),
				whole: startServer(t, version, "-assistant", "-dir", dir, "-budget", "0")}
			uris := w.lists()
			for _, uri := range uris {
				w.read(uri)
			}
			t.Logf("%s, %s: %d resources, of which %d were cut; the largest reply had %d bytes", dir, version, len(uris), w.cuts, w.largest)
			if w.cuts == 0 {
				t.Errorf("%s: nothing was cut", dir)
			}
		}
	}
}

// A walk compares a server that has a budget with one that has none.
type walk struct {
	*testing.T
	cut, whole *client
	budget     int

	cuts, largest int
}

func (w *walk) fits(what string, size int) {
	w.largest = max(w.largest, size)
	if size > w.budget {
		w.Errorf("%s has %d bytes, over the budget of %d", what, size, w.budget)
	}
}

func encodedSize(v any) int {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(v)
	return b.Len() - 1
}

// lists checks each kind of list, and returns the URIs that either server lists.
func (w *walk) lists() []string {
	listed, err := listAll(w.Context(), w.cut.ClientSession)
	check.Must(w.T, err)
	w.fits("resources/list", encodedSize(listed.Resources))
	// No template is left out, so it is each page of their list that fits.
	for params := (&mcp.ListResourceTemplatesParams{}); params != nil; {
		page, err := w.cut.ListResourceTemplates(w.Context(), params)
		check.Must(w.T, err)
		w.fits("a page of resources/templates/list", encodedSize(page))
		params = &mcp.ListResourceTemplatesParams{Cursor: page.NextCursor}
		if page.NextCursor == "" {
			params = nil
		}
	}
	for args := (map[string]any{}); ; {
		page := w.call("list_resources", args).StructuredContent.(map[string]any)
		if page["nextCursor"] == nil {
			break
		}
		args["cursor"] = page["nextCursor"]
	}
	w.call("search_resources", map[string]any{"query": "file template", "limit": 100})

	all, err := listAll(w.Context(), w.whole.ClientSession)
	check.Must(w.T, err)
	var uris []string
	for _, r := range slices.Concat(listed.Resources, all.Resources) {
		uris = append(uris, r.URI)
	}
	slices.Sort(uris)
	return slices.Compact(uris)
}

func (w *walk) call(tool string, args map[string]any) *mcp.CallToolResult {
	res, err := w.cut.CallTool(w.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	check.Must(w.T, err)
	size := 0
	if res.StructuredContent != nil {
		size = encodedSize(res.StructuredContent)
	}
	for _, c := range res.Content {
		switch c := c.(type) {
		case *mcp.TextContent:
			size += len(c.Text)
			if res.IsError {
				w.Errorf("%s %v: %s", tool, args, c.Text)
			}
		case *mcp.EmbeddedResource:
			size += len(c.Resource.Text) + base64.StdEncoding.EncodedLen(len(c.Resource.Blob))
		}
	}
	w.fits(fmt.Sprint(tool, " ", args), size)
	return res
}

// read follows a resource to its end, also through the tool.
func (w *walk) read(uri string) {
	whole, err := w.whole.ReadResource(w.Context(), &mcp.ReadResourceParams{URI: uri})
	if err != nil {
		w.Errorf("%s: %v", uri, err)
		return
	}
	if c := whole.Contents[0]; c.Blob != nil && !strings.HasPrefix(c.MIMEType, "image/") { // it is refused, not cut
		all, err := view.ReadAll(w.Context(), w.cut, uri)
		if err != nil || string(all.Contents[0].Blob) != string(c.Blob) {
			w.Errorf("%s: its ranges do not join: %v", uri, err)
		}
		return
	}
	var joined []byte
	for next := uri; next != ""; {
		w.call("read_resource", map[string]any{"uri": next})
		res, err := w.cut.ReadResource(w.Context(), &mcp.ReadResourceParams{URI: next})
		check.Must(w.T, err)
		size := 0
		for _, c := range res.Contents {
			size += len(c.Text)
			if !strings.HasPrefix(c.MIMEType, "image/") {
				size += base64.StdEncoding.EncodedLen(len(c.Blob))
			}
		}
		w.fits(next, size)
		first := res.Contents[0]
		data := first.Text + string(first.Blob)
		part, isPart := view.PartOf(first)
		if isPart {
			data = data[:part.End-part.Start]
		}
		joined = append(joined, data...)
		if part.Next != "" && next == uri {
			w.cuts++
		}
		next = part.Next
	}
	if want := whole.Contents[0].Text + string(whole.Contents[0].Blob); string(joined) != want {
		w.Errorf("%s: its pages join to %d bytes that are not the %d of the whole", uri, len(joined), len(want))
	}
}
