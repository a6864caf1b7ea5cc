package gameloop

import (
	"time"

	"github.com/mcpres/mcpres/providers/internal/journal"
)

const (
	statsWindow = 10 * time.Second
	maxSamples  = 4096 // of each kind; a very fast game gets a shorter window
)

// Stats describes the last seconds of a [Loop].
type Stats struct {
	Window time.Duration // how far back the rest reaches; at most 10 s

	Frames     []time.Duration // the times from one Drawn to the next, oldest first
	SinceFrame time.Duration   // since the last Drawn; 0 if there has been none
	Ticks      int64           // the ticks during Frames

	Reads     int             // the functions and screenshots that the game ran
	ReadTimes []time.Duration // how long each Tick or Drawn that ran any took
}

// A history holds the samples behind Stats.
type history struct {
	start  time.Time
	frames journal.Journal[frameSample]
	reads  journal.Journal[readSample]
}

type frameSample struct {
	at    time.Duration // since history.start
	ticks int64
}

type readSample struct {
	at, took time.Duration
	jobs     int
}

func (h *history) addFrame(ticks int64) {
	h.frames.Add(frameSample{time.Since(h.start), ticks}, maxSamples)
}

func (h *history) addReads(start time.Time, jobs int) {
	h.reads.Add(readSample{start.Sub(h.start), time.Since(start), jobs}, maxSamples)
}

// Stats returns the timings of the last seconds. It does not wait for the game,
// so it works while that is stuck. The Loop keeps timings from the first call
// on, which engine.Routes makes.
func (l *Loop) Stats() Stats {
	l.history.CompareAndSwap(nil, &history{start: time.Now()})
	h := l.history.Load()
	frames, frameCount := h.frames.Entries()
	reads, readCount := h.reads.Entries()

	now := time.Since(h.start)
	from := max(now-statsWindow, 0)
	if frameCount > maxSamples {
		from = max(from, frames[0].at)
	}
	if readCount > maxSamples {
		from = max(from, reads[0].at)
	}

	s := Stats{Window: now - from}
	for i, f := range frames {
		s.SinceFrame = now - f.at
		if i > 0 && f.at > from {
			s.Frames = append(s.Frames, f.at-frames[i-1].at)
			s.Ticks += f.ticks - frames[i-1].ticks
		}
	}
	for _, r := range reads {
		if r.at >= from {
			s.Reads += r.jobs
			s.ReadTimes = append(s.ReadTimes, r.took)
		}
	}
	return s
}
