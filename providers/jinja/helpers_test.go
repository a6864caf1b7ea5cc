package jinja_test

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/jinja"
	"github.com/mcpres/mcpres/providers/templates"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

// A site is a folder that is served to a real client.
type site struct {
	*resourcetest.Client
	tb  testing.TB
	dir string
	mux *resources.Mux
}

func newSite(tb testing.TB, opts *jinja.Options) site { return serve(tb, tb.TempDir(), opts) }

func serve(tb testing.TB, dir string, opts *jinja.Options) site {
	mux := resources.NewMux(nil)
	check.Must(tb, mux.Add("crinkle://", jinja.New(dir, opts).Routes()...))
	return site{resourcetest.Connect(tb, mux.NewServer(&mcp.Implementation{Name: "test"}, nil), nil), tb, dir, mux}
}

func (s site) path(name string) string { return filepath.Join(s.dir, filepath.FromSlash(name)) }

func (s site) save(name, text string) {
	s.tb.Helper()
	check.Must(s.tb, os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	check.Must(s.tb, os.WriteFile(s.path(name), []byte(text), 0o644))
}

func uri(name, report string) string {
	return "crinkle://template/" + (&url.URL{Path: name}).EscapedPath() + "/" + report
}

func (s site) ast(name string) (report templates.AST) {
	s.tb.Helper()
	check.Must(s.tb, json.Unmarshal([]byte(s.Text(uri(name, "ast"))), &report))
	return report
}

func (s site) diagnostics(name string) []templates.Diagnostic {
	s.tb.Helper()
	var report struct{ Diagnostics []templates.Diagnostic }
	check.Must(s.tb, json.Unmarshal([]byte(s.Text(uri(name, "diagnostics"))), &report))
	return report.Diagnostics
}

// refuses checks that a read fails with the words, and names no path of the server.
func (s site) refuses(uri string, words ...string) {
	s.tb.Helper()
	message := s.Error(uri).Message
	for _, word := range words {
		if !strings.Contains(message, word) || strings.Contains(message, s.dir) {
			s.tb.Errorf("%s: got %q, want %q", uri, message, word)
		}
	}
}

func (s site) refusesBoth(name string, words ...string) {
	s.tb.Helper()
	s.refuses(uri(name, "ast"), words...)
	s.refuses(uri(name, "diagnostics"), words...)
}

func (s site) complete(prefix string) string {
	s.tb.Helper()
	result, err := s.Complete(s.tb.Context(), &mcp.CompleteParams{
		Ref:      &mcp.CompleteReference{Type: "ref/resource", URI: "crinkle://template/{+path}/ast"},
		Argument: mcp.CompleteParamsArgument{Name: "path", Value: prefix},
	})
	check.Must(s.tb, err)
	return strings.Join(result.Completion.Values, " ")
}
