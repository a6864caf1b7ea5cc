package npm_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mcpres/mcpres/providers/npm"
	"github.com/mcpres/mcpres/resources"
)

func Example() {
	mux := resources.NewMux(nil)
	if err := mux.Add("npm://", npm.New("testdata/shop", nil).Routes()...); err != nil {
		log.Fatal(err)
	}
	result, err := mux.Read(context.Background(), "npm://packages/installed")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Contents[0].Text)
	// Output:
	// [{"name":"@shop/money","version":"1.4.0","direct":true},{"name":"decimal","version":"0.2.1"}]
}
