package ecs

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/providers/internal/journal"
	"github.com/mcpres/mcpres/resources"
)

const (
	maxEvents = 4096

	spawn = "spawn"
	death = "death"
)

// An eventLog holds the last spawns and deaths of an Index. It is safe for
// concurrent use, so it can be read while the game is stuck or has stopped.
type eventLog struct {
	journal  journal.Journal[event]
	watchers resources.Notifier
	loop     atomic.Pointer[gameloop.Loop] // set by Routes, to number the ticks
}

type event struct {
	Seq   int64     `json:"seq"`
	Kind  string    `json:"kind"`
	ID    string    `json:"id"`
	Name  string    `json:"name"`
	World string    `json:"world"`
	Tick  int64     `json:"tick,omitempty"`
	Time  time.Time `json:"time"`
}

func (l *eventLog) add(kind, id, name, world string) {
	e := event{Kind: kind, ID: id, Name: name, World: world, Time: time.Now()}
	if loop := l.loop.Load(); loop != nil {
		e.Tick = loop.Ticks() + 1 // the first whose reads can see the change
	}
	l.journal.Add(e, maxEvents)
	l.watchers.Notify(nil)
}

type eventsJSON struct {
	Events []event `json:"events"`
	journal.Position
}

func (l *eventLog) read(ctx context.Context, req *resources.Request, in journal.Vars) (*mcp.ReadResourceResult, error) {
	may := newAccess(ctx, req)
	show := func(number int64, e event) (event, bool) {
		e.Seq, e.Time = number, e.Time.Truncate(time.Millisecond)
		return e, may.world(e.World) && may.object(e.ID)
	}
	return journal.Read(ctx, req, in, &l.journal, show, func(events []event, at journal.Position) eventsJSON {
		return eventsJSON{events, at}
	})
}
