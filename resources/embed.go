package resources

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Embed reads a resource for a tool's result or a prompt's messages. It acts for
// the context's caller, within the budget. A picture becomes image content, and
// anything else an embedded resource.
//
// The error is fit to show, as a client's would be: what is not goes to the log.
// It can be compared with [ErrNotFound] and [ErrInvalid].
func (m *Mux) Embed(ctx context.Context, uri string) ([]mcp.Content, error) {
	ctx, done := m.observeRead(ctx, uri)
	found := m.match(uri)
	res, failed := found.readForModel(ctx, nil, m.opts.View.Budget)
	if failed != nil {
		done(nil, failed.plain())
		return nil, failed.plain()
	}
	done(res, nil)
	if asksForInput(res) {
		return nil, Failf("%s asks the user for input, so it cannot be embedded", uri)
	}
	contents := []mcp.Content{}
	for _, c := range withClientURI(res, found.req.URI, uri).Contents {
		contents = append(contents, embedded(c))
	}
	return contents, nil
}

// embedded returns the content that carries c in a tool's result or a prompt.
//
// Models' APIs refuse a whole conversation over one image that they cannot
// decode. So only a whole picture of the four usual kinds is typed as an image.
func embedded(c *mcp.ResourceContents) mcp.Content {
	if c.Blob != nil && strings.HasPrefix(strings.ToLower(c.MIMEType), "image/") {
		actual := http.DetectContentType(c.Blob)
		if slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, actual) && !isPart(c) {
			return &mcp.ImageContent{Data: c.Blob, MIMEType: actual}
		}
		c.MIMEType = "application/octet-stream"
	}
	return &mcp.EmbeddedResource{Resource: c}
}

// Link returns a link to a resource, for a tool's result or a prompt's messages.
// It does not read the resource. The error is as that of [Mux.Embed], for a URI
// that has no route or that the context's caller may not see.
func (m *Mux) Link(ctx context.Context, uri string) (*mcp.ResourceLink, error) {
	t := m.limits.beginAtOnce(ctx)
	defer t.end()
	found, c := m.match(uri), callerOf(ctx, nil)
	req, err := found.authorizeInTime(t)
	if err != nil {
		return nil, found.failure(t, c, err).plain()
	}
	e := req.Route.entry
	r := e.fixedResource(req.URI)
	if !e.isComplete(Vars(req.tenant())) {
		r = e.instanceResource(req, Instance{Description: r.Description})
	}
	link := &mcp.ResourceLink{
		URI: req.SentURI(), Name: r.Name, Title: r.Title, Description: r.Description, MIMEType: r.MIMEType,
		Annotations: r.Annotations, Icons: r.Icons, Meta: r.Meta,
	}
	for _, key := range req.viewKeys {
		link.URI = setQueryKey(link.URI, key.Name, key.Text)
	}
	if r.Size > 0 && link.URI == e.fixedURI {
		link.Size = &r.Size
	}
	return link, nil
}

// URIFor returns the URI of a resource of the route with the given name, with
// the values escaped. Where routes share a name, give the whole pattern instead.
// In a handler, use [Request.URIFor].
func (m *Mux) URIFor(routeName string, vars Vars) (string, error) {
	if e := m.routes.get(routeName); e != nil {
		return e.uri(vars)
	}
	var named *entry
	for _, e := range m.routes.all() {
		if e.route.Name != routeName {
			continue
		}
		if named != nil {
			return "", fmt.Errorf("the routes %q and %q are both named %q; give the pattern instead", named.route.Pattern, e.route.Pattern, routeName)
		}
		named = e
	}
	if named == nil {
		return "", fmt.Errorf("no route is named %q", routeName)
	}
	return named.uri(vars)
}
