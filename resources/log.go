package resources

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/redact"
)

// Log returns middleware that logs each read: its URI, route, user, duration,
// and size or error. Failures of the server's are logged as errors, and the
// rest as info. Secrets in the URI's query and in the error are masked. A nil
// logger is [slog.Default].
func Log(logger *slog.Logger) Middleware {
	return func(next Handler) Handler {
		return func(ctx context.Context, req *Request) (*mcp.ReadResourceResult, error) {
			start := time.Now()
			res, err := next(ctx, req)
			level := slog.LevelInfo
			attrs := []slog.Attr{
				slog.String("uri", redact.URI(req.URI)),
				slog.String("route", req.Route.Pattern),
				slog.Duration("duration", time.Since(start)),
			}
			if req.Token != nil {
				attrs = append(attrs, slog.String("user", req.Token.UserID))
			}
			if err != nil {
				attrs = append(attrs, slog.Any("error", maskError(err)))
				if asNotFound(err) == nil && !errors.Is(err, ErrInvalid) && !errors.Is(err, context.Canceled) {
					level = slog.LevelError
				}
			} else if res != nil {
				attrs = append(attrs, slog.Int("bytes", contentBytes(res)))
			}
			orDefaultLogger(logger).LogAttrs(ctx, level, "read", attrs...)
			return res, err
		}
	}
}

// maskError returns err itself unless its text holds a secret.
func maskError(err error) error {
	if masked := redact.Text(err.Error()); masked != err.Error() {
		return errors.New(masked)
	}
	return err
}
