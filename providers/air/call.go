package air

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/router"
)

// A call is one call of a tool.
type call struct {
	*workspace
	req      *mcp.CallToolRequest
	content  []mcp.Content // If a tool leaves it nil, it is the output as JSON text.
	wholeURI string        // the resource that has the output, if the tool keeps one
}

// maxRunningTools bounds the memory of tool calls, which a Mux's limits do not
// cover. One review can hold several copies of a 6 MiB diff.
const maxRunningTools = 4

// toolHandler makes a handler that runs a tool under the deadline and the
// limits. The SDK would let a panic end the process, and would send any error's
// text to the client.
func toolHandler[In, Out any](p *Project, run func(*call, context.Context, In) (*Out, error)) mcp.ToolHandlerFor[In, any] {
	return func(ctx context.Context, req *mcp.CallToolRequest, in In) (res *mcp.CallToolResult, out any, err error) {
		ctx, cancel := context.WithTimeout(ctx, p.opts.ToolTimeout)
		defer cancel()
		defer func() {
			if v := recover(); v != nil {
				err = fmt.Errorf("panic: %v\n%s", v, debug.Stack())
			}
			if err != nil {
				res, out, err = nil, nil, errors.New(p.clientText(fmt.Errorf("%s: %w", req.Params.Name, err)))
			}
		}()
		select {
		case p.running <- struct{}{}:
			defer func() { <-p.running }()
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		}
		c := &call{req: req}
		out, err = inProject(ctx, p, func(w *workspace) (any, error) {
			c.workspace = w
			whole, err := run(c, ctx, in)
			if err != nil {
				return nil, err
			}
			if c.content == nil {
				c.content = []mcp.Content{&mcp.TextContent{Text: encode(whole)}}
			}
			if err := c.checkSize(whole); err != nil {
				return nil, err
			}
			return c.fitBudget(whole), nil
		})
		return &mcp.CallToolResult{Content: c.content}, out, err
	}
}

// maxMessageBytes keeps an error that quotes its input from closing the connection.
const maxMessageBytes = 16 << 10

// clientText returns what a client may know of an error, and logs the rest.
func (p *Project) clientText(err error) string {
	var visible *resources.Error
	switch {
	case errors.As(err, &visible):
		limit := maxMessageBytes
		if p.opts.Budget > 0 {
			limit = min(limit, p.opts.Budget/2)
		}
		return shorten(p.redactor.Text(visible.Error()), limit)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("the call took longer than the limit of %v", p.opts.ToolTimeout)
	case errors.Is(err, context.Canceled):
		return "the call was cancelled"
	}
	id := randomID()
	p.opts.Logger.Error("tool call failed", "id", id, "error", p.redactor.Text(err.Error()))
	return fmt.Sprintf("internal error (id %s)", id)
}

// envelopeBytes covers what JSON-RPC and the SDK put around a result's content.
const envelopeBytes = 512

// size is the size on the wire of the result with this output.
func (c *call) size(out any) int { return envelopeBytes + wireSize(c.content) + wireSize(out) }

func (c *call) checkSize(out any) error {
	if size := c.size(out); size > c.opts.MaxResultBytes {
		return resources.Failf("the result is %d bytes, more than the limit of %d bytes", size, c.opts.MaxResultBytes)
	}
	return nil
}

// wireSize counts with HTML escaping, as the SDK encodes.
func wireSize(v any) int {
	data, _ := json.Marshal(v) // The types of this package always encode.
	return len(data)
}

// encode gives the same JSON as a resource has.
func encode(v any) string {
	res, _ := resources.JSON(v) // The types of this package always encode.
	return res.Contents[0].Text
}

func embed(uri, mimeType, text string) mcp.Content {
	return &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: uri, MIMEType: mimeType, Text: text}}
}

// uri returns the URI of one of the project's templates.
func (p *Project) uri(prefix, value string) string {
	escaped, _ := router.Expand("{v}", map[string]any{"v": value}) // A string always expands.
	return p.opts.Base + prefix + escaped
}

func randomID() string {
	var b [6]byte
	rand.Read(b[:])
	return hex.EncodeToString(b[:])
}

func shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "…"
}
