package view_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/view"
)

func Example() {
	mux := resources.NewMux(&resources.Options{View: view.New(40_000)})
	err := mux.Add("app://", resources.Route{
		Pattern: "scores",
		Name:    "scores",
		Read: func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
			return resources.JSON([]map[string]any{{"name": "red", "points": 120}, {"name": "blue", "points": 80}})
		},
	})
	if err != nil {
		log.Fatal(err)
	}

	res, err := mux.Read(context.Background(), "app://scores?select=$[?@.points>100].name")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Contents[0].Text)
	// Output: ["red"]
}

func ExampleReadPart() {
	file := strings.NewReader("started\nlistening\nstopped\n") // or an *os.File of any size
	readLog := func(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
		return view.ReadPart(ctx, req, view.Source{Data: file, Size: file.Size(), Revision: "1"})
	}
	mux := resources.NewMux(&resources.Options{View: view.New(40_000)})
	if err := mux.Add("app://", resources.Route{Pattern: "log", Name: "log", Read: readLog}); err != nil {
		log.Fatal(err)
	}

	res, err := mux.Read(context.Background(), "app://log?lines=-1")
	if err != nil {
		log.Fatal(err)
	}
	part, _ := view.PartOf(res.Contents[0])
	fmt.Printf("%q is bytes %d to %d of %d\n", res.Contents[0].Text, part.Start, part.End, part.Total)
	// Output: "stopped\n" is bytes 18 to 26 of 26
}

func ExampleForward() {
	other := resources.NewMux(&resources.Options{View: view.New(0)}) // it stands in for a client of another server
	err := other.Add("other://", resources.Route{Pattern: "poem", Name: "poem",
		Read: func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
			return resources.Text("one\ntwo\nthree\n")
		}})
	if err != nil {
		log.Fatal(err)
	}
	mux := resources.NewMux(&resources.Options{View: view.New(40_000)})
	err = mux.Add("app://", resources.Route{Pattern: "poem", Name: "poem",
		Read: func(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
			return other.Read(ctx, "other://poem?"+view.Forward(ctx, req))
		}})
	if err != nil {
		log.Fatal(err)
	}

	res, err := mux.Read(context.Background(), "app://poem?lines=2")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(res.Contents[0].Text)
	// Output: two
}
