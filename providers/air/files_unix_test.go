//go:build linux || darwin

package air

import (
	"os"
	"syscall"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
)

func TestWritesKeepModeAndOwner(t *testing.T) {
	f := writable(t)
	describe := func(name string) []uint32 {
		info, err := os.Stat(f.path(name))
		check.Must(f.t, err)
		st := info.Sys().(*syscall.Stat_t)
		return []uint32{uint32(info.Mode()), st.Uid, st.Gid}
	}
	check.Must(f.t, os.Chmod(f.path(sampleFile), 0o666))
	check.Must(f.t, os.Chmod(f.path(configFile), 0o640))
	if os.Getuid() == 0 {
		check.Must(f.t, os.Chown(f.path(configFile), 1234, 5678))
	}
	task, config := describe(sampleFile), describe(configFile)
	f.call("task_update", args{"task_file": sampleFile, "action": "a"})
	f.call("link_add", args{"path": "~/other"})
	same(t, task, describe(sampleFile))
	same(t, config, describe(configFile))
}

func TestFIFOsDoNotHang(t *testing.T) {
	f := writable(t)
	f.commit()
	for _, name := range []string{".air/tasks/a.md", ".air/context/a.md", ".air/templates/a.md", "../lib/package.json", "../lib/a.py"} {
		check.Must(f.t, syscall.Mkfifo(f.path(name), 0o644))
	}
	contains(t, f.tasks()[1].Error, "not a regular file")
	contains(t, output[review](f, "review", nil).Context.SkippedStandards[0], "not a regular file")
	f.call("classify", nil)
	f.refused("task_update", args{"task_file": ".air/tasks/a.md", "action": "a"}, "not a regular file")
	f.refused("task_create", args{"description": "a", "template": "a"}, "not a regular file")
	for _, name := range []string{configFile, tasksDir, reposDir} {
		f.remove(name)
		check.Must(f.t, syscall.Mkfifo(f.path(name), 0o644))
	}
	f.fails("air://config", "not a regular file")
	f.fails("air://tasks/recent", "not a folder")
	same(t, false, output[validation](f, "validate", args{"fix": true}).Valid)
}

func TestPermissions(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root may read and write anything")
	}
	f := writable(t)
	chmod := func(name string, mode os.FileMode) {
		check.Must(f.t, os.Chmod(f.path(name), mode))
		t.Cleanup(func() { _ = os.Chmod(f.path(name), 0o755) })
	}
	f.write(files{".air/tasks/a.md": sampleTask, "../lib/private/a.py": ""})
	chmod(".air/tasks/a.md", 0)
	contains(t, f.tasks()[1].Error, "permission denied")
	chmod(sampleFile, 0o444)
	f.refused("task_update", args{"task_file": sampleFile, "action": "a"}, "cannot write "+sampleFile+": permission denied")
	chmod(tasksDir, 0o555)
	f.refused("task_create", args{"description": "a"}, "permission denied")
	chmod("../lib/private", 0)
	same(t, "Go", output[classifyOutput](f, "classify", nil).Classifications[0].TechnologyStack)
	chmod("../lib", 0)
	f.refused("classify", args{"resource_name": "lib"}, "permission denied")
}
