// Package oauth checks OAuth access tokens that are JWTs, such as those of
// Keycloak, Auth0, Okta or Entra ID, for a server that package serve runs. It
// issues no tokens.
package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/resources/serve"
)

// Options configures [New]. A nil *Options, like a zero field, means the default.
type Options struct {
	// Scopes are those that every request needs. The default is none.
	Scopes []string
	// Audience is what a token's "aud" must hold. The default is the public
	// URL. Set it for an issuer that gives the server an ID of its own.
	Audience string
	// Client fetches the issuer's metadata and keys. The default is
	// [http.DefaultClient].
	Client *http.Client
}

// New returns the [serve.Options.OAuth] of a server that clients reach at
// publicURL, such as "https://mcp.example.com/mcp". It admits a token that the
// issuer has signed, whose audience is publicURL, and that has not expired.
// Both URLs must be https, or on loopback.
//
// In the token's auth.TokenInfo, UserID is the claim "sub", Scopes come from
// "scope" or "scp", and Extra has all the claims.
//
// New does not contact the issuer. The issuer's keys are fetched for the first
// token, for one that no known key has signed, and when they are five minutes
// old. While the issuer is down, the known keys stay in use.
func New(issuer, publicURL string, opts *Options) (*serve.OAuth, error) {
	o := cmp.Or(opts, &Options{})
	if err := checkURL(issuer); err != nil {
		return nil, fmt.Errorf("the issuer %w", err)
	}
	if err := checkURL(publicURL); err != nil {
		return nil, fmt.Errorf("the public URL %w", err)
	}
	v := &verifier{
		issuer:   newIssuer(issuer, cmp.Or(o.Client, http.DefaultClient)),
		audience: cmp.Or(o.Audience, publicURL),
	}
	return &serve.OAuth{Issuer: issuer, PublicURL: publicURL, Scopes: o.Scopes, Verify: v.verify}, nil
}

func checkURL(text string) error {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Host == "" || !isSecure(u):
		return fmt.Errorf("%q is not an https URL, or an http one on loopback", redact.ForLog(text))
	case u.User != nil || strings.ContainsAny(text, "?#"):
		return fmt.Errorf("%q may have no user, query or fragment", redact.ForLog(text))
	}
	return nil
}

func isSecure(u *url.URL) bool {
	addr, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || (u.Scheme == "http" && (addr.IsLoopback() || u.Hostname() == "localhost"))
}

type verifier struct {
	issuer   *issuer
	audience string
}

func (v *verifier) verify(ctx context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
	info := v.issuer.freshKeys(ctx).recall(token)
	if info == nil || time.Now().After(info.Expiration) {
		signature := &signatureCheck{issuer: v.issuer}
		var err error
		info, err = v.parse(ctx, token, signature)
		if signature.issuerErr != nil {
			return nil, signature.issuerErr
		}
		if err != nil {
			return nil, fmt.Errorf("%w: %.300s", auth.ErrInvalidToken, err.Error())
		}
		signature.keys.remember(token, info)
	}
	// Each request gets its own, which middleware may add to.
	own := *info
	own.Scopes, own.Extra = slices.Clone(info.Scopes), maps.Clone(info.Extra)
	return &own, nil
}

// Only algorithms with a public key: the issuer shares no secret with us.
var config = &oidc.Config{SkipClientIDCheck: true, SupportedSigningAlgs: []string{
	oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA,
}}

func (v *verifier) parse(ctx context.Context, token string, keys oidc.KeySet) (*auth.TokenInfo, error) {
	jwt, err := oidc.NewVerifier(v.issuer.url, keys, config).Verify(ctx, token)
	if err != nil {
		return nil, err
	}
	// Some clients ask for "https://example.com" as "https://example.com/".
	isUs := func(audience string) bool {
		return strings.TrimSuffix(audience, "/") == strings.TrimSuffix(v.audience, "/")
	}
	if !slices.ContainsFunc(jwt.Audience, isUs) {
		return nil, fmt.Errorf("its audience is %q, not %q", jwt.Audience, v.audience)
	}
	info := &auth.TokenInfo{UserID: jwt.Subject, Expiration: jwt.Expiry}
	var claims struct {
		Scope scopeList `json:"scope"`
		Scp   scopeList `json:"scp"`
	}
	if err := errors.Join(jwt.Claims(&claims), jwt.Claims(&info.Extra)); err != nil {
		return nil, err
	}
	info.Scopes = slices.Concat(claims.Scope, claims.Scp)
	switch {
	case info.UserID == "":
		return nil, errors.New(`it has no "sub" claim, so it names no user`)
	case info.Extra["cnf"] != nil:
		return nil, errors.New(`it is bound to a key ("cnf"), and this server takes only bearer tokens`)
	}
	return info, nil
}

// A scopeList is "a b" or ["a", "b"] in JSON: issuers differ.
type scopeList []string

func (s *scopeList) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*s = strings.Fields(text)
		return nil
	}
	return json.Unmarshal(data, (*[]string)(s))
}

// A signatureCheck is the oidc.KeySet for one token. It keeps what go-oidc does
// not pass on: which keys were used, and whether the issuer failed.
type signatureCheck struct {
	issuer    *issuer
	keys      *keySet
	issuerErr error
}

func (c *signatureCheck) VerifySignature(ctx context.Context, token string) ([]byte, error) {
	c.keys = c.issuer.keys.Load()
	if payload, err := c.keys.VerifySignature(ctx, token); err == nil {
		return payload, nil
	}
	if c.issuerErr = c.issuer.refresh(ctx); c.issuerErr != nil { // It may have a new key.
		return nil, c.issuerErr
	}
	c.keys = c.issuer.keys.Load()
	return c.keys.VerifySignature(ctx, token)
}
