package air

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/internal/textenc"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	encoded := func(enc textenc.Encoding, eol string) func(string) string {
		return func(s string) string { return string(enc.Encode([]byte(strings.ReplaceAll(s, "\n", eol)))) }
	}
	// run returns what a client reads, and the files that its edits leave.
	run := func(form func(string) string) (reads, config, task string) {
		f := writable(t)
		f.write(files{configFile: form(sampleConfig), sampleFile: form(sampleTask)})
		portable := strings.NewReplacer(f.home, "~", string(textenc.UTF16LE.Encode([]byte(f.home))[2:]), "~\x00")
		reads = portable.Replace(f.Text("air://config") + f.Text(statusURI))
		f.call("task_update", args{"task_file": sampleFile, "action": "Añadido 😀"})
		f.call("task_complete", args{"task_file": sampleFile, "status": "success", "notes": "a\nb"})
		f.call("link_add", args{"path": "~/other", "relationship": "developer"})
		f.call("classify", args{"update_config": true})
		return reads, portable.Replace(f.file(configFile)), f.file(sampleFile)
	}
	reads, config, task := run(encoded(textenc.UTF8, "\n"))
	contains(t, reads+config, `"build":123456789012345678901234567890`, `"build": 123456789012345678901234567890`, "Tidy the menú")
	for name, form := range map[string]func(string) string{
		"BOM": encoded(textenc.UTF8BOM, "\n"), "CRLF": encoded(textenc.UTF8, "\r\n"), "CR": encoded(textenc.UTF8, "\r"),
		"UTF-16LE": encoded(textenc.UTF16LE, "\r\n"), "UTF-16BE": encoded(textenc.UTF16BE, "\n"),
		"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
		"blank first line": func(s string) string { return "\n" + s },
	} {
		t.Run(name, func(t *testing.T) {
			gotReads, gotConfig, gotTask := run(form)
			same(t, []string{reads, form(config), form(task)}, []string{gotReads, gotConfig, gotTask})
		})
	}
	spaced, _, _ := run(encoded(textenc.UTF8, " \t\n"))
	same(t, reads, spaced)
}

func TestBadConfig(t *testing.T) {
	f := writable(t)
	nested := func(depth int) string {
		return `{"name":"p","mode":"review","x":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
	}
	padded := func(size int) string { return sampleConfig + strings.Repeat(" ", size-len(sampleConfig)) }
	for content, want := range map[string]string{
		"{\n\"name\": \"caf\xe9\"}":    "line 2",
		"{\n\"token\": \"HUSH\",\n}":   "line 3: not valid JSON",
		"{\n// a comment\n}":           "line 2: not valid JSON",
		"{\n<<<<<<< HEAD\n":            "line 2: not valid JSON",
		nested(1001):                   "line 1: nested deeper than the limit of 1000",
		strings.Repeat("[", 8_000_000): "line 1: nested deeper than the limit of 1000",
		padded(8<<20 + 1):              "file is larger than the limit",
	} {
		f.write(files{configFile: content})
		for _, uri := range []string{"air://config", "air://resources/all", "air://context", statusURI} {
			f.fails(uri, configFile+": "+want)
		}
		f.refused("link_add", args{"path": "~/other"}, configFile+": "+want)
		same(t, 1, len(f.tasks()))
	}
	for _, content := range []string{nested(1000), padded(8 << 20)} {
		f.write(files{configFile: content})
		contains(t, f.Text("air://config"), `"name"`)
	}

	check.Must(f.t, os.Truncate(f.path(configFile), 1<<30))
	f.fails("air://config", "larger than the limit")
	f.remove(configFile)
	f.write(files{"../elsewhere.json": sampleConfig})
	f.link(f.path("../elsewhere.json"), configFile)
	f.fails("air://config", "leads outside")
}

func TestBadTasksDoNotHideTheOthers(t *testing.T) {
	f := sample(t, Options{AllowWrite: true, MaxFileBytes: 10_000})
	f.write(files{
		".air/tasks/e.md": "# Task: caf\xe9", ".air/tasks/d.md": strings.Repeat("x", 10_001), "../private.md": "# Task: Private",
		".air/tasks/a.md": "# Task: " + strings.Repeat("é", 4996),
	})
	f.link(f.path("../private.md"), ".air/tasks/c.md")
	f.link("b.md", ".air/tasks/b.md")
	tasks := f.tasks()
	same(t, "Tidy the menú", tasks[0].Description)
	for i, want := range []string{"e.md: line 1", "d.md: file is larger than the limit", "c.md: leads outside", "b.md: too many levels"} {
		got := tasks[i+1]
		contains(t, got.Error, want)
		same(t, "Unknown unknown", fmt.Sprint(got.Description, " ", got.Status))
	}
	same(t, strings.Repeat("é", 2048)+"…", tasks[5].Description)

	f.refused("task_update", args{"task_file": ".air/tasks/e.md", "action": "a"}, ".air/tasks/e.md: line 1")
	f.refused("task_update", args{"task_file": ".air/tasks/a.md", "action": "a"}, "limit of 10000 bytes")
	f.refused("task_create", args{"description": strings.Repeat("x", 4000)}, "limit of 10000 bytes")
}

func TestReadsDuringWritesAreWhole(t *testing.T) {
	f := writable(t)
	var wg sync.WaitGroup
	defer wg.Wait()
	writer := serve(t, f.home, f.root, Options{AllowWrite: true})
	wg.Go(func() {
		for i := range 20 {
			writer.try("task_update", args{"task_file": sampleFile, "action": strings.Repeat("x", 10_000)})
			writer.try("link_add", args{"path": "~/other", "name": fmt.Sprint(i)})
		}
	})
	for range 100 {
		tasks := parse[status](t, f.Text(statusURI)).RecentTasks
		same(t, "1 in-progress", fmt.Sprint(len(tasks), " ", tasks[0].Status))
	}
	wg.Wait()
	same(t, 21, output[status](f, "status", nil).ResourceCount)
}
