package pairs

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/projecttest"
)

// npmProject has two projects, so that a URI needs ?project= to reach web's package.
func npmProject() projecttest.Files {
	const installed = "web/node_modules/@acme/log/"
	return projecttest.Files{
		".gitignore":       "node_modules\ndist\n",
		"package.json":     `{"name":"top"}`,
		"web/package.json": `{"name":"web","dependencies":{"@acme/log":"^1"}}`,
		"web/package-lock.json": `{"lockfileVersion":3,"packages":{
			"":{"dependencies":{"@acme/log":"^1"}},"node_modules/@acme/log":{"version":"1.0.0"}}}`,
		installed + "package.json":  `{"name":"@acme/log","version":"1.0.0"}`,
		installed + "dist/a b.js":   longText("first"),
		installed + "dist/b.js":     longText("second"),
		installed + "dist/b.min.js": strings.Repeat("x;", 5*budget) + "needle;" + strings.Repeat("y;", 5*budget),
		installed + "config.json":   `{"password":"` + secret + `"}`,
	}
}

const codeURI = "npm://code/@acme/log@1.0.0/"

func testCodeSearch(t *testing.T, _ host, acme, _ *client) {
	found := map[string]string{} // the lines of each file
	for uri := codeURI + "?project=web&grep=line&glob=**/*.js&limit=1000"; uri != ""; {
		var page struct {
			Matches []struct {
				URI   string
				Lines []string
			}
			Next string
		}
		check.Must(t, json.Unmarshal([]byte(acme.read(uri)[0].Text), &page)) // sized to fit, and not cut
		for _, match := range page.Matches {
			for _, line := range match.Lines {
				_, text, _ := strings.Cut(line, ":")
				found[match.URI] += text + "\n"
			}
		}
		uri = page.Next
	}
	equal(t, "files", len(found), 2)
	for uri, lines := range found {
		equal(t, uri, lines, acme.join(uri)) // Every line matches.
	}

	minified := acme.tool("read_resource", map[string]any{"uri": codeURI, "query": map[string]any{"project": "web", "grep": "needle"}})
	contains(t, minified, "x;needle;y;", codeURI+"dist/b.min.js?project=web")
}

func testCodeViews(t *testing.T, _ host, acme, _ *client) {
	equal(t, "last line", acme.join(codeURI+"dist/b.js?project=web&lines=-1"), "second line 300: \"é\" <世界>\n")
	equal(t, "counts", acme.join(codeURI+"?project=web&grep=line&count=true&select=$.matches[*].count"), "[300,300]")
	equal(t, "select", acme.join(codeURI+"config.json?project=web&select=$.password"), `["***"]`)
	equal(t, "grep", acme.join(codeURI+"?project=web&grep="+secret+"&select=$.matches[*]"), "[]")
}
