package rest

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/resources"
)

const (
	maxPolls    = 8 // in progress at once, so that subscribers cannot swamp the backend
	pollTimeout = 30 * time.Second
	maxPause    = time.Hour // that a Retry-After can ask for
)

// A state is what a caller would get for a resource.
type state struct {
	hash            [sha256.Size]byte
	missing, denied bool
}

// poll is a [resources.Route.Watch] that reads the resource as its subscriber,
// again and again. It reads once at the start, so that no change after that is
// missed. A backend that is down has changed nothing, and is asked again later.
func (a *API) poll(ctx context.Context, req *resources.Request, changed func()) error {
	if req.URI == "" { // A Collection's list, which has no one subscriber.
		return nil
	}
	last, err := stateOf(ctx, req)
	if err != nil {
		return err
	}
	go func() {
		var pause retryAfter
		for a.waitForTurn(ctx, min(time.Duration(pause), maxPause)) {
			now, err := stateOf(ctx, req)
			a.polls.Release(1)
			pause = 0
			switch {
			case ctx.Err() != nil:
			case err != nil:
				errors.As(err, &pause)
				a.warnings.Do(func() {
					a.opts.Logger.Warn("polling failed", "route", req.Route.Pattern, "error", redact.ForLog(err.Error()))
				})
			case now != last:
				last = now
				changed()
			}
		}
	}()
	return nil
}

func (a *API) waitForTurn(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(max(a.opts.PollInterval, pause)):
		return a.polls.Acquire(ctx, 1) == nil
	}
}

func stateOf(ctx context.Context, req *resources.Request) (_ state, err error) {
	defer func() { // The host's functions run here, outside the Mux's own guard.
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	res, err := req.Route.Read(ctx, req)
	switch {
	case errors.Is(err, resources.ErrNotFound):
		return state{missing: true}, nil
	case errors.Is(err, errDenied):
		return state{denied: true}, nil
	case err != nil:
		return state{}, err
	}
	hash := sha256.New()
	for _, content := range res.Contents {
		_, _ = io.WriteString(hash, content.Text) // A hash takes everything.
	}
	return state{hash: [sha256.Size]byte(hash.Sum(nil))}, nil
}
