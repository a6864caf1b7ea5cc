package npm_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/locktest"
)

var (
	repeat = locktest.Repeat
	sum    = "sha512-" + strings.Repeat("Ab1/", 22)
)

// eachPackage joins a block for each package. It has %[1]d for the package's
// number, and REQUIRES for the heading and a line for each that it requires.
func eachPackage(count int, block, heading, line string) string {
	var text strings.Builder
	for i := range count {
		requires := locktest.Each(locktest.Requires(i, count), line)
		if requires != "" {
			requires = heading + requires
		}
		text.WriteString(strings.Replace(locktest.Each([]int{i}, block), "REQUIRES", requires, 1))
	}
	return text.String()
}

// BenchmarkRead has lock files as the tools write them, with the usual bytes for each package.
func BenchmarkRead(b *testing.B) {
	direct := `"dependencies": {` + repeat(59, `"package-%d": "^1.2.0", `) + `"package-59": "^1.2.0"}`
	for _, format := range []struct {
		name, file string
		text       func(count int) string
	}{
		{"npm", "package-lock.json", func(count int) string {
			return strings.ReplaceAll(`{"lockfileVersion": 3, "packages": {"": {`+direct+"}"+eachPackage(count, `,
    "node_modules/package-%[1]d": {
      "version": "1.2.3",
      "resolved": "https://registry.example/package-%[1]d/-/package-%[1]d-1.2.3.tgz",
      "integrity": "`+sum+`",
      "license": "MIT",
      "dependencies": {REQUIRES},
      "engines": {
        "node": ">=18"
      }
    }`, "", "\n        \"package-%d\": \"^1.2.0\",")+"}}", ",}", "}")
		}},
		{"pnpm", "pnpm-lock.yaml", func(count int) string {
			return "lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n" + repeat(60, "      package-%d:\n        specifier: ^1.2.0\n        version: 1.2.3\n") +
				"packages:\n" + repeat(count, "  package-%d@1.2.3:\n    resolution: {integrity: "+sum+"}\n    engines: {node: '>=18'}\n\n") +
				"snapshots:\n" + eachPackage(count, "  package-%d@1.2.3:\nREQUIRES\n", "    dependencies:\n", "      package-%d: 1.2.3\n")
		}},
		{"yarn1", "yarn.lock", func(count int) string {
			return eachPackage(count, "package-%[1]d@^1.2.0:\n  version \"1.2.3\"\n  resolved \"https://registry.example/package-%[1]d/-/package-%[1]d-1.2.3.tgz#"+
				strings.Repeat("a1", 20)+"\"\n  integrity "+sum+"\nREQUIRES\n", "  dependencies:\n", "    package-%d \"^1.2.0\"\n")
		}},
		{"yarn4", "yarn.lock", func(count int) string {
			return "__metadata:\n  version: 8\n" + eachPackage(count, "\"package-%[1]d@npm:^1.2.0\":\n  version: 1.2.3\n  resolution: \"package-%[1]d@npm:1.2.3\"\nREQUIRES"+
				"  checksum: 10/"+strings.Repeat("a1", 64)+"\n  languageName: node\n  linkType: hard\n\n", "  dependencies:\n", "    package-%d: \"npm:^1.2.0\"\n")
		}},
	} {
		b.Run(format.name, func(b *testing.B) {
			node.Bench(b, func(count int) files {
				return files{"package.json": "{" + direct + "}", format.file: format.text(count)}
			})
		})
	}
}

func BenchmarkReal(b *testing.B) { node.BenchReal(b) }

// BenchmarkNpmExplain is what a later read of BenchmarkReal is compared with. The
// first of MCPRES_PROJECTS must be installed, and have the package ms.
func BenchmarkNpmExplain(b *testing.B) {
	dir := cmp.Or(filepath.SplitList(os.Getenv("MCPRES_PROJECTS"))...)
	if dir == "" {
		b.Skip("MCPRES_PROJECTS is not set")
	}
	for b.Loop() {
		check.Must(b, exec.CommandContext(b.Context(), "npm", "explain", "--offline", "--no-update-notifier", "--prefix", dir, "ms").Run())
	}
}

func BenchmarkWorst(b *testing.B) {
	deep := strings.Repeat("abcdefghi/", 95)
	for name, project := range map[string]files{
		"npm folders": {"package-lock.json": `{"lockfileVersion":3,"packages":{` +
			repeat(49_000, `"node_modules/%[1]d":{"dependencies":{"a":"","b":"","c":"","d":"","e":"","f":"","g":"","h":"","i":"","%[1]d":""}},`) + `"node_modules/last":{}}}`},
		"npm depth": {"package-lock.json": `{"lockfileVersion":3,"packages":{` + repeat(30_000, `"`+deep+`%d":{},`) + `"node_modules/last":{}}}`},
		"npm 1":     {"package-lock.json": `{"lockfileVersion":1,"dependencies":{"last":{},"` + deep + `":{"dependencies":{` + repeat(99_000, `"%d":{},`) + `"z":{}}}}}`},
		"workspaces": {"package-lock.json": `{"lockfileVersion":3,"packages":{"":{"workspaces":["` + strings.Repeat("{a,a}", 14) + `b"]},` +
			repeat(500, `"`+strings.Repeat("a", 14)+`%d":{},`) + `"node_modules/last":{}}}`},
		"pnpm":   {"pnpm-lock.yaml": "lockfileVersion: '9.0'\npackages:\n  last@1:\n" + repeat(99_000, "  a%d@1:\n")},
		"yarn 1": {"yarn.lock": repeat(99_000, "a%d@1:\n  dependencies:\n    a 1\n    b 1\n    c 1\n") + "last@1:\n"},
		"yarn 2": {"yarn.lock": "__metadata:\nlast:\n  resolution: last@npm:1\n" + repeat(99_000, "a%[1]d:\n  resolution: a%[1]d\n")},
	} {
		b.Run(name, func(b *testing.B) { node.BenchWorst(b, "packages/last", project) })
	}
	b.Run("npmrc", func(b *testing.B) { node.BenchWorst(b, "config", files{".npmrc": repeat(80_000, "%x=\n")}) })
}
