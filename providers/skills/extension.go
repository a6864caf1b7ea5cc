package skills

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

const (
	extensionName = "io.modelcontextprotocol/skills"

	methodList          = "skills/list"
	methodGet           = "skills/get"
	methodReadDirectory = "resources/directory/read"
)

// AddExtension adds the Skills extension to a server: its capability, and the methods
// skills/list, skills/get and resources/directory/read. The library's routes
// must be in mux under base, and mux must serve the server. Several libraries
// may be mounted on one server, each under a base of its own.
//
// A base with variables is refused, because skills/list names no tenant. Give
// the base of one tenant, such as "app://acme/skills/". Without it, the files
// are ordinary resources, under any base.
func (l *Library) AddExtension(server *mcp.Server, mux *resources.Mux, base string) error {
	if strings.Contains(base, "{") {
		return fmt.Errorf("skills: the base %q has variables, but skills/list cannot choose their values: give AddExtension one tenant's base", base)
	}
	const anyPath = "-/" + skillFile
	req, err := mux.Lookup(base + anyPath)
	if err != nil || req.Route.Name != routeName || req.Var(pathVar) != anyPath {
		return fmt.Errorf("skills: no skills are served under %q: add the library's Routes to the Mux under that base first", base)
	}

	// Registering a method again replaces it. So the handlers are the same for
	// every library, and each library's middleware tells them of itself.
	m := &mount{library: l, mux: mux, caller: caller{req, mux.Allows}}
	server.AddReceivingMiddleware(m.middleware)
	return errors.Join(
		mcp.AddReceivingCustomMethod(server, methodList, handler(listSkills)),
		mcp.AddReceivingCustomMethod(server, methodGet, handler(getSkill)),
		mcp.AddReceivingCustomMethod(server, methodReadDirectory, handler(readDirectory)),
	)
}

// A mount is a library under one base of a server.
type mount struct {
	library *Library
	mux     *resources.Mux
	caller  caller // for whoever a request's context names
}

type mountsKey struct{}

func mountsOf(ctx context.Context) []*mount {
	mounts, _ := ctx.Value(mountsKey{}).([]*mount)
	return mounts
}

func (m *mount) middleware(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if method == methodList || method == methodGet || method == methodReadDirectory {
			ctx = context.WithValue(ctx, mountsKey{}, append(slices.Clip(mountsOf(ctx)), m))
		}
		result, err := next(ctx, method, req)
		if err != nil {
			return result, err
		}
		// A server's capabilities cannot be changed once it is made, but its answers can.
		switch result := result.(type) {
		case *mcp.InitializeResult:
			result.Capabilities = withExtension(result.Capabilities)
		case *mcp.DiscoverResult:
			result.Capabilities = withExtension(result.Capabilities)
		}
		return result, nil
	}
}

func withExtension(capabilities *mcp.ServerCapabilities) *mcp.ServerCapabilities {
	var extended mcp.ServerCapabilities
	if capabilities != nil {
		extended = *capabilities
	}
	extended.Extensions = maps.Clone(extended.Extensions)
	extended.AddExtension(extensionName, map[string]any{"directoryRead": true})
	return &extended
}

// findMount returns the mount whose base a URI is under, or nil, and the path after the base.
func findMount(ctx context.Context, uri string) (*mount, string) {
	for _, m := range mountsOf(ctx) {
		req, err := m.mux.Lookup(uri)
		if err == nil && req.Route.Name == routeName && req.URI == m.caller.uri(req.Var(pathVar)) {
			return m, req.Var(pathVar)
		}
	}
	return nil, ""
}
