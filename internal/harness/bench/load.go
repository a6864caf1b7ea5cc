package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/files"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/serve"
)

const (
	loadClients = 64
	loadFiles   = 32
	// Pools and maps keep their largest size, so the heap is not exactly as it was.
	heapSlack = 1 << 20
)

// A load is clients reading files that keep changing, from a server on loopback.
type load struct {
	dir, url string
	saved    [loadFiles]atomic.Int64 // the version of each file that is surely on disk

	mu               sync.Mutex
	latencies        []float64
	visits, cutShort int
}

func runLoad() error {
	length := 30 * time.Second
	if *once {
		length = 3 * time.Second
	}
	dir, err := os.MkdirTemp("", "mcpres-load")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var logged atomic.Int64
	logger := slog.New(slog.NewTextHandler(countingWriter{&logged}, &slog.HandlerOptions{Level: slog.LevelWarn}))
	mux := resources.NewMux(&resources.Options{Logger: logger})
	if err := mux.Add("file:///", files.New(dir, nil).Routes()...); err != nil {
		return err
	}
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	defer serving.Wait()
	defer stop()
	serving.Go(func() {
		_ = serve.HTTP(ctx, ln, mux.NewServer(impl, nil), &serve.Options{Logger: logger, SessionTimeout: 3 * time.Second, MaxRate: math.MaxInt})
	})

	l := &load{dir: dir, url: "http://" + ln.Addr().String() + "/mcp"}
	if err := l.run(time.Second); err != nil { // fills the caches that are made on first use
		return err
	}
	time.Sleep(4 * time.Second) // for the sessions that were cut off to expire
	before := takeStock()
	if err := l.run(length); err != nil {
		return err
	}
	after := takeStock()
	for deadline := time.Now().Add(patience); after.exceeds(before) && time.Now().Before(deadline); after = takeStock() {
		time.Sleep(time.Second)
	}
	fmt.Printf("before: %v\nafter:  %v\n", before, after)
	if after.exceeds(before) || logged.Load() > 0 {
		return fmt.Errorf("something was left behind, or logged (%d lines)", logged.Load())
	}
	return nil
}

type countingWriter struct{ lines *atomic.Int64 }

func (w countingWriter) Write(p []byte) (int, error) {
	w.lines.Add(1)
	return os.Stderr.Write(p)
}

type stock struct{ heap, goroutines, descriptors int }

func takeStock() stock {
	runtime.GC()
	runtime.GC() // the second empties sync.Pools
	var mem runtime.MemStats
	runtime.ReadMemStats(&mem)
	open, _ := os.ReadDir("/dev/fd")
	return stock{int(mem.HeapAlloc), runtime.NumGoroutine(), len(open)}
}

func (s stock) exceeds(t stock) bool {
	return s.heap > t.heap+heapSlack || s.goroutines > t.goroutines || s.descriptors > t.descriptors
}

func (s stock) String() string {
	return fmt.Sprintf("heap %.2f MB, %d goroutines, %d descriptors", float64(s.heap)/1e6, s.goroutines, s.descriptors)
}

func (l *load) run(length time.Duration) error {
	for file := range loadFiles {
		if err := l.save(file); err != nil {
			return err
		}
	}
	start := time.Now()
	end, errs := start.Add(length), make([]error, loadClients+1)
	var clients, writer sync.WaitGroup
	var done atomic.Bool
	writer.Go(func() {
		for i := 0; !done.Load() && errs[loadClients] == nil; i++ {
			errs[loadClients] = l.save(i % loadFiles)
			time.Sleep(5 * time.Millisecond)
		}
	})
	for i := range loadClients {
		clients.Go(func() {
			rng := rand.New(rand.NewPCG(uint64(i), 0))
			for errs[i] == nil && time.Now().Before(end) {
				errs[i] = l.visit(rng, []string{modern, legacy}[i%2], end)
			}
		})
	}
	clients.Wait()
	done.Store(true)
	writer.Wait()

	if n := len(l.latencies); n > 0 && length > time.Second {
		slices.Sort(l.latencies)
		fmt.Printf("%d clients for %v: %d reads, %.0f a second, median %s, p99 %s; %d visits, %d of them cut off\n", loadClients, length,
			n, float64(n)/time.Since(start).Seconds(), duration(l.latencies[n/2]), duration(l.latencies[n*99/100]), l.visits, l.cutShort)
	}
	l.latencies, l.visits, l.cutShort = nil, 0, 0
	return errors.Join(errs...)
}

func content(file int, version int64) string {
	return strings.Repeat(fmt.Sprintf("file %d version %d\n", file, version), 50)
}

func fileURI(file int) string { return fmt.Sprintf("file:///%d.txt", file) }

func (l *load) save(file int) error {
	version, draft := l.saved[file].Load()+1, filepath.Join(l.dir, ".draft")
	if err := os.WriteFile(draft, []byte(content(file, version)), 0o600); err != nil {
		return err
	}
	defer l.saved[file].Store(version)
	return os.Rename(draft, filepath.Join(l.dir, fmt.Sprint(file, ".txt")))
}

// visit connects, subscribes, reads, waits to hear of a change, and leaves:
// every other time by cutting its connections without a word.
func (l *load) visit(rng *rand.Rand, version string, end time.Time) error {
	line, cut := context.WithCancel(context.Background())
	defer cut()
	transport := &http.Transport{DialContext: func(_ context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(line, network, addr)
		if err == nil {
			context.AfterFunc(line, func() { conn.Close() })
		}
		return conn, err
	}}
	updated, acknowledged := make(chan struct{}, 1), make(chan struct{}, 1)
	session, err := notifiedClient(updated, acknowledged).Connect(context.Background(),
		&mcp.StreamableClientTransport{Endpoint: l.url, HTTPClient: &http.Client{Transport: transport}, MaxRetries: -1},
		&mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		return err
	}
	defer session.Close()
	if err := subscribe(session, fileURI(rng.IntN(loadFiles)), acknowledged); err != nil {
		return err
	}
	var latencies []float64
	for n := 20 + rng.IntN(200); n > 0 && time.Now().Before(end); n-- {
		start := time.Now()
		if err := l.read(session, rng.IntN(loadFiles)); err != nil {
			return err
		}
		latencies = append(latencies, float64(time.Since(start)))
	}
	if err := await(updated, 1); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.latencies = append(l.latencies, latencies...)
	l.visits++
	if l.visits%2 == 0 {
		l.cutShort++
		cut()
	}
	return nil
}

// read checks that the answer is the whole of the right file, and not stale.
func (l *load) read(session *mcp.ClientSession, file int) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	oldest := l.saved[file].Load()
	res, err := session.ReadResource(ctx, &mcp.ReadResourceParams{URI: fileURI(file)})
	if err != nil {
		return err
	}
	for version := oldest; version <= l.saved[file].Load()+1; version++ {
		if res.Contents[0].Text == content(file, version) {
			return nil
		}
	}
	return fmt.Errorf("%s at version %d or later: got %.60q", fileURI(file), oldest, res.Contents[0].Text)
}
