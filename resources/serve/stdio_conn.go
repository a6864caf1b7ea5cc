package serve

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// maxRunning bounds the calls that the SDK has been given and whose replies
	// are not yet written. So it also bounds the replies that wait for the client.
	maxRunning = 128
	// Further calls wait in a queue, so that the cancellations and replies that
	// follow them can be read. When it is full, reading stops.
	maxQueued = 1024
	// maxCallBytes bounds the parameters of the running and queued calls.
	maxCallBytes = 16 << 20
	// maxListens bounds the subscriptions/listen calls. They last until they are
	// cancelled, so once acknowledged they do not count as running.
	maxListens = 4096

	// If the queue is full and no call has finished for this long, the calls may
	// be waiting for input that is not yet read. Reading then goes on, and
	// further calls are refused.
	fullQueuePatience = 5 * time.Second
	// If the input has ended and no call has finished for this long, the rest
	// are cancelled. It is longer than a Mux's default deadline for a read.
	endOfInputPatience = 35 * time.Second
)

// A stdioConn is the SDK's connection to a stdio client. A call, which is a
// request that wants a reply, passes through it in three steps: accept queues
// it, Read gives it to the SDK when there is room, and Write sends its reply.
//
// stdio_input.go and stdio_output.go have the two sides that face the client.
type stdioConn struct {
	opts      Options
	abandoned chan struct{} // closed if calls are still stuck long after the input has ended

	outputTurn chan struct{} // holds a value while someone writes
	output     *bufio.Writer

	mu      sync.Mutex
	changed *sync.Cond // signals any change to the fields below

	version     string               // that the client's initialize asked for; "" if there was none
	calls       map[jsonrpc.ID]*call // not yet answered
	queue       []*call              // not yet given to the SDK
	urgent      []jsonrpc.Message    // notifications and replies, which the SDK gets first
	serverCalls map[jsonrpc.ID]bool  // the server's own calls, which the client has yet to answer
	running     int
	waiting     int // of the running, the reads that wait for a change; a Mux bounds them
	listens     int
	callBytes   int
	writers     int       // messages being written, or waiting for their turn
	writeStart  time.Time // since when there have been writers
	progress    time.Time // when a call last started or finished, moved on by the time spent writing
	inputErr    error     // why the input ended, if it has
	outputErr   error
	closed      bool
}

type call struct {
	*jsonrpc.Request
	batch     *batch // nil unless it came in one
	state     callState
	dropReply bool
	cuts      cutSlot
}

type callState int

const (
	queued    callState = iota
	running             // the SDK has it
	listening           // an acknowledged subscriptions/listen
	ending              // a listen that we have cancelled, in order to shut down
)

func newStdioConn(out io.Writer, o Options) *stdioConn {
	c := &stdioConn{
		opts:        o,
		abandoned:   make(chan struct{}),
		outputTurn:  make(chan struct{}, 1),
		output:      bufio.NewWriterSize(out, 64<<10),
		calls:       map[jsonrpc.ID]*call{},
		serverCalls: map[jsonrpc.ID]bool{},
	}
	c.changed = sync.NewCond(&c.mu)
	return c
}

func (c *stdioConn) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (c *stdioConn) SessionID() string { return "" }

func (c *stdioConn) Close() error {
	c.update(func() { c.closed = true })
	return nil
}

// update runs f with the lock held, and wakes those who wait for a change.
func (c *stdioConn) update(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
	c.changed.Broadcast()
}

// endInput begins the shutdown: nothing more is taken from the client.
func (c *stdioConn) endInput(err error) {
	c.update(func() {
		if c.inputErr == nil {
			c.inputErr = err
			c.progress = time.Now()
		}
	})
}

// Read returns the next message for the SDK. It reports the end of the input
// only when every call has been answered, since the SDK then drops the rest.
func (c *stdioConn) Read(context.Context) (jsonrpc.Message, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.changed.Broadcast()
	for !c.closed {
		if len(c.urgent) > 0 {
			return takeFirst(&c.urgent), nil
		}
		if c.hasCallToStart() {
			next := takeFirst(&c.queue)
			next.state = running
			c.running++
			c.progress = time.Now()
			return next.Request, nil
		}
		if c.inputErr == nil {
			c.changed.Wait()
			continue
		}
		if msg := c.nextShutdownMessage(); msg != nil {
			return msg, nil
		}
		if len(c.calls) == 0 && c.running == 0 && c.listens == 0 && c.writers == 0 {
			return nil, c.inputErr
		}
		if !c.waitUnlessStuck(endOfInputPatience) {
			c.closed = true
			close(c.abandoned)
		}
	}
	return nil, cmp.Or(c.outputErr, io.EOF)
}

// hasCallToStart reports whether a queued call waits only for Read. The caller holds mu.
func (c *stdioConn) hasCallToStart() bool {
	return len(c.queue) > 0 && c.running-c.waiting < maxRunning
}

func (c *stdioConn) countWaiting(change int) { c.update(func() { c.waiting += change }) }

func (c *stdioConn) findSlot(id jsonrpc.ID) *cutSlot {
	c.mu.Lock()
	defer c.mu.Unlock()
	if call := c.calls[id]; call != nil && call.batch == nil {
		return &call.cuts
	}
	return nil
}

// nextShutdownMessage stands in for a client whose input has ended. It fails the
// server's own calls, and when all else is done it cancels the listens, so that
// each gets its closing reply. It returns nil if there is nothing to say.
func (c *stdioConn) nextShutdownMessage() jsonrpc.Message {
	for id := range c.serverCalls {
		delete(c.serverCalls, id)
		return errorReply(id, jsonrpc.CodeInternalError, "the connection is closing, so the client cannot answer")
	}
	if c.running > 0 {
		return nil
	}
	for id, call := range c.calls {
		if call.state == listening {
			call.state = ending
			params, _ := json.Marshal(mcp.CancelledParams{RequestID: id.Raw()}) // An ID always encodes.
			return &jsonrpc.Request{Method: methodCancelled, Params: params}
		}
	}
	return nil
}

// waitUnlessStuck waits for a change. It returns false instead if no call has
// started or finished for the given time. Waiting for the client to collect a
// reply, or for the SDK to take a call, is not being stuck. The caller holds mu.
func (c *stdioConn) waitUnlessStuck(patience time.Duration) bool {
	if c.writers == 0 && !c.hasCallToStart() {
		left := patience - time.Since(c.progress)
		if left <= 0 {
			return false
		}
		timer := time.AfterFunc(left, func() { c.update(func() {}) })
		defer timer.Stop()
	}
	c.changed.Wait()
	return true
}

// startWriting and stopWriting stop the clock of waitUnlessStuck while the client
// has a message to collect. The caller holds mu.
func (c *stdioConn) startWriting() {
	if c.writers == 0 {
		c.writeStart = time.Now()
	}
	c.writers++
}

func (c *stdioConn) stopWriting() {
	c.writers--
	if c.writers == 0 {
		idleBefore := max(0, c.writeStart.Sub(c.progress))
		c.progress = time.Now().Add(-idleBefore)
	}
}

// DropResponse is how the SDK says that the client has cancelled a running call.
func (c *stdioConn) DropResponse(id jsonrpc.ID) {
	c.update(func() {
		if call := c.calls[id]; call != nil && call.state != ending {
			call.dropReply = !c.answersCancelledCalls()
		}
	})
}

// answersCancelledCalls follows the SDK, which sends no reply to a cancelled call
// under protocol 2026-07-28. That protocol has no initialize. The caller holds mu.
func (c *stdioConn) answersCancelledCalls() bool { return c.version != "" }

// release gives back the room that a call has taken. The caller holds mu.
func (c *stdioConn) release(call *call) {
	if call.Method == methodListen {
		c.listens -= listenWeight(call.Request)
	} else {
		c.callBytes -= len(call.Params)
	}
	if call.state == running {
		c.running--
	}
	c.progress = time.Now()
}

func listenWeight(req *jsonrpc.Request) int { return 1 + len(req.Params)/sessionUnitBytes }

// takeFirst removes the first item of a list, and leaves no reference to it.
func takeFirst[T any](list *[]T) T {
	first := (*list)[0]
	clear((*list)[:1])
	*list = (*list)[1:]
	return first
}
