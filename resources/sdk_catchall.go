package resources

// The SDK compiles every registered template on every read, so routes are not
// registered with it. It gets catch-all templates instead, which sort after the
// host's and match any canonical URI.

import (
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/yosida95/uritemplate/v3"
)

// The SDK tries templates in byte order, and these sort after any that starts
// with a scheme or with a variable such as {+uri} or {scheme}. The first is the
// cheaper to compile. The second is reached only by a scheme with a "+" in it.
const (
	catchAll     = "{zzzz}:{+mcpres}"
	lastCatchAll = "{zzzz}{+mcpres}"
)

func isCatchAll(template string) bool {
	return template == catchAll || strings.HasSuffix(template, lastCatchAll)
}

var catchAllRegexp = sync.OnceValue(uritemplate.MustNew(lastCatchAll).Regexp)

// addTemplate is the SDK's method. A test puts a stricter one in its place.
var addTemplate = (*mcp.Server).AddResourceTemplate

// registerCatchAlls reports whether the SDK took templates that have no scheme.
// Its documentation says that it does not. If it ever keeps its word, each
// scheme of the Mux gets a catch-all of its own.
//
// Registering also makes the SDK announce that the list changed.
func (m *Mux) registerCatchAlls(server *mcp.Server) (universal bool) {
	register := func(template string) {
		addTemplate(server, &mcp.ResourceTemplate{URITemplate: template, Name: "mcpres"}, m.readPending)
	}
	defer func() {
		if recover() != nil {
			for _, scheme := range m.schemes() {
				register(scheme + ":" + lastCatchAll)
			}
		}
	}()
	register(catchAll)
	register(lastCatchAll)
	return true
}

// schemes returns those of the routes. There is always one, so that the SDK
// advertises resources.
func (m *Mux) schemes() []string {
	schemes := []string{"mcpres"}
	for _, e := range m.routes.all() {
		scheme, _, _ := strings.Cut(e.route.Pattern, ":")
		schemes = append(schemes, scheme, strings.ToLower(scheme))
	}
	slices.Sort(schemes)
	return slices.Compact(schemes)
}

// catchAllMatches reports whether the SDK would give uri to a catch-all, if the
// host had nothing for it.
func (mt *mount) catchAllMatches(uri string) bool {
	scheme, _, _ := strings.Cut(uri, ":")
	return catchAllRegexp().MatchString(uri) && (mt.universal || slices.Contains(mt.mux.schemes(), scheme))
}
