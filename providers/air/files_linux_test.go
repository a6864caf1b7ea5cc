package air

import (
	"fmt"
	"regexp"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/mcpres/mcpres/internal/testing/check"
)

func TestRecentTasksOpensOnlyWhatItReturns(t *testing.T) {
	f := sample(t, Options{})
	for i := range 100 {
		f.write(files{fmt.Sprintf(".air/tasks/20251101-%03d-0900-a.md", i): sampleTask})
	}
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	check.Must(f.t, err)
	defer unix.Close(fd)
	_, err = unix.InotifyAddWatch(fd, f.path(tasksDir), unix.IN_OPEN)
	check.Must(f.t, err)

	var returned []string
	name := regexp.MustCompile(`2025[^/\x00]*\.md`)
	for _, task := range f.tasks() {
		returned = append(returned, name.FindString(task.File))
	}
	events := make([]byte, 1<<16)
	n, err := unix.Read(fd, events)
	check.Must(f.t, err)
	same(t, returned, slices.Compact(name.FindAllString(string(events[:n]), -1)))
}
