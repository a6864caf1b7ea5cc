package serve

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/mcpres/mcpres/internal/redact"
)

// OAuth makes a server an OAuth resource server, as the MCP specification
// describes. A request without a valid token gets 401, which leads the client
// to the server's metadata (RFC 9728), and so to the issuer.
//
// Package oauth makes one for tokens that are JWTs. For other tokens, fill in
// all the fields but Scopes yourself.
type OAuth struct {
	// Issuer is the URL of the authorization server.
	Issuer string
	// PublicURL is the URL that clients connect to, such as
	// "https://mcp.example.com/mcp". They ask for tokens with this audience.
	PublicURL string
	// Scopes are those that every request needs, which clients ask for first.
	// Leave out those that only some routes need.
	Scopes []string
	// Verify checks a token, its audience included. It must give the token's
	// Expiration, and should give its UserID. An error that is not
	// auth.ErrInvalidToken is logged, and the request gets 503.
	Verify auth.TokenVerifier
}

const metadataPath = "/.well-known/oauth-protected-resource"

// metadataURL returns where the metadata is. For "https://example.com/mcp",
// that is "https://example.com/.well-known/oauth-protected-resource/mcp".
func (o *OAuth) metadataURL() *url.URL {
	public, err := url.Parse(o.PublicURL)
	if err != nil {
		public = &url.URL{}
	}
	return &url.URL{Scheme: public.Scheme, Host: public.Host, Path: metadataPath + strings.TrimSuffix(public.Path, "/")}
}

// serveMetadata answers at both of the paths that clients try. o may be nil.
func (o *OAuth) serveMetadata(w http.ResponseWriter, r *http.Request) {
	path := strings.TrimSuffix(r.URL.Path, "/")
	if o == nil || (path != metadataPath && path != o.metadataURL().Path) {
		http.NotFound(w, r)
		return
	}
	auth.ProtectedResourceMetadataHandler(&oauthex.ProtectedResourceMetadata{
		Resource:               o.PublicURL,
		AuthorizationServers:   []string{o.Issuer},
		ScopesSupported:        o.Scopes,
		BearerMethodsSupported: []string{"header"},
	}).ServeHTTP(w, r)
}

func (o *OAuth) requireToken(logger *slog.Logger, next http.Handler) http.Handler {
	opts := &auth.RequireBearerTokenOptions{ResourceMetadataURL: o.metadataURL().String(), Scopes: o.Scopes}
	verify := func(ctx context.Context, token string, r *http.Request) (*auth.TokenInfo, error) {
		info, err := o.Verify(ctx, token, r)
		if err == nil || errors.Is(err, auth.ErrInvalidToken) || errors.Is(err, auth.ErrOAuth) {
			return info, err
		}
		if ctx.Err() == nil {
			logger.ErrorContext(ctx, "cannot check a token", "error", redact.ForLog(err.Error()))
		}
		return nil, errors.New("the token cannot be checked, since its issuer is not answering; try again later")
	}
	admitted := auth.RequireBearerToken(verify, opts)(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w.(issuerDownWriter).ResponseWriter, r)
	}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { admitted.ServeHTTP(issuerDownWriter{w}, r) })
}

// An issuerDownWriter turns the SDK's 500, for a token that could not be
// checked, into a status after which a client tries again.
type issuerDownWriter struct{ http.ResponseWriter }

func (w issuerDownWriter) WriteHeader(status int) {
	if status == http.StatusInternalServerError {
		w.Header().Set("Retry-After", "5")
		status = http.StatusServiceUnavailable
	}
	w.ResponseWriter.WriteHeader(status)
}

// scopeChallenge tells a client which scopes to ask for. It includes those that
// every request needs, since some clients ask for no others. o may be nil.
func (o *OAuth) scopeChallenge(needed []string) string {
	metadata := ""
	if o != nil {
		needed = slices.Concat(o.Scopes, slices.DeleteFunc(needed, func(scope string) bool { return slices.Contains(o.Scopes, scope) }))
		metadata = fmt.Sprintf(", resource_metadata=%q", o.metadataURL())
	}
	return fmt.Sprintf(`Bearer error="insufficient_scope", scope=%q%s`, strings.Join(needed, " "), metadata)
}

// maxScopeRefusalBytes leaves room for a refusal that repeats a long URI.
const maxScopeRefusalBytes = 32 << 10

// findScopeRefusal looks at the first event of a reply. If that is a Mux's
// refusal for want of scopes, it returns it as a JSON-RPC error, and the scopes.
// A read's refusal has them in its error's data, and a tool's in its _meta.
func findScopeRefusal(event []byte) (*jsonrpc.Response, []string) {
	if len(event) > maxScopeRefusalBytes || !bytes.Contains(event, []byte(`requiredScopes":`)) {
		return nil, nil
	}
	var reply struct {
		ID     json.RawMessage
		Error  jsonrpc.Error
		Result struct {
			IsError bool
			Content []struct{ Text string }
			Meta    struct {
				Scopes []string `json:"mcpres/requiredScopes"`
			} `json:"_meta"`
		}
	}
	var data struct {
		Scopes []string `json:"requiredScopes"`
	}
	// What does not decode is no such refusal, and leaves the scopes empty.
	_ = json.Unmarshal(event[max(0, bytes.IndexByte(event, '{')):], &reply)
	_ = json.Unmarshal(reply.Error.Data, &data)
	if result := reply.Result; result.IsError && len(result.Content) > 0 {
		data.Scopes = result.Meta.Scopes
		reply.Error = jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: result.Content[0].Text}
		reply.Error.Data, _ = json.Marshal(data) // Strings always encode.
	}
	if len(data.Scopes) == 0 {
		return nil, nil
	}
	return &jsonrpc.Response{ID: decodeID(reply.ID), Error: &reply.Error}, data.Scopes
}
