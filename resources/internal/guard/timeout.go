package guard

import (
	"context"
	"sync"
	"time"
)

// A Timeout is a context like that of [context.WithTimeoutCause], but it makes
// its timer and its channel only when someone waits for it. Most reads end
// without that.
type Timeout struct {
	parent context.Context
	at     time.Time
	cause  error

	mu       sync.Mutex
	canceled bool
	timed    context.Context // nil until it is needed
	cancel   context.CancelFunc
}

// Start sets t to end with parent, or after timeout with the given cause.
func (t *Timeout) Start(parent context.Context, timeout time.Duration, cause error) {
	t.parent, t.at, t.cause = parent, time.Now().Add(timeout), cause
}

// Cancel ends t, and frees what it holds.
func (t *Timeout) Cancel() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.canceled = true
	if t.timed != nil {
		t.cancel()
	}
}

// Left returns how much of the timeout remains.
func (t *Timeout) Left() time.Duration { return time.Until(t.at) }

// Deadline implements [context.Context].
func (t *Timeout) Deadline() (time.Time, bool) {
	if earlier, ok := t.parent.Deadline(); ok && earlier.Before(t.at) {
		return earlier, true
	}
	return t.at, true
}

// Done implements [context.Context].
func (t *Timeout) Done() <-chan struct{} { return t.get(true).Done() }

// Err implements [context.Context].
func (t *Timeout) Err() error {
	if t.Left() <= 0 {
		<-t.Done() // its timer is due, but may not have run yet
	}
	return t.get(t.parent.Err() != nil).Err()
}

// Value implements [context.Context].
func (t *Timeout) Value(key any) any { return t.get(false).Value(key) }

// get returns the context that stands for t. Until t has ended or is needed,
// that is its parent.
func (t *Timeout) get(needed bool) context.Context {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.timed != nil {
		return t.timed
	}
	if !needed && !t.canceled {
		return t.parent
	}
	t.timed, t.cancel = context.WithDeadlineCause(t.parent, t.at, t.cause)
	if t.canceled {
		t.cancel()
	}
	return t.timed
}
