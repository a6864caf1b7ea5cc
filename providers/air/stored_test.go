package air

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
)

// testdata/stored has a folder for each release: the files that its tools wrote,
// and its own answers about them. Add one for each release, and change none.
func TestFilesOfEveryReleaseOpenWhole(t *testing.T) {
	for _, release := range check.Value(os.ReadDir("testdata/stored")) {
		t.Run(release.Name(), func(t *testing.T) {
			home := realPath(t.TempDir())
			f := serve(t, home, filepath.Join(home, "project"), Options{AllowWrite: true})
			check.Must(f.t, os.CopyFS(f.root, os.DirFS(filepath.Join("testdata/stored", release.Name()))))
			answers := parse[map[string]json.RawMessage](t, f.file("answers.json"))
			for _, uri := range []string{"air://config", "air://tasks/recent"} {
				sameJSON(t, string(answers[uri]), f.Text(uri))
			}

			edited := map[string]string{configFile: f.file(configFile)}
			f.write(files{"../more/README.md": ""})
			f.call("link_add", args{"path": "~/more", "name": "added-today"})
			for _, task := range f.tasks() {
				edited[task.File] = f.file(task.File)
				f.call("task_update", args{"task_file": task.File, "action": "added-today"})
			}
			for name, before := range edited {
				rest := f.file(name)
				contains(t, rest, "added-today")
				for line := range strings.Lines(before) {
					var kept bool
					if _, rest, kept = strings.Cut(rest, strings.TrimSuffix(line, "\n")); !kept {
						t.Fatalf("%s lost the line %q", name, line)
					}
				}
			}
		})
	}
}
