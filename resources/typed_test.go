package resources_test

import (
	"context"
	"encoding/json"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
)

type paging struct {
	Limit uint8 `uri:"max" default:"20"`
}

type search struct {
	paging
	ID    int
	Path  []string
	Tags  []int `uri:"tag" default:"1,2"`
	Exact bool
	Ratio *float64
	From  netip.Addr
	Age   time.Duration
	Own   string `uri:"-"`
}

func reflecting[In any](pattern string) route {
	return resources.Typed(route{Pattern: pattern, Name: "typed"}, func(_ context.Context, _ *request, in In) (In, error) { return in, nil })
}

func TestTyped(t *testing.T) {
	eachTransport(t, func(s setup) {
		_, c := s.serve(nil, reflecting[search]("s/{id}{/path*}{?max,tag*,exact,ratio,from,age}"),
			resources.Typed(route{Pattern: "raw/{any}", Name: "raw"}, func(_ context.Context, req *request, _ struct{}) (*result, error) {
				return resources.Text(req.Var("any"))
			}))
		equal(s, c.Text("app://s/7"), `{"Limit":20,"ID":7,"Path":null,"Tags":[1,2],"Exact":false,"Ratio":null,"From":"","Age":0,"Own":""}`)
		equal(s, c.Text("app://s/-7/a/b?max=5&tag=3&tag=4&exact=1&ratio=.5&from=127.0.0.1&age=2us"),
			`{"Limit":5,"ID":-7,"Path":["a","b"],"Tags":[3,4],"Exact":true,"Ratio":0.5,"From":"127.0.0.1","Age":2000,"Own":""}`)
		equal(s, read(s, c.ClientSession, "app://s/7").Contents[0].MIMEType, "application/json")
		equal(s, read(s, c.ClientSession, "app://raw/x").Contents[0].MIMEType, "text/plain")
		for uri, want := range map[string]string{
			"abc":           `variable "id": got "abc", want an integer`,
			"1?max=256":     `variable "max": got "256", want a non-negative integer that fits in 8 bits`,
			"1?max=":        `variable "max": got ""`,
			"1?tag=1&tag=x": `variable "tag": got "x"`,
			"1?exact=yes":   `variable "exact": got "yes", want true or false`,
			"1?ratio=NaN":   `variable "ratio": got "NaN", want a number`,
			"1?from=here":   `variable "from"`,
			"1?age=5":       `variable "age": got "5", want a duration`,
		} {
			wantError(s, c.Error("app://s/"+uri), -32602, want)
		}
		_, err := c.Watch("app://s/abc")
		wantError(s, err, -32602, `variable "id"`)
	})
}

func TestTypedNumbersHaveOneSpelling(t *testing.T) {
	eachSetup(t, func(s setup) {
		mux, c := s.serve(&resources.Options{Authorize: func(_ context.Context, req *request) bool { return req.Var("id") != "7" }},
			reflecting[struct{ ID int }]("u/{id}"))
		for _, id := range []string{"7", "007", "+7"} {
			wantError(s, c.Error("app://u/"+id), s.notFoundCode(), "not found")
		}
		changes, err := c.Watch("app://u/08")
		check.Must(s, err)
		check.Must(s, mux.Notify("app://u/8"))
		receive(s, changes)
	})
}

func TestTypedMustFitItsPattern(t *testing.T) {
	type badDefault struct {
		N int `default:"x"`
	}
	type hidden struct {
		N int
		m int `uri:"m"`
	}
	_ = hidden{}.m
	for want, r := range map[string]route{
		"field Name fits 0":                  reflecting[struct{ Name string }]("u/{id}"),
		"field ID fits 2":                    reflecting[struct{ ID string }]("u/{id}/{Id}"),
		`no exported field for variable "q"`: reflecting[struct{ ID string }]("u/{id}{?q}"),
		"is not a slice":                     reflecting[struct{ P string }]("u{/p*}"),
		"is not a list":                      reflecting[struct{ P []string }]("u/{p}"),
		"cannot be a map":                    reflecting[struct{ P map[string]int }]("u/{p}"),
		"its default":                        reflecting[badDefault]("u{?n}"),
		"not exported":                       reflecting[hidden]("u{?n,m}"),
		"bind to a struct":                   reflecting[int]("u/{id}"),
	} {
		if err := resources.NewMux(nil).Add("app://", r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

type explosive struct{}

func (*explosive) UnmarshalText([]byte) error { panic("in UnmarshalText") }

func TestTypedText(t *testing.T) {
	eachSetup(t, func(s setup) {
		_, c := s.serve(&resources.Options{
			Logger:    new(logBuffer).logger(),
			Authorize: func(_ context.Context, req *request) bool { return req.Var("ip") != "::a" },
		}, reflecting[struct{ IP netip.Addr }]("ip/{ip}"), reflecting[struct{ At time.Time }]("at/{at}"), reflecting[struct{ X explosive }]("x/{x}"))
		wantError(s, c.Error("app://ip/0::A"), s.notFoundCode(), "not found")
		equal(s, c.Text("app://ip/0::B"), `{"IP":"::b"}`)
		wantError(s, c.Error("app://at/noon"), -32602, `variable "at": got "noon", want an RFC 3339 time`)
		wantError(s, c.Error("app://x/1"), -32603, "internal error")
	})
}

func TestTypedHonoursTheRoutesType(t *testing.T) {
	eachSetup(t, func(s setup) {
		typed := func(pattern, mimeType string, out any) route {
			return resources.Typed(route{Pattern: pattern, Name: pattern, MIMEType: mimeType},
				func(context.Context, *request, struct{}) (any, error) { return out, nil })
		}
		geo := returning("geo", ok(resources.JSON([]int{1})))
		geo.MIMEType = "application/geo+json"
		_, c := s.serve(nil, geo, typed("md", "text/markdown", "# \"a\"\n"), typed("png", "image/png", []byte{1}),
			typed("json", "", "a"), typed("ld", "application/ld+json; charset=utf-8", "a"))
		for name, want := range map[string]mcp.ResourceContents{
			"geo":  {MIMEType: "application/geo+json", Text: "[1]"},
			"md":   {MIMEType: "text/markdown", Text: "# \"a\"\n"},
			"png":  {MIMEType: "image/png", Blob: []byte{1}},
			"json": {MIMEType: "application/json", Text: `"a"`},
			"ld":   {MIMEType: "application/ld+json; charset=utf-8", Text: `"a"`},
		} {
			want.URI = "app://" + name
			equal(s, *read(s, c.ClientSession, want.URI).Contents[0], want)
		}
	})
}

func TestTypedPublishesItsSchemas(t *testing.T) {
	type args struct {
		ProjectID int       `jsonschema:"the project"`
		Tag       []string  `default:"a,b"`
		Since     time.Time `uri:"t"`
		Exact     bool      `default:"1"`
	}
	type out struct {
		Project int             `json:"project"`
		Raw     json.RawMessage `json:"raw,omitempty"`
	}
	eachSetup(t, func(s setup) {
		r := resources.Typed(route{Pattern: "p/{project_id}{?tag*,t,exact}", Name: "p", Meta: mcp.Meta{"own": true}},
			func(_ context.Context, _ *request, in args) (out, error) { return out{Project: in.ProjectID}, nil })
		_, c := s.serve(nil, r)
		equal(s, c.Text("app://p/007"), `{"project":7}`)
		list, err := c.ListResourceTemplates(s.Context(), nil)
		check.Must(s, err)
		var want mcp.Meta
		check.Must(s, json.Unmarshal([]byte(`{"own": true,
			"mcpres/variables": {"type": "object", "required": ["project_id"], "properties": {
				"project_id": {"type": "integer", "description": "the project"},
				"tag": {"type": "array", "items": {"type": "string"}, "default": ["a", "b"]},
				"t": {"type": "string", "format": "date-time"},
				"exact": {"type": "boolean", "default": true}}},
			"mcpres/result": {"type": "object", "required": ["project"], "additionalProperties": false,
				"properties": {"project": {"type": "integer"}, "raw": true}}}`), &want))
		equal(s, list.ResourceTemplates[0].Meta, want)
	})
}

// A field takes its exact name before one that differs by underscores.
func TestTypedPrefersTheExactName(t *testing.T) {
	type args struct {
		AB    string
		Other string `uri:"a_b"`
	}
	mux := newMux(t, nil, resources.Typed(echo("{a_b}/{ab}"), func(_ context.Context, _ *request, in args) (args, error) { return in, nil }))
	equal(t, textOf(t.Context(), mux, "1/2"), `{"AB":"2","Other":"1"}`)
}

func TestVarsGivesAListWhole(t *testing.T) {
	inBubble(t, func(s setup) {
		var changes resources.Notifier
		r := reading("contents{/path*}", func(_ context.Context, req *request) (*result, error) {
			changes.Notify(req.Vars())
			return resources.Text(req.Var("path") + " " + req.Vars()["path"])
		})
		r.Watch = changes.Watch
		_, c := s.serve(nil, r)
		file := watch(s, c, "app://contents/src/a.go")
		equal(s, c.Text("app://contents/src/a.go"), "src/a.go src/a.go")
		settle()
		equal(s, heard(file), true)
	})
}
