package python_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mcpres/mcpres/providers/python"
	"github.com/mcpres/mcpres/resources"
)

func Example() {
	mux := resources.NewMux(nil)
	if err := mux.Add("python://", python.New("testdata/shop", nil).Routes()...); err != nil {
		log.Fatal(err)
	}
	result, err := mux.Read(context.Background(), "python://packages/installed")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Contents[0].Text)
	// Output:
	// [{"name":"idna","version":"3.10","direct":true}]
}
