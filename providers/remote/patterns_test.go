package remote_test

import (
	"encoding/json"
	"log/slog"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/refdata"
	"github.com/mcpres/mcpres/providers/remote"
	"github.com/mcpres/mcpres/router"
)

// Each URI must reach the upstream unchanged, even with strict queries.
func TestPatternsAreMerged(t *testing.T) {
	for _, tt := range []struct{ upstream, listed, uris string }{
		{"a://x a://x{?f}", "a://x a://x{?f}", "a://x a://x?f=1"},
		{"a://{x}{?f} a://{y}{?f,g*}", "a://{x}{?f,g*}", "a://1?f=2&g=3&g=4"},
		{"a://{x} a://{x} a://{y}{#z}", "a://{x}{#fragment}", "a://1 a://1#2"},
		{"a://s?q={q} a://s?q={r}{&n}", "a://s?q={q}{&n}", "a://s?q=1&n=2"},
		{"a://h/{+p} a://h{/x*}{?f}", "a://h a://h{/x*}{?f}", "a://h a://h/1/2?f=3"},
		{"a://h/{a}.x a://h/x.{a}", "a://h/x.{a} a://h/{part1}", "a://h/1%2F2.x a://h/x.1"},
		{"a://h/{a}{b}/c{?f}", "a://h/{part1}/c{?f}", "a://h/12/c?f=3"},
		{"a://h/{+a}/to/{+b} a://h/{+p}", "a://h/{+rest}", "a://h/1/to/2/3"},
		{"a://{x}/{x}", "a://{part1}/{part2}", "a://1/1"},
		{"a://{x} a://1 a://1/ a://1?v=2 a://2#s", "a://1 a://1/ a://1?v=2 a://2#s a://{x}", "a://1 a://1/ a://1?v=2 a://2#s"},
		{"a://x a://x?a=1 a://x?b=2 a://x?c=3", "a://x a://x?a=1 a://x?b=2 a://x?c=3 a://x{?b,c}", "a://x a://x?a=1 a://x?b=2 a://x?c=3"},
		{"a://h{/p*} a://h/1%2F2 a://h/1/2", "a://h a://h/1%2F2 a://h/1/2 a://h{/p*}", "a://h/1%2F2 a://h/1/2"},
		{"a://{+p} a://1%2F2 a://1/2", "a://1%2F2 a://1/2 a://{+p}", "a://1%2F2 a://1/2"},
		{"user://{name}{?f} user://a@b", "user://a%40b user://{name}{?f}", "user://a@b user://a@b?f=1"},
	} {
		t.Run(tt.upstream, func(t *testing.T) {
			up := startUpstream(t, inMemory, listing(strings.Fields(tt.upstream)...))
			c := gateway(t, up, nil, remote.Options{})
			equal(t, listed(t, c.ClientSession), tt.listed)
			for _, uri := range strings.Fields(tt.uris) {
				equal(t, c.Text(uri), uri)
			}
			lists := string(check.Value(json.Marshal([]any{check.Value(c.ListResources(t.Context(), nil)), check.Value(c.ListResourceTemplates(t.Context(), nil))})))
			for _, pattern := range strings.Fields(tt.upstream) {
				contains(t, lists, "About "+strings.ReplaceAll(pattern, "&", `\u0026`))
			}
		})
	}
}

func TestUnescapedURIsGoUpAsTheyWereListed(t *testing.T) {
	c := gateway(t, startUpstream(t, inMemory, listing("file:///my notes/100% café.md")), nil, remote.Options{})
	equal(t, c.Text(listed(t, c.ClientSession)), "file:///my notes/100% café.md")
}

func TestEntryWithoutASchemeIsReported(t *testing.T) {
	var log strings.Builder
	up := startUpstream(t, inMemory, listing("/guide", "a://b"))
	c := gateway(t, up, nil, remote.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	equal(t, listed(t, c.ClientSession), "a://b")
	contains(t, log.String(), `/guide\": it has no scheme`)
}

func TestRealServersPatterns(t *testing.T) {
	var servers []struct {
		Repo     string
		Patterns []string
	}
	check.Must(t, json.Unmarshal(check.Value(os.ReadFile(refdata.Path(t, "real-patterns.json"))), &servers))
	name := regexp.MustCompile(`\w+`)
	count := 0
	for _, server := range servers {
		up := startUpstream(t, inMemory, listing(server.Patterns...))
		for _, prefix := range []string{"", "app://up/"} {
			c := gateway(t, up, nil, remote.Options{Prefix: prefix})
			for _, pattern := range server.Patterns {
				if prefix == "" && strings.HasPrefix(pattern, "/") {
					continue // it is no URI
				}
				vars := map[string]any{}
				for _, word := range name.FindAllString(pattern, -1) {
					vars[word] = "my " + word
				}
				uri := check.Value(router.Expand(pattern, vars))
				equal(t, c.Text(prefix+uri), uri)
				count++
			}
		}
	}
	equal(t, count, 2*128-2)
}
