package resources

import (
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var (
	CatchAlls     = []string{catchAll, lastCatchAll}
	IsSDKNotFound = isSDKNotFound
)

// RequireSchemes makes the SDK do as its documentation says, until the test
// ends: a template with no scheme panics.
func RequireSchemes(tb testing.TB) {
	original := addTemplate
	tb.Cleanup(func() { addTemplate = original })
	addTemplate = func(server *mcp.Server, t *mcp.ResourceTemplate, h mcp.ResourceHandler) {
		if strings.HasPrefix(t.URITemplate, "{") {
			panic("URI template has no scheme")
		}
		original(server, t, h)
	}
}
