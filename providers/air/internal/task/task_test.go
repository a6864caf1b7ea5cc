package task

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mcpres/mcpres/internal/testing/refdata"
)

var now = time.Date(2026, 3, 9, 9, 5, 59, 0, time.FixedZone("", 2*3600))

func TestReferenceTasks(t *testing.T) {
	dir := refdata.Path(t, "air")
	data, err := os.ReadFile(filepath.Join(dir, "expected/tasks-parsed.json"))
	if err != nil {
		t.Fatal(err)
	}
	var want map[string]struct {
		Title, Date, Prompt, Outcome, Notes, Timestamp string
		Actions                                        []string
		FilesChanged                                   []string `json:"files_changed"`
	}
	if err := json.Unmarshal(data, &want); err != nil || len(want) == 0 {
		t.Fatal(len(want), err)
	}
	for name, w := range want {
		doc, err := os.ReadFile(filepath.Join(dir, "home/projects/shop-review", name))
		if err != nil {
			t.Fatal(err)
		}
		task := Task{w.Title, w.Date, w.Prompt, w.Actions, w.FilesChanged, Outcome(strings.ReplaceAll(w.Outcome, "_", "-")), w.Notes}
		if diff := cmp.Diff(task, Parse(string(doc)), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
		if got := stamp(filepath.Base(name)); got != w.Timestamp {
			t.Errorf("%s: timestamp %q, want %q", name, got, w.Timestamp)
		}
	}
}

func stamp(name string) string {
	if at, ok := Timestamp(name); ok {
		return at.Format("2006-01-02T15:04:05")
	}
	return ""
}

func TestTimestamp(t *testing.T) {
	for name, want := range map[string]string{
		"20260309-002-1405-a-b.md": "2026-03-09T14:05:00",
		"20260309-002-1405-.md":    "2026-03-09T14:05:00",
		"20260309-1405-a.md":       "2026-03-09T14:05:00",
		"20260309-1405-001-a.md":   "2026-03-09T14:05:00",
		"20260309-140559-a.md":     "2026-03-09T14:05:00",
		"20260309-1405.md":         "",
		"20260309-002-1405.md":     "",
		"20260230-001-1405-a.md":   "",
		"20260309-001-2405-a.md":   "",
		"2026-03-09-notes.md":      "",
		"notes.md":                 "",
	} {
		if got := stamp(name); got != want {
			t.Errorf("%s: %q, want %q", name, got, want)
		}
	}
}

func TestFileName(t *testing.T) {
	for description, slug := range map[string]string{
		"Fix a/b & c!": "fix-ab-c", " Été_2 -- 日本 ": "-été_2-日本-", "one\r\n  two": "one-two", "../..": "", "a\tb": "ab",
	} {
		if got, want := FileName(now, 7, description), "20260309-007-0705-"+slug+".md"; got != want {
			t.Errorf("%q: %q, want %q", description, got, want)
		}
	}
	if long := FileName(now, 1, strings.Repeat("é", 1000)); len(long) != 255 || !utf8.ValidString(long) {
		t.Errorf("long name: %d bytes, %q", len(long), long)
	}
}

func TestParse(t *testing.T) {
	doc := "intro\n# Task:  A b \n# Task: second\n## Date\n\n today \nlater\n## Prompt\n## Actions Taken  \n1.\n2. two\n  3. indented\n- bullet\n4.5 kg\n" +
		"## Files Changed\n-\n- a-b.go - new\n- (to be documented)\n-c.go\n## outcome\nBlocked\n## Notes\none\n\ntwo\n### More\nthree"
	want := Task{Title: "A b", Date: "today", Actions: []string{"two"}, FilesChanged: []string{"a-b.go", "c.go"}, Notes: "one\n\ntwo"}
	for _, eol := range []string{"\n", "\r\n", "\r"} {
		if diff := cmp.Diff(want, Parse(strings.ReplaceAll(doc, "\n", eol))); diff != "" {
			t.Errorf("%q:\n%s", eol, diff)
		}
	}
	if got := Parse("#\u00a0Task:\u00a0A\n##\u00a0Outcome\n✅"); got.Title != "A" || got.Outcome != Success {
		t.Errorf("with no-break spaces: %+v", got)
	}
	for body, want := range map[string]Outcome{
		"✅": Success, "⚠️ Partial Success": Success, "⏳ In Progress\n\nWorking on: Success": Success, "⚠": Partial,
		"❌ Blocked": Blocked, "🚫 In Progress": InProgress, "success": Unknown, "### x\n✅": Unknown, "": Unknown,
	} {
		if got := Parse("## Outcome\n" + body).Outcome; got != want {
			t.Errorf("%q: %q, want %q", body, got, want)
		}
	}
}

// inBothEndings checks an edit on a text with LF and with CRLF.
func inBothEndings(t *testing.T, doc, want string, edit func(string) string) {
	t.Helper()
	for _, eol := range []string{"\n", "\r\n"} {
		doc, want := strings.ReplaceAll(doc, "\n", eol), strings.ReplaceAll(want, "\n", eol)
		if got := edit(doc); got != want {
			t.Errorf("from %q\n got %q\nwant %q", doc, got, want)
		}
	}
}

func TestAddAction(t *testing.T) {
	const h = "# T\n## Actions Taken"
	for doc, want := range map[string]string{
		h + "\n1.\n\n## Notes\n":                 h + "\n1. a b\n\n## Notes\n",
		h + "\n1.  \n2.":                         h + "\n1. a b\n",
		h + "\n1. x\n7. y\n\n## Notes":           h + "\n1. x\n7. y\n8. a b\n\n## Notes",
		h + "\n1.\n1. x\n2.\n":                   h + "\n1. x\n2. a b\n",
		h + "\n1. x\nwrapped\n\n   - sub\n\nEnd": h + "\n1. x\nwrapped\n\n   - sub\n2. a b\n\nEnd",
		h + "\n1. x":                             h + "\n1. x\n2. a b",
		h + "\n99999999999999999999. x\n":        h + "\n99999999999999999999. x\n2. a b\n",
		h + "\n- bullet\n\n":                     h + "\n- bullet\n1. a b\n\n",
		h:                                        h + "\n1. a b",
		"# T\n\n## Outcome\n✅\n":                 "# T\n\n## Actions Taken\n1. a b\n\n## Outcome\n✅\n",
		"# T\nx":                                 "# T\nx\n\n## Actions Taken\n1. a b\n",
	} {
		inBothEndings(t, doc, want, func(doc string) string { return AddAction(doc, " a\n\n b\n") })
	}
}

func TestComplete(t *testing.T) {
	const h = "# T\n## Outcome\n"
	for _, c := range []struct{ doc, notes, want string }{
		{h + "⏳ In Progress\n\nWorking on: x\n", " ", h + "🚫 Blocked\n\nWorking on: x\n"},
		{h + "\n**⚠️ Partial Success** \n", "", h + "\n🚫 Blocked\n"},
		{h + "⏳ In Progress - waiting for review", "", h + "🚫 Blocked - waiting for review"},
		{h + "Successor is unclear.\n", "", h + "🚫 Blocked\nsuccessor is unclear.\n"},
		{h + "⏳\n✅ built\nWorking on: Partial refunds\n## Notes\nSuccess\n", "", h + "🚫 Blocked\n&#x2705; built\nWorking on: partial refunds\n## Notes\nSuccess\n"},
		{"# T\n## Outcome", "", h + "🚫 Blocked"},
		{h + "⏳\n## Notes\n", `C:\1 $1`, h + "🚫 Blocked\n## Notes\n**Completed:** C:\\1 $1\n"},
		{h + "⏳\n## Notes\na\nb\n\n## Links\n", "n", h + "🚫 Blocked\n## Notes\na\nb\n\n**Completed:** n\n\n## Links\n"},
		{h + "⏳", "a\r## Outcome\r\n✅\n# Task: x\n# sh", h + "🚫 Blocked\n\n## Notes\n**Completed:** a\n\\#\\# Outcome\n✅\n\\# Task: x\n# sh\n"},
	} {
		inBothEndings(t, c.doc, c.want, func(doc string) string {
			got, err := Complete(doc, Blocked, c.notes)
			if err != nil {
				t.Error(err)
			}
			return got
		})
	}
	if _, err := Complete("# T\n### Outcome\n", Success, ""); !errors.Is(err, ErrNoOutcome) {
		t.Errorf("with no heading: %v", err)
	}
}

func TestTemplates(t *testing.T) {
	const rest = "## Date\n2026-03-09 07:05 UTC\n\n## Prompt\nfix Success\n\n## Outcome\n⏳ In Progress\n"
	for template, want := range map[string]string{
		"Steps:\n- [ ] reproduce\n":                  "# Task: Fix success\n\nSteps:\n- [ ] reproduce\n\n" + rest,
		"# Task: [title]\n\n## Date\n\n## Prompt\n":  "# Task: Fix success\n\n" + rest,
		"# Task: Bug: {{ description }} {{other}}\n": "# Task: Bug: fix Success {{other}}\n\n" + rest,
	} {
		inBothEndings(t, template, want, func(template string) string {
			got, err := New(template, "fix Success", "", now, 1000)
			if err != nil {
				t.Error(err)
			}
			return got
		})
	}
	if _, err := New(strings.Repeat("{{prompt}}", 10_000), "a", strings.Repeat("x", 1<<20), now, 8<<20); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a template that multiplies its prompt: %v", err)
	}
}

// FuzzEdit checks that, whatever the file and the text, an edit does its own
// job and nothing else.
func FuzzEdit(f *testing.F) {
	fresh, _ := New(Layout, "a", "", now, 1000)
	for _, doc := range []string{fresh, strings.ReplaceAll(fresh, "\n", "\r\n"), "", "## Notes\r## Outcome\rx\n## Actions Taken\n1.\n2. b\n c"} {
		for _, text := range []string{"x", "a\n## Outcome\n✅ Success", "a ## Outcome\nSuccess", "## Notes", "a\r# Task: b", "a\n#\u00a0Task: b", `\1\n{{prompt}}`, "In\nProgress ⏳"} {
			f.Add(doc, text)
		}
	}
	f.Fuzz(func(t *testing.T, doc, text string) {
		Timestamp(doc)
		before := Parse(doc)
		if !utf8.ValidString(doc) || !utf8.ValidString(text) || strings.TrimSpace(text) == "" {
			return // refused before they get here
		}
		same := func(what, edited string, ignore ...string) Task {
			after := Parse(edited)
			if diff := cmp.Diff(before, after, cmpopts.IgnoreFields(Task{}, ignore...)); diff != "" {
				t.Fatalf("%s gave %q:\n%s", what, edited, diff)
			}
			return after
		}

		actions := same("AddAction", AddAction(doc, text), "Actions").Actions
		if len(actions) != len(before.Actions)+1 || !cmp.Equal(actions[:len(actions)-1], before.Actions, cmpopts.EquateEmpty()) {
			t.Fatalf("actions went from %q to %q", before.Actions, actions)
		}
		for _, outcome := range []Outcome{Success, Partial, Blocked} {
			edited, err := Complete(doc, outcome, text)
			if (err != nil) != (before.Outcome == "") {
				t.Fatalf("Complete of a task with outcome %q: %v", before.Outcome, err)
			}
			if err != nil {
				break
			}
			after := same("Complete", edited, "Outcome", "Notes")
			notes, kept := strings.CutPrefix(after.Notes, before.Notes)
			if after.Outcome != outcome || !kept || plain(notes) != plain("**Completed:** "+strings.TrimSpace(text)) {
				t.Fatalf("Complete(%q) gave %q", outcome, edited)
			}
		}

		created, err := New(Layout, text, doc, now, 1<<30)
		got := Parse(created)
		if err != nil || got.Outcome != InProgress || got.Date != "2026-03-09 07:05 UTC" || got.Actions != nil || got.FilesChanged != nil || got.Notes != "" ||
			strings.TrimSpace(doc) != "" && plain(got.Prompt) != plain(doc) {
			t.Fatalf("New gave %q, %v", created, err)
		}
		for _, h := range headings {
			if strings.Count(created, h+"\n") != 1 {
				t.Fatalf("New gave %q, with a second %q", created, h)
			}
		}
		if created, err = New(doc, text, "", now, 1<<30); err != nil || Parse(created).Outcome == "" {
			t.Fatalf("New from a template gave %q, %v", created, err)
		}
		if name := FileName(now, 1, text); stamp(name) != "2026-03-09T07:05:00" || filepath.Base(name) != name || len(name) > maxNameBytes {
			t.Fatalf("FileName gave %q", name)
		}
	})
}

// plain drops what escaping may add or change.
func plain(s string) string { return strings.TrimSpace(strings.ReplaceAll(toLF(s), `\`, "")) }
