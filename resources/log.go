package resources

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/resources/internal/guard"
)

// An Observer is told of a request as it starts. The request goes on in the
// context that it returns, so it can start a span. It returns a function, or
// nil, to be called at the end, when the rest of the Event has been filled in.
type Observer func(ctx context.Context, event *Event) (context.Context, func())

// An Event describes one request to a server of the Mux, of any method, or one
// call of [Mux.Read] or [Mux.Embed]. Observers must not change it. Secrets are
// masked in URI and Err, but Token, Header and Meta are as they came.
type Event struct {
	Method  string
	Name    string // of the tool or the prompt
	URI     string // of the resource; for a read by tool, it is set at the end
	Token   *auth.TokenInfo
	Header  http.Header
	Meta    mcp.Meta
	Session *mcp.ServerSession // nil in-process
	ID      jsonrpc.ID

	// These are set at the end.
	Route    string // the pattern that matched, if one did
	Outcome  Outcome
	Code     int64 // of the JSON-RPC error, if one is sent
	Err      error // the cause, of which the client may have been told less
	Bytes    int   // of the contents of a read, or else of the result as JSON
	Duration time.Duration
}

// An Outcome is what came of a request.
type Outcome string

// The outcomes. A client cannot tell OutcomeDenied from OutcomeNotFound.
const (
	OutcomeOK         Outcome = "ok"
	OutcomeNotFound   Outcome = "not_found"
	OutcomeDenied     Outcome = "denied"
	OutcomeNeedsScope Outcome = "needs_scope"
	OutcomeInvalid    Outcome = "invalid"
	OutcomeCanceled   Outcome = "canceled"
	OutcomeFailed     Outcome = "failed"
)

// Log returns an Observer that logs each request as it ends: at level Error if it
// failed, and otherwise at Info. A nil logger is [slog.Default].
func Log(logger *slog.Logger) Observer {
	return func(ctx context.Context, e *Event) (context.Context, func()) {
		return ctx, func() {
			level := slog.LevelInfo
			if e.Outcome == OutcomeFailed {
				level = slog.LevelError
			}
			attrs := slices.DeleteFunc([]slog.Attr{
				slog.String("name", e.Name), slog.String("uri", e.URI), slog.String("route", e.Route),
				slog.String("user", cmp.Or(e.Token, &auth.TokenInfo{}).UserID), slog.String("outcome", string(e.Outcome)),
			}, func(a slog.Attr) bool { return a.Value.String() == "" })
			attrs = append(attrs, slog.Duration("duration", e.Duration))
			if e.Err != nil {
				attrs = append(attrs, slog.Any("error", e.Err))
			} else {
				attrs = append(attrs, slog.Int("bytes", e.Bytes))
			}
			cmp.Or(logger, slog.Default()).LogAttrs(ctx, level, e.Method, attrs...)
		}
	}
}

// log records an error that no client is shown.
func (m *Mux) log(ctx context.Context, level slog.Level, message string, err error, args ...any) {
	cmp.Or(m.opts.Logger, slog.Default()).Log(ctx, level, message, append(args, "error", maskError(err))...)
}

// maskError returns err itself unless its text holds a secret.
func maskError(err error) error {
	if masked := redact.ForLog(err.Error()); masked != err.Error() {
		return errors.New(masked)
	}
	return err
}

// A report is what the Mux knows of a request and its answer does not show.
type report struct {
	mu         sync.Mutex // the host's middleware may answer while we are still at work
	uri, route string
	err        error
	denied     bool
}

type reportKey struct{ mux *Mux }

// report adds to the report of the request that ctx serves, if it is observed.
func (m *Mux) report(ctx context.Context, add func(*report)) {
	if r, ok := ctx.Value(reportKey{m}).(*report); ok {
		r.mu.Lock()
		defer r.mu.Unlock()
		add(r)
	}
}

func (found *matchResult) report(ctx context.Context, err error) {
	found.mux.report(ctx, func(r *report) {
		r.uri, r.err, r.denied = found.rawURI, err, found.denied.Load()
		if found.req != nil {
			r.route = found.req.Route.Pattern
		}
	})
}

// observeRead starts the event of a read in-process.
func (m *Mux) observeRead(ctx context.Context, uri string) (context.Context, func(mcp.Result, error)) {
	return m.observe(ctx, func(e *Event) { e.Method, e.URI = methodRead, uri })
}

// observeRequest starts the event of a client's request.
func (m *Mux) observeRequest(ctx context.Context, method string, req mcp.Request) (context.Context, func(mcp.Result, error)) {
	return m.observe(ctx, func(e *Event) {
		e.Method, e.ID = method, req.GetID()
		e.Session, _ = req.GetSession().(*mcp.ServerSession)
		if !mcp.HasParams(req) {
			return
		}
		e.Meta = req.GetParams().GetMeta()
		switch params := req.GetParams().(type) {
		case *mcp.ReadResourceParams:
			e.URI = params.URI
		case *mcp.SubscribeParams:
			e.URI = params.URI
		case *mcp.UnsubscribeParams:
			e.URI = params.URI
		case *mcp.CallToolParamsRaw:
			e.Name = params.Name
		case *mcp.GetPromptParams:
			e.Name = params.Name
		}
	})
}

// observe tells the observers of a request. Call the function with its answer.
func (m *Mux) observe(ctx context.Context, describe func(*Event)) (context.Context, func(mcp.Result, error)) {
	if len(m.opts.Observers) == 0 {
		return ctx, func(mcp.Result, error) {}
	}
	start, c, r := time.Now(), callerOf(ctx, nil), new(report)
	event := &Event{Token: c.token, Header: c.header}
	describe(event)
	event.Name, event.URI = m.forLog(event.Name), m.forLog(event.URI)
	var ends []func()
	for _, observer := range m.opts.Observers {
		m.recovered(ctx, "an Observer", func() {
			next, end := observer(ctx, event)
			ctx = cmp.Or(next, ctx)
			if end != nil {
				ends = append(ends, end)
			}
		})
	}
	return context.WithValue(ctx, reportKey{m}, r), func(res mcp.Result, err error) {
		event.Duration = time.Since(start)
		r.mu.Lock()
		if event.URI == "" && r.uri != "" {
			event.URI = m.forLog(r.uri)
		}
		r.finish(ctx, event, res, err)
		r.mu.Unlock()
		for _, end := range slices.Backward(ends) {
			m.recovered(ctx, "an Observer", end)
		}
	}
}

// forLog masks what a client has sent. A long text is left out and not cut, since
// a cut could take away what marks a secret.
func (m *Mux) forLog(text string) string {
	if len(text) > m.opts.MaxURIBytes {
		return fmt.Sprintf("(%d bytes)", len(text))
	}
	return redact.ForLog(text)
}

// recovered calls a function of the host's, and logs its panic.
func (m *Mux) recovered(ctx context.Context, name string, f func(), args ...any) {
	defer func() {
		if p := recover(); p != nil {
			m.log(ctx, slog.LevelError, name+" failed", guard.PanicError(p), args...)
		}
	}()
	f()
}

// finish fills in an event from the request's answer.
func (r *report) finish(ctx context.Context, e *Event, res mcp.Result, err error) {
	var sent *jsonrpc.Error
	if errors.As(err, &sent) && sent != nil && e.Session != nil {
		e.Code = sent.Code
	}
	if tool, ok := res.(*mcp.CallToolResult); ok && err == nil && tool != nil && tool.IsError {
		err = cmp.Or(tool.GetError(), errors.New("the tool's result is an error"))
	}
	e.Route = r.route
	if err == nil {
		e.Outcome, e.Bytes = OutcomeOK, resultBytes(res)
		return
	}
	err = cmp.Or(r.err, err)
	e.Err = maskError(err)
	var shown *Error
	switch isOurs := errors.As(err, &shown); {
	case r.denied:
		e.Outcome = OutcomeDenied
	case asNotFound(err) != nil:
		e.Outcome = OutcomeNotFound
	case isOurs && shown.kind == kindScope:
		e.Outcome = OutcomeNeedsScope
	case isOurs && shown.kind == kindInvalid, e.Code == jsonrpc.CodeInvalidParams:
		e.Outcome = OutcomeInvalid
	case errors.Is(ctx.Err(), context.Canceled):
		e.Outcome = OutcomeCanceled
	default:
		e.Outcome = OutcomeFailed
	}
}

func resultBytes(res mcp.Result) int {
	if read, ok := res.(*mcp.ReadResourceResult); ok && read != nil {
		return contentBytes(read)
	}
	data, _ := json.Marshal(res) // the SDK reports one that does not encode
	return len(data)
}
