package gametest

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/gameloop"
)

// AtSixtyTicks reads uri once for each iteration of b, while it calls loop.Tick
// 60 times a second. It reports the slowest answer, the loop's time for one
// answer, and how long a Tick took, all by the clock. On Linux it also reports
// the most processor time that a Tick used, which a busy machine does not inflate.
func AtSixtyTicks(b *testing.B, loop *gameloop.Loop, c Client, uri string) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	ticker := time.NewTicker(time.Second / 60)
	defer ticker.Stop()
	var ticks []time.Duration
	var total, slowest, mostCPU time.Duration
	for b.Loop() {
		asked, done := time.Now(), make(chan error, 1)
		go func() {
			_, err := c.ReadResource(b.Context(), &mcp.ReadResourceParams{URI: Base + uri})
			done <- err
		}()
		for waiting := true; waiting; {
			select {
			case err := <-done:
				if err != nil {
					b.Fatal(err)
				}
				waiting, slowest = false, max(slowest, time.Since(asked))
			case <-ticker.C:
				cpu, start := threadTime(), time.Now()
				loop.Tick()
				took := time.Since(start)
				mostCPU = max(mostCPU, threadTime()-cpu)
				ticks, total = append(ticks, took), total+took
			}
		}
	}
	slices.Sort(ticks)
	report := func(d time.Duration, unit string) { b.ReportMetric(d.Seconds()*1000, unit) }
	b.ReportMetric(0, "ns/op")
	report(slowest, "answer-ms/worst")
	report(total/time.Duration(b.N), "loop-ms/op")
	report(ticks[len(ticks)/2], "tick-ms/median")
	report(ticks[len(ticks)*99/100], "tick-ms/p99")
	report(ticks[len(ticks)-1], "tick-ms/worst")
	if mostCPU > 0 {
		report(mostCPU, "tick-cpu-ms/worst")
	}
}
