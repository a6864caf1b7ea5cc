package air

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

func TestListChangesAreAnnounced(t *testing.T) {
	f := sample(t, Options{})
	f.commit()
	announced := make(chan struct{}, 100)
	clientEnd, serverEnd := mcp.NewInMemoryTransports()
	_, err := newServer(t, f.project).Connect(t.Context(), serverEnd, nil)
	check.Must(f.t, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { announced <- struct{}{} },
	}).Connect(t.Context(), clientEnd, nil)
	check.Must(f.t, err)
	defer session.Close()

	// The watches start in the background, so a change is repeated until it is heard.
	expect := func(what string, change func()) {
		t.Helper()
		for range 40 {
			change()
			select {
			case <-announced:
				return
			case <-time.After(500 * time.Millisecond):
			}
		}
		t.Fatalf("%s was not announced", what)
	}
	name := "café"
	expect("a new name", func() {
		name += "s"
		f.write(files{configFile: strings.Replace(sampleConfig, "café", name, 1)})
	})
	for len(announced) > 0 {
		<-announced
	}
	expect("a new review", func() { f.call("review", nil) })
}

func TestDeniedLooksMissing(t *testing.T) {
	f := sample(t, Options{Budget: 3000})
	f.commit()
	id := output[review](f, "review", nil).ID
	mux := resources.NewMux(&resources.Options{Authorize: func(_ context.Context, req *resources.Request) bool {
		return req.Var("id") != id && req.Var("name") != "café"
	}})
	check.Must(f.t, mux.Add("air://", f.project.Routes()...))
	c := resourcetest.Connect(t, mux.NewServer(&mcp.Implementation{Name: "test"}, nil), nil)
	answer := func(uri string) string { return strings.ReplaceAll(encode(c.Error(uri)), uri, "URI") }
	same(t, answer("air://review/"+id), answer("air://review/"+id[1:]+"0"))
	same(t, answer("air://result/"+id), answer("air://result/"+id[1:]+"0"))
	same(t, answer("air://status/caf%C3%A9"), answer("air://status/caf%C3%A8"))
}
