package python_test

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/locktest"
	"github.com/mcpres/mcpres/internal/testing/projecttest"
	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/python"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

type files = projecttest.Files

// TestMain keeps this machine's settings out of the tests.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if tool, _, _ := strings.Cut(name, "_"); strings.Contains(" UV PIP POETRY XDG VIRTUAL ", " "+tool+" ") {
			_ = os.Unsetenv(name)
		}
	}
	m.Run()
}

func connect(t *testing.T, dir, home string) projecttest.Client {
	return projecttest.Connect(t, "python://", python.New(dir, &deps.Options{Home: home}).Routes())
}

func joined(parts ...files) files {
	all := files{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return all
}

var app = files{"pyproject.toml": `[project]
name = "app"
version = "1.0"
dependencies = ["Web_Kit >=2"]

[project.optional-dependencies]
fast = ["speed"]

[dependency-groups]
dev = ["web.kit[http2]>=2", {include-group = "other"}]
`}

// environment has what each of locks describes.
func environment(dir string) files {
	site := dir + "/lib/python3.13/site-packages/"
	return files{
		dir + "/pyvenv.cfg":                   "",
		site + "web_kit/__init__.py":          "def get(): ...\n",
		site + "idna.py":                      "",
		site + "web_kit-2.1.dist-info/RECORD": "web_kit/__init__.py,sha256=a,1\n../../../bin/web,,\n__pycache__/a.pyc,,\n",
		site + "web_kit-2.1.dist-info/METADATA": `Metadata-Version: 2.4
Name: Web.Kit
Version: 2.1
Summary: Asks servers
License: Whole text
        of a licence: with a colon
Classifier: License :: OSI Approved :: MIT License
Project-URL: Source, https://git.example/web
Keywords: http,web client
Requires-Dist: idna (>=3)
Requires-Dist: colorama; sys_platform == "win32"
Requires-Dist: h2<5; extra == 'http2'
Requires-Dist: speed; extra == 'unused'

Requires-Dist: the readme
`,
		site + "idna-3.0.dist-info/METADATA":        "Name: idna\nVersion: 3.0\n",
		site + "h2-4.0.dist-info/METADATA":          "Name: h2\nVersion: 4.0\n",
		site + "speed-1.0-py3.13.egg-info/PKG-INFO": "Name: speed\nVersion: 1.0\n",
	}
}

var locks = map[string]files{
	"uv": {"uv.lock": `version = 1

[[package]]
name = "app"
version = "1.0"
source = { editable = "." }
dependencies = [{ name = "web-kit" }]
optional-dependencies = { fast = [{ name = "speed" }] }
dev-dependencies = { dev = [{ name = "web-kit", extra = ["http2"] }] }

[package.metadata]
requires-dist = [{ name = "web-kit", specifier = ">=2" }, { name = "speed", marker = "extra == 'fast'" }]
requires-dev = { dev = [{ name = "web-kit", extras = ["http2"], specifier = ">=2" }] }

[[package]]
name = "h2"
version = "4.0"

[[package]]
name = "idna"
version = "3.0"

[[package]]
name = "speed"
version = "1.0"

[[package]]
name = "web-kit"
version = "2.1"
source = { registry = "https://pypi.example/simple" }
dependencies = [
    { name = "idna" },
]
wheels = [
    { url = "https://pypi.example/web_kit-2.1-py3-none-any.whl", hash = "sha256:1" },
]

[package.optional-dependencies]
http2 = [{ name = "h2" }]
`},
	"poetry": {"poetry.lock": `[[package]]
name = "h2"
version = "4.0"

[[package]]
name = "idna"
version = "3.0"

[[package]]
name = "speed"
version = "1.0"

[[package]]
name = "Web_Kit"
version = "2.1"
files = [
    {file = "web_kit-2.1-py3-none-any.whl", hash = "sha256:1"},
]

[package.dependencies]
h2 = {version = "<5", optional = true}
idna = [{version = ">=3", markers = "python_version >= \"3\""}]

[package.extras]
http2 = ["h2 (<5)"]

[metadata]
lock-version = "2.1"
`},
	"pylock": {"pylock.toml": `lock-version = "1.0"
packages = [
  { name = "app", directory = { path = "." } },
  { name = "h2", version = "4.0" },
  { name = "idna", version = "3.0" },
  { name = "speed", version = "1.0" },
  { name = "web-kit", version = "2.1" },
]
`},
	"environment": {},
}

func TestContract(t *testing.T) {
	dir := joined(app, environment(".venv"), locks["uv"]).Dir(t)
	resourcetest.Check(t, python.New(dir, &deps.Options{Home: t.TempDir()}).Routes(), nil)
}

func TestLockFiles(t *testing.T) {
	for format, lock := range locks {
		ways := joined(app, lock).AsSaved()
		ways["clean"] = joined(app, lock)
		for way, saved := range ways {
			t.Run(format+"/"+way, func(t *testing.T) {
				c := connect(t, joined(saved, environment(".venv")).Dir(t), t.TempDir())
				note := ""
				if format == "environment" {
					note = `,"note":"these are the versions in the virtual environment .venv, and not locked ones"`
				}
				c.Want("python://packages/installed", `[
					{"name":"speed","version":"1.0","direct":true,"optional":true`+note+`},
					{"name":"web-kit","version":"2.1","direct":true},
					{"name":"h2","version":"4.0","dev":true},
					{"name":"idna","version":"3.0"}]`)
				c.WantIn("python://packages/WEB_kit", `"description":"Asks servers","license":"MIT License","repository":"https://git.example/web"`,
					`"keywords":["http","web client"]`, `"required_by":[{"name":"app","version":"1.0","requires":">=2"}]`)
				c.WantIn("python://packages/h2", `"why":[["web-kit@2.1","h2@4.0"]]`)
			})
		}
	}
}

func TestCode(t *testing.T) {
	c := connect(t, joined(app, locks["uv"], environment("venv")).Dir(t), t.TempDir())
	c.WantIn("python://packages/web-kit", `"code":"python://code/web-kit@2.1/"`, `"readme":"python://code/web-kit@2.1/web_kit-2.1.dist-info/METADATA"`)
	c.WantIn("python://code/web-kit@2.1/web_kit/__init__.py", "def get()")
	_ = c.Error("python://code/web-kit@2.1/idna.py")

	c = connect(t, joined(app, locks["uv"]).Dir(t), t.TempDir())
	c.WantIn("python://packages/web-kit", "not on disk (uv sync")
}

func TestEnvironmentsOutsideTheProject(t *testing.T) {
	const found = `"description":"Asks servers"`
	for variable, lock := range map[string]files{"UV_PROJECT_ENVIRONMENT": locks["uv"], "VIRTUAL_ENV": nil} {
		t.Run(variable, func(t *testing.T) {
			t.Setenv(variable, filepath.Join(environment("e").Dir(t), "e"))
			connect(t, joined(app, lock).Dir(t), t.TempDir()).WantIn("python://packages/web-kit", found)
		})
	}
	dir := check.Value(filepath.EvalSymlinks(joined(app, locks["poetry"]).Dir(t)))
	hash := sha256.Sum256([]byte(dir))
	cache := environment("virtualenvs/app-" + base64.URLEncoding.EncodeToString(hash[:])[:8] + "-py3.13").Dir(t)

	files{"poetry.toml": "cache-dir = '" + cache + "'"}.Write(t, dir)
	connect(t, dir, t.TempDir()).WantIn("python://packages/web-kit", "not on disk") // A project's file opens no folder.
	t.Setenv("POETRY_CACHE_DIR", cache)
	connect(t, dir, t.TempDir()).WantIn("python://packages/web-kit", found)
}

func TestVersionsForDifferentPlatforms(t *testing.T) {
	dir := files{
		"pyproject.toml": "[tool.poetry.dependencies]\npython = '^3'\nold = '*'\nidna = [{version = '^3', python = '<3.14'}, {version = '~10.1', python = '>=3.14'}]",
		"poetry.lock": `package = [
  {name = "old", version = "1", dependencies = {idna = ">=2,!=2.5.*,<4"}},
  {name = "idna", version = "3.0", markers = "python_version < '3.14'"},
  {name = "idna", version = "10.1.2"},
]
[metadata]`,
	}.Dir(t)
	c := connect(t, dir, t.TempDir())
	c.WantIn("python://packages/idna", `"version":"10.1.2"`, `"required_by":[{"name":"(this project)","requires":"~10.1"}]`)
	environment(".venv").Write(t, dir)
	c.WantIn("python://packages/idna", `"version":"3.0"`, "used where python_version < '3.14'",
		`"required_by":[{"name":"(this project)","requires":"^3"},{"name":"old","version":"1","requires":">=2,!=2.5.*,<4"}]`)
}

func TestWorkspace(t *testing.T) {
	dir := files{
		"pyproject.toml":            "[tool.uv.workspace]\nmembers = ['libs/*']\nexclude = ['libs/apart']",
		"libs/one/pyproject.toml":   "[project]\nname = 'one'",
		"libs/apart/pyproject.toml": "[project]\nname = 'apart'\ndependencies = ['a']",
		"docs/requirements.txt":     "sphinx",
		".git/HEAD":                 "",
		"uv.lock": `version = 1
manifest = { members = ["one"], dependency-groups = { dev = [{ name = "b", specifier = ">=1" }] } }
[[package]]
name = "one"
source = { editable = "libs/one" }
dependencies = [{ name = "a" }]
[[package]]
name = "a"
version = "1"
source = { git = "https://me:HUSH@git.example/a#abc" }
[[package]]
name = "b"
version = "1"
sdist = { url = "https://pypi.example/b-1.tar.gz", hash = "sha256:1", size = 1 }
wheels = [{ url = "https://pypi.example/b-1-py3-none-any.whl", hash = "sha256:2" }]
`,
	}.Dir(t)
	for _, folder := range []string{"libs/one", "docs"} {
		connect(t, filepath.Join(dir, folder), t.TempDir()).Want("python://packages/installed", `[
			{"name":"one","workspace":true,"path":"libs/one"},
			{"name":"a","version":"1","direct":true,"source":"https://***@git.example/a#abc"},
			{"name":"b","version":"1","direct":true,"dev":true,"checksum":"sha256:1"}]`)
	}
	connect(t, filepath.Join(dir, "libs/apart"), t.TempDir()).WantError("python://packages/installed", "there is no lock file, and no virtual environment")
}

func TestRequirementsFile(t *testing.T) {
	c := connect(t, joined(environment("env"), files{
		"requirements.txt": "# ours\nweb-kit[http2]==2.1 \\\n    --hash=sha256:1\nnew ~= 1.0  # not installed\n-r more.txt\n",
		"more.txt":         "speed\r-r requirements.txt\r",
	}).Dir(t), t.TempDir())
	c.Want("python://manifest", `{"requirements":["web-kit[http2]==2.1","new ~= 1.0","-r more.txt"]}`)
	c.WantIn("python://packages/installed", "the project also asks for new", `{"name":"speed","version":"1.0","direct":true`, `{"name":"h2","version":"4.0"}`)
}

const pipConf = "[global]\nindex_url = https://me:HUSH@pip.example/simple\nextra-index-url =\n  https://a.example/\n  https://b.example/\n"

func TestSettings(t *testing.T) {
	for name, test := range map[string]struct {
		project, home, env files
		config, registries string
	}{
		"uv": {
			files{"pyproject.toml": "[[tool.uv.index]]\nname = 'torch'\nurl = 'https://torch.example/'\nexplicit = true"},
			files{".config/uv/uv.toml": "[[index]]\nurl = 'https://me:HUSH@user.example/'\ndefault = true"},
			files{"UV_INDEX": "corp=https://corp.example/", "UV_INDEX_CORP_USERNAME": "HUSH", "UV_INDEX_CORP_PASSWORD": "HUSH", "UV_PUBLISH_TOKEN": "HUSH"},
			`"index":[{"explicit":true,"name":"torch"`, "corp https://corp.example/ torch https://torch.example/ default https://***@user.example/",
		},
		"poetry": {
			files{
				"pyproject.toml": "[tool.poetry]\nsource = [{name = 'more', url = 'https://more.example/', priority = 'supplemental'}]",
				"poetry.toml":    "virtualenvs.in-project = true\npypi-token.corp = 'HUSH'\nhttp-basic.corp = {username = 'HUSH', password = 'HUSH'}",
			},
			nil, files{"POETRY_PYPI_TOKEN_CORP": "HUSH", "POETRY_HTTP_BASIC_CORP_PASSWORD": "HUSH"},
			`"virtualenvs":{"in-project":true}`, "default https://pypi.org/simple more https://more.example/",
		},
		"pip": {
			files{"requirements.txt": "--extra-index-url=https://c.example/\n-f wheels"}, files{".config/pip/pip.conf": pipConf},
			files{"PIP_EXTRA_INDEX_URL": "https://me:HUSH@a.example/ https://me:HUSH@b.example/"},
			`"index-url":"https://***@pip.example/simple"`,
			"default https://***@pip.example/simple extra https://***@a.example/ extra https://***@b.example/ extra https://c.example/ find-links wheels",
		},
	} {
		t.Run(name, func(t *testing.T) {
			for key, value := range test.env {
				t.Setenv(key, value)
			}
			c := connect(t, test.project.Dir(t), test.home.Dir(t))
			if got := c.Text("python://config"); !strings.Contains(got, test.config) || strings.Contains(got, "HUSH") {
				t.Errorf("got %s, want %s in it", got, test.config)
			}
			var list []struct{ Name, URL string }
			check.Must(t, json.Unmarshal([]byte(c.Text("python://registries")), &list))
			var got []string
			for _, r := range list {
				got = append(got, r.Name, r.URL)
			}
			if strings.Join(got, " ") != test.registries {
				t.Errorf("got %s, want %s", got, test.registries)
			}
		})
	}
}

func TestManifestKeepsNames(t *testing.T) {
	dir := files{"pyproject.toml": `[project.optional-dependencies]
token = ["pyjwt"]
[dependency-groups]
secrets = ["hvac"]
[tool.poetry.group.dev.dependencies]
secretstorage = "^3"
detect-secrets = {version = "1"}
[tool.deploy]
password = "HUSH"`}.Dir(t)
	connect(t, dir, t.TempDir()).Want("python://manifest", `{"dependency-groups":{"secrets":["hvac"]},"project":{"optional-dependencies":{"token":["pyjwt"]}},
		"tool":{"deploy":{"password":"***"},"poetry":{"group":{"dev":{"dependencies":{"detect-secrets":{"version":"1"},"secretstorage":"^3"}}}}}}`)
}

func TestBrokenFiles(t *testing.T) {
	for _, test := range []struct{ file, text, uri, want string }{
		{"pyproject.toml", "[project]\ntoken = HUSH", "manifest", "pyproject.toml: line 2: expected value"},
		{"uv.lock", "", "", "uv.lock: line 1: there is no version"},
		{"uv.lock", "version = 2", "", "uv.lock: line 1: version is 2, but only 1"},
		{"uv.lock", "wheels = [\n{ url = \"a.whl\" },\n]\nversion =", "", "uv.lock: line 4: "},
		{"poetry.lock", "a = 1\n<<<<<<< HEAD\n", "", "poetry.lock: line 2: the file has merge conflict markers"},
		{"poetry.lock", "", "", "poetry.lock: line 1: there is no [metadata]"},
		{"poetry.lock", "metadata = {}\n" + strings.Repeat("[[package]]\nname = 'a'\ndependencies.a = '1'\n", 317), "", "more than the limit of 100000 requirements"},
		{"uv.lock", "version = 1\n[[package]]", "", "uv.lock: a package has no name"},
		{"pylock.toml", "lock-version = '2.0'", "", "pylock.toml: lock-version is 2, but only 1"},
		{"requirements.txt", "a", "", `there is no lock file, and no virtual environment has the project's packages: run "pip install -r requirements.txt"`},
		{"requirements.txt", strings.Repeat("a\n", 256<<10+1), "", "requirements.txt: more than the limit of 262144 bytes"},
		{"setup.py", "", "", "there is no lock file"},
		{"setup.py", "", "manifest", "setup.py is a program, which is not run"},
		{"pdm.lock", "", "", "pdm.lock is not read"},
	} {
		project := files{test.file: test.text}
		if test.file == "pdm.lock" {
			project = joined(project, app)
		}
		got := connect(t, project.Dir(t), t.TempDir()).Error("python://" + cmp.Or(test.uri, "packages/installed")).Message
		if !strings.Contains(got, test.want) || strings.Contains(got, "HUSH") {
			t.Errorf("got %q, want %q in it", got, test.want)
		}
	}
}

func TestAnInstallIsAnnounced(t *testing.T) {
	dir := joined(app, environment(".venv")).Dir(t)
	c := connect(t, dir, t.TempDir())
	c.WantUpdate("python://packages/installed", dir, files{".venv/lib/python3.13/site-packages/new-1.dist-info/METADATA": "Name: new"})
}

var format = locktest.Format(python.New)

func FuzzUVLock(f *testing.F)     { format.Fuzz(f, joined(app, locks["uv"]), "uv.lock") }
func FuzzPoetryLock(f *testing.F) { format.Fuzz(f, joined(app, locks["poetry"]), "poetry.lock") }
func FuzzPylock(f *testing.F)     { format.Fuzz(f, joined(app, locks["pylock"]), "pylock.toml") }
func FuzzPyproject(f *testing.F)  { format.Fuzz(f, joined(app, locks["poetry"]), "pyproject.toml") }

func FuzzMetadata(f *testing.F) {
	format.Fuzz(f, joined(app, environment(".venv")), ".venv/lib/python3.13/site-packages/web_kit-2.1.dist-info/METADATA")
}

func FuzzRequirements(f *testing.F) {
	format.Fuzz(f, joined(environment(".venv"), files{"requirements.txt": "-i a\nidna[b] >=1 ; os == 'c' \\\n --hash=d # e\n-r f"}), "requirements.txt")
}

func FuzzPipConf(f *testing.F) {
	format.Fuzz(f, files{"requirements.txt": "", "home/.pip/pip.conf": pipConf}, "home/.pip/pip.conf")
}
