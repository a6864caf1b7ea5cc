package files_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/text/unicode/norm"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/gittest"
	"github.com/mcpres/mcpres/providers/files"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
	"github.com/mcpres/mcpres/resources/view"
)

func serve(t testing.TB, opts *resources.Options, routes []resources.Route) *resourcetest.Client {
	mux := resources.NewMux(opts)
	check.Must(t, mux.Add("file:///", routes...))
	return resourcetest.Connect(t, mux.NewServer(&mcp.Implementation{Name: "test"}, nil), nil)
}

type item struct {
	Name, Path, URI string
	Lines           []string
	Count           int
}

type page struct {
	Entries, Matches []item
	Skipped          []string
	Next, Note       string
}

func readPage(t testing.TB, c *resourcetest.Client, uri string) (p page) {
	t.Helper()
	check.Must(t, json.Unmarshal([]byte(c.Text(uri)), &p))
	return p
}

// found follows next to the end. It gives a match as path:line:text, and an
// entry as its path or else its name.
func found(t testing.TB, c *resourcetest.Client, uri string) (all []string) {
	t.Helper()
	for uri != "" {
		p := readPage(t, c, uri)
		for _, m := range p.Matches {
			name := strings.TrimPrefix(check.Value(url.Parse(m.URI)).Path, "/")
			for _, line := range m.Lines {
				all = append(all, name+":"+line)
			}
			if m.Count > 0 {
				all = append(all, fmt.Sprint(name, ":", m.Count))
			}
		}
		for _, e := range p.Entries {
			if e.Path == "" {
				e.Path = e.Name
			}
			all = append(all, e.Path)
		}
		uri = p.Next
	}
	return all
}

func escape(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }

// randomTree has names that sort differently as names and as paths, files of
// several chunks, and some that are binary or ignored.
func randomTree(t *testing.T) string {
	r, dir := rand.New(rand.NewPCG(3, 4)), t.TempDir()
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	for i := range 60 {
		name := pick("a.go", "a-b.txt", "a b.go", "b.log", "é.md", "Makefile")
		for range r.IntN(4) {
			name = path.Join(pick("a", "a-b", "a.d", "b", "out"), name)
		}
		var text strings.Builder
		for range 20 + r.IntN(100) {
			text.WriteString(pick("foo", "Foo", "bar", "baz42", " ", " ", "\t", "(", "é", "\n", "\n", "\n\n"))
			if i%30 == 0 {
				text.WriteString(strings.Repeat("\n0 0 0 0 0 0 0 0", 600) + "\n")
			}
		}
		write(t, dir, name, pick("", "", "", "", "", "\x00")+text.String())
	}
	return write(t, dir, ".gitignore", "*.log\nout/\n!/b/b.log\n")
}

// Each search runs on whole files, and on files that are too large for that.
func TestGrepAgainstGit(t *testing.T) {
	dir := randomTree(t)
	gittest.Init(t, dir)
	gittest.Git(t, dir, "add", "-A")
	clients := []*resourcetest.Client{connect(t, files.New(dir, nil)), connect(t, files.New(dir, &files.Options{MaxFileBytes: 100}))}
	// With -z, git does not tell a match from its context.
	withoutSign := regexp.MustCompile(`(:\d+)[:-]`)
	for i, expr := range []string{"foo", "o b", "^bar", "[1-9]$", "(foo|baz)[0-9 ]+", `\(`, "^[A-Z][a-z]+$", "éb", `^[[:space:]]+[^ ]`} {
		for flag, query := range map[string]string{"-n": "", "-c": "&count=true", "-nC2": "&context=2"} {
			folder := []string{"", "a/"}[i/2%2]
			args := []string{"grep", "-I", flag, "-z", "-E", "-e", expr, "--", folder + "*"}
			if i%2 == 0 {
				args = slices.Insert(args, 1, "-i")
			}
			out := strings.NewReplacer("\x00", ":", "\n--\n", "\n").Replace(gittest.Git(t, dir, args...))
			want := strings.Split(strings.TrimSuffix(out, "\n"), "\n")
			uri := fmt.Sprintf("file:///%s?grep=%s&icase=%v&limit=%d%s", folder, escape(expr), i%2 == 0, 1+len(want)/5, query)
			for _, c := range clients {
				got := found(t, c, uri)
				for i, line := range got {
					if at := withoutSign.FindStringIndex(line); at != nil {
						got[i] = line[:at[1]-1] + ":" + line[at[1]:]
					}
				}
				// A page may repeat context from the one before.
				seen := map[string]bool{}
				got = slices.DeleteFunc(got, func(line string) bool {
					defer func() { seen[line] = true }()
					return seen[line] && flag == "-nC2"
				})
				if diff := cmp.Diff(want, got); diff != "" {
					t.Errorf("%s (-git +ours):\n%.2000s", uri, diff)
				}
			}
		}
	}
}

// Every line is a match or its context, so none may be lost or repeated where chunks meet.
func TestContextAcrossChunks(t *testing.T) {
	var text strings.Builder
	var want []string
	for i := 1; i <= 5000; i++ {
		line, sign := strings.Repeat("x", 200), "-"
		if i%5 == 3 {
			line, sign = "hit", ":"
		}
		text.WriteString(line + "\n")
		want = append(want, fmt.Sprint("a:", i, sign, line))
	}
	c := connect(t, files.New(write(t, t.TempDir(), "a", text.String()), &files.Options{MaxFileBytes: 100}))
	if diff := cmp.Diff(want, found(t, c, "file:///?grep=hit&context=2&limit=700")); diff != "" {
		t.Errorf("(-want +got):\n%.2000s", diff)
	}
}

func TestGlob(t *testing.T) {
	dir := randomTree(t)
	write(t, dir, ".gitignore", "")
	var all []string
	check.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if !strings.HasPrefix(name, ".") {
			all = append(all, name)
		}
		return err
	}))
	slices.Sort(all)
	c := connect(t, files.New(dir, nil))
	for _, pattern := range []string{"**", "*", "**/*.go", "*/*/*.{go,md}", "a*/**/M*", "{a/a,b}/*", "[ab]/*", "a/**"} {
		for _, folder := range []string{"", "a/"} {
			want := slices.DeleteFunc(slices.Clone(all), func(name string) bool {
				rel, inside := strings.CutPrefix(name, folder)
				return !inside || !doublestar.MatchUnvalidated(pattern, rel)
			})
			same(t, found(t, c, "file:///"+folder+"?limit=3&glob="+escape(pattern)), want...)
		}
	}
}

func TestSearchReplies(t *testing.T) {
	c := connect(t, files.New(write(t, t.TempDir(), "README.md", "# Hi\n", "docs/a.json", "{}", "docs/api/b", "a\nb\nb\nc\nd\n"), nil))
	for uri, want := range map[string]string{
		"file:///?grep=b&context=1":       `{"matches":[{"uri":"file:///docs/api/b","lines":["1-a","2:b","3:b","4-c"]}]}`,
		"file:///?grep=b&count=true":      `{"matches":[{"uri":"file:///docs/api/b","count":2}]}`,
		"file:///docs?glob=**/*.json":     `{"entries":[{"name":"a.json","path":"docs/a.json","type":"file","uri":"file:///docs/a.json","mime_type":"application/json","size":2}]}`,
		"file:///docs/?glob=*/":           `{"entries":[{"name":"api","path":"docs/api","type":"folder","uri":"file:///docs/api/"}]}`,
		"file:///?grep=hi&icase=true":     `{"matches":[{"uri":"file:///README.md","lines":["1:# Hi"]}]}`,
		"file:///README.md?grep=H":        `{"matches":[{"uri":"file:///README.md","lines":["1:# Hi"]}]}`,
		"file:///?grep=.&glob=**/*.json":  `{"matches":[{"uri":"file:///docs/a.json","lines":["1:{}"]}]}`,
		"file:///?grep=KEY%7Ccore%7Cx|NG": `{"matches":[]}`,
		"file:///?glob=*.json":            `{"entries":[],"note":"This glob looks only directly in the folder. For any depth, start it with **/"}`,
	} {
		same(t, []string{c.Text(uri)}, want)
	}
}

func TestBadQueries(t *testing.T) {
	c := serve(t, nil, files.New(sample(t), nil).Routes())
	cursor := readPage(t, c, "file:///?limit=1").Next
	for uri, want := range map[string]string{
		"file:///?grep=a(":                                   "missing closing )",
		"file:///?grep=":                                     "grep is empty",
		"file:///?grep=a&icase=yes":                          "true or false",
		"file:///?icase=true":                                "go with grep",
		"file:///?count=true":                                "go with grep",
		"file:///?grep=a&context=21":                         "from 0 to 20",
		"file:///?grep=a&context=1&count=true":               "no context",
		"file:///?glob=[a":                                   "unmatched",
		"file:///?glob=../*":                                 "plain path",
		"file:///?glob=/docs/*":                              "plain path",
		"file:///?glob=!*.go":                                "cannot exclude",
		"file:///?glob=" + escape(strings.Repeat("{,}", 30)): "too many alternatives",
		"file:///?limit=0":                                   "limit",
		"file:///?cursor=x":                                  "cursor",
		cursor + "&glob=*":                                   "cursor",
		"file:///?regex=a":                                   "grep",
		"file:///zoo.txt?glob=*":                             "this is a file",
		"file:///zoo.txt?limit=1":                            "this is a file",
		"file:///docs/api/b.png?grep=NG":                     "binary",
	} {
		if err := c.Error(uri); err.Code != jsonrpc.CodeInvalidParams || !strings.Contains(err.Message, want) {
			t.Errorf("%s: got %v, want %q", uri, err, want)
		}
	}
	notFound(t, c, "none/?grep=(", "none?limit=x")
}

func TestGrepReadsFilesAsSaved(t *testing.T) {
	long := strings.Repeat("x", 200_000)
	c := connect(t, files.New(write(t, t.TempDir(),
		"crlf", "a\r\nend\r\n", "latin1", "caf\xe9\nend", "mac", "a\rend\r", "mark", "\uFEFFend\n", "utf16", "\xff\xfe\n\x00e\x00n\x00d\x00",
		"wide", "\n"+long+"needle"+long+"\nend", "z-too-wide", "end\n"+strings.Repeat(long, 10)+"\nend\n"), &files.Options{MaxFileBytes: 500_000}))
	same(t, found(t, c, "file:///?grep=^end$"), "crlf:2:end", "latin1:2:end", "mac:2:end", "mark:1:end", "utf16:2:end", "wide:3:end", "z-too-wide:1:end")
	p := readPage(t, c, "file:///?grep=needle")
	same(t, found(t, c, "file:///?grep=needle"), "wide:2:"+long[:147]+"needle"+long[:147]+" [cut]")
	same(t, p.Skipped, "z-too-wide: a line is too long to search")
}

func TestPagesFitTheBudget(t *testing.T) {
	fsys := fstest.MapFS{}
	for i := range 120 {
		fsys[fmt.Sprintf("%03d <é>.txt", i)] = &fstest.MapFile{Data: []byte("one \"hit\"\ntwo hits\n")}
	}
	const budget = 1500
	whole := connect(t, files.NewFS(fsys, nil))
	c := serve(t, &resources.Options{View: view.New(budget)}, files.NewFS(fsys, nil).Routes())
	for query, count := range map[string]int{"?limit=10000": 120, "?glob=*": 120, "?grep=hit": 240} {
		for uri := "file:///" + query; uri != ""; uri = readPage(t, c, uri).Next {
			if size := len(c.Text(uri)); size > budget || size < budget/3 && readPage(t, c, uri).Next != "" {
				t.Errorf("%s: %d bytes", uri, size)
			}
		}
		got := found(t, c, "file:///"+query)
		same(t, got, found(t, whole, "file:///"+query)...)
		if len(got) != count {
			t.Errorf("%s: %d items", query, len(got))
		}
	}
	if p := readPage(t, whole, "file:///?glob=*"); len(p.Entries) != 100 {
		t.Errorf("the default page has %d entries", len(p.Entries))
	}
	if p := readPage(t, whole, "file:///?limit=120"); p.Next != "" {
		t.Error("the last page has a next")
	}
}

func TestListingOverTheLimit(t *testing.T) {
	c := serve(t, &resources.Options{MaxResultBytes: 330}, files.New(sample(t), nil).Routes())
	if err := c.Error("file:///"); !strings.Contains(err.Message, "?limit=") {
		t.Errorf("got %v", err)
	}
}

func TestSearchLeavesOutWhatIsDenied(t *testing.T) {
	dir := write(t, t.TempDir(), "a", "hit", "secret", "hit", "secrets/a", "hit", "sécret", "hit")
	c := serve(t, &resources.Options{Authorize: func(_ context.Context, req *resources.Request) bool {
		return !strings.HasPrefix(req.Var("path"), "secret") && req.Var("path") != "s\u00e9cret"
	}}, files.New(dir, nil).Routes())
	for _, query := range []string{"?limit=1", "?limit=1&glob=**", "?limit=1&grep=hit"} {
		if p := readPage(t, c, "file:///"+query); len(p.Entries)+len(p.Matches) != 1 || p.Next != "" {
			t.Errorf("%s: %+v", query, p)
		}
	}
	notFound(t, c, "secret?grep=hit", "se\u0301cret")
}

func TestGrepSeesWhatMiddlewareLetsThrough(t *testing.T) {
	censor := func(next resources.Handler) resources.Handler {
		return func(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
			switch req.Var("path") {
			case "hidden":
				return nil, resources.ErrNotFound
			case "failing":
				return nil, errors.New("private detail")
			case "rewritten":
				return resources.Text("\nnew hit")
			}
			return next(ctx, req)
		}
	}
	routes := files.New(write(t, t.TempDir(), "failing", "hit", "hidden", "hit", "plain", "hit", "rewritten", "old hit"), nil).Routes()
	for _, c := range []*resourcetest.Client{
		serve(t, nil, resources.With(routes, censor)),
		serve(t, &resources.Options{Middleware: []resources.Middleware{censor}}, routes),
	} {
		same(t, found(t, c, "file:///?grep=hit"), "plain:1:hit", "rewritten:2:new hit")
		same(t, readPage(t, c, "file:///?grep=old").Skipped, "failing: cannot be read")
	}
}

// lockedFS cannot list the folders whose names start with "locked".
type lockedFS struct{ fstest.MapFS }

func (l lockedFS) ReadDir(name string) ([]fs.DirEntry, error) {
	if strings.HasPrefix(name, "locked") {
		return nil, fs.ErrPermission
	}
	return l.MapFS.ReadDir(name)
}

func TestSearchNamesFoldersThatItCannotRead(t *testing.T) {
	hit := &fstest.MapFile{Data: []byte("hit")}
	tree := files.NewFS(lockedFS{fstest.MapFS{"locked/a.txt": hit, "locked-and-denied/a.txt": hit, "open/a.txt": hit}}, nil)
	c := serve(t, &resources.Options{Authorize: func(_ context.Context, req *resources.Request) bool {
		return !strings.Contains(req.URI, "denied")
	}}, tree.Routes())
	for query, want := range map[string]string{"?grep=hit": "open/a.txt:1:hit", "?glob=**/*.txt": "open/a.txt"} {
		same(t, found(t, c, "file:///"+query), want)
		same(t, readPage(t, c, "file:///"+query).Skipped, "locked: permission denied")
	}
}

// hookedFS calls a function before it opens a file.
type hookedFS struct {
	fstest.MapFS
	beforeOpen func(name string)
}

func (h hookedFS) Open(name string) (fs.File, error) {
	h.beforeOpen(name)
	return h.MapFS.Open(name)
}

func manyHits(n int) fstest.MapFS {
	fsys := fstest.MapFS{}
	for i := range n {
		fsys[fmt.Sprintf("%03d", i)] = &fstest.MapFile{Data: []byte("hit")}
	}
	return fsys
}

func TestSlowSearchSendsWhatItHas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mux := newMux(t, files.NewFS(hookedFS{manyHits(200), func(string) { time.Sleep(time.Second) }}, nil))
		matches, pages := 0, 0
		for uri := "file:///?grep=hit&limit=1000"; uri != ""; pages++ {
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
			res, err := mux.Read(ctx, uri)
			cancel()
			check.Must(t, err)
			var p page
			check.Must(t, json.Unmarshal([]byte(res.Contents[0].Text), &p))
			matches, uri = matches+len(p.Matches), p.Next
			if (p.Next != "") != strings.Contains(p.Note, "ran out of time") {
				t.Errorf("next is %q, and the note %q", p.Next, p.Note)
			}
		}
		if matches != 200 || pages < 2 {
			t.Errorf("%d matches in %d pages", matches, pages)
		}
	})
}

func TestSearchStopsWithItsRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		var opened atomic.Int64
		mux := newMux(t, files.NewFS(hookedFS{manyHits(500), func(string) {
			if opened.Add(1) == 10 {
				cancel()
			}
			time.Sleep(time.Millisecond) // keeps the workers in step
		}}, nil))
		_, err := mux.Read(ctx, "file:///?grep=miss")
		time.Sleep(time.Minute)
		if err == nil || opened.Load() > 20 {
			t.Errorf("%d files were opened, and the error is %v", opened.Load(), err)
		}
	})
}

func TestPanicInASearchCostsOneRequest(t *testing.T) {
	c := serve(t, &resources.Options{Logger: slog.New(slog.DiscardHandler)}, files.NewFS(hookedFS{manyHits(9), func(name string) {
		if name == "005" {
			panic("broken")
		}
	}}, nil).Routes())
	if err := c.Error("file:///?grep=hit"); !strings.HasPrefix(err.Message, "internal error") {
		t.Errorf("got %v", err)
	}
	same(t, []string{c.Text("file:///004")}, "hit")
}

func FuzzGlob(f *testing.F) {
	mux := newMux(f, files.NewFS(fstest.MapFS{"a/b/c.go": {Data: []byte("x\n")}, "a.go": {}, "b/é": {}}, nil))
	all := []string{"a", "a.go", "a/b", "a/b/c.go", "b", "b/é"}
	f.Add("**/*.{go,md}")
	f.Add("a/[^a]/?.go")
	f.Fuzz(func(t *testing.T, pattern string) {
		res, err := mux.Read(t.Context(), "file:///?glob="+escape(pattern))
		if err != nil || strings.HasSuffix(pattern, "/") || strings.HasPrefix(pattern, "./") || !norm.NFC.IsNormalString(pattern) {
			return
		}
		// Skipping the folders that cannot match loses nothing.
		for _, name := range all {
			if got := strings.Contains(res.Contents[0].Text, `"path":"`+name+`"`); got != doublestar.MatchUnvalidated(pattern, name) {
				t.Errorf("%q finds %s: %v", pattern, name, got)
			}
		}
	})
}
