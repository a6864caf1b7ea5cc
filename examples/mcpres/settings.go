package main

import (
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/mcpres/mcpres/providers/kit"
	"github.com/mcpres/mcpres/providers/mask"
)

// assistantBudget is the budget under -assistant. Claude Code moves a reply of
// over 50,000 characters to a file.
const assistantBudget = 40_000

// settings holds the command line.
type settings struct {
	dir         string
	groups      []string
	demo        bool
	assistant   bool
	tools       bool
	budget      int
	hideIgnored bool
	hidden      bool
	include     []string
	masked      bool
	verbose     bool

	// The flags of groups. Each type is in its group's file.
	air     airFlags
	crinkle crinkleFlags
	skills  skillsFlags
	connect connectFlags

	// The flags and arguments of commands.
	serve serveFlags

	json   bool   // list
	output string // read, watch
	diff   bool   // watch
	uri    string // read, watch

	paths    []string   // check
	findings checkFlags // check
}

// addCommonFlags declares the flags that every command takes.
func (s *settings) addCommonFlags(fs *flag.FlagSet) {
	fs.StringVar(&s.dir, "dir", "", "the workspace `folder` (default: the working directory; for air, AIR_PROJECT_ROOT comes first)")
	fs.Func("groups", "serve this `list` of "+strings.Join(allGroupNames(), ", ")+" (default: files, and those that the folder has a use for)",
		func(value string) (err error) {
			s.groups, err = parseGroups(value)
			return err
		})
	fs.BoolVar(&s.demo, "demo", false, "serve a built-in sample workspace and game, with the groups that they have a use for")
	fs.BoolVar(&s.assistant, "assistant", false, fmt.Sprintf("suit a model: short for -tools -budget %d", assistantBudget))
	fs.BoolVar(&s.tools, "tools", false, "also offer resources as tools, for clients that ignore resources")
	fs.IntVar(&s.budget, "budget", 0, "cut each reply to this many `bytes`, and say how to go on (default: no cutting)")
	fs.BoolVar(&s.hideIgnored, "hide-ignored", true, "do not serve what git ignores, node_modules or virtual environments")
	fs.BoolVar(&s.hidden, "hidden", false, "also serve untracked names that start with a dot, but never .git or a credential file")
	fs.Func("include", "serve the paths that match this `glob`, whatever hides them; it may be repeated", func(glob string) error {
		s.include = append(s.include, glob)
		return nil
	})
	fs.BoolVar(&s.masked, "mask", true, "mask the secrets in what files and crinkle serve")
	fs.BoolVar(&s.verbose, "v", false, "log each read to standard error")
	for _, g := range groups {
		if g.flags != nil {
			g.flags(fs, s)
		}
	}
}

// applyAssistant sets the flags that -assistant stands for, unless they were given.
func (s *settings) applyAssistant(fs *flag.FlagSet) {
	given := map[string]bool{}
	fs.Visit(func(f *flag.Flag) { given[f.Name] = true })
	s.tools = s.tools || !given["tools"]
	if !given["budget"] {
		s.budget = assistantBudget
	}
}

// check reports flags that cannot work.
func (s *settings) check() error {
	switch {
	case s.demo && s.dir != "":
		return errors.New("-demo has its own workspace, and cannot be used with -dir")
	case s.budget < 0:
		return errors.New("-budget is a number of bytes, or 0 for none")
	}
	if s.dir != "" {
		if info, err := os.Stat(s.dir); err != nil || !info.IsDir() {
			return fmt.Errorf("-dir %s: no such folder", s.dir)
		}
	}
	return s.connect.check()
}

func (s *settings) policy() kit.Policy {
	return kit.Policy{ShowIgnored: !s.hideIgnored, Hidden: s.hidden, Include: s.include}
}

func (s *settings) mask() *mask.Options { return &mask.Options{Off: !s.masked} }

func (s *settings) logger() *slog.Logger { return slog.New(slog.NewTextHandler(os.Stderr, nil)) }

func splitList(value string) ([]string, error) {
	items := strings.Fields(strings.ReplaceAll(value, ",", " "))
	if len(items) == 0 {
		return nil, errors.New("the list is empty")
	}
	return items, nil
}
