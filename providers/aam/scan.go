package aam

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/textenc"
	"github.com/mcpres/mcpres/resources"
)

// A candidate is an artifact that could be installed from a source.
type candidate struct {
	Name           string `json:"name"`
	Type           string `json:"type"`
	Path           string `json:"path"`
	Description    string `json:"description"`
	HasVendorAgent bool   `json:"has_vendor_agent"`
}

const skillFile = "SKILL.md"

var (
	skippedDirs = strings.Fields(`.aam .git node_modules .venv venv __pycache__ .mypy_cache .ruff_cache
		.pytest_cache dist build .tox .nox .eggs`)
	platformFiles = map[string]string{"CLAUDE.md": "claude-instructions", "AGENTS.md": "codex-instructions"}
)

// A folder is one step of a walk.
type folder struct {
	root        *confine.Root
	path        string // in the clone
	rel         string // from the source's path
	files       []string
	besideSkill bool
}

// walk visits the folders under the source's path in order of name, until
// visit returns false. Like AAM, it enters no linked folder.
func (c *clone) walk(ctx context.Context, visit func(folder) bool) error {
	root, err := folderAt(c.dir).Open(ctx)
	if err != nil {
		return c.explain(err)
	}
	defer root.Close()
	start := path.Clean(c.Path)
	if !isInsidePath(start) {
		return resources.Failf("the path of source %q leads outside its clone", excerpt(c.Name))
	}
	_, err = root.Stat(path.Join(path.Dir(start), skillFile))
	for todo := []folder{{root: root, path: start, rel: ".", besideSkill: err == nil}}; len(todo) > 0; {
		if err := ctx.Err(); err != nil {
			return err
		}
		f := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		entries, err := listFolder(ctx, root, f.path)
		if isMissing(err) || errors.Is(err, confine.ErrNotDir) {
			continue
		}
		if err != nil {
			return c.explain(err)
		}
		for _, e := range entries {
			if !e.IsDir() {
				f.files = append(f.files, e.Name())
			}
		}
		if !visit(f) {
			return nil
		}
		isSkill := slices.Contains(f.files, skillFile)
		for _, e := range slices.Backward(entries) {
			if e.IsDir() && !e.Link && !slices.Contains(skippedDirs, e.Name()) {
				todo = append(todo, folder{root: root, path: e.Path, rel: path.Join(f.rel, e.Name()), besideSkill: isSkill})
			}
		}
	}
	return nil
}

func listFolder(ctx context.Context, root *confine.Root, name string) ([]confine.Entry, error) {
	dir, err := root.OpenDir(ctx, name)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return slices.Collect(dir.Entries("")), nil
}

func (c *clone) scan(ctx context.Context, maxFileBytes int64) ([]candidate, error) {
	found := []candidate{}
	err := c.walk(ctx, func(f folder) bool {
		dirName := filepath.Base(filepath.Join(c.dir, f.path))
		for _, file := range f.files {
			rel, ext := path.Join(f.rel, file), path.Ext(file)
			stem := strings.TrimSuffix(file, ext)
			switch {
			case file == skillFile:
				// One unreadable skill does not hide the others.
				data, _ := f.root.Read(ctx, path.Join(f.path, file), maxFileBytes)
				found = append(found, candidate{dirName, "skill", f.rel, cmp.Or(firstLine(data), "Skill at "+f.rel), false})
			case file == "agent.yaml":
				found = append(found, candidate{dirName, "agent", f.rel, "Agent at " + f.rel, false})
			case f.rel == "." && platformFiles[file] != "":
				found = append(found, candidate{platformFiles[file], "instruction", rel, "Platform instruction at " + rel, false})
			}
			switch {
			case ext == ".yaml" && dirName == "agents" && !f.besideSkill:
				found = append(found, candidate{stem, "agent", rel, "Vendor agent at " + rel, true})
			case ext == ".md" && (dirName == "prompts" || dirName == "commands"):
				found = append(found, candidate{strings.TrimSuffix(stem, ".prompt"), "prompt", rel, "Prompt at " + rel, false})
			case ext == ".md" && dirName == "instructions":
				found = append(found, candidate{stem, "instruction", rel, "Instruction at " + rel, false})
			}
		}
		return true
	})
	return found, err
}

// firstLine returns the first text after any front matter, without the marks
// of a heading, or "".
func firstLine(data []byte) string {
	text, _, err := textenc.Decode(data)
	if err != nil {
		return ""
	}
	inFrontMatter := false
	for line := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = bytes.TrimSpace(line)
		if string(line) == "---" {
			inFrontMatter = !inFrontMatter
			continue
		}
		title := bytes.TrimSpace(bytes.TrimLeft(line, "#"))
		if len(title) > 0 && !inFrontMatter {
			return excerpt(string(title))
		}
	}
	return ""
}
