package parsed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcpres/mcpres/internal/testing/check"
)

func found(path string) File {
	return File{Key: path, Info: check.Value(os.Stat(path)), Read: func(context.Context) ([]byte, error) { return os.ReadFile(path) }}
}

func write(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	check.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func asText(_ context.Context, data []byte) (string, error) { return string(data), nil }

func TestManyReadersOfANewFileParseItOnce(t *testing.T) {
	for _, fault := range []error{nil, errors.New("line 1: bad")} {
		var cache Cache[string]
		var parses atomic.Int32
		path := write(t, "one")
		var readers sync.WaitGroup
		for range 200 {
			readers.Go(func() {
				got, err := cache.Get(t.Context(), found(path), func(_ context.Context, data []byte) (string, error) {
					parses.Add(1)
					return string(data), fault
				})
				if got != "one" || !errors.Is(err, fault) {
					t.Errorf("got %q, %v", got, err)
				}
			})
		}
		readers.Wait()
		if parses.Load() != 1 {
			t.Errorf("%d parses", parses.Load())
		}
	}
}

func TestASaveThatKeepsTheSizeAndTimeIsSeen(t *testing.T) {
	var cache Cache[string]
	path, when := write(t, ""), time.Now().Add(-time.Hour)
	for i := range 100 {
		want := fmt.Sprintf("%03d", i)
		check.Must(t, os.WriteFile(path, []byte(want), 0o600))
		check.Must(t, os.Chtimes(path, when, when))
		if got := check.Value(cache.Get(t.Context(), found(path), asText)); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}

func TestASettledFileIsNotReadAgain(t *testing.T) {
	var cache Cache[string]
	f := found(write(t, "one"))
	check.Eventually(t, "it settles", func() bool { return StampOf(f.Info).Settled(time.Now()) })
	check.Value(cache.Get(t.Context(), f, asText))
	f.Read = func(context.Context) ([]byte, error) { return nil, errors.New("read again") }
	if got, err := cache.Get(t.Context(), f, asText); got != "one" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestACancelledParseIsNotKept(t *testing.T) {
	var cache Cache[string]
	f := found(write(t, "one"))
	ctx, cancel := context.WithCancel(t.Context())
	_, err := cache.Get(ctx, f, func(context.Context, []byte) (string, error) {
		cancel()
		return "half", nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if got := check.Value(cache.Get(t.Context(), f, asText)); got != "one" {
		t.Errorf("got %q", got)
	}
}

func TestWhatIsKeptIsBounded(t *testing.T) {
	cache := Cache[string]{Size: func(string) int64 { return keptBytes / 10 }}
	f := found(write(t, "one"))
	for i := range 100 {
		f.Key = fmt.Sprint(i)
		check.Value(cache.Get(t.Context(), f, asText))
	}
	if len(cache.entries) != 9 || cache.entries["99"] == nil {
		t.Errorf("%d entries are kept", len(cache.entries))
	}
}

func TestLargeParsesTakeTurns(t *testing.T) {
	inside, done, err := Room(t.Context(), 10*roomBytes)
	check.Must(t, err)
	defer done()
	for _, c := range []struct {
		ctx   context.Context
		cost  int64
		waits bool
	}{{t.Context(), smallParse, false}, {inside, roomBytes, false}, {t.Context(), smallParse + 1, true}} {
		ctx, cancel := context.WithCancel(c.ctx)
		if c.waits {
			time.AfterFunc(20*time.Millisecond, cancel)
		}
		if _, _, err := Room(ctx, c.cost); (err != nil) != c.waits {
			t.Errorf("a cost of %d: got %v", c.cost, err)
		}
		cancel()
	}
}
