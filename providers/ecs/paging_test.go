package ecs_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/gametest"
	"github.com/mcpres/mcpres/providers/ecs"
	"github.com/mcpres/mcpres/providers/gameloop"
)

type page struct {
	Objects []ecs.Summary
	Total   *int
	Next    string
}

// walk follows next from uri to the end, and returns the ids.
func walk(c gametest.Client, uri string, each func(page)) []string {
	c.TB.Helper()
	var ids []string
	for uri != "" {
		var p page
		c.Decode(uri, &p)
		for _, o := range p.Objects {
			ids = append(ids, o.ID)
		}
		if each != nil {
			each(p)
		}
		uri = p.Next
	}
	return ids
}

// numbered returns n entities; every third has the component Third.
func numbered(n int) []ecs.Entity {
	entities := make([]ecs.Entity, n)
	for i := range entities {
		entities[i].ID = fmt.Sprintf("e%04d", i)
		if i%3 == 0 {
			entities[i].Components = parts(map[string]any{"Third": i})
		}
	}
	return entities
}

func TestPages(t *testing.T) {
	eachSource(t, "w", numbered(600), func(t *testing.T, src ecs.Source) {
		c := gametest.Serve(t, nil, ecs.Routes(src))
		for _, tt := range []struct {
			query        string
			sizes        []int
			stride, want int // want is total, or 0 if there is none
		}{
			{"", []int{200, 200, 200}, 1, 600},
			{"?limit=599", []int{599, 1}, 1, 600},
			{"?limit=600", []int{600}, 1, 0},
			{"?limit=5000", []int{600}, 1, 0},
			{"?component=Third", []int{200}, 3, 0},
			{"?component=Third&limit=90", []int{90, 90, 20}, 3, 200},
		} {
			var sizes []int
			ids := walk(c, "ecs/world/w"+tt.query, func(p page) {
				sizes = append(sizes, len(p.Objects))
				if (p.Total == nil) != (tt.want == 0) || p.Total != nil && *p.Total != tt.want {
					t.Errorf("%s: page %d has the wrong total, want %d", tt.query, len(sizes), tt.want)
				}
			})
			if !slices.Equal(sizes, tt.sizes) {
				t.Errorf("%s: pages of %v, want %v", tt.query, sizes, tt.sizes)
			}
			for i, id := range ids {
				if want := fmt.Sprintf("e%04d", i*tt.stride); id != want {
					t.Fatalf("%s: object %d is %s, want %s", tt.query, i, id, want)
				}
			}
		}
	})
}

func TestBadLimitsAndCursors(t *testing.T) {
	index := put(put(new(ecs.Index), "w", numbered(9)...), "other", harbour...)
	c := gametest.Serve(t, nil, ecs.Routes(index))
	for _, limit := range []string{"0", "-1", "5001", "abc", "99999999999999999999"} {
		c.WantError("ecs/world/w?limit="+limit, gametest.Invalid, "limit")
	}
	var first page
	c.Decode("ecs/world/w?limit=2", &first)
	next := strings.TrimPrefix(first.Next, gametest.Base)
	for _, uri := range []string{
		"ecs/world/w?cursor=e0002", "ecs/world/w?cursor=%00", next[:len(next)-1], next + "A",
		next + "&component=Third", strings.Replace(next, "/w?", "/other?", 1),
	} {
		c.WantError(uri, gametest.Invalid, `invalid variable "cursor"`)
	}

	// Cursors hold no state, so another server takes them.
	other := gametest.Serve(t, nil, ecs.Routes(index, ecs.MaxLimit(3)))
	if got := walk(other, next, nil); len(got) != 7 {
		t.Errorf("the rest is %q", got)
	}
	other.WantError("ecs/world/w?limit=4", gametest.Invalid, "from 1 to 3")
	other.Decode("ecs/world/w", &first)
	if len(first.Objects) != 3 {
		t.Errorf("the default page has %d objects, over MaxLimit", len(first.Objects))
	}
}

// swarm keeps its objects as games do, in a slice that fills a gap with its
// last element, and recycles entity numbers.
type swarm struct {
	random      *rand.Rand
	index       ecs.Index
	live        []ecs.Entity
	free        []int
	generations []int
	slots       map[string]int
	dead        []string
}

func (s *swarm) spawn() {
	slot := len(s.generations)
	if n := len(s.free); n > 0 {
		slot, s.free = s.free[n-1], s.free[:n-1]
	} else {
		s.generations = append(s.generations, 0)
	}
	s.generations[slot]++
	e := ecs.Entity{ID: fmt.Sprintf("%d:%d", slot, s.generations[slot])}
	if s.random.IntN(2) == 0 {
		e.Components = parts(map[string]any{"Wings": 2})
	}
	s.live, s.slots[e.ID] = append(s.live, e), slot
	put(&s.index, "w", e)
}

func (s *swarm) churn() {
	for range s.random.IntN(30) {
		i, last := s.random.IntN(len(s.live)), len(s.live)-1
		id := s.live[i].ID
		s.live[i], s.live = s.live[last], s.live[:last]
		s.free, s.dead = append(s.free, s.slots[id]), append(s.dead, id)
		s.index.Remove(id)
	}
	for range s.random.IntN(30) {
		s.spawn()
	}
	put(&s.index, "w", s.live[s.random.IntN(len(s.live))])
}

func (s *swarm) ids(component string) []string {
	var ids []string
	for _, e := range s.live {
		if component == "" || len(e.Components) > 0 {
			ids = append(ids, e.ID)
		}
	}
	return ids
}

func TestPagingWhileObjectsSpawnAndDie(t *testing.T) {
	for seed := range uint64(12) {
		s := &swarm{random: rand.New(rand.NewPCG(seed, 0)), slots: map[string]int{}}
		for range 1500 {
			s.spawn()
		}
		var src ecs.Source = &s.index
		if seed%2 == 1 {
			src = ecs.Scan("w", func(add func(ecs.Entity)) {
				for _, e := range s.live {
					add(e)
				}
			})
		}
		component, limit := []string{"", "Wings"}[seed/2%2], []int{37, 200, 450}[seed%3]

		// The world changes around every visit, also within a large page.
		before := s.ids(component)
		c := gametest.Serve(t, nil, ecs.Routes(src, ecs.On(scribbler{s.churn, s.churn})))
		seen := map[string]bool{}
		for _, id := range walk(c, fmt.Sprintf("ecs/world/w?limit=%d&component=%s", limit, component), nil) {
			if seen[id] {
				t.Fatalf("seed %d: %s came twice", seed, id)
			}
			seen[id] = true
		}
		survivors := slices.DeleteFunc(before, func(id string) bool { return slices.Contains(s.dead, id) })
		for _, id := range survivors {
			if !seen[id] {
				t.Fatalf("seed %d: %s lived throughout and was skipped", seed, id)
			}
		}
		if len(survivors) == 0 || len(s.dead) == 0 {
			t.Fatalf("seed %d tests nothing: %d survived, %d died", seed, len(survivors), len(s.dead))
		}
		c.WantError("ecs/object/"+url.QueryEscape(s.dead[0]), gametest.NotFound, "Resource not found")
	}
}

// The target is under 200 µs on the loop, whatever the size of the world. Only
// the smallest fits in the processor's cache.
func BenchmarkOnLoop(b *testing.B) {
	for _, size := range []int{1000, 100_000, 1_000_000} {
		// Ids are in no relation to the order in memory.
		random, g := rand.New(rand.NewPCG(1, 2)), &Game{ships: map[string]*Ship{}}
		for _, n := range random.Perm(size) {
			g.Spawn(&Ship{ID: fmt.Sprintf("ship-%d", n)})
		}
		objects := func(suffix string) (uris []string) {
			for range 1000 {
				uris = append(uris, fmt.Sprintf("%secs/object/ship-%d%s", gametest.Base, random.IntN(size), suffix))
			}
			return uris
		}
		c := gametest.Serve(b, nil, ecs.Routes(&g.index))
		pages := func(query string) []string {
			uris := []string{gametest.Base + "ecs/world/harbour" + query}
			walk(c, uris[0], func(p page) { uris = append(uris, p.Next) })
			return uris[:len(uris)-1]
		}

		loop := gameloop.New(nil)
		mux := gametest.Mux(b, nil, ecs.Routes(&g.index, ecs.On(loop)))
		for _, read := range []struct {
			name string
			uris []string
		}{{"object", objects("")}, {"components", objects("/components")}, {"page", pages("")}, {"filtered", pages("?component=Hull")}} {
			b.Run(fmt.Sprintf("%s/objects=%d", read.name, size), func(b *testing.B) {
				var meter gametest.Meter
				for b.Loop() {
					uri := read.uris[random.IntN(len(read.uris))]
					meter.Measure(b, func(ctx context.Context) error {
						_, err := mux.Read(ctx, uri)
						return err
					}, loop.Tick)
				}
				meter.Report(b)
			})
		}
	}
}
