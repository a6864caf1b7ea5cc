//go:build unix

package jinja_test

import (
	"os"
	"syscall"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
)

func TestLinksAndSpecialFiles(t *testing.T) {
	s, outside := newSite(t, nil), newSite(t, nil)
	outside.save("a.j2", "secret")
	for _, name := range []string{"a.j2", "notes.txt", ".hidden/a.j2"} {
		s.save(name, "{{ a }}")
	}
	for link, target := range map[string]string{
		"good.j2": "a.j2", "out.j2": outside.path("a.j2"), "out": outside.dir,
		"text.j2": "notes.txt", "hidden.j2": ".hidden/a.j2", "loop.j2": "loop.j2",
	} {
		check.Must(t, os.Symlink(target, s.path(link)))
	}
	check.Must(t, syscall.Mkfifo(s.path("fifo.j2"), 0o644))

	for _, name := range []string{"out.j2", "out/a.j2", "text.j2"} {
		s.refusesBoth(name, "not found")
	}
	s.refusesBoth("hidden.j2", "not served")
	s.refusesBoth("loop.j2", "loop.j2", "symbolic links")
	s.refusesBoth("fifo.j2", "fifo.j2", "not a regular file")
	if got := s.complete(""); got != "a.j2 good.j2" {
		t.Errorf("completion: %s", got)
	}
	if stats := s.ast("good.j2").Stats; stats.NodeCount != 3 {
		t.Errorf("stats: %+v", stats)
	}
	if os.Getuid() != 0 {
		check.Must(t, os.Chmod(s.path("a.j2"), 0))
		s.refusesBoth("a.j2", "a.j2", "permission denied")
	}
}

func TestFileReplacedDuringReads(t *testing.T) {
	s := newSite(t, nil)
	s.save("a.j2", "{{ a }}")
	done := make(chan error)
	go func() {
		var err error
		for i := 0; i < 200 && err == nil; i++ {
			if err = os.WriteFile(s.path("new"), []byte([]string{"{{ a }}", "{{ longer }}"}[i%2]), 0o644); err == nil {
				err = os.Rename(s.path("new"), s.path("a.j2"))
			}
		}
		done <- err
	}()
	for range 200 {
		if found := s.diagnostics("a.j2"); len(found) > 0 {
			t.Errorf("a torn read: %v", found)
		}
	}
	check.Must(t, <-done)
}

func TestWatchStaysInsideTheRoot(t *testing.T) {
	s, outside := newSite(t, nil), newProject(t, nil, tree{"a.j2": ""})
	check.Must(t, os.Symlink(outside.path("a.j2"), s.path("out.j2")))
	check.Must(t, os.Symlink(outside.dir, s.path("out")))
	s.save("page.j2", "{% include 'out/a.j2' %}")
	var watches []<-chan struct{}
	for _, watched := range []string{uri("out.j2", "ast"), uri("out/a.j2", "diagnostics"), uri("page.j2", "diagnostics")} {
		changes, err := s.Watch(watched)
		check.Must(t, err)
		watches = append(watches, changes)
	}
	outside.save("a.j2", "{{ changed }}")
	sentinel := check.Value(s.Watch(uri("later.j2", "ast")))
	s.save("later.j2", "")
	await(t, sentinel, "a later save", func() bool { return true })
	for i, changes := range watches {
		select {
		case <-changes:
			t.Errorf("watch %d told of a file outside the root", i)
		default:
		}
	}
	check.Must(t, os.Remove(s.path("out.j2")))
	s.save("out.j2", "")
	await(t, watches[0], "a file in the link's place", func() bool { return true })
}
