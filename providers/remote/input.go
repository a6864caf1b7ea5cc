package remote

// An upstream may need input before it answers a read. From protocol 2026-07-28
// it says so in its result, and the client reads again with the answers. Before
// that, it may send an error that names pages for the user to visit.

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

// visitKey starts the keys of the input requests that are made from such an error.
const visitKey = "mcpres/visit/"

// abilities returns the kinds of input that the caller can give.
func abilities(req *resources.Request) *mcp.ClientCapabilities {
	if req.MCP == nil {
		return &mcp.ClientCapabilities{}
	}
	return cmp.Or(req.MCP.ClientCapabilities(), &mcp.ClientCapabilities{})
}

// addInput tells a modern upstream what input the caller can give, and has given.
//
//nolint:staticcheck // Sampling and roots are deprecated, but servers still ask for them.
func addInput(params *mcp.ReadResourceParams, req *resources.Request) {
	if req.MCP == nil {
		return
	}
	can := abilities(req)
	params.InputResponses, params.RequestState = req.MCP.Params.InputResponses, req.MCP.Params.RequestState
	params.Meta = mcp.Meta{mcp.MetaKeyClientCapabilities: struct {
		Elicitation *mcp.ElicitationCapabilities `json:"elicitation,omitempty"`
		Sampling    *mcp.SamplingCapabilities    `json:"sampling,omitempty"`
		Roots       *mcp.RootCapabilities        `json:"roots,omitempty"`
	}{can.Elicitation, can.Sampling, can.RootsV2}}
}

func asksForInput(res *mcp.ReadResourceResult) bool {
	return res.NeedsInput() || res.InputRequests != nil || res.RequestState != ""
}

// askCaller passes an upstream's requests for input on, if the caller can meet them.
//
//nolint:staticcheck // Sampling and roots are deprecated, but servers still ask for them.
func askCaller(req *resources.Request, asks mcp.InputRequestMap, state string) (*mcp.ReadResourceResult, error) {
	if len(asks) == 0 && (state == "" || req.MCP == nil) {
		return nil, resources.Failf("the upstream server is not ready to answer; try again later")
	}
	can := abilities(req)
	for _, ask := range asks {
		able, what := can.Sampling != nil, "a model's reply"
		switch ask := ask.(type) {
		case *mcp.ElicitParams:
			able, what = canElicit(can.Elicitation, ask), strings.TrimSpace(ask.Message+" "+ask.URL)
		case *mcp.ListRootsParams:
			able, what = can.RootsV2 != nil, "its roots"
		}
		if !able {
			return nil, resources.Failf("the upstream server needs input that this client cannot give: %s", what)
		}
	}
	return &mcp.ReadResourceResult{InputRequests: asks, RequestState: state}, nil
}

func canElicit(can *mcp.ElicitationCapabilities, ask *mcp.ElicitParams) bool {
	if ask.URL != "" {
		return can != nil && can.URL != nil
	}
	return can != nil && (can.Form != nil || can.URL == nil) // naming neither means forms
}

// pagesToVisit returns the pages that an older upstream's error names.
func pagesToVisit(wire *jsonrpc.Error) []*mcp.ElicitParams {
	var data struct{ Elicitations []*mcp.ElicitParams }
	if wire == nil || wire.Code != mcp.CodeURLElicitationRequired || json.Unmarshal(wire.Data, &data) != nil {
		return nil
	}
	return slices.DeleteFunc(data.Elicitations, func(page *mcp.ElicitParams) bool { return page == nil || page.URL == "" })
}

// askToVisit passes such an error on, in the form that the caller's protocol has.
func askToVisit(req *resources.Request, wire *jsonrpc.Error) (*mcp.ReadResourceResult, error) {
	if req.MCP != nil && req.MCP.Params.Meta[mcp.MetaKeyProtocolVersion] == nil && canElicit(abilities(req).Elicitation, pagesToVisit(wire)[0]) {
		return nil, shorten(wire, req.Budget())
	}
	asks := mcp.InputRequestMap{}
	for i, page := range pagesToVisit(wire) {
		key := visitKey + strconv.Itoa(i)
		asks[key] = page
		if req.MCP == nil {
			continue
		}
		if answer, ok := req.MCP.Params.InputResponses[key].(*mcp.ElicitResult); ok && answer.Action != "accept" {
			return nil, resources.Failf("the upstream server needs a visit to %s, which the user declined", page.URL)
		}
	}
	return askCaller(req, asks, "")
}
