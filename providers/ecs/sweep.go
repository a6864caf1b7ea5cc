package ecs

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/resources"
)

const (
	// turnLength is how long one turn holds a runner that is not a Loop.
	turnLength = 500 * time.Microsecond
	// clockEvery is how many objects are passed over between looks at the clock.
	clockEvery = 8
)

// A visitFunc is given each object of a walk, until it returns false. e is live,
// and is valid only during the call. It is nil for a place that holds no object,
// so that a walk can stop among many of those. cursor gives the cursor of a page
// that starts at e.
type visitFunc func(e *Entity, cursor func() (string, error)) bool

// A walkFunc visits the objects that q asks for, in the order of pages. It is
// called through the runner, and ignores q.Limit.
type walkFunc func(q Query, visit visitFunc) error

// A tickRange gives the first and the last tick that an answer draws on.
type tickRange struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
}

// A sweep goes through the objects of some worlds in turns. A turn is one call
// through the runner, short enough for the loop's budget, so a large world takes
// several ticks. Objects may spawn and die between turns, as between pages.
type sweep struct {
	runner    gameloop.Runner
	walk      walkFunc
	worlds    []string // those that are still to be finished, in order
	cursor    string   // where to go on in worlds[0]
	component string   // if not "", objects without this type may be passed over
	slowStart bool     // walk may do much work before it comes to the first object

	// want is how many picks end a turn early; 0 for no limit. It doubles with
	// each turn that it ends, in case the caller may see few of them.
	want  int
	ticks *tickRange // nil unless the runner is a Loop
}

// A visit is an object that a sweep has come to.
type visit struct {
	*Entity
	world  string
	cursor func() (string, error)
	err    error
}

// position returns where a page would start with this object. For some sources
// it is costly.
func (v *visit) position() position {
	at := position{World: v.world}
	at.Cursor, v.err = v.cursor()
	return at
}

// runSweep calls pick through the runner for each object. pick copies what it
// needs, or returns false. After each turn, and off the runner, take is given the
// copies; it returns false to stop. For example, a query picks the objects that
// match, and takes those that the caller may see until its page is full.
func runSweep[T any](ctx context.Context, s *sweep, pick func(*visit) (T, bool), take func([]T) bool) error {
	for len(s.worlds) > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		picks, err := gameloop.Call(ctx, s.runner, func() ([]T, error) { return turn(s, pick) })
		if err != nil || !take(picks) {
			return err
		}
		if len(picks) == s.want && s.want < math.MaxInt/2 {
			s.want *= 2
		}
	}
	return nil
}

// turn goes on with a sweep until its time is up, it has enough, or it is done.
func turn[T any](s *sweep, pick func(*visit) (T, bool)) ([]T, error) {
	var (
		picks    []T
		v        visit
		start    = time.Now()
		deadline time.Time
		visited  int
		full     bool // the turn ends at the next object
		paused   bool
	)
	each := func(e *Entity, cursor func() (string, error)) bool {
		v.Entity, v.cursor = e, cursor
		if full {
			s.cursor, paused = v.position().Cursor, true
			return false
		}
		if visited == 0 {
			deadline = s.deadline(start)
		}
		visited++
		before := len(picks)
		if e != nil {
			if copied, ok := pick(&v); ok && v.err == nil {
				picks = append(picks, copied)
			}
		}
		if len(picks) > before || visited%clockEvery == 0 {
			full = s.want > 0 && len(picks) == s.want || time.Until(deadline) <= 0
		}
		return v.err == nil
	}

	s.noteTick()
	for len(s.worlds) > 0 {
		v.world = s.worlds[0]
		err := s.walk(Query{World: v.world, Component: s.component, Cursor: s.cursor}, each)
		switch {
		case errors.Is(v.err, errWorldEnded):
			v.err, paused = nil, false
		case v.err != nil:
			return nil, v.err
		case err != nil && !errors.Is(err, resources.ErrNotFound): // a world may go at any time
			return nil, err
		case paused:
			return picks, nil
		}
		s.worlds, s.cursor = s.worlds[1:], ""
	}
	return picks, nil
}

// deadline returns when a turn that began at start should end. It is asked at the
// first object.
func (s *sweep) deadline(start time.Time) time.Time {
	deadline := start.Add(turnLength)
	if loop, ok := s.runner.(*gameloop.Loop); ok {
		deadline = loop.Deadline()
	}
	// A turn of Scan over a large world spends its whole budget before the first
	// object. Going on for as long again saves paying that many times over.
	if asLongAgain := time.Now().Add(time.Since(start)); s.slowStart && asLongAgain.After(deadline) {
		return asLongAgain
	}
	return deadline
}

func (s *sweep) noteTick() {
	loop, ok := s.runner.(*gameloop.Loop)
	if !ok {
		return
	}
	if s.ticks == nil {
		s.ticks = &tickRange{First: loop.Ticks()}
	}
	s.ticks.Last = loop.Ticks()
}
