// Package queue merges and orders work that is done in the background.
package queue

import (
	"sync"
	"time"
)

// A Coalescer calls Run in the background after each trigger: at once if it is
// idle, and otherwise once more when Run has returned and Pause has passed.
type Coalescer struct {
	Run   func()
	Pause time.Duration

	mu      sync.Mutex
	pending bool
	busy    bool
}

// Trigger asks for a call of Run. It never waits.
func (c *Coalescer) Trigger() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pending = true
	if !c.busy {
		c.busy = true
		go c.flush()
	}
}

func (c *Coalescer) flush() {
	c.mu.Lock()
	pending := c.pending
	c.pending = false
	c.busy = pending
	c.mu.Unlock()
	if pending {
		c.Run()
		time.AfterFunc(c.Pause, c.flush)
	}
}
