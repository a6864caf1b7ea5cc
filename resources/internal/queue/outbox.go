package queue

import "sync"

// Outboxes runs the sends for each connection in order, on a goroutine that
// exists only while there are some. A message that is already waiting is not
// added again, which bounds an outbox by the number of different messages.
// The zero value is ready.
type Outboxes[Conn, Message comparable] struct {
	mu    sync.Mutex
	boxes map[Conn]*outbox[Message]
}

type outbox[Message comparable] struct {
	order   []Message
	waiting map[Message]func()
}

// Put queues a send, in place of any that waits for the same message.
func (o *Outboxes[Conn, Message]) Put(conn Conn, message Message, send func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	box := o.boxes[conn]
	if box == nil {
		if o.boxes == nil {
			o.boxes = map[Conn]*outbox[Message]{}
		}
		box = &outbox[Message]{waiting: map[Message]func(){}}
		o.boxes[conn] = box
		go o.drain(conn)
	}
	if box.waiting[message] == nil {
		box.order = append(box.order, message)
	}
	box.waiting[message] = send
}

func (o *Outboxes[Conn, Message]) drain(conn Conn) {
	for send := o.take(conn); send != nil; send = o.take(conn) {
		send()
	}
}

// take returns the next send, or nil once it has dropped the empty outbox.
func (o *Outboxes[Conn, Message]) take(conn Conn) func() {
	o.mu.Lock()
	defer o.mu.Unlock()
	box := o.boxes[conn]
	if len(box.order) == 0 {
		delete(o.boxes, conn)
		return nil
	}
	message := box.order[0]
	send := box.waiting[message]
	box.order = box.order[1:]
	delete(box.waiting, message)
	return send
}
