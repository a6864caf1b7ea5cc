package gomod_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mcpres/mcpres/providers/gomod"
	"github.com/mcpres/mcpres/resources"
)

func Example() {
	mux := resources.NewMux(nil)
	if err := mux.Add("go://", gomod.New("testdata/shop", nil).Routes()...); err != nil {
		log.Fatal(err)
	}
	result, err := mux.Read(context.Background(), "go://packages/installed")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Contents[0].Text)
	// Output:
	// [{"name":"example.com/money","version":"v1.4.0","direct":true},{"name":"example.com/decimal","version":"v0.2.1","indirect":true}]
}

func ExampleBuildRoutes() {
	mux := resources.NewMux(nil)
	err := mux.Add("build://", gomod.BuildRoutes(nil)...)
	if err != nil {
		log.Fatal(err)
	}
	result, err := mux.Read(context.Background(), "build://manifest")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Contents[0].MIMEType)
	// Output: application/json
}
