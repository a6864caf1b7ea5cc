package serve

import (
	"context"
	"encoding/json"
	"runtime"
	"sync"
	"weak"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// prepared holds a *sync.Once for each server that has been served. It holds
// the servers weakly, since a host may make one for each request.
var prepared sync.Map

// addMiddleware adds this package's middleware to a server, unless it has it.
func addMiddleware(server *mcp.Server) {
	key := weak.Make(server)
	once, _ := prepared.LoadOrStore(key, new(sync.Once))
	once.(*sync.Once).Do(func() {
		server.AddReceivingMiddleware(newCutter(server), offerNoNotifications, omitCacheHints, endListens)
		runtime.AddCleanup(server, func(key weak.Pointer[mcp.Server]) { prepared.Delete(key) }, key)
	})
}

// omitCacheHints takes the cache hints out of a read's result that asks the
// client for input. The protocol has none there, but the SDK always sends them.
func omitCacheHints(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		res, err := next(ctx, method, req)
		if read, ok := res.(*mcp.ReadResourceResult); ok && read != nil && (read.InputRequests != nil || read.RequestState != "") {
			return interimRead{read}, err
		}
		return res, err
	}
}

type interimRead struct{ *mcp.ReadResourceResult }

func (r interimRead) MarshalJSON() ([]byte, error) {
	data, err := r.ReadResourceResult.MarshalJSON()
	if err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return nil, err
	}
	if string(fields["resultType"]) != `"input_required"` {
		return data, nil
	}
	delete(fields, "ttlMs")
	delete(fields, "cacheScope")
	return json.Marshal(fields)
}

// shutdownKey is the context key of a context that ends at shutdown.
type shutdownKey struct{}

// endListens ends a subscriptions/listen at shutdown. It ends the handler and
// not the HTTP request, so the client gets the reply that marks a graceful end.
func endListens(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if method != methodListen {
			return next(ctx, method, req)
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		if shutdown, ok := ctx.Value(shutdownKey{}).(context.Context); ok {
			defer context.AfterFunc(shutdown, cancel)()
		}
		return next(ctx, method, req)
	}
}

// offerNoNotifications keeps a stateless server from promising older clients
// notifications that it cannot deliver. The Mux refuses those who ask anyway.
func offerNoNotifications(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		res, err := next(ctx, method, req)
		init, ok := res.(*mcp.InitializeResult)
		if !ok || err != nil || init.Capabilities == nil || init.Capabilities.Resources == nil {
			return res, err
		}
		overHTTP := req.GetExtra() != nil && req.GetExtra().Header != nil
		if overHTTP && req.GetSession().ID() == "" {
			caps := *init.Capabilities
			caps.Resources = &mcp.ResourceCapabilities{}
			init.Capabilities = &caps
		}
		return res, nil
	}
}
