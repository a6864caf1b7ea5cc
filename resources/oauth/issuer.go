package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
)

const (
	keyLife          = 5 * time.Minute // so long may a key that was withdrawn still be trusted
	fetchTimeout     = 5 * time.Second
	maxDocumentBytes = 1 << 20
	maxRemembered    = 10_000
)

// An issuer keeps an authorization server's keys. oidc.RemoteKeySet would fetch
// them for every forged token, and never notice that one was withdrawn.
type issuer struct {
	url    string
	client *http.Client

	keys    atomic.Pointer[keySet]
	tried   atomic.Pointer[time.Time] // when a fetch last ended; nil before the first
	fetches singleflight.Group
	pace    *rate.Limiter
}

func newIssuer(url string, client *http.Client) *issuer {
	i := &issuer{url: url, client: client, pace: rate.NewLimiter(1, 3)}
	i.keys.Store(&keySet{})
	return i
}

// freshKeys returns the keys, and first fetches them again if they are old.
func (i *issuer) freshKeys(ctx context.Context) *keySet {
	if tried := i.tried.Load(); tried != nil && time.Since(*tried) > keyLife {
		_ = i.refresh(ctx) // The old keys will do until the issuer is back.
	}
	return i.keys.Load()
}

// refresh fetches the keys, once for all who ask, and about once a second at most.
func (i *issuer) refresh(ctx context.Context) error {
	done := i.fetches.DoChan("", func() (any, error) {
		time.Sleep(i.pace.Reserve().Delay())
		ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
		defer cancel()
		keys, err := i.fetchKeys(ctx)
		if err == nil {
			i.keys.Store(keys)
		}
		now := time.Now()
		i.tried.Store(&now)
		return nil, err
	})
	select {
	case result := <-done:
		if result.Err != nil {
			return fmt.Errorf("fetching the keys of %s: %w", i.url, result.Err)
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (i *issuer) fetchKeys(ctx context.Context) (*keySet, error) {
	keysURL, err := i.discover(ctx)
	if err != nil {
		return nil, err
	}
	var document struct{ Keys []json.RawMessage }
	if err := i.getJSON(ctx, keysURL, &document); err != nil {
		return nil, err
	}
	keys := &keySet{}
	for _, data := range document.Keys {
		// RFC 7517 says to pass over a key of an unknown kind.
		var key jose.JSONWebKey
		if json.Unmarshal(data, &key) == nil && key.IsPublic() && key.Use != "enc" {
			keys.PublicKeys = append(keys.PublicKeys, key.Key)
		}
	}
	if len(keys.PublicKeys) == 0 {
		return nil, fmt.Errorf("%s has no public key for signatures", keysURL)
	}
	return keys, nil
}

// discover returns the URL of the keys, from the issuer's OpenID Connect
// metadata or else its OAuth metadata (RFC 8414).
func (i *issuer) discover(ctx context.Context) (string, error) {
	var metadata oidc.ProviderConfig
	base := strings.TrimSuffix(i.url, "/")
	if openIDErr := i.getJSON(ctx, base+"/.well-known/openid-configuration", &metadata); openIDErr != nil {
		u, _ := url.Parse(base) // New has checked it.
		u.Path = "/.well-known/oauth-authorization-server" + u.Path
		if err := i.getJSON(ctx, u.String(), &metadata); err != nil {
			return "", errors.Join(openIDErr, err)
		}
	}
	if metadata.IssuerURL != i.url {
		return "", fmt.Errorf("it calls itself %q; give exactly that as the issuer", metadata.IssuerURL)
	}
	return metadata.JWKSURL, nil
}

func (i *issuer) getJSON(ctx context.Context, address string, value any) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || !isSecure(req.URL) {
		return fmt.Errorf("%q is not an https URL", address)
	}
	res, err := i.client.Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", address, res.Status)
	}
	if err := json.NewDecoder(io.LimitReader(res.Body, maxDocumentBytes)).Decode(value); err != nil {
		return fmt.Errorf("%s is not JSON of at most %d bytes: %w", address, maxDocumentBytes, err)
	}
	return nil
}

// A keySet is the keys of one fetch, and the tokens that they have verified. A
// client sends the same token many times, and a signature is slow to check.
type keySet struct {
	oidc.StaticKeySet

	mu       sync.Mutex
	verified map[string]*auth.TokenInfo
}

func (k *keySet) recall(token string) *auth.TokenInfo {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.verified[token]
}

func (k *keySet) remember(token string, info *auth.TokenInfo) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.verified == nil || len(k.verified) >= maxRemembered {
		k.verified = map[string]*auth.TokenInfo{}
	}
	k.verified[token] = info
}
