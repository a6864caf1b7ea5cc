package gomod

import (
	"context"
	"path/filepath"

	"golang.org/x/mod/modfile"

	"github.com/mcpres/mcpres/providers/deps"
)

// workJSON is a go.work file with its modules.
type workJSON struct {
	Go        string            `json:"go,omitempty"`
	Toolchain string            `json:"toolchain,omitempty"`
	Godebug   map[string]string `json:"godebug,omitempty"`
	Replace   []replaceJSON     `json:"replace,omitempty"`
	Modules   []modJSON         `json:"modules"`
}

// modJSON is a go.mod file. Its keys are the file's directives.
type modJSON struct {
	Dir        string            `json:"dir,omitempty"`   // in a workspace
	Error      string            `json:"error,omitempty"` // in a workspace
	Module     string            `json:"module,omitempty"`
	Deprecated string            `json:"deprecated,omitempty"`
	Go         string            `json:"go,omitempty"`
	Toolchain  string            `json:"toolchain,omitempty"`
	Godebug    map[string]string `json:"godebug,omitempty"`
	Require    []versionJSON     `json:"require,omitempty"`
	Replace    []replaceJSON     `json:"replace,omitempty"`
	Exclude    []versionJSON     `json:"exclude,omitempty"`
	Retract    []retractJSON     `json:"retract,omitempty"`
	Tool       []string          `json:"tool,omitempty"`
	Ignore     []string          `json:"ignore,omitempty"`
}

type versionJSON struct {
	Path     string `json:"path"`
	Version  string `json:"version,omitempty"`
	Indirect bool   `json:"indirect,omitempty"`
}

type replaceJSON struct {
	Old versionJSON `json:"old"`
	New versionJSON `json:"new"`
}

type retractJSON struct {
	Low       string `json:"low"`
	High      string `json:"high"`
	Rationale string `json:"rationale,omitempty"`
}

// readManifest returns the directives of go.mod, or in a workspace's own folder
// those of go.work with each of its modules.
func readManifest(_ context.Context, p *deps.Project) (any, error) {
	if p.Dir != p.Root {
		file, err := readMod(p, filepath.Join(p.Dir, "go.mod"))
		if file == nil {
			return nil, err
		}
		return newModJSON(file), nil
	}
	env, _ := readEnv(p) // A broken go env file is an error of config and registries alone.
	ws, err := readWorkspace(p, env)
	switch {
	case err != nil:
		return nil, err
	case ws.work != nil:
		return newWorkJSON(p, ws), nil
	case len(ws.modules) == 0:
		return nil, nil
	}
	return newModJSON(ws.modules[0].file), nil
}

func newWorkJSON(p *deps.Project, ws *workspace) workJSON {
	out := workJSON{Godebug: godebugJSON(ws.work.Godebug), Replace: replacesJSON(ws.work.Replace), Modules: []modJSON{}}
	out.Go, out.Toolchain = goVersions(ws.work.Go, ws.work.Toolchain)
	for _, m := range ws.modules {
		mod := modJSON{Error: "this module was not read: " + m.problem}
		if m.file != nil {
			mod = newModJSON(m.file)
		}
		mod.Dir = fromRoot(p, m.dir)
		out.Modules = append(out.Modules, mod)
	}
	return out
}

func newModJSON(file *modfile.File) modJSON {
	out := modJSON{
		Module:     file.Module.Mod.Path,
		Deprecated: file.Module.Deprecated,
		Godebug:    godebugJSON(file.Godebug),
		Replace:    replacesJSON(file.Replace),
	}
	out.Go, out.Toolchain = goVersions(file.Go, file.Toolchain)
	for _, r := range file.Require {
		out.Require = append(out.Require, versionJSON{Path: r.Mod.Path, Version: r.Mod.Version, Indirect: r.Indirect})
	}
	for _, e := range file.Exclude {
		out.Exclude = append(out.Exclude, versionJSON{Path: e.Mod.Path, Version: e.Mod.Version})
	}
	for _, r := range file.Retract {
		out.Retract = append(out.Retract, retractJSON{Low: r.Low, High: r.High, Rationale: r.Rationale})
	}
	for _, tool := range file.Tool {
		out.Tool = append(out.Tool, tool.Path)
	}
	for _, ignore := range file.Ignore {
		out.Ignore = append(out.Ignore, ignore.Path)
	}
	return out
}

func goVersions(goLine *modfile.Go, toolchainLine *modfile.Toolchain) (language, toolchain string) {
	if goLine != nil {
		language = goLine.Version
	}
	if toolchainLine != nil {
		toolchain = toolchainLine.Name
	}
	return language, toolchain
}

func godebugJSON(lines []*modfile.Godebug) map[string]string {
	settings := map[string]string{}
	for _, line := range lines {
		settings[line.Key] = line.Value
	}
	return settings
}

func replacesJSON(lines []*modfile.Replace) []replaceJSON {
	var out []replaceJSON
	for _, r := range lines {
		out = append(out, replaceJSON{
			Old: versionJSON{Path: r.Old.Path, Version: r.Old.Version},
			New: versionJSON{Path: r.New.Path, Version: r.New.Version},
		})
	}
	return out
}
