package npm_test

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/locktest"
	"github.com/mcpres/mcpres/providers/npm"
)

// workspace is one project, which each of locks describes. Its node_modules is
// as yarn may leave it: which version is on top is not in the lock file.
var workspace = files{
	"package.json": `{"name": "app", "workspaces": ["libs/*"], "dependencies": {"@s/top": "^1", "old": "npm:no@^1"},
		"devDependencies": {"no": "^2"}, "peerDependencies": {"no": "^2"}, "resolutions": {"no@^1.1": "1.10.0"}}`,
	"libs/one/package.json":                            `{"name": "one", "version": "0.1.0", "optionalDependencies": {"spare": "1"}}`,
	"node_modules/no/package.json":                     `{"version": "2.0.0"}`,
	"node_modules/@s/top/package.json":                 `{"version": "1.0.0"}`,
	"node_modules/@s/top/node_modules/no/package.json": `{"version": "1.10.0", "description": "nested"}`,
}

var locks = map[string]files{
	"pnpm 6": {"pnpm-workspace.yaml": "packages: [libs/*]", "pnpm-lock.yaml": `lockfileVersion: '6.0'
importers:
  .:
    dependencies:
      '@s/top': {specifier: ^1, version: 1.0.0(spare@1.0.0)}
      old: {specifier: 'npm:no@^1', version: /no@1.0.0}
    devDependencies:
      no: {specifier: ^2, version: 2.0.0}
  libs/one:
    optionalDependencies:
      spare: {specifier: '1', version: git.example/spare/abc}
packages:
  /@s/top@1.0.0(spare@1.0.0):
    resolution: {integrity: sum}
    dependencies:
      no: 1.10.0
  /no@1.0.0: {}
  /no@1.10.0: {}
  /no@2.0.0: {}
  git.example/spare/abc:
    resolution: {repo: 'https://git.example/spare', commit: abc, type: git}
    name: spare
    version: 1.0.0
`},
	"pnpm 9": {"pnpm-workspace.yaml": "packages: [libs/*]", "pnpm-lock.yaml": `---
lockfileVersion: '9.0'
packages:
  pnpm@11.0.0: {}
---
lockfileVersion: '9.0'
catalogs:
  default:
    no: {specifier: ^2, version: 2.0.0}
importers:
  .:
    dependencies:
      '@s/top': {specifier: ^1, version: 1.0.0(spare@1.0.0)}
      old: {specifier: 'npm:no@^1', version: no@1.0.0}
    devDependencies:
      no: {specifier: 'catalog:', version: 2.0.0}
  libs/one:
    optionalDependencies:
      spare: {specifier: '1', version: 'git+https://git.example/spare#abc'}
packages:
  '@s/top@1.0.0':
    resolution: {integrity: sum}
  no@1.0.0: {}
  no@1.10.0: {}
  no@2.0.0: {}
  spare@git+https://git.example/spare#abc:
    resolution: {repo: 'https://git.example/spare', commit: abc, type: git}
    version: 1.0.0
snapshots:
  '@s/top@1.0.0(spare@1.0.0)':
    dependencies:
      no: 1.10.0
  '@s/top@1.0.0(spare@2.0.0)':
    dependencies:
      no: 1.10.0
`},
	"yarn 1": {"yarn.lock": `# yarn lockfile v1

"@s/top@^1":
  version "1.0.0"
  resolved "https://registry.example/@s/top/-/top-1.0.0.tgz#abc"
  integrity sum
  dependencies:
    "no" "^1.1"

no@1.10.0, "no@^1.1":
  version "1.10.0"

no@^2:
  version "2.0.0"

"old@npm:no@^1":
  version "1.0.0"

spare@1:
  version "1.0.0"
  resolved "https://git.example/spare#abc"
`},
	"yarn 2": {".yarnrc.yml": "catalog:\n  no: ^2\n", "yarn.lock": `__metadata:
  version: 8
"@s/top@npm:^1":
  version: 1.0.0
  resolution: "@s/top@npm:1.0.0"
  dependencies:
    no: "npm:^1.1"
  checksum: sum
"@s/top@patch:@s/top@npm%3A^1#fix.patch":
  version: 1.0.0
  resolution: "@s/top@patch:@s/top@npm%3A1.0.0#fix.patch::version=1.0.0&hash=1"
"app@workspace:.":
  version: 0.0.0-use.local
  resolution: "app@workspace:."
  dependencies:
    "@s/top": ^1
    no: "catalog:"
    old: "npm:no@^1"
"no@npm:1.10.0":
  version: 1.10.0
  resolution: "no@npm:1.10.0"
"no@npm:^2":
  version: 2.0.0
  resolution: "no@npm:2.0.0"
"old@npm:no@^1":
  version: 1.0.0
  resolution: "no@npm:1.0.0"
"one@workspace:libs/one":
  version: 0.0.0-use.local
  resolution: "one@workspace:libs/one"
  dependencies:
    spare: "https://git.example/spare"
  dependenciesMeta:
    spare:
      optional: true
"spare@https://git.example/spare":
  version: 1.0.0
  resolution: "spare@https://git.example/spare#abc"
`},
	"npm 1": {"package-lock.json": `{"lockfileVersion": 1, "requires": true, "dependencies": {
  "@s/top": {"version": "1.0.0", "integrity": "sum", "requires": {"no": "^1.1"}, "dependencies": {"no": {"version": "1.10.0"}}},
  "no": {"version": "2.0.0", "dev": true},
  "old": {"version": "npm:no@1.0.0"},
  "one": {"version": "file:libs/one", "requires": {"spare": "1"}},
  "spare": {"version": "https://git.example/spare#abc", "optional": true}}}
`},
}

func with(lock files) files {
	all := maps.Clone(workspace)
	maps.Copy(all, lock)
	return all
}

func TestLockFiles(t *testing.T) {
	for format, lock := range locks {
		ways := with(lock).AsSaved()
		ways["clean"], ways["CR"] = with(lock), with(lock)
		for name, text := range lock {
			ways["CR"][name] = strings.ReplaceAll(text, "\n", "\r")
		}
		for way, saved := range ways {
			t.Run(format+"/"+way, func(t *testing.T) {
				c := connect(t, filepath.Join(saved.Dir(t), "libs/one"), t.TempDir())
				spare, nested := `"version":"1.0.0",`, ""
				if format == "npm 1" {
					spare, nested = "", `,"path":"node_modules/@s/top/node_modules/no"`
				}
				c.Want("npm://packages/installed", `[
					{"name":"one","version":"0.1.0","workspace":true,"path":"libs/one"},
					{"name":"@s/top","version":"1.0.0","direct":true,"checksum":"sum"},
					{"name":"no","version":"2.0.0","direct":true,"dev":true},
					{"name":"old","version":"1.0.0","direct":true,"replaced_by":"no@1.0.0"},
					{"name":"spare",`+spare+`"direct":true,"optional":true,"source":"https://git.example/spare#abc"},
					{"name":"no","version":"1.10.0"`+nested+`}]`)
				c.WantIn("npm://packages/no", `"required_by":[{"name":"app","requires":"^2"}]`)
				c.WantIn("npm://packages/no@1.10.0", `"version":"1.10.0","description":"nested"`, `"why":[["@s/top@1.0.0","no@1.10.0"]]`)
			})
		}
	}
}

var node = locktest.Format(npm.New)

func FuzzNpmLock(f *testing.F)   { node.Fuzz(f, app, "package-lock.json") }
func FuzzNpmLock1(f *testing.F)  { node.Fuzz(f, with(locks["npm 1"]), "package-lock.json") }
func FuzzPnpmLock(f *testing.F)  { node.Fuzz(f, with(locks["pnpm 9"]), "pnpm-lock.yaml") }
func FuzzYarnLock(f *testing.F)  { node.Fuzz(f, with(locks["yarn 1"]), "yarn.lock") }
func FuzzBerryLock(f *testing.F) { node.Fuzz(f, with(locks["yarn 2"]), "yarn.lock") }
func FuzzManifest(f *testing.F)  { node.Fuzz(f, workspace, "package.json") }
func FuzzNpmrc(f *testing.F)     { node.Fuzz(f, app, ".npmrc") }

func FuzzYarnrc(f *testing.F) {
	node.Fuzz(f, files{"yarn.lock": "", ".yarnrc": "# a\n\"@a:registry\" \"https://a/\"\nflag: true\n"}, ".yarnrc")
}
