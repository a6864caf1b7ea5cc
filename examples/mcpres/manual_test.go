package main

import (
	"flag"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
)

func page(name string) string { return string(check.Value(os.ReadFile("../../" + name))) }

// A model tries an example as it stands, so each must work on the sample game.
func TestEveryExampleOfAGameURIWorks(t *testing.T) {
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
