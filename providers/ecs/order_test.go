package ecs_test

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/gametest"
	"github.com/mcpres/mcpres/providers/ecs"
	"github.com/mcpres/mcpres/resources"
)

func TestSortAndPathsIntoTheTransform(t *testing.T) {
	eachSource(t, "harbour", fleet, func(t *testing.T, src ecs.Source) {
		c := gametest.Serve(t, nil, ecs.Routes(src))
		for query, want := range map[string]string{
			"sort=Hull.Health":                      "ferry-1 tug-1 yacht-1 lamp-1",
			"sort=-Hull.Health":                     "yacht-1 tug-1 ferry-1 lamp-1",
			"sort=Lamp":                             "lamp-1 ferry-1 tug-1 yacht-1",
			"sort=-Hull.cargo[0]":                   "tug-1 ferry-1 lamp-1 yacht-1",
			"sort=-transform.y":                     "tug-1 ferry-1 yacht-1 lamp-1",
			"sort=-Hull.Health&where=transform.x<4": "yacht-1 ferry-1",
			"sort=-Hull.Health&near=4,6&radius=5":   "tug-1 ferry-1",
			"where=transform.z=2":                   "yacht-1",
		} {
			if got := strings.Join(walk(c, "ecs/query?limit=1&"+query, nil), " "); got != want {
				t.Errorf("%s: got %q, want %q", query, got, want)
			}
		}
		const ferry = `{"objects":[{"id":"ferry-1","name":"Ferry","active":true,"world":"harbour",` +
			`"transform":{"x":1,"y":2,"rotation":0,"scale_x":1,"scale_y":1},"components":%s,"children":["lamp-1","tug-1"]}]}`
		c.Want("ecs/query?name=ferry&fields=*", fmt.Sprintf(ferry, `{"Hull":{"Health":8},"Lamp":true}`))
		c.Want("ecs/query?name=ferry&sort=Lamp", fmt.Sprintf(ferry, `{"Lamp":true}`))
		for query, want := range map[string]string{
			"sort=Hull.health":     `did you mean "Hull.Health"`,
			"sort=Hull":            "is of type object",
			"sort=-":               "Expected a path such as",
			"sort=transform.Y":     `did you mean "transform.y"`,
			"where=Transform.x<10": `did you mean "transform"`,
		} {
			if err := c.Error(gametest.Base + "ecs/query?" + query); err.Code != -32602 || !strings.Contains(err.Message, want) {
				t.Errorf("%s: got %v, want %s", query, err, want)
			}
		}
	})
}

// A value that the caller may not see must not show in the order either.
func TestSortedPagesAgreeWithSortingTheWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	values := []any{math.Inf(-1), -2.5, 0, float32(0.5), 7, int64(1 << 60), int64(1<<60 + 1), math.Inf(1), "", "a b", "é", false, true}
	const lacking = 100
	var objects []ecs.Entity
	ranks := map[string]int{}
	for i := range 120 {
		id, rank := fmt.Sprint("o", i), random.IntN(len(values))
		value := values[rank]
		switch i % 10 {
		case 0:
			rank, id = lacking, id+"-secret"
		case 1:
			rank, value = lacking, []any{math.NaN(), nil, []int{1}}[i%3]
		}
		objects, ranks[id] = append(objects, ecs.Entity{ID: id, Components: parts(map[string]any{"V": value})}), rank
	}
	opts := &resources.Options{Authorize: func(_ context.Context, req *resources.Request) bool {
		return !strings.HasSuffix(req.URI, "-secret/components/V")
	}}
	eachSource(t, "harbour", objects, func(t *testing.T, src ecs.Source) {
		c := gametest.Serve(t, opts, ecs.Routes(src))
		for sort, sign := range map[string]int{"V": 1, "-V": -1} {
			place := func(id string) int {
				if ranks[id] == lacking {
					return lacking
				}
				return sign * ranks[id]
			}
			var want []string
			for _, o := range objects {
				want = append(want, o.ID)
			}
			slices.SortFunc(want, func(a, b string) int { return cmp.Or(place(a)-place(b), strings.Compare(a, b)) })
			if got := walk(c, "ecs/query?limit=7&sort="+sort, nil); !slices.Equal(got, want) {
				t.Errorf("sort=%s:\n got %v\nwant %v", sort, got, want)
			}
		}
	})
}
