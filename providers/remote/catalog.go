package remote

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/router"
)

// A route takes about 10 KB, and an instance a twentieth of that. So past
// manyRoutes, resources that match no template are given one.
const (
	manyRoutes = 1_000
	maxRoutes  = 2 * maxTemplates
)

// A catalog is the upstream's lists, arranged as routes that do not conflict. It
// does not change once it is built.
type catalog struct {
	prefix   string
	lists    lists
	entries  map[string]*entry // by pattern
	rawURIs  map[string]string // from a canonical URI to the upstream's spelling
	leftOut  []error
	patterns router.Tree[*entry]
}

// An entry is one route: a resource, or one or more templates.
type entry struct {
	listing
	pattern   *router.Pattern
	templates map[string]string // from a variable to the upstream template that has it
	instances []instance        // sorted by URI
}

// A listing is how a route is shown.
type listing struct {
	route  resources.Route // without its functions
	hidden bool            // it is for what the upstream does not list
}

// An instance is a listed resource that a template matches.
type instance struct {
	*mcp.Resource
	uri string // canonical
}

// instancesAfter yields the instances that follow a URI, with their values, which
// would be costly to keep.
func (e *entry) instancesAfter(uri string) iter.Seq2[instance, resources.Vars] {
	return func(yield func(instance, resources.Vars) bool) {
		if len(e.instances) == 0 {
			return
		}
		tree := treeOf(e.pattern)
		first := sort.Search(len(e.instances), func(i int) bool { return e.instances[i].uri > uri })
		for _, in := range e.instances[first:] {
			_, values, _ := tree.Match(in.uri, nil) // it has matched before
			vars, _ := joinValues(e.pattern, values)
			if !yield(in, vars) {
				return
			}
		}
	}
}

func newCatalog(prefix string, l lists) *catalog {
	c := &catalog{prefix: prefix, lists: l, entries: map[string]*entry{}, rawURIs: map[string]string{}}
	// Sorting makes the merged patterns the same, whatever the upstream's order.
	byText := func(a, b *mcp.ResourceTemplate) int { return cmp.Compare(a.URITemplate, b.URITemplate) }
	for _, t := range slices.SortedStableFunc(slices.Values(l.templates), byText) {
		if err := c.addTemplate(t); err != nil {
			c.leftOut = append(c.leftOut, err)
		}
	}
	for _, r := range l.resources {
		if err := c.addResource(r); err != nil {
			c.leftOut = append(c.leftOut, err)
		}
	}
	for _, e := range c.entries {
		slices.SortFunc(e.instances, func(a, b instance) int { return cmp.Compare(a.uri, b.uri) })
	}
	c.addUnlisted()
	if l.cut {
		c.leftOut = append(c.leftOut, fmt.Errorf("a list is over the limit of %d resources, %d templates or %d bytes, or has a URI of over %d bytes",
			maxResources, maxTemplates, maxListBytes, maxEntryBytes))
	}
	return c
}

// catchAll returns the pattern for all the upstream's URIs that are under the same
// scheme as text. A prefix that has a scheme of its own thus covers them all.
func (c *catalog) catchAll(text string) string {
	if strings.Contains(c.prefix, ":") {
		return c.prefix + "{+rest}"
	}
	scheme, _, _ := strings.Cut(text, ":")
	return scheme + ":{+rest}"
}

// addUnlisted adds routes for URIs that the upstream may serve without listing them.
func (c *catalog) addUnlisted() {
	patterns := map[string]bool{}
	if strings.Contains(c.prefix, ":") {
		patterns[c.catchAll(c.prefix)] = true
	}
	for pattern := range c.entries {
		patterns[c.catchAll(pattern)] = true
	}
	for text := range patterns {
		if p, err := router.Parse(text); err == nil {
			// A conflict means that a template already takes them.
			if e, err := c.add(p, resources.Route{Name: "unlisted"}); err == nil {
				e.hidden = true
			}
		}
	}
}

// addTemplate gives a template a route. If the router cannot take it as it is,
// a wider pattern will do, because the upstream matches each URI again.
func (c *catalog) addTemplate(t *mcp.ResourceTemplate) error {
	text := c.prefix + t.URITemplate
	route := resources.Route{
		Name: cmp.Or(t.Name, text), Title: t.Title, Description: t.Description, MIMEType: t.MIMEType,
		Annotations: t.Annotations, Icons: t.Icons, Meta: t.Meta,
	}
	e, err := c.place(text, route)
	if err == nil {
		p, _ := router.Parse(text) // place has parsed it
		for _, v := range p.Vars() {
			e.templates[v.Name] = cmp.Or(e.templates[v.Name], t.URITemplate)
		}
		return nil
	}
	route.Description = strings.TrimSpace("For URIs of the form " + text + ". " + t.Description)
	if _, widerErr := c.place(widen(text), route); widerErr != nil {
		return err
	}
	return nil
}

// place adds an entry for a pattern, or merges it into the entry that it
// conflicts with, if one of the two covers the other.
func (c *catalog) place(text string, route resources.Route) (*entry, error) {
	p, err := router.Parse(text)
	if err != nil {
		return nil, err
	}
	e, conflict := c.add(p, route)
	if conflict == nil {
		return e, nil
	}
	for _, uri := range samples(p) {
		if rival, _, err := c.patterns.Match(uri, nil); err == nil && c.merge(rival, p, route) {
			return rival, nil
		}
	}
	return nil, conflict
}

func (c *catalog) add(p *router.Pattern, route resources.Route) (*entry, error) {
	route.Pattern = p.String()
	e := &entry{pattern: p, listing: listing{route: route}, templates: map[string]string{}}
	if err := c.patterns.Add(p, e); err != nil {
		return nil, err
	}
	c.entries[route.Pattern] = e
	return e, nil
}

// merge makes e serve p too, and reports whether it could. The pattern that
// covers the other stays, and gains the other's query keys.
func (c *catalog) merge(e *entry, p *router.Pattern, route resources.Route) bool {
	wider, narrower := e.pattern, p
	if !covers(wider, narrower) {
		wider, narrower = narrower, wider
	}
	merged, err := router.Parse(withQueryOf(wider.String(), narrower.String()))
	if err != nil || !covers(wider, narrower) {
		return false
	}
	c.patterns.Remove(e.pattern)
	if c.patterns.Add(merged, e) != nil {
		_ = c.patterns.Add(e.pattern, e) // it was there a moment ago
		return false
	}
	delete(c.entries, e.route.Pattern)
	e.pattern, e.route.Pattern = merged, merged.String()
	c.entries[e.route.Pattern] = e
	e.describeAlso(p.String(), route.Description)
	if e.route.MIMEType != route.MIMEType {
		e.route.MIMEType = ""
	}
	return true
}

// describeAlso keeps the description of something that was merged into e.
func (e *entry) describeAlso(pattern, description string) {
	switch {
	case e.route.Description == "":
		e.route.Description = description
	case !strings.Contains(e.route.Description, description):
		e.route.Description += "\n\nAlso " + pattern + ": " + description
	}
}

// addResource lists a resource as an instance of the template that it matches,
// so that it takes that template's query keys. Otherwise it gets its own route.
func (c *catalog) addResource(r *mcp.Resource) error {
	text := literalPattern(c.prefix + r.URI)
	if c.addInstance(text, r) {
		return nil
	}
	if len(c.entries) >= manyRoutes {
		if _, err := c.place(withQueryOf(c.catchAll(text), text), resources.Route{Name: "resources"}); err == nil && c.addInstance(text, r) {
			return nil
		}
	}
	if len(c.entries) >= maxRoutes {
		return fmt.Errorf("%s would be over the limit of %d routes", text, maxRoutes)
	}
	p, err := router.Parse(text)
	if err != nil {
		return err
	}
	uri, err := p.URI(nil)
	if err != nil {
		return err
	}
	_, err = c.add(p, resources.Route{
		Name: cmp.Or(r.Name, text), Title: r.Title, Description: r.Description, MIMEType: r.MIMEType,
		Annotations: r.Annotations, Icons: r.Icons, Meta: r.Meta, Size: r.Size,
	})
	if err == nil {
		c.rawURIs[uri] = r.URI
		return nil
	}
	// Two URIs can conflict by their queries, as a://x?a=1 and a://x?b=2 do.
	_, widerErr := c.place(widen(text), resources.Route{Name: cmp.Or(r.Name, text)})
	if widerErr != nil || !c.addInstance(text, r) {
		return err
	}
	return nil
}

// addInstance reports whether a template can name the resource at uri.
func (c *catalog) addInstance(uri string, r *mcp.Resource) bool {
	e, values, err := c.patterns.Match(uri, nil)
	if err != nil {
		return false
	}
	canonical, err := e.pattern.URI(values)
	// Matching passes over unknown query keys, a fragment and a final slash. To
	// the upstream they may tell one resource from another.
	onlyEscapesDiffer := !strings.ContainsAny(uri, "?#") && strings.Count(uri, "/") == strings.Count(canonical, "/")
	if err != nil || canonical != uri && !onlyEscapesDiffer || c.rawURIs[canonical] != "" {
		return false
	}
	if _, ok := joinValues(e.pattern, values); !ok {
		return false
	}
	c.rawURIs[canonical] = r.URI
	if len(values) == 0 { // the Mux lists the route itself
		e.describeAlso(canonical, r.Description)
		return true
	}
	e.instances = append(e.instances, instance{r, canonical})
	return true
}

// joinValues returns values as Vars. It fails if the items of a list could not
// be told apart again.
func joinValues(p *router.Pattern, values router.Values) (resources.Vars, bool) {
	vars := resources.Vars{}
	for _, v := range p.Vars() {
		items, separator := values.All(v.Name), "/"
		if v.Query {
			separator = ","
		}
		joined := strings.Join(items, separator)
		switch {
		case items == nil:
		case v.List && strings.Count(joined, separator) >= len(items), !v.List && len(items) > 1:
			return nil, false
		default:
			vars[v.Name] = joined
		}
	}
	return vars, true
}

// upstreamURI returns what to ask the upstream for, given a canonical URI. A
// listed resource is asked for as it was listed, since many servers compare
// URIs as text: user://a%40b goes up as user://a@b.
func (c *catalog) upstreamURI(uri string) string {
	if raw, ok := c.rawURIs[uri]; ok {
		return raw
	}
	path, query := cutAt(uri, queryStart)
	if raw, ok := c.rawURIs[path]; ok {
		return raw + query
	}
	return strings.TrimPrefix(uri, c.prefix)
}
