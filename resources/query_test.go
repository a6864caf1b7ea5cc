package resources_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/internal/viewseam"
)

// showKeys is a view that only appends the keys and the budget that it is given.
func showKeys(budget int) *resources.View {
	keys := []viewseam.Key{{Name: "select", Help: "a path"}, {Name: "lines", Help: "lines"}, {Name: "bytes", Help: "bytes"}, {Name: "_own"}}
	return &resources.View{Keys: keys, Budget: budget, Serve: func(ctx context.Context, req *request, read viewseam.Read) (*result, error) {
		res, err := read.Whole(ctx, req.Budget())
		if err != nil || res.Contents[0].Blob != nil {
			return res, err
		}
		for _, key := range keys {
			if value, ok := read.Key(key.Name); ok {
				res.Contents[0].Text += fmt.Sprintf(" %s=%s", key.Name, value)
			}
		}
		if req.Budget() > 0 {
			res.Contents[0].Text += fmt.Sprint(" within ", req.Budget())
		}
		return res, nil
	}}
}

func TestStrictQueries(t *testing.T) {
	eachSetup(t, func(s setup) {
		typed := resources.Typed(echo("typed{?tag}"), func(_ context.Context, _ *request, in struct{ Tag []string }) ([]string, error) { return in.Tag, nil })
		routes := []route{echo("f/{+path}"), echo("q{?a,tag*}"), echo("find?q={text}&raw=1{&b}"), echo("doc{#part}"), typed}
		_, strict := s.serve(&resources.Options{View: showKeys(0)}, routes...)
		for uri, want := range map[string]string{
			"f/C%23":                  "app://f/C%23",
			"f/a?":                    "app://f/a",
			"f/a?lines=1-2&":          "app://f/a lines=1-2",
			"q?tag=1&%61=2&tag=3":     "app://q?a=2&tag=1&tag=3",
			"find?b=1&raw=1&q=x":      "app://find?q=x&raw=1&b=1",
			"doc?bytes=0-1#top?x=1&y": "app://doc#top%3Fx=1&y bytes=0-1",
			"typed?tag=a&tag=b":       `["a","b"]`,
		} {
			equal(s, strict.Text("app://"+uri), want)
		}
		for uri, want := range map[string]string{
			"f/C#":                   "%23",
			"f/a?line=1":             `unknown query key "line"; this resource takes select, lines, bytes`,
			"q?b":                    `"b"; this resource takes a, tag, select, lines, bytes`,
			"find?q=x&raw=1&text=y":  `"text"; this resource takes q, raw, b, select`,
			"q?a=1&a=2":              `"a" is repeated`,
			"find?q=x&q=y&raw=1":     `"q" is repeated`,
			"f/a?lines=1&lin%65s=2":  `"lines" is repeated`,
			"q?a=1#":                 "no fragment",
			"f/a?utm_source=x&utm=y": `"utm_source"`,
		} {
			wantError(s, strict.Error("app://"+uri), -32602, want)
		}
	})
}

func TestViewKeys(t *testing.T) {
	eachSetup(t, func(s setup) {
		whole := echo("whole")
		whole.Whole = true
		mux := newMux(s, &resources.Options{View: showKeys(5000)}, echo("x"), echo("own{?lines}"), whole)
		c := s.connect(s.server(mux, nil, mux.AddTools))
		const uri = "APP://x?select=$[?@.a=='b+c d']&lines=%31"
		equal(s, read(s, c.ClientSession, uri).Contents[0].URI, uri)
		equal(s, c.Text(uri), "app://x select=$[?@.a=='b+c d'] lines=1 within 5000")
		equal(s, c.Text("app://own?lines=3&bytes="), "app://own?lines=3 bytes= within 5000")
		equal(s, c.Text("app://whole?lines=1"), "app://whole lines=1")
		equal(s, toolText(callTool(s, c.ClientSession, "read_resource", "uri", "app://whole")), "app://whole within 5000")
		equal(s, textOf(s.Context(), mux, "x?lines=1"), "app://x lines=1")

		changes := watch(s, c, "app://x?lines=1")
		check.Must(s, mux.Notify("app://x"))
		receive(s, changes)
	})
}

func TestOtherSpellingsOfAFileURI(t *testing.T) {
	eachSetup(t, func(s setup) {
		mux := resources.NewMux(nil)
		check.Must(s, mux.Add("file:///", route{Name: "root", Read: echo("").Read}, echo("{+path}")))
		c := s.connect(s.server(mux, nil))
		for uri, want := range map[string]string{"file:/a/b": "file:///a/b", "FILE://LocalHost/a": "file:///a", "file:/": "file:///"} {
			equal(s, c.Text(uri), want)
		}
		wantError(s, c.Error("file://elsewhere/a"), s.notFoundCode(), "not found")
	})
}
