package remote

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// An httpWire checks the responses that either of the SDK's HTTP transports gets.
type httpWire struct {
	*wire
	next   http.RoundTripper
	origin *url.URL
	sse    bool // it serves the older transport, where replies come on one stream

	maySpeakSSE atomic.Bool // initialize was refused as a server of that transport does
}

func (w *httpWire) RoundTrip(req *http.Request) (*http.Response, error) {
	res, err := w.roundTrip(req)
	if err != nil && w.sse {
		err = fmt.Errorf("%w: %w", errSDKRejected, err) // or that transport would close
	}
	return res, err
}

func (w *httpWire) roundTrip(req *http.Request) (*http.Response, error) {
	// On the older transport the server says where to post, and credentials would follow.
	isRedirect := req.Response != nil
	if !isRedirect && (req.URL.Scheme != w.origin.Scheme || !strings.EqualFold(req.URL.Host, w.origin.Host)) {
		_ = req.Body.Close()
		return nil, faultf("wants messages sent to another host")
	}
	res, err := w.next.RoundTrip(req)
	if err != nil || res.StatusCode/100 == 3 && res.Header.Get("Location") != "" {
		return res, err
	}

	sent := requestIn(req)
	mediaType, _, _ := mime.ParseMediaType(res.Header.Get("Content-Type"))
	accepted := res.StatusCode/100 == 2
	switch {
	case accepted && w.sse && req.Method == http.MethodPost:
		return res, nil
	case accepted && mediaType == "text/event-stream":
		res.Body = w.filterEvents(res.Body, sent.ID)
		return res, nil
	case req.Method != http.MethodPost || accepted && !sent.IsCall():
		_ = res.Body.Close() // only the status counts
		res.Body = http.NoBody
		return res, nil
	}

	body := w.newMessage()
	body.data, err = io.ReadAll(io.LimitReader(res.Body, int64(body.limit)+1))
	body.tooLarge = len(body.data) > body.limit
	_ = res.Body.Close()
	var reply []byte
	switch {
	case err != nil:
	case !accepted:
		reply, err = w.refusal(req, sent, res.StatusCode, body.data)
	default:
		var answers jsonrpc.ID
		if reply, answers = w.check(body, sent.ID); answers != sent.ID {
			err = errMalformed
		}
	}
	if err != nil {
		return nil, err
	}
	res.StatusCode, res.Body, res.ContentLength = http.StatusOK, io.NopCloser(bytes.NewReader(reply)), int64(len(reply))
	res.Header.Set("Content-Type", "application/json")
	return res, nil
}

// requestIn returns the request that is being posted. It is empty if there is none.
func requestIn(req *http.Request) *jsonrpc.Request {
	if req.GetBody != nil {
		body, _ := req.GetBody() // it is in memory
		data, _ := io.ReadAll(body)
		decoded, _ := jsonrpc.DecodeMessage(data)
		if sent, ok := decoded.(*jsonrpc.Request); ok {
			return sent
		}
	}
	return &jsonrpc.Request{}
}

// refusal returns the JSON-RPC error that came with an HTTP error, or else an
// error that names the status.
func (w *httpWire) refusal(req *http.Request, sent *jsonrpc.Request, status int, body []byte) ([]byte, error) {
	lost := status == http.StatusBadRequest || status == http.StatusNotFound
	if sent.Method == methodInitialize {
		w.maySpeakSSE.Store(lost || status == http.StatusMethodNotAllowed)
	} else if lost && (w.sse || req.Header.Get("Mcp-Session-Id") != "") && w.pingStatus(req) == status {
		return nil, mcp.ErrSessionMissing
	}

	var reply struct {
		JSONRPC string
		Error   *jsonrpc.Error
	}
	// These are about our credentials, which the body may quote.
	private := slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden}, status)
	if w.sse || !sent.IsCall() || private || json.Unmarshal(body, &reply) != nil || reply.JSONRPC == "" || reply.Error == nil {
		return nil, faultf("answered with HTTP status %d %s", status, http.StatusText(status))
	}
	return jsonrpc.EncodeMessage(&jsonrpc.Response{ID: sent.ID, Error: reply.Error})
}

// pingStatus returns the status of a ping in the session of a refused request.
// That tells a refusal of the one request from a session that is gone.
func (w *httpWire) pingStatus(refused *http.Request) int {
	const ping = `{"jsonrpc":"2.0","id":"is-the-session-there","method":"ping"}`
	req, err := http.NewRequestWithContext(refused.Context(), http.MethodPost, refused.URL.String(), strings.NewReader(ping))
	if err != nil {
		return 0
	}
	req.Header = refused.Header.Clone()
	res, err := w.next.RoundTrip(req)
	if err != nil {
		return 0
	}
	_ = res.Body.Close()
	return res.StatusCode
}
