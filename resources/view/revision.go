package view

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A revision names content by its digest, so that replicas agree on it. For a
// caller that is known only by its headers, a seal follows.
type revision string

const revisionNow revision = "now"

const digestDigits = 16

func (r revision) isValid() bool {
	isHex := strings.Trim(string(r), "0123456789abcdef") == ""
	return r == revisionNow || isHex && (len(r) == digestDigits || len(r) == 2*digestDigits)
}

func (r revision) sameContent(other revision) bool { return r[:digestDigits] == other[:digestDigits] }

func (r *read) revisionOf(contents []*mcp.ResourceContents) revision {
	sum := sha256.New()
	for _, c := range contents {
		fmt.Fprintln(sum, len(c.Text), len(c.Blob))
		hashContent(sum, c)
	}
	digest := sum.Sum(nil)
	rev := hex.EncodeToString(digest)[:digestDigits]
	if r.owner().byHeaders {
		seal := hmac.New(sha256.New, sealKey)
		seal.Write(digest)
		rev += hex.EncodeToString(seal.Sum(nil))[:digestDigits]
	}
	return revision(rev)
}

// An owner is whom remembered content belongs to. It is zero if that is not known.
type owner struct {
	key string

	// byHeaders marks a caller over stateless HTTP with no token. Its key is the
	// digest of its headers, which hold any API key or cookie. Two such callers
	// may still look alike, so their revisions are sealed: only one who was given
	// the content can name it.
	byHeaders bool
}

var sealKey = []byte(rand.Text())

func (r *read) owner() owner {
	switch key := r.req.CallerKey(); {
	case key != "":
		return owner{key: key}
	case r.req.Header != nil:
		return owner{key: digestOf(r.req.Header), byHeaders: true}
	}
	return owner{}
}

func digestOf(header http.Header) string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(header)) {
		if !slices.Contains(headersOfOneRequest, http.CanonicalHeaderKey(name)) {
			fmt.Fprintf(sum, "%q%q", name, header[name])
		}
	}
	return string(sum.Sum(nil))
}

// headersOfOneRequest say nothing of who sent it.
var headersOfOneRequest = []string{
	"Content-Length", "Mcp-Method", "Mcp-Name", "Traceparent", "Tracestate", "X-Request-Id", "X-Amzn-Trace-Id",
}
