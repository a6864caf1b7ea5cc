package gomod

import (
	"go/build"
	"go/version"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/mcpres/mcpres/providers/deps"
)

// usualRoots are where Go's installers and the common package managers put it.
var usualRoots = []string{"/usr/local/go", "/usr/lib/go", "/usr/lib/golang", "/opt/homebrew/opt/go/libexec", `C:\Program Files\Go`}

// findGoRoot returns the folder of the installed Go, or "". set is the value of GOROOT.
func findGoRoot(p *deps.Project, set string) string {
	candidates := []string{set}
	p.Getenv("PATH") // It is what LookPath depends on.
	if command, err := exec.LookPath("go"); err == nil {
		if command, err := filepath.EvalSymlinks(command); err == nil {
			candidates = append(candidates, filepath.Dir(filepath.Dir(command)))
		}
	}
	// A program that was built with -trimpath does not know the Go that built it.
	candidates = append(append(candidates, build.Default.GOROOT), usualRoots...)
	for _, root := range candidates {
		if filepath.IsAbs(root) && versionOf(p, root) != "" {
			return root
		}
	}
	return ""
}

// versionOf returns the version of the Go in root, such as "go1.25.3", or "".
func versionOf(p *deps.Project, root string) (name string) {
	_, _ = p.ReadUser(filepath.Join(root, "VERSION"), "VERSION", func(text string) error { // One that cannot be read is no Go.
		if words := strings.Fields(text); len(words) > 0 && version.IsValid(words[0]) {
			name = words[0]
		}
		return nil
	})
	return name
}

// standardLibrary returns the library of the Go that would build the project, or
// nil if no Go is found.
func standardLibrary(p *deps.Project, env goEnv, ws *workspace) *deps.Package {
	root := env["GOROOT"]
	if root == "" {
		return nil
	}
	std := &deps.Package{Name: "std", Version: versionOf(p, root)}
	if want := toolchainFor(env, ws, std.Version); want != std.Version {
		downloaded := filepath.Join(env["GOMODCACHE"], "golang.org", "toolchain@v0.0.1-"+want+"."+runtime.GOOS+"-"+runtime.GOARCH)
		if filepath.IsAbs(downloaded) && versionOf(p, downloaded) != "" {
			root, std.Version = downloaded, want
		} else {
			std.Note = "The project is built with " + want + ", which has not been downloaded."
		}
	}
	std.Dir = filepath.Join(root, "src")
	p.AddStore(std.Dir)
	return std
}

// toolchainFor returns the version that the installed go command would switch to.
func toolchainFor(env goEnv, ws *workspace, installed string) string {
	want, mode, _ := strings.Cut(env["GOTOOLCHAIN"], "+")
	if want == "auto" || want == "path" {
		mode = want
	}
	if !isToolchain(want) {
		want = installed
	}
	if mode == "" {
		return want
	}
	var goLine *modfile.Go
	var toolchainLine *modfile.Toolchain
	if ws.work != nil {
		goLine, toolchainLine = ws.work.Go, ws.work.Toolchain
	} else {
		goLine, toolchainLine = ws.modules[0].file.Go, ws.modules[0].file.Toolchain
	}
	language, toolchain := goVersions(goLine, toolchainLine)
	if language = "go" + language; version.Lang(language) == language {
		language += ".0" // the first release of the language's version
	}
	for _, asked := range []string{toolchain, language} {
		if isToolchain(asked) && version.Compare(asked, want) > 0 {
			want = asked
		}
	}
	return want
}

// isToolchain reports whether name is a version of Go that is safe in a path.
func isToolchain(name string) bool { return version.IsValid(name) && !strings.ContainsAny(name, `/\`) }
