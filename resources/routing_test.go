package resources_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/refdata"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/router"
)

type routed struct {
	Route string
	Vars  map[string]any
}

func describeMatch(_ context.Context, req *request) (*result, error) {
	pattern, err := router.Parse(req.Route.Pattern)
	if err != nil {
		return nil, err
	}
	vars := map[string]any{}
	for _, v := range pattern.Vars() {
		if all := req.Values(v.Name); all != nil && v.List {
			vars[v.Name] = all
		} else if all != nil {
			vars[v.Name] = req.Var(v.Name)
		}
	}
	return resources.JSON(routed{req.Route.Pattern, vars})
}

func TestRoutingContract(t *testing.T) {
	data, err := os.ReadFile(refdata.Path(t, "routing.json"))
	check.Must(t, err)
	var contract struct {
		Cases []struct {
			Routes     []string
			URI, Error string
			routed
		}
		Refused [][]string
	}
	check.Must(t, json.Unmarshal(data, &contract))
	if len(contract.Cases) == 0 || len(contract.Refused) == 0 {
		t.Fatal("no cases")
	}
	bothOrders := func(patterns []string) [][]route {
		var routes []route
		for _, pattern := range patterns {
			routes = append(routes, reading(pattern, describeMatch))
		}
		reversed := slices.Clone(routes)
		slices.Reverse(reversed)
		return [][]route{routes, reversed}
	}

	eachSetup(t, func(s setup) {
		for _, c := range contract.Cases {
			for _, routes := range bothOrders(c.Routes) {
				mux := resources.NewMux(nil)
				check.Must(s, mux.Add("", routes...))
				client := s.connect(s.server(mux, nil))
				_, refusal := mux.Lookup(c.URI)
				switch ignored := fmt.Sprint(refusal); {
				case c.Error == "" && refusal != nil: // the router ignores what the Mux refuses
					equal(s, regexp.MustCompile(`unknown query key|is repeated|no fragment`).MatchString(ignored), true)
				case c.Error == "not-found":
					wantError(s, client.Error(c.URI), s.notFoundCode(), "Resource not found: "+c.URI)
				case c.Error == "invalid":
					wantError(s, client.Error(c.URI), jsonrpc.CodeInvalidParams, "invalid URI")
				default:
					content := read(s, client.ClientSession, c.URI).Contents[0]
					var got routed
					check.Must(s, json.Unmarshal([]byte(content.Text), &got))
					equal(s, got, c.routed)
					equal(s, content.URI, c.URI)
				}
			}
		}
	})
	for _, patterns := range contract.Refused {
		for _, routes := range bothOrders(patterns) {
			if err := resources.NewMux(nil).Add("", routes...); err == nil {
				t.Errorf("%q was accepted", patterns)
			}
		}
	}
}

func TestDotDot(t *testing.T) {
	eachSetup(t, func(s setup) {
		lax := echo("lax/{+p}")
		lax.AllowDotDot = true
		_, c := s.serve(nil, echo("f/{+p}{?q}"), echo("l{/p*}"), lax)
		for _, uri := range []string{"f/..", "f/a/../b", "f/%2E%2E%2Fb", `f/a\..`, "f/a%5C..%5Cb", "f/a%00", "l/a/.."} {
			wantError(s, c.Error("app://"+uri), jsonrpc.CodeInvalidParams, `variable "p"`)
		}
		for _, uri := range []string{"app://f/v1..v2/...", "app://f/a?q=..", "app://lax/../a"} {
			equal(s, c.Text(uri), uri)
		}
	})
}

func TestAddIsAllOrNone(t *testing.T) {
	mux := newMux(t, nil, echo("u/{id}"))
	noName, noRead, badScope := echo("x"), echo("x"), echo("x")
	noName.Name, noRead.Read, badScope.Cacheable.CacheScope = "", nil, "shared"
	for reason, bad := range map[string]route{
		`"app://u/{name}" conflicts with "app://u/{id}"`: echo("u/{name}"),
		"added twice": echo("good"), "RFC 6570": echo("{"), "no Name": noName, "no Read": noRead, `"shared"`: badScope,
	} {
		if err := mux.Add("app://", echo("good"), bad); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want an error with %q", err, reason)
		}
		if _, err := mux.Lookup("app://good"); !errors.Is(err, resources.ErrNotFound) {
			t.Errorf("%s: the good route was added: %v", reason, err)
		}
	}
	_, err := mux.Lookup("app://u/1")
	check.Must(t, err)
}

func TestRoutesChangeWhileServing(t *testing.T) {
	eachSetup(t, func(s setup) {
		mux, c := s.serve(nil, echo("stays/{id}"))
		var wg sync.WaitGroup
		wg.Go(func() {
			for i := range 300 {
				pattern := fmt.Sprintf("new%d://x/{id}", i)
				if mux.Add("", echo(pattern)) != nil || mux.Add("app://", reading("stays/7", describeMatch), echo("stays/{x}")) == nil {
					s.Error("Add gave the wrong verdict")
				}
				mux.Remove(pattern)
			}
		})
		for range 100 {
			equal(s, c.Text("app://stays/7"), "app://stays/7") // never the route of the Add that fails
		}
		wg.Wait()

		check.Must(s, mux.Add("git+late://", echo("x")))
		equal(s, c.Text("git+late://x"), "git+late://x")
		mux.Remove("git+late://x", "never://added")
		wantError(s, c.Error("git+late://x"), s.notFoundCode(), "not found")
	})
}

func TestInProcess(t *testing.T) {
	cause := errors.New("disk on fire")
	mux := newMux(t, nil, echo("u/{id}{?a,b}"), failing("broken", cause))
	req, err := mux.Lookup("APP://u/a@b/?b=2&a=1")
	check.Must(t, err)
	equal(t, []string{req.URI, req.Route.Pattern, req.Var("id")}, []string{"app://u/a%40b?a=1&b=2", "app://u/{id}{?a,b}", "a@b"})

	res, err := mux.Read(t.Context(), "app://u/a b")
	check.Must(t, err)
	equal(t, []string{res.Contents[0].URI, res.Contents[0].Text}, []string{"app://u/a b", "app://u/a%20b"})
	for uri, want := range map[string]error{"app://broken": cause, "app://nothing": resources.ErrNotFound, "app://%": resources.ErrInvalid} {
		if _, err := mux.Read(t.Context(), uri); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", uri, err, want)
		}
	}
}

func TestURIForFollowsTheBase(t *testing.T) {
	link := func(name string, vars resources.Vars) route {
		return reading("link", func(_ context.Context, req *request) (*result, error) {
			uri, err := req.URIFor(name, vars)
			if err != nil {
				return nil, err
			}
			return resources.Text(uri)
		})
	}
	file := echo("f{/path*}{?tag*}")
	vars := resources.Vars{"path": "a b/c?", "tag": "x,y"}
	mux := resources.NewMux(nil)
	check.Must(t, mux.Add("one://", link(file.Name, vars), file))
	check.Must(t, mux.Add("two://sub/", link(file.Name, vars)))
	check.Must(t, mux.Add("two://sub/", file))
	check.Must(t, mux.Add("lonely://", link(file.Name, vars)))
	check.Must(t, mux.Add("typo://", link(file.Name, resources.Vars{"pth": "a"}), file))
	for base, want := range map[string]string{"lonely://": "no route is named", "typo://": `no variable "pth"`} {
		if _, err := mux.Read(t.Context(), base+"link"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", base, err, want)
		}
	}
	for _, base := range []string{"one://", "two://sub/"} {
		res, err := mux.Read(t.Context(), base+"link")
		check.Must(t, err)
		equal(t, res.Contents[0].Text, base+"f/a%20b/c%3F?tag=x&tag=y")
	}
}

func TestAnotherMatcher(t *testing.T) {
	eachSetup(t, func(s setup) {
		mux, c := s.serve(&resources.Options{Matcher: new(firstMatch)},
			reading("u/{id}", describeMatch), reading("u/me", describeMatch), reading("u/{name}", describeMatch), echo("f/{+p}"))
		equal(s, c.Text("app://u/me"), `{"Route":"app://u/{id}","Vars":{"id":"me"}}`)
		equal(s, c.Text("app://f/a/b c"), "app://f/a/b%20c")
		wantError(s, c.Error("app://f/.."), jsonrpc.CodeInvalidParams, `".."`)
		wantError(s, c.Error("app://f/%zz"), jsonrpc.CodeInvalidParams, "%zz")
		wantError(s, c.Error("app://other"), s.notFoundCode(), "not found")
		mux.Remove("app://u/{id}")
		equal(s, c.Text("app://u/me"), `{"Route":"app://u/me","Vars":{}}`)
	})
}

type brokenMatcher struct{ router.Tree[*route] }

func (*brokenMatcher) Match(string, router.Values) (*route, router.Values, error) { panic("in Match") }

func TestPanickingMatcherCostsOneRequest(t *testing.T) {
	eachSetup(t, func(s setup) {
		_, c := s.serve(&resources.Options{Matcher: new(brokenMatcher), Logger: new(logBuffer).logger()}, echo("x"))
		wantError(s, c.Error("app://x"), -32603, "internal error")
	})
}
