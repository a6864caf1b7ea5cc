package main

import (
	"context"
	"flag"
	"io"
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
	var manual string
	for _, name := range check.Value(filepath.Glob("../../docs/*.md")) {
		manual += page("docs/" + filepath.Base(name))
	}
	blocks := regexp.MustCompile("(?ms)^ *```sh\n(.*?)^ *```").FindAllStringSubmatch(page("README.md")+manual, -1)
	if len(blocks) < 10 {
		t.Fatalf("found only %q", blocks)
	}
	// This binary is the command too, which saves building it a second time.
	bin := t.TempDir()
	check.Must(t, os.Symlink(check.Value(os.Executable()), filepath.Join(bin, "mcpres")))
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	for _, block := range blocks {
		// This test is a part of that command.
		script := regexp.MustCompile(`(?m)^go test \./\.\.\.( .*)?$`).ReplaceAllString(block[1], "")
		cmd := exec.CommandContext(ctx, "sh", "-ec", strings.ReplaceAll(script, "go run ./examples/mcpres ", "mcpres "))
		cmd.Dir = "../.."
		cmd.Env = append(os.Environ(), "MCPRES_TEST_RUN_MAIN=1", "GORACE=atexit_sleep_ms=0",
			"PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%v:\n%s\n%s", err, block[1], out)
		}
	}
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
