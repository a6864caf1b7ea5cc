//go:build unix

package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
)

// start runs cmd, and returns the lines of both its outputs.
func start(t *testing.T, cmd *exec.Cmd) <-chan string {
	r, w, err := os.Pipe()
	check.Must(t, err)
	defer w.Close()
	cmd.Stdout, cmd.Stderr = w, w
	check.Must(t, cmd.Start())
	lines := make(chan string, 1000)
	go func() {
		defer r.Close()
		defer close(lines)
		for scanner := bufio.NewScanner(r); scanner.Scan(); {
			lines <- scanner.Text()
		}
	}()
	return lines
}

func next(t *testing.T, lines <-chan string, want string) string {
	t.Helper()
	select {
	case line := <-lines:
		if !strings.Contains(line, want) {
			t.Fatalf("got %q, want %q", line, want)
		}
		return line
	case <-time.After(30 * time.Second):
		t.Fatalf("timed out waiting for %q", want)
		return ""
	}
}

// stop expects a clean exit, with nothing more said.
func stop(t *testing.T, cmd *exec.Cmd, signal os.Signal, lines <-chan string) {
	t.Helper()
	check.Must(t, cmd.Process.Signal(signal))
	for line := range lines {
		t.Errorf("after %v: %s", signal, line)
	}
	check.Must(t, cmd.Wait())
}

func TestWatch(t *testing.T) {
	cmd := mcpres(t, "watch", "-v", "-groups", "files", "file:///d/f")
	lines := start(t, cmd)
	const logLine = "time="
	prints := func(want string) {
		t.Helper()
		line := next(t, lines, "")
		for strings.HasPrefix(line, logLine) {
			line = next(t, lines, "")
		}
		contains(t, line, want)
	}
	prints("Resource not found")
	save(t, cmd.Dir, "d/f", "one")
	prints("one")
	save(t, cmd.Dir, "d/f", "one")
	next(t, lines, logLine) // It has read the same again, which it must not print.
	save(t, cmd.Dir, "d/f", "two")
	prints("two")
	check.Must(t, os.RemoveAll(filepath.Join(cmd.Dir, "d")))
	prints("Resource not found")
	save(t, cmd.Dir, "d/f", "two")
	prints("two")
	check.Must(t, cmd.Process.Signal(os.Interrupt))
	for line := range lines {
		contains(t, line, logLine)
	}
	check.Must(t, cmd.Wait())
}

func TestStdioStopsOnSignals(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		cmd := mcpres(t, "serve", "-demo")
		stdin, err := cmd.StdinPipe()
		check.Must(t, err)
		lines := start(t, cmd)
		_, err = io.WriteString(stdin, `{"jsonrpc":"2.0","id":1,"method":"ping"}`+"\n")
		check.Must(t, err)
		next(t, lines, `"id":1`)
		stop(t, cmd, signal, lines)
	}
}

func TestStopsWhileNobodyReads(t *testing.T) {
	const request = `{"jsonrpc":"2.0","id":1,"method":"resources/read","params":{"uri":"file:///big","_meta":{` +
		`"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`
	for _, args := range []string{"serve", "watch file:///big"} {
		t.Run(args, func(t *testing.T) {
			t.Parallel()
			cmd := mcpres(t, strings.Fields(args+" -groups files")...)
			save(t, cmd.Dir, "big", strings.Repeat("x", 2<<20))
			stdin, err := cmd.StdinPipe()
			check.Must(t, err)
			stdout, err := cmd.StdoutPipe()
			check.Must(t, err)
			check.Must(t, cmd.Start())
			_, err = io.WriteString(stdin, request+"\n")
			check.Must(t, err)
			_, err = io.ReadFull(stdout, make([]byte, 4096))
			check.Must(t, err)
			check.Must(t, cmd.Process.Signal(syscall.SIGTERM))
			check.Must(t, cmd.Wait())
		})
	}
}

func TestClosedPipe(t *testing.T) {
	r, w, err := os.Pipe()
	check.Must(t, err)
	r.Close()
	defer w.Close()
	cmd := mcpres(t, "watch", "-demo", "aam://config")
	cmd.Stdout = w
	check.Must(t, cmd.Run())
}

type bearer string

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(req)
}

func TestHTTP(t *testing.T) {
	for _, flag := range []string{"-stateless=false", "-stateless"} {
		t.Run(flag, func(t *testing.T) {
			cmd := mcpres(t, "serve", "-http", ":0", "-groups", "files", flag)
			cmd.Env = append(cmd.Env, "MCPRES_TOKEN=secret")
			lines := start(t, cmd)
			url := regexp.MustCompile(`http://\S+`).FindString(next(t, lines, "url=http://127.0.0.1:"))

			res, err := http.Post(url, "application/json", strings.NewReader("{}"))
			check.Must(t, err)
			res.Body.Close()
			if res.StatusCode != http.StatusUnauthorized {
				t.Errorf("without the token: %s", res.Status)
			}
			next(t, lines, "status=401")

			for _, version := range versions {
				c := connect(t, &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: bearer("secret")}}, version)
				uri := "file:///" + version
				err := c.Subscribe(t.Context(), &mcp.SubscribeParams{URI: uri})
				refused := flag == "-stateless" && version == versions[0]
				if (err != nil) != refused {
					t.Fatalf("%s: Subscribe: %v", version, err)
				}
				if version == versions[1] {
					next(t, c.heard, "ack")
				}
				save(t, cmd.Dir, version, "new")
				if !refused {
					next(t, c.heard, uri)
				}
				read, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
				check.Must(t, err)
				contains(t, read.Contents[0].Text, "new")
			}

			address := strings.TrimSuffix(strings.TrimPrefix(url, "http://"), "/mcp")
			_, stderr := output(t, mcpres(t, "serve", "-demo", "-http", address), 1)
			contains(t, stderr, "address already in use")

			stop(t, cmd, syscall.SIGTERM, lines) // with the streams open
		})
	}
}
