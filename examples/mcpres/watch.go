package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/view"
)

func watch(ctx context.Context, s *settings) error {
	if s.diff && s.output != "" {
		return usagef("-diff and -o cannot be used together")
	}
	changed := make(chan struct{}, 1)
	opts := &mcp.ClientOptions{ResourceUpdatedHandler: func(context.Context, *mcp.ResourceUpdatedNotificationRequest) {
		select {
		case changed <- struct{}{}:
		default:
		}
	}}
	err := withClient(ctx, s, opts, func(session *mcp.ClientSession) error {
		// Subscribing comes first, so that no change falls between the two.
		if err := session.Subscribe(ctx, &mcp.SubscribeParams{URI: s.uri}); err != nil {
			return s.withGroupHint(err)
		}
		w := &watcher{settings: s, session: session}
		for ctx.Err() == nil {
			if err := w.show(ctx); err != nil {
				return err
			}
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
		return nil
	})
	if ctx.Err() != nil {
		return nil // the usual way for a watch to end
	}
	return err
}

// A watcher prints what is new about a resource.
type watcher struct {
	*settings
	session *mcp.ClientSession

	shown   []*mcp.ResourceContents
	failure string
	next    string // under -diff, the URI that tells what has changed since it printed
}

// A change is the answer to the view key "since".
type change struct {
	Next, Note, Diff string
	Changed          bool
}

// show returns an error only if it cannot print.
func (w *watcher) show(ctx context.Context) error {
	contents, err := w.news(ctx)
	switch {
	case err == nil:
		w.failure = ""
		if contents != nil {
			return emit(contents, w.output)
		}
	case ctx.Err() == nil && err.Error() != w.failure:
		w.shown, w.failure = nil, err.Error()
		fmt.Fprintln(os.Stderr, "mcpres:", explain(err))
	}
	return nil
}

// news returns what there is to print, or nil.
func (w *watcher) news(ctx context.Context) ([]*mcp.ResourceContents, error) {
	if w.next != "" {
		c, err := w.readChange(ctx, w.next)
		if err != nil || !c.Changed {
			return nil, err
		}
		w.next = c.Next
		if c.Diff == "" {
			fmt.Fprintln(os.Stderr, "mcpres: changed.", c.Note)
		}
		return []*mcp.ResourceContents{{Text: c.Diff}}, nil
	}

	var start change
	if w.diff {
		var err error
		if start, err = w.readChange(ctx, sinceNow(w.uri)); err != nil {
			return nil, err
		}
	}
	res, err := w.readFrom(ctx, w.session)
	if err != nil || reflect.DeepEqual(res.Contents, w.shown) {
		return nil, err
	}
	w.shown, w.next = res.Contents, start.Next
	return res.Contents, nil
}

func (w *watcher) readChange(ctx context.Context, uri string) (change, error) {
	var c change
	res, err := view.ReadAll(ctx, w.session, uri)
	if err != nil {
		return c, err
	}
	if len(res.Contents) != 1 || json.Unmarshal([]byte(res.Contents[0].Text), &c) != nil || c.Next == "" {
		return c, errors.New(`-diff needs the view key "since", and this resource has a key of that name itself`)
	}
	return c, nil
}

func sinceNow(uri string) string {
	if strings.Contains(uri, "?") {
		return strings.Replace(uri, "?", "?since=now&", 1)
	}
	if strings.Contains(uri, "#") {
		return strings.Replace(uri, "#", "?since=now#", 1)
	}
	return uri + "?since=now"
}
