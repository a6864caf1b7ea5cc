package npm_test

import (
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/providers/npm"
	"github.com/mcpres/mcpres/resources"
)

// lockOf returns a lock file as npm writes it, with about 500 bytes for each
// package, as real ones have. One in ten is nested.
func lockOf(count int) string {
	name := func(i int) string { return fmt.Sprintf("@scope-%d/package-%d", i%count%40, i%count) }
	ranges := func(from, n int) map[string]string {
		m := map[string]string{}
		for i := range n {
			m[name(from+7*i)] = "^1.2.0"
		}
		return m
	}
	entries := map[string]any{"": map[string]any{"name": "app", "dependencies": ranges(1, 60)}}
	for i := range count {
		dir := "node_modules/" + name(i)
		if i%10 == 9 {
			dir = "node_modules/" + name(i-1) + "/" + dir
		}
		sum := sha512.Sum512([]byte(dir))
		entries[dir] = map[string]any{
			"version":      "1.2.3",
			"resolved":     "https://registry.example/" + name(i) + "/-/package-1.2.3.tgz",
			"integrity":    "sha512-" + base64.StdEncoding.EncodeToString(sum[:]),
			"dev":          i%2 == 0,
			"license":      "MIT",
			"dependencies": ranges(i+1, i%5),
			"engines":      map[string]string{"node": ">=18"},
		}
	}
	data, _ := json.MarshalIndent(map[string]any{"lockfileVersion": 3, "packages": entries}, "", "  ")
	return string(data)
}

// BenchmarkInstalled reads npm://packages/installed, masking included. A first
// read parses the lock file. A repeated one only finds that it has not changed.
func BenchmarkInstalled(b *testing.B) {
	for _, count := range []int{500, 5000} {
		dir := files{"package-lock.json": lockOf(count)}.Dir(b)
		for _, kind := range []string{"first", "repeated"} {
			b.Run(fmt.Sprint(count, "/", kind), func(b *testing.B) {
				var mux *resources.Mux
				var text string
				for b.Loop() {
					if mux == nil || kind == "first" {
						mux = resources.NewMux(nil)
						if err := mux.Add("npm://", npm.New(dir, nil).Routes()...); err != nil {
							b.Fatal(err)
						}
					}
					result, err := mux.Read(b.Context(), "npm://packages/installed")
					if err != nil {
						b.Fatal(err)
					}
					text = result.Contents[0].Text
				}
				if got := strings.Count(text, `"checksum":"sha512-`); got != count {
					b.Fatalf("got %d packages, want %d", got, count)
				}
			})
		}
	}
}
