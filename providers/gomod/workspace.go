package gomod

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/mcpres/mcpres/providers/internal/project"
	"github.com/mcpres/mcpres/resources"
)

const (
	workFile    = "go.work"
	workSumFile = "go.work.sum"
)

// A workspace is the project's own modules: one, or those that go.work uses.
type workspace struct {
	work    *modfile.WorkFile // nil if there is none
	modules []mainModule
}

// A mainModule is one of the project's own modules.
type mainModule struct {
	dir     string
	file    *modfile.File // nil if it was not read
	problem string        // why it was not read
}

func (p *Project) readWorkspace(ctx context.Context) (*workspace, error) {
	work, err := p.readWork(ctx)
	if err != nil {
		return nil, err
	}
	ws := &workspace{work: work}
	if work == nil {
		file, err := p.readMod(ctx, ".")
		if file != nil {
			ws.modules = []mainModule{{dir: ".", file: file}}
		}
		return ws, err
	}

	seen := map[string]bool{}
	for _, use := range work.Use {
		dir, inside := p.relativeDir(".", use.Path)
		if seen[dir] {
			continue
		}
		seen[dir] = true
		m := mainModule{dir: dir, problem: "it is outside the project's folder"}
		if inside {
			m.problem = "it has no go.mod"
			m.file, err = p.readMod(ctx, dir)
			if err != nil {
				return nil, err
			}
		}
		ws.modules = append(ws.modules, m)
	}
	return ws, nil
}

// goMods returns the go.mod files that were read.
func (ws *workspace) goMods() []*modfile.File {
	var files []*modfile.File
	for _, m := range ws.modules {
		if m.file != nil {
			files = append(files, m.file)
		}
	}
	return files
}

// readWork returns nil if there is no go.work, or if GOWORK turns it off.
func (p *Project) readWork(ctx context.Context) (*modfile.WorkFile, error) {
	// A broken go env file is an error of config and registries alone.
	env, _ := readEnv(ctx)
	if env["GOWORK"] == "off" {
		return nil, nil
	}
	text, found, err := p.readDirectives(ctx, workFile)
	if !found {
		return nil, err
	}
	work, err := modfile.ParseWork(workFile, []byte(text), nil)
	if err != nil {
		return nil, syntaxError(workFile, err)
	}
	return work, nil
}

// readMod returns nil if dir has no go.mod.
func (p *Project) readMod(ctx context.Context, dir string) (*modfile.File, error) {
	name := path.Join(dir, "go.mod")
	text, found, err := p.readDirectives(ctx, name)
	if !found {
		return nil, err
	}
	file, err := modfile.Parse(name, []byte(text), nil)
	if err != nil {
		return nil, syntaxError(name, err)
	}
	if file.Module == nil {
		return nil, resources.Failf("%s: line 1: there is no module directive, such as \"module example.com/app\"", name)
	}
	return file, nil
}

// readDirectives reads a go.mod or go.work. It refuses one whose lines end in CR
// alone, which would be one long line, and often one long comment.
func (p *Project) readDirectives(ctx context.Context, name string) (text string, found bool, err error) {
	text, found, err = project.ReadOptional(ctx, p.folder, name)
	if !strings.Contains(text, "\n") && strings.Contains(strings.TrimSpace(text), "\r") {
		return "", false, resources.Failf("%s: line 1: lines end in CR alone, which the go command does not read; save the file with LF", name)
	}
	return text, found, err
}

// syntaxError reports the first fault in a file. The rest often follow from it.
func syntaxError(name string, err error) error {
	var faults modfile.ErrorList
	if !errors.As(err, &faults) || len(faults) == 0 {
		return resources.Failf("%s: %w", name, err)
	}
	first := faults[0]
	line := first.Pos.Line
	first.Filename, first.Pos = "", modfile.Position{}
	return resources.Failf("%s: line %d: %w", name, line, &first)
}

// relativeDir turns a folder that is written in the file of folder from into
// one from the project's root, and reports whether it is inside the project.
// For example, "../lib" from "cmd" is "lib".
func (p *Project) relativeDir(from, written string) (dir string, inside bool) {
	dir = path.Join(from, filepath.ToSlash(written))
	if filepath.IsAbs(written) {
		relative, err := filepath.Rel(p.folder.Dir(), written)
		if err != nil {
			return written, false
		}
		dir = filepath.ToSlash(relative)
	}
	return dir, filepath.IsLocal(dir)
}

// readSums returns the checksums of modules' contents from all of the
// workspace's sum files.
func (p *Project) readSums(ctx context.Context, ws *workspace) (map[module.Version]string, error) {
	var names []string
	if ws.work != nil {
		names = append(names, workSumFile)
	}
	for _, m := range ws.modules {
		if m.file != nil {
			names = append(names, path.Join(m.dir, "go.sum"))
		}
	}
	sums := map[module.Version]string{}
	for _, name := range names {
		text, _, err := project.ReadOptional(ctx, p.folder, name)
		if err != nil {
			return nil, err
		}
		if err := parseSums(text, sums); err != nil {
			return nil, resources.Failf("%s: %w", name, err)
		}
	}
	return sums, nil
}

func parseSums(text string, sums map[module.Version]string) error {
	number := 0
	for line := range strings.Lines(text) {
		number++
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		}
		if len(fields) != 3 {
			return fmt.Errorf("line %d: want a module, a version and a checksum, but there are %d fields", number, len(fields))
		}
		if !strings.HasSuffix(fields[1], "/go.mod") {
			sums[module.Version{Path: fields[0], Version: fields[1]}] = fields[2]
		}
	}
	return nil
}
