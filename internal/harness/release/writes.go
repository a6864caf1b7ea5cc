package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const (
	taskTitle = "Check the café's ✅ Success page"
	linkName  = "extra"
)

// compareWrites has each binary use AIR's writing tools on a fresh copy of the
// demo, and compares their answers and files. Then today's binary must read the
// release's files as the release does, and edit them without losing a line.
func (r *report) compareWrites(root string) error {
	var w *workspace
	var exchanges [2][]exchange
	var files [2]object
	var task string
	for i, binary := range []string{*newBinary, *oldBinary} { // The release's files stay.
		err := os.RemoveAll(root)
		if err == nil {
			w, err = demoFixture.create(root)
		}
		if err != nil {
			return err
		}
		w.name, w.flags = "air-writes", append(w.flags, "-allow-write")
		exchanges[i], err = w.record(binary, versions[1], func(c *client) { task = writeProject(c) })
		if err != nil {
			return err
		}
		for j, e := range exchanges[i] {
			exchanges[i][j].answer, _ = decode([]byte(withoutClock(show(e.answer)))).(object)
		}
		files[i], err = airFiles(w)
		if err != nil {
			return err
		}
	}
	r.compareExchanges(w, versions[1],
		append(exchanges[1], exchange{method: "the files written", answer: files[1]}),
		append(exchanges[0], exchange{answer: files[0]}))

	w.name, w.flags = "air-stored", []string{"-groups", "air"}
	if err := r.compare(w, versions[1], fixture{minResources: 5}.survey); err != nil {
		return err
	}
	w.flags = append(w.flags, "-allow-write")
	return editsKeepAll(w, task)
}

// writeProject uses each tool that writes, and returns the file of its first task.
func writeProject(c *client) (task string) {
	c.connect()
	c.ask("tools/list", object{})
	create := func(arguments object) string {
		file, _ := c.mustCall("air__task_create", arguments)["task_file"].(string)
		return file
	}
	task = create(object{"description": taskTitle, "prompt": "Two lines,\n## one like a heading"})
	c.mustCall("air__task_update", object{"task_file": task, "action": "Read `scores.py`"})
	for _, status := range []string{"success", "partial", "blocked"} {
		file := create(object{"description": "End as " + status, "template": "bug"})
		c.mustCall("air__task_update", object{"task_file": file, "action": "First\nand only"})
		c.mustCall("air__task_complete", object{"task_file": file, "status": status, "notes": "Notes, 日本語"})
	}
	c.mustCall("air__link_add", object{"path": "templates", "name": linkName, "relationship": "developer", "resource_type": "library"})
	c.mustCall("air__classify", object{"update_config": true})
	c.mustCall("air__validate", object{"fix": true})

	c.callTool("air__task_update", object{"task_file": "aam.yaml", "action": "x"})
	c.callTool("air__task_create", object{"description": "x", "template": "none"})
	c.callTool("air__link_add", object{"path": "prompts", "name": linkName})
	return task
}

// mustCall returns the structured content of a tool call that has to succeed.
func (c *client) mustCall(name string, arguments object) object {
	result := c.callTool(name, arguments)
	if c.err == nil && (result == nil || result["isError"] == true) {
		c.err = fmt.Errorf("%s failed: %s", name, show(c.exchanges[len(c.exchanges)-1].answer))
	}
	content, _ := result["structuredContent"].(object)
	return content
}

// clock matches this year's dates with times, as in task files and their names.
var clock = regexp.MustCompile(fmt.Sprintf(`%[1]d\d{4}(-\d{3})-\d{4}|%[1]d-\d\d-\d\d[ T]\d\d:\d\d`, time.Now().UTC().Year()))

func withoutClock(text string) string { return clock.ReplaceAllString(text, "TIME$1") }

// airFiles returns the text of each file in .air, by its path.
func airFiles(w *workspace) (object, error) {
	files := object{}
	err := filepath.WalkDir(filepath.Join(w.dir, ".air"), func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		files[withoutClock(strings.TrimPrefix(path, w.dir))] = withoutClock(string(data))
		return err
	})
	return files, err
}

// editsKeepAll has today's binary add to a task and a config that the release wrote.
func editsKeepAll(w *workspace, task string) error {
	before, err := airFiles(w)
	if err != nil {
		return err
	}
	var read string
	_, err = w.record(*newBinary, versions[1], func(c *client) {
		c.mustCall("air__task_update", object{"task_file": task, "action": "Added today"})
		c.mustCall("air__link_add", object{"path": "prompts", "name": "added-today"})
		read = show(c.read("air://tasks/recent")) + show(c.read("air://config"))
	})
	after, listErr := airFiles(w)
	if err := errors.Join(err, listErr); err != nil {
		return err
	}
	for _, want := range []string{"Check the café's", "End as blocked", linkName, "added-today"} {
		if !strings.Contains(read, want) {
			return fmt.Errorf("today's binary does not show %q in %s", want, read)
		}
	}
	changed := 0
	for path, text := range before {
		rest, _ := after[path].(string)
		if rest != text {
			changed++
		}
		for line := range strings.Lines(text.(string)) {
			var found bool
			_, rest, found = strings.Cut(rest, strings.TrimSuffix(line, "\n"))
			if !found {
				return fmt.Errorf("%s lost the line %q", path, line)
			}
		}
	}
	if changed != 2 {
		return fmt.Errorf("two edits changed %d files", changed)
	}
	fmt.Println("ok   today's binary edits the release's AIR files, and keeps every line")
	return nil
}
