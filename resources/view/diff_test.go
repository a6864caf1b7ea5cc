package view_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
)

// edited returns a text of lines that repeat, and that a diff could take for its
// own, and the same after a few edits.
func edited(r *rand.Rand) (before, after string) {
	pieces := []string{"a\n", "b\n", "\n", "a\r\n", "é", "a", "--- a\n", "+++ b\n", "@@ -1 +1 @@\n", "\\ No newline at end of file\n", "-\n", " \n"}
	pieces = pieces[:1+r.IntN(len(pieces))]
	some := func(most int) (list []string) {
		for range r.IntN(most + 1) {
			piece := pieces[r.IntN(len(pieces))]
			if r.IntN(4) == 0 {
				piece = fmt.Sprintln(r.IntN(100))
			}
			list = append(list, piece)
		}
		return list
	}
	list := some(1 << r.IntN(8))
	before = strings.Join(list, "")
	for range 1 + r.IntN(4) {
		at := r.IntN(len(list) + 1)
		list = slices.Replace(list, at, min(len(list), at+r.IntN(1<<r.IntN(5))), some(3)...)
	}
	return before, strings.Join(list, "")
}

// checkPatches has each patch tool of this machine apply the diffs of the pairs.
func checkPatches(t *testing.T, mimeType string, pairs [][2]string, asDiffed func(string) string) {
	doc := newDocument(mimeType, "")
	c := connect(t, 0, doc.route())
	var patch strings.Builder
	for i, pair := range pairs {
		doc.set(pair[0])
		next := readChange(t, c, "app://doc?since=now").Next
		doc.set(pair[1])
		got := readChange(t, c, next)
		if got.Changed != (pair[0] != pair[1]) {
			t.Errorf("%q: got %+v", pair, got)
		}
		patch.WriteString(strings.Replace(got.Diff, "--- before\n+++ after\n", fmt.Sprintf("--- a/%d\n+++ b/%[1]d\n", i), 1))
	}
	tools := [][]string{{"git", "apply", "--whitespace=nowarn"}}
	if _, err := exec.LookPath("patch"); err == nil {
		tools = append(tools, []string{"patch", "-p1", "--binary", "--fuzz=0", "--force"})
	}
	for _, tool := range tools {
		dir := t.TempDir()
		name := func(i int) string { return filepath.Join(dir, fmt.Sprint(i)) }
		for i, pair := range pairs {
			check.Must(t, os.WriteFile(name(i), []byte(asDiffed(pair[0])), 0o666))
		}
		cmd := exec.Command(tool[0], tool[1:]...)
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(patch.String())
		cmd.Env = append(os.Environ(), "GIT_CEILING_DIRECTORIES="+filepath.Dir(dir), "GIT_CONFIG_GLOBAL="+os.DevNull)
		if out, err := cmd.CombinedOutput(); err != nil || bytes.Contains(out, []byte("offset")) {
			t.Fatalf("%s: %v\n%s", tool[0], err, out)
		}
		for i, pair := range pairs {
			if got := string(check.Value(os.ReadFile(name(i)))); got != asDiffed(pair[1]) {
				t.Fatalf("%s turned %.300q into %.300q, want %.300q", tool[0], pair[0], got, pair[1])
			}
		}
	}
}

func TestPatchTurnsTheOldTextIntoTheNew(t *testing.T) {
	r := rand.New(rand.NewPCG(26, 1))
	pairs := [][2]string{{"", "a"}, {"a", ""}, {"a", "a\n"}, {"a\n", "a"}, {"\n", ""}}
	for range 400 {
		before, after := edited(r)
		unrelated, _ := edited(r)
		pairs = append(pairs, [2]string{before, after}, [2]string{before, unrelated})
	}
	// These have too many lines to compare.
	many := strings.Repeat("\n", 530_000)
	pairs = append(pairs, [2]string{numberedLines(9) + "a" + many + "a\n" + numberedLines(9), numberedLines(9) + "b" + many + "b\n" + numberedLines(9)})
	checkPatches(t, "text/plain", pairs, func(text string) string { return text })
}

func TestPatchTurnsTheOldJSONIntoTheNew(t *testing.T) {
	r := rand.New(rand.NewPCG(26, 2))
	var pairs [][2]string
	for range 100 {
		before, after := edited(r)
		asObject := func(text string) string { return asJSON(map[string]any{"lines": strings.Split(text, "\n")}) }
		pairs = append(pairs, [2]string{asObject(before), asObject(after)})
	}
	checkPatches(t, "application/json", pairs, func(text string) string {
		return string(check.Value(json.MarshalIndent(json.RawMessage(text), "", "  "))) + "\n"
	})
}
