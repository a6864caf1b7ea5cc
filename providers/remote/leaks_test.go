package remote_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/remote"
	"github.com/mcpres/mcpres/resources"
)

// watchForLeaks returns a function that fails the test if there are then more
// descriptors or child processes than now. It counts them only on Linux.
func watchForLeaks(t *testing.T) func() {
	gc := debug.SetGCPercent(-1) // a collection would close a file that was forgotten
	t.Cleanup(func() { debug.SetGCPercent(gc) })
	count := func() (descriptors, children int) {
		for _, path := range check.Value(filepath.Glob("/proc/self/fd/*")) {
			if target, _ := os.Readlink(path); !strings.Contains(target, ":[event") { // the runtime's poller
				descriptors++
			}
		}
		for _, path := range check.Value(filepath.Glob("/proc/[0-9]*/status")) {
			if status, _ := os.ReadFile(path); strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", os.Getpid())) {
				children++
			}
		}
		return descriptors, children
	}
	descriptors, children := count()
	return func() {
		check.Eventually(t, "no descriptor or process is left", func() bool {
			d, c := count()
			return d <= descriptors && c <= children
		})
	}
}

// isRunning reports whether a process exists, other than as a zombie.
func isRunning(pid string) bool {
	status, err := os.ReadFile("/proc/" + pid + "/status")
	return err == nil && !strings.Contains(string(status), "\nState:\tZ")
}

func needLinux(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it looks in /proc")
	}
}

func testProgramsChildrenEndWithIt(t *testing.T) {
	needLinux(t)
	// The helper holds the output open and ignores SIGTERM. The server ignores the end of its input.
	const script = `(trap "" TERM; exec sleep 60) & echo $! >&2; "$0" serve lingers 2>/dev/null; true`
	var helpers record
	mux := resources.NewMux(nil)
	upstream := mount(t, mux, program(&helpers, "sh", "-c", script, self), remote.Options{})
	_, err := mux.Read(t.Context(), "m://crash")
	contains(t, fmt.Sprint(err), "unavailable")
	server := strings.Fields(check.Value(mux.Read(t.Context(), "m://session")).Contents[0].Text)[0]
	pids := append(strings.Fields(helpers.String()), server)
	equal(t, fmt.Sprint(isRunning(pids[0]), isRunning(pids[1]), isRunning(pids[2])), "false true true")

	upstream.Close()
	check.Eventually(t, "they have ended", func() bool { return !isRunning(pids[1]) && !isRunning(pids[2]) })
}

func testFailedMountLeavesNoProgram(t *testing.T) {
	needLinux(t)
	var pids record
	_, err := remote.Mount(t.Context(), resources.NewMux(nil), program(&pids, "sh", "-c", "sleep 60 & echo $! >&2; wait"),
		&remote.Options{Timeout: patience / 100, Logger: quiet})
	contains(t, fmt.Sprint(err), "no answer within")
	check.Eventually(t, "it has started", func() bool { return pids.String() != "" })
	for _, pid := range strings.Fields(pids.String()) {
		equal(t, isRunning(pid), false)
	}
}
