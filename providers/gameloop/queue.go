package gameloop

import (
	"container/list"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpres/mcpres/resources"
)

var errTimeout = errors.New("timed out")

// A queue holds the jobs that wait for one point of the game's loop.
type queue struct {
	// idle is all that the game reads when there is nothing to do. It is false
	// before the first visit and after a stop, so that serve notices both.
	idle atomic.Bool

	mu               sync.Mutex
	jobs             list.List // of *job
	started, stopped bool

	end time.Time // of the present visit's budget; only the game's goroutine uses it
}

type job struct {
	run  func()
	done chan error // buffered, so that the game never waits
}

// do queues f and waits for it. It returns errTimeout after opts.Timeout.
func (q *queue) do(ctx context.Context, opts *Options, f func()) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	j := &job{run: f, done: make(chan error, 1)}
	place, err := q.push(j, opts.MaxPending)
	if err != nil {
		return err
	}
	timer := time.NewTimer(opts.Timeout)
	defer timer.Stop()
	select {
	case err := <-j.done:
		return err
	case <-ctx.Done():
		err = ctx.Err()
	case <-timer.C:
		err = errTimeout
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jobs.Remove(place) // does nothing if the game has taken it
	return err
}

func (q *queue) push(j *job, maxPending int) (*list.Element, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.stopped {
		return nil, ErrStopped
	}
	if q.jobs.Len() >= maxPending {
		return nil, resources.Failf("the game is busy: the limit of %d waiting reads is reached", maxPending)
	}
	q.idle.Store(false)
	return q.jobs.PushBack(j), nil
}

// serve runs jobs until none is left or end has passed, and returns how many it
// ran. It always runs one, so that a job longer than the budget gets its turn.
func (q *queue) serve(end time.Time) (ran int) {
	q.end = end
	for j := q.pop(); j != nil; j = q.pop() {
		j.done <- protect(j.run)
		ran++
		if time.Until(end) <= 0 {
			break
		}
	}
	return ran
}

// deadline gives the running job an equal share of the time that is left, so
// that a long search does not hold up the short reads behind it.
func (q *queue) deadline() time.Time {
	const maxShares = 8 // smaller shares would go mostly on starting and stopping
	q.mu.Lock()
	shares := min(q.jobs.Len()+1, maxShares)
	q.mu.Unlock()
	now := time.Now()
	return now.Add(q.end.Sub(now) / time.Duration(shares))
}

func (q *queue) pop() *job {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.started = true
	if q.jobs.Len() == 0 {
		q.idle.Store(!q.stopped)
		return nil
	}
	return q.jobs.Remove(q.jobs.Front()).(*job)
}

func (q *queue) hasStarted() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.started
}

// stop fails the waiting jobs, and new ones until resume.
func (q *queue) stop() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stopped = true
	q.idle.Store(false)
	for q.jobs.Len() > 0 {
		q.jobs.Remove(q.jobs.Front()).(*job).done <- ErrStopped
	}
}

func (q *queue) resume() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stopped = false
}
