package view

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/internal/viewseam"
)

const (
	defaultWait = 20 * time.Second

	maxWaiting        = 4096
	maxWaitingPerConn = 1024

	// A route that has no Watch is read this often, or less often if that is
	// slow or if many reads poll.
	pollInterval    = 100 * time.Millisecond
	intervalPerPoll = 2 * time.Millisecond

	// A Watch is not told the query, which may reach further than it does: a
	// search of a folder reads files that the folder's watch leaves out.
	queryPollInterval = time.Second
)

// A look is one read of what since or until asks about. It returns the answer,
// and whether that is worth more than waiting on.
type look func() (res *mcp.ReadResourceResult, done bool, err error)

// await looks until a look is done or the time is up. The last look is at the
// very end, so that its answer holds even if a watch has missed a change.
func (r *read) await(ctx context.Context, wait time.Duration, look look) (*mcp.ReadResourceResult, bool, error) {
	start := time.Now()
	res, done, err := look()
	if done || err != nil || wait == 0 {
		return res, done, err
	}
	end := start.Add(wait)
	if deadline, ok := ctx.Deadline(); ok {
		lastLook := max(deadline.Sub(start)/10, 2*time.Since(start))
		end = start.Add(min(wait, deadline.Sub(start)-lastLook))
	}
	if !time.Now().Before(end) {
		return res, false, nil
	}

	leave, err := r.waiters.enter(ctx, r.req)
	if err != nil {
		return nil, false, err
	}
	defer leave()
	watchCtx, stop := context.WithCancel(ctx)
	defer stop()
	changed := make(chan struct{}, 1)
	watched := r.mux.Watch(watchCtx, func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	interval := r.pollInterval(watched)
	if interval > 0 {
		r.waiters.polling.Add(1)
		defer r.waiters.polling.Add(-1)
	}

	for { // the first of these looks sees what changed before the watch began
		began := time.Now()
		res, done, err := look()
		if done || err != nil && !errors.Is(err, errNotJSON) || !time.Now().Before(end) {
			return res, done, err
		}
		took := time.Since(began)
		longest := time.Until(end)
		if interval > 0 {
			longest = min(longest, max(interval, 4*took, time.Duration(r.waiters.polling.Load())*intervalPerPoll))
		}
		// The rest keeps what changes all the time from being read all the time.
		rest := min(took, longest)
		err = r.mux.Pause(ctx, func() {
			sleep(ctx, rest, nil)
			sleep(ctx, longest-rest, changed)
		})
		if err != nil {
			return nil, false, err
		}
	}
}

// pollInterval returns the least time between reads that no change has prompted,
// or 0 if the watch is enough.
func (r *read) pollInterval(watched bool) time.Duration {
	switch {
	case !watched:
		return pollInterval
	case strings.Contains(r.req.SentURI(), "?"):
		return queryPollInterval
	}
	return 0
}

func sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(d):
	}
}

// waiters counts the reads that wait.
type waiters struct {
	polling atomic.Int64

	mu     sync.Mutex
	total  int
	byConn map[*mcp.ServerSession]int
}

func newWaiters() *waiters { return &waiters{byConn: map[*mcp.ServerSession]int{}} }

func (w *waiters) enter(ctx context.Context, req *resources.Request) (leave func(), err error) {
	var conn *mcp.ServerSession // the host's own reads count as one connection
	if req.MCP != nil {
		conn = req.MCP.Session
	}
	if err := w.add(conn); err != nil {
		return nil, err
	}
	viewseam.CountWaiting(ctx, +1)
	return func() {
		viewseam.CountWaiting(ctx, -1)
		w.remove(conn)
	}, nil
}

func (w *waiters) add(conn *mcp.ServerSession) error {
	const advice = "waiting reads: try again later, or read with wait=0"
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.byConn[conn] >= maxWaitingPerConn:
		return resources.Failf("this connection is at the limit of %d %s", maxWaitingPerConn, advice)
	case w.total >= maxWaiting:
		return resources.Failf("the server is at the limit of %d %s", maxWaiting, advice)
	}
	w.byConn[conn]++
	w.total++
	return nil
}

func (w *waiters) remove(conn *mcp.ServerSession) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.total--
	w.byConn[conn]--
	if w.byConn[conn] == 0 {
		delete(w.byConn, conn)
	}
}
