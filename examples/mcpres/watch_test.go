//go:build unix

package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestWatchDiff(t *testing.T) {
	cmd := mcpres(t, "watch", "-diff", "-groups", "files", "file:///f?lines=2-")
	replace := func(text string) { // in one step, so that no empty file is seen
		if err := os.Rename(filepath.Join(save(t, t.TempDir(), "f", text), "f"), filepath.Join(cmd.Dir, "f")); err != nil {
			t.Fatal(err)
		}
	}
	replace("title\none\n")
	lines := start(t, cmd)
	next(t, lines, "one")
	for _, change := range [][2]string{{"one", "two"}, {"two", "three"}} {
		replace("title\n" + change[1] + "\n")
		for _, want := range []string{"--- before", "+++ after", "@@ -1,1 +1,1 @@", "-" + change[0], "+" + change[1]} {
			next(t, lines, want)
		}
	}
	stop(t, cmd, os.Interrupt, lines)
}
