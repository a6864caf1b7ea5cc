package main

import (
	"context"
	"flag"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
)

func page(name string) string { return string(check.Value(os.ReadFile("../../" + name))) }

func TestTheManualsCommandsRun(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip(err)
	}
	t.Parallel()
	const root = "../.."
	// This binary is the command too, which saves building it a second time.
	bin := t.TempDir()
	check.Must(t, os.Symlink(check.Value(os.Executable()), filepath.Join(bin, "mcpres")))
	fence := regexp.MustCompile("(?ms)^ *```sh\n(.*?)^ *```")
	// This test is a part of that command.
	goTest := regexp.MustCompile(`(?m)^go test \./\.\.\.( .*)?$`)
	count := 0
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		for _, name := range check.Value(fs.Glob(os.DirFS(root), pattern)) {
			for _, block := range fence.FindAllStringSubmatch(page(name), -1) {
				count++
				script := strings.ReplaceAll(goTest.ReplaceAllString(block[1], ""), "go run ./examples/mcpres ", "mcpres ")
				if out, err := runScript(t.Context(), root, bin, script); err != nil {
					t.Errorf("%s: %v:\n%s\n%s", name, err, block[1], out)
				}
			}
		}
	}
	if count < 10 {
		t.Fatalf("found only %d blocks", count)
	}
}

// runScript runs a shell script in dir, with bin first on its PATH.
func runScript(ctx context.Context, dir, bin, script string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "MCPRES_TEST_RUN_MAIN=1", "GORACE=atexit_sleep_ms=0",
		"PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	return cmd.CombinedOutput()
}

// A model tries an example as it stands, so each must work on the sample game.
func TestEveryExampleOfAGameURIWorks(t *testing.T) {
	t.Parallel()
	c := startServer(t, versions[1], "-groups", "libregnum")
	shown := page("README.md") + page("docs/games.md") + c.InitializeResult().Instructions
	for template, err := range c.ResourceTemplates(t.Context(), nil) {
		check.Must(t, err)
		shown += " " + template.Description
	}
	uris := regexp.MustCompile(`libregnum://\w[^\s'"`+"`]*").FindAllString(shown, -1)
	query := regexp.MustCompile(`\b(?:where|sort|fields|near|with|without|world|name)=[^\s'"` + "`]*[\\w*]]?")
	for _, example := range query.FindAllString(shown, -1) {
		uris = append(uris, "libregnum://ecs/query?"+example)
	}
	if len(uris) < 20 {
		t.Fatalf("found only %q", uris)
	}
	for _, uri := range uris {
		if _, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri}); err != nil {
			t.Errorf("%s: %v", uri, err)
		}
	}
}

func TestTheManualHasEachFlagOnce(t *testing.T) {
	var declared, documented []string
	for _, c := range commands {
		fs, s := flag.NewFlagSet(c.name, flag.ContinueOnError), &settings{}
		fs.SetOutput(io.Discard)
		s.addCommonFlags(fs)
		c.flags(fs, s)
		fs.VisitAll(func(f *flag.Flag) { declared = append(declared, f.Name) })
	}
	for _, row := range regexp.MustCompile("(?m)^\\| `-([a-z-]+)").FindAllStringSubmatch(page("docs/cli.md"), -1) {
		documented = append(documented, row[1])
	}
	slices.Sort(declared)
	slices.Sort(documented)
	if got, want := strings.Join(documented, " "), strings.Join(slices.Compact(declared), " "); got != want {
		t.Errorf("docs/cli.md has\n%s\nand -h has\n%s", got, want)
	}
}
