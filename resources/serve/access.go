package serve

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/auth"
)

// BearerToken returns an [Options.Auth] that admits the requests that have the
// header "Authorization: Bearer " + token. An empty token admits none.
func BearerToken(token string) func(http.Handler) http.Handler {
	// Comparing hashes keeps even the token's length from showing in the timing.
	want := sha256.Sum256([]byte(token))
	verify := func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
		if got := sha256.Sum256([]byte(token)); subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
			return nil, auth.ErrInvalidToken
		}
		return &auth.TokenInfo{}, nil
	}
	return auth.RequireBearerToken(verify, &auth.RequireBearerTokenOptions{AllowMissingExpiration: true})
}

// checkOrigin refuses the requests that a browser makes for a page of another
// origin, unless that origin is allowed.
func checkOrigin(allowed []string, next http.Handler) http.Handler {
	protection := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// net/http lets every GET pass, but in MCP a GET opens a stream.
		asPost := *r
		asPost.Method = http.MethodPost
		if err := protection.Check(&asPost); err != nil && !slices.Contains(allowed, r.Header.Get("Origin")) {
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
