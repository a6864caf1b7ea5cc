package oauth

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/mcpres/mcpres/internal/testing/check"
)

const issuerURL, publicURL = "https://id.example", "https://mcp.example/mcp"

var (
	oldKey = check.Value(rsa.GenerateKey(rand.Reader, 2048))
	newKey = check.Value(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
)

// A fakeIssuer is reached with no network between, on synctest's clock.
type fakeIssuer struct {
	*testing.T
	oidctest.Server
	instead   http.HandlerFunc // answers in place of the Server
	oauthOnly bool             // it has RFC 8414's metadata, and not OpenID's
	fetches   atomic.Int64
	verify    auth.TokenVerifier
}

func withIssuer(t *testing.T, test func(*fakeIssuer)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fakeIssuer{T: t}
		f.SetIssuer(issuerURL)
		f.publish(oldKey)
		f.verify = check.Value(New(issuerURL, publicURL, &Options{Client: &http.Client{Transport: f}})).Verify
		test(f)
	})
}

func (f *fakeIssuer) RoundTrip(r *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	r = r.Clone(r.Context())
	if f.oauthOnly {
		r.URL.Path = strings.NewReplacer("openid-configuration", "none", "oauth-authorization-server", "openid-configuration").Replace(r.URL.Path)
	}
	if r.URL.Path == "/keys" {
		f.fetches.Add(1)
	}
	if f.instead != nil {
		f.instead(reply, r)
	} else {
		f.ServeHTTP(reply, r)
	}
	return reply.Result(), r.Context().Err()
}

func (f *fakeIssuer) publish(keys ...crypto.Signer) {
	f.PublicKeys = nil
	for _, key := range keys {
		f.PublicKeys = append(f.PublicKeys, oidctest.PublicKey{PublicKey: key.Public()})
	}
}

type claims map[string]any

func sign(key any, changes claims) string {
	all := claims{"iss": issuerURL, "aud": publicURL, "sub": "ann", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(all, changes)
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })
	algorithm := "HS256"
	switch key.(type) {
	case *rsa.PrivateKey:
		algorithm = "RS256"
	case *ecdsa.PrivateKey:
		algorithm = "ES256"
	}
	return oidctest.SignIDToken(key, "key", algorithm, string(check.Value(json.Marshal(all))))
}

func (f *fakeIssuer) admits(token string) *auth.TokenInfo {
	f.Helper()
	info, err := f.verify(f.Context(), token, nil)
	check.Must(f, err)
	return info
}

func (f *fakeIssuer) fails(token string, invalid bool, text string) {
	f.Helper()
	_, err := f.verify(f.Context(), token, nil)
	if err == nil || errors.Is(err, auth.ErrInvalidToken) != invalid || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), token) {
		f.Errorf("got %v, want %q and invalid=%v", err, text, invalid)
	}
}

func TestGoodTokens(t *testing.T) {
	for _, oauthOnly := range []bool{false, true} {
		withIssuer(t, func(f *fakeIssuer) {
			f.oauthOnly = oauthOnly
			for _, changes := range []claims{
				{"scope": "a b"}, {"scope": []string{"a", "b"}}, {"scp": "a b"}, {"scp": []string{"a", "b"}},
				{"scope": "a b", "aud": []string{"other", publicURL + "/"}},
			} {
				token := sign(oldKey, changes)
				for range 2 {
					info := f.admits(token)
					if info.UserID != "ann" || !slices.Equal(info.Scopes, []string{"a", "b"}) || info.Extra["iss"] != issuerURL {
						t.Errorf("%v: got %+v", changes, info)
					}
					info.Scopes[0], info.Extra["iss"] = "changed", "by middleware"
				}
			}
			if n := f.fetches.Load(); n != 1 {
				t.Errorf("%d fetches", n)
			}
		})
	}
}

func TestBadTokens(t *testing.T) {
	withIssuer(t, func(f *fakeIssuer) {
		for text, changes := range map[string]claims{
			"different provider": {"iss": "https://other.example"},
			"audience is":        {"aud": "https://mcp.example"},
			"audience is []":     {"aud": nil},
			"is expired":         {"exp": time.Now().Unix() - 1},
			"expired":            {"exp": nil},
			"not before":         {"nbf": time.Now().Add(time.Hour).Unix()},
			"names no user":      {"sub": nil},
			"bound to a key":     {"cnf": claims{"jkt": "x"}},
			"unmarshal":          {"scope": 7},
		} {
			f.fails(sign(oldKey, changes), true, text)
		}
		ann, bob := strings.Split(sign(oldKey, nil), "."), strings.Split(sign(oldKey, claims{"sub": "bob"}), ".")
		f.fails(ann[0]+"."+bob[1]+"."+ann[2], true, "signature")
		f.fails(base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`))+"."+ann[1]+".", true, "algorithm")
		f.fails(sign(oldKey.N.Bytes(), nil), true, "algorithm")
		f.fails("opaque-token", true, "malformed")

		brief := sign(oldKey, claims{"exp": time.Now().Unix() + 10})
		f.admits(brief)
		time.Sleep(11 * time.Second)
		f.fails(brief, true, "expired")
	})
}

func TestKeyRotation(t *testing.T) {
	withIssuer(t, func(f *fakeIssuer) {
		before, after := sign(oldKey, nil), sign(newKey, nil)
		start := time.Now()
		for range 13 {
			f.fails(after, true, "signature")
		}
		if took := time.Since(start); took != 10*time.Second {
			t.Errorf("%d fetches in %v", f.fetches.Load(), took)
		}
		f.publish(oldKey, newKey)
		f.admits(after)
		f.admits(before)
		f.publish(newKey)
		time.Sleep(keyLife + time.Second)
		f.fails(before, true, "signature")
		f.admits(after)
	})
}

func TestIssuerDownAndBack(t *testing.T) {
	answer := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(text)) }
	}
	for text, down := range map[string]http.HandlerFunc{
		"502":               func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		"deadline exceeded": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"is not JSON":       answer("<html>"),
		"at most 1048576":   answer(strings.Repeat(" ", maxDocumentBytes) + "{}"),
		"calls itself":      answer(`{"issuer":"https://id.example/"}`),
		"not an https URL":  answer(`{"issuer":"https://id.example","jwks_uri":"http://id.example/keys"}`),
		"no public key":     answer(`{"issuer":"https://id.example","jwks_uri":"https://id.example/keys","keys":[{"kty":"new"},{"kty":"oct","k":"AA"}]}`),
	} {
		withIssuer(t, func(f *fakeIssuer) {
			token := sign(oldKey, nil)
			f.instead = down
			f.fails(token, false, text)
			f.instead = nil
			f.admits(token)

			f.instead = down
			time.Sleep(2 * keyLife)
			f.admits(sign(oldKey, claims{"sub": "bob"}))
			f.fails(sign(newKey, nil), false, text)
		})
	}
}

func TestURLs(t *testing.T) {
	for url, ok := range map[string]bool{
		"https://a.example/x": true, "http://localhost:1": true, "http://127.0.0.1:1/mcp": true, "http://[::1]:1": true,
		"": false, "a.example": false, "http://a.example": false, "https://a.example#x": false, "https://u:hunter2@a.example": false,
	} {
		_, asIssuer := New(url, publicURL, nil)
		_, asPublic := New(issuerURL, url, nil)
		if (asIssuer == nil) != ok || (asPublic == nil) != ok || (!ok && strings.Contains(asIssuer.Error(), "hunter2")) {
			t.Errorf("%q: %v; %v", url, asIssuer, asPublic)
		}
	}
}
