package aam_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/aam"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

func TestAliasesWaitForRoom(t *testing.T) {
	f := newFixture(t, aam.Options{})
	holding := make(chan struct{})
	hold := resources.Route{Pattern: "hold", Name: "hold", Read: func(ctx context.Context, _ *resources.Request) (*mcp.ReadResourceResult, error) {
		err := resources.Reserve(ctx, 1<<30)
		close(holding)
		<-ctx.Done()
		return nil, err
	}}
	mux := resources.NewMux(&resources.Options{MaxBytesInFlight: 1 << 20})
	check.Must(f.t, mux.Add("aam://", append(f.routes, hold)...))
	go mux.Read(t.Context(), "aam://hold") //nolint:errcheck // It ends with the test.
	<-holding

	if _, err := mux.Read(t.Context(), "aam://manifest"); err != nil {
		t.Errorf("a small manifest waited: %v", err)
	}
	ten := func(item string) string { return "[" + strings.Repeat(item+",", 10) + "]\n" }
	f.write("project/aam.yaml", "a: &a "+ten("xxxxxxxxxxxxxxxx")+"b: &b "+ten("*a")+"c: &c "+ten("*b")+"d: "+ten("*c"))
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := mux.Read(ctx, "aam://manifest"); err == nil {
		t.Error("a manifest that its aliases make large did not wait")
	}
}

func TestDeniedSourceLooksMissing(t *testing.T) {
	f := newFixture(t, aam.Options{})
	mux := resources.NewMux(&resources.Options{Authorize: func(_ context.Context, req *resources.Request) bool {
		return req.Var("source_id") != "lab--kit"
	}})
	check.Must(f.t, mux.Add("aam://", f.routes...))
	c := resourcetest.Connect(t, mux.NewServer(&mcp.Implementation{Name: "test"}, nil), nil)
	for _, ending := range []string{"", "/candidates"} {
		denied, missing := c.Error("aam://sources/lab--kit"+ending), c.Error("aam://sources/lab--kat"+ending)
		if denied.Code != missing.Code || strings.Replace(denied.Message, "kit", "kat", 1) != missing.Message {
			t.Errorf("denied: %v; missing: %v", denied, missing)
		}
	}
}
