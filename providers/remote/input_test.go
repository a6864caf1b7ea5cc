package remote_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/remote"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
	"github.com/mcpres/mcpres/resources/view"
)

// readAsUser reads a://b with a client whose user gives each request for input
// the answer of reply.
func readAsUser(t *testing.T, mux *resources.Mux, version string, reply func(*mcp.ElicitParams) *mcp.ElicitResult) (string, error) {
	near, far := mcp.NewInMemoryTransports()
	served := check.Value(mux.NewServer(impl, nil).Connect(t.Context(), far, nil))
	defer served.Close()
	client := mcp.NewClient(impl, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{
			Form: &mcp.FormElicitationCapabilities{}, URL: &mcp.URLElicitationCapabilities{},
		}},
		ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return reply(req.Params), nil
		},
	})
	session := check.Value(client.Connect(t.Context(), near, &mcp.ClientSessionOptions{ProtocolVersion: version}))
	defer session.Close()
	res, err := session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "a://b"})
	if err != nil {
		return "", err
	}
	return res.Contents[0].Text, nil
}

func TestRequestForInputReachesTheCaller(t *testing.T) {
	server := mcp.NewServer(impl, nil)
	server.AddResource(&mcp.Resource{URI: "a://b", Name: "b"}, func(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		if given, ok := req.Params.InputResponses["who"].(*mcp.ElicitResult); ok {
			return resources.Text(fmt.Sprint(given.Content["name"], " ", req.Params.RequestState, " ", req.ClientCapabilities().Elicitation != nil))
		}
		schema := map[string]any{"type": "object", "properties": map[string]any{"name": map[string]any{"type": "string"}}}
		return &mcp.ReadResourceResult{RequestState: "step-1", InputRequests: mcp.InputRequestMap{
			"who": &mcp.ElicitParams{Message: "Your name?", RequestedSchema: schema},
		}}, nil
	})
	for _, l := range []link{inMemory, {modern, true}} {
		mux := resources.NewMux(&resources.Options{View: view.New(4000)})
		mount(t, mux, startUpstream(t, l, server).connect, remote.Options{})
		for _, version := range []string{legacy, modern} {
			equal(t, check.Value(readAsUser(t, mux, version, func(*mcp.ElicitParams) *mcp.ElicitResult {
				return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": version}}
			})), version+" step-1 true")
		}
		contains(t, resourcetest.Connect(t, mux.NewServer(impl, nil), nil).Error("a://b").Message, "cannot give: Your name?")
		_, err := mux.Read(t.Context(), "a://b")
		contains(t, fmt.Sprint(err), "cannot give: Your name?")
	}
}

func TestOlderUpstreamWantsAPageVisited(t *testing.T) {
	const page = "https://example.com/sign-in"
	var visited atomic.Bool
	server := mcp.NewServer(impl, nil)
	server.AddResource(&mcp.Resource{URI: "a://b", Name: "b"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		if visited.Load() {
			return resources.Text("welcome")
		}
		return nil, mcp.URLElicitationRequiredError([]*mcp.ElicitParams{{Mode: "url", Message: "Sign in.", URL: page, ElicitationID: "1"}})
	})
	mux := resources.NewMux(nil)
	mount(t, mux, startUpstream(t, link{version: legacy}, server).connect, remote.Options{})

	unable := resourcetest.Connect(t, mux.NewServer(impl, nil), nil).Error("a://b")
	equal(t, unable.Code, -32603)
	contains(t, unable.Message, page)

	decline := func(*mcp.ElicitParams) *mcp.ElicitResult { return &mcp.ElicitResult{Action: "decline"} }
	_, err := readAsUser(t, mux, modern, decline)
	contains(t, fmt.Sprint(err), "declined")
	_, err = readAsUser(t, mux, legacy, decline)
	equal(t, errors.Is(err, &jsonrpc.Error{Code: mcp.CodeURLElicitationRequired}), true)

	equal(t, check.Value(readAsUser(t, mux, modern, func(ask *mcp.ElicitParams) *mcp.ElicitResult {
		visited.Store(ask.URL == page)
		return &mcp.ElicitResult{Action: "accept"}
	})), "welcome")
}
