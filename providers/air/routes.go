package air

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/config"
	"github.com/mcpres/mcpres/resources"
)

const (
	jsonType     = "application/json"
	markdownType = "text/markdown"
)

// Routes returns the project's resources: config, resources/all, tasks/recent,
// context, status/{name}, review/{id} and, with [Options.Budget], result/{id}.
// While there is no project none is listed, and a read says how to point at one.
func (p *Project) Routes() []resources.Route {
	routes := config.Routes(p.readRawConfig, &config.Options{
		Mask:  p.opts.Mask,
		Watch: func(ctx context.Context, changed func()) error { return p.watcher(noMorePaths)(ctx, nil, changed) },
	})
	routes[0].Name, routes[0].Title = "AIR Configuration", ""
	routes[0].Description = "The project's air-config.json, with secrets masked."

	routes = append(routes, resources.Route{
		Pattern:     "resources/all",
		Name:        "Linked Resources",
		Description: "Every repository that is linked to the project.",
		MIMEType:    jsonType,
		Read:        p.reader(readResources),
		Watch:       p.watcher(noMorePaths),
	}, resources.Route{
		Pattern:     "tasks/recent",
		Name:        "Recent Tasks",
		Description: "The ten newest active tasks and their status.",
		MIMEType:    jsonType,
		Read:        p.reader(readTasks),
		Watch:       p.watcher(taskPaths),
	}, resources.Route{
		Pattern:     "context",
		Name:        "Project Context",
		Description: "A short brief on the project, its recent work and its coding standards.",
		MIMEType:    markdownType,
		Read:        p.readContext,
		Watch:       p.watcher(contextPaths),
	}, resources.Route{
		Pattern:     "status/{name}",
		Name:        "Project Status",
		Description: "The resources, recent tasks and health of the project with this name.",
		MIMEType:    jsonType,
		AllowDotDot: true, // the name is only compared
		Read:        p.reader(readStatus),
		List:        p.listStatus,
		Watch:       p.watcher(statusPaths),
		WatchList:   p.watchList,
	}, resources.Route{
		Pattern:     "review/{id}",
		Name:        "Review",
		Description: "The output of a recent call of air__review.",
		MIMEType:    jsonType,
		Read:        p.reader(readReview),
		List:        p.reviews.listReviews,
		Watch:       p.reviews.dropped.Watch,
		WatchList:   p.reviews.listChanged.Watch,
	})
	if p.opts.Budget > 0 {
		routes = append(routes, resources.Route{
			Pattern:     "result/{id}",
			Name:        "Tool Result",
			Description: "The whole of a recent AIR tool result that was cut to fit. The cut result gives the URI.",
			Read:        p.reader(readResult),
			Watch:       p.results.dropped.Watch,
		})
	}
	for i := range routes {
		routes[i].Middleware = append(routes[i].Middleware, hideReasons)
		routes[i].Present = func(context.Context) bool { return p.Exists() }
	}
	return routes
}

// hideReasons makes a missing resource look like a denied one, which has no
// reason, if the Mux has an Authorize hook.
func hideReasons(next resources.Handler) resources.Handler {
	return func(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
		result, err := next(ctx, req)
		if errors.Is(err, resources.ErrNotFound) && !req.Allows(ctx, "") { // Only a Mux with no hook allows "".
			return nil, resources.ErrNotFound
		}
		return result, err
	}
}

func (p *Project) reader(read func(context.Context, *workspace, *resources.Request) (*mcp.ReadResourceResult, error)) resources.Handler {
	return func(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
		return inProject(ctx, p, func(w *workspace) (*mcp.ReadResourceResult, error) { return read(ctx, w, req) })
	}
}

func readResources(_ context.Context, w *workspace, _ *resources.Request) (*mcp.ReadResourceResult, error) {
	cfg, err := w.publicConfig()
	if err != nil {
		return nil, err
	}
	return resources.JSON(cfg.All())
}

func readTasks(ctx context.Context, w *workspace, _ *resources.Request) (*mcp.ReadResourceResult, error) {
	tasks, err := w.newestTasks(ctx, recentTasks)
	if err != nil {
		return nil, err
	}
	return resources.JSON(tasks)
}

func (p *Project) readContext(ctx context.Context, _ *resources.Request) (*mcp.ReadResourceResult, error) {
	text, err := p.Context(ctx)
	if err != nil {
		return nil, err
	}
	return resources.Text(text)
}

func readStatus(ctx context.Context, w *workspace, req *resources.Request) (*mcp.ReadResourceResult, error) {
	s, err := w.status(ctx, true, true)
	if err != nil {
		return nil, err
	}
	if s.Name != req.Var("name") {
		return nil, resources.ErrNotFound
	}
	return resources.JSON(s)
}

func (p *Project) listStatus(ctx context.Context, _ *resources.Request, yield func(resources.Instance) bool) error {
	cfg, err := inProject(ctx, p, (*workspace).publicConfig)
	if errors.Is(err, errNoConfig) || errors.Is(err, resources.ErrNotFound) {
		return nil
	}
	if err == nil && cfg.Name != "" {
		yield(resources.Instance{Vars: resources.Vars{"name": cfg.Name}, Name: "Status of " + cfg.Name})
	}
	return err
}

func readReview(ctx context.Context, w *workspace, req *resources.Request) (*mcp.ReadResourceResult, error) {
	return w.reviews.read(ctx, req, resources.NotFoundf("this server keeps only its last %d reviews; call air__review for a new one", w.opts.MaxReviews))
}

func readResult(ctx context.Context, w *workspace, req *resources.Request) (*mcp.ReadResourceResult, error) {
	return w.results.read(ctx, req, resources.NotFoundf("this server keeps only its last %d cut results; call the tool again", w.opts.MaxReviews))
}

func (p *Project) readRawConfig(ctx context.Context) (any, error) {
	return inProject(ctx, p, func(w *workspace) (any, error) {
		_, file, err := w.rawConfig()
		if err != nil {
			return nil, err
		}
		return json.RawMessage(file.Text()), nil
	})
}
