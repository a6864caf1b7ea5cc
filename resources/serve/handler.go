package serve

import (
	"context"
	"net/http"
	"time"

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
// your own HTTP server.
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
	guarded   http.Handler // dispatch, behind the checks of who may ask
	stateful  http.Handler
	stateless http.Handler
	sessions  *sessionTable
	bodyRoom  *semaphore.Weighted // in bytes, for large request bodies
}

func newHandler(ctx context.Context, server *mcp.Server, o Options) *handler {
	newSDKHandler := func(stateless bool) http.Handler {
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
			Stateless:                    stateless,
			PropagateRequestCancellation: true,
			// Authentication already defeats DNS rebinding, and a proxy on the
			// same machine passes on the public host name.
			DisableLocalhostProtection: o.Auth != nil,
		})
	}
	h := &handler{
		ctx:       ctx,
		opts:      o,
		stateful:  newSDKHandler(false),
		stateless: newSDKHandler(true),
		sessions:  newSessionTable(ctx, server, o),
		bodyRoom:  semaphore.NewWeighted(maxBodyBytesInFlight),
	}
	server.AddReceivingMiddleware(omitCacheHints, endListens)
	if o.Stateless {
		server.AddReceivingMiddleware(offerNoNotifications)
	}
	h.guarded = http.HandlerFunc(h.dispatch)
	if o.Auth != nil {
		h.guarded = o.Auth(h.guarded)
	}
	h.guarded = checkOrigin(o.Origins, h.guarded)
	return h
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reply := &replyWriter{w, http.NewResponseController(w), h.opts.IOTimeout}
	reply.setDeadline(time.Time{}) // The server's WriteTimeout would end a stream.
	defer reply.extendDeadline()   // net/http sends the rest after we return.
	h.guarded.ServeHTTP(reply, r)
}

func (h *handler) dispatch(w http.ResponseWriter, r *http.Request) {
	body, ok := h.readBody(w, r)
	if !ok {
		return
	}
	defer body.release()

	version := r.Header.Get(versionHeader)
	isModern := version >= firstStatelessVersion
	isListen := r.Header.Get(methodHeader) == methodListen
	// Of a modern request, the SDK checks that the headers agree with the body.
	if !isModern {
		for _, req := range body.requests() {
			if refusal := checkLegacyRequest(req, version); refusal != nil {
				writeError(w, http.StatusBadRequest, refusal)
				return
			}
			isListen = isListen || req.Method == methodListen
		}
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
	if r.Method == http.MethodGet || (isListen && !isModern) {
		// These streams never finish by themselves.
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(h.ctx, cancel)()
		r = r.WithContext(ctx)
	}

	switch id := r.Header.Get(sessionHeader); {
	case isModern || h.opts.Stateless:
		h.stateless.ServeHTTP(w, r)
	case id != "":
		h.sessions.enter(id)
		defer h.sessions.leave(id)
		h.stateful.ServeHTTP(w, r)
	default:
		weight, ok := h.admit(w, r, body)
		if !ok {
			return
		}
		defer func() { h.sessions.add(w.Header().Get(sessionHeader), weight) }()
		h.stateful.ServeHTTP(w, r)
	}
}

// checkLegacyRequest returns the refusal, if any, of a request whose version
// header is missing or older than 2026-07-28.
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
