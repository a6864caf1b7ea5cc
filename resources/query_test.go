package resources_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/mcpres/mcpres/resources"
)

// showKeys is a view that only appends the keys and the budget that it is given.
func showKeys(budget int) *resources.View {
	keys := []string{"select", "lines", "bytes", "_own"}
	return &resources.View{Keys: keys, Budget: budget, Middleware: func(next resources.Handler) resources.Handler {
		return func(ctx context.Context, req *request) (*result, error) {
			res, err := next(ctx, req)
			if err != nil || res.Contents[0].Blob != nil {
				return res, err
			}
			for _, key := range keys {
				if value, ok := req.ViewKey(key); ok {
					res.Contents[0].Text += fmt.Sprintf(" %s=%s", key, value)
				}
			}
			if req.Budget() > 0 {
				res.Contents[0].Text += fmt.Sprint(" within ", req.Budget())
			}
			return res, nil
		}
	}}
}

func TestStrictQueries(t *testing.T) {
	eachSetup(t, func(s setup) {
		typed := resources.Typed(echo("typed{?tag}"), func(_ context.Context, _ *request, in struct{ Tag []string }) ([]string, error) { return in.Tag, nil })
		routes := []route{echo("f/{+path}"), echo("q{?a,tag*}"), echo("find?q={text}&raw=1{&b}"), echo("doc{#part}"), typed}
		_, strict := s.serve(&resources.Options{StrictQueries: true, View: showKeys(0)}, routes...)
		_, lax := s.serve(nil, routes...)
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
			lax.Text("app://" + uri)
		}
	})
}

func TestViewKeys(t *testing.T) {
	eachSetup(t, func(s setup) {
		whole := echo("whole")
		whole.Whole = true
		mux := newMux(s, &resources.Options{View: showKeys(5000)}, echo("x"), echo("own{?lines}"), whole)
		c := s.connect(s.server(mux, nil, mux.AddTools))
		const uri = "APP://x?select=$[?@.a=='b+c d']&other=1&lines=%31&lines=2"
		equal(s, read(s, c.ClientSession, uri).Contents[0].URI, uri)
		equal(s, c.Text(uri), "app://x select=$[?@.a=='b+c d'] lines=1 within 5000")
		equal(s, c.Text("app://own?lines=3&bytes="), "app://own?lines=3 bytes= within 5000")
		equal(s, c.Text("app://whole?lines=1"), "app://whole lines=1")
		equal(s, toolText(callTool(s, c.ClientSession, "read_resource", "uri", "app://whole")), "app://whole within 5000")
		equal(s, textOf(s.Context(), mux, "x?lines=1"), "app://x lines=1")

		changes := watch(s, c, "app://x?lines=1")
		must(s, mux.Notify("app://x"))
		receive(s, changes)
	})
}

func TestQueryKeysAreNotListed(t *testing.T) {
	eachSetup(t, func(s setup) {
		fixed, template := echo("all"), echo("doc/{id}{?a}{#part}")
		fixed.QueryKeys, template.QueryKeys = []string{"glob"}, []string{"b"}
		mux, c := s.serve(&resources.Options{StrictQueries: true}, fixed, template)
		uris, templates := listURIs(s, c.ClientSession)
		equal(s, append(uris, templates...), []string{"app://all", "app://doc/{id}{?a}{#part}"})
		list, err := c.ListResources(s.Context(), nil)
		must(s, err)
		equal(s, list.Resources[0].Meta["mcpres/queryKeys"], any([]any{"glob"}))
		equal(s, c.Text("app://all?glob=x"), "app://all?glob=x")
		equal(s, c.Text("app://doc/1?b=2&a=1#p"), "app://doc/1?a=1&b=2#p")
		mux.Remove("app://all")
		wantError(s, c.Error("app://all?glob=x"), s.notFoundCode(), "not found")
	})
}

func TestOtherSpellingsOfAFileURI(t *testing.T) {
	eachSetup(t, func(s setup) {
		mux := resources.NewMux(nil)
		must(s, mux.Add("file:///", route{Name: "root", Read: echo("").Read}, echo("{+path}")))
		c := s.connect(s.server(mux, nil))
		for uri, want := range map[string]string{"file:/a/b": "file:///a/b", "FILE://LocalHost/a": "file:///a", "file:/": "file:///"} {
			equal(s, c.Text(uri), want)
		}
		wantError(s, c.Error("file://elsewhere/a"), s.notFoundCode(), "not found")
	})
}
