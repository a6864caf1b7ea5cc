package resources

import (
	"context"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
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
