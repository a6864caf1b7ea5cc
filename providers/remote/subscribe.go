package remote

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/mcpres/mcpres/resources"
)

// A subscription is the one that is held upstream for all who watch a URI.
type subscription struct {
	uri      string
	watchers map[*watcher]bool // guarded by Upstream.mu
	cancel   context.CancelFunc

	answered chan struct{} // closed after the first try
	refusal  error         // set before answered is closed
	finished chan struct{} // closed once the upstream has been told that it is over
}

type watcher struct{ changed func() }

var errNoSubscriptions = resources.Failf("the upstream server does not offer subscriptions")

// watch returns once the upstream has accepted or refused. While the upstream is
// unavailable it accepts, and the subscription is made when the upstream returns.
func (u *Upstream) watch(ctx context.Context, req *resources.Request, changed func()) error {
	w := &watcher{changed}
	sub, err := u.join(u.catalog.Load().upstreamURI(req.URI), w)
	if err != nil {
		return err
	}
	select {
	case <-sub.answered:
		err = sub.refusal
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		u.leave(sub, w)
		return err
	}
	context.AfterFunc(ctx, func() { u.leave(sub, w) })
	return nil
}

func (u *Upstream) join(uri string, w *watcher) (*subscription, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.ctx.Err() != nil {
		return nil, errUnavailable
	}
	previous := u.subscriptions[uri]
	if previous != nil && len(previous.watchers) > 0 {
		previous.watchers[w] = true
		return previous, nil
	}
	ctx, cancel := context.WithCancel(u.ctx)
	sub := &subscription{
		uri: uri, watchers: map[*watcher]bool{w: true}, cancel: cancel,
		answered: make(chan struct{}), finished: make(chan struct{}),
	}
	u.subscriptions[uri] = sub
	u.workers.Go(func() {
		if previous != nil {
			<-previous.finished // or its unsubscribing could undo this one
		}
		u.keepSubscribed(ctx, sub)
		u.mu.Lock()
		defer u.mu.Unlock()
		if u.subscriptions[uri] == sub {
			delete(u.subscriptions, uri)
		}
		close(sub.finished)
	})
	return sub, nil
}

func (u *Upstream) leave(sub *subscription, w *watcher) {
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(sub.watchers, w)
	if len(sub.watchers) == 0 {
		sub.cancel()
	}
}

// keepSubscribed subscribes, and does so again whenever the subscription or its
// connection is lost, until ctx ends. Only a refusal of the first try is final.
func (u *Upstream) keepSubscribed(ctx context.Context, sub *subscription) {
	var retry backoff
	wasRefused := false
	for first := true; first || ctx.Err() == nil; first = false {
		s, attempted := u.liveSession()
		ended, err := u.subscribe(s, sub.uri)
		refused := upstreamError(err) != nil || errors.Is(err, errNoSubscriptions)
		switch {
		case first && refused:
			sub.refusal = relay(err, sub.uri, 0)
			close(sub.answered)
		case first:
			close(sub.answered)
		case err == nil, refused && !wasRefused:
			// The resource may have changed, or gone, while nobody was listening.
			u.resourceUpdated(sub.uri)
		}
		wasRefused = refused
		if s == nil {
			select {
			case <-attempted:
			case <-ctx.Done():
			}
			continue
		}

		start := time.Now()
		if err == nil {
			select {
			case <-ended:
			case <-s.ctx.Done():
			case <-ctx.Done():
			}
		}
		s.unsubscribe(sub.uri, u.opts.Timeout)
		if sub.refusal != nil {
			return
		}
		if s.ctx.Err() != nil {
			retry = backoff{} // connecting has pauses of its own
		} else {
			sleep(ctx, retry.after(time.Since(start)), s.ctx.Done())
		}
	}
}

func (u *Upstream) subscribe(s *session, uri string) (ended <-chan struct{}, err error) {
	switch {
	case s == nil:
		return nil, errUnavailable
	case s.offers.Resources == nil || !s.offers.Resources.Subscribe:
		return nil, errNoSubscriptions
	}
	return s.subscribe(uri, u.opts.Timeout)
}

// resourceUpdated tells the watchers of a URI. The protocol lets a server name a
// part of what was subscribed to, so with no such watchers it tries each shorter
// URI: a://b/c?d, then a://b/c, a://b/ and a://b.
func (u *Upstream) resourceUpdated(uri string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for uri != "" {
		if sub := u.subscriptions[uri]; sub != nil {
			for w := range sub.watchers {
				w.changed()
			}
			return
		}
		end := max(strings.LastIndexAny(uri, "/?#"), 0)
		if uri[end] == '/' && end < len(uri)-1 {
			end++
		}
		uri = uri[:end]
	}
}
