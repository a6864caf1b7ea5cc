// Package mask replaces secrets with "***" before a client sees them.
//
// The groups that serve settings or files mask by default, and take [Options].
// Put [Routes] around routes of your own, or call [Options.File] on the text of
// a file.
package mask

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/resources"
)

// Options adjust masking. Nil gives the defaults. Each group that masks takes
// them as the field Mask of its own options.
type Options struct {
	// SecretKeys are further keys whose values are always masked. They match by
	// whole words, in any spelling: "webhook" covers SLACK_WEBHOOK and webhookURL.
	SecretKeys []string

	// HarmlessKeys are keys to leave alone. They match a whole key, in any
	// spelling. A value that is plainly a secret, such as a private key or the
	// password in a URL, is still masked. SecretKeys win over HarmlessKeys.
	HarmlessKeys []string

	// Off masks nothing, so that everything is served exactly.
	Off bool
}

// File masks the whole text of a file, and returns the number of masks. Secrets
// that are known by their form go from any file. If the name is that of a
// settings file, so do the values under a secret's name. Every line keeps its
// number. Pass the count to [Mark].
func (o *Options) File(name, text string) (masked string, count int) {
	return (*redact.Redactor)(o).File(name, text)
}

// Mark tells the client, in _meta["mcpres/masked"], that the first content of a
// result has count masks. It changes the result, unless count is 0.
func Mark(result *mcp.ReadResourceResult, count int) {
	if result != nil && len(result.Contents) > 0 {
		mark(result.Contents[0], count)
	}
}

func mark(content *mcp.ResourceContents, count int) {
	const key = "mcpres/masked"
	if count == 0 {
		return
	}
	earlier, _ := content.Meta[key].(int)
	meta := mcp.Meta{}
	maps.Copy(meta, content.Meta)
	meta[key] = earlier + count
	content.Meta = meta
}

// Middleware replaces the secrets in a read's text and in its error with "***",
// by their form and by their names. JSON stays valid, and keeps its key order
// and its digits.
//
// What it cannot check, it refuses: a blob that is not an image, audio or
// video, and a part that the handler cut from a larger whole, since a cut can
// separate a secret from its name. View keys and budgets work, because package
// view cuts the result after it is masked.
func Middleware(opts *Options) resources.Middleware {
	if opts != nil && opts.Off {
		return func(next resources.Handler) resources.Handler { return next }
	}
	return masker{(*redact.Redactor)(opts)}.middleware
}

// Routes returns a copy of a group with [Middleware] around each read. It also
// masks the errors of the routes' other functions, and the names, titles and
// descriptions of their instances.
func Routes(opts *Options, routes ...resources.Route) []resources.Route {
	m := masker{(*redact.Redactor)(opts)}
	routes = resources.With(routes, Middleware(opts))
	for i := range routes {
		route := &routes[i]
		route.List = m.list(route.List)
		route.Complete = m.complete(route.Complete)
		route.Watch = m.watch(route.Watch)
		route.WatchList = m.watch(route.WatchList)
	}
	return routes
}

type masker struct{ redactor *redact.Redactor }

func (m masker) middleware(next resources.Handler) resources.Handler {
	return func(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
		result, err := next(ctx, req)
		if err != nil || result == nil {
			return nil, m.maskError(err)
		}
		// The handler may return one result many times, so change a copy.
		masked := *result
		masked.Contents = slices.Clone(result.Contents)
		for i, content := range masked.Contents {
			if content == nil {
				continue
			}
			masked.Contents[i], err = m.maskContent(req, *content)
			if err != nil {
				return nil, err
			}
		}
		return &masked, nil
	}
}

func (m masker) maskContent(req *resources.Request, content mcp.ResourceContents) (*mcp.ResourceContents, error) {
	if _, isPart := content.Meta["mcpres/part"]; isPart {
		return nil, resources.Failf("this resource is served with its secrets masked, but its provider returned only a part of it, which cannot be masked safely")
	}
	if len(content.Blob) > 0 && !isMedia(cmp.Or(content.MIMEType, req.Route.MIMEType)) {
		return nil, resources.Failf("this resource is served with its secrets masked, but it is binary data, which cannot be masked")
	}
	var count int
	content.Text, count = m.redactor.Resource(cmp.Or(content.URI, req.URI), content.Text)
	mark(&content, count)
	return &content, nil
}

// isMedia reports whether a MIME type is for pictures or sound. SVG is text.
func isMedia(mimeType string) bool {
	kind, format, _ := strings.Cut(strings.ToLower(mimeType), "/")
	return (kind == "image" || kind == "audio" || kind == "video") && !strings.HasPrefix(format, "svg")
}

type (
	listFunc     = func(context.Context, *resources.Request, func(resources.Instance) bool) error
	completeFunc = func(ctx context.Context, req *resources.Request, name, prefix string) ([]string, error)
	watchFunc    = func(context.Context, *resources.Request, func()) error
)

func (m masker) list(list listFunc) listFunc {
	if list == nil {
		return nil
	}
	return func(ctx context.Context, req *resources.Request, yield func(resources.Instance) bool) error {
		return m.maskError(list(ctx, req, func(instance resources.Instance) bool {
			instance.Name = m.redactor.Text(instance.Name)
			instance.Title = m.redactor.Text(instance.Title)
			instance.Description = m.redactor.Text(instance.Description)
			return yield(instance)
		}))
	}
}

func (m masker) complete(complete completeFunc) completeFunc {
	if complete == nil {
		return nil
	}
	return func(ctx context.Context, req *resources.Request, name, prefix string) ([]string, error) {
		values, err := complete(ctx, req, name, prefix)
		return values, m.maskError(err)
	}
}

func (m masker) watch(watch watchFunc) watchFunc {
	if watch == nil {
		return nil
	}
	return func(ctx context.Context, req *resources.Request, changed func()) error {
		return m.maskError(watch(ctx, req, changed))
	}
}

// maskError masks the text of err. It keeps the kind of error, which decides
// what the client is told.
func (m masker) maskError(err error) error {
	if err == nil {
		return nil
	}
	if wire, ok := err.(*jsonrpc.Error); ok && wire != nil { //nolint:errorlint // only an unwrapped one is sent as it is
		data := m.redactor.JSON(string(wire.Data))
		return &jsonrpc.Error{Code: wire.Code, Message: m.redactor.Text(wire.Message), Data: []byte(data)}
	}
	text := m.redactor.Text(err.Error())
	var shown *resources.Error
	if !errors.As(err, &shown) {
		switch {
		case text == err.Error():
			return err
		case os.IsNotExist(err): // as the fs functions return it, and not wrapped
			return resources.ErrNotFound
		}
		return errors.New(text) // Only the log gets this.
	}
	shownText := m.redactor.Text(shown.Error())
	switch {
	case text == err.Error() && shownText == shown.Error():
		return err
	case shownText == shown.Error():
		return shown // The secret is in what wraps it, which would be logged.
	case shown.Is(resources.ErrNotFound):
		return resources.NotFoundf("%s", shownText)
	case shown.Is(resources.ErrInvalid):
		return resources.Invalidf("%s", shownText)
	}
	return resources.Failf("%s", shownText)
}
