//go:build unix

package main

import (
	"os"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
)

func TestWatchThroughExec(t *testing.T) {
	self, err := os.Executable()
	check.Must(t, err)
	dir := save(t, t.TempDir(), "f", "one")
	cmd := mcpres(t, "watch", "file:///f", "-exec", self, "serve", "-groups", "files", "-dir", dir)
	lines := start(t, cmd)
	next(t, lines, "one")
	save(t, dir, "f", "two")
	next(t, lines, "two")
	stop(t, cmd, os.Interrupt, lines) // the lines end only once the upstream has exited too
}

func TestExecOfAProgramThatIsNoServer(t *testing.T) {
	for range 5 { // it ends sometimes before we write to it, and sometimes after
		_, stderr := output(t, mcpres(t, "list", "-exec", "/bin/sh", "-c", "exit"), 1)
		contains(t, stderr, "closed the connection")
	}
}

func TestExecKeepsTokensFromTheProgram(t *testing.T) {
	cmd := mcpres(t, "list", "-exec", "/bin/sh", "-c", "export -p >&2; echo OTHER=$OTHER >&2")
	cmd.Env = append(cmd.Env, "MCPRES_TOKEN=our-key", "MCPRES_CONNECT_TOKEN=our-key", "OTHER=passed")
	_, stderr := output(t, cmd, 1)
	if strings.Contains(stderr, "our-key") || !strings.Contains(stderr, "OTHER=passed") {
		t.Error("want the program to have the environment, but not the tokens")
	}
}
