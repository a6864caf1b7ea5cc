//go:build unix

package aam_test

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/aam"
)

func TestSpecialFiles(t *testing.T) {
	f := newFixture(t, aam.Options{})
	fifo := func(file string) { check.Must(f.t, unix.Mkfifo(f.path(file), 0o644)) }
	f.wantRefusal(fifo, "not a regular file")
	f.wantRefusal(func(file string) { check.Must(f.t, os.Symlink(f.path(file), f.path(file))) }, "too many levels")

	f.write(kit+".git/config", "")
	fifo(kit + ".git/HEAD")
	fifo(kit + "SKILL.md")
	f.wantFailure("sources/lab--kit", "~/.aam/cache/git/git.example.com/lab/kit/.git/HEAD: not a regular file")
	f.wantText("sources/lab--kit/candidates", "[]")
}

func TestUnreadableFiles(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root reads everything")
	}
	f := newFixture(t, aam.Options{})
	f.wantRefusal(func(file string) { check.Must(f.t, os.WriteFile(f.path(file), nil, 0)) }, "permission denied")
}

// moveAndLink moves a file or folder and leaves a link in its place.
func (f *fixture) moveAndLink(from, to string) {
	check.Must(f.t, os.Rename(f.path(from), f.path(to)))
	check.Must(f.t, os.Symlink(f.path(to), f.path(from)))
}

func TestLinks(t *testing.T) {
	f := newFixture(t, aam.Options{})
	f.moveAndLink(globalConfig, "dotfiles.yaml")
	f.wantPart("registries", "café")
	f.moveAndLink("project/.aam/packages/notes", "project/notes")
	f.wantPart("packages/installed", notesCounted)

	f.moveAndLink("project/.aam/packages", "packages")
	f.wantPart("packages/installed", `"artifact_count":0,"artifacts":{},"checksum":"sha256:00ff"`)
	f.wantFailure("packages/lab--lint", "leads outside")
	f.moveAndLink(ownManifest, "outside.yaml")
	f.wantText("manifest", `{"error":"YAML parse error: aam.yaml: leads outside the root folder"}`)
	f.moveAndLink("project/.aam", "outside")
	f.wantFailure("config", "leads outside")
	f.wantFailure("packages/installed", "leads outside")
}

func TestLinksInAClone(t *testing.T) {
	f := newFixture(t, aam.Options{})
	f.write(kit+".git/HEAD", "")
	f.write(kit+"a/SKILL.md", "HUSH")
	f.write(kit+"b/SKILL.md", "HUSH")
	f.moveAndLink(kit+"a/SKILL.md", "outside.md")
	f.moveAndLink(kit+"b", "outside")
	check.Must(f.t, os.Symlink(".", f.path(kit+"again")))
	f.wantText("sources/lab--kit/candidates", "[]")
	f.source("path: b")
	f.wantFailure("sources/lab--kit/candidates", "kit/b: leads outside")
}
