package kit_test

import (
	"context"
	"fmt"

	"github.com/mcpres/mcpres/providers/kit"
)

func ExampleFolder() {
	folder := kit.NewFolder("testdata", nil)
	for _, name := range []string{"motto.txt", "missing.txt", "../doc.go"} {
		text, err := folder.ReadText(context.Background(), name)
		fmt.Printf("%q %v\n", text, err)
	}
	// Output:
	// "Keep it small.\n" <nil>
	// "" missing.txt: file does not exist
	// "" ../doc.go: leads outside the root folder
}
