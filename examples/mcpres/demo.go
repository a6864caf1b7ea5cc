package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

//go:embed all:demo
var demoFiles embed.FS

// A demoDir is a temporary copy of the sample files. They go on disk so that
// -demo runs the same code as a real workspace, writes and watches included.
type demoDir string

func unpackDemo() (demoDir, error) {
	dir, err := os.MkdirTemp("", "mcpres-demo-")
	if err == nil {
		err = errors.Join(os.CopyFS(dir, demoFiles), demoDir(dir).markClone())
		if err != nil {
			demoDir(dir).remove()
		}
	}
	if err != nil {
		return "", fmt.Errorf("unpacking the demo: %w", err)
	}
	return demoDir(dir), nil
}

func (d demoDir) project() string { return filepath.Join(string(d), "demo", "project") }
func (d demoDir) home() string    { return filepath.Join(string(d), "demo", "home") }
func (d demoDir) remove()         { os.RemoveAll(string(d)) }

// markClone makes the folder of the sample AAM source a clone, at the commit
// that the config names. A .git folder cannot be among the sample files.
func (d demoDir) markClone() error {
	dir := filepath.Join(d.home(), ".aam", "cache", "git", "git.example.com", "studio", "skills", ".git")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "HEAD"), []byte("89e495e7941cf9e40e6980d14a16bf023ccd4c91\n"), 0o666)
}

// commitDemo makes the sample project a git repository in which the open task,
// a cap on scores, is an uncommitted change for air__review to show.
func commitDemo(ctx context.Context, project string) error {
	scores := filepath.Join(project, "repos", "leaderboard", "scores.py")
	withCap, err := os.ReadFile(scores)
	if err != nil {
		return err
	}
	withoutCap := regexp.MustCompile(`.*MAX_SCORE.*\n`).ReplaceAll(withCap, nil)
	if err := os.WriteFile(scores, withoutCap, 0o666); err != nil {
		return err
	}
	// The user's own settings could sign the commit, or run hooks.
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") })
	env = append(env, "GIT_CONFIG_NOSYSTEM=1", "HOME="+project, "XDG_CONFIG_HOME="+project)
	for _, args := range []string{
		"init -q --template=",
		"symbolic-ref HEAD refs/heads/main",
		"add -A",
		"-c user.name=Demo -c user.email=demo@example.com -c maintenance.auto=false commit -q -m Start",
	} {
		cmd := exec.CommandContext(ctx, "git", strings.Fields(args)...)
		cmd.Dir, cmd.Env = project, env
		err = cmd.Run()
		if err != nil {
			break
		}
	}
	return errors.Join(err, os.WriteFile(scores, withCap, 0o666))
}
