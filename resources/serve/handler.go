package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/semaphore"
)

const (
	versionHeader = "Mcp-Protocol-Version"
	sessionHeader = "Mcp-Session-Id"
	methodHeader  = "Mcp-Method"
)

// Handler returns a streamable HTTP handler for server, to mount at a path of
// your own HTTP server. With [Options.OAuth], mount it at "/.well-known/" too.
//
// When ctx ends, the handler ends its notification streams, and closes each
// session once its requests have finished. So end ctx before you call
// [http.Server.Shutdown], which would otherwise wait for the streams.
func Handler(ctx context.Context, server *mcp.Server, opts *Options) http.Handler {
	return newHandler(ctx, server, opts.withDefaults())
}

// A handler gives each request to one of two SDK handlers. The stateful one
// turns away protocol 2026-07-28, and the stateless one cannot notify older
// clients, so neither is enough alone.
type handler struct {
	ctx       context.Context // ends at shutdown
	opts      Options
	server    *mcp.Server  // may be nil, with opts.ServerFor
	guarded   http.Handler // dispatch, behind the checks of who may ask
	stateful  http.Handler
	stateless http.Handler
	sessions  *sessionTable
	rates     *rateTable
	refusals  *refusalLog
	bodyRoom  *semaphore.Weighted // in bytes, for large request bodies
}

// serverKey is the context key of the server that is to answer a request.
type serverKey struct{}

func newHandler(ctx context.Context, server *mcp.Server, o Options) *handler {
	newSDKHandler := func(stateless bool) http.Handler {
		getServer := func(r *http.Request) *mcp.Server { return r.Context().Value(serverKey{}).(*mcp.Server) }
		return mcp.NewStreamableHTTPHandler(getServer, &mcp.StreamableHTTPOptions{
			Stateless:                    stateless,
			PropagateRequestCancellation: true,
			// Authentication already defeats DNS rebinding, and a proxy on the
			// same machine passes on the public host name.
			DisableLocalhostProtection: o.authenticates(),
		})
	}
	h := &handler{
		ctx:       ctx,
		opts:      o,
		server:    server,
		stateful:  newSDKHandler(false),
		stateless: newSDKHandler(true),
		sessions:  newSessionTable(ctx, o),
		rates:     newRateTable(o.MaxRate),
		refusals:  newRefusalLog(o.Logger),
		bodyRoom:  semaphore.NewWeighted(maxBodyBytesInFlight),
	}
	if server != nil {
		addMiddleware(server)
	}
	h.guarded = http.HandlerFunc(h.dispatch)
	if o.Auth != nil {
		h.guarded = o.Auth(h.guarded)
	}
	if o.OAuth != nil {
		h.guarded = o.OAuth.requireToken(o.Logger, h.guarded)
	}
	h.guarded = checkOrigin(o.Origins, h.guarded)
	return h
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, "/.well-known/") {
		h.opts.OAuth.serveMetadata(w, r)
		return
	}
	reply := &replyWriter{ResponseWriter: w, control: http.NewResponseController(w), timeout: h.opts.IOTimeout, oauth: h.opts.OAuth}
	reply.setDeadline(time.Time{}) // The server's WriteTimeout would end a stream.
	defer reply.extendDeadline()   // net/http sends the rest after we return.
	h.guarded.ServeHTTP(reply, r.WithContext(context.WithValue(r.Context(), replyKey{}, reply)))
	h.refusals.log(r, reply)
}

func (h *handler) dispatch(w http.ResponseWriter, r *http.Request) {
	token := cmp.Or(auth.TokenInfoFromContext(r.Context()), &auth.TokenInfo{})
	reply, _ := r.Context().Value(replyKey{}).(*replyWriter) // Options.Auth may have dropped it.
	if reply != nil {
		reply.user = token.UserID
	}
	body, ok := h.readBody(w, r)
	if !ok {
		return
	}
	defer body.release()

	version := r.Header.Get(versionHeader)
	isKnown := version == "" || slices.Contains(knownVersions, version)
	isModern := isKnown && version >= firstStatelessVersion
	// Of a modern request, the SDK checks that the headers agree with the body.
	var requests []*jsonrpc.Request
	if !isModern && !isPlainRequest(body.data) {
		requests = body.requests()
	}
	if wait := h.rates.take(callerOf(r, token), max(1, len(requests))); wait > 0 {
		writeTooFast(w, body.id(), h.opts.MaxRate, wait)
		return
	}
	isListen := r.Header.Get(methodHeader) == methodListen
	for _, req := range requests {
		if refusal := checkLegacyRequest(req, version); refusal != nil {
			writeError(w, http.StatusBadRequest, refusal)
			return
		}
		isListen = isListen || req.Method == methodListen
	}
	if !isKnown {
		writeError(w, http.StatusBadRequest, unknownVersion(body.id(), version))
		return
	}

	if isListen {
		weight, ok := h.admit(w, r, body)
		if !ok {
			return
		}
		defer h.sessions.release(weight)
		body.release() // It now counts as a session.
		r = r.WithContext(context.WithValue(r.Context(), shutdownKey{}, h.ctx))
	}
	if isListen || r.Method == http.MethodGet {
		// These streams never finish by themselves.
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		if !isModern { // endListens ends a modern one.
			defer context.AfterFunc(h.ctx, cancel)()
		}
		if !token.Expiration.IsZero() {
			defer time.AfterFunc(time.Until(token.Expiration), cancel).Stop()
		}
		r = r.WithContext(ctx)
	}
	// If Options.Auth has wrapped the writer, it has to be given the real reply.
	if w == http.ResponseWriter(reply) && r.Method == http.MethodPost && !isListen && !startsBatch(body.data) {
		reply.isLone = true
		defer reply.cuts.recycle()
		defer spliceRequest(r, &reply.cuts)()
	}
	h.passToSDK(w, r, body, isModern || h.opts.Stateless)
}

func (h *handler) passToSDK(w http.ResponseWriter, r *http.Request, body *requestBody, stateless bool) {
	if id := r.Header.Get(sessionHeader); id != "" && !stateless {
		h.sessions.enter(id)
		defer h.sessions.leave(id)
		h.stateful.ServeHTTP(w, r)
		return
	}
	server := h.serverFor(r)
	if server == nil {
		http.Error(w, "there is no MCP server for this request", http.StatusNotFound)
		return
	}
	r = r.WithContext(context.WithValue(r.Context(), serverKey{}, server))
	if stateless {
		h.stateless.ServeHTTP(w, r)
		return
	}
	if weight, ok := h.admit(w, r, body); ok {
		defer func() { h.sessions.add(server, w.Header().Get(sessionHeader), weight) }()
		h.stateful.ServeHTTP(w, r)
	}
}

func (h *handler) serverFor(r *http.Request) *mcp.Server {
	if h.opts.ServerFor != nil {
		if server := h.opts.ServerFor(r); server != nil {
			addMiddleware(server)
			return server
		}
	}
	return h.server
}

// checkLegacyRequest returns the refusal, if any, of a request whose version
// header is missing, unknown or older than 2026-07-28.
func checkLegacyRequest(req *jsonrpc.Request, headerVersion string) *jsonrpc.Response {
	if version := paramsOf(req).Meta.ProtocolVersion; version != "" && version != headerVersion {
		return errorReply(req.ID, mcp.CodeHeaderMismatch,
			"the %s header is %q, but the request's _meta has version %q", versionHeader, headerVersion, version)
	}
	// The SDK keeps these parameters for as long as the session lasts.
	if (req.Method == methodInitialized || req.Method == methodSetLevel) && len(req.Params) > sessionUnitBytes {
		return errorReply(req.ID, jsonrpc.CodeInvalidParams,
			"the parameters of %s are over the limit of %d bytes", req.Method, sessionUnitBytes)
	}
	return nil
}

var knownVersions = mcp.SupportedProtocolVersions()

// unknownVersion returns the refusal that tells a client which versions to try.
func unknownVersion(id jsonrpc.ID, version string) *jsonrpc.Response {
	data, _ := json.Marshal(mcp.UnsupportedProtocolVersionData{Supported: knownVersions, Requested: version}) // Strings always encode.
	return &jsonrpc.Response{ID: id, Error: &jsonrpc.Error{
		Code: mcp.CodeUnsupportedProtocolVersion, Message: "unsupported protocol version", Data: data,
	}}
}

// admit takes room for the session or stream that r opens, and returns how
// much. If there is none, it answers r and returns false.
func (h *handler) admit(w http.ResponseWriter, r *http.Request, body *requestBody) (weight int, ok bool) {
	size := len(body.data)
	for name, values := range r.Header {
		for _, value := range values {
			size += len(name) + len(value)
		}
	}
	if size > maxOpeningBytes {
		writeError(w, http.StatusRequestEntityTooLarge, errorReply(body.id(), jsonrpc.CodeInvalidRequest,
			"a request that opens a session or a stream may have %d bytes, and this has %d", maxOpeningBytes, size))
		return 0, false
	}
	weight = min(1+size/sessionUnitBytes, h.opts.MaxSessions)
	if !h.sessions.reserve(weight) {
		writeBusy(w, body.id(), "the server is at its limit of %d sessions and streams; try again later", h.opts.MaxSessions)
		return 0, false
	}
	return weight, true
}
