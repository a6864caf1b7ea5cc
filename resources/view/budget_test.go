package view_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
	"github.com/mcpres/mcpres/resources/view"
)

func numberedLines(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "line %04d\n", i+1)
	}
	return b.String()
}

func TestNote(t *testing.T) {
	items := `[` + strings.Repeat(`{"id":1,"tags":["a","b"]},`, 199) + `{}]`
	eachSetup(t, func(t *testing.T, connect func(*resources.Mux) *resourcetest.Client) {
		c := connect(newMux(t, resources.Options{View: view.New(2000)},
			textRoute("text", "", numberedLines(500)), textRoute("array", "application/json", items),
			textRoute("object", "application/ld+json; charset=utf-8", `{"name": "x", "items": `+items+"}\n")))
		for uri, wants := range map[string][]string{
			"app://text":                     {"of 5000 (lines 1-", " of 500)", "-4999 are left out"},
			"app://text?lines=101-400":       {"bytes 1000-", "(lines 101-", "-3999 are left out"},
			"app://object":                   {`"name" 3, "items" 5178 (array of 200).`},
			"app://array":                    {"an array of 200 items", `"id" 1, "tags" 9 (array of 2)`},
			"app://object?select=$.items":    {"Matches: 1. The first is an array of 200 items"},
			"app://object?select=$.items[*]": {"Matches: 200. The keys of the first"},
		} {
			_, pages := follow(t, c, uri, 2000)
			first, last := pages[0], pages[len(pages)-1]
			part, _ := view.PartOf(first[0])
			if noteOf(last) != "" || first[0].MIMEType != "text/plain" || last[0].MIMEType != "text/plain" {
				t.Fatalf("%s: the first page is %+v, and the last %+v", uri, first, last)
			}
			contains(t, noteOf(first), append(wants, part.Next+"\n", "select=", "lines=", "bytes=")...)
		}
		if got, _ := follow(t, c, "app://object?select=$.items[?@.id==1%20%26%26%20@.tags[0]!='%2B']", 2000); got != items[:len(items)-4]+"]" {
			t.Errorf("the pages of a selection join to %s", got)
		}
	})
}

func TestNoteDoesNotDescribeBrokenJSON(t *testing.T) {
	c := connect(t, 1000, textRoute("a", "application/json", "{ // a comment\n"+strings.Repeat(`"a": 1,`, 200)+"}"))
	if note := noteOf(read(t, c, "app://a")); note == "" || strings.Contains(note, "Top-level") {
		t.Errorf("got %s", note)
	}
}

func TestNoteShrinksWithTheBudget(t *testing.T) {
	keys := map[string]int{}
	for i := range 400 {
		keys[fmt.Sprint("key", i)] = i
	}
	object, _ := json.Marshal(keys)
	for budget, want := range map[int]string{1: "", 30: "", 70: "[Cut. Next: app://a?bytes=", 200: "Or use select, lines, bytes.", 1000: " more.]"} {
		c := connect(t, budget, textRoute("a", "application/json", string(object)))
		got := read(t, c, "app://a")
		if cost(got) > max(budget, 6) || got[0].Text == noteOf(got) || (noteOf(got) == "") != (want == "") {
			t.Fatalf("under %d: got %+v", budget, got)
		}
		contains(t, got[len(got)-1].Text, want)
	}
}

func TestReplyOfExactlyTheBudgetIsWhole(t *testing.T) {
	c := connect(t, 1100, textRoute("fits", "", numberedLines(100)), textRoute("over", "", numberedLines(100)+"x"))
	for uri, want := range map[string]int{"app://fits": 1, "app://over?lines=1-100": 1, "app://over": 2} {
		if _, pages := follow(t, c, uri, 1100); len(pages) != want {
			t.Errorf("%s has %d pages, want %d", uri, len(pages), want)
		}
	}
}

var picture = []byte("\x89PNG\r\n\x1a\n" + strings.Repeat("\x00", 3000))

func TestOnlyRealPicturesAreFree(t *testing.T) {
	c := connect(t, 1000,
		contentsRoute("real", &mcp.ResourceContents{MIMEType: "image/png", Blob: picture}),
		contentsRoute("fake", &mcp.ResourceContents{MIMEType: "image/png", Blob: picture[1:]}))
	for _, uri := range []string{"app://real", "app://real?bytes=0-"} {
		if got := read(t, c, uri)[0]; !bytes.Equal(got.Blob, picture) {
			t.Errorf("%s has %d bytes", uri, len(got.Blob))
		}
	}
	wantError(t, c, "app://real?bytes=0-2000", failed, "bytes=0-749")
	wantError(t, c, "app://fake", failed, "bytes=0-749")
}

func TestBlobOverTheBudgetIsRefusedWithARange(t *testing.T) {
	data := []byte(numberedLines(200))
	c := connect(t, 1000, contentsRoute("pdf", &mcp.ResourceContents{MIMEType: "application/pdf", Blob: data}),
		contentsRoute("own{?bytes}", &mcp.ResourceContents{Blob: data}))
	wantError(t, c, "app://pdf", failed, "of 2000", "ask for bytes=0-749, and go on from byte 750")
	wantError(t, c, "app://pdf?bytes=750-", failed, "ask for bytes=750-1499")
	wantError(t, c, "app://own", failed, "ask for _part=0-749")
	if got, _ := follow(t, c, "app://pdf?bytes=750-1499", 1000); got != string(data[750:1500]) {
		t.Errorf("got %q", got)
	}
	res, err := view.ReadAll(t.Context(), c, "app://pdf")
	want := []*mcp.ResourceContents{{URI: "app://pdf", MIMEType: "application/pdf", Blob: data}}
	if err != nil || asJSON(res.Contents) != asJSON(want) {
		t.Errorf("ReadAll gave %s, %v", asJSON(res), err)
	}
}

func TestBudgetCountsEscapes(t *testing.T) {
	for _, character := range []string{`"`, "<", "\x00", "\u2028"} {
		text := strings.Repeat(character, 900/len(character))
		c := connect(t, 1000, textRoute("small", "", text), sourceRoute("large", textSource(text)))
		for _, uri := range []string{"app://small", "app://large"} {
			if got, pages := follow(t, c, uri, 1000); got != text || len(pages) < 2 {
				t.Errorf("%q: %s has %d bytes in %d pages", character, uri, len(got), len(pages))
			}
		}
	}
}

func TestSeveralContents(t *testing.T) {
	long := numberedLines(200)
	route := contentsRoute("all",
		&mcp.ResourceContents{URI: "app://all/picture", MIMEType: "image/png", Blob: picture},
		&mcp.ResourceContents{URI: "app://all/long", Text: long, Meta: mcp.Meta{"mine": "kept"}},
		&mcp.ResourceContents{URI: "app://all/empty"},
		&mcp.ResourceContents{URI: "app://all/data", MIMEType: "application/json", Text: `{"a":1}`})
	if got := read(t, connect(t, len(long)+200+11, route), "app://all"); len(got) != 4 {
		t.Errorf("within the budget, there are %d contents", len(got))
	}

	c := connect(t, 1500, route)
	wantError(t, c, "app://all", failed, "ask for bytes=0-3007, and go on from byte 3008")
	if got, _ := follow(t, c, "app://all?bytes=3008-", 1500); got != long+`{"a":1}` {
		t.Errorf("after the picture: %q", got)
	}
	res, err := view.ReadAll(t.Context(), c, "app://all")
	want := read(t, connect(t, 0, route), "app://all")
	if want = append(want[:2], want[3]); err != nil || asJSON(res.Contents) != asJSON(want) {
		t.Errorf("ReadAll gave %s, %v", asJSON(res), err)
	}
	if got := c.Text("app://all?lines=2") + c.Text("app://all?select=$.a"); got != "line 0002\n[1]" {
		t.Errorf("lines and select gave %q", got)
	}
}

func TestChangeBetweenPages(t *testing.T) {
	var version atomic.Int32
	c := connect(t, 500, resources.Route{Pattern: "doc", Name: "doc", Read: func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
		return resources.JSON(map[string]any{"tick": version.Load(), "text": numberedLines(100)})
	}})
	whole, _ := view.PartOf(read(t, c, "app://doc")[0])
	selected, _ := view.PartOf(read(t, c, "app://doc?select=$.text")[0])
	version.Add(1)
	wantError(t, c, whole.Next, invalid, "has changed", "start again")
	read(t, c, selected.Next) // what it selects is still the same
}

func TestRoutesWithKeysOfTheirOwn(t *testing.T) {
	for _, tt := range []struct{ pattern, uri string }{
		{pattern: "a{?lines}", uri: "app://a?lines=mine"},
		{pattern: "a{?bytes}", uri: "app://a?bytes=mine"},
		{pattern: "a{?rev,select}", uri: "app://a?rev=mine"},
		{pattern: "a?bytes={n}", uri: "app://a?bytes=mine"},
		{pattern: "a/{bytes}{#part}", uri: "app://a/mine#end"},
	} {
		route := resources.Route{Pattern: tt.pattern, Name: "a",
			Read: func(_ context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
				return resources.Text(strings.Repeat(req.Var("lines")+req.Var("bytes")+req.Var("rev")+req.Var("n")+"\n", 500))
			}}
		mux := newMux(t, resources.Options{View: view.New(1000)}, route)
		got, pages := follow(t, resourcetest.Connect(t, mux.NewServer(impl, nil), nil), tt.uri, 1000)
		if got != strings.Repeat("mine\n", 500) {
			t.Errorf("%s: the pages join to %q", tt.pattern, got)
		}
		if note := noteOf(pages[0]); strings.Contains(note, "lines=10") == strings.Contains(tt.pattern, "lines") {
			t.Errorf("%s: the note is %s", tt.pattern, note)
		}
	}
}

func TestWholeRouteIsNotCut(t *testing.T) {
	route := textRoute("a", "", numberedLines(100))
	route.Whole = true
	c := connect(t, 100, route)
	if got := c.Text("app://a") + c.Text("app://a?lines=1"); got != numberedLines(100)+"line 0001\n" {
		t.Errorf("got %q", got)
	}
}

func TestResultOverTheLimitCanBeReadInParts(t *testing.T) {
	text := numberedLines(1000)
	mux := newMux(t, resources.Options{View: view.New(2000), MaxResultBytes: 4000}, textRoute("a", "", text))
	if got, _ := follow(t, resourcetest.Connect(t, mux.NewServer(impl, nil), nil), "app://a", 2000); got != text {
		t.Errorf("got %q", got)
	}
}
