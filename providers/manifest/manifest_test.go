package manifest_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/manifest"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

func TestContract(t *testing.T) { resourcetest.Check(t, manifest.Routes(load, nil), nil) }

func TestMasksSecretsButNotNames(t *testing.T) {
	mux := resources.NewMux(nil)
	read := func(context.Context) (json.RawMessage, error) {
		return []byte(`{"publish":{"token":"x"},"devDependencies":{"secret":"1","b":"git+https://t@example.com/b"}}`), nil
	}
	if err := mux.Add("tool://", manifest.Routes(read, nil)...); err != nil {
		t.Fatal(err)
	}
	got := resourcetest.Connect(t, mux.NewServer(&mcp.Implementation{Name: "test"}, nil), nil).Text("tool://manifest")
	if want := `{"publish":{"token":"***"},"devDependencies":{"secret":"1","b":"git+https://***@example.com/b"}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
