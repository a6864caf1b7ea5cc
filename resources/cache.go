package resources

import (
	"container/list"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// CacheOptions configures [Cache]. A field left at zero has its default.
type CacheOptions struct {
	TTL        time.Duration // how long a result is reused; default 1 s
	MaxEntries int           // default 1,024
	MaxBytes   int           // of all contents together; default 64 MiB
}

// Cache returns middleware for slow providers. It reuses recent results, and
// merges concurrent reads of one resource into one. Errors are not kept.
//
// A change drops a result at once: the cache calls [Route.Watch] for what it
// holds, and hears [Mux.Notify].
//
// Callers share a result only if its route's [Route.Cacheable] scope is "public"
// and the result does not say "private". Otherwise each caller has its own. A
// caller is a token that names a user, or else one client's session. Where there
// is neither, as for [Mux.Read] or a stateless server with no tokens, nothing
// private is kept.
func Cache(opts *CacheOptions) Middleware {
	c := &cache{items: map[cacheKey]*cacheItem{}}
	if opts != nil {
		c.opts = *opts
	}
	setDefault(&c.opts.TTL, time.Second)
	setDefault(&c.opts.MaxEntries, 1024)
	setDefault(&c.opts.MaxBytes, 64<<20)
	return func(next Handler) Handler {
		return func(ctx context.Context, req *Request) (*mcp.ReadResourceResult, error) {
			key, ok := cacheKeyOf(req)
			if !ok {
				return next(ctx, req)
			}
			key.next = &next
			return c.read(ctx, key, req, next)
		}
	}
}

type cache struct {
	opts CacheOptions

	mu     sync.Mutex
	items  map[cacheKey]*cacheItem
	recent list.List // of the finished items, last used first
	bytes  int
}

type cacheKey struct {
	next   *Handler // one cache may wrap a route twice
	route  *Route
	uri    string
	budget int // a handler may size its result to it
	caller string
}

type cacheItem struct {
	key       cacheKey
	done      chan struct{}
	abandoned <-chan struct{} // the request that is filling it has ended

	// Set before done is closed.
	res      *mcp.ReadResourceResult
	err      error
	unshared bool // each waiter must read for itself

	fresh  context.Context // ends with a change, the TTL or eviction
	expire context.CancelFunc
	timer  *time.Timer
	place  *list.Element // nil until it is filled
}

func isPublic(req *Request) bool { return req.Route.Cacheable.CacheScope == scopePublic }

// cacheKeyOf returns the key under which this caller's result is kept, if it can be.
func cacheKeyOf(req *Request) (cacheKey, bool) {
	key := cacheKey{route: req.Route, uri: req.SentURI(), budget: req.budget}
	from := req.MCP
	if from != nil && (from.Params.InputResponses != nil || from.Params.RequestState != "") {
		return key, false // the result depends on the caller's answers
	}
	if isPublic(req) {
		return key, true
	}
	key.caller = req.CallerKey()
	return key, key.caller != ""
}

// read returns the kept result. If there is none, the first caller reads, and
// the others wait for it.
func (c *cache) read(ctx context.Context, key cacheKey, req *Request, next Handler) (*mcp.ReadResourceResult, error) {
	for ctx.Err() == nil {
		item, leads := c.join(key, ctx.Done())
		if leads {
			return c.fill(ctx, item, req, next)
		}
		if t := ticketOf(ctx); t != nil && t.Large() && !isClosed(item.done) {
			return next(ctx, req) // the read that fills it may be waiting for our bytes
		}
		select {
		case <-ctx.Done():
		case <-item.abandoned:
		case <-item.done:
		}
		switch {
		case !isClosed(item.done):
		case item.res != nil:
			return cloneResult(item.res), nil
		case item.err != nil:
			return nil, item.err
		case item.unshared:
			return next(ctx, req)
		}
	}
	return nil, ctx.Err()
}

func (c *cache) fill(ctx context.Context, item *cacheItem, req *Request, next Handler) (*mcp.ReadResourceResult, error) {
	defer c.settle(item)
	if req.Route.entry.mux.subs.watch(item.fresh, ctx, req, item.expire) != nil {
		item.expire() // a change would go unheard
	}
	res, err := next(ctx, req)
	switch {
	case err != nil && ctx.Err() != nil: // one of those who wait takes over
	case len(req.viewKeys) > 0 && err != nil, err == nil && res != nil && slices.ContainsFunc(res.Contents, isPart):
		item.unshared = true // the handler served this request's own range
	case err != nil && !isPublic(req):
		item.err = err // they are all the same caller
	case err == nil && res != nil && !asksForInput(res) && (!isPublic(req) || res.CacheScope != scopePrivate):
		item.res = cloneResult(res)
	default:
		item.unshared = true
	}
	return res, err
}

// join returns the item for a key, and whether the caller must fill it.
func (c *cache) join(key cacheKey, abandoned <-chan struct{}) (item *cacheItem, leads bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	item = c.items[key]
	switch {
	case item == nil:
	case item.fresh.Err() != nil, item.place == nil && isClosed(item.abandoned): // that read may never return
		c.evict(item)
	default:
		if item.place != nil {
			c.recent.MoveToFront(item.place)
		}
		return item, false
	}
	item = &cacheItem{key: key, done: make(chan struct{}), abandoned: abandoned}
	item.fresh, item.expire = context.WithCancel(context.Background())
	c.items[key] = item
	return item, true
}

func (c *cache) settle(item *cacheItem) {
	c.mu.Lock()
	defer c.mu.Unlock()
	close(item.done)
	if c.items[item.key] != item {
		return
	}
	if item.res == nil || contentBytes(item.res) > c.opts.MaxBytes {
		c.evict(item)
		return
	}
	item.place = c.recent.PushFront(item)
	item.timer = time.AfterFunc(c.opts.TTL, item.expire)
	context.AfterFunc(item.fresh, func() { c.free(item) })
	c.bytes += contentBytes(item.res)
	for c.recent.Len() > c.opts.MaxEntries || c.bytes > c.opts.MaxBytes {
		c.evict(c.recent.Back().Value.(*cacheItem))
	}
}

// free drops an item that has gone stale, so that its memory does not wait for
// the next read.
func (c *cache) free(item *cacheItem) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.items[item.key] == item {
		c.evict(item)
	}
}

func (c *cache) evict(item *cacheItem) {
	item.expire()
	delete(c.items, item.key)
	if item.place != nil {
		item.timer.Stop()
		c.recent.Remove(item.place)
		c.bytes -= contentBytes(item.res)
	}
}
