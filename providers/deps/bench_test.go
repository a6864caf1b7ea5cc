package deps_test

import (
	"fmt"
	"testing"

	"github.com/mcpres/mcpres/providers/deps"
)

// BenchmarkFound looks in vain through a folder of 5,000 folders.
func BenchmarkFound(b *testing.B) {
	tree := files{}
	for i := range 15_000 {
		tree[fmt.Sprintf("%d/%d/%d/%d.txt", i%10, i%250, i%5000, i)] = ""
	}
	provider := deps.New(composer, tree.Dir(b), nil)
	for b.Loop() {
		if provider.Found(b.Context()) {
			b.Fatal("found a project")
		}
	}
}
