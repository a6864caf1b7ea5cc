package main

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"
)

// A contender does the work n times, and checks its own answers.
type contender struct {
	name string
	do   func(n int) error

	// Once raced:
	ns, allocs float64 // for one
	ratio      float64 // of its time to the first contender's
}

// each makes a contender of work that is slow enough to hide the call.
func each(name string, do func(i int) error) *contender {
	next := 0
	return &contender{name: name, do: func(n int) error {
		for range n {
			if err := do(next); err != nil {
				return err
			}
			next++
		}
		return nil
	}}
}

// race times the contenders in turns, so that a busy moment on the machine hits
// them alike. A ratio is taken within each round, and medians over the rounds.
func race(contenders ...*contender) error {
	rounds, turn := 51, 50*time.Millisecond
	if *once {
		rounds, turn = 1, 0
	}
	counts, samples := make([]int, len(contenders)), make([][]float64, len(contenders))
	for i, c := range contenders {
		var err error
		if counts[i], err = c.countFor(turn / 2); err != nil {
			return err
		}
	}
	order := rand.New(rand.NewPCG(1, 2)) // Each turn leaves the machine in a state that the next one feels.
	for range rounds {
		for _, i := range order.Perm(len(contenders)) {
			took, err := contenders[i].time(counts[i])
			if err != nil {
				return err
			}
			samples[i] = append(samples[i], float64(took)/float64(counts[i]))
		}
	}
	for i, c := range contenders {
		ratios := make([]float64, rounds)
		for round := range ratios {
			ratios[round] = samples[i][round] / samples[0][round]
		}
		c.ns, c.ratio = median(samples[i]), median(ratios)
	}
	return nil
}

// countFor returns a number of times that takes at least d. It has to do so
// twice running, since a first call or a busy moment can be slow.
func (c *contender) countFor(d time.Duration) (int, error) {
	for n, slowBefore := 1, false; ; {
		took, err := c.time(n)
		slow := took >= d
		if err != nil || *once || slow && slowBefore {
			return n, err
		}
		if slowBefore = slow; !slow {
			n *= 2
		}
	}
}

func median(samples []float64) float64 {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

func (c *contender) time(n int) (time.Duration, error) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := time.Now()
	if err := c.do(n); err != nil {
		return 0, fmt.Errorf("%s: %w", c.name, err)
	}
	took := time.Since(start)
	runtime.ReadMemStats(&after)
	c.allocs = float64(after.Mallocs-before.Mallocs) / float64(n)
	return took, nil
}

// report races the contenders, and prints each beside the first.
func report(title string, contenders ...*contender) error {
	if err := race(contenders...); err != nil {
		return err
	}
	fmt.Println(title)
	for _, c := range contenders {
		fmt.Printf("  %-34s %10s %8.2fx %8.0f allocs\n", c.name, duration(c.ns), c.ratio, c.allocs)
	}
	return nil
}

func verdict(met bool) string {
	switch {
	case *once:
		return "not measured"
	case met:
		return "met"
	}
	return "MISSED"
}

func duration(ns float64) string {
	switch {
	case ns < 1e3:
		return fmt.Sprintf("%.0f ns", ns)
	case ns < 1e6:
		return fmt.Sprintf("%.1f µs", ns/1e3)
	}
	return fmt.Sprintf("%.2f ms", ns/1e6)
}
