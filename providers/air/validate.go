package air

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/providers/air/internal/airconfig"
	"github.com/mcpres/mcpres/providers/air/internal/store"
	"github.com/mcpres/mcpres/providers/internal/confine"
)

// The checks.
const (
	checkAll       = "all"
	checkStructure = "structure"
	checkConfig    = "config"
	checkLinks     = "links"
)

// The messages are AIR's. A status counts these two.
const (
	brokenLink      = "Broken symlink"
	missingResource = "Missing resource"
)

// What a project must have. The review lists also hold for a mixed project.
var (
	developFiles   = []string{configFile}
	developFolders = []string{airDir, tasksDir, contextDir, templatesDir, ".air/agents", ".air/shared"}
	reviewFiles    = []string{"README.md", "CLAUDE.md", configFile, ".gitignore"}
	reviewFolders  = slices.Concat(developFolders, []string{reposDir, "analysis", "analysis/reviews"})
)

type validateInput struct {
	CheckType string `json:"check_type,omitempty" jsonschema:"what to check; all includes the config"`
	Fix       bool   `json:"fix,omitempty" jsonschema:"make again the links under repos/ that are missing or broken; needs a server that allows writing"`
}

type validation struct {
	Valid    bool      `json:"valid"`
	Errors   []problem `json:"errors"`
	Warnings []string  `json:"warnings"`
	Fixed    []string  `json:"fixed"`
}

type problem struct {
	Check   string `json:"check" jsonschema:"structure, config or links"`
	Message string `json:"message"`
}

func (v *validation) errorf(check, format string, args ...any) {
	v.Valid = false
	v.Errors = append(v.Errors, problem{check, fmt.Sprintf(format, args...)})
}

// masked masks the secrets in v's messages, which quote names and paths.
func (v *validation) masked(r *redact.Redactor) *validation {
	for i := range v.Errors {
		v.Errors[i].Message = r.Text(v.Errors[i].Message)
	}
	for _, messages := range [][]string{v.Warnings, v.Fixed} {
		for i := range messages {
			messages[i] = r.Text(messages[i])
		}
	}
	return v
}

func (c *call) validate(ctx context.Context, in validateInput) (*validation, error) {
	if !in.Fix {
		return c.workspace.validate(ctx, c.readConfig(), in.CheckType, nil)
	}
	if !c.opts.AllowWrite {
		return nil, errReadOnly("fix")
	}
	writer, err := c.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer writer.Unlock()
	return c.workspace.validate(ctx, c.readConfig(), in.CheckType, writer)
}

// validate runs a check, and repairs links if it is given a fixer.
func (w *workspace) validate(ctx context.Context, read configReading, check string, fixer *store.Writer) (*validation, error) {
	if err := ctx.Err(); err != nil {
		return nil, err // It may be why the config was not read.
	}
	v := &validation{Valid: true, Errors: []problem{}, Warnings: []string{}, Fixed: []string{}}
	unusable := func(check, what string, err error) {
		if errors.Is(err, errNoConfig) {
			v.errorf(check, "Missing air-config.json")
		} else {
			v.errorf(check, "%s: %v", what, err)
		}
	}

	if check != checkLinks {
		if read.file == nil {
			unusable(checkStructure, "Failed to read config", read.err)
		} else {
			w.checkStructure(v, read.file.Mode())
		}
	}
	if check == checkAll && read.err != nil {
		unusable(checkConfig, "Invalid config", read.err)
	}
	if check == checkStructure {
		return v.masked(w.redactor), nil
	}
	if read.err != nil {
		v.errorf(checkLinks, "Failed to validate resources from config: %v", read.err)
	} else {
		for _, r := range read.cfg.All() {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			w.checkResource(v, r, fixer)
		}
	}
	w.checkRepos(v)
	if read.err == nil {
		w.checkUnlisted(v, read.cfg)
	}
	return v.masked(w.redactor), nil
}

func (w *workspace) checkStructure(v *validation, mode string) {
	if !slices.Contains(airconfig.Modes, mode) {
		v.errorf(checkStructure, "Invalid project mode: %.100s", mode)
		return
	}
	files, folders := reviewFiles, reviewFolders
	if mode == "develop" {
		files, folders = developFiles, developFolders
	}
	for _, name := range files {
		if !exists(w.abs(name)) {
			v.errorf(checkStructure, "Missing required file: %s", name)
		}
	}
	for _, name := range folders {
		if info, err := os.Stat(w.abs(name)); err != nil {
			v.errorf(checkStructure, "Missing directory: %s", name)
		} else if !info.IsDir() {
			v.errorf(checkStructure, "Not a directory: %s", name)
		}
	}
}

func (w *workspace) checkResource(v *validation, r airconfig.Resource, fixer *store.Writer) {
	link := reposDir + "/" + r.Name
	switch {
	case !isElement(r.Name):
		v.errorf(checkLinks, "Invalid resource name: %.300q is not a single path element", r.Name)
	case exists(w.abs(link)):
	case fixer == nil:
		v.errorf(checkLinks, "%s: %s (configured in air-config.json but not found)", missingResource, link)
	case !exists(r.Path):
		v.errorf(checkLinks, "Cannot fix %s: source path does not exist: %s", link, r.Path)
	default:
		fixed := "Recreated symlink: "
		if fixer.RemoveSymlink(link) == nil {
			fixed = "Fixed broken symlink: "
		}
		if err := fixer.Symlink(r.Path, link); err != nil {
			v.errorf(checkLinks, "Cannot fix %s: %s", link, w.clientText(systemError("cannot make the link", err)))
		} else {
			v.Fixed = append(v.Fixed, fixed+link)
		}
	}
}

func (w *workspace) checkRepos(v *validation) {
	entries, err := w.files.ReadDir(reposDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, confine.ErrNotDir) {
		v.errorf(checkLinks, "Failed to list links: %v", err)
	}
	for _, e := range entries {
		switch name := reposDir + "/" + e.Name(); {
		case e.Name() == ".gitkeep":
		case e.Type()&fs.ModeSymlink != 0 && !exists(w.abs(name)):
			v.errorf(checkLinks, "%s: %s", brokenLink, name)
		case e.IsDir() && !exists(w.abs(name+"/.git")):
			v.Warnings = append(v.Warnings, "Not a git repository: "+name)
		}
	}
}

// checkUnlisted warns of each working link that the config does not list. An
// air__link_add that was killed leaves one.
func (w *workspace) checkUnlisted(v *validation, cfg *airconfig.Config) {
	listed := map[string]bool{}
	for _, r := range cfg.All() {
		listed[r.Name] = true
	}
	entries, _ := w.files.ReadDir(reposDir) // checkRepos reports the error.
	for _, e := range entries {
		name := reposDir + "/" + e.Name()
		if e.Type()&fs.ModeSymlink != 0 && !listed[e.Name()] && exists(w.abs(name)) {
			v.Warnings = append(v.Warnings, "Not in air-config.json: "+name+" (air__link_add with this path and name adds it)")
		}
	}
}
