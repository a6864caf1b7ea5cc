package deps_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/locktest"
	"github.com/mcpres/mcpres/internal/testing/projecttest"
	"github.com/mcpres/mcpres/providers/npm"
)

func TestASaveIsParsedOnceForAllSubscribers(t *testing.T) {
	lock := func(version string) files {
		return files{"package.json": `{"name":"app"}`, "package-lock.json": `{"lockfileVersion":3,"packages":{` + locktest.Repeat(14_000, `
    "node_modules/p%[1]d": {
      "version": "`+version+`",
      "resolved": "https://registry.npmjs.org/p%[1]d/-/p%[1]d-`+version+`.tgz",
      "integrity": "sha512-`+strings.Repeat("A", 86)+`==",
      "license": "MIT",
      "dependencies": {"p1%[1]d": "^1.0.0", "p2%[1]d": "^1.0.0", "p3%[1]d": "^1.0.0"},
      "engines": {"node": ">=18"}
    },`) + `"":{"dependencies":{"p1":"*"}}}}`}
	}
	saved := lock("1.1.0")
	if size := len(saved["package-lock.json"]); size < 5e6 {
		t.Fatalf("the lock file has only %d bytes", size)
	}
	dir := lock("1.0.0").Dir(t)
	files{"saved": saved["package-lock.json"]}.Write(t, dir)
	c := projecttest.Connect(t, "npm://", npm.New(dir, nil).Routes())

	used := projecttest.Allocated(func() {
		var subscribers sync.WaitGroup
		for i := range 200 {
			uri := fmt.Sprint("npm://packages/p", i)
			updates := check.Value(c.Watch(uri))
			subscribers.Go(func() {
				for {
					select {
					case <-updates:
					case <-time.After(time.Minute):
						t.Errorf("%s: no update", uri)
						return
					}
					result, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
					if err == nil && strings.Contains(result.Contents[0].Text, `"version":"1.1.0"`) {
						return
					}
				}
			})
		}
		check.Must(t, os.Rename(filepath.Join(dir, "saved"), filepath.Join(dir, "package-lock.json")))
		subscribers.Wait()
	})
	t.Logf("allocated %d MiB", used>>20)
	if used > 300<<20 {
		t.Errorf("200 subscriptions and a save allocated %d MiB", used>>20)
	}
}
