package rest

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mcpres/mcpres/internal/traceparent"
	"github.com/mcpres/mcpres/resources"
)

// A reply is what is kept of a successful response.
type reply struct {
	body, contentType, etag string
	link                    string // the Link headers, joined
}

// get asks the backend on behalf of req's caller. It asks even if it has a kept
// reply, so the backend decides each time who may see what.
func (a *API) get(ctx context.Context, req *resources.Request, u *url.URL) (*reply, error) {
	out, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	out.Header.Set("Accept", "application/json, */*;q=0.8")
	if a.opts.Header != nil {
		if err := a.opts.Header(ctx, req, out.Header); err != nil {
			return nil, err
		}
	}
	key := replyKey(sha256.Sum256(fmt.Appendf(nil, "%q %q %q", req.CallerKey(), u, out.Header)))
	kept := a.kept.get(key)
	if kept != nil {
		out.Header.Set("If-None-Match", kept.etag)
	}
	traceparent.SetHeader(ctx, out.Header)

	res, err := a.client.Do(out)
	if err != nil {
		return nil, noAnswer(ctx, errors.Unwrap(err)) // without the URL, which may hold a key
	}
	defer res.Body.Close()
	if res.StatusCode == http.StatusNotModified && kept != nil {
		return kept, resources.Reserve(ctx, int64(len(kept.body)))
	}
	if err := statusError(res); err != nil {
		return nil, err
	}
	body, err := a.readBody(ctx, res)
	if err != nil {
		return nil, err
	}
	r := &reply{body, res.Header.Get("Content-Type"), res.Header.Get("ETag"), strings.Join(res.Header.Values("Link"), ",")}
	if r.etag != "" && req.CallerKey() != "" && !strings.Contains(res.Header.Get("Cache-Control"), "no-store") {
		a.kept.put(key, r)
	}
	return r, nil
}

// smallBodyBytes may be read before there is room for all of a body.
const smallBodyBytes = 256 << 10

func (a *API) readBody(ctx context.Context, res *http.Response) (string, error) {
	limit := a.opts.MaxBodyBytes
	var body strings.Builder
	_, err := io.CopyN(&body, res.Body, min(limit, smallBodyBytes)+1)
	if err == nil && res.ContentLength <= limit {
		size := res.ContentLength
		if size < 0 {
			size = limit
		}
		if err := resources.Reserve(ctx, size); err != nil {
			return "", err
		}
		_, err = io.CopyN(&body, res.Body, limit+1-int64(body.Len()))
	}
	switch {
	case err == nil:
		return "", resources.Failf("the backend's reply is over the limit of %d bytes (MaxBodyBytes); ask for less", limit)
	case err != io.EOF: //nolint:errorlint // CopyN returns this very value
		return "", noAnswer(ctx, err)
	}
	return body.String(), nil
}

// noAnswer keeps the cause, with its addresses, for the log.
func noAnswer(ctx context.Context, cause error) error {
	if ctx.Err() != nil || errors.As(cause, new(*resources.Error)) {
		return cause
	}
	return fmt.Errorf("%w: %w", resources.Failf("the backend is not answering; try again later"), cause)
}

func (a *API) checkRedirect(next *http.Request, before []*http.Request) error {
	switch {
	case next.URL.Scheme != a.base.Scheme || !strings.EqualFold(next.URL.Host, a.base.Host):
		return resources.Failf("the backend redirects this to another host, which this server does not follow")
	case len(before) >= 10:
		return resources.Failf("the backend redirects this in circles")
	case a.opts.Client.CheckRedirect != nil:
		return a.opts.Client.CheckRedirect(next, before)
	}
	return nil
}

// errDenied is the cause of a 401 or a 403.
var errDenied = errors.New("trying again will not help")

// A retryAfter is the cause of a failure after which the backend wants a pause.
type retryAfter time.Duration

func (r retryAfter) Error() string {
	if r <= 0 {
		return "try again later"
	}
	return "try again in " + time.Duration(r).Round(time.Second).String()
}

// statusError says what a model can do about a status. It leaves out the body,
// which may hold the backend's internals, or text that a stranger wrote.
func statusError(res *http.Response) error {
	wait := waitAskedFor(res.Header)
	switch status := res.StatusCode; {
	case status/100 == 2:
		return nil
	case status == http.StatusNotFound || status == http.StatusGone:
		return resources.ErrNotFound
	case status == http.StatusTooManyRequests || (status == http.StatusForbidden && wait > 0):
		return resources.Failf("the backend is limiting the rate of requests (HTTP %d); %w", status, wait)
	case status == http.StatusUnauthorized:
		return resources.Failf("the backend refused the credentials used for you (HTTP 401), so the user must renew them; %w", errDenied)
	case status == http.StatusForbidden:
		return resources.Failf("the backend does not let you read this (HTTP 403); %w", errDenied)
	case status == http.StatusBadRequest || status == http.StatusUnprocessableEntity:
		return resources.Invalidf("the backend refused the values in this URI (HTTP %d); correct them", status)
	case status/100 == 5:
		return resources.Failf("the backend failed (HTTP %d); %w", status, wait)
	default:
		return resources.Failf("the backend answered with HTTP %d %s", status, http.StatusText(status))
	}
}

func waitAskedFor(header http.Header) retryAfter {
	text := header.Get("Retry-After")
	if date, err := http.ParseTime(text); err == nil {
		return retryAfter(time.Until(date))
	}
	seconds, _ := strconv.ParseInt(text, 10, 32) // 0 if there is none
	return retryAfter(time.Duration(seconds) * time.Second)
}

// A replyKey is a hash of the caller, the URL and the headers.
type replyKey [sha256.Size]byte

const maxKeptBytes = 32 << 20

// A replyCache keeps replies that have an ETag. When it is full it drops some
// at random, which costs only the saving.
type replyCache struct {
	mu      sync.Mutex
	replies map[replyKey]*reply
	bytes   int
}

func (r *reply) size() int {
	const overhead = 256
	return overhead + len(r.body) + len(r.contentType) + len(r.etag) + len(r.link)
}

func (c *replyCache) get(key replyKey) *reply {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.replies[key]
}

func (c *replyCache) put(key replyKey, r *reply) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.replies == nil {
		c.replies = map[replyKey]*reply{}
	}
	if old := c.replies[key]; old != nil {
		c.bytes -= old.size()
	}
	c.replies[key] = r
	c.bytes += r.size()
	for key, old := range c.replies {
		if c.bytes <= maxKeptBytes {
			break
		}
		delete(c.replies, key)
		c.bytes -= old.size()
	}
}
