package manifest_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/mcpres/mcpres/providers/manifest"
	"github.com/mcpres/mcpres/resources"
)

func load(context.Context) (json.RawMessage, error) {
	return []byte(`{"name": "mural", "dependencies": {"token": "^2.0.0"}}`), nil
}

func Example() {
	mux := resources.NewMux(nil)
	if err := mux.Add("brush://", manifest.Routes(load, nil)...); err != nil {
		log.Fatal(err)
	}
	result, err := mux.Read(context.Background(), "brush://manifest")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Contents[0].Text)
	// Output:
	// {"name":"mural","dependencies":{"token":"^2.0.0"}}
}
