package resources

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"weak"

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

// CallerKey returns a text that two requests share only if they are known to
// come from one caller, or "" if that cannot be known. Keep what is private
// under it. It holds no credential.
//
// A host may tell its users apart by a header or a context value. So it takes a
// token that names a user, or else a client's own read in a lasting session.
func (r *Request) CallerKey() string {
	token := cmp.Or(r.Token, &auth.TokenInfo{})
	parts := append([]string{r.Header.Get("Authorization"), token.UserID, fmt.Sprint(token.Extra)}, token.Scopes...)
	var session uint64
	if token.UserID == "" {
		if r.MCP == nil || r.MCP.Session == nil || r.Header != nil && r.MCP.Session.ID() == "" {
			return ""
		}
		session = sessionNumber(r.MCP.Session)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%d%q", session, parts))
	return hex.EncodeToString(sum[:])
}

// audience returns a key to those who may share this request's result, if it is
// known who they are.
func (r *Request) audience() (key string, known bool) {
	if isPublic(r) {
		return scopePublic, true
	}
	key = r.CallerKey()
	return key, key != ""
}

// A session over stdio has no id, and its address may be used again once it has
// ended. So each gets a number.
var (
	sessionNumbers sync.Map // by weak pointer
	lastSession    atomic.Uint64
)

func sessionNumber(session *mcp.ServerSession) uint64 {
	var key any = weak.Make(session)
	number, had := sessionNumbers.LoadOrStore(key, lastSession.Add(1))
	if !had {
		runtime.AddCleanup(session, sessionNumbers.Delete, key)
	}
	return number.(uint64)
}
