package guard

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// A Timeout ends as the standard library's context does, whether or not anyone
// was waiting for it.
func TestTimeoutActsAsAContext(t *testing.T) {
	late := errors.New("late")
	for name, c := range map[string]struct {
		end        func(ctx *Timeout, cancelParent func())
		err, cause error
	}{
		"time":   {func(*Timeout, func()) { time.Sleep(time.Second) }, context.DeadlineExceeded, late},
		"cancel": {func(ctx *Timeout, _ func()) { ctx.Cancel() }, context.Canceled, context.Canceled},
		"parent": {func(_ *Timeout, cancel func()) { cancel() }, context.Canceled, context.Canceled},
	} {
		for _, waited := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				parent, cancelParent := context.WithCancel(t.Context())
				defer cancelParent()
				ctx := new(Timeout)
				ctx.Start(parent, time.Second, late)
				defer ctx.Cancel()
				watched := context.Context(ctx)
				if waited {
					child, cancel := context.WithCancel(ctx)
					defer cancel()
					watched = child
				}
				if at, _ := ctx.Deadline(); time.Until(at) != time.Second || watched.Err() != nil {
					t.Errorf("%s: at the start, it ends in %v with %v", name, time.Until(at), watched.Err())
				}
				c.end(ctx, cancelParent)
				synctest.Wait()
				if !errors.Is(watched.Err(), c.err) || !errors.Is(context.Cause(watched), c.cause) {
					t.Errorf("%s, waited %v: got %v, caused by %v", name, waited, watched.Err(), context.Cause(watched))
				}
				<-watched.Done()
			})
		}
	}
}
