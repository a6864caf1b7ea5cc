package resources

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"weak"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/internal/seam"
)

// A caller is who makes a request. Either field may be nil.
type caller struct {
	token  *auth.TokenInfo
	header http.Header
}

type callerKey struct{}

// WithToken returns a context in which [Mux.Read] acts for the token's holder.
// The context of a tool or a prompt already carries its caller's token.
//
// Given to a server's Connect or Run, it names the caller on a transport that
// has no tokens, such as stdio.
func WithToken(ctx context.Context, token *auth.TokenInfo) context.Context {
	return withCaller(ctx, caller{token: token})
}

func withCaller(ctx context.Context, c caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

// callerOf returns the caller of a request, whose extra may be nil. The SDK's
// own context value comes last, since in a stateful session it is the token of
// the first request.
func callerOf(ctx context.Context, extra *mcp.RequestExtra) caller {
	if extra != nil {
		return caller{extra.TokenInfo, extra.Header}
	}
	if c, ok := ctx.Value(callerKey{}).(caller); ok {
		return c
	}
	return caller{token: auth.TokenInfoFromContext(ctx)}
}

// identity returns who makes a request, if that is known. A host may tell its
// users apart by a header or a context value that we know nothing of, so it
// takes a token that names a user, or a client's own read in a lasting session.
func (r *Request) identity() (id seam.Caller, known bool) {
	credentials := []string{r.Header.Get("Authorization")}
	if t := r.Token; t != nil {
		if credentials[0] == "" {
			id.Token = weak.Make(t)
		}
		credentials = append(append(credentials, t.UserID), t.Scopes...)
		known = t.UserID != ""
	}
	if !known && r.MCP != nil && r.MCP.Session != nil {
		id.Session = weak.Make(r.MCP.Session)
		known = r.Header == nil || r.MCP.Session.ID() != "" // over HTTP, one with no id ends with its request
	}
	id.Credentials = sha256.Sum256(fmt.Appendf(nil, "%q", credentials))
	return id, known
}
