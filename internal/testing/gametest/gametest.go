// Package gametest holds what the tests of the game groups share.
package gametest

import (
	"bytes"
	"context"
	"encoding/json"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

// Base is where Mux puts the routes.
const Base = "libregnum://"

// The codes that a client of the newest protocol sees.
const (
	NotFound = -32602
	Invalid  = -32602
	Failed   = -32603
)

// Mux returns a Mux with routes under Base.
func Mux(tb testing.TB, opts *resources.Options, routes []resources.Route) *resources.Mux {
	tb.Helper()
	mux := resources.NewMux(opts)
	if err := mux.Add(Base, routes...); err != nil {
		tb.Fatal(err)
	}
	return mux
}

// A Client is an SDK client whose methods take URIs without Base.
type Client struct {
	*resourcetest.Client
	TB testing.TB
}

// Serve connects a client to routes.
func Serve(tb testing.TB, opts *resources.Options, routes []resources.Route) Client {
	tb.Helper()
	server := Mux(tb, opts, routes).NewServer(&mcp.Implementation{Name: "game"}, nil)
	return Client{resourcetest.Connect(tb, server, nil), tb}
}

// Content reads a resource, which must have one content of the given type.
func (c Client) Content(uri, mimeType string) *mcp.ResourceContents {
	c.TB.Helper()
	uri = Base + strings.TrimPrefix(uri, Base)
	res, err := c.ReadResource(c.TB.Context(), &mcp.ReadResourceParams{URI: uri})
	if err != nil {
		c.TB.Fatalf("%s: %v", uri, err)
	}
	if len(res.Contents) != 1 || res.Contents[0].URI != uri || res.Contents[0].MIMEType != mimeType {
		c.TB.Fatalf("%s: contents = %+v, want one of type %s", uri, res.Contents, mimeType)
	}
	return res.Contents[0]
}

// Want checks the exact JSON of a resource.
func (c Client) Want(uri, want string) {
	c.TB.Helper()
	if got := c.Content(uri, "application/json").Text; got != want {
		c.TB.Errorf("%s:\n got %s\nwant %s", uri, got, want)
	}
}

// Decode reads a JSON resource into v.
func (c Client) Decode(uri string, v any) {
	c.TB.Helper()
	if err := json.Unmarshal([]byte(c.Content(uri, "application/json").Text), v); err != nil {
		c.TB.Fatalf("%s: %v", uri, err)
	}
}

// Image reads a PNG resource.
func (c Client) Image(uri string) image.Image {
	c.TB.Helper()
	img, err := png.Decode(bytes.NewReader(c.Content(uri, "image/png").Blob))
	if err != nil {
		c.TB.Fatalf("%s: %v", uri, err)
	}
	return img
}

// WantError checks that a read fails with code and a message that holds text,
// and that neither the word "secret" nor a stack trace gets out.
func (c Client) WantError(uri string, code int64, text string) {
	c.TB.Helper()
	err := c.Error(Base + uri)
	if err.Code != code || !strings.Contains(err.Message, text) {
		c.TB.Errorf("%s: error %d %q, want %d with %q", uri, err.Code, err.Message, code, text)
	}
	if all := err.Message + string(err.Data); strings.Contains(all, "secret") || strings.Contains(all, ".go:") {
		c.TB.Errorf("%s: the error says too much: %s", uri, all)
	}
}

// Subscribe returns a function that waits for the next notification.
func (c Client) Subscribe(uri string) (wait func()) {
	c.TB.Helper()
	updates, err := c.Watch(Base + uri)
	if err != nil {
		c.TB.Fatalf("%s: %v", uri, err)
	}
	return func() {
		c.TB.Helper()
		select {
		case <-updates:
		case <-time.After(10 * time.Second):
			c.TB.Fatalf("%s: no notification", uri)
		}
	}
}

// Run calls frame over and over on one goroutine, as a game does, until the
// test ends.
func Run(tb testing.TB, frame func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		for ctx := tb.Context(); ctx.Err() == nil; time.Sleep(200 * time.Microsecond) {
			frame()
		}
	}()
	tb.Cleanup(func() { <-done })
}

// A Meter measures what reads cost a game's goroutine.
type Meter struct{ samples []time.Duration }

// Measure starts read, calls visit, which is the game's Tick or Drawn, once
// the read has had time to queue, and notes how long the visits took.
func (m *Meter) Measure(b *testing.B, read func(context.Context) error, visit func()) {
	done := make(chan error, 1)
	go func() { done <- read(b.Context()) }()
	var total time.Duration
	for {
		select {
		case err := <-done:
			if err != nil {
				b.Fatal(err)
			}
			m.samples = append(m.samples, total)
			return
		case <-time.After(100 * time.Microsecond):
			start := time.Now()
			visit()
			total += time.Since(start)
		}
	}
}

// Report replaces ns/op, which is mostly waiting, with the loop's time.
func (m *Meter) Report(b *testing.B) {
	slices.Sort(m.samples)
	var sum time.Duration
	for _, d := range m.samples {
		sum += d
	}
	micros := func(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(micros(sum)/float64(len(m.samples)), "loop-µs/op")
	b.ReportMetric(micros(m.samples[len(m.samples)/2]), "loop-µs/median")
}

// Do runs f on the loop, as part of the game.
func Do(tb testing.TB, loop *gameloop.Loop, f func()) {
	tb.Helper()
	if err := loop.Do(tb.Context(), f); err != nil {
		tb.Fatal(err)
	}
}
