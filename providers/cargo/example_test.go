package cargo_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mcpres/mcpres/providers/cargo"
	"github.com/mcpres/mcpres/resources"
)

func Example() {
	mux := resources.NewMux(nil)
	if err := mux.Add("cargo://", cargo.New("testdata/shop", nil).Routes()...); err != nil {
		log.Fatal(err)
	}
	result, err := mux.Read(context.Background(), "cargo://packages/installed")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Contents[0].Text)
	// Output:
	// [{"name":"itoa","version":"1.0.15","direct":true}]
}
