package main

import (
	"context"
	"errors"
	"flag"
	"io/fs"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/skills"
)

type skillsFlags struct {
	folders []string
}

// skillFolders are where a workspace keeps skills. The last has AAM's installed packages.
var skillFolders = []string{"skills", ".agents/skills", ".claude/skills", ".aam/packages"}

var skillsGroup = &group{
	name:         "skills",
	base:         "skill://",
	instructions: "has the project's skills, which are instructions for kinds of task. Read a skill's SKILL.md when its description fits.",
	flags: func(flags *flag.FlagSet, s *settings) {
		flags.Func("skills", "also serve the skills in this `folder`; it may be repeated, and turns the skills group on", func(dir string) error {
			if info, err := os.Stat(dir); err != nil || !info.IsDir() {
				return errors.New("no such folder")
			}
			s.skills.folders = append(s.skills.folders, dir)
			return nil
		})
	},
	needs: "SKILL.md (-skills names a folder of skills)",
	useful: func(_ context.Context, w *workspace) bool {
		return len(w.skills.folders) > 0 || w.hasSkillFile()
	},
	add: func(_ context.Context, b *builder, base string) error {
		library := b.skillLibrary()
		b.addToServer(func(server *mcp.Server) {
			if err := library.AddExtension(server, b.mux, base); err != nil {
				b.log.Error("the Skills extension is off", "error", err)
			}
		})
		return b.mux.Add(base, library.Routes()...)
	},
}

// skillLibrary puts the folders of -skills first, so that they win.
func (b *builder) skillLibrary() *skills.Library {
	var folders []skills.Location
	for _, dir := range b.skills.folders {
		folders = append(folders, skills.Location{Dir: dir})
	}
	for _, path := range skillFolders {
		folders = append(folders, skills.Location{Dir: b.root(), Path: path})
	}
	return skills.New(&skills.Options{Logger: b.log, Policy: b.policy()}, folders...)
}

// hasSkillFile looks three levels down. A skill counts even if it is not valid.
func (w *workspace) hasSkillFile() bool {
	for _, folder := range skillFolders {
		for _, levels := range []string{"", "/*", "/*/*", "/*/*/*"} {
			if found, _ := fs.Glob(os.DirFS(w.root()), folder+levels+"/SKILL.md"); len(found) > 0 {
				return true
			}
		}
	}
	return false
}
