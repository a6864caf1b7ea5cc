package fanout

import (
	"context"
	"testing"
	"testing/synctest"
)

func TestSet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s Set
		var calls [3]int
		first, leave := context.WithCancel(t.Context())
		rest, leaveAll := context.WithCancel(t.Context())
		s.Watch(first, "a", func() { calls[0]++ })
		s.Watch(rest, "a", func() { calls[1]++ })
		s.Watch(rest, "b", func() { calls[2]++ })

		s.Notify("a")
		s.Notify("c")
		leave()
		synctest.Wait()
		s.NotifyAll()
		if want := [3]int{1, 2, 1}; calls != want {
			t.Errorf("calls = %v, want %v", calls, want)
		}

		leaveAll()
		synctest.Wait()
		if !s.Empty() || len(s.byKey) != 0 {
			t.Errorf("watchers are left: %v", s.byKey)
		}
	})
}
