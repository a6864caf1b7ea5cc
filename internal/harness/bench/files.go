package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/files"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/view"
)

// Each search has fewer matches than a page holds, so it reads the whole tree.
var searches = []struct {
	kind, expr string
	ignoreCase bool
}{
	{"a literal", "ErrUnexpectedEOF", false},
	{"a literal of common letters", "iterates", false},
	{"a literal in any case", "deadline exceeded", true},
	{"an expression with a literal", `^func \(.*\) Close\(\) error`, false},
	{"alternatives", `(TODO|FIXME|XXX)\(rsc\)|Deprecated:`, false},
	{"an expression with no literal", `[A-Z]{12}[0-9]{2}[a-z_]`, false},
}

// benchGrep searches Go's own source tree, or the folder in $BENCH_TREE.
func benchGrep() error {
	dir := os.Getenv("BENCH_TREE")
	if dir == "" {
		out, err := exec.Command("go", "env", "GOROOT").Output()
		if err != nil {
			return err
		}
		dir = filepath.Join(strings.TrimSpace(string(out)), "src")
	}
	mux, err := filesMux(dir)
	if err != nil {
		return err
	}
	for _, s := range searches {
		flags := []string{"-n", "-e", s.expr}
		if s.ignoreCase {
			flags = append(flags, "-i")
		}
		var theirs, ours, theirBytes, ourBytes int
		tool := func(name string, args ...string) *contender {
			return each(name, func(int) error {
				cmd := exec.Command(args[0], append(args[1:], flags...)...)
				cmd.Dir = dir
				out, err := cmd.Output()
				if args[0] == "rg" {
					theirs, theirBytes = bytes.Count(out, []byte("\n")), len(out)
				}
				return err
			})
		}
		uri := fmt.Sprintf("file:///?limit=10000&icase=%v&grep=%s", s.ignoreCase, strings.ReplaceAll(url.QueryEscape(s.expr), "+", "%20"))
		err := report(s.kind+": "+s.expr,
			tool("ripgrep", "rg", "--no-config", "--no-require-git", "--no-ignore-parent", "--no-ignore-global", "."),
			each("mcpres", func(int) error {
				res, err := mux.Read(context.Background(), uri)
				if err != nil {
					return err
				}
				var page struct{ Matches []struct{ Lines []string } }
				err = json.Unmarshal([]byte(res.Contents[0].Text), &page)
				ours, ourBytes = 0, len(res.Contents[0].Text)
				for _, file := range page.Matches {
					ours += len(file.Lines)
				}
				return err
			}),
			tool("git grep", "git", "grep", "--no-index", "--exclude-standard", "-I", "-P"))
		if err != nil {
			return err
		}
		if ours != theirs {
			return fmt.Errorf("%d matches, and ripgrep has %d", ours, theirs)
		}
		fmt.Printf("  %d matches take %d bytes, and ripgrep's %d\n", ours, ourBytes, theirBytes)
	}
	return nil
}

func filesMux(dir string) (*resources.Mux, error) {
	mux := resources.NewMux(nil)
	return mux, mux.Add("file:///", files.New(dir, nil).Routes()...)
}

func connectTo(mux *resources.Mux) (*mcp.ClientSession, error) {
	serverSide, clientSide := mcp.NewInMemoryTransports()
	if _, err := mux.NewServer(&mcp.Implementation{Name: "bench"}, nil).Connect(context.Background(), serverSide, nil); err != nil {
		return nil, err
	}
	return mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(context.Background(), clientSide, nil)
}

// benchLargeFiles measures reading logs in parts.
func benchLargeFiles() error {
	dir, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	const line = "2026-01-02T03:04:05Z INFO request served in 12 ms\n"
	megabyte := 1_000_000 / len(line)
	if *once {
		megabyte /= 5
	}
	for _, size := range []int{10, 100, 200} {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(size, ".log")), bytes.Repeat([]byte(line), size*megabyte), 0o600); err != nil {
			return err
		}
	}
	mux := resources.NewMux(&resources.Options{View: view.New(40_000)})
	if err := mux.Add("file:///", files.New(dir, &files.Options{MaxFileBytes: 1 << 20}).Routes()...); err != nil {
		return err
	}

	tail := each("lines=-20", func(int) error {
		res, err := mux.Read(context.Background(), "file:///200.log?lines=-20")
		if err == nil && res.Contents[0].Text != strings.Repeat(line, 20) {
			return errors.New("wrong tail")
		}
		return err
	})
	if err := report("the end of a 200 MB file", tail); err != nil {
		return err
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err = tail.do(1)
	runtime.ReadMemStats(&after)
	if err != nil {
		return err
	}
	fmt.Printf("  it allocates %d KB\n", (after.TotalAlloc-before.TotalAlloc)/1000)

	client, err := connectTo(mux) // only a client's reads have a budget
	if err != nil {
		return err
	}
	defer client.Close()
	pageThrough := func(size int) *contender {
		return each(fmt.Sprint(size, " MB"), func(int) error {
			total := 0
			for uri := fmt.Sprint("file:///", size, ".log"); uri != ""; {
				res, err := client.ReadResource(context.Background(), &mcp.ReadResourceParams{URI: uri})
				if err != nil {
					return err
				}
				part, _ := view.PartOf(res.Contents[0])
				total, uri = total+int(part.End-part.Start), part.Next
			}
			if total != size*megabyte*len(line) {
				return fmt.Errorf("the parts make %d bytes", total)
			}
			return nil
		})
	}
	// One pass is thousands of reads, so it needs no rounds.
	fmt.Println("paging through a file, 40,000 bytes at a time")
	for _, c := range []*contender{pageThrough(10), pageThrough(100)} {
		took, err := c.time(1)
		if err != nil {
			return err
		}
		fmt.Printf("  %-34s %10s %18.0f allocs\n", c.name, duration(float64(took)), c.allocs)
	}
	return nil
}

// benchIgnored lists a small project, with and without a large ignored folder.
func benchIgnored() error {
	ignoredFiles := 60_000
	if *once {
		ignoredFiles = 600
	}
	var contenders []*contender
	for _, ignored := range []int{0, ignoredFiles} {
		dir, err := os.MkdirTemp("", "bench")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		for i := range 100 + ignored {
			name := filepath.Join(dir, "src", fmt.Sprint(i, ".js"))
			if i >= 100 {
				name = filepath.Join(dir, "node_modules", fmt.Sprint(i/20), fmt.Sprint(i, ".js"))
			}
			if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte("x\n"), 0o600)); err != nil {
				return err
			}
		}
		mux, err := filesMux(dir)
		if err != nil {
			return err
		}
		client, err := connectTo(mux)
		if err != nil {
			return err
		}
		defer client.Close()
		contenders = append(contenders, each(fmt.Sprint(ignored, " ignored files"), func(int) error {
			res, err := client.ListResources(context.Background(), nil)
			if err == nil && len(res.Resources) != 1+100 {
				return fmt.Errorf("%d resources", len(res.Resources))
			}
			return err
		}))
	}
	return report("resources/list of 100 files", contenders...)
}

func benchFiles() error { return errors.Join(benchLargeFiles(), benchIgnored()) }
