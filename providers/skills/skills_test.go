package skills_test

import (
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/gittest"
	"github.com/mcpres/mcpres/internal/testing/projecttest"
	"github.com/mcpres/mcpres/providers/kit"
	"github.com/mcpres/mcpres/providers/skills"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

var sample = files{
	"README.md":                 "in no skill",
	"pdf/SKILL.md":              skillText("pdf"),
	"pdf/.env":                  "hidden",
	"pdf/__pycache__/a.pyc":     "made by a tool",
	"pdf/empty.txt":             "",
	"pdf/forms/SKILL.md":        skillText("forms"),
	"pdf/forms/é #1?%41.txt":    "Latin-1: \xe9",
	"pdf/nul":                   "a\x00b",
	"team/billing/SKILL.md":     skillText("billing"),
	"team/billing/notes/a.json": "\uFEFF{}\r\n",
}

func TestContract(t *testing.T) {
	library, _ := newLibrary(skills.Location{Dir: sample.Dir(t)})
	resourcetest.Check(t, library.Routes(), nil, "pdf/nul", "pdf/forms")
}

func TestExtension(t *testing.T) {
	onDisk, _ := newLibrary(skills.Location{Dir: sample.Dir(t)})
	inFS, _ := newLibrary(inMemory(sample))
	mux := resources.NewMux(nil)
	check.Must(t, mux.Add("skill://", inFS.Routes()...))
	hosts := mcp.NewServer(implementation, mux.ServerOptions(nil))
	mux.Mount(hosts)
	check.Must(t, inFS.AddExtension(hosts, mux, "skill://"))

	for name, server := range map[string]*mcp.Server{"NewServer": newServer(t, onDisk, nil), "Mount": hosts} {
		for _, version := range []string{"2025-11-25", "2026-07-28"} {
			t.Run(name+"/"+version, func(t *testing.T) { checkSample(t, connect(t, server, version)) })
		}
	}
}

func checkSample(t *testing.T, c *client) {
	capabilities := c.InitializeResult().Capabilities
	if got := fmt.Sprint(capabilities.Extensions); got != "map[io.modelcontextprotocol/skills:map[directoryRead:true]]" || capabilities.Resources == nil {
		t.Errorf("got extensions %s and resources %v", got, capabilities.Resources)
	}
	c.wantSkills("pdf", "pdf/forms", "team/billing")
	pdf := c.call("skills/get", params{URI: "skill://pdf/SKILL.md"}).Skill
	const awkward = "skill://pdf/forms/%C3%A9%20%231%3F%2541.txt"
	wantEqual(t, c.verify(pdf), "skill://pdf/SKILL.md", "skill://pdf/empty.txt", "skill://pdf/forms/SKILL.md", awkward, "skill://pdf/nul")
	wantOnce(t, string(pdf.Frontmatter), `{"name":"pdf","description":"About pdf"}`)

	wantEqual(t, c.listed(), "skill://pdf/SKILL.md text/markdown pdf About pdf", "skill://pdf/forms/SKILL.md text/markdown forms About forms",
		"skill://team/billing/SKILL.md text/markdown billing About billing")
	wantEqual(t, c.children("skill://team"), "skill://team/billing inode/directory")
	wantEqual(t, c.children("skill://team/billing"), "skill://team/billing/SKILL.md text/markdown", "skill://team/billing/notes inode/directory")
	wantOnce(t, string(c.bytes("skill://team/billing/notes/")), `"uri":"skill://team/billing/notes/a.json"`)
	wantEqual(t, c.complete("p"), "pdf/SKILL.md", "pdf/forms/SKILL.md")
	wantEqual(t, c.complete("team/billing/"), "team/billing/SKILL.md", "team/billing/notes/a.json")

	for _, uri := range []string{"", "skill://pdf", "skill://pdf/nul", "skill://none/SKILL.md", "other://pdf/SKILL.md", "skill://team/../pdf/SKILL.md"} {
		c.wantInvalid("skills/get", params{URI: uri})
	}
	for _, uri := range []string{"", "skill://pdf/SKILL.md", "skill://none", "skill://pdf/__pycache__", "skill://.", "skill://pd"} {
		c.wantInvalid("resources/directory/read", params{URI: uri})
	}
	c.wantInvalid("skills/list", params{Cursor: "junk"})
	for _, uri := range []string{"skill://README.md", "skill://pdf/.env"} {
		if _, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri}); err == nil {
			t.Errorf("%s was read", uri)
		}
	}
}

func TestFilesAreServedAsSaved(t *testing.T) {
	ways := files{"a/SKILL.md": skillText("a")}.AsSaved()
	delete(ways, "blank first line") // Clients look for front matter on the first.
	for way, saved := range ways {
		t.Run(way, func(t *testing.T) {
			c, _ := serve(t, skills.Location{Dir: saved.Dir(t)})
			c.wantSkills("a")
			wantEqual(t, []string{string(c.bytes("skill://a/SKILL.md"))}, saved["a/SKILL.md"])
			wantEqual(t, c.listed(), "skill://a/SKILL.md text/markdown a About a")
		})
	}
}

func TestFrontMatterIsYAML12(t *testing.T) {
	c, _ := serve(t, inMemory(files{"a/SKILL.md": "---\nname: a\ndescription: >\n  one\n  two\nz: &z [yes, 010, 0x1f, 0o17, 1_000, 1.50, 1e3, +1, ~, True, '1', !!str 2]\n" +
		"metadata:\n  date: 2026-01-02\n  again: *z\n  empty:\n  big: 12345678901234567890123\n---\n"}))
	const list = `["yes",10,31,15,"1_000",1.5,1000,1,null,true,"1","2"]`
	wantEqual(t, []string{string(c.call("skills/list", params{}).Skills[0].Frontmatter)},
		`{"name":"a","description":"one two\n","z":`+list+`,"metadata":{"date":"2026-01-02","again":`+list+`,"empty":null,"big":12345678901234567890123}}`)
}

func TestASkillThatIsNotValidIsAnOrdinaryResource(t *testing.T) {
	for text, want := range map[string]string{
		"# No front matter\n":                 `line 1: the file must start with "---"`,
		"---\rname: a\rdescription: x\r---\r": `line 1: the file must start with "---" and LF or CRLF`,
		"---\nname: a\n":                      `line 1: no "---" line ends`,
		"---\n---\n":                          "line 2: the front matter must be fields",
		"---\nname: a\ndescription: Use when: always\n---": `line 3: mapping values are not allowed in this context (a value with ": " in it needs quotes)`,
		"---\nname: a\n---":                                "line 2: the front matter has no description",
		"---\nname: a\ndescription: [x]\n---":              "line 3: the description must be text",
		"---\nname: a\ndescription: x\nname: a\n---":       `line 4: the key "name" is given twice`,
		"---\nname: a\ndescription: x\nloop: &l [*l]\n---": "line 4: the front matter is nested too deeply",
		"---\nname: a\ndescription: caf\xe9\n---":          "line 3: ",
		skillText("My Skill"):                              `line 2: the name "My Skill" must be at most 64`,
		skillText("b"):                                     `line 2: the name "b" must be that of the skill's folder, "a"`,
	} {
		c, log := serve(t, inMemory(files{"a/SKILL.md": text, "a/more": "more", "a/inner/SKILL.md": skillText("inner"), "good/SKILL.md": skillText("good")}))
		c.wantSkills("a/inner", "good")
		c.wantInvalid("skills/get", params{URI: "skill://a/SKILL.md"})
		wantOnce(t, log.String(), `file=a/SKILL.md cause="`+want)
		wantEqual(t, []string{string(c.bytes("skill://a/SKILL.md")), string(c.bytes("skill://a/more"))}, text, "more")
		wantOnce(t, strings.Join(c.listed(), "\n"), "skill://a/SKILL.md text/markdown a ")
		wantEqual(t, c.children("skill://a"), "skill://a/SKILL.md text/markdown", "skill://a/inner inode/directory", "skill://a/more ")
	}
}

func TestALooseSkillKeepsItsDescription(t *testing.T) {
	c, _ := serve(t,
		inMemory(files{
			"colon/SKILL.md": "---\r\nname: colon\r\ndescription: Use when: always\r\n---\r\n",
			"hint/SKILL.md":  "---\nname: hint\ndescription: Raise\nargument-hint: [a] [b]\n---\n",
			"other/SKILL.md": "---\nname: acme\ndescription: >-\n  Two\n  lines\n---\n",
		}),
		skills.Location{Dir: filepath.Join(files{"alone/SKILL.md": "---\ndescription: 'No name'\n---\n"}.Dir(t), "alone")},
	)
	c.wantSkills()
	wantEqual(t, c.listed(), "skill://alone/SKILL.md text/markdown alone No name", "skill://colon/SKILL.md text/markdown colon Use when: always",
		"skill://hint/SKILL.md text/markdown hint Raise", "skill://other/SKILL.md text/markdown other Two lines")
}

func TestAnEmptyFolderIsAnEmptyDirectory(t *testing.T) {
	dir := t.TempDir()
	gittest.Write(t, dir, files{"a/SKILL.md": skillText("a"), "a/assets/": "", "new/": ""})
	c, _ := serve(t, skills.Location{Dir: dir})
	wantEqual(t, c.children("skill://a"), "skill://a/SKILL.md text/markdown", "skill://a/assets inode/directory")
	for _, uri := range []string{"skill://a/assets", "skill://new"} {
		if got := c.call("resources/directory/read", params{URI: uri}).Resources; got == nil || len(got) > 0 {
			t.Errorf("%s: got %v, want an empty list", uri, got)
		}
		wantEqual(t, []string{string(c.bytes(uri))}, `{"resources":[]}`)
	}
}

func TestThePolicyHoldsInsideAnIgnoredFolderOfSkills(t *testing.T) {
	const a = ".claude/skills/a/"
	const secretText = "password: madeUp7Qx2Lk\n"
	dir := files{".gitignore": ".claude/\n*.local\n", a + "SKILL.md": skillText("a"), a + ".env.example": "", a + "db.yml": secretText,
		a + "id_rsa": "", a + "notes.local": "", a + ".history": ""}.Dir(t)
	gittest.Init(t, dir)
	gittest.Git(t, dir, "add", "-f", a+".env.example")
	location := skills.Location{Dir: dir, Path: ".claude/skills"}
	c, log := serve(t, location)
	c.wantSkills("a")
	wantEqual(t, c.complete("a/"), "a/.env.example", "a/SKILL.md", "a/db.yml")
	wantEqual(t, []string{string(c.bytes("skill://a/db.yml"))}, secretText)
	wantOnce(t, log.String(), `notes.local cause="not served`)
	for name, want := range map[string]string{"id_rsa": "credential", "id_dsa": "credential", "notes.local": "-hide-ignored", "none.local": "-hide-ignored", ".history": "-hidden"} {
		_, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "skill://a/" + name})
		wantOnce(t, fmt.Sprint(err), want)
	}

	loose := skills.New(&skills.Options{Policy: kit.Policy{ShowIgnored: true, Hidden: true}, Logger: slog.New(slog.DiscardHandler)}, location)
	wantEqual(t, connect(t, newServer(t, loose, nil), "").complete("a/"), "a/.env.example", "a/.history", "a/SKILL.md", "a/db.yml", "a/notes.local")
}

// The aliases of each file would expand to most of a megabyte.
func TestAliasesCannotFillMemory(t *testing.T) {
	all := files{"good/SKILL.md": skillText("good")}
	for i := range 300 {
		text := fmt.Sprintf("---\nname: s%d\ndescription: x\nk0: &k0 [1,2,3]\n", i)
		for level := range 5 {
			text += fmt.Sprintf("k%d: &k%[1]d [%s]\n", level+1, strings.Repeat(fmt.Sprintf("*k%d,", level), 10))
		}
		all[fmt.Sprintf("s%d/SKILL.md", i)] = text + "---\n"
	}
	c, log := serve(t, skills.Location{Dir: all.Dir(t)})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	c.wantSkills("good")
	runtime.ReadMemStats(&after)
	// This counts all that was ever allocated, with the parses that lists share.
	if used := after.TotalAlloc - before.TotalAlloc; used > 64<<20 {
		t.Errorf("a list took %d MiB", used>>20)
	}
	if got := strings.Count(log.String(), "its aliases make it over 10 times as large"); got != 300 {
		t.Errorf("%d skills name the limit", got)
	}
}

func TestLimits(t *testing.T) {
	all := files{
		"long/SKILL.md":  "---\nname: long\ndescription: " + strings.Repeat("é", 1068) + "\n---\n",
		"huge/SKILL.md":  skillText("huge"),
		"huge/data":      strings.Repeat("x", 8<<20+1),
		"lower/skill.md": skillText("lower"),
	}
	c, log := serve(t, inMemory(all))
	c.wantSkills("long")
	wantOnce(t, log.String(), "its description has 1068 characters")
	wantOnce(t, log.String(), "huge/data is larger than the limit")
	wantOnce(t, log.String(), `file=lower/skill.md cause="the file must be named SKILL.md`)
}

func TestPages(t *testing.T) {
	all := files{}
	var want []string
	for i := range 101 {
		name := fmt.Sprintf("s%03d", i)
		all[name+"/SKILL.md"] = skillText(name)
		want = append(want, name)
	}
	c, _ := serve(t, inMemory(all))
	c.wantSkills(want...)
	listCursor := c.call("skills/list", params{}).NextCursor

	all = files{"a/SKILL.md": skillText("a")}
	for i := range 1000 {
		all[fmt.Sprintf("a/f%03d", i)] = ""
	}
	c, log := serve(t, inMemory(all))
	first := c.call("resources/directory/read", params{URI: "skill://a"})
	second := c.call("resources/directory/read", params{URI: "skill://a", Cursor: first.NextCursor})
	if len(first.Resources) != 1000 || len(second.Resources) != 1 || second.Resources[0].Name != "f999" || second.NextCursor != "" {
		t.Errorf("got %d children, and then %+v", len(first.Resources), second)
	}
	c.wantInvalid("resources/directory/read", params{URI: "skill://a", Cursor: listCursor})
	wantOnce(t, log.String(), "it has over 512 files")
}

func TestSeveralFolders(t *testing.T) {
	c, log := serve(t,
		inMemory(files{"a/SKILL.md": skillText("a"), "b/SKILL.md": skillText("b"), "team/c/SKILL.md": skillText("c")}),
		skills.Location{Dir: filepath.Join(t.TempDir(), "missing")},
		inMemory(files{"a/SKILL.md": skillText("a"), "b/SKILL.md": skillText("b") + "Differently.", "b/more": "", "team/d/SKILL.md": skillText("d")}),
		inMemory(files{"SKILL.md": skillText("single"), "more": ""}),
	)
	c.wantSkills("a", "b", "single", "team/c", "team/d")
	wantEqual(t, c.children("skill://b"), "skill://b/SKILL.md text/markdown")
	wantOnce(t, log.String(), "cause=")
	wantOnce(t, log.String(), `an earlier folder has another skill at "b"`)
}

func TestLinks(t *testing.T) {
	parent := files{
		"outside/SKILL.md":            skillText("out"),
		"p/private.txt":               "HUSH",
		"p/.agents/skills/a/SKILL.md": skillText("a"),
		"p/.agents/skills/a/ref.md":   "mine",
		"p/skills/shared.md":          "shared",
		"p/skills/.env":               "HUSH",
	}.Dir(t)
	for link, target := range map[string]string{
		"p/skills/a":                   "../.agents/skills/a",
		"p/skills/out":                 "../../outside",
		"p/.agents/skills/a/alias.md":  "ref.md",
		"p/.agents/skills/a/shared.md": "../../../skills/shared.md",
		"p/.agents/skills/a/private":   "../../../private.txt",
		"p/.agents/skills/a/env":       "../../../skills/.env",
		"p/skills/dangling":            "nothing",
		"p/skills/loop":                ".",
	} {
		if err := os.Symlink(target, filepath.Join(parent, link)); err != nil {
			t.Skip(err)
		}
	}
	c, log := serve(t, skills.Location{Dir: filepath.Join(parent, "p"), Path: "skills"})
	c.wantSkills("a")
	wantEqual(t, c.complete("a/"), "a/SKILL.md", "a/alias.md", "a/ref.md", "a/shared.md")
	for _, name := range []string{"out", "private", "env", "loop", "dangling"} {
		wantOnce(t, log.String(), "/"+name+" cause=")
	}
}

// bearer sends whichever token it holds at the time.
type bearer struct{ token atomic.Value }

func (b *bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+b.token.Load().(string))
	return http.DefaultTransport.RoundTrip(req)
}

func TestAuthorizeSeesEachRequestsToken(t *testing.T) {
	library, _ := newLibrary(inMemory(sample))
	server := newServer(t, library, &resources.Options{Authorize: func(_ context.Context, req *resources.Request) bool {
		return req.Var("path") != "pdf/nul" || req.Token.Scopes[0] == "all"
	}})
	verify := func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
		return &auth.TokenInfo{UserID: "u", Scopes: []string{token}, Expiration: time.Now().Add(time.Hour)}, nil
	}
	web := httptest.NewServer(auth.RequireBearerToken(verify, nil)(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)))
	t.Cleanup(web.Close)
	caller := new(bearer)
	caller.token.Store("all")
	c := connectOver(t, &mcp.StreamableClientTransport{Endpoint: web.URL, HTTPClient: &http.Client{Transport: caller}}, "2025-11-25")
	c.wantSkills("pdf", "pdf/forms", "team/billing")

	caller.token.Store("some")
	c.wantSkills("pdf/forms", "team/billing")
	c.wantInvalid("skills/get", params{URI: "skill://pdf/SKILL.md"})
	wantEqual(t, c.children("skill://pdf"), "skill://pdf/forms inode/directory")
	wantEqual(t, c.complete("pdf/"), "pdf/forms/SKILL.md")
	if listed := c.listed(); len(listed) != 2 {
		t.Errorf("got %q", listed)
	}
}

func TestSeveralLibrariesAndTenants(t *testing.T) {
	first, _ := newLibrary(inMemory(files{"a/SKILL.md": skillText("a")}))
	second, _ := newLibrary(inMemory(files{"b/SKILL.md": skillText("b")}))
	mux := resources.NewMux(nil)
	check.Must(t, mux.Add("skill://", first.Routes()...))
	check.Must(t, mux.Add("app://{tenant}/skills/", second.Routes()...))
	server := mux.NewServer(implementation, nil)
	wantOnce(t, fmt.Sprint(second.AddExtension(server, mux, "app://{tenant}/skills/")), "has variables")
	wantOnce(t, fmt.Sprint(second.AddExtension(server, mux, "skill://b/")), "no skills are served under")
	check.Must(t, first.AddExtension(server, mux, "skill://"))
	check.Must(t, second.AddExtension(server, mux, "app://acme/skills/"))

	c := connect(t, server, "")
	c.wantSkills("app://acme/skills/b", "a")
	c.verify(c.call("skills/get", params{URI: "skill://a/SKILL.md"}).Skill)
	c.verify(c.call("skills/get", params{URI: "app://acme/skills/b/SKILL.md"}).Skill)
	c.wantInvalid("skills/get", params{URI: "skill://b/SKILL.md"})
	wantOnce(t, string(c.bytes("app://other/skills/b")), "app://other/skills/b/SKILL.md")
}

func TestDigestsAreNeverStale(t *testing.T) {
	dir := files{"a/SKILL.md": skillText("a")}.Dir(t)
	c, _ := serve(t, skills.Location{Dir: dir})
	longAgo := time.Now().Add(-time.Hour)
	for i := range 6 { // with one size and one time
		files{"a/data": fmt.Sprint(i), "a/SKILL.md": skillText("a") + fmt.Sprint(i)}.Write(t, dir)
		check.Must(t, os.Chtimes(filepath.Join(dir, "a/data"), longAgo, longAgo))
		if i%3 == 0 {
			time.Sleep(60 * time.Millisecond) // so that this version is kept
		}
		c.wantSkills("a")
	}
}

// countingFS counts the times that a file named data is opened.
type countingFS struct {
	fstest.MapFS
	opened atomic.Int32
	panics bool
}

func (c *countingFS) Open(name string) (fs.File, error) {
	if c.panics {
		panic("broken")
	}
	if strings.HasSuffix(name, "/data") {
		c.opened.Add(1)
	}
	return c.MapFS.Open(name)
}

func TestOnlyChangedFilesAreReadAgain(t *testing.T) {
	longAgo := time.Now().Add(-time.Hour)
	fsys := &countingFS{MapFS: fstest.MapFS{
		"a/SKILL.md": {Data: []byte(skillText("a"))},
		"a/x/data":   {ModTime: longAgo},
		"a/y/data":   {ModTime: longAgo},
	}}
	c, log := serve(t, skills.Location{FS: fsys})
	wantOpened := func(want int32) {
		t.Helper()
		c.call("skills/list", params{})
		if got := fsys.opened.Swap(0); got != want {
			t.Errorf("%d files were read, want %d", got, want)
		}
	}
	wantOpened(2)
	wantOpened(0)
	fsys.MapFS["a/x/data"] = &fstest.MapFile{ModTime: longAgo.Add(time.Second)}
	wantOpened(1)

	fsys.panics = true
	_, err := mcp.CallCustomMethod[*params, *result](t.Context(), c.ClientSession, "skills/list", nil)
	wantOnce(t, fmt.Sprint(err), "internal error")
	wantOnce(t, log.String(), "panic=broken")
}

func TestSubscriptions(t *testing.T) {
	dir := sample.Dir(t)
	library, _ := newLibrary(skills.Location{Dir: dir})
	c := projecttest.Connect(t, "skill://", library.Routes())
	c.WantUpdate("skill://pdf/nul", dir, files{"pdf/nul": "b\x00a"})
	c.WantUpdate("skill://team/billing/notes", dir, files{"team/billing/notes/b.json": ""})
	c.WantUpdate("skill://new/deep/a.md", dir, files{"new/SKILL.md": skillText("new"), "new/deep/a.md": ""})
}

func TestSuggestions(t *testing.T) {
	library, _ := newLibrary(inMemory(sample))
	c := projecttest.Connect(t, "skill://", library.Routes())
	for asked, want := range map[string]string{
		"pfd/SKILL.md":        `["skill://pdf/SKILL.md",`,
		"pdf/skill.md":        `["skill://pdf/SKILL.md"]`,
		"billing/SKILL.md":    `["skill://team/billing/SKILL.md"]`,
		"billing":             `["skill://team/billing/SKILL.md",`,
		"team/billing/a.json": `["skill://team/billing/notes/a.json"]`,
		"unrelated/SKILL.md":  `[]`,
	} {
		wantOnce(t, string(c.Error("skill://"+asked).Data), `"suggestions":`+want)
	}
}

func TestANewSkillChangesTheList(t *testing.T) {
	dir := t.TempDir()
	library, _ := newLibrary(skills.Location{Dir: dir, Path: ".agents/skills"})
	projecttest.WantListChange(t, library.Routes(), dir, func(name string) files {
		return files{".agents/skills/team/" + name + "/SKILL.md": skillText(name)}
	})
}
