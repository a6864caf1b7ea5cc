package resources_test

import (
	"context"
	"errors"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
)

func TestCompletion(t *testing.T) {
	type details = mcp.CompletionResultDetails
	eachTransport(t, func(s setup) {
		own := echo("own/{dir}/{+file}")
		own.Complete = func(_ context.Context, req *request, name, prefix string) ([]string, error) {
			switch req.Var("dir") {
			case "broken":
				return nil, errors.New("hunter2")
			case "missing":
				return nil, resources.ErrNotFound
			}
			return []string{req.Var("dir") + " " + name + " " + prefix}, nil
		}
		mux := newMux(s, &resources.Options{Logger: new(logBuffer).logger()}, own, echo("bare/{id}"), enumerated("n/{id}", numbered(250)...),
			enumerated("r/{org}/{repo}",
				resources.Vars{"org": "acme", "repo": "Api"}, resources.Vars{"org": "acme", "repo": "web"}, resources.Vars{"org": "zen", "repo": "app"}))
		c := s.connect(s.server(mux, &mcp.ServerOptions{
			CompletionHandler: func(_ context.Context, req *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
				return &mcp.CompleteResult{Completion: details{Values: []string{"host " + req.Params.Ref.URI}}}, nil
			},
		})).ClientSession

		const repos, files = "app://r/{org}/{repo}", "app://own/{dir}/{+file}"
		equal(s, complete(s, c, repos, "org", "", nil), details{Values: []string{"acme", "zen"}, Total: 2})
		equal(s, complete(s, c, repos, "repo", "ap", nil).Values, []string{"Api", "app"})
		equal(s, complete(s, c, repos, "repo", "", map[string]string{"org": "acme", "repo": "old"}).Values, []string{"Api", "web"})
		equal(s, complete(s, c, repos, "repo", "x", nil), details{})
		equal(s, complete(s, c, "app://bare/{id}", "id", "", nil).Values, []string{"host app://bare/{id}"})
		equal(s, complete(s, c, files, "file", "a/", map[string]string{"dir": "d"}).Values, []string{"d file a/"})
		equal(s, complete(s, c, files, "file", "", map[string]string{"dir": "missing"}), details{})
		equal(s, complete(s, c, "h://{x}", "x", "", nil).Values, []string{"host h://{x}"})
		many := complete(s, c, "app://n/{id}", "id", "", nil)
		equal(s, []any{len(many.Values), many.Total, many.HasMore}, []any{100, 250, true})
		many = complete(s, c, "app://n/{id}", "id", "1", nil)
		equal(s, []any{len(many.Values), many.Total, many.HasMore}, []any{100, 100, false})

		for _, bad := range []struct {
			name, prefix, dir string
			code              int64
			text              string
		}{
			{"nope", "", "", -32602, `no variable "nope"`},
			{"file", "../", "d", -32602, `".."`},
			{"file", "", "..", -32602, `".."`},
			{"file", string(make([]byte, 9000)), "d", -32602, "limit"},
			{"file", "", "broken", -32603, "internal error"},
		} {
			_, err := c.Complete(s.Context(), &mcp.CompleteParams{
				Ref:      &mcp.CompleteReference{Type: "ref/resource", URI: files},
				Argument: mcp.CompleteParamsArgument{Name: bad.name, Value: bad.prefix},
				Context:  &mcp.CompleteContext{Arguments: map[string]string{"dir": bad.dir}},
			})
			wantError(s, err, bad.code, bad.text)
		}
	})
}

func TestSuggestions(t *testing.T) {
	eachSetup(t, func(s setup) {
		files := failing("files/{+path}/ast", resources.ErrNotFound)
		files.Complete = func(_ context.Context, _ *request, _, prefix string) ([]string, error) {
			return []string{prefix + "readme.md", prefix + "license"}, nil
		}
		_, c := s.serve(nil, echo("config"), echo("packages/installed"), files, echo("users/{id}/posts"), enumerated("many/{id}", numbered(50)...),
			enumerated("packages/{id}{?v}", ids("acme--code-review", "changelog", "sql-helper")...))
		for uri, want := range map[string][]string{
			"app://confg":                     {"app://config"},
			"ap://config":                     {"app://config"},
			"app://packages/instaled":         {"app://packages/installed"},
			"app://packages/chnagelog?v=1":    {"app://packages/changelog"},
			"app://packages/SQL-helper":       {"app://packages/sql-helper"},
			"app://packages/code-review":      {"app://packages/acme--code-review"},
			"app://user/7/post":               {"app://users/7/posts"},
			"app://file/a/b/ast":              {"app://files/a/b/ast"},
			"app://files/docs/reedme.md/ast":  {"app://files/docs/readme.md/ast"},
			"app://many/07":                   {"app://many/007", "app://many/017", "app://many/027", "app://many/037", "app://many/047"},
			"app://packages/nothing-like-any": {},
			"other://entirely":                {},
		} {
			equal(s, suggestions(s, c.Error(uri)), want)
		}
	})
}

func TestHostCompletesItsOwnTemplate(t *testing.T) {
	eachSetup(t, func(s setup) {
		server := s.server(newMux(s, nil, enumerated("u/{id}", ids("ours")...)), &mcp.ServerOptions{CompletionHandler: func(context.Context, *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
			return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: []string{"host"}}}, nil
		}})
		server.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: "app://u/{id}", Name: "host"}, hostHandler)
		equal(s, complete(s, s.connect(server).ClientSession, "app://u/{id}", "id", "", nil).Values, []string{"host"})
	})
}

func TestEscapedSlashIsSuggested(t *testing.T) {
	eachSetup(t, func(s setup) {
		_, c := s.serve(nil, echo("packages/{name}{?v}"), echo("repos/{name}/issues/{id}"))
		for uri, want := range map[string][]string{
			"app://packages/@studio/code-review?v=1": {"app://packages/%40studio%2Fcode-review?v=1"},
			"app://packages/golang.org/x/mod":        {"app://packages/golang.org%2Fx%2Fmod"},
			"app://repos/a/b/issues/7":               {"app://repos/a%2Fb/issues/7"},
			"app://other/a/b":                        {},
		} {
			equal(s, suggestions(s, c.Error(uri)), want)
		}
	})
}

func TestRouteMakesItsOwnSuggestions(t *testing.T) {
	eachSetup(t, func(s setup) {
		quiet, own := failing("quiet/{id}", resources.ErrNotFound), failing("own/{id}", resources.ErrNotFound)
		quiet.Suggest = resources.NoSuggestions
		quiet.List = func(context.Context, *request, func(resources.Instance) bool) error {
			s.Error("a miss called List")
			return nil
		}
		own.Suggest = func(_ context.Context, req *request) ([]resources.Vars, error) {
			return ids("z", req.Var("id"), "secret", "a"), nil
		}
		_, c := s.serve(&resources.Options{Authorize: func(_ context.Context, req *request) bool { return req.Var("id") != "secret" }}, quiet, own)
		equal(s, suggestions(s, c.Error("app://quiet/x")), nil)
		equal(s, suggestions(s, c.Error("app://own/x")), []string{"app://own/z", "app://own/a"})
	})
}

func TestRouteMaySayThatThereIsMore(t *testing.T) {
	eachSetup(t, func(s setup) {
		r := echo("u/{id}")
		r.Complete = func(context.Context, *request, string, string) ([]string, error) {
			return []string{"a"}, resources.ErrMore
		}
		listing := failing("v/{id}", resources.ErrNotFound)
		listing.List = func(_ context.Context, _ *request, yield func(resources.Instance) bool) error {
			yield(resources.Instance{Vars: resources.Vars{"id": "a"}})
			return resources.ErrMore
		}
		_, c := s.serve(nil, r, listing)
		for _, template := range []string{"app://u/{id}", "app://v/{id}"} {
			equal(s, complete(s, c.ClientSession, template, "id", "", nil), mcp.CompletionResultDetails{Values: []string{"a"}, HasMore: true})
		}
		uris, _ := listURIs(s, c.ClientSession)
		equal(s, uris, []string{"app://v/a"})
		equal(s, descriptions(s, c.ClientSession)["app://v/{id}"][:28], "The list of resources is cut")
		equal(s, suggestions(s, c.Error("app://v/ab")), []string{"app://v/a"})
	})
}

func TestCompletingAnUnknownPrompt(t *testing.T) {
	eachSetup(t, func(s setup) {
		server := s.server(newMux(s, nil, echo("x")), nil)
		server.AddPrompt(&mcp.Prompt{Name: "known"}, nil)
		c := s.connect(server)
		ask := func(name string) error {
			_, err := c.Complete(s.Context(), &mcp.CompleteParams{
				Ref: &mcp.CompleteReference{Type: "ref/prompt", Name: name}, Argument: mcp.CompleteParamsArgument{Name: "a"},
			})
			return err
		}
		check.Must(s, ask("known"))
		wantError(s, ask("unknown"), -32602, `unknown prompt "unknown"`)
	})
}
