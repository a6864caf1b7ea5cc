package engine

import (
	"context"
	"math"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"time"

	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/resources"
)

// gcWindow is how far back GC pauses are counted when there is no Loop.
const gcWindow = 10 * time.Second

type statsJSON struct {
	Seconds float64     `json:"seconds"`
	Frames  *framesJSON `json:"frames,omitempty"`
	Ticks   *ticksJSON  `json:"ticks,omitempty"`
	Reads   *readsJSON  `json:"reads,omitempty"`
	Heap    heapJSON    `json:"heap"`
	GC      gcJSON      `json:"gc"`
	Hint    string      `json:"hint,omitempty"`
}

type framesJSON struct {
	Count     int     `json:"count"`
	Median    float64 `json:"median_ms"`
	P99       float64 `json:"p99_ms"`
	Worst     float64 `json:"worst_ms"`
	SinceLast float64 `json:"since_last_ms"`
}

type ticksJSON struct {
	Last      int64    `json:"last"`
	PerSecond *float64 `json:"per_second,omitempty"`
}

type readsJSON struct {
	Count int     `json:"count"`
	Total float64 `json:"total_ms"`
	Worst float64 `json:"worst_tick_ms"`
}

type heapJSON struct {
	Bytes  uint64 `json:"bytes"`
	NextGC uint64 `json:"next_gc_bytes"`
}

type gcJSON struct {
	Count int     `json:"count"`
	Total float64 `json:"pause_total_ms"`
	Worst float64 `json:"pause_worst_ms"`
}

func (g *group) stats(context.Context, *resources.Request, struct{}) (statsJSON, error) {
	if g.src == nil {
		return statsJSON{}, errNoEngine
	}
	out, window := statsJSON{Heap: readHeap()}, gcWindow
	if loop, ok := g.runner.(*gameloop.Loop); ok {
		s := loop.Stats()
		window = s.Window
		out.addLoop(s, loop.Ticks())
	} else {
		out.Hint = "frames, ticks and reads are measured only when the game uses a gameloop.Loop"
	}
	out.Seconds, out.GC = round(window.Seconds()), readGC(window)
	return out, nil
}

func (out *statsJSON) addLoop(s gameloop.Stats, lastTick int64) {
	out.Ticks = &ticksJSON{Last: lastTick}
	out.Reads = &readsJSON{s.Reads, millis(sum(s.ReadTimes)), millis(percentile(s.ReadTimes, 100))}
	if s.SinceFrame == 0 && len(s.Frames) == 0 {
		out.Hint = "no frame has been timed: the game has not called Loop.Drawn yet"
		return
	}
	out.Frames = &framesJSON{
		Count:     len(s.Frames),
		Median:    millis(percentile(s.Frames, 50)),
		P99:       millis(percentile(s.Frames, 99)),
		Worst:     millis(percentile(s.Frames, 100)),
		SinceLast: millis(s.SinceFrame),
	}
	if span := sum(s.Frames); span > 0 {
		rate := round(float64(s.Ticks) / span.Seconds())
		out.Ticks.PerSecond = &rate
	}
}

// readHeap does not use runtime.ReadMemStats, which stops the game while it runs.
func readHeap() heapJSON {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/goal:bytes"}}
	metrics.Read(samples)
	return heapJSON{samples[0].Value.Uint64(), samples[1].Value.Uint64()}
}

func readGC(window time.Duration) gcJSON {
	var gc debug.GCStats
	debug.ReadGCStats(&gc)
	pauses := gc.Pause // newest first
	if old := slices.IndexFunc(gc.PauseEnd, func(end time.Time) bool { return time.Since(end) > window }); old >= 0 {
		pauses = pauses[:old]
	}
	return gcJSON{len(pauses), millis(sum(pauses)), millis(percentile(pauses, 100))}
}

// percentile returns the least of the times that p percent of them do not
// exceed, or 0 if there are none.
func percentile(times []time.Duration, p int) time.Duration {
	if len(times) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(times))[(len(times)*p-1)/100]
}

func sum(times []time.Duration) (total time.Duration) {
	for _, t := range times {
		total += t
	}
	return total
}

func millis(d time.Duration) float64 { return round(d.Seconds() * 1000) }

func round(f float64) float64 { return math.Round(f*1000) / 1000 }
