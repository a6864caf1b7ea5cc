package npm_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/projecttest"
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
  "dependencies": {"cookie": "^2", "jsonwebtoken": "9"},
  "overrides": {"a": {"secret": "1.0.0"}},
  "config": {"apiKey": "HUSH-0123456789"}
}
`,
	"package-lock.json": `{
  "lockfileVersion": 3,
  "packages": {
    "": {"name": "app", "workspaces": ["./packages/*", "!packages/vendored"],
      "dependencies": {"cookie": "^2", "old": "npm:cookie@1", "lib": "file:../lib"}, "devDependencies": {"@types/node": "^22"}},
    "../lib": {"version": "0.1.0", "dependencies": {"cookie": "*"}},
    "node_modules/lib": {"resolved": "../lib", "link": true},
    "node_modules/@app/web": {"resolved": "packages/web", "link": true},
    "node_modules/vendored": {"resolved": "packages/vendored", "link": true},
    "node_modules/@types/node": {"version": "22.1.0", "dev": true, "license": {"type": "MIT"}, "peerDependencies": {"cookie": "2"}},
    "node_modules/cookie": {"version": "2.0.0", "resolved": "https://registry.example/cookie/-/cookie-2.0.0.tgz", "integrity": "sha512-two=="},
    "node_modules/installed": {"version": "1.0.0", "optional": true, "resolved": "git+https://HUSH@git.example/a.git#abc"},
    "node_modules/old": {"name": "cookie", "version": "1.0.0"},
    "node_modules/server": {"version": "3.0.0", "dependencies": {"cookie": "^1"}, "optionalDependencies": {"installed": "1"}},
    "node_modules/server/node_modules/cookie": {"version": "1.1.0", "deprecated": "use 2"},
    "packages/vendored": {"version": "0.0.1"},
    "packages/web": {"name": "@app/web", "version": "0.5.0", "dependencies": {"server": "3"}}
  }
}
`,
	"node_modules/cookie/package.json": `{"version": "2.0.0", "description": "Parses cookies", "author": {"name": "The authors"}, "license": "ISC",
  "repository": {"type": "git", "url": "https://git.example/cookie"}, "keywords": "http, web", "homepage": 7}`,
	"node_modules/server/package.json": `{"version": "2.9.0"}`,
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

// connect keeps this machine's npm settings out of the test.
func connect(t *testing.T, dir, home string) projecttest.Client {
	t.Setenv("npm_config_registry", "")
	t.Setenv("NPM_CONFIG_REGISTRY", "")
	return projecttest.Connect(t, "npm://", npm.New(dir, &npm.Options{Home: home}).Routes())
}

func TestContract(t *testing.T) {
	resourcetest.Check(t, npm.New(app.Dir(t), &npm.Options{Home: t.TempDir()}).Routes(), nil)
}

func TestProject(t *testing.T) {
	home := files{".npmrc": "registry=https://user.example/\n@me:registry=https://me.example/\n_auth=HUSH\nkey=\"HUSH\"\n"}.Dir(t)
	ways := app.AsSaved()
	ways["clean"] = app
	for way, saved := range ways {
		t.Run(way, func(t *testing.T) {
			c := connect(t, saved.Dir(t), home)
			c.Want("npm://manifest", `{"name":"app","version":"1.0.0","big":12345678901234567890,"scripts":{"gen:token":"node gen.js && echo <ok>"},
				"dependencies":{"cookie":"^2","jsonwebtoken":"9"},"overrides":{"a":{"secret":"1.0.0"}},"config":{"apiKey":"***"}}`)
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
	const notOnDisk = "its description is unknown: it is in the lock file, but not on disk"
	c.Want("npm://packages/cookie", `{"name":"cookie","version":"2.0.0","description":"Parses cookies","author":"The authors","license":"ISC",
		"repository":"https://git.example/cookie","keywords":["http","web"],"source":"https://registry.example/cookie/-/cookie-2.0.0.tgz",
		"direct":true,"checksum":"sha512-two==","note":"for another version, use a name such as cookie@1.1.0","other_versions":["1.1.0"],
		"required_by":[{"name":"app","requires":"^2"},{"name":"@types/node","version":"22.1.0","requires":"2"}]}`)
	c.Want("npm://packages/cookie@1.1.0", `{"name":"cookie","version":"1.1.0","path":"node_modules/server/node_modules/cookie",
		"note":"deprecated: use 2; `+notOnDisk+`; for another version, use a name such as cookie@2.0.0","other_versions":["2.0.0"],
		"required_by":[{"name":"server","version":"3.0.0","requires":"^1"}]}`)
	for _, name := range []string{"@types/node", "%40types%2Fnode", "@types/node@22.1.0"} {
		c.Want("npm://packages/"+name, `{"name":"@types/node","version":"22.1.0","license":"MIT","direct":true,"dev":true,"note":"`+notOnDisk+`",
			"peer_dependencies":{"cookie":"2"},"required_by":[{"name":"app","requires":"^22"}]}`)
	}
	c.Want("npm://packages/server", `{"name":"server","version":"3.0.0","installed_version":"2.9.0","dependencies":{"cookie":"^1","installed":"1"},
		"direct":true,"required_by":[{"name":"@app/web","version":"0.5.0","requires":"3"}]}`)
	c.Want("npm://packages/lib", `{"name":"lib","version":"0.1.0","dependencies":{"cookie":"*"},"direct":true,"path":"../lib",
		"note":"its description is unknown: it is outside the project's folder","required_by":[{"name":"app","requires":"file:../lib"}]}`)
	c.WantError("npm://packages/cookie@3.0.0", "not found")
}

func TestTheEnvironmentWins(t *testing.T) {
	t.Setenv("npm_config_userconfig", filepath.Join(files{"rc": "fund=false\nregistry=https://user.example/"}.Dir(t), "rc"))
	c := connect(t, t.TempDir(), "")
	t.Setenv("NPM_CONFIG_REGISTRY", "https://env.example/")
	c.Want("npm://config", `{"fund":false,"registry":"https://env.example/"}`)
}

func TestMissingAndBrokenFiles(t *testing.T) {
	home := t.TempDir()
	c := connect(t, filepath.Join(home, "missing"), home)
	c.Want("npm://manifest", "null")
	c.Want("npm://packages/installed", "[]")
	c.Want("npm://config", `{"registry":"https://registry.npmjs.org/"}`)

	for _, test := range []struct{ file, text, uri, want string }{
		{"package.json", "{\n\"a\": 1,\n}", "manifest", "package.json: line 3: invalid character '}'"},
		{"package.json", "[]", "manifest", "package.json: line 1: the whole file cannot be a JSON array"},
		{"package.json", "", "manifest", "package.json: line 1: unexpected end of JSON input"},
		{"package-lock.json", "{\n<<<<<<< HEAD\n}", "packages/installed", "package-lock.json: line 2: invalid character '<'"},
		{"package-lock.json", "{\"packages\": {\"a\":\n{\"version\": 1}}}", "packages/a", "line 2: packages.version cannot be a JSON number"},
		{"npm-shrinkwrap.json", "{\n\"lockfileVersion\": 1}", "packages/installed", "npm-shrinkwrap.json: line 2: lockfileVersion is 1, but only 2 and 3"},
		{"package-lock.json", `{"lockfileVersion": null}`, "packages/installed", "package-lock.json: line 1: there is no lockfileVersion"},
		{"yarn.lock", "", "packages/installed", "yarn.lock is not read"},
		{"pnpm-lock.yaml", "", "packages/a", "pnpm-lock.yaml is not read"},
		{".npmrc", "a=b\n//host/:_authToken HUSH==", "config", ".npmrc: line 2: want key=value"},
		{".npmrc", "_authToken:HUSH==", "config", ".npmrc: line 1: want key=value"},
		{".npmrc", "npm_HUSH", "registries", ".npmrc: line 1: want key=value"},
	} {
		c := connect(t, files{test.file: test.text}.Dir(t), home)
		if got := c.Error("npm://" + test.uri).Message; !strings.Contains(got, test.want) || strings.Contains(got, "HUSH") {
			t.Errorf("got %q, want %q in it", got, test.want)
		}
	}
}

func TestAChangedLockIsReadAgain(t *testing.T) {
	dir := t.TempDir()
	c := connect(t, dir, dir)
	for _, version := range []string{"1.0.0", "2.0.0"} {
		files{"yarn.lock": "", "package-lock.json": `{"lockfileVersion":2,"packages":{"node_modules/a":{"version":"` + version + `"}}}`}.Write(t, dir)
		c.Want("npm://packages/installed", `[{"name":"a","version":"`+version+`"}]`)
	}
}

func TestANewPackageChangesTheList(t *testing.T) {
	dir := t.TempDir()
	projecttest.WantListChange(t, npm.New(dir, nil).Routes(), dir, func(name string) files {
		return files{"package-lock.json": `{"lockfileVersion":3,"packages":{"node_modules/` + name + `":{}}}`}
	})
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
