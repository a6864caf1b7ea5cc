package resources_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
)

func notifying(pattern string, n *resources.Notifier) route {
	r := echo(pattern)
	r.Watch = n.Watch
	return r
}

func TestSubscriptionOutlivesItsRoute(t *testing.T) {
	inBubble(t, func(s setup) {
		var live atomic.Int32
		mux, c := s.serve(nil, watched("w/{id}", &live))
		changes := watch(s, c, "app://w/1")
		mux.Remove("app://w/{id}")
		settle()
		equal(s, []any{heard(changes), live.Load()}, []any{true, int32(0)})
		check.Must(s, mux.Add("app://", watched("w/{name}", &live)))
		settle()
		equal(s, []any{heard(changes), live.Load()}, []any{true, int32(1)})
	})
}

func TestSubscriptionMovesToAMoreSpecificRoute(t *testing.T) {
	inBubble(t, func(s setup) {
		var general, specific resources.Notifier
		mux, c := s.serve(nil, notifying("w/{id}", &general))
		old := watch(s, c, "app://w/1")
		check.Must(s, mux.Add("app://", notifying("w/1", &specific)))
		fresh := watch(s, s.connect(s.server(mux, nil)), "app://w/1")
		settle()
		heard(old)
		specific.Notify(nil)
		settle()
		equal(s, []bool{heard(old), heard(fresh)}, []bool{true, true})
	})
}

func TestSubscriptionIsAuthorizedForItsNewRoute(t *testing.T) {
	inBubble(t, func(s setup) {
		mux, c := s.serve(&resources.Options{Authorize: ownOnly}, echo("{name}"))
		changes := watch(s, c, "app://admin")
		mux.Remove("app://{name}")
		check.Must(s, mux.Add("app://", echo("admin")))
		settle()
		heard(changes)
		wantError(s, c.Error("app://admin"), s.notFoundCode(), "Resource not found")
		check.Must(s, mux.Notify("app://admin"))
		if settle(); heard(changes) {
			s.Error("heard of a denied resource")
		}
	})
}

func TestSubscriptionGetsItsNewCanonicalURI(t *testing.T) {
	inBubble(t, func(s setup) {
		mux, c := s.serve(nil, echo("u/{id}"))
		changes := watch(s, c, "app://u/a@b")
		mux.Remove("app://u/{id}")
		check.Must(s, mux.Add("app://", echo("u/{+id}")))
		settle()
		heard(changes)
		check.Must(s, mux.Notify("app://u/a@b"))
		if settle(); !heard(changes) {
			s.Error("lost")
		}
	})
}

func TestRouteReplacedDuringSubscribe(t *testing.T) {
	inBubble(t, func(s setup) {
		var old, fresh resources.Notifier
		var mux *resources.Mux
		var once sync.Once
		mux, c := s.serve(&resources.Options{Authorize: func(context.Context, *request) bool {
			once.Do(func() { // stands for another goroutine, between match and record
				mux.Remove("app://x")
				_ = mux.Add("app://", notifying("x", &fresh))
			})
			return true
		}}, notifying("x", &old))
		changes := watch(s, c, "app://x")
		settle()
		heard(changes)
		fresh.Notify(nil)
		if settle(); !heard(changes) {
			s.Error("still watching the removed route")
		}
	})
}

func TestFailedWatchIsTriedAgain(t *testing.T) {
	inBubble(t, func(s setup) {
		var broken atomic.Bool
		r := echo("x")
		r.Watch = func(context.Context, *request, func()) error {
			if broken.Load() {
				return resources.Failf("not now")
			}
			return nil
		}
		mux, c := s.serve(&resources.Options{Logger: new(logBuffer).logger()}, r)
		watch(s, c, "app://x")
		mux.Remove("app://x")
		broken.Store(true)
		check.Must(s, mux.Add("app://", r))
		settle()
		broken.Store(false)
		if _, err := s.connect(s.server(mux, nil)).Watch("app://x"); err != nil {
			s.Errorf("Watch works again, yet: %v", err)
		}
	})
}
