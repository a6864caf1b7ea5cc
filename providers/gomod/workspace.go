package gomod

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/mcpres/mcpres/providers/deps"
)

// Each limit is several times what the largest projects have.
const (
	maxDirectivesBytes = 512 << 10 // of a go.mod or go.work, whose parse can take hundreds of times as much
	maxListBytes       = 4 << 20   // of a go.sum or modules.txt
	maxRequirements    = 500_000   // in all the go.mod files of a graph
)

func checkSize(size, limit int) error {
	if size > limit {
		return fmt.Errorf("the file is larger than the limit of %d KiB", limit>>10)
	}
	return nil
}

// A workspace is the project's own modules: one, or those that go.work uses.
type workspace struct {
	work     *modfile.WorkFile // nil if there is none
	workFile string
	modules  []mainModule
}

// A mainModule is one of the project's own modules.
type mainModule struct {
	dir     string
	goMod   string        // its path
	file    *modfile.File // nil if it was not read
	problem string        // why it was not read
}

// findRoot returns the folder of the go.work that uses the module in p.Dir. The go
// command refuses to build a module that its go.work lacks, so that is read alone.
func findRoot(_ context.Context, p *deps.Project) (string, error) {
	env, _ := readEnv(p) // A broken go env file is an error of config and registries alone.
	file := env.workFile(func() string {
		for file := range p.Above("go.work") {
			return file
		}
		return ""
	})
	work, err := readWork(p, env, file)
	root := filepath.Dir(file)
	switch {
	case err != nil:
		return root, nil //nolint:nilerr // What needs the file reports it.
	case work != nil && slices.ContainsFunc(work.Use, func(use *modfile.Use) bool { return isSameDir(p, join(root, use.Path), p.Dir) }):
		return root, nil
	}
	return p.Dir, nil
}

func isSameDir(p *deps.Project, a, b string) bool {
	if a == b {
		return true
	}
	resolved, _ := p.RealPath(a)
	return resolved == b
}

// join returns the folder that is meant by one that is written in a file of dir.
func join(dir, written string) string {
	if filepath.IsAbs(written) {
		return filepath.Clean(written)
	}
	return filepath.Join(dir, written)
}

// readWorkspace reads the workspace or the module in p.Root.
func readWorkspace(p *deps.Project, env goEnv) (*workspace, error) {
	ws := &workspace{workFile: env.workFile(func() string { return filepath.Join(p.Root, "go.work") })}
	var err error
	if filepath.Dir(ws.workFile) == p.Root {
		if ws.work, err = readWork(p, env, ws.workFile); err != nil {
			return nil, err
		}
	}
	if ws.work == nil {
		m, err := readSingle(p, env)
		if m.file != nil {
			ws.modules = []mainModule{m}
		}
		return ws, err
	}

	// A go.work above the repository is the user's own, and may name other repositories.
	_, inRepository := p.RealPath(p.Root)
	if !inRepository {
		p.Allow("vendor")
	}
	seen := map[string]bool{}
	for _, use := range ws.work.Use {
		dir := join(p.Root, use.Path)
		if seen[dir] {
			continue
		}
		seen[dir] = true
		if !inRepository {
			p.Allow(dir)
		}
		m := mainModule{dir: dir, goMod: filepath.Join(dir, "go.mod"), problem: "it has no go.mod, or is outside the repository"}
		if p.Exists(m.goMod) {
			if m.file, err = readMod(p, m.goMod); err != nil {
				return nil, err
			}
		}
		ws.modules = append(ws.modules, m)
	}
	return ws, nil
}

// readSingle reads the module in p.Root, from the file that -modfile names, if any.
func readSingle(p *deps.Project, env goEnv) (m mainModule, err error) {
	m = mainModule{dir: p.Root, goMod: filepath.Join(p.Root, "go.mod")}
	other := env.flag("modfile")
	if other == "" || !p.Exists(m.goMod) {
		m.file, err = readMod(p, m.goMod)
		return m, err
	}
	m.goMod = join(p.Root, other)
	if filepath.IsAbs(other) {
		p.Allow(m.goMod)
		p.Allow(sumFile(m.goMod))
	}
	if m.file, err = readMod(p, m.goMod); m.file == nil && err == nil {
		err = fmt.Errorf("GOFLAGS has -modfile=%s, but there is no such file", other)
	}
	return m, err
}

func sumFile(goMod string) string { return strings.TrimSuffix(goMod, ".mod") + ".sum" }

// members returns the modules that were read.
func (ws *workspace) members() []mainModule {
	return slices.DeleteFunc(slices.Clone(ws.modules), func(m mainModule) bool { return m.file == nil })
}

// readWork returns nil if there is no such file.
func readWork(p *deps.Project, env goEnv, file string) (work *modfile.WorkFile, err error) {
	if file == "" {
		return nil, nil
	}
	if filepath.IsAbs(env["GOWORK"]) {
		p.Allow(file)
	}
	_, err = p.Read(file, func(text string) (err error) {
		work, err = parseDirectives(text, modfile.ParseWork)
		return err
	})
	return work, err
}

// readMod returns nil if there is no such file.
func readMod(p *deps.Project, path string) (file *modfile.File, err error) {
	_, err = p.Read(path, func(text string) (err error) {
		if file, err = parseDirectives(text, modfile.Parse); err == nil && file.Module == nil {
			file, err = nil, errors.New(`line 1: there is no module directive, such as "module example.com/app"`)
		}
		return err
	})
	return file, err
}

// parseDirectives parses a go.mod or go.work. It reports only the first fault,
// since the rest often follow from it.
func parseDirectives[T any](text string, parse func(string, []byte, modfile.VersionFixer) (*T, error)) (*T, error) {
	if err := checkSize(len(text), maxDirectivesBytes); err != nil {
		return nil, err
	}
	// It would be one long line, and often one long comment.
	if !strings.Contains(text, "\n") && strings.Contains(strings.TrimSpace(text), "\r") {
		return nil, errors.New("line 1: lines end in CR alone, which the go command does not read; save the file with LF")
	}
	file, err := parse("", []byte(text), nil)
	var faults modfile.ErrorList
	if !errors.As(err, &faults) || len(faults) == 0 {
		return file, err
	}
	first := faults[0]
	line := first.Pos.Line
	first.Pos = modfile.Position{}
	return nil, fmt.Errorf("line %d: %.300s", line, first.Error())
}
