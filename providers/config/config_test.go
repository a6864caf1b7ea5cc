package config_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/config"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

type source struct {
	value any
	err   error
	opts  *config.Options
}

func (s source) Config(context.Context) (any, error) { return s.value, s.err }

func connect(t *testing.T, src source) *resourcetest.Client {
	t.Helper()
	mux := resources.NewMux(nil)
	check.Must(t, mux.Add("tool://", config.Routes(src.Config, src.opts)...))
	return resourcetest.Connect(t, mux.NewServer(&mcp.Implementation{Name: "test"}, nil), nil)
}

func TestContract(t *testing.T) { resourcetest.Check(t, config.Routes(load, nil), nil) }

func TestRawJSONKeepsOrderAndDigits(t *testing.T) {
	c := connect(t, source{value: json.RawMessage(`{"z": 12345678901234567890123, "a": [{"Client-Secret": "x", "b": "<é>"}]}`)})
	if got, want := c.Text("tool://config"), `{"z":12345678901234567890123,"a":[{"Client-Secret":"***","b":"<é>"}]}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSourceIsNotModified(t *testing.T) {
	value := map[string]string{"token": "x"}
	if got := connect(t, source{value: value}).Text("tool://config"); got != `{"token":"***"}` || value["token"] != "x" {
		t.Errorf("got %s, and the source holds %v", got, value)
	}
}

func TestErrorsAreMaskedAndKeepTheirCode(t *testing.T) {
	wire := func(format string, args ...any) error {
		return &jsonrpc.Error{Code: 7, Message: fmt.Errorf(format, args...).Error()}
	}
	for _, errorf := range []func(string, ...any) error{resources.Failf, resources.Invalidf, resources.NotFoundf, wire} {
		want := connect(t, source{err: errorf("cannot reach https://example.com")}).Error("tool://config")
		got := connect(t, source{err: errorf("cannot reach %w", errors.New("https://u:HUSH@example.com"))}).Error("tool://config")
		if got.Code != want.Code || strings.Replace(got.Message, "***@", "", 1) != want.Message {
			t.Errorf("got %d %q, want %d and %q with a mask", got.Code, got.Message, want.Code, want.Message)
		}
	}
	for _, src := range []source{{err: errors.New("HUSH https://u:p@example.com")}, {value: json.RawMessage(`{"HUSH`)}} {
		if got := connect(t, src).Error("tool://config"); got.Code != -32603 || strings.Contains(got.Message, "HUSH") {
			t.Errorf("got %d %q, want a generic error", got.Code, got.Message)
		}
	}
}

func TestWatch(t *testing.T) {
	watches := make(chan func(), 1)
	opts := &config.Options{Watch: func(_ context.Context, changed func()) error {
		watches <- changed
		return nil
	}}
	updates, err := connect(t, source{opts: opts}).Watch("tool://config")
	check.Must(t, err)
	(<-watches)()
	check.Eventually(t, "an update", func() bool { return len(updates) > 0 })
}
