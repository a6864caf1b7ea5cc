package files_test

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/refdata"
	"github.com/mcpres/mcpres/providers/files"
	"github.com/mcpres/mcpres/providers/kit"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

func project(t *testing.T) string {
	dir := write(t, t.TempDir(), ".gitignore", "out/\n*.log\n", "a.go", "hit", "a.log", "hit", "out/b", "hit",
		"node_modules/x/c", "hit", "py/pyvenv.cfg", "hit", "tls.key", "hit")
	link(t, dir, "to-key", "tls.key")
	link(t, dir, "to-out", "out")
	return dir
}

func suggested(t *testing.T, c *resourcetest.Client, uri string) []string {
	var data struct{ Suggestions []string }
	check.Must(t, json.Unmarshal(c.Error(uri).Data, &data))
	return data.Suggestions
}

func TestShowIgnored(t *testing.T) {
	c := connect(t, files.New(project(t), &files.Options{Policy: kit.Policy{ShowIgnored: true}}))
	same(t, found(t, c, "file:///?grep=hit"), "a.go:1:hit", "a.log:1:hit", "node_modules/x/c:1:hit", "out/b:1:hit", "py/pyvenv.cfg:1:hit")
	notFound(t, c, "tls.key", "to-key")
}

func TestSearchesSayWhatTheyPassOver(t *testing.T) {
	dir := write(t, project(t), "docs/a.png", png, "docs/a.dat", "\x00hit", "src/a.go", "hit")
	link(t, dir, "docs/a.txt", "../a.go")
	c := connect(t, files.New(dir, nil))
	for query, want := range map[string][]string{
		"?grep=hit":              {"binary", "credential", "ignore", "node_modules", "dot", "links"},
		"?grep=hit&glob=*.log":   {"ignore"},
		"?glob=*.key":            {"credential"},
		"docs/?grep=hit":         {"binary", "links"},
		"?grep=hit&glob=*/*.dat": {"binary", "ignore", "node_modules"},
		"src/?grep=hit":          nil,
		"?glob=src/*":            nil,
	} {
		got := readPage(t, c, "file:///"+query).Skipped
		for _, kind := range want {
			if !strings.Contains(strings.Join(got, "\n"), kind) {
				t.Errorf("%s: %q lacks %q", query, got, kind)
			}
		}
		if len(got) > len(want) {
			t.Errorf("%s: %q has more than %q", query, got, want)
		}
	}
}

func TestFolderForEachRequest(t *testing.T) {
	dir := write(t, t.TempDir(), "a/x.txt", "hit\nhit\n", "a/sub/y.txt", "hit", "a/other/z.txt", "hit")
	link(t, dir, "a/sub/peek", "../other/z.txt")
	route := files.NewFunc(func(_ context.Context, req *resources.Request) (files.Root, error) {
		if !strings.HasPrefix(req.Var("path"), "@acme/a") {
			return files.Root{}, resources.ErrNotFound
		}
		return files.Root{Dir: filepath.Join(dir, "a"), Prefix: "@acme/a/", Only: []string{"sub", "x.txt"}}, nil
	}, nil).Routes()[0]
	route.Name, route.Pattern = "code", "code/"+strings.Replace(route.Pattern, "{?", "{?project,", 1)
	c := serve(t, nil, []resources.Route{route})

	const top = "file:///code/@acme/a/"
	same(t, entryURIs(t, c, "file:///code/@acme/a?project=web&limit=5"), top+"sub/?project=web", top+"x.txt?project=web")
	same(t, found(t, c, top+"?grep=hit&limit=1"), "code/@acme/a/sub/y.txt:1:hit", "code/@acme/a/x.txt:1:hit", "code/@acme/a/x.txt:2:hit")
	same(t, []string{c.Text(top + "sub/y.txt")}, "hit")
	same(t, suggested(t, c, top+"x.tx"), top+"x.txt")
	notFound(t, c, "code/@acme/a/other/z.txt", "code/@acme/a/other/", "code/@acme/a/sub/peek", "code/@acme/ab/x.txt", "code/b/")
}

func TestIgnoredAndCredentialFiles(t *testing.T) {
	c := connect(t, files.New(project(t), nil))
	same(t, listed(t, c), "file:///", "file:///a.go")
	for _, got := range [][]string{complete(t, c, "").Values, found(t, c, "file:///"), found(t, c, "file:///?glob=**")} {
		same(t, got, "a.go")
	}
	same(t, complete(t, c, "to-out/").Values)
	same(t, found(t, c, "file:///?grep=hit"), "a.go:1:hit")
	refused := []string{"a.log", "out", "out/", "out/b", "node_modules/x/c", "py/pyvenv.cfg", "tls.key", "to-key", "to-out/", "to-out/b"}
	for _, name := range refused {
		notFound(t, c, name, name+"?grep=hit")
		if _, err := c.Watch("file:///" + name); err == nil {
			t.Errorf("subscribed to %s", name)
		}
	}
}

func TestHidden(t *testing.T) {
	dir := write(t, t.TempDir(), ".github/ci.yml", "hit", ".env", "hit", "a/.ENV.local", "hit", ".envrc", "hit", ".git/config", "hit", "a/.git", "hit")
	link(t, dir, ".link", ".env")
	c := connect(t, files.New(dir, hidden))
	same(t, listed(t, c), "file:///", "file:///.github/ci.yml")
	same(t, found(t, c, "file:///?grep=hit"), ".github/ci.yml:1:hit")
	notFound(t, c, ".env", "a/.ENV.local", ".envrc", ".git/", ".git/config", "a/.git", ".link")
}

func TestUnicodeForms(t *testing.T) {
	const composed, decomposed = "\u00e9", "e\u0301"
	for stored, asked := range map[string]string{composed: decomposed, decomposed: composed} {
		dir := write(t, t.TempDir(), stored+"/r"+asked+"sum"+stored, "cv")
		name := stored + "/r" + asked + "sum" + stored
		c := connect(t, files.New(dir, nil))
		uri := "file:///" + asked + "/r" + asked + "sum" + asked
		same(t, []string{c.Text(uri)}, "cv")
		same(t, complete(t, c, asked+"/r"+stored).Values, name)
		same(t, found(t, c, "file:///?glob="+asked+"/*"+asked), name)
		updates, err := c.Watch(uri)
		check.Must(t, err)
		write(t, dir, name, "new")
		wait(t, updates)
	}
}

func TestOtherFileURIs(t *testing.T) {
	dir := sample(t)
	c := connect(t, files.New(dir, nil))
	same(t, []string{c.Text("file:/zoo.txt"), c.Text("file://localhost/zoo.txt")}, "z", "z")
	same(t, entryURIs(t, c, "file://localhost/docs/"), entryURIs(t, c, "file:///docs/")...)

	absolute := "file:///" + strings.TrimPrefix(filepath.ToSlash(dir), "/")
	same(t, suggested(t, c, absolute+"/docs/a.json"), "file:///docs/a.json")
	same(t, suggested(t, c, absolute+"/docs"), "file:///docs/")
	same(t, suggested(t, c, absolute+"/.env"))
	same(t, suggested(t, c, absolute+"/none/none"))
}

func TestBinaryDataHasNoTextType(t *testing.T) {
	c := connect(t, files.New(write(t, t.TempDir(), "clip.ts", "G@\x00\x10\xb0", "packed.json", "\x01\x02\xff\x03\x04\x05", "shot.txt", png), nil))
	want := []string{"application/octet-stream", "application/octet-stream", "image/png"}
	var read, inList, inFolder []string
	for r, err := range c.Resources(t.Context(), nil) {
		check.Must(t, err)
		if r.URI != "file:///" {
			res, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: r.URI})
			check.Must(t, err)
			read, inList = append(read, res.Contents[0].MIMEType), append(inList, r.MIMEType)
		}
	}
	var folder struct {
		Entries []struct {
			MIMEType string `json:"mime_type"`
		}
	}
	check.Must(t, json.Unmarshal([]byte(c.Text("file:///")), &folder))
	for _, e := range folder.Entries {
		inFolder = append(inFolder, e.MIMEType)
	}
	for _, got := range [][]string{read, inList, inFolder} {
		same(t, got, want...)
	}
}

func TestReferenceFaults(t *testing.T) {
	data, err := os.ReadFile(refdata.Path(t, "faults.json"))
	check.Must(t, err)
	var faults struct {
		Cases []struct {
			Name, Read string
			Files      map[string]json.RawMessage
			Want       json.RawMessage
		}
	}
	check.Must(t, json.Unmarshal(data, &faults))
	ran := 0
	for _, fault := range faults.Cases {
		if !strings.HasPrefix(fault.Read, "file:") {
			continue
		}
		ran++
		dir := t.TempDir()
		for name, raw := range fault.Files {
			var text string
			if json.Unmarshal(raw, &text) != nil {
				var binary struct{ Hex string }
				check.Must(t, json.Unmarshal(raw, &binary))
				decoded, err := hex.DecodeString(binary.Hex)
				check.Must(t, err)
				text = string(decoded)
			}
			write(t, dir, name, text)
		}
		res, err := connect(t, files.New(dir, nil)).ReadResource(t.Context(), &mcp.ReadResourceParams{URI: fault.Read})
		check.Must(t, err)
		got := map[string]string{"text": res.Contents[0].Text, "mime_type": res.Contents[0].MIMEType}
		var want map[string]string
		check.Must(t, json.Unmarshal(fault.Want, &want))
		for key := range want {
			if got[key] != want[key] {
				t.Errorf("%s: %s is %q, want %q", fault.Name, key, got[key], want[key])
			}
		}
	}
	if ran == 0 {
		t.Error("no case is about files")
	}
}

func TestLastModified(t *testing.T) {
	dir := write(t, t.TempDir(), "a", "")
	when := time.Date(2025, 1, 12, 15, 0, 58, 0, time.FixedZone("", 3600))
	check.Must(t, os.Chtimes(filepath.Join(dir, "a"), when, when))
	res, err := connect(t, files.New(dir, nil)).ListResources(t.Context(), nil)
	check.Must(t, err)
	file := slices.IndexFunc(res.Resources, func(r *mcp.Resource) bool { return r.Name == "a" })
	same(t, []string{res.Resources[file].Annotations.LastModified}, "2025-01-12T14:00:58Z")
}

func TestListChanges(t *testing.T) {
	dir := sample(t)
	changes := make(chan struct{}, 100)
	serverSide, clientSide := mcp.NewInMemoryTransports()
	session, err := newMux(t, files.New(dir, nil)).NewServer(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), serverSide, nil)
	check.Must(t, err)
	defer session.Close()
	client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { changes <- struct{}{} },
	}).Connect(t.Context(), clientSide, nil)
	check.Must(t, err)
	defer client.Close()
	_, err = client.ListResources(t.Context(), nil)
	check.Must(t, err)

	// The watch may be set up after the client has connected.
	for i := range 40 {
		write(t, dir, "docs/api/"+strings.Repeat("n", i+1), "")
		select {
		case <-changes:
			return
		case <-time.After(500 * time.Millisecond):
		}
	}
	t.Error("no notification")
}

func TestTenants(t *testing.T) {
	dir := write(t, t.TempDir(), "ann/a.txt", "hit", "ann/b.txt", "hit", "bob/a.txt", "bob's", "bob/c.txt", "hit", "top.txt", "hit", ".old/a.txt", "")
	link(t, dir, "ann/peek", "../bob/a.txt")
	opts := &files.Options{TenantVar: "tenant"}
	for _, tree := range []*files.Tree{files.New(dir, opts), files.NewFS(os.DirFS(dir), opts)} {
		mux := resources.NewMux(&resources.Options{Tenants: func(context.Context, *resources.Request) ([]resources.Vars, error) {
			return []resources.Vars{{"tenant": "ann"}, {"tenant": "none"}}, nil
		}})
		check.Must(t, mux.Add("app://{tenant}/f/", tree.Routes()...))
		c := resourcetest.Connect(t, mux.NewServer(&mcp.Implementation{Name: "test"}, nil), nil)
		same(t, []string{c.Text("app://ann/f/a.txt"), c.Text("app://bob/f/a.txt")}, "hit", "bob's")
		same(t, entryURIs(t, c, "app://bob/f/"), "app://bob/f/a.txt", "app://bob/f/c.txt")
		same(t, found(t, c, "app://ann/f/?grep=.&limit=1"), "f/a.txt:1:hit", "f/b.txt:1:hit")
		if got := strings.Join(listed(t, c), " "); !strings.Contains(got, "app://ann/f/a.txt app://ann/f/b.txt") || strings.Contains(got, "bob") {
			t.Errorf("listed %s", got)
		}
		for _, uri := range []string{"app://ann/f/peek", "app://./f/top.txt", "app://.old/f/a.txt", "app://ann%2F/f/a.txt", "app://none/f/"} {
			if err := c.Error(uri); !strings.HasPrefix(err.Message, "Resource not found") {
				t.Errorf("%s: %v", uri, err)
			}
		}
	}

	mux := resources.NewMux(nil)
	check.Must(t, mux.Add("app://{tenant}/f/", files.New(dir, opts).Routes()...))
	check.Must(t, mux.Add("file:///", files.New(dir, opts).Routes()...))
	c := resourcetest.Connect(t, mux.NewServer(&mcp.Implementation{Name: "test"}, nil), nil)
	fails(t, c, "top.txt", `the option TenantVar is "tenant", but the route has no such variable`)
	updates, err := c.Watch("app://bob/f/a.txt")
	check.Must(t, err)
	write(t, dir, "bob/a.txt", "new")
	wait(t, updates)
}
