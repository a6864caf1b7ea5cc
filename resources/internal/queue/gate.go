package queue

import "sync"

// Gates holds messages back until their gate opens. A gate is open unless it
// has been shut. The zero value is ready.
type Gates[Gate, Message comparable] struct {
	mu   sync.Mutex
	shut map[Gate]map[Message]func()
}

// Shut makes Hold keep the gate's messages.
func (g *Gates[Gate, Message]) Shut(gate Gate) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.shut == nil {
		g.shut = map[Gate]map[Message]func(){}
	}
	g.shut[gate] = map[Message]func(){}
}

// Hold keeps send for later if the gate is shut, and reports whether it did.
// A message is held once.
func (g *Gates[Gate, Message]) Hold(gate Gate, message Message, send func()) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	held := g.shut[gate]
	if held != nil {
		held[message] = send
	}
	return held != nil
}

// Open opens a gate, and returns the sends that it held.
func (g *Gates[Gate, Message]) Open(gate Gate) map[Message]func() {
	g.mu.Lock()
	defer g.mu.Unlock()
	held := g.shut[gate]
	delete(g.shut, gate)
	return held
}
