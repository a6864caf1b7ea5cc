package watch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"
	"go.uber.org/goleak"

	"github.com/mcpres/mcpres/internal/testing/check"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// useHub gives the test a hub of its own and a fresh working directory, and
// checks that the hub goes away with the test's subscriptions.
func useHub(t testing.TB) *hub {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check.Must(t, err)
	t.Chdir(dir)
	h := acquireHub()
	t.Cleanup(func() {
		check.Eventually(t, "all watches to go", func() bool {
			h.mu.Lock()
			defer h.mu.Unlock()
			return len(h.folders) == 0 && (h.watcher == nil || len(h.watcher.WatchList()) == 0)
		})
		h.release()
		check.Eventually(t, "the watcher to close", func() bool {
			shared.Lock()
			defer shared.Unlock()
			return shared.hub == nil
		})
	})
	return h
}

// pollOften shortens the wait for polling in the next hub that is made.
func pollOften(t *testing.T) {
	usual := pollInterval
	pollInterval = 20 * time.Millisecond
	t.Cleanup(func() { pollInterval = usual })
}

func write(t testing.TB, name, text string) {
	t.Helper()
	check.Must(t, os.MkdirAll(filepath.Dir(name), 0o700))
	check.Must(t, os.WriteFile(name, []byte(text), 0o600))
}

func link(t *testing.T, target, name string) {
	if err := os.Symlink(target, name+".new"); err != nil {
		t.Skip("no symbolic links:", err)
	}
	check.Must(t, os.Rename(name+".new", name))
}

// A reader reads a file at each announcement, as a client would.
type reader struct {
	t     testing.TB
	text  atomic.Value
	calls atomic.Int64
}

const missing = "(missing)"

func follow(t testing.TB, file string, paths func() []string) *reader {
	r := &reader{t: t}
	check.Must(t, Paths(t.Context(), paths, func() {
		r.calls.Add(1)
		data, err := os.ReadFile(file)
		if err != nil {
			data = []byte(missing)
		}
		r.text.Store(string(data))
	}))
	return r
}

func (r *reader) sees(text string) {
	r.t.Helper()
	check.Eventually(r.t, strconv.Quote(text), func() bool { return r.text.Load() == text })
}

// stillSees shows that the watch outlived whatever came before.
func (r *reader) stillSees(file string) {
	r.t.Helper()
	time.Sleep(4 * settle)
	write(r.t, file, "later")
	r.sees("later")
}

func TestChanges(t *testing.T) {
	const file = "a/b/c/f"
	for name, change := range map[string]func(*testing.T, *reader){
		"write": func(t *testing.T, _ *reader) { write(t, file, "new") },
		"save by rename": func(t *testing.T, _ *reader) {
			write(t, file+"~", "new")
			check.Must(t, os.Rename(file+"~", file))
		},
		"delete and create": func(t *testing.T, r *reader) {
			check.Must(t, os.Remove(file))
			r.sees(missing)
			write(t, file, "new")
		},
		"parents come later": func(t *testing.T, r *reader) {
			check.Must(t, os.RemoveAll("a"))
			r.sees(missing)
			write(t, file, "new")
		},
		"parents made again at once": func(t *testing.T, _ *reader) {
			check.Must(t, os.RemoveAll("a"))
			write(t, file, "new")
		},
		"ancestor swapped": func(t *testing.T, _ *reader) {
			write(t, "next/b/c/f", "new")
			check.Must(t, errors.Join(os.Rename("a", "old"), os.Rename("next", "a")))
		},
		"ancestor was a file": func(t *testing.T, r *reader) {
			check.Must(t, os.RemoveAll("a"))
			write(t, "a", "")
			r.sees(missing)
			check.Must(t, os.Remove("a"))
			write(t, file, "new")
		},
		"link target written": func(t *testing.T, r *reader) {
			write(t, "x/y", "linked")
			link(t, "../../../x/y", file)
			r.sees("linked")
			write(t, "x/y", "new")
		},
		"linked folder repointed": func(t *testing.T, r *reader) {
			write(t, "v1/f", "one")
			write(t, "v2/f", "new")
			link(t, "v1", "current")
			target, _ := filepath.Abs("current/f")
			link(t, target, file)
			r.sees("one")
			link(t, "v2", "current")
		},
		"link loop mended": func(t *testing.T, r *reader) {
			link(t, "f", "a/b/c/g")
			link(t, "g", file)
			r.sees(missing)
			check.Must(t, os.Remove("a/b/c/g"))
			write(t, "a/b/c/g", "new")
		},
	} {
		t.Run(name, func(t *testing.T) {
			useHub(t)
			write(t, file, "old")
			r := follow(t, file, Fixed(file))
			change(t, r)
			r.sees("new")
			r.stillSees(file)
		})
	}
}

func TestOnlyTheWatchedTriggers(t *testing.T) {
	useHub(t)
	write(t, "d/f", "")
	write(t, "d/sub/g", "")
	file, folder := follow(t, "d/f", Fixed("d/f")), follow(t, "d/sibling", Fixed("d"))
	// By a second call of this one, the others have had their turn.
	last := follow(t, "beside", Fixed("beside"))
	waitTurn := func() {
		for range 2 {
			text := strconv.Itoa(int(last.calls.Load()))
			write(t, "beside", text)
			last.sees(text)
		}
	}
	write(t, "d/sub/g", "deeper")
	waitTurn()
	if n := folder.calls.Load(); n != 0 {
		t.Errorf("folder: %d calls", n)
	}
	write(t, "d/sibling", "new")
	folder.sees("new")
	waitTurn()
	if n := file.calls.Load(); n != 0 {
		t.Errorf("file: %d calls", n)
	}
}

func TestPathsAskedAgain(t *testing.T) {
	useHub(t)
	write(t, "top/x", "")
	r := follow(t, "top/1/2/3/4/5/6/f", func() (dirs []string) {
		_ = filepath.WalkDir("top", func(path string, d fs.DirEntry, err error) error {
			if err == nil && d.IsDir() {
				dirs = append(dirs, path)
			}
			return nil
		})
		return dirs
	})
	write(t, "top/1/2/3/4/5/6/f", "new")
	r.sees("new")
	r.stillSees("top/1/2/3/4/5/6/f")
}

func TestBurst(t *testing.T) {
	useHub(t)
	r := follow(t, "f", Fixed("f"))
	start := time.Now()
	for i := range 500 {
		write(t, "f", strconv.Itoa(i))
	}
	r.sees("499")
	if n, most := r.calls.Load(), int64(time.Since(start)/settle); n > most {
		t.Errorf("%d calls, want at most %d", n, most)
	}
}

func TestOverflow(t *testing.T) {
	h := useHub(t)
	write(t, "d/f", "old")
	r := follow(t, "d/f", Fixed("d/f"))
	h.mu.Lock() // so that events pile up until they are dropped
	for i := range maxPending + 1 {
		h.inbox.put(fsnotify.Event{Name: strconv.Itoa(i), Op: fsnotify.Write}, false)
	}
	err := errors.Join(os.RemoveAll("d"), os.Mkdir("d", 0o700), os.WriteFile("d/f", []byte("new"), 0o600))
	h.mu.Unlock()
	check.Must(t, err)
	r.sees("new")
	r.stillSees("d/f")

	calls := r.calls.Load()
	h.watcher.Errors <- fsnotify.ErrEventOverflow
	check.Eventually(t, "a call after the system's overflow", func() bool { return r.calls.Load() > calls })
}

func TestPolledAncestors(t *testing.T) {
	pollOften(t)
	h := useHub(t)
	h.pollAncestors = true
	write(t, "a/b/c/f", "old")
	r := follow(t, "a/b/c/f", Fixed("a/b/c/f"))
	if list := h.watcher.WatchList(); len(list) != 1 {
		t.Errorf("watching %q, want only the file's folder", list)
	}
	check.Must(t, os.Rename("a", "old"))
	write(t, "a/b/c/f", "new")
	r.sees("new")
	r.stillSees("a/b/c/f")
}

func TestWatchLostInSilence(t *testing.T) {
	pollOften(t)
	h := useHub(t)
	write(t, "d/f", "old")
	file, folder := follow(t, "d/f", Fixed("d/f")), follow(t, "d/f", Fixed("d"))
	for _, path := range h.watcher.WatchList() {
		check.Must(t, h.watcher.Remove(path))
	}
	write(t, "d/f", "new")
	file.sees("new")
	file.stillSees("d/f")
	folder.sees("later")
}

func TestSlowSubscriberDelaysNobody(t *testing.T) {
	useHub(t)
	check.Must(t, Paths(t.Context(), Fixed("f"), func() { <-t.Context().Done() }))
	r := follow(t, "f", Fixed("f"))
	write(t, "f", "new")
	r.sees("new")
	r.stillSees("f")
}

func TestEnd(t *testing.T) {
	useHub(t)
	ctx, cancel := context.WithCancel(t.Context())
	check.Must(t, Paths(ctx, Fixed("f"), func() { t.Error("called after the end") }))
	r := follow(t, "f", Fixed("f"))
	cancel()
	r.stillSees("f")
	if err := Paths(ctx, Fixed("f"), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("with an ended context: %v", err)
	}
}

func TestManySubscriptions(t *testing.T) {
	useHub(t)
	const folders, each = 50, 60
	var told sync.WaitGroup
	for i := range folders {
		write(t, fmt.Sprintf("%d/f", i), "old")
		for range each {
			told.Add(1)
			check.Must(t, Paths(t.Context(), Fixed(fmt.Sprintf("%d/f", i)), sync.OnceFunc(told.Done)))
		}
	}
	for i := range folders {
		write(t, fmt.Sprintf("%d/f", i), "new")
	}
	told.Wait()
}

// BenchmarkSave measures from a write until all subscribers are told.
func BenchmarkSave(b *testing.B) {
	for _, n := range []int{1, 1000} {
		b.Run(fmt.Sprint("subscriptions=", n), func(b *testing.B) {
			useHub(b)
			f, err := os.Create("f")
			check.Must(b, err)
			defer f.Close()
			var told atomic.Int64
			for range n {
				check.Must(b, Paths(b.Context(), Fixed("f"), func() { told.Add(1) }))
			}
			for b.Loop() {
				told.Store(0)
				_, err := f.WriteString("x")
				check.Must(b, err)
				check.Eventually(b, "all calls", func() bool { return told.Load() >= int64(n) })
			}
		})
	}
}

func TestNoWatcherLeft(t *testing.T) {
	pollOften(t)
	newWatcher = func() (*fsnotify.Watcher, error) { return nil, errors.New("too many open files") }
	defer func() { newWatcher = fsnotify.NewWatcher }()
	if useHub(t).watcher != nil {
		t.Fatal("the hub has a watcher")
	}
	write(t, "d/f", "one")
	past := time.Now().Add(-time.Minute) // so that a new name is sure to change the folder's time
	check.Must(t, os.Chtimes("d", past, past))
	r := follow(t, "d/f", Fixed("d/f"))
	dir, err := os.Getwd()
	check.Must(t, err)
	var added atomic.Bool
	check.Must(t, Tree(t.Context(), dir, func() Plan {
		entries, _ := os.ReadDir("d")
		return Plan{Folders: []string{"d"}, Sum: uint64(len(entries))}
	}, func() { added.Store(true) }))

	write(t, "d/f", "second")
	write(t, "d/g", "")
	r.sees("second")
	check.Eventually(t, "the new name", added.Load)
}
