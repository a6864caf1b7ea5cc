package npm_test

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/locktest"
	"github.com/mcpres/mcpres/internal/testing/projecttest"
	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/npm"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

type files = projecttest.Files

var app = files{
	"package.json": `{
  "name": "app",
  "version": "1.0.0",
  "big": 12345678901234567890,
  "scripts": {"gen:token": "node gen.js && echo <ok>"},
  "dependencies": {"cookie": "^2"},
  "optionalDependencies": {"jsonwebtoken": "9"},
  "overrides": {"a": {"secret": "1.0.0"}},
  "config": {"apiKey": "HUSH-0123456789"}
}
`,
	"package-lock.json": `{
  "lockfileVersion": 3,
  "packages": {
    "": {"name": "app", "workspaces": ["/packages/*", "!packages/vendored"],
      "dependencies": {"cookie": "^2", "old": "npm:cookie@1", "lib": "file:../lib"}, "devDependencies": {"@types/node": "^22"}},
    "../lib": {"version": "0.1.0", "dependencies": {"cookie": "*"}},
    "node_modules/lib": {"resolved": "../lib", "link": true},
    "node_modules/@app/web": {"resolved": "packages/web", "link": true},
    "node_modules/vendored": {"resolved": "packages/vendored", "link": true},
    "node_modules/@types/node": {"version": "22.1.0", "dev": true, "license": {"type": "MIT"}, "peerDependencies": {"cookie": "2"}},
    "node_modules/cookie": {"version": "2.0.0", "resolved": "https://registry.example/cookie/-/cookie-2.0.0.tgz", "integrity": "sha512-two=="},
    "node_modules/installed": {"version": "1.0.0", "devOptional": true, "resolved": "git+https://HUSH@git.example/a.git#abc"},
    "node_modules/old": {"name": "cookie", "version": "1.0.0"},
    "node_modules/server": {"version": "3.0.0", "dependencies": {"cookie": "^1"}, "optionalDependencies": {"installed": "1"}},
    "node_modules/server/node_modules/cookie": {"version": "1.1.0", "deprecated": "use 2"},
    "packages/vendored": {"version": "0.0.1"},
    "packages/web": {"name": "@app/web", "version": "0.5.0", "dependencies": {"server": "3"}}
  }
}
`,
	"node_modules/cookie/package.json": `{"version": "2.0.0", "description": "Parses cookies", "author": {"name": "The authors"}, "license": "ISC",
  "repository": {"type": "git", "url": "https://git.example/cookie"}, "keywords": "http, web", "homepage": 7, "exports": {".": {"import": "./dist/index.mjs"}}}`,
	"node_modules/cookie/dist/index.d.mts": "export {}",
	"node_modules/server/package.json":     `{"version": "2.9.0"}`,
	".npmrc": `; The project's own.
registry = "https://me:HUSH@registry.example/npm/"
@corp:registry=https://corp.example/ # ours
//max.example/:_authToken=HUSH
//corp.example:8443/a/:_password = "SFVTSA=="
engine-strict
omit[]=dev
omit[]=peer
cafile=${HOME}/ca.pem
`,
}

// TestMain keeps this machine's settings out of the tests.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if lower := strings.ToLower(name); strings.HasPrefix(lower, "npm_") || strings.HasPrefix(lower, "yarn_") || name == "XDG_CONFIG_HOME" {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("PREFIX", os.DevNull+"-none")
	m.Run()
}

func connect(t *testing.T, dir, home string) projecttest.Client {
	return projecttest.Connect(t, "npm://", npm.New(dir, &deps.Options{Home: home}).Routes())
}

func TestContract(t *testing.T) {
	resourcetest.Check(t, npm.New(app.Dir(t), &deps.Options{Home: t.TempDir()}).Routes(), nil)
}

func TestProject(t *testing.T) {
	home := files{".npmrc": "registry=https://user.example/\n@me:registry=https://me.example/\n_auth=HUSH\nkey=\"HUSH\"\n"}.Dir(t)
	ways := app.AsSaved()
	ways["clean"] = app
	for way, saved := range ways {
		t.Run(way, func(t *testing.T) {
			c := connect(t, saved.Dir(t), home)
			c.Want("npm://manifest", `{"name":"app","version":"1.0.0","big":12345678901234567890,"scripts":{"gen:token":"node gen.js && echo <ok>"},
				"dependencies":{"cookie":"^2"},"optionalDependencies":{"jsonwebtoken":"9"},"overrides":{"a":{"secret":"1.0.0"}},"config":{"apiKey":"***"}}`)
			c.Want("npm://packages/installed", `[
				{"name":"@app/web","version":"0.5.0","workspace":true,"path":"packages/web"},
				{"name":"@types/node","version":"22.1.0","direct":true,"dev":true},
				{"name":"cookie","version":"2.0.0","direct":true,"checksum":"sha512-two=="},
				{"name":"lib","version":"0.1.0","direct":true,"path":"../lib"},
				{"name":"old","version":"1.0.0","direct":true,"replaced_by":"cookie@1.0.0"},
				{"name":"server","version":"3.0.0","direct":true},
				{"name":"cookie","version":"1.1.0","path":"node_modules/server/node_modules/cookie"},
				{"name":"installed","version":"1.0.0","optional":true,"source":"git+https://***@git.example/a.git#abc"},
				{"name":"vendored","version":"0.0.1","path":"packages/vendored"}]`)
			c.Want("npm://config", `{"//corp.example:8443/a/:_password":"***","//max.example/:_authToken":"***",
				"@corp:registry":"https://corp.example/","@me:registry":"https://me.example/","_auth":"***","cafile":"${HOME}/ca.pem",
				"engine-strict":true,"key":"***","omit":["dev","peer"],"registry":"https://***@registry.example/npm/"}`)
			c.Want("npm://registries", `[
				{"name":"default","url":"https://***@registry.example/npm/","type":"npm","is_default":true,"accessible":null},
				{"name":"@corp","url":"https://corp.example/","type":"npm","is_default":false,"accessible":null},
				{"name":"@me","url":"https://me.example/","type":"npm","is_default":false,"accessible":null}]`)
		})
	}
}

func TestPackage(t *testing.T) {
	c := connect(t, app.Dir(t), t.TempDir())
	c.WantIn("npm://packages/cookie", `{"name":"cookie","version":"2.0.0","description":"Parses cookies","author":"The authors","license":"ISC"`,
		`"repository":"https://git.example/cookie","keywords":["http","web"],"source":"https://registry.example/cookie/-/cookie-2.0.0.tgz"`,
		`"required_by":[{"name":"app","requires":"^2"},{"name":"@types/node","version":"22.1.0","requires":"2"}]`,
		`"types":"npm://code/cookie@2.0.0/dist/index.d.mts"`)
	c.WantIn("npm://packages/cookie@1.1.0", "deprecated: use 2", `"installed_version":"2.0.0"`, `"why":[["server@3.0.0","cookie@1.1.0"]]`)
	c.WantIn("npm://packages/cookie@1.0.0", `"name":"old"`)
	for _, name := range []string{"@types/node", "%40types%2Fnode", "@types/node@22.1.0"} {
		c.WantIn("npm://packages/"+name, `"license":"MIT"`, "not on disk (npm install", `"peer_dependencies":{"cookie":"2"}`)
	}
	c.WantIn("npm://packages/server", `"installed_version":"2.9.0","dependencies":{"cookie":"^1","installed":"1"}`)
	c.WantIn("npm://packages/lib", "outside the repository", `"required_by":[{"name":"app","requires":"file:../lib"}]`)
	c.WantError("npm://packages/cookie@3.0.0", "not found")
}

func TestOnlyANamedMemberGetsTheWorkspace(t *testing.T) {
	dir := files{
		"package.json":            `{"workspaces": ["libs/*", "!libs/apart"]}`,
		"package-lock.json":       `{"lockfileVersion": 3, "packages": {"node_modules/a": {"version": "1.0.0"}}}`,
		".npmrc":                  "registry=https://corp.example/",
		"libs/one/package.json":   `{}`,
		"libs/one/src/index.js":   ``,
		"libs/apart/package.json": `{"dependencies": {"a": "1"}}`,
	}.Dir(t)
	member := connect(t, filepath.Join(dir, "libs/one/src"), t.TempDir())
	member.Want("npm://packages/installed", `[{"name":"a","version":"1.0.0"}]`)
	member.WantIn("npm://registries", "corp.example")
	apart := connect(t, filepath.Join(dir, "libs/apart"), t.TempDir())
	apart.WantError("npm://packages/installed", `there is no lock file, and nothing is in node_modules: run "npm install"`)
	apart.WantIn("npm://registries", "registry.npmjs.org")
}

func TestWhatIsNotReadIsNamed(t *testing.T) {
	dir := files{
		"package.json":      `{"packageManager": "yarn@1.22.0", "dependencies": {"a": "1", "new": "1"}}`,
		"package-lock.json": `{"lockfileVersion": 3, "packages": {"node_modules/a": {"version": "1.0.0"}}}`,
		"yarn.lock":         "a@1:\n  version \"1.1.0\"\n",
	}.Dir(t)
	connect(t, dir, t.TempDir()).Want("npm://packages/installed",
		`[{"name":"a","version":"1.1.0","direct":true,"note":"package-lock.json is not read; package.json also asks for new: run \"yarn install\""}]`)
}

func TestNodeModules(t *testing.T) {
	const store = "node_modules/.pnpm/"
	dir := files{
		"package.json": `{"dependencies": {"a": "1", "other": "npm:b@2"}, "devDependencies": {"@s/broken": "1"}}`,
		"bun.lock":     "",
		store + "a@1/node_modules/a/package.json": `{"version": "1.0.0", "dependencies": {"b": "2"}, "devDependencies": {"@s/broken": "1"}}`,
		store + "b@2/node_modules/b/package.json": `{"version": "2.0.0"}`,
		"node_modules/@s/broken/package.json":     `{`,
	}.Dir(t)
	check.Must(t, os.Symlink(".pnpm/a@1/node_modules/a", filepath.Join(dir, "node_modules/a")))
	check.Must(t, os.Symlink(".pnpm/b@2/node_modules/b", filepath.Join(dir, "node_modules/other")))
	check.Must(t, os.Symlink("../../b@2/node_modules/b", filepath.Join(dir, store, "a@1/node_modules/b")))
	check.Must(t, os.Symlink(files{"package.json": `{"version": "HUSH"}`}.Dir(t), filepath.Join(dir, "node_modules/out")))
	c := connect(t, dir, t.TempDir())
	c.Want("npm://packages/installed", `[
		{"name":"@s/broken","direct":true,"dev":true,"note":"these are the versions in node_modules, and not locked ones; bun.lock is not read"},
		{"name":"a","version":"1.0.0","direct":true,"path":"node_modules/.pnpm/a@1/node_modules/a"},
		{"name":"other","version":"2.0.0","direct":true,"path":"node_modules/.pnpm/b@2/node_modules/b","replaced_by":"b@2.0.0"},
		{"name":"b","version":"2.0.0","path":"node_modules/.pnpm/b@2/node_modules/b"},
		{"name":"out"}]`)
	c.WantIn("npm://packages/b", `"why":[["a@1.0.0","b@2.0.0"]]`, `"code":`)
	c.WantIn("npm://packages/@s/broken", "package.json: line 1: unexpected end")
	c.WantIn("npm://packages/out", "leads out of the repository", "its code is not served")
}

func TestSettings(t *testing.T) {
	const none = `{"name":"a"}`
	for name, test := range map[string]struct {
		project, home, env files
		want               string
	}{
		"the global file, and ~": {
			files{"package.json": none, ".npmrc": "userconfig=~/wrong\nglobalconfig=~/wrong"},
			files{"rc": "prefix=~/node\nfund=false", "node/etc/npmrc": "fund=true\nregistry=https://global.example/", "wrong": "wrong=true"},
			files{"NPM_CONFIG_USERCONFIG": "~/rc"},
			`{"fund":false,"globalconfig":"~/wrong","prefix":"~/node","registry":"https://global.example/","userconfig":"~/rc"}`,
		},
		"variables": {
			files{"package.json": none, ".npmrc": "strict-ssl=true"}, nil,
			files{"NPM_CONFIG_STRICT_SSL": "false", "npm_config_//a.example/:_authToken": "HUSH", "npm_config__auth": "HUSH", "npm_config_registry": ""},
			`{"//a.example/:_authToken":"***","_auth":"***","registry":"https://registry.npmjs.org/","strict-ssl":false}`,
		},
		"lines that are no settings": {
			files{"package.json": none, ".npmrc": "a=b\n//host/:_authToken HUSH==\n_authToken:HUSH==\nnpm_HUSH\n[s]\n_auth=HUSH\nusername=HUSH"}, nil, nil,
			`{"(note)":"lines that are not settings are left out: 3 in .npmrc from line 2","a":"b","registry":"https://registry.npmjs.org/","s":{"_auth":"***","username":"***"}}`,
		},
		"pnpm": {
			files{"package.json": none, "pnpm-workspace.yaml": "nodeLinker: hoisted\nregistries:\n  '@a': https://a.example/", ".npmrc": "node-linker=pnp"}, nil, nil,
			`{"@a:registry":"https://a.example/","node-linker":"hoisted","registry":"https://registry.npmjs.org/"}`,
		},
		"yarn 1": {
			files{"yarn.lock": "", ".yarnrc": "# ours\n\"@a:registry\" \"https://a.example/\"\n\"//a.example/:_authToken\" HUSH"},
			files{".yarnrc": `registry "https://user.example/" # mine`}, nil,
			`{"//a.example/:_authToken":"***","@a:registry":"https://a.example/","registry":"https://user.example/"}`,
		},
		"yarn 2": {
			files{"package.json": none, ".npmrc": "unread=true", ".yarnrc.yml": "npmScopes:\n  a:\n    npmRegistryServer: https://a.example/\nenableScripts: false"},
			files{".yarnrc.yml": "npmScopes:\n  a:\n    npmAuthIdent: me:HUSH"}, files{"YARN_NPM_REGISTRY_SERVER": "https://env.example/"},
			`{"enableScripts":false,"npmRegistryServer":"https://env.example/","npmScopes":{"a":{"npmAuthIdent":"***","npmRegistryServer":"https://a.example/"}}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			for key, value := range test.env {
				t.Setenv(key, value)
			}
			c := connect(t, test.project.Dir(t), test.home.Dir(t))
			c.Want("npm://config", test.want)
			if strings.Contains(test.want, "https://a.example/") {
				c.WantIn("npm://registries", `{"name":"@a","url":"https://a.example/"`)
			}
		})
	}
}

func TestALongSectionIsKeptOnce(t *testing.T) {
	rc := "[" + strings.Repeat("s", 100_000) + "]\n" + locktest.Repeat(30_000, "k%d=v\n")
	c := connect(t, files{"package.json": "{}", ".npmrc": rc}.Dir(t), t.TempDir())
	if used := projecttest.Allocated(func() { c.WantIn("npm://config", `"k29999":"v"`) }); used > 100<<20 {
		t.Errorf("the read allocated %d MiB", used>>20)
	}
}

func TestBrokenFiles(t *testing.T) {
	braces := `["` + strings.Repeat("{a,a}", 40) + `"]`
	home := t.TempDir()
	for _, test := range []struct{ file, text, uri, want string }{
		{"package.json", "{\n\"a\": 1,\n}", "manifest", "package.json: line 3: invalid character '}'"},
		{"package.json", "[]", "manifest", "package.json: line 1: the whole file cannot be a JSON array"},
		{"package.json", "", "manifest", "package.json: line 1: unexpected end of JSON input"},
		{"package-lock.json", "{\n<<<<<<< HEAD\n}", "", "package-lock.json: line 2: the file has merge conflict markers"},
		{"package-lock.json", "{\"packages\": {\"a\":\n{\"version\": 1}}}", "", "line 2: packages.version cannot be a JSON number"},
		{"npm-shrinkwrap.json", "{\n\"lockfileVersion\": 4}", "", "npm-shrinkwrap.json: line 2: lockfileVersion is 4, but only 1 to 3"},
		{"package-lock.json", `{"lockfileVersion": null}`, "", "package-lock.json: line 1: there is no lockfileVersion"},
		{"pnpm-lock.yaml", "", "", "pnpm-lock.yaml: line 1: there is no lockfileVersion"},
		{"pnpm-lock.yaml", "\nlockfileVersion: 5.4", "", "pnpm-lock.yaml: line 2: lockfileVersion is 5.4, but only 6 and 9"},
		{"yarn.lock", "a@1:\n  version\n", "", "yarn.lock: line 2: want a key and a value"},
		{"yarn.lock", "a@1:\nversion 1\n", "", "yarn.lock: line 2: want a package's name"},
		{"yarn.lock", "__metadata:\n  a: b: c\n", "", "yarn.lock: line 2: "},
		{".yarnrc.yml", "\nnpmAuthToken: *HUSH", "config", ".yarnrc.yml: line 2: "},

		{"package.json", `{"workspaces":` + braces + `}`, "", "package.json: with their braces expanded, there are more than the limit of"},
		{"package-lock.json", `{"lockfileVersion":3,"packages":{"":{"workspaces":` + braces + `},"aaaa":{}}}`, "", "more than the limit of 20000 workspace"},
		{"package-lock.json", strings.Repeat("{", 100_001), "", "more than the limit of 100000 objects"},
		{"package-lock.json", `{"lockfileVersion":1` + strings.Repeat(`,"dependencies":{"a":{"dev":true`, 100) + strings.Repeat("}}", 100) + "}", "", "limit of 1024 bytes"},
		{"yarn.lock", strings.Repeat("\n", 500_001), "", "more than the limit of 500000 lines"},
		{".npmrc", strings.Repeat("\n", 512<<10+1), "config", ".npmrc: larger than the limit of 524288 bytes"},
	} {
		c := connect(t, files{test.file: test.text}.Dir(t), home)
		if got := c.Error("npm://" + cmp.Or(test.uri, "packages/installed")).Message; !strings.Contains(got, test.want) || strings.Contains(got, "HUSH") {
			t.Errorf("got %q, want %q in it", got, test.want)
		}
	}
}

func TestSubscriptions(t *testing.T) {
	dir, home := app.Dir(t), t.TempDir()
	c := connect(t, dir, home)
	c.WantUpdate("npm://manifest", dir, files{"package.json": "{}"})
	c.WantUpdate("npm://packages/@types/node", dir, files{"node_modules/@types/node/package.json": "{}"})
	c.WantUpdate("npm://packages/installed", dir, files{"package-lock.json": `{"lockfileVersion":3}`})
	c.WantUpdate("npm://config", dir, files{".npmrc": ""})
	c.WantUpdate("npm://registries", home, files{".npmrc": ""})
}
