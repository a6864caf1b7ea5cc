package gomod_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"golang.org/x/mod/module"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/locktest"
	"github.com/mcpres/mcpres/internal/testing/projecttest"
	"github.com/mcpres/mcpres/providers/gomod"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

type files = projecttest.Files

const mit = `Permission is hereby granted, free of charge, to any person obtaining a copy
of this software... The above notice shall be included in all copies.`

var app = files{
	"go.mod": `// Deprecated: use v2.
module example.com/app

go 1.25.0
toolchain go1.25.3
godebug panicnil=1

require (
	example.com/Big/token v1.2.0
	example.com/forked v1.0.0
	example.com/local v0.0.0
	example.com/auth v0.3.0 // indirect
)

replace example.com/forked => example.com/wrong v9.0.0+incompatible
replace example.com/forked v1.0.0 => example.com/fork v1.0.1
replace example.com/local => ./local
exclude example.com/auth v0.2.0
retract [v1.0.0, v1.0.5] // Broken.
tool example.com/local/cmd/gen
ignore ./web
`,
	"go.sum": `example.com/Big/token v1.2.0 h1:big=
example.com/Big/token v1.2.0/go.mod h1:bigmod=
example.com/auth v0.3.0/go.mod h1:authmod=
example.com/fork v1.0.1 h1:fork=
`,
	"local/go.mod": "module example.com/local\nrequire example.com/auth v0.1.0\n",
}

var cache = files{
	"cache/download/example.com/!big/token/@v/v1.2.0.mod": "module example.com/Big/token\nrequire example.com/auth v0.3.0\nfuture directive\n",
	"example.com/!big/token@v1.2.0/LICENSE":               mit,
	"cache/download/example.com/fork/@v/v1.0.1.mod":       "// Deprecated: merged.\nmodule example.com/forked\n",
}

var goRoot = files{
	"VERSION":              "go1.25.3\ntime 2025-10-13T16:08:43Z\n",
	"go.env":               "# Defaults.\nGOPROXY=https://proxy.golang.org,direct\nGOSUMDB=sum.golang.org\nGOTOOLCHAIN=auto\n",
	"src/text/scan/a.go":   "// Package scan is standard.\npackage scan\nfunc Old() {}\n",
	"src/text/scan/new.go": "//go:build go1.26\n\npackage scan\nfunc New() {}\n",
}

// isolate keeps this machine's Go settings out of a test. It returns the folder
// of the go env file, which is named "env".
func isolate(t testing.TB) string {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GO") {
			t.Setenv(name, "")
		}
	}
	dir := t.TempDir()
	t.Setenv("GOENV", filepath.Join(dir, "env"))
	t.Setenv("GOPATH", "/gopath")
	t.Setenv("GOROOT", goRoot.Dir(t))
	return dir
}

func connect(t *testing.T, dir string) projecttest.Client {
	return projecttest.Connect(t, "go://", gomod.New(dir, nil).Routes())
}

func TestContract(t *testing.T) {
	isolate(t)
	resourcetest.Check(t, gomod.New(app.Dir(t), nil).Routes(), nil)
	resourcetest.Check(t, gomod.BuildRoutes(nil), nil)
}

func TestModule(t *testing.T) {
	isolate(t)
	ways := app.AsSaved()
	ways["clean"] = app
	for way, saved := range ways {
		t.Run(way, func(t *testing.T) {
			c := connect(t, saved.Dir(t))
			c.Want("go://manifest", `{"module":"example.com/app","deprecated":"use v2.","go":"1.25.0","toolchain":"go1.25.3","godebug":{"panicnil":"1"},
				"require":[{"path":"example.com/Big/token","version":"v1.2.0"},{"path":"example.com/forked","version":"v1.0.0"},
				{"path":"example.com/local","version":"v0.0.0"},{"path":"example.com/auth","version":"v0.3.0","indirect":true}],
				"replace":[{"old":{"path":"example.com/forked"},"new":{"path":"example.com/wrong","version":"v9.0.0+incompatible"}},
				{"old":{"path":"example.com/forked","version":"v1.0.0"},"new":{"path":"example.com/fork","version":"v1.0.1"}},
				{"old":{"path":"example.com/local"},"new":{"path":"./local"}}],
				"exclude":[{"path":"example.com/auth","version":"v0.2.0"}],"retract":[{"low":"v1.0.0","high":"v1.0.5","rationale":"Broken."}],
				"tool":["example.com/local/cmd/gen"],"ignore":["./web"]}`)
			c.Want("go://packages/installed", `[
				{"name":"example.com/Big/token","version":"v1.2.0","direct":true,"checksum":"h1:big="},
				{"name":"example.com/forked","version":"v1.0.0","direct":true,"replaced_by":"example.com/fork@v1.0.1","checksum":"h1:fork="},
				{"name":"example.com/local","version":"v0.0.0","direct":true,"replaced_by":"./local"},
				{"name":"example.com/auth","version":"v0.3.0","indirect":true}]`)
		})
	}
}

func TestPackage(t *testing.T) {
	isolate(t)
	t.Setenv("GOMODCACHE", cache.Dir(t))
	c := connect(t, app.Dir(t))
	const incomplete = "required_by and why may be incomplete: 1 of the other modules' go.mod files could not be read"
	const notOnDisk = "its code is not on disk (go mod download fetches it)"
	for _, name := range []string{"example.com/Big/token", "example.com%2FBig%2Ftoken", "example.com/Big/token@v1.2.0"} {
		c.Want("go://packages/"+name, `{"name":"example.com/Big/token","version":"v1.2.0","license":"MIT",
			"dependencies":{"example.com/auth":"v0.3.0"},"direct":true,"checksum":"h1:big=","note":"`+incomplete+`",
			"code":"go://code/example.com/Big/token@v1.2.0/","why":[["example.com/Big/token@v1.2.0"]],
			"required_by":[{"name":"example.com/app","requires":"v1.2.0"}]}`)
	}
	c.WantIn("go://code/example.com/Big/token@v1.2.0/LICENSE", mit)
	c.Want("go://packages/example.com/auth", `{"name":"example.com/auth","version":"v0.3.0","indirect":true,
		"note":"its requirements are unknown: its go.mod is not in the module cache; `+notOnDisk+`",
		"why":[["example.com/Big/token@v1.2.0","example.com/auth@v0.3.0"],["example.com/local@v0.0.0","example.com/auth@v0.3.0"]],
		"required_by":[{"name":"example.com/app","requires":"v0.3.0"},{"name":"example.com/Big/token","version":"v1.2.0","requires":"v0.3.0"},
		{"name":"example.com/local","version":"v0.0.0","requires":"v0.1.0"}]}`)
	c.Want("go://packages/example.com/forked", `{"name":"example.com/forked","version":"v1.0.0",
		"direct":true,"replaced_by":"example.com/fork@v1.0.1","checksum":"h1:fork=",
		"note":"deprecated: merged.; `+incomplete+`; `+notOnDisk+`","why":[["example.com/forked@v1.0.0"]],
		"required_by":[{"name":"example.com/app","requires":"v1.0.0"}]}`)
	c.WantError("go://packages/example.com/Big/token@v1.1.0", "not found")
	if data := c.Error("go://packages/example.com/auth/jwt").Data; !strings.Contains(string(data), `"go://packages/example.com/auth"`) {
		t.Errorf("an import path does not suggest its module: %s", data)
	}
}

func TestADownloadIsNoticed(t *testing.T) {
	isolate(t)
	cacheDir := filepath.Join(t.TempDir(), "new")
	t.Setenv("GOMODCACHE", cacheDir)
	c := connect(t, app.Dir(t))
	c.WantIn("go://packages/example.com/Big/token", "go mod download")
	cache.Write(t, cacheDir)
	c.WantIn("go://packages/example.com/Big/token", `"license":"MIT"`, `"example.com/auth":"v0.3.0"`, `"code"`)
}

func TestVersions(t *testing.T) {
	cached := files{}
	for version, text := range map[string]string{
		"b/@v/v1.0.0": "go 1.21\nrequire x.io/c v1.1.0\nrequire x.io/d v1.0.0",
		"c/@v/v1.0.0": "", "c/@v/v1.1.0": "require x.io/e v1.0.0", "d/@v/v1.0.0": "", "e/@v/v1.0.0": "",
	} {
		cached["cache/download/x.io/"+version+".mod"] = text
	}
	cacheDir := cached.Dir(t)
	const fork = "module x.io/b\ngo 1.25\n"
	const usesB = "module a\ngo 1.25\nrequire x.io/b v1.0.0\n"
	for name, test := range map[string]struct {
		files       files
		dir, env    string
		want, inAll string
	}{
		"before Go 1.17, all that is selected": {
			files: files{"go.mod": "module a\ngo 1.16\nrequire x.io/b v1.0.0\nexclude x.io/d v1.0.0\n"},
			want:  "x.io/b@v1.0.0 x.io/c@v1.1.0 x.io/e@v1.0.0",
		},
		"an untidy go.mod":  {files: files{"go.mod": usesB + "require x.io/c v1.0.0\n"}, want: "x.io/b@v1.0.0 x.io/c@v1.1.0"},
		"a module's folder": {files: files{"go.mod": usesB, "pkg/x.go": ""}, dir: "pkg", want: "x.io/b@v1.0.0"},
		"-modfile":          {files: files{"go.mod": "module a\n", "alt.mod": usesB, "alt.sum": "x.io/b v1.0.0 h1:alt=\n"}, env: "GOFLAGS=-trimpath --modfile=alt.mod", want: "x.io/b@v1.0.0", inAll: "h1:alt="},
		"a go.work above": {
			files: files{"go.work": "go 1.25\nuse ./a\nuse ./t\n", "a/go.mod": usesB, "t/go.mod": "module t\ngo 1.25\nreplace x.io/b => ../fork\n", "fork/go.mod": fork},
			dir:   "a", want: "a@ t@ x.io/b@v1.0.0=>./fork",
		},
		"a go.work above the repository": {
			files: files{"go.work": "go 1.25\nuse ./a\nuse ./t\n", "a/.git/HEAD": "", "a/go.mod": usesB, "t/go.mod": "module t\ngo 1.25\nrequire x.io/d v1.0.0\n"},
			dir:   "a", want: "a@ t@ x.io/b@v1.0.0 x.io/d@v1.0.0",
		},
		"a go.work that lacks the module": {
			files: files{"go.work": "go 1.25\nuse ./t\n", "a/go.mod": usesB, "t/go.mod": "module t\ngo 1.25\n"},
			dir:   "a", want: "x.io/b@v1.0.0",
		},
		"a path in GOWORK": {
			files: files{"w/my.work": "go 1.25\nuse ../a\nreplace x.io/b => x.io/d v1.0.0\n", "a/go.mod": usesB},
			dir:   "a", env: "GOWORK=$DIR/w/my.work", want: "a@ x.io/b@v1.0.0=>x.io/d@v1.0.0",
		},
		"go.work replaces another version": {
			files: files{"go.work": "go 1.25\nuse .\nreplace x.io/b v1.3.0 => ./other\n", "go.mod": usesB + "replace x.io/b => ./fork\n", "fork/go.mod": fork},
			want:  "a@ x.io/b@v1.0.0=>./fork",
		},
		"members' replacements conflict": {
			files: files{"go.work": "go 1.25\nuse .\nuse ./t\n", "go.mod": usesB + "replace x.io/b => ./fork\n", "t/go.mod": "module t\ngo 1.25\nreplace x.io/b => ./fork\n", "fork/go.mod": fork},
			want:  "a@ t@ x.io/b@v1.0.0=>./fork", inAll: "x.io/b is replaced by both ./fork and ./t/fork",
		},
		"vendor before Go 1.17": {
			files: files{"go.mod": "module a\ngo 1.16\nrequire y.io/f v1.0.0\n", "vendor/modules.txt": "# y.io/f v1.0.0\n## explicit\ny.io/f\n# y.io/g v1.4.0\ny.io/g/sub\n"},
			want:  "y.io/f@v1.0.0 y.io/g@v1.4.0",
		},
	} {
		t.Run(name, func(t *testing.T) {
			isolate(t)
			t.Setenv("GOMODCACHE", cacheDir)
			dir := test.files.Dir(t)
			if key, value, ok := strings.Cut(test.env, "="); ok {
				t.Setenv(key, strings.ReplaceAll(value, "$DIR", dir))
			}
			text := connect(t, filepath.Join(dir, test.dir)).Text("go://packages/installed")
			var list []struct {
				Name, Version string
				ReplacedBy    string `json:"replaced_by"`
			}
			check.Must(t, json.Unmarshal([]byte(text), &list))
			var got []string
			for _, m := range list {
				got = append(got, strings.TrimSuffix(m.Name+"@"+m.Version+"=>"+m.ReplacedBy, "=>"))
			}
			if strings.Join(got, " ") != test.want || !strings.Contains(text, test.inAll) || test.inAll == "" && strings.Contains(text, `"note"`) {
				t.Errorf("got %s, want %s with %q", text, test.want, test.inAll)
			}
		})
	}
}

func TestVendor(t *testing.T) {
	isolate(t)
	t.Setenv("GOMODCACHE", files{"x.io/b@v1.1.0/b.go": "package b\nconst Cached = 1\n"}.Dir(t))
	c := connect(t, files{
		"go.mod":                "module a\ngo 1.25\nrequire x.io/b v1.1.0\n",
		".gitignore":            "vendor\nb.go\n",
		"vendor/modules.txt":    "# x.io/b v1.0.0\n## explicit; go 1.21\nx.io/b\n# x.io/b => ./old\n",
		"vendor/x.io/b/LICENSE": mit,
		"vendor/x.io/b/b.go":    "package b\nconst Vendored = 1\n",
	}.Dir(t))
	c.WantIn("go://packages/x.io/b", `"version":"v1.1.0","installed_version":"v1.0.0","license":"MIT"`, "go mod vendor")
	c.WantIn("go://docs/x.io/b", "const Vendored", "vendor has v1.0.0")
	c.WantIn("go://code/x.io/b@v1.1.0/b.go", "Vendored")
	t.Setenv("GOFLAGS", "-mod=mod")
	c.WantIn("go://docs/x.io/b", "const Cached")
}

func TestNoDirectiveLeadsOut(t *testing.T) {
	isolate(t)
	top := files{
		"outside/go.mod": "module x.io/HUSH\nrequire x.io/HUSH v1.0.0\n", "outside/a.go": "package a\nconst HUSH = 1\n",
		"repo/.git/HEAD": "", "repo/notes/a.go": "package a\nconst HUSH = 1\n",
		"cache/x": "",
	}.Dir(t)
	t.Setenv("GOMODCACHE", filepath.Join(top, "cache"))
	check.Must(t, os.Symlink("../outside", filepath.Join(top, "repo/link")))
	goMod := "module a\ngo 1.25\n"
	targets := []string{"../outside", filepath.Join(top, "outside"), "./link", "./notes"}
	for i, target := range targets {
		goMod += fmt.Sprintf("require x.io/m%d v1.0.0\nreplace x.io/m%[1]d => %s\n", i, target)
	}
	files{"repo/go.mod": goMod}.Write(t, top)
	c := connect(t, filepath.Join(top, "repo"))
	for i := range targets {
		name := fmt.Sprint("x.io/m", i)
		if got := c.Text("go://packages/" + name); strings.Contains(got, "HUSH") || strings.Contains(got, `"code"`) {
			t.Errorf("%s: %s", targets[i], got)
		}
		c.WantError("go://code/"+name+"@v1.0.0/a.go", "not served")
		c.WantError("go://docs/"+name, "not served")
	}
}

func TestABadGoModIsParsedOnce(t *testing.T) {
	isolate(t)
	for size, want := range map[int]string{240_000: "line 1: unknown directive", 512 << 10: "line 1: unknown directive", 600_000: "limit of 512 KiB"} {
		dir := files{"go.mod": strings.Repeat("x\n", size/2)}.Dir(t)
		c := connect(t, dir)
		used := projecttest.Allocated(func() {
			var reads sync.WaitGroup
			for range 64 {
				reads.Go(func() { c.WantError("go://packages/installed", want) })
			}
			reads.Wait()
		})
		if used > 400<<20 {
			t.Errorf("64 reads of %d bytes allocated %d MiB", size, used>>20)
		}
	}
}

func TestTooManyRequirementsAreRefused(t *testing.T) {
	isolate(t)
	connect(t, files{
		"go.mod":   "module a\ngo 1.25\n" + locktest.Repeat(5000, "require a.b/%d v1.0.0\nreplace a.b/%[1]d => ./b\n"),
		"b/go.mod": "require (\n" + locktest.Repeat(20_000, "c.d/%d v1.0.0\n") + ")\n",
	}.Dir(t)).WantError("go://packages/installed", "limit of 500000 requirements")
}

func TestWorkspace(t *testing.T) {
	isolate(t)
	parent := files{
		"outside/go.mod": "module example.com/HUSH\n",
		"p/go.work":      "go 1.25.0\nuse (\n\t./a\n\t./b\n\t./gone\n\t../outside\n)\nreplace example.com/y => example.com/z v1.0.0\n",
		"p/go.work.sum":  "example.com/z v1.0.0 h1:z=\n",
		"p/go.mod":       "module example.com/unused\n",
		"p/a/go.mod": "module example.com/a\ngo 1.25\nrequire (\n\texample.com/b v0.1.0\n\texample.com/x v1.9.0\n\texample.com/y v1.0.0\n\texample.com/lib v1.0.0\n)\n" +
			"replace example.com/y v1.0.0 => ../y\nreplace example.com/lib => ../lib\n",
		"p/b/go.mod": "module example.com/b\ngo 1.25\nrequire example.com/x v1.10.0 // indirect\n",
		"p/b/go.sum": "example.com/x v1.10.0 h1:x=\n",
	}.Dir(t)
	c := connect(t, filepath.Join(parent, "p"))
	const lacks = "this module was not read, so the list lacks its requirements: "
	c.Want("go://packages/installed", `[
		{"name":"../outside","workspace":true,"path":"../outside","note":"`+lacks+`it has no go.mod, or is outside the repository; 
		the build may use further modules or higher versions: 4 dependencies' go.mod files could not be read (go mod download fetches them)"},
		{"name":"example.com/a","workspace":true,"path":"a"},{"name":"example.com/b","direct":true,"workspace":true,"path":"b"},
		{"name":"gone","workspace":true,"path":"gone","note":"`+lacks+`it has no go.mod, or is outside the repository"},
		{"name":"example.com/lib","version":"v1.0.0","direct":true,"replaced_by":"./lib"},
		{"name":"example.com/x","version":"v1.10.0","direct":true,"checksum":"h1:x="},
		{"name":"example.com/y","version":"v1.0.0","direct":true,"replaced_by":"example.com/z@v1.0.0","checksum":"h1:z="}]`)
	for uri, want := range map[string]string{
		"go://packages/example.com/b": `"required_by":[{"name":"example.com/a","requires":"v0.1.0"}]`,
		"go://manifest":               `{"dir":"b","module":"example.com/b","go":"1.25","require":[{"path":"example.com/x","version":"v1.10.0","indirect":true}]}`,
	} {
		if got := c.Text(uri); !strings.Contains(got, want) || strings.Contains(got, "HUSH") {
			t.Errorf("%s: got %s, want %s in it", uri, got, want)
		}
	}
	t.Setenv("GOWORK", "off")
	c.Want("go://manifest", `{"module":"example.com/unused"}`)
}

func TestWorkspaceSelectsVersionsAsTheGoCommandDoes(t *testing.T) {
	isolate(t)
	cached := files{}
	for version, text := range map[string]string{
		"image/@v/v1.0.0":  "go 1.21\nrequire x.io/text v1.2.0\nrequire x.io/pruned v1.0.0",
		"pruned/@v/v1.0.0": "go 1.21\nrequire x.io/text v1.9.0", // is never loaded
		"text/@v/v1.0.0":   "go 1.21",
		"text/@v/v1.2.0":   "go 1.16\nrequire x.io/middle v1.0.0",
		"middle/@v/v1.0.0": "go 1.21\nrequire x.io/sys v1.3.0",
		"sys/@v/v1.0.0":    "go 1.21",
		"sys/@v/v1.3.0":    "go 1.21",
	} {
		cached["cache/download/x.io/"+version+".mod"] = text
	}
	t.Setenv("GOMODCACHE", cached.Dir(t))
	connect(t, files{
		"go.work":  "use ./a\nuse ./b\n",
		"a/go.mod": "module a\ngo 1.21\nrequire x.io/text v1.0.0\nrequire x.io/sys v1.0.0\n",
		"b/go.mod": "module b\ngo 1.21\nrequire x.io/image v1.0.0\n",
	}.Dir(t)).Want("go://packages/installed", `[{"name":"a","workspace":true,"path":"a"},{"name":"b","workspace":true,"path":"b"},
		{"name":"x.io/image","version":"v1.0.0","direct":true},{"name":"x.io/sys","version":"v1.3.0","direct":true},
		{"name":"x.io/text","version":"v1.2.0","direct":true}]`)
}

func TestMissingAndBrokenFiles(t *testing.T) {
	isolate(t)
	c := connect(t, filepath.Join(t.TempDir(), "missing"))
	c.Want("go://manifest", "null")
	c.WantError("go://packages/installed", "there is no go.mod or go.work")
	c.WantError("go://packages/example.com/x", "there is no go.mod or go.work")

	for want, broken := range map[string]files{
		"go.mod: line 3: the file has merge conflict markers":       {"go.mod": "module a\n\n<<<<<<< HEAD\n"},
		`go.mod: line 2: require example.com/x: version "latest"`:   {"go.mod": "module a\nrequire example.com/x latest\n"},
		"go.mod: line 1: there is no module directive":              {"go.mod": ""},
		"go.work: line 1: lines end in CR alone":                    {"go.work": "// Ours.\ruse ./a\r"},
		"go.mod: line 1: lines end in CR alone":                     {"go.mod": "// Ours.\rmodule a\r"},
		"go.work uses no module":                                    {"go.work": "go 1.25\n", "go.mod": "module a\n"},
		"go.work: line 1: unknown directive: sue":                   {"go.work": "sue ./a\n"},
		"a/go.mod: line 2: ":                                        {"go.work": "use ./a\n", "a/go.mod": "module a\nrequire x\n"},
		"go.sum: line 2: want a module, a version and a checksum, ": {"go.mod": "module a\n", "go.sum": "a v1.0.0 h1:a=\n=======\n"},
	} {
		c := connect(t, broken.Dir(t))
		c.WantError("go://packages/installed", want)
		c.Text("go://registries") // needs none of them
	}
}

func TestSettings(t *testing.T) {
	envDir := isolate(t)
	c := connect(t, t.TempDir())
	c.Want("go://registries", `[
		{"name":"GOPROXY","url":"https://proxy.golang.org","type":"proxy","is_default":true,"accessible":null},
		{"name":"GOPROXY","url":"","type":"direct","is_default":false,"accessible":null},
		{"name":"sum.golang.org","url":"https://sum.golang.org","type":"sumdb","is_default":false,"accessible":null}]`)

	t.Setenv("GOROOT", files{"VERSION": "go1.25.3", "go.env": "GOPROXY=direct\nGOTOOLCHAIN=local\n"}.Dir(t))
	c.Want("go://registries", `[{"name":"GOPROXY","url":"","type":"direct","is_default":true,"accessible":null}]`)

	files{"env": "GOPROXY=https://me:HUSH@a.example,https://b.example/go|HUSH@c.example,off,https://never.example\r\n" +
		"GOPRIVATE=*.corp.example\r\nGOSUMDB=sum.example\r\nGOAUTH=netrc;helper HUSH\r\nOTHER=HUSH\r\n"}.Write(t, envDir)
	t.Setenv("GOSUMDB", "off")
	modCache, _ := json.Marshal(filepath.Join("/gopath", "pkg", "mod"))
	c.Want("go://config", `{"GOAUTH":"netrc; helper ***","GOMODCACHE":`+string(modCache)+`,"GONOPROXY":"*.corp.example","GONOSUMDB":"*.corp.example",
		"GOPATH":"/gopath","GOPRIVATE":"*.corp.example",
		"GOPROXY":"https://***@a.example,https://b.example/go|***@c.example,off,https://never.example","GOSUMDB":"off","GOTOOLCHAIN":"local"}`)
	c.Want("go://registries", `[
		{"name":"GOPROXY","url":"https://***@a.example","type":"proxy","is_default":true,"accessible":null},
		{"name":"GOPROXY","url":"https://b.example/go","type":"proxy","is_default":false,"accessible":null},
		{"name":"GOPROXY","url":"https://***@c.example","type":"proxy","is_default":false,"accessible":null},
		{"name":"GOPROXY","url":"","type":"off","is_default":false,"accessible":null},
		{"name":"*.corp.example","url":"","type":"private","is_default":false,"accessible":null}]`)
}

func TestANewModuleChangesTheList(t *testing.T) {
	isolate(t)
	dir := t.TempDir()
	projecttest.WantListChange(t, gomod.New(dir, nil).Routes(), dir, func(name string) files {
		return files{"go.mod": "module a\nrequire example.com/" + name + " v1.0.0\n"}
	})
}

func TestSubscriptions(t *testing.T) {
	envDir := isolate(t)
	for uri, change := range map[string]files{
		"go://manifest":                   {"go.work": "use .\n"},
		"go://packages/installed":         {"go.sum": ""},
		"go://docs/example.com/local":     {"local/a.go": "package local\n"},
		"go://packages/example.com/local": {"local/go.mod": "module example.com/local\n"},
	} {
		dir := app.Dir(t)
		connect(t, dir).WantUpdate(uri, dir, change)
	}
	dir := files{"go.work": "use ./a\n"}.Dir(t)
	c := connect(t, dir)
	c.WantUpdate("go://manifest", dir, files{"a/go.mod": "module a\n"})
	c.WantUpdate("go://config", envDir, files{"env": "GOPRIVATE=a\n"})
	c.WantUpdate("go://registries", envDir, files{"env": "GOPRIVATE=b\n"})
}

func TestBuildRoutes(t *testing.T) {
	c := projecttest.Connect(t, "build://", gomod.BuildRoutes(&debug.BuildInfo{
		GoVersion: "go1.25.0",
		Path:      "example.com/app/cmd",
		Main:      debug.Module{Path: "example.com/app", Version: "v1.0.0"},
		Deps: []*debug.Module{
			{Path: "example.com/b", Version: "v1.0.0", Replace: &debug.Module{Path: "../b", Version: "(devel)"}},
			{Path: "example.com/a", Version: "v1.1.0", Sum: "h1:a="},
		},
		Settings: []debug.BuildSetting{{Key: "-ldflags", Value: "-X main.k=HUSH"}, {Key: "GOOS", Value: "linux"}},
	}))
	c.Want("build://manifest", `{"module":"example.com/app","version":"v1.0.0","package":"example.com/app/cmd","go":"go1.25.0","settings":{"GOOS":"linux"}}`)
	c.Want("build://packages/installed", `[{"name":"example.com/a","version":"v1.1.0","checksum":"h1:a="},
		{"name":"example.com/b","version":"v1.0.0","replaced_by":"../b"}]`)
	c.Want("build://packages/example.com/a", `{"name":"example.com/a","version":"v1.1.0","checksum":"h1:a=",
		"note":"a program's build information has no requirements or licences"}`)
}

func TestLicenses(t *testing.T) {
	isolate(t)
	const bsd = " * Redistributions of source code must retain the above\n * copyright notice. Redistributions in binary form must too.\n"
	for want, licenses := range map[string]files{
		"BSD-2-Clause":    {"LICENSE.txt": bsd},
		"BSD-3-Clause":    {"COPYING": bsd + "No name may be used to endorse or promote products derived from\nthis software."},
		"Apache-2.0, MIT": {"LICENSE-MIT": mit, "LICENSE-APACHE": "Apache License\n   Version 2.0, January 2004"},
		"see LICENCE.md":  {"LICENCE.md": "All rights reserved. \xa9"},
		"see LICENSE":     {"LICENSE": "\"Commons Clause\" License Condition\n" + mit},
		"":                {"license.go": mit},
	} {
		dir := files{"go.mod": "module a\nrequire b v1.0.0\nreplace b => ./b\n", "b/go.mod": "module b\n"}.Dir(t)
		licenses.Write(t, filepath.Join(dir, "b"))
		var pkg struct{ License string }
		check.Must(t, json.Unmarshal([]byte(connect(t, dir).Text("go://packages/b")), &pkg))
		if pkg.License != want {
			t.Errorf("got the licence %q, want %q", pkg.License, want)
		}
	}
}

func FuzzProject(f *testing.F) {
	isolate(f)
	f.Add(app["go.mod"], app["go.sum"], "", "GOPROXY=a|b,direct")
	f.Add(app["go.mod"], "", "use .\nuse ../x\nreplace a => ./b", "GOSUMDB=a+b c\nGOAUTH=;x y")
	dir := f.TempDir()
	f.Setenv("GOENV", filepath.Join(dir, "env"))
	f.Fuzz(func(t *testing.T, mod, sum, work, env string) {
		files{"go.mod": mod, "go.sum": sum, "go.work": work, "env": env}.Write(t, dir)
		if work == "" {
			os.Remove(filepath.Join(dir, "go.work"))
		}
		mux := resources.NewMux(nil)
		check.Must(t, mux.Add("go://", gomod.New(dir, nil).Routes()...))
		read := func(uri string) string {
			result, err := mux.Read(t.Context(), uri)
			if err != nil && !errors.As(err, new(*resources.Error)) {
				t.Fatalf("%s: an error that is not for clients: %v", uri, err)
			}
			if err != nil {
				return ""
			}
			return result.Contents[0].Text
		}
		read("go://manifest")
		read("go://config")
		read("go://registries")
		var list []struct{ Name string }
		_ = json.Unmarshal([]byte(read("go://packages/installed")), &list)
		for _, m := range list {
			if module.CheckImportPath(m.Name) == nil && m.Name != "installed" && read("go://packages/"+m.Name) == "" {
				t.Errorf("%q is listed, but cannot be read", m.Name)
			}
		}
	})
}
