package deps_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/gittest"
	"github.com/mcpres/mcpres/internal/testing/projecttest"
	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

type files = projecttest.Files

// locking returns a project in dir that requires each of the packages, at version 1.
func locking(dir string, names ...string) files {
	var ranges, locked []string
	for _, name := range names {
		ranges = append(ranges, fmt.Sprintf(`%q:"*"`, name))
		locked = append(locked, fmt.Sprintf(`{"name":%q,"version":"1"}`, name))
	}
	return files{
		dir + "/composer.json": `{"name":"app","require":{` + strings.Join(ranges, ",") + `}}`,
		dir + "/composer.lock": `{"packages":[` + strings.Join(locked, ",") + `]}`,
	}
}

func dirOf(t *testing.T, all ...files) string {
	dir := t.TempDir()
	for _, some := range all {
		some.Write(t, dir)
	}
	return dir
}

func connect(t *testing.T, format *deps.Format, dir string) projecttest.Client {
	return projecttest.Connect(t, "x://", deps.New(format, dir, nil).Routes())
}

// graphOf makes a format from edges such as "app>a@1", "a@1>b@2 dev" or
// "ws:web>b@1". The project is app, and "ws:" marks a member in the folder of its name.
func graphOf(edges ...string) *deps.Format {
	format := *composer
	format.Root = func(_ context.Context, p *deps.Project) (root string, _ error) {
		for file := range p.Above("composer.json") {
			root = filepath.Dir(file)
		}
		return root, nil
	}
	format.Graph = func(context.Context, *deps.Project) (*deps.Graph, error) {
		g := &deps.Graph{Self: &deps.Package{Name: "app"}}
		byID := map[string]*deps.Package{"app": g.Self}
		get := func(id string) *deps.Package {
			if byID[id] == nil {
				rest, isMember := strings.CutPrefix(id, "ws:")
				name, version, _ := strings.Cut(rest, "@")
				byID[id] = &deps.Package{Name: name, Version: version, Workspace: isMember, Dir: name}
				g.Packages = append(g.Packages, byID[id])
			}
			return byID[id]
		}
		for _, edge := range edges {
			ends, kind, _ := strings.Cut(edge, " ")
			fromID, toID, _ := strings.Cut(ends, ">")
			from, to := get(fromID), get(toID)
			from.Requires = append(from.Requires, deps.Edge{Name: to.Name, Range: "^" + to.Version, To: to, Dev: kind == "dev", Optional: kind == "optional"})
		}
		return g, nil
	}
	return &format
}

func TestContract(t *testing.T) {
	dir := dirOf(t, locking(".", "a/b", "installed"), locking("tools", "c"), files{"vendor/a/b/README.md": "Hello"})
	resourcetest.Check(t, deps.New(composer, dir, nil).Routes(), nil)
}

func TestListHasFlagsFromEdges(t *testing.T) {
	connect(t, graphOf(
		"app>z@1", "app>test@1 dev", "app>fast@1 optional", "test@1>mock@1", "test@1>both@1", "z@1>both@1",
		"test@1>either@1", "fast@1>either@1", "ws:web>ui@1", "stray@1>z@1",
	), dirOf(t, locking("."))).Want("x://packages/installed", `[{"name":"web","workspace":true},
		{"name":"fast","version":"1","direct":true,"optional":true},{"name":"test","version":"1","direct":true,"dev":true},
		{"name":"ui","version":"1","direct":true},{"name":"z","version":"1","direct":true},
		{"name":"both","version":"1"},{"name":"either","version":"1","optional":true},{"name":"mock","version":"1","dev":true},
		{"name":"stray","version":"1"}]`)
}

func TestWhy(t *testing.T) {
	edges := []string{"app>a@1", "app>b@1", "a@1>b@1", "b@1>c@1", "c@1>d@1", "d@1>c@1", "a@1>long@1", "long@1>longer@1", "longer@1>c@1", "stray@1>d@1"}
	for i := range 7 {
		edges = append(edges, fmt.Sprintf("app>u%d@1", i), fmt.Sprintf("u%d@1>common@1", i))
	}
	c := connect(t, graphOf(edges...), dirOf(t, locking(".")))
	c.WantIn("x://packages/d", `"why":[["b@1","c@1","d@1"],["a@1","b@1","c@1","d@1"]]`)
	c.WantIn("x://packages/b", `"why":[["b@1"]]`)
	c.WantIn("x://packages/common", `["u4@1","common@1"]],`, "why has 5 of the 7 direct")
	c.WantIn("x://packages/stray", "no chain of requirements is known")
}

func TestAMemberGetsItsOwnVersion(t *testing.T) {
	format := graphOf("app>a@1", "ws:web>a@2", "a@1>b@1", "a@1>b@2", "a@1>c@1", "a@2>c@1")
	dir := dirOf(t, locking("."), locking("web"), files{"web/src/x": ""})
	c := connect(t, format, dir)
	c.WantIn("x://packages/a", `"version":"1"`, `"other_versions":["2"]`, `"dependencies":{"b":"^1; ^2","c":"^1"}`)
	c.WantIn("x://packages/a@2", `"required_by":[{"name":"web","requires":"^2"}]`)
	c.WantIn("x://packages/a?project=web", `"version":"2"`)
	c.WantIn("x://packages/c?project=web", `"why":[["a@2","c@1"],["a@1","c@1"]]`)
	connect(t, format, filepath.Join(dir, "web/src")).WantIn("x://packages/a", `"version":"2"`)
}

func TestProjects(t *testing.T) {
	dir := dirOf(t,
		locking(".", "a"), locking("tools", "b"), locking("z/deep", "b"), locking("broken", "b"),
		locking("vendor/a", "b"), locking("ignored", "b"), locking(".hidden", "b"),
		files{".gitignore": "ignored\n", "broken/composer.lock": "{\n<<<<<<< HEAD\n", "src/x": ""})
	c := connect(t, composer, dir)
	c.Want("x://projects", `[{"folder":".","packages":"x://packages/installed"},{"folder":"broken","packages":"x://packages/installed?project=broken"},
		{"folder":"tools","packages":"x://packages/installed?project=tools"},{"folder":"z/deep","packages":"x://packages/installed?project=z%2Fdeep"}]`)
	c.WantIn("x://packages/installed?project=z/deep/", `"b"`)
	c.WantIn("x://manifest?project=tools", `"b"`)
	c.WantError("x://packages/b", "other projects have it: x://packages/b?project=tools , x://packages/b?project=z%2Fdeep; these were broken")
	c.WantError("x://packages/a?project=tools", "other projects have it: x://packages/a;")
	c.WantError("x://packages/installed?project=broken", "broken/composer.lock: line 2: the file has merge conflict markers")
	for _, folder := range []string{"ignored", ".hidden", "src", "..", "../" + filepath.Base(dir), dir} {
		c.WantError("x://manifest?project="+folder, "is not a served folder with a composer.json; read x://manifest , ")
	}

	check.Must(t, os.Remove(filepath.Join(dir, "composer.lock")))
	c.WantError("x://packages/b", "composer install writes it; other projects have it")
	check.Must(t, os.Remove(filepath.Join(dir, "composer.json")))
	c.WantError("x://packages/installed", "projects below it do; read x://packages/installed?project=broken")
	c.WantError("x://packages/b", "x://packages/b?project=tools")
	connect(t, composer, filepath.Join(dir, "z")).WantIn("x://packages/installed", `"b"`) // the only one
}

func TestFound(t *testing.T) {
	home := dirOf(t, locking("."), locking("app"), locking("mono/a/b"), locking("app/repo/node_modules/x"),
		files{"app/src/x": "", "notes/x": "", "app/repo/.git/HEAD": ""})
	for dir, want := range map[string]bool{".": true, "app/src": true, "mono": true, "notes": false, "app/repo": false, "missing": false} {
		if got := deps.New(composer, filepath.Join(home, dir), &deps.Options{Home: home}).Found(t.Context()); got != want {
			t.Errorf("%s: got %v", dir, got)
		}
	}
}

func TestCode(t *testing.T) {
	dir := dirOf(t, locking("tools", "acme/log", "absent"), locking("."), files{
		".gitignore":                         "vendor\ndist\n",
		"tools/vendor/acme/log/README.md":    "Logs.",
		"tools/vendor/acme/log/CHANGES.rst":  "",
		"tools/vendor/acme/log/dist/log.php": "one\nfunction log()\n",
		"tools/vendor/acme/log/.env":         "HUSH",
		"tools/vendor/acme/unlisted/a.php":   "HUSH",
	})
	gittest.Commit(t, dir)
	c := connect(t, composer, dir)
	c.WantIn("x://packages/acme/log?project=tools", `"code":"x://code/acme/log@1/?project=tools",`+
		`"readme":"x://code/acme/log@1/README.md?project=tools","changelog":"x://code/acme/log@1/CHANGES.rst?project=tools"`)
	c.Want("x://code/acme/log@1/README.md?project=tools", "Logs.")
	c.WantIn("x://code/acme/log@1/?project=tools", `"x://code/acme/log@1/dist/?project=tools"`)
	c.WantIn("x://code/acme/log/?project=tools&grep=function", `x://code/acme/log/dist/log.php?project=tools`)
	c.WantIn("x://code/acme/log@1?project=tools", "README.md")
	c.WantError("x://code/acme/log@1/.env?project=tools", "credential")
	c.WantError("x://code/acme/log@2/?project=tools", "not found")
	c.WantError("x://code/acme/unlisted/a.php?project=tools", "not found")
	c.WantError("x://code/absent@1/?project=tools", "composer install")
}

func TestAFormatOfLinesWithItsOwnInstallFolder(t *testing.T) {
	format := *composer
	format.Markers, format.InstallFolders = []string{"Podfile.lock"}, []string{"Pods"}
	format.Graph = func(_ context.Context, p *deps.Project) (*deps.Graph, error) {
		g := new(deps.Graph)
		_, err := p.Read("Podfile.lock", func(text string) error {
			for name := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n") {
				g.Packages = append(g.Packages, &deps.Package{Name: name, Dir: "Pods/" + name})
			}
			return nil
		})
		return g, err
	}
	dir := files{"Podfile.lock": "\uFEFFLog\r\nWeb\r\n", ".gitignore": "Pods\n", "Pods/Log/log.m": "logs"}.Dir(t)
	gittest.Commit(t, dir)
	connect(t, &format, dir).Want("x://code/Log/log.m", "logs")
}

func TestAMembersCodeFollowsThePolicy(t *testing.T) {
	c := connect(t, graphOf("app>ws:web"), dirOf(t, locking("."), locking("web"), files{"web/.gitignore": "local.txt", "web/local.txt": "HUSH"}))
	c.WantIn("x://code/web/", "composer.json")
	c.WantError("x://code/web/local.txt", "git's ignore rules")
}

func TestALockFileOpensNothingOutside(t *testing.T) {
	names := []string{"linked", "../../outside", "../.git"}
	top := dirOf(t, locking("repo/app", names...), locking("repo/other"), files{"repo/outside/x": "", "outside/README": "HUSH", "repo/app/vendor/x": "", "repo/app/.git/config": "HUSH", "repo/app/.env": "HUSH"})
	app := filepath.Join(top, "repo/app")
	check.Must(t, os.Symlink(filepath.Join(top, "outside"), filepath.Join(app, "vendor/linked")))
	format := *composer
	format.Normalize = filepath.Base // No URI can spell "..".
	c := connect(t, &format, app)
	for _, name := range names {
		c.WantIn("x://packages/"+filepath.Base(name), "its code is not served")
		c.WantError("x://code/"+filepath.Base(name)+"/", "its code is not served")
	}
	for target, want := range map[string]string{"../other/composer.lock": "outside the repository", ".env": "credential"} {
		check.Must(t, os.Remove(filepath.Join(app, "composer.lock")))
		check.Must(t, os.Symlink(target, filepath.Join(app, "composer.lock")))
		c.WantError("x://packages/installed", want)
	}
}

func TestSecretsAreMasked(t *testing.T) {
	c := connect(t, composer, files{"composer.json": `{"password":"HUSH","url":"https://me:HUSH@example.com"}`}.Dir(t))
	if got := c.Text("x://manifest"); strings.Contains(got, "HUSH") || !strings.Contains(got, "example.com") {
		t.Error(got)
	}
}

func TestErrorsAreMaskedOnEveryRoute(t *testing.T) {
	format := *composer
	format.Graph = func(context.Context, *deps.Project) (*deps.Graph, error) {
		return nil, errors.New("line 1: bad source https://me:HUSH@example.com")
	}
	c := connect(t, &format, dirOf(t, locking(".")))
	for _, uri := range []string{"x://packages/installed", "x://packages/a", "x://code/a/"} {
		c.WantError(uri, "line 1: bad source https://***@example.com")
	}
}

func TestAPanicCostsOnlyTheReads(t *testing.T) {
	format := *composer
	format.Graph = func(ctx context.Context, p *deps.Project) (*deps.Graph, error) {
		g, _ := composerGraph(ctx, p)
		return &deps.Graph{Packages: g.Packages[:1]}, nil
	}
	dir := dirOf(t, locking(".", "a"))
	c := connect(t, &format, dir)
	c.WantUpdate("x://packages/installed", dir, files{"composer.lock": "{}"})
	if got := c.Error("x://packages/installed").Message; strings.Contains(got, "goroutine") {
		t.Error(got)
	}
}

func TestCompletion(t *testing.T) {
	c := connect(t, composer, dirOf(t, locking(".", "ab"), locking("tools", "ac", "b"), files{"tools/vendor/ac/src/x": ""}))
	const code = "x://code/{+path}{?project,glob,grep,icase,context,count,limit,cursor}"
	for _, test := range []struct{ template, name, prefix, want string }{
		{"x://packages/{+name}{?project}", "name", "A", "ac"},
		{"x://manifest{?project}", "project", "", ". tools"},
		{code, "path", "a", "ac@1/"},
		{code, "path", "ac@1/s", "ac@1/src/"},
	} {
		got := check.Value(c.ClientSession.Complete(t.Context(), &mcp.CompleteParams{
			Ref:      &mcp.CompleteReference{Type: "ref/resource", URI: test.template},
			Argument: mcp.CompleteParamsArgument{Name: test.name, Value: test.prefix},
			Context:  &mcp.CompleteContext{Arguments: map[string]string{"project": "tools"}},
		})).Completion.Values
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s=%s: got %q, want %s", test.name, test.prefix, got, test.want)
		}
	}
}

func TestAFileIsParsedOnceUntilItChanges(t *testing.T) {
	var parses atomic.Int32
	format := *composer
	format.Graph = func(ctx context.Context, p *deps.Project) (*deps.Graph, error) {
		parses.Add(1)
		return composerGraph(ctx, p)
	}
	dir := t.TempDir()
	c := connect(t, &format, dir)
	for i, name := range []string{"a", "b"} {
		locking(".", name).Write(t, dir)
		var reads sync.WaitGroup
		for range 20 {
			reads.Go(func() { c.WantIn("x://packages/"+name, `"direct":true`) })
		}
		reads.Wait()
		if got := parses.Load(); int(got) != i+1 {
			t.Errorf("got %d parses, want %d", got, i+1)
		}
	}
	// Saves of one size, and within one tick of the clock.
	for i := range 10 {
		locking(".", fmt.Sprint(i)).Write(t, dir)
		c.WantIn("x://packages/installed", fmt.Sprintf(`"name":"%d"`, i))
	}
}

func TestACancelledParseIsNotKept(t *testing.T) {
	started, stopped := make(chan struct{}), make(chan struct{})
	var calls atomic.Int32
	format := *composer
	format.Graph = func(ctx context.Context, p *deps.Project) (*deps.Graph, error) {
		if calls.Add(1) == 1 {
			close(started)
			<-ctx.Done()
			close(stopped)
		}
		return composerGraph(ctx, p)
	}
	c := connect(t, &format, dirOf(t, locking(".", "a")))
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-started
		cancel()
	}()
	_, _ = c.ReadResource(ctx, &mcp.ReadResourceParams{URI: "x://packages/installed"})
	<-stopped
	c.WantIn("x://packages/installed", `"a"`)
}

func TestSubscriptions(t *testing.T) {
	for uri, change := range map[string]files{
		"x://manifest":                         {"composer.json": "{}"},
		"x://packages/installed":               {"composer.lock": "{}"},
		"x://packages/installed?project=tools": {"tools/composer.lock": "{}"},
		"x://packages/a":                       {"vendor/a/README": ""},
		"x://code/b@1/f?project=tools":         {"tools/vendor/b/f": "new"},
		"x://packages/new":                     locking(".", "new"),
		"x://projects":                         locking("tools/new"),
	} {
		dir := dirOf(t, locking(".", "a"), locking("tools", "b"), files{"tools/vendor/b/f": ""})
		connect(t, composer, dir).WantUpdate(uri, dir, change)
	}
}

func TestANewPackageChangesTheList(t *testing.T) {
	dir := t.TempDir()
	projecttest.WantListChange(t, deps.New(composer, dir, nil).Routes(), dir, func(name string) files { return locking(".", name) })
}
