package guard

import (
	"context"
	"iter"
	"time"
)

// Each yields f(item) for each item, in order. It calls f for one item at a
// time, unless a call takes longer than patience: then it goes on to later
// items meanwhile. So slow calls share a deadline, and do not add up.
//
// f must return soon after ctx ends. If ctx ends before f has been called for
// every item, the last thing yielded is the context's error.
func Each[Item, T any](ctx context.Context, patience time.Duration, items []Item, f func(context.Context, Item) T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		var calls []*call[T]
		startNext := func() bool {
			if len(calls) == len(items) || ctx.Err() != nil {
				return false
			}
			c, item := &call[T]{done: make(chan struct{})}, items[len(calls)]
			calls = append(calls, c)
			go func() {
				defer close(c.done)
				c.value = f(ctx, item)
			}()
			return true
		}

		timer := time.NewTimer(patience)
		defer timer.Stop()
		for i := range items {
			if i == len(calls) && !startNext() {
				var zero T
				yield(zero, ctx.Err())
				return
			}
			for !calls[i].hasEnded() {
				timer.Reset(patience)
				select {
				case <-calls[i].done:
				case <-calls[len(calls)-1].done:
				case <-timer.C:
				}
				if !calls[i].hasEnded() && !startNext() {
					<-calls[i].done
				}
			}
			value := calls[i].value
			calls[i] = nil
			if !yield(value, nil) {
				return
			}
		}
	}
}

func (c *call[T]) hasEnded() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}
