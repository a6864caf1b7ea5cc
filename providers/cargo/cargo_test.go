package cargo_test

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/locktest"
	"github.com/mcpres/mcpres/internal/testing/projecttest"
	"github.com/mcpres/mcpres/providers/cargo"
	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

type files = projecttest.Files

// TestMain keeps this machine's settings out of the tests.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "CARGO_") {
			_ = os.Unsetenv(name)
		}
	}
	m.Run()
}

func connect(t *testing.T, dir, home string) projecttest.Client {
	return projecttest.Connect(t, "cargo://", cargo.New(dir, &deps.Options{Home: home}).Routes())
}

const cratesIO = `source = "registry+https://github.com/rust-lang/crates.io-index"`

var app = files{
	"Cargo.toml": `[workspace]
members = ["crates/*"]
exclude = ["crates/apart"]
package.version = "0.5.0"
dependencies.rand = "0.8"
`,
	"crates/cli/Cargo.toml": `[package]
name = "cli"
version.workspace = true

[dependencies]
rand.workspace = true
core = { path = "../../core" }
apart = { path = "../apart" }

[target.'cfg(unix)'.dev-dependencies]
new_rand = { package = "rand", version = "0.10.1" }
`,
	"core/Cargo.toml":         "[package]\nname = 'core'\nversion = '0.1.0'\n[dependencies]\nfork = { git = 'https://git.example/Forks.git', optional = true }\n",
	"crates/apart/Cargo.toml": "[package]\nname = 'apart'\nversion = '0.2.0'\n[dependencies]\nrand_core = '1'\n",
	"Cargo.lock": `version = 4

[[package]]
name = "apart"
version = "0.2.0"
dependencies = ["rand_core"]

[[package]]
name = "cli"
version = "0.5.0"
dependencies = ["apart", "core", "rand 0.8.5", "rand 0.10.2 (registry+https://github.com/rust-lang/crates.io-index)"]

[[package]]
name = "core"
version = "0.1.0"
dependencies = ["fork"]

[[package]]
name = "fork"
version = "1.0.0"
source = "git+https://git.example/Forks.git?branch=main#abcdef0123456789abcdef0123456789abcdef01"

[[package]]
name = "rand"
version = "0.8.5"
` + cratesIO + `
checksum = "1"
dependencies = ["rand_core"]

[[package]]
name = "rand"
version = "0.10.2"
` + cratesIO + `

[[package]]
name = "rand_core"
version = "1.0.0"
` + cratesIO + "\n",
}

func TestContract(t *testing.T) {
	resourcetest.Check(t, cargo.New(app.Dir(t), &deps.Options{Home: t.TempDir()}).Routes(), nil)
}

func TestWorkspace(t *testing.T) {
	ways := app.AsSaved()
	ways["clean"] = app
	for way, saved := range ways {
		t.Run(way, func(t *testing.T) {
			c := connect(t, filepath.Join(saved.Dir(t), "crates/cli"), t.TempDir())
			c.Want("cargo://packages/installed", `[
				{"name":"cli","version":"0.5.0","workspace":true,"path":"crates/cli"},
				{"name":"core","version":"0.1.0","direct":true,"workspace":true,"path":"core"},
				{"name":"apart","version":"0.2.0","direct":true,"path":"crates/apart"},
				{"name":"fork","version":"1.0.0","direct":true,"optional":true,"source":"git+https://git.example/Forks.git?branch=main#abcdef0123456789abcdef0123456789abcdef01"},
				{"name":"rand","version":"0.10.2","direct":true,"dev":true},
				{"name":"rand","version":"0.8.5","direct":true,"checksum":"1"},
				{"name":"rand_core","version":"1.0.0"}]`)
			c.WantIn("cargo://packages/cli", `"dependencies":{"apart":"*","core":"*","rand":"0.8"}`, `"dev_dependencies":{"new_rand":"0.10.1"}`)
			c.WantIn("cargo://packages/rand", `"version":"0.8.5"`)
			c.WantIn("cargo://packages/rand-core", `"why":[["apart@0.2.0","rand_core@1.0.0"],["rand@0.8.5","rand_core@1.0.0"]]`, "not on disk (cargo fetch")
		})
	}
	connect(t, filepath.Join(app.Dir(t), "crates/apart"), t.TempDir()).WantError("cargo://packages/installed", "there is no Cargo.lock")
}

func TestTheFirstLockFormat(t *testing.T) {
	dir := files{
		"Cargo.toml": "[package]\nname = 'app'\n[dependencies]\na = '1'\nnew = '1'",
		"Cargo.lock": `package = [{name = "app", dependencies = ["a 1.0.0 (registry+r)"]}, {name = "a", version = "1.0.0", source = "registry+r"}]
metadata."checksum a 1.0.0 (registry+r)" = "1"`,
	}.Dir(t)
	connect(t, dir, t.TempDir()).Want("cargo://packages/installed",
		`[{"name":"a","version":"1.0.0","direct":true,"checksum":"1","note":"Cargo.lock lacks new, which app asks for"}]`)
}

func crate(name, version, description string) string {
	return "[package]\nname = '" + name + "'\nversion = '" + version + "'\ndescription = '" + description + "'\n"
}

func TestCode(t *testing.T) {
	const registry, checkout = ".cargo/registry/src/index.crates.io-1949/", ".cargo/git/checkouts/forks-12ab/"
	home := files{
		".cargo/registry/src/another.example-1/rand-0.8.5/Cargo.toml": crate("rand", "0.8.5", "from another registry"),
		registry + "rand-0.8.5/Cargo.toml":                            crate("rand", "0.8.5", "downloaded") + "authors = ['A', 'B']",
		registry + "rand-0.8.5/src/lib.rs":                            "pub fn random() {}",
		checkout + "0000000/Cargo.toml":                               crate("fork", "1.0.0", "another commit"),
		checkout + "abcdef0/Cargo.toml":                               "[workspace]\nmembers = ['in/*']\npackage.license = 'MIT'",
		checkout + "abcdef0/in/fork/Cargo.toml":                       crate("fork", "1.0.0", "checked out") + "license.workspace = true",
	}.Dir(t)
	dir := app.Dir(t)
	c := connect(t, dir, home)
	c.WantIn("cargo://packages/rand@0.8.5", `"description":"downloaded","author":"A, B"`)
	c.WantIn("cargo://code/rand@0.8.5/src/lib.rs", "pub fn random")
	c.WantIn("cargo://packages/fork", `"description":"checked out","license":"MIT"`)

	const vendored = "source.crates-io.replace-with = 'ours'\nsource.ours.directory = "
	files{".cargo/config.toml": vendored + "'third'", "third/rand/Cargo.toml": crate("rand", "0.8.4", "vendored")}.Write(t, dir)
	c.WantIn("cargo://packages/rand@0.8.5", `"installed_version":"0.8.4","description":"vendored"`)
	c.WantIn("cargo://registries", `{"name":"ours","url":"third","type":"directory","is_default":true`)

	// A project's file opens no folder outside the repository.
	files{".cargo/config.toml": vendored + "'" + filepath.Join(home, registry) + "'"}.Write(t, dir)
	_ = c.Error("cargo://code/rand@0.8.5/src/lib.rs")
}

const userConfig = `source.crates-io.replace-with = "my-corp"
registries.my-corp = { index = "sparse+https://user.example/", token = "HUSH" }
build.rustflags = ["-a"]
`

func TestSettings(t *testing.T) {
	home := files{".cargo/config.toml": userConfig, ".cargo/credentials.toml": "registry.key-file = 'HUSH'"}.Dir(t)
	dir := files{"app/Cargo.toml": "", ".cargo/config": "build.rustflags = ['-b']\nregistries.b.index = 'https://me:HUSH@b.example/'"}.Dir(t)
	t.Setenv("CARGO_REGISTRIES_MY_CORP_INDEX", "sparse+https://env.example/")
	t.Setenv("CARGO_REGISTRY_TOKEN", "HUSH")
	c := connect(t, filepath.Join(dir, "app"), home)
	c.Want("cargo://config", `{"cargo":{"build":{"rustflags":["-a","-b"]},
		"registries":{"b":{"index":"https://***@b.example/"},"my-corp":{"index":"sparse+https://user.example/","token":"***"}},"source":{"crates-io":{"replace-with":"my-corp"}}},
		"environment":{"CARGO_REGISTRIES_MY_CORP_INDEX":"sparse+https://env.example/","CARGO_REGISTRY_TOKEN":"***"}}`)
	c.Want("cargo://registries", `[
		{"name":"my-corp","url":"sparse+https://env.example/","type":"cargo","is_default":true,"accessible":null},
		{"name":"b","url":"https://***@b.example/","type":"cargo","is_default":false,"accessible":null}]`)
}

func TestManifestKeepsNames(t *testing.T) {
	dir := files{"Cargo.toml": "dev-dependencies.secret = '1'\nfeatures.password = ['dep:a']\npatch.crates-io.token.path = 'a'\nworkspace.dependencies.password-hash = '0.5'"}.Dir(t)
	connect(t, dir, t.TempDir()).Want("cargo://manifest", `{"dev-dependencies":{"secret":"1"},"features":{"password":["dep:a"]},
		"patch":{"crates-io":{"token":{"path":"a"}}},"workspace":{"dependencies":{"password-hash":"0.5"}}}`)
}

func TestBrokenFiles(t *testing.T) {
	for _, test := range []struct{ file, text, uri, want string }{
		{"Cargo.toml", "\n[workspace", "manifest", "Cargo.toml: line 2: "},
		{"Cargo.lock", "", "", "Cargo.lock: line 1: there is no [[package]]"},
		{"Cargo.lock", "[[package]]", "", "Cargo.lock: a package has no name"},
		{"Cargo.lock", "version = 5", "", "Cargo.lock: version is 5, but only 1 to 4"},
		{"Cargo.lock", "\n<<<<<<< HEAD\n", "", "Cargo.lock: line 2: the file has merge conflict markers"},
		{".cargo/config.toml", "\ntoken = HUSH", "config", ".cargo/config.toml: line 2: expected value"},
	} {
		c := connect(t, files{test.file: test.text}.Write(t, app.Dir(t)), t.TempDir())
		if got := c.Error("cargo://" + cmp.Or(test.uri, "packages/installed")).Message; !strings.Contains(got, test.want) || strings.Contains(got, "HUSH") {
			t.Errorf("got %q, want %q in it", got, test.want)
		}
	}
	c := connect(t, files{"core/Cargo.toml": "["}.Write(t, app.Dir(t)), t.TempDir())
	c.WantIn("cargo://packages/installed", "core/Cargo.toml: line 1: ", `"name":"rand_core"`)
}

var format = locktest.Format(cargo.New)

func FuzzLock(f *testing.F)     { format.Fuzz(f, app, "Cargo.lock") }
func FuzzManifest(f *testing.F) { format.Fuzz(f, app, "crates/cli/Cargo.toml") }

func FuzzConfig(f *testing.F) {
	format.Fuzz(f, files{"Cargo.toml": "", ".cargo/config": userConfig}, ".cargo/config")
}

func BenchmarkRead(b *testing.B) {
	format.Bench(b, func(count int) files {
		var lock strings.Builder
		lock.WriteString("version = 4\n[[package]]\nname = \"app\"\ndependencies = [" + locktest.Repeat(60, `"package-%d",`) + "]\n")
		for i := range count {
			lock.WriteString(locktest.Each([]int{i}, "\n[[package]]\nname = \"package-%d\"\nversion = \"1.2.3\"\n"+cratesIO+"\nchecksum = \""+strings.Repeat("a1", 32)+"\"\n"))
			lock.WriteString("dependencies = [\n" + locktest.Each(locktest.Requires(i, count), " \"package-%d\",\n") + "]\n")
		}
		return files{"Cargo.toml": "package.name = 'app'\n[dependencies]\n" + locktest.Repeat(60, "package-%d = '1'\n"), "Cargo.lock": lock.String()}
	})
}

func BenchmarkReal(b *testing.B) { format.BenchReal(b) }

func BenchmarkWorst(b *testing.B) {
	const last = "package = [{name='last'},"
	for name, project := range map[string]files{
		"lock":     {"Cargo.toml": "", "Cargo.lock": last + locktest.Repeat(160_000, "{name='%d'},") + "]"},
		"manifest": {"Cargo.toml": "package.name = 'last'\n[workspace]\n[dependencies]\n" + locktest.Repeat(24_000, "%x.path='.'\n"), "Cargo.lock": last + "]"},
	} {
		b.Run(name, func(b *testing.B) { format.BenchWorst(b, "packages/last", project) })
	}
}
