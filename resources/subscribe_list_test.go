package resources_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
)

// hearLists connects a client that counts the list changes that it is told of.
func hearLists(s setup, ctx context.Context, server *mcp.Server) (*mcp.ClientSession, *atomic.Int32) {
	count := new(atomic.Int32)
	near, far := mcp.NewInMemoryTransports()
	session, err := server.Connect(ctx, far, nil)
	check.Must(s, err)
	c, err := mcp.NewClient(impl, &mcp.ClientOptions{
		ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { count.Add(1) },
	}).Connect(s.Context(), near, &mcp.ClientSessionOptions{ProtocolVersion: s.opts.ProtocolVersion})
	check.Must(s, err)
	s.Cleanup(func() { _, _ = c.Close(), session.Close() })
	time.Sleep(time.Second)
	count.Store(0) // mounting announces a change too
	return c, count
}

func TestGroupAnnouncesListChanges(t *testing.T) {
	inBubble(t, func(s setup) {
		var changes resources.Notifier
		var running, started atomic.Int32
		r := echo("u/{id}")
		r.WatchList = func(ctx context.Context, req *request, changed func()) error {
			started.Add(1)
			running.Add(1)
			context.AfterFunc(ctx, func() { running.Add(-1) })
			return changes.Watch(ctx, req, changed)
		}
		mux := newMux(s, nil, r)
		server := s.server(mux, nil)
		synctest.Wait()
		equal(s, started.Load(), 0)

		first, count := hearLists(s, s.Context(), server)
		second, _ := hearLists(s, s.Context(), server)
		equal(s, started.Load(), 1)
		for range 350 { // a change every 10 ms
			changes.Notify(nil)
			time.Sleep(10 * time.Millisecond)
		}
		time.Sleep(time.Minute)
		equal(s, count.Load(), 5) // at once, at 1, 2 and 3 s, and for the last

		mux.Remove("app://u/{id}")
		settle()
		equal(s, running.Load(), 0)
		check.Must(s, mux.Add("app://", r))
		check.Must(s, first.Close())
		settle()
		equal(s, running.Load(), 1)
		check.Must(s, second.Close())
		settle()
		equal(s, running.Load(), 0)
	})
}

func TestListWaitsForItsWatch(t *testing.T) {
	inBubble(t, func(s setup) {
		var watching atomic.Bool
		slow, broken := echo("slow/{id}"), echo("broken")
		slow.WatchList = func(context.Context, *request, func()) error {
			time.Sleep(1500 * time.Millisecond)
			watching.Store(true)
			return nil
		}
		slow.List = func(context.Context, *request, func(resources.Instance) bool) error {
			equal(s, watching.Load(), true)
			return nil
		}
		broken.WatchList = func(context.Context, *request, func()) error { return errors.New("no watches left") }
		log := new(logBuffer)
		c, _ := hearLists(s, s.Context(), s.server(newMux(s, &resources.Options{Logger: log.logger()}, slow, broken), nil))
		uris, _ := listURIs(s, c)
		equal(s, uris, []string{"app://broken"})
		equal(s, strings.Contains(log.String(), "no watches left"), true)
	})
}

func TestUpdateNeverPrecedesItsAcknowledgement(t *testing.T) {
	for _, mount := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			s := setup{T: t, mount: mount}
			slow := echo("slow")
			mux := newMux(s, nil, echo("quick"))
			var server *mcp.Server
			slow.Watch = func(ctx context.Context, _ *request, _ func()) error {
				check.Must(s, mux.Notify("app://quick"))
				check.Must(s, server.ResourceUpdated(ctx, &mcp.ResourceUpdatedNotificationParams{URI: "host://x"}))
				time.Sleep(time.Second)
				return nil
			}
			check.Must(s, mux.Add("app://", slow))
			server = s.server(mux, nil, func(server *mcp.Server) { server.AddResource(&mcp.Resource{URI: "host://x", Name: "x"}, hostHandler) })

			c := rawConnect(t, server)
			c.send(1, "subscriptions/listen", `"notifications":{"resourceSubscriptions":["app://quick","host://x","app://slow"]}`)
			equal(s, []string{c.nextMethod(), c.nextMethod(), c.nextMethod()},
				[]string{"notifications/subscriptions/acknowledged", "notifications/resources/updated", "notifications/resources/updated"})
		})
	}
}
