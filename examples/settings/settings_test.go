package settings_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/examples/settings"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

func TestWatchedAndMasked(t *testing.T) {
	dir := t.TempDir()
	mux := resources.NewMux(nil)
	if err := mux.Add("app://", settings.Routes(dir)...); err != nil {
		t.Fatal(err)
	}
	client := resourcetest.Connect(t, mux.NewServer(&mcp.Implementation{Name: "test"}, nil), nil)
	if err := client.Error("app://settings"); !strings.HasPrefix(err.Message, "Resource not found") {
		t.Errorf("before the file exists: %v", err)
	}
	updates, err := client.Watch("app://settings")
	if err != nil {
		t.Fatal(err)
	}

	if err := os.WriteFile(filepath.Join(dir, "settings.yaml"), []byte("port: 8080\ndatabase: postgres://app:x7Kq92mfPz@db/app\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	select {
	case <-updates:
	case <-time.After(20 * time.Second):
		t.Fatal("no update")
	}
	if got := client.Text("app://settings"); !strings.HasPrefix(got, "port: 8080\n") || !strings.Contains(got, "***@db/app") || strings.Contains(got, "x7Kq") {
		t.Errorf("got %q", got)
	}
	resourcetest.Check(t, settings.Routes(dir), nil)
}
