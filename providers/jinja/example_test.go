package jinja_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja"
	"github.com/mcpres/mcpres/providers/templates"
	"github.com/mcpres/mcpres/resources"
)

func Example() {
	workspace := jinja.New("testdata/site", &jinja.Options{
		Functions: []builtins.Doc{{
			Name:        "url_for",
			Signature:   "(endpoint: string, **kwargs) -> string",
			Description: "Builds the URL of a view.",
		}},
		Tags: []string{"cache"},
	})
	mux := resources.NewMux(nil)
	if err := mux.Add("crinkle://", workspace.Routes()...); err != nil {
		log.Fatal(err)
	}

	result, err := mux.Read(context.Background(), "crinkle://template/users.html/diagnostics")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Contents[0].Text)
	// Output:
	// {"path":"users.html","diagnostics":[{"severity":"warning","code":"Linter/UnknownFilter","message":"unknown filter `uper`; did you mean `upper`?","span":{"start":39,"end":43,"line":2,"column":16}}],"summary":{"errors":0,"warnings":1,"info":0}}
}

func Example_project() {
	report, err := templates.Check(context.Background(), jinja.New("testdata/shop", nil), templates.Query{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Dialects, report.Files)
	for _, d := range report.Diagnostics {
		fmt.Printf("%s:%d: %s\n", d.Path, d.Span.Line, d.Message)
	}
	// Output:
	// [flask] 2
	// templates/cart.html:2: no template that this one extends has a block `contnet`; did you mean `content`?
}

func ExampleDialect() {
	workspace := jinja.New("testdata/shop", &jinja.Options{Dialects: []jinja.Dialect{{
		Name:      "shop",
		Markers:   []string{"requirements.txt"},
		Functions: []builtins.Doc{{Name: "url_for"}},
		Roots:     []string{"templates"},
	}}})
	outline, err := workspace.Outline(context.Background(), "templates/base.html")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(outline.Dialect, outline.Blocks, outline.UsedBy)
	// Output: shop [content] [templates/cart.html]
}
