package serve

import (
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// A batch collects the replies to the calls of one line, which protocols before
// 2025-06-18 allow. They are sent together, as a JSON array.
type batch struct {
	mu         sync.Mutex
	unanswered int
	replies    encoded
}

func newBatch(msgs []jsonrpc.Message) *batch {
	b := &batch{}
	for _, msg := range msgs {
		if req, ok := msg.(*jsonrpc.Request); ok && req.IsCall() {
			b.unanswered++
		}
	}
	return b
}

// add keeps a reply, or its refusal if the array would pass the limit. After the
// last reply it returns the array, and until then nil.
func (b *batch) add(reply encoded, limit int, refusal func() encoded) encoded {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.unanswered--
	if b.replies.size()+reply.size()+b.unanswered*maxRefusalBytes+len(",]") >= limit {
		reply = refusal()
	}
	separator := ","
	if len(b.replies) == 0 {
		separator = "["
	}
	b.replies = append(b.replies, []byte(separator))
	b.replies = append(b.replies, reply...)
	if b.unanswered > 0 {
		return nil
	}
	return append(b.replies, []byte("]"))
}
